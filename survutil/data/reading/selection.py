"""`where`: keep patients by level or by range."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Literal

import numpy as np

from survutil.data.cohort import Exclusion
from survutil.data.flow import apply_criteria
from survutil.data.options import Reading
from survutil.data.reading import levels
from survutil.data.reading.column import Column
from survutil.data.reading.dates import is_dates, read_dates
from survutil.data.reading.numbers import read_numbers
from survutil.data.reading.patients import contradicts, first_rows, patient_numbers, value_numbers
from survutil.data.reading.table import TextTable
from survutil.data.reading.words import listing, quote
from survutil.errors import InputError


def varying(table: TextTable, reading: Reading) -> list[str]:
    """The conditions that choose among a patient's rows, as an endpoint's code does."""
    if not reading.where or (patients := patient_numbers(table, reading)) is None:
        return []
    values = {name: value_numbers(Column.of(table, name, reading)) for name in reading.where}
    return [
        name
        for name, each in values.items()
        if contradicts(each, first_rows(patients, each >= 0)).any()
    ]


def select(
    table: TextTable, names: Sequence[str], reading: Reading, whole: TextTable | None
) -> tuple[TextTable, list[Exclusion]]:
    """The rows that meet these conditions. A blank meets one if another row of its patient does.

    A level that is asked for must occur in `whole`, if that is given, or it may be a slip.
    """
    if not names:
        return table, []
    patients, criteria = patient_numbers(table, reading), {}
    for name in names:
        column, condition = Column.of(table, name, reading), reading.where[name]
        if isinstance(condition, Mapping):
            meets, words = _in_range(column, condition, reading)
        else:
            meets = column.holds(condition)
            words = " or ".join(column.labels.get(level, level) for level in condition)
            if whole is not None:
                _check_levels(Column.of(whole, name, reading), condition)
        if patients is not None:
            meets |= column.missing & np.isin(patients, patients[meets])
        criteria[f"{name} is not {words}"] = ~meets
    keep, exclusions = apply_criteria(criteria)
    return table.take(keep), exclusions


def _check_levels(column: Column, typed: Sequence[str]) -> None:
    if absent := [quote(level) for level in typed if column.find(level) is None]:
        known = [quote(level) for level in levels.categories(column).categories]
        raise InputError(
            f"`where` has {listing(absent)}, which no row of {quote(column.name)} holds. "
            f"Its values are {listing(known, 20) or 'all missing'}."
        )


def _in_range(
    column: Column, bounds: Mapping[Literal["min", "max"], str], reading: Reading
) -> tuple[np.ndarray, str]:
    """Both bounds are included, and a date's is the whole of that day."""
    dated = is_dates(column)
    if dated:
        values = read_dates([column], reading.date_order)[0].astype("datetime64[D]")
    else:
        values = column.spread(read_numbers(column), np.nan)
    meets = ~column.missing
    for side, bound in bounds.items():
        try:
            limit = np.datetime64(date.fromisoformat(bound)) if dated else float(bound)
        except ValueError:
            kind = "a date written YYYY-MM-DD" if dated else "a number"
            raise InputError(
                f"`where`: the {side} of {quote(column.name)} must be {kind}."
            ) from None
        meets &= values >= limit if side == "min" else values <= limit
    if len(bounds) == 2:
        return meets, f"from {bounds['min']} to {bounds['max']}"
    return meets, f"at least {bounds['min']}" if "min" in bounds else f"at most {bounds['max']}"
