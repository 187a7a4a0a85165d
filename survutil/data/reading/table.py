"""The table that every format is turned into before any column is given its part."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from survutil.data.reading import limits
from survutil.data.reading.words import INVISIBLE, Names, name_words, tidy

_SPACES = " \t\r\n\u00a0\u2007\u2009\u202f\u3000" + INVISIBLE
_FIRST_COLUMNS = 20
_IDENTIFIER = re.compile(
    r"(.* )?(patient|pat|pt|u?subj(ect)?|participant|person|case|record|hospital record) ?"
    r"(submitter )?(id|identifier|no|nr|num|number|code|key|barcode|uuid)"
    r"|id|pid|eid|mrn|seqn|patient|subject|participant|case|(cases )?submitter id"
    r"|(nhs|hospital) (no|number)|(患者|病人)(编号|id)|住院号|病案号"
)
_DEATH = re.compile(r"(days|months|years|time|date) (to|of) death|death (days|date|dt)|\bdod\b")


@dataclass(frozen=True, eq=False)
class TextTable:
    """Cells as they were written, without the spaces around them.

    Attributes:
        cells: strings, with "" for a blank and "NA" left as it is. Numbers and dates that were
            stored as such stay so.
        lines: each row's number in the file, for messages.
        index: what the caller knows each row by: its own label, or its position in the file.
        place: what `lines` counts: "line" or "row".
        decimal: the decimal mark that the file as a whole points to, if any.
        labels: for a coded column, the words for each code, in the order of the codes.
        titles: the words that the file gives for a column.
        durations: the columns that were stored as lengths of time, and now hold days.
        notes: sentences for the page about what was left out or filled in.
        moved: by position, the lines of a column whose cells were gathered from several rows.
    """

    cells: pa.Table
    lines: np.ndarray
    index: pd.Index
    place: str = "row"
    decimal: str | None = "point"
    labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    titles: Mapping[str, str] = field(default_factory=dict)
    durations: Collection[str] = ()
    notes: tuple[str, ...] = ()
    moved: Mapping[int, np.ndarray] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def header(self) -> Names:
        return Names(self.cells.column_names)

    def spelt(self, name: str) -> str:
        """A column's name as the table spells it."""
        return self.header[self.header.position(name)]

    def title(self, name: str) -> str:
        return self.titles.get(self.spelt(name), "")

    def take(self, rows: np.ndarray) -> Self:
        """The rows that a mask marks."""
        if rows.all():
            return self
        return replace(
            self,
            cells=self.cells.filter(rows),
            lines=self.lines[rows],
            index=self.index[rows],
            moved={at: lines[rows] for at, lines in self.moved.items()},
        )


@dataclass(frozen=True)
class Wanted:
    """The columns to read. With none required, all are read. A required name may be a pattern.

    Attributes:
        optional: columns to read if they are there.
        every_column: read the other columns too; `required` still finds the header.
        identifiers: read the columns that may identify a patient too.
        deaths: read the columns that may hold times of death too.
    """

    required: Sequence[str] = ()
    optional: Sequence[str] = ()
    every_column: bool = False
    identifiers: bool = False
    deaths: bool = False

    def among(self, names: Sequence[str]) -> list[int]:
        limits.check_columns(len(names))
        header = Names(names)
        found = {at for name in self.required for at in _meant(name, header)}
        if self.every_column or not self.required:
            return [at for at, name in enumerate(header) if tidy(name)]
        found.update(possible_identifiers(header) if self.identifiers else ())
        found.update(times_of_death(header) if self.deaths else ())
        return sorted(found.union(*map(header.positions, self.optional)))


def _meant(name: str, header: Names) -> list[int]:
    return header.matching(name) if header.is_pattern(name) else [header.position(name)]


def named_like_a_patient(name: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(name_words(name)))


def possible_identifiers(header: Names) -> list[int]:
    """The first columns, and any later one that is named like a patient's identifier."""
    return [
        at
        for at, name in enumerate(header)
        if (at < _FIRST_COLUMNS and tidy(name)) or named_like_a_patient(name)
    ]


def times_of_death(header: Names) -> list[int]:
    return [at for at, name in enumerate(header) if _DEATH.search(name_words(name))]


def with_index_as_columns(frame: pd.DataFrame, wanted: Wanted) -> pd.DataFrame:
    """Add each level of the index that was asked for, or is named like a patient's identifier."""
    header, asked = Names(map(str, frame.columns)), Names(wanted.required)
    frame = frame.copy(deep=False)
    for level, name in enumerate(frame.index.names):
        is_new = isinstance(name, str) and not header.positions(name)
        if is_new and (asked.positions(name) or named_like_a_patient(name)):
            frame[name] = frame.index.get_level_values(level)
    return frame


def cell_table(names: Sequence[str], columns: Sequence[pa.Array]) -> pa.Table:
    return pa.Table.from_arrays(columns, [tidy(name) for name in names])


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
    cells = cell_table([header[at] for at in chosen], columns)
    durations = [tidy(str(name)) for name, dtype in frame.dtypes.items() if dtype.kind == "m"]
    lines = np.arange(1, len(frame) + 1)
    return TextTable(cells, lines, frame.index, labels=labels, durations=durations)


def _series_cells(values: pd.Series) -> pa.Array:
    if isinstance(values.dtype, pd.SparseDtype):
        values = values.sparse.to_dense()
    if values.dtype.kind not in "biufmM":
        values = values.astype("string")
    return as_cells(pa.array(values, from_pandas=True))
