"""How long each patient was followed, from columns of times or of dates."""

import numpy as np

from survutil.data.reading.column import Column
from survutil.data.reading.dates import is_dates, read_dates
from survutil.data.reading.events import Events
from survutil.data.reading.numbers import missing_code, open_ended, read_numbers
from survutil.data.reading.request import Request
from survutil.data.reading.table import TextTable
from survutil.data.reading.units import DAYS
from survutil.data.reading.words import listing, quote, skip
from survutil.errors import InputError


def read_follow_up(
    table: TextTable, request: Request, events: Events
) -> tuple[np.ndarray, np.ndarray | None]:
    """Each row's time, NaN where it is missing or the outcome is yes/no, and its `entry` if any."""
    if request.binary:
        return np.full(len(table), np.nan), None
    columns = {name: Column.of(table, name, request.reading) for name in request.follow_up}
    name = request.reading.entry
    entry = Column.of(table, name, request.reading) if name else None
    if request.dated:
        return _from_dates(columns, entry, request, events)
    time = _from_times(columns, request, events)
    return time, None if entry is None else _not_negative(entry, _times(entry))


def _from_times(columns: dict[str, Column], request: Request, events: Events) -> np.ndarray:
    time = np.full(len(events.event), np.nan)
    for name, rows in _ending(columns, request, events).items():
        time[rows] = _not_negative(columns[name], np.where(rows, _times(columns[name]), 0))[rows]
    return time


def _not_negative(column: Column, times: np.ndarray) -> np.ndarray:
    if (times < 0).any():
        remedy = "Correct them, or list a code under `missing`."
        raise column.error_in_rows(times < 0, "has negative times", remedy)
    return times


def _ending(columns: dict[str, Column], request: Request, events: Events) -> dict[str, np.ndarray]:
    """The rows whose follow-up each column ends. An event is never placed at a last visit."""
    last_seen, at_event = request.time or request.reading.end, request.reading.event_time
    rows = np.full(len(events.event), not last_seen)
    if at_event and last_seen:
        other_end = (events.competing | columns[last_seen].missing) & ~columns[at_event].missing
        rows = events.event | other_end
    return {name: each for name, each in [(last_seen, ~rows), (at_event, rows)] if name}


def _from_dates(
    columns: dict[str, Column], entry: Column | None, request: Request, events: Events
) -> tuple[np.ndarray, np.ndarray | None]:
    reading = request.reading
    every = [*columns.values(), *([entry] if entry else [])]
    read = zip(every, read_dates(every, reading.date_order), strict=True)
    dates = {column.name: each for column, each in read}
    first = columns[request.follow_up[0]]
    start = dates[first.name]
    ends = {name: (dates[name], rows) for name, rows in _ending(columns, request, events).items()}
    if reading.closing_date:
        open_ = np.any([np.isnat(end) & rows for end, rows in ends.values()], axis=0)
        ends["closing_date"] = (
            np.array(reading.closing_date, "datetime64[D]"),
            open_ & ~events.ended,
        )
    days = np.full(len(start), np.nan)
    for name, (end, rows) in ends.items():
        days[rows] = ((end - start) / np.timedelta64(1, "D"))[rows]
        # A date with no time of day, on the day of a start that has one, is not earlier than it.
        days[rows & (days < 0) & (end == start.astype("datetime64[D]"))] = 0
        if (days < 0).any():
            lines = listing([str(line) for line in first.lines[days < 0]], 3)
            raise InputError(
                f"Follow-up is negative: {quote(name)} is before {quote(first.name)} on "
                f"{first.place} {lines}. Correct the dates, or check `date_order`."
            )
    unit = DAYS[reading.time_unit or "days"]
    if entry is None:
        return days / unit, None
    return days / unit, np.maximum((dates[entry.name] - start) / np.timedelta64(1, "D"), 0) / unit


def _times(column: Column) -> np.ndarray:
    try:
        times = column.spread(read_numbers(column), np.nan)
    except InputError:
        if not is_dates(column):
            raise
        raise InputError(
            f"Column {quote(column.name)} holds dates. Set `start` and `end` in place of `time`."
        ) from None
    if (inexact := open_ended(column)).any():
        raise column.error(inexact, "has times that are not exact", "Write each as a number.")
    if (code := missing_code(times)) and code > 0:
        raise column.error_in_rows(
            times == code,
            "has a time made of nines, far above all others",
            f"If it means unknown, list it under `missing`. If it is real, write it as {code}.001.",
        )
    total = np.nansum(times[:-1])
    if np.isfinite(times).sum() > 10 and total > 0 and np.isclose(times[-1], total, 1e-3):
        line = column.lines[-1]
        raise InputError(
            f"On {column.place} {line}, {quote(column.name)} is the sum of the times above it, "
            f"so it looks like a row of totals. Delete it, or {skip(line)}."
        )
    return times
