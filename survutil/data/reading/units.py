"""The unit of time. Where a table points to two, neither is taken."""

import re

from survutil.data.reading.column import Column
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


def unit_in(words: str) -> str | None:
    """The one unit that a name holds. One after a number, as in `os_5_years`, is a horizon's."""
    plain = re.sub(r"[0-9]+ ?[^\W\d]+", "", name_words(words))
    units = [unit for unit, pattern in _UNIT_WORDS.items() if re.search(pattern, plain)]
    return units[0] if len(units) == 1 else None


def time_unit(table: TextTable, request: Request) -> str:
    """The unit that was given, or else the one in the time columns' values, names or labels."""
    given = request.reading.time_unit
    if request.dated:
        return given or "days"
    names = [*request.follow_up, *filter(None, [request.reading.entry])]
    units = {given} if given else {unit_in(name) or unit_in(table.title(name)) for name in names}
    if len(known := sorted(filter(None, units))) > 1:
        raise InputError(
            f"By their names, {listing([quote(name) for name in names])} are in "
            f"{listing(known)}. Convert them to one unit, and give it as `time_unit`."
        )
    unit = known[0] if known else None
    for name in names:
        own = _unit_of_values(table, Column.of(table, name, request.reading))
        if own and unit and own != unit:
            raise InputError(
                f"Column {quote(name)} holds {own}, but the unit is otherwise given as {unit}. Set "
                f"`time_unit` to {own}, and `show_time_in` to the unit that you want to see."
            )
        unit = unit or own
    return unit or NO_UNIT


def _unit_of_values(table: TextTable, column: Column) -> str | None:
    """A duration is in days. Text such as "12 days" has been checked for one unit throughout."""
    if table.spelt(column.name) in table.durations:
        return "days"
    return unit_in(re.sub("[0-9]", "", "".join(column.values[:1].to_pylist())))
