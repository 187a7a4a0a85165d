"""Predictors for patients who have no outcome yet, read to match a saved model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from survutil.data.load import Options
from survutil.data.options import Reading
from survutil.data.reading import levels
from survutil.data.reading.column import Column
from survutil.data.reading.files import read_table
from survutil.data.reading.model_levels import with_codes
from survutil.data.reading.numbers import read_numbers

Known = Sequence[str] | Mapping[str, float] | None
"""What a column may hold: a category's levels, a few numbers by their words, or any number."""


@dataclass(frozen=True, eq=False)
class NewPatients:
    """Predictors for patients with no outcome, row for row with the file.

    Attributes:
        X: floats, and categoricals with the model's levels.
        unknown: true where a cell held a level that the model lacks. In `X` that cell is missing.
        unknown_values: the distinct texts of those cells, for each column that has any.
        lines: each row's line in the file.
        ids: the text of the `id` column, if that option was given.
    """

    X: pd.DataFrame
    unknown: pd.DataFrame
    unknown_values: dict[str, list[str]]
    lines: np.ndarray
    ids: list[str] | None
    notes: tuple[str, ...]


def read_predictors(
    path: str | Path,
    columns: Mapping[str, Known],
    reading: Options = None,
    codes: Mapping[str, Mapping[str, str]] | None = None,
) -> NewPatients:
    """Read each column as the values that the model knows for it, or as their `codes`."""
    options = Reading.of(reading)
    table = read_table(path, [*columns, *filter(None, [options.patient])], options)
    X, unknown, texts = {}, {}, {}
    for name, known in columns.items():
        column = with_codes(Column.of(table, name, options), (codes or {}).get(name, {}))
        X[name] = _values(column, known)
        unknown[name] = pd.isna(X[name]) & ~column.missing
        if unknown[name].any():
            texts[name] = column.values.take(pd.unique(column.codes[unknown[name]])).to_pylist()
    ids = Column.as_written(table, options.patient, options).text() if options.patient else None
    lines, notes = table.lines, tuple(table.notes)
    return NewPatients(pd.DataFrame(X), pd.DataFrame(unknown), texts, lines, ids, notes)


def _values(column: Column, known: Known) -> np.ndarray | pd.Categorical:
    if known is None:
        return column.spread(read_numbers(column), np.nan)
    if isinstance(known, Mapping):
        return _chosen(column, known)
    return levels.conform(column, known).values


def _chosen(column: Column, choices: Mapping[str, float]) -> np.ndarray:
    """Each cell as the choice that it names or equals, or else NaN."""
    words = {"false": 0.0, "true": 1.0, **choices}
    named = levels.conform(column, list(words)).values.codes
    numbers = _values(column.without(~column.matches(r".*\pN.*")), None)
    values = np.where(named >= 0, np.array(list(words.values()))[named], numbers)
    return np.where(np.isin(values, list(choices.values())), values, np.nan)
