"""Dates as people write them. The order of day and month is never guessed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from survutil.data.reading.column import Column, matches

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH, _GAP = f"(?:{'|'.join(_MONTHS)})[a-z]*", "[-/., 年月년월]+"
_DATE = (
    rf"(?P<first>[0-9]{{1,4}}|{_MONTH})(?:st|nd|rd|th)?{_GAP}"
    rf"(?P<second>[0-9]{{1,2}}|{_MONTH})(?:st|nd|rd|th)?{_GAP}(?P<third>[0-9]{{1,4}})[.日일]?"
    r"(?:[ t,:]+(?P<hour>[0-9]{1,2}):(?P<minute>[0-5][0-9])"
    r"(?::(?P<seconds>[0-5][0-9])(?:\.[0-9]+)?)?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|[+-][0-9]{2}:?[0-9]{2})?)?"
)
_RUN_TOGETHER = {
    r"^((?:19|20)[0-9]{2})([01][0-9])([0-3][0-9])$": r"\1-\2-\3",
    r"^([0-9]{1,2})([a-z]{3})([0-9]{2})": r"\1-\2-\3",
}
_SERIAL = r"[3-5][0-9]{4}(?:\.[0-9]+)?"
"""A spreadsheet's day number, for 1982 to 2064. SAS's and Stata's day numbers lie below these."""
_YEAR_MONTH_DAY = {"day-first": (2, 1, 0), "month-first": (2, 0, 1), "year-first": (0, 1, 2)}
NO_DATE = np.datetime64("NaT", "ns")


def is_dates(column: Column) -> bool:
    dated = matches(_spaced(column), _DATE) & ~column.matches("[0-9.]{1,6}|[0-9]+")
    return 2 * column.counts[dated].sum() > column.counts.sum()


def read_dates(columns: Sequence[Column], order: str | None) -> list[np.ndarray]:
    """The date in each row of each column. The columns share one order of day and month."""
    parsed = [_Dates.parse(column) for column in columns]
    if order is None:
        order = _only_order(parsed)
    for dates in parsed:
        if (faulty := np.isnat(dates.under[order])).any():
            raise dates.column.error(
                faulty,
                f"has cells that are not {f'{order} ' if dates.open[faulty].any() else ''}dates",
                "Write them like 2020-12-31, or list those that mean missing under `missing`. "
                "For a row of units or totals, set `skip_lines` to [{line}].",
            )
    return [dates.column.spread(dates.under[order], NO_DATE) for dates in parsed]


@dataclass(frozen=True)
class _Dates:
    """A column's distinct values under each order. `open` marks those whose form names none."""

    column: Column
    under: dict[str, np.ndarray]
    open: np.ndarray

    @classmethod
    def parse(cls, column: Column) -> "_Dates":
        if (stored := column.stored_as("M")) is not None:
            dates = dict.fromkeys(_YEAR_MONTH_DAY, _within_range(stored))
            return cls(column, dates, np.zeros(len(stored), bool))
        found = pc.extract_regex(_spaced(column), f"^{_DATE}$")
        text = dict(zip(found.type.names, found.flatten(), strict=True))
        parts = [text[name].fill_null("") for name in ("first", "second", "third")]
        own = np.select(
            [matches(parts[0], "[0-9]{4}"), matches(parts[0], _MONTH), matches(parts[1], _MONTH)],
            ["year-first", "month-first", "day-first"],
            "",
        )
        open_ = (own == "") & matches(parts[0], "[0-9]+")
        clock = _clock(text)
        read = {order: _calendar(parts, order) + clock for order in _YEAR_MONTH_DAY}
        fixed = np.select([own == order for order in read], list(read.values()), _serials(column))
        return cls(column, {order: np.where(open_, read[order], fixed) for order in read}, open_)


def _within_range(dates: np.ndarray) -> np.ndarray:
    """A year outside these bounds is a slip of the keyboard."""
    years = dates.astype("datetime64[Y]").astype(int) + 1970
    return np.where((years > 1850) & (years < 2200), dates, np.datetime64("NaT")).astype("M8[ns]")


def _spaced(column: Column) -> pa.Array:
    values = pc.utf8_lower(column.plain())
    for pattern, spaced in _RUN_TOGETHER.items():
        values = pc.replace_substring_regex(values, pattern, spaced)
    return values


def _number(text: pa.Array, pattern: str = "[0-9]+") -> np.ndarray:
    digits = pc.if_else(matches(text.fill_null(""), pattern), text, None)
    return digits.cast(pa.float64()).to_numpy(zero_copy_only=False)


def _calendar(parts: list[pa.Array], order: str) -> np.ndarray:
    year_text, month_text, day_text = (parts[at] for at in _YEAR_MONTH_DAY[order])
    year = _number(year_text, "[0-9]{2}|[0-9]{4}")
    year = np.where(year < 100, year + np.where(year < 69, 2000, 1900), year)
    named = pc.index_in(pc.utf8_slice_codeunits(month_text, 0, 3), pa.array(_MONTHS, parts[0].type))
    month = np.fmax(_number(month_text), named.to_numpy(zero_copy_only=False) + 1)
    stamp = year * 10_000 + month * 100 + _number(day_text, "[0-9]{1,2}")
    stamps = pd.Series(np.where((year > 1850) & (year < 2200), stamp, np.nan)).astype("Int64")
    codes, distinct = pd.factorize(stamps, use_na_sentinel=False)
    days = pd.to_datetime(distinct.astype("string"), format="%Y%m%d", errors="coerce")
    return days.to_numpy("datetime64[ns]")[codes]


def _clock(text: dict[str, pa.Array]) -> np.ndarray:
    hour, minute, seconds = (
        np.nan_to_num(_number(text[name])) for name in ("hour", "minute", "seconds")
    )
    half = text["half"].fill_null("")
    hour = np.where(matches(half, "[ap]m"), hour % 12 + 12 * matches(half, "pm"), hour)
    return (hour * 3600 + minute * 60 + seconds).astype("timedelta64[s]")


def _serials(column: Column) -> np.ndarray:
    seconds = np.round(_number(column.values, _SERIAL) * 86_400)
    return np.datetime64("1899-12-30", "ns") + seconds.astype("timedelta64[s]")


def _only_order(parsed: list[_Dates]) -> str:
    """The order that reads most values, unless another reads as many and differently."""
    for dates in parsed:
        _refuse_half_converted(dates)
    unread = {
        order: sum(np.isnat(dates.under[order]).sum() for dates in parsed)
        for order in _YEAR_MONTH_DAY
    }
    best, *rivals = (order for order in unread if unread[order] == min(unread.values()))
    for rival in rivals:
        for dates in parsed:
            differs = dates.under[best].view("int64") != dates.under[rival].view("int64")
            if differs.any():
                raise dates.column.error(
                    differs,
                    f"has dates that may be {best} or {rival}",
                    f"Set `date_order` to {best} or {rival}.",
                )
    return best


def _refuse_half_converted(dates: _Dates) -> None:
    """A spreadsheet in another locale swaps day and month where it can, and leaves the rest."""
    fixed = ~dates.open & ~np.isnat(dates.under["day-first"])
    if dates.open.any() and fixed.any():
        raise dates.column.error(
            dates.open if dates.open.sum() <= fixed.sum() else fixed,
            "mixes two ways of writing dates",
            "A spreadsheet may have swapped day and month in some of them. Check them, then "
            "write all like 2020-12-31 or set `date_order`.",
        )
