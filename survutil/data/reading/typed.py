"""Formats whose columns carry names and types: Parquet, SPSS, Stata and SAS."""

from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from survutil.data.options import Reading
from survutil.data.reading import limits
from survutil.data.reading.table import TextTable, Wanted, as_cells, cell_frame, from_frame
from survutil.data.reading.words import level_name, tidy
from survutil.errors import InputError

STATISTICAL = {
    ".sav": ("SPSS", "read_sav"),
    ".zsav": ("SPSS", "read_sav"),
    ".dta": ("Stata", "read_dta"),
    ".sas7bdat": ("SAS", "read_sas7bdat"),
    ".xpt": ("SAS transport", "read_xport"),
}


def read_parquet(path: Path, wanted: Wanted, reading: Reading) -> TextTable:
    from pyarrow.parquet import ParquetFile

    try:
        with path.open("rb") as stream, ParquetFile(stream) as file:
            rows, header = file.metadata.num_rows, file.schema_arrow.names
            limits.check_rows(rows)
            names = [header[at] for at in wanted.among(header)]
            columns = [_parquet_cells(file.read([name]).column(0)) for name in names]
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"The file cannot be read as Parquet: {error}") from None
    frame = cell_frame(names, columns, pd.RangeIndex(1, rows + 1))
    return _finish(TextTable(frame, pd.RangeIndex(rows)), reading)


def _parquet_cells(values: pa.Array) -> pa.Array:
    """A single-precision number is taken as the decimal that it shows, as in a text file."""
    if pa.types.is_float32(values.type):
        values = values.cast(pa.string()).cast(pa.float64())
    return as_cells(values)


def read_statistical(path: Path, wanted: Wanted, reading: Reading) -> TextTable:
    """Codes stay codes, with their labels beside them. Declared missing values are blank."""
    import pyreadstat

    kind, function = STATISTICAL[path.suffix.lower()]
    read = getattr(pyreadstat, function)
    encoding = None if reading.encoding == "utf-8" else reading.encoding
    try:
        _, about = read(str(path), metadataonly=True, encoding=encoding)
        limits.check_rows(about.number_rows or 0)
        names = [about.column_names[at] for at in wanted.among(about.column_names)]
        frame, about = read(str(path), usecols=names, encoding=encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(
            f"The file cannot be read as {kind}: {error}. If its text is in an older encoding, "
            "set `encoding`, for example to windows-1252 or gb18030."
        ) from None
    limits.check_rows(len(frame))
    labels = {
        tidy(name): {level_name(str(code)): str(codes[code]) for code in sorted(codes, key=_order)}
        for name, codes in about.variable_value_labels.items()
    }
    return _finish(replace(from_frame(frame, Wanted()), labels=labels), reading)


def _order(code: float | str) -> tuple[bool, float | str]:
    return isinstance(code, str), code


def _finish(table: TextTable, reading: Reading) -> TextTable:
    if reading.skip_lines:
        table = table.take(~table.frame.index.isin(reading.skip_lines))
    if not len(table.frame):
        raise InputError("The file has no rows of data.")
    return table
