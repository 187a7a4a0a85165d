"""Give predictors and further columns their types."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from survutil.data.options import Reading
from survutil.data.reading import levels, pooling
from survutil.data.reading.column import Column
from survutil.data.reading.dates import is_dates, read_dates
from survutil.data.reading.model_levels import (
    CODES,
    FOR_MODEL,
    level_codes,
    model_levels,
    with_codes,
)
from survutil.data.reading.numbers import (
    is_numeric,
    missing_code,
    open_ended,
    plain_numbers,
    read_numbers,
)
from survutil.data.reading.table import TextTable
from survutil.data.reading.words import for_column, listing, name_key, quote
from survutil.errors import InputError

POOLED = "pooled"
"""The key in a frame's `attrs` for the levels that each pool hides. They are never published."""


def column_type(column: Column, reading: Reading) -> Literal["number", "date", "category"]:
    declared = _is_coded(column.name, reading) or levels.is_labelled(column)
    if not declared and is_numeric(column):
        return "number"
    return "date" if is_dates(column) else "category"


def _is_coded(name: str, reading: Reading) -> bool:
    return name_key(name) in map(name_key, reading.coded)


def numbers_by_row(column: Column) -> np.ndarray:
    remedy = "If the values are codes, list the column under `categorical`."
    return column.spread(read_numbers(column, remedy), np.nan)


@dataclass
class Typing:
    """Types the columns of one table, and gathers the notes that this gives rise to."""

    table: TextTable
    reading: Reading
    groups: np.ndarray | None
    min_cell: int
    notes: list[str] = field(default_factory=list)
    pooled: dict[str, dict[str, str]] = field(default_factory=dict)
    codes: dict[str, dict[str, str]] = field(default_factory=dict)

    def frame(self, names: Sequence[str], like: pd.DataFrame | None, dates: bool) -> pd.DataFrame:
        """The named columns. One that is in `like` takes its type and levels from there."""
        columns = {}
        for name in names:
            known = None if like is None else like.get(name)
            may_be_numbers = (
                not _is_coded(name, self.reading) if known is None else known.dtype == float
            )
            if (
                may_be_numbers
                and (numbers := plain_numbers(self.table, name, self.reading)) is not None
            ):
                columns[name] = numbers
                self.notes += suspect_code(name, numbers) if known is None else []
                continue
            column = Column.of(self.table, name, self.reading)
            if like is None or known is None or known.dtype.kind == "M":
                columns[name] = self._typed(column, dates)
            elif known.dtype == float:
                columns[name] = column.spread(read_numbers(column), np.nan)
            else:
                columns[name] = self._conformed(column, like)
        frame = pd.DataFrame(columns, index=self.table.index)
        for key, found in ((POOLED, self.pooled), (CODES, self.codes)):
            if own := {name: found[name] for name in names if found.get(name)}:
                frame.attrs[key] = own
        return frame

    def _typed(self, column: Column, dates: bool) -> np.ndarray | pd.Categorical:
        kind = column_type(column, self.reading)
        if kind == "category":
            return self._category(column)
        if kind == "number":
            numbers = numbers_by_row(column)
            self.notes += [*suspect_code(column.name, numbers), *top_code(column, numbers)]
            return numbers
        if not dates:
            raise InputError(
                f"Column {quote(column.name)} holds dates, which cannot be a predictor. Turn it "
                "into a number, such as an age or a year, or leave it out."
            )
        return self._dates(column)

    def _dates(self, column: Column) -> np.ndarray:
        """Follow-up dates help to settle the order of day and month."""
        names = [name for name in (self.reading.start, self.reading.end) if name]
        others = [Column.of(self.table, name, self.reading) for name in names]
        return read_dates([column, *others], self.reading.date_order)[0]

    def _category(self, column: Column) -> pd.Categorical:
        name = column.name
        reference = for_column(name, self.reading.reference)
        reference = reference and column.labels.get(reference, reference)
        levels.check_own_levels(self.table, name, self.reading)
        found = levels.checked_categories(column)
        values, pooled, notes = pooling.arrange(name, found, self.groups, self.min_cell, reference)
        self.notes += notes
        self.codes[name] = level_codes(column, list(values.categories))
        if pooled:
            self.pooled[name] = pooled
        return values

    def _conformed(self, column: Column, like: pd.DataFrame) -> pd.Categorical:
        name, known = column.name, list(like[column.name].cat.categories)
        levels.check_own_levels(self.table, name, self.reading)
        if like.attrs.get(FOR_MODEL):
            self.codes[name] = codes = like.attrs[CODES][name]
            return model_levels(name, *levels.conform(with_codes(column, codes), known))
        values, unknown = levels.conform(column, known, like.attrs.get(POOLED, {}).get(name))
        if unknown.categories.empty:
            return values
        if values.isna().all():
            raise InputError(
                f"No value of {quote(name)} in the validation data is among the levels that the "
                f"model knows: {listing([quote(level) for level in known])}. Recode it to match."
            )
        patients = levels.patients_by_level(unknown, self.groups)
        shown = [quote(level) for level, count in patients.items() if count >= self.min_cell]
        hidden = ["one or more too rare to name"] if len(shown) < len(patients) else []
        self.notes.append(
            f"{name} has levels that the development data lack: {listing(shown + hidden)}. They "
            "were read as missing."
        )
        return values


def top_code(column: Column, numbers: np.ndarray) -> list[str]:
    """A note, if the highest value stands for a number or more."""
    return [
        f"{column.name} is top-coded: {quote(value)} was read as {np.nanmax(numbers):g}."
        for value in column.values.filter(open_ended(column)).to_pylist()
    ]


def suspect_code(name: str, numbers: np.ndarray) -> list[str]:
    """A note, if a customary code for missing lies far outside all other values."""
    if missing_code(numbers) is None:
        return []
    return [
        f"{name} has a value made of nines, far from all others, which was read as a number. "
        "If it is a code for missing, list it under `missing`."
    ]
