"""The table that every format is turned into before any column is given its part."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from survutil.data.reading.words import INVISIBLE, position, positions, tidy

_SPACES = " \t\r\n\u00a0\u2007\u2009\u202f\u3000" + INVISIBLE


@dataclass(frozen=True, eq=False)
class TextTable:
    """Cells as they were written, without the spaces around them.

    Attributes:
        frame: strings, with "" for a blank and "NA" left as it is. Numbers and dates that were
            stored as such stay so. The index holds line numbers.
        index: what the caller knows each row by: its own label, or its position in the file.
        place: what the index counts, for messages: "line" or "row".
        decimal: the decimal mark that the file as a whole points to, if any.
        labels: for a coded column, the words for each code, in the order of the codes.
        notes: sentences for the page about what was left out or filled in.
    """

    frame: pd.DataFrame
    index: pd.Index
    place: str = "row"
    decimal: str | None = "point"
    labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @cached_property
    def header(self) -> list[str]:
        return list(self.frame.columns)

    def take(self, rows: np.ndarray) -> Self:
        """The rows that a mask marks."""
        return replace(self, frame=self.frame[rows], index=self.index[rows])


@dataclass(frozen=True)
class Wanted:
    """The columns to read. With none required, all are read."""

    required: Sequence[str] = ()
    optional: Sequence[str] = ()
    every_column: bool = False

    def among(self, header: Sequence[str]) -> list[int]:
        found = {position(name, header) for name in self.required}
        if self.every_column or not found:
            return [at for at, name in enumerate(header) if tidy(name)]
        return sorted(found.union(*(positions(name, header) for name in self.optional)))


def cell_frame(names: Sequence[str], columns: Sequence[pa.Array], lines: pd.Index) -> pd.DataFrame:
    cells = {at: pd.arrays.ArrowExtensionArray(column) for at, column in enumerate(columns)}
    frame = pd.DataFrame(cells, index=lines, copy=False)
    frame.columns = pd.Index([tidy(name) for name in names], dtype=object)
    return frame


def as_text(values: pa.Array) -> pa.Array:
    return pc.utf8_trim(values.cast(pa.large_string()).fill_null(""), _SPACES)


def as_cells(values: pa.Array) -> pa.Array:
    """Numbers and dates as they are, a duration as days, and anything else as trimmed text."""
    if pa.types.is_duration(values.type):
        return pa.array(values.to_pandas() / pd.Timedelta(days=1), from_pandas=True)
    if pa.types.is_floating(values.type) or pa.types.is_decimal(values.type):
        return values.cast(pa.float64())
    if pa.types.is_timestamp(values.type):
        return pc.local_timestamp(values)
    if pa.types.is_integer(values.type):
        return values
    if pa.types.is_nested(values.type):
        values = pa.repeat("(nested)", len(values))
    return as_text(values)


def from_frame(frame: pd.DataFrame, wanted: Wanted) -> TextTable:
    """A caller's frame. A categorical column keeps its levels and their order."""
    header = [str(name) for name in frame.columns]
    chosen = wanted.among(header)
    columns, labels = [], {}
    for at in chosen:
        values = frame.iloc[:, at]
        if isinstance(values.dtype, pd.CategoricalDtype):
            levels = as_text(_series_cells(values.cat.categories.to_series()))
            labels[tidy(header[at])] = {level: level for level in levels.to_pylist()}
            codes = values.cat.codes.to_numpy()
            columns.append(levels.take(pa.array(codes, mask=codes < 0)).fill_null(""))
        else:
            columns.append(_series_cells(values))
    cells = cell_frame([header[at] for at in chosen], columns, pd.RangeIndex(1, len(frame) + 1))
    return TextTable(cells, frame.index, labels=labels)


def _series_cells(values: pd.Series) -> pa.Array:
    if isinstance(values.dtype, pd.SparseDtype):
        values = values.sparse.to_dense()
    if values.dtype.kind not in "biufmM":
        values = values.astype("string")
    return as_cells(pa.array(values, from_pandas=True))
