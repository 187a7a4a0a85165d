"""How long each patient was followed, from columns of times or of dates."""

import re
from math import exp, lgamma

import numpy as np

from survutil.data.reading.column import Column
from survutil.data.reading.dates import is_dates, read_dates
from survutil.data.reading.events import Events
from survutil.data.reading.numbers import open_ended, read_numbers
from survutil.data.reading.request import Request
from survutil.data.reading.table import TextTable
from survutil.data.reading.words import listing, name_words, quote
from survutil.errors import InputError

DAYS = {"days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}
NO_UNIT = "time units"
_UNIT_WORDS = {
    "days": r"days|\bday\b|天",
    "weeks": r"weeks|\b(week|wks?)\b|周",
    "months": r"months|\b(month|mths?|mos)\b|月",
    "years": r"years|yrs|\b(year|yr)\b|年",
}
_BY_CHANCE = 0.001


def unit_in(words: str) -> str | None:
    """The one unit that a name holds. One after a number, as in `os_5_years`, is a horizon's."""
    plain = re.sub(r"[0-9]+ ?[^\W\d]+", "", name_words(words))
    units = [unit for unit, pattern in _UNIT_WORDS.items() if re.search(pattern, plain)]
    return units[0] if len(units) == 1 else None


def time_unit(table: TextTable, request: Request) -> str:
    """The unit that was given, or else the one in the names or labels of the time columns."""
    if request.reading.time_unit or request.dated:
        return request.reading.time_unit or "days"
    names = [*request.follow_up, *filter(None, [request.reading.entry])]
    units = {unit_in(name) or unit_in(table.title(name)) for name in names}
    if len(known := sorted(filter(None, units))) > 1:
        raise InputError(
            f"By their names, {listing([quote(name) for name in names])} are in "
            f"{listing(known)}. Convert them to one unit, and give it as `time_unit`."
        )
    return known[0] if known else NO_UNIT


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
        column, remedy = column.only(times < 0), "Correct them, or list a code under `missing`."
        raise column.error(column.counts > 0, "has negative times", remedy)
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
        censored = ~events.event & ~events.competing
        ends["closing_date"] = (np.array(reading.closing_date, "datetime64[D]"), open_ & censored)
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
    total = np.nansum(times[:-1])
    if np.isfinite(times).sum() > 10 and total > 0 and np.isclose(times[-1], total, 1e-3):
        line = column.lines[-1]
        raise InputError(
            f"On {column.place} {line}, {quote(column.name)} is the sum of the times above it, "
            f"so it looks like a row of totals. Delete it, or set `skip_lines` to [{line}]."
        )
    return times


def check_missing_times(time: np.ndarray, events: Events, request: Request) -> list[str]:
    """Stop if the missing times fall on one outcome, or give a note if that was accepted."""
    known = ~events.unknown
    lost = np.isnan(time) & known
    if request.binary or lost.sum() in (0, known.sum()):
        return []
    outcomes = {
        "with the event": (events.event, "understate"),
        "with a competing event": (events.competing & ~events.event, "overstate"),
        "without an event": (known & ~events.event & ~events.competing, "overstate"),
    }
    for who, (rows, effect) in outcomes.items():
        size, missed = (rows & known).sum(), (rows & lost).sum()
        if missed == size > 1 or _tail(missed, size, lost.sum(), known.sum()) < _BY_CHANCE:
            if request.reading.missing_time == "exclude":
                return [
                    f"Times are missing mostly for patients {who}, which may {effect} the risk."
                ]
            raise InputError(
                f"The time is missing for {missed:,} of the {size:,} patients {who}, and for "
                f"{lost.sum() - missed:,} of the other {known.sum() - size:,}. Leaving them out "
                f"would {effect} the risk. If events have their times or dates in a second column, "
                "name it as `event_time`, with the column of when patients were last seen as "
                "`time` or `end`. If those with no end date were followed to one date, give it as "
                "`closing_date`. To accept the loss, set `missing_time` to exclude."
            )
    return []


def _tail(missed: int, size: int, lost: int, total: int) -> float:
    """Fisher's exact chance that `missed` or more of the `lost` rows fall among these `size`."""

    def log_choose(n: int, k: int) -> float:
        return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)

    return sum(
        exp(log_choose(size, k) + log_choose(total - size, lost - k) - log_choose(total, lost))
        for k in range(missed, min(size, lost) + 1)
    )
