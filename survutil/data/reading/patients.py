"""Which rows are one patient. No patient is counted twice without a word."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from survutil.data.options import Reading
from survutil.data.reading.column import Column
from survutil.data.reading.table import TextTable
from survutil.data.reading.words import level_key, quote
from survutil.errors import InputError

FURTHER_ROW = "A further row of the same patient"
_TCGA_SAMPLE = "^(tcga-[a-z0-9]{2}-[a-z0-9]{4})-[0-9]{2}.*"
_LAST_ZEROS = re.compile(r"^(-?[0-9]*[.,][0-9]*[1-9])0+$")


def as_patients(column: Column) -> Column:
    """Identifiers in any letter case. The barcode of a TCGA sample starts with its patient's."""
    lower = pc.utf8_lower(column.values)
    return column.renamed(pc.replace_substring_regex(lower, _TCGA_SAMPLE, r"\1"))


def patient_numbers(table: TextTable, reading: Reading) -> np.ndarray | None:
    """A number for each row's patient, in the order of the identifiers; None if none repeats.

    A blank identifier is a patient apart.
    """
    if not reading.patient:
        return None
    column = as_patients(Column.of(table, reading.patient, reading))
    ranks = pc.rank(column.values).to_numpy().astype(np.int64)
    patients = column.spread(ranks - 1, -1)
    patients[column.missing] = patients.max() + 1 + np.arange(column.missing.sum())
    return patients if patients.max() + 1 < len(patients) else None


def first_rows(patients: np.ndarray, among: np.ndarray | bool = True) -> np.ndarray:
    """For each row, its patient's first row among those marked, or else that patient's first."""
    count = len(patients)
    first = np.full(patients.max() + 1, 2 * count)
    np.minimum.at(first, patients, np.arange(count) + np.where(among, 0, count))
    return first[patients] % count


def value_numbers(column: Column) -> np.ndarray:
    """For each row, a number that is equal where the values mean the same; -1 where missing."""
    keys = [_LAST_ZEROS.sub(r"\1", level_key(value)) for value in column.values.to_pylist()]
    return column.spread(pd.factorize(np.array(keys, object))[0], -1)


def contradicts(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Where a value differs from that of another row. A blank agrees with anything."""
    return (values != values[rows]) & (values >= 0) & (values[rows] >= 0)


def one_row_each(
    table: TextTable, used: Sequence[str], reading: Reading, sources: Mapping[str, np.ndarray]
) -> TextTable:
    """Each patient's first row, with its blanks in the used columns filled from the later ones.

    Rows that disagree are refused. With `repeated`, one that contradicts the first is unused.
    `sources` gives, for any column that is settled already, the rows to take its cells from.
    """
    if (patients := patient_numbers(table, reading)) is None:
        return table
    first = first_rows(patients)
    values = {
        name: value_numbers(Column.of(table, name, reading))
        for name in used
        if not _repeats_exactly(table.cells.column(table.header.position(name)), first)
    }
    unused = np.zeros(len(table), bool)
    if reading.repeated:
        unused |= np.any([contradicts(each, first) for each in values.values()], axis=0)
    filled = {}
    for name, each in values.items():
        filled[name] = first_rows(patients, (each >= 0) & ~unused)
        if reading.repeated is None and (differs := contradicts(each, filled[name])).any():
            raise _disagreement(table, name, patients, differs, filled[name])
    return gathered(table, {**filled, **sources}).take(first == np.arange(len(table)))


def gathered(table: TextTable, sources: Mapping[str, np.ndarray]) -> TextTable:
    """The table with the cells of each named column taken from other rows."""
    columns, moved = table.cells.columns, {}
    for name, source in sources.items():
        at = table.header.position(name)
        columns[at], moved[at] = columns[at].take(source), table.lines[source]
    return replace(table, cells=pa.Table.from_arrays(columns, list(table.header)), moved=moved)


def _repeats_exactly(cells: pa.ChunkedArray, first: np.ndarray) -> bool:
    return cells.equals(cells.take(first))


def _disagreement(
    table: TextTable, name: str, patients: np.ndarray, differs: np.ndarray, source: np.ndarray
) -> InputError:
    row, count = differs.argmax(), len(np.unique(patients[differs]))
    others = f", as do those of {count - 1:,} more" if count > 1 else ""
    return InputError(
        f"One patient's rows disagree in {quote(name)} ({table.place}s {table.lines[source[row]]} "
        f"and {table.lines[row]}){others}. Set `repeated` to first, to keep each patient's first "
        "row; to visits, to take the outcome from the visit that ends follow-up; or to clustered, "
        "if the rows are separate units such as two eyes. If they are "
        "intervals of one follow-up, set `entry` to the column of their starts. If they are "
        "different endpoints or samples, choose one with `where`."
    )
