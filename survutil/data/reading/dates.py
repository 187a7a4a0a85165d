"""Dates as people write them. The order of day and month is never guessed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from survutil.data.reading.column import Column, matches

_MONTH, _GAP = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)", "[-/., 年月년월]+"
_DATE = (
    rf"^([0-9]{{1,4}}|{_MONTH})[a-z]*{_GAP}([0-9]{{1,2}}|{_MONTH})[a-z]*{_GAP}([0-9]{{1,4}})[.日일]?"
    r"(?:[ t,:]+([0-9]{1,2}:[0-5][0-9])(:[0-5][0-9])?(?:\.[0-9]+)?"
    r" ?([ap]m)? ?(?:z|utc|[+-][0-9]{2}:?[0-9]{2})?)?$"
)
_RUN_TOGETHER = {
    r"^((?:19|20)[0-9]{2})([01][0-9])([0-3][0-9])$": r"\1-\2-\3",
    r"^([0-9]{1,2})([a-z]{3})([0-9]{2})": r"\1-\2-\3",
}
_SERIAL = r"[3-5][0-9]{4}(?:\.[0-9]+)?"
"""A spreadsheet's day number, for 1982 to 2064. SAS's and Stata's day numbers lie below these."""
_SETTLED = ["%Y-%m-%d", "%Y-%b-%d", "%d-%b-%Y", "%d-%b-%y", "%b-%d-%Y", "%b-%d-%y"]
_ORDERS = {
    "day-first": ["%d-%m-%Y", "%d-%m-%y"],
    "month-first": ["%m-%d-%Y", "%m-%d-%y"],
    "year-first": ["%y-%m-%d"],
}
_CLOCKS = ["%H:%M", "%H:%M:%S", "%I:%M%p", "%I:%M:%S%p"]
NO_DATE = np.datetime64("NaT", "ns")


def is_dates(column: Column) -> bool:
    if column.stored_as("M") is not None:
        return True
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
                "For a row of units or totals, {skip}.",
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
            dates = dict.fromkeys(_ORDERS, _within_range(stored))
            return cls(column, dates, np.zeros(len(stored), bool))
        text = _spaced(column)
        text = pc.if_else(matches(text, _DATE), text, "")
        day, hour = (pc.replace_substring_regex(text, _DATE, to) for to in (r"\1-\2-\3", r"\4\5\6"))
        clock = _parsed(hour, _CLOCKS) - np.datetime64("1900-01-01")
        clock[np.isnat(clock)] = 0
        settled = np.fmin(_parsed(day, _SETTLED) + clock, _serials(column))
        under = {order: np.fmin(settled, _parsed(day, _ORDERS[order]) + clock) for order in _ORDERS}
        return cls(column, under, matches(day, "[0-9]{1,2}-[0-9]+-[0-9]+"))


def _parsed(text: pa.Array, formats: Sequence[str]) -> np.ndarray:
    """Each value under whichever of the formats it has, and otherwise NaT."""
    codes, distinct = pd.factorize(text.to_pandas())
    tries = [pd.to_datetime(distinct, format=each, errors="coerce").to_numpy() for each in formats]
    return _within_range(np.fmin.reduce(tries))[codes]


def _within_range(dates: np.ndarray) -> np.ndarray:
    """A year outside these bounds is a slip of the keyboard."""
    years = dates.astype("datetime64[Y]").astype(int) + 1970
    return np.where((years > 1850) & (years < 2200), dates, np.datetime64("NaT")).astype("M8[ns]")


def _spaced(column: Column) -> pa.Array:
    values = pc.utf8_lower(column.plain())
    for pattern, spaced in _RUN_TOGETHER.items():
        values = pc.replace_substring_regex(values, pattern, spaced)
    return values


def _serials(column: Column) -> np.ndarray:
    days = pc.if_else(column.matches(_SERIAL), column.values, None).cast(pa.float64())
    seconds = np.round(days.to_numpy(zero_copy_only=False) * 86_400)
    return np.datetime64("1899-12-30", "ns") + seconds.astype("timedelta64[s]")


def _only_order(parsed: list[_Dates]) -> str:
    """The order that reads most values, unless another reads as many and differently."""
    for dates in parsed:
        _refuse_half_converted(dates)
    unread = {
        order: sum(np.isnat(dates.under[order]).sum() for dates in parsed) for order in _ORDERS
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
