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
from survutil.data.reading.numbers import read_numbers


@dataclass(frozen=True, eq=False)
class NewPatients:
    """Predictors for patients with no outcome, row for row with the file.

    Attributes:
        X: floats, and categoricals with the model's levels.
        unknown: true where a cell held a level that the model lacks. In `X` that cell is the
            pool of rare levels if the model has one, and otherwise missing.
        lines: each row's line in the file.
        ids: the text of the `id` column, if that option was given.
    """

    X: pd.DataFrame
    unknown: pd.DataFrame
    lines: np.ndarray
    ids: list[str] | None
    notes: tuple[str, ...]


def read_predictors(
    path: str | Path, columns: Mapping[str, Sequence[str] | None], reading: Options = None
) -> NewPatients:
    """Read each column as numbers (None) or as a category with the given levels."""
    options = Reading.of(reading)
    table = read_table(path, [*columns, *filter(None, [options.id])], options)
    X, unknown = {}, {}
    for name, known in columns.items():
        column = Column.of(table, name, options)
        if known is None:
            X[name] = column.spread(read_numbers(column), np.nan)
            unknown[name] = np.zeros(len(table.frame), bool)
            continue
        values, others = levels.conform(column, known)
        unknown[name] = others.notna()
        if levels.POOL in known:
            values[unknown[name]] = levels.POOL
        X[name] = values
    ids = Column.as_written(table, options.id, options).text() if options.id else None
    lines = table.frame.index.to_numpy()
    return NewPatients(pd.DataFrame(X), pd.DataFrame(unknown), lines, ids, table.notes)
