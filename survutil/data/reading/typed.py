"""Formats whose columns carry names and types: Parquet, SPSS, Stata and SAS."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from survutil.data.options import Reading
from survutil.data.reading import limits
from survutil.data.reading.table import TextTable, Wanted, as_cells, cell_table, from_frame
from survutil.data.reading.words import level_name, tidy
from survutil.errors import InputError

STATISTICAL = {
    ".sav": ("SPSS", "read_sav"),
    ".zsav": ("SPSS", "read_sav"),
    ".dta": ("Stata", "read_dta"),
    ".sas7bdat": ("SAS", "read_sas7bdat"),
    ".xpt": ("SAS", "read_xport"),
}
_DAY = 86_400
_DATE_FORMATS: dict[str, dict[str, tuple[str | None, float]]] = {
    "SPSS": {"[AEJS]?DATE|QYR|MOYR|WKYR|YMDHMS": ("1582-10-14", 1), "[DM]?TIME": (None, 1)},
    "Stata": {"%-?t?d": ("1960-01-01", _DAY), "%-?t[cC]": ("1960-01-01", 0.001)},
    "SAS": {
        "DATETIME|DATEAMPM|MDYAMPM|NLDATM|DT[A-Z]|(?:E|B|IS)8601D[NTXZ]": ("1960-01-01", 1),
        "(?:NL)?DATE|DDMMYY|MMDDYY|MMYY|MONYY|YY|YEAR|WORDDAT|WEEKDAT|JULIAN|EURDF[DMW]|MINGUO"
        "|NENGO|(?:E|B|IS)8601DA": ("1960-01-01", _DAY),
        "TIME|HHMM|TOD": (None, 1),
    },
}
"""By the start of a display format: the day counted from (none for a duration), and the seconds
in a unit. pyreadstat's own conversion knows few formats, and fails on a mistyped year."""


def read_parquet(path: Path, wanted: Wanted, reading: Reading) -> TextTable:
    """Text stays a dictionary of distinct values, which a long repeated remark cannot swell."""
    from pyarrow import parquet

    try:
        with path.open("rb") as stream:
            about = parquet.read_metadata(stream)
            schema = about.schema.to_arrow_schema()
            limits.check_rows(about.num_rows)
            groups = map(about.row_group, range(about.num_row_groups))
            limits.check_bytes(sum(group.total_byte_size for group in groups))
            names = [schema.names[at] for at in wanted.among(schema.names)]
            file = parquet.ParquetFile(stream, metadata=about, read_dictionary=names)
            columns = [_parquet_cells(column) for column in file.read(names).columns]
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"The file cannot be read as Parquet: {error}") from None
    rows = np.arange(about.num_rows)
    durations = [tidy(field.name) for field in schema if pa.types.is_duration(field.type)]
    table = TextTable(cell_table(names, columns), rows + 1, pd.Index(rows), durations=durations)
    return _finish(table, reading)


def _parquet_cells(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """A single-precision number is taken as the decimal that it shows, as in a text file."""
    if pa.types.is_float32(values.type):
        return values.cast(pa.string()).cast(pa.float64())
    return values if pa.types.is_dictionary(values.type) else as_cells(values)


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
        frame, about = read(
            str(path), usecols=names, encoding=encoding, disable_datetime_conversion=True
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(
            f"The file cannot be read as {kind}: {error}. If its text is in an older encoding, "
            "set `encoding`, for example to windows-1252 or gb18030."
        ) from None
    limits.check_rows(len(frame))
    for name in frame.select_dtypes("number"):
        frame[name] = _as_shown(frame[name], kind, about.original_variable_types[name] or "")
    labels = {
        tidy(name): {level_name(str(code)): str(codes[code]) for code in sorted(codes, key=_order)}
        for name, codes in about.variable_value_labels.items()
    }
    titles = {
        tidy(name): tidy(title) for name, title in about.column_names_to_labels.items() if title
    }
    return _finish(replace(from_frame(frame, Wanted()), labels=labels, titles=titles), reading)


def _as_shown(numbers: pd.Series, kind: str, display: str) -> pd.Series | np.ndarray:
    """The numbers as dates or durations, if that is how the file shows them."""
    for start, (origin, seconds) in _DATE_FORMATS[kind].items():
        if re.match(start, display):
            elapsed = (numbers.to_numpy(float) * seconds).clip(-1e15, 1e15).astype("m8[s]")
            return elapsed if origin is None else np.datetime64(origin) + elapsed
    return numbers


def _order(code: float | str) -> tuple[bool, float | str]:
    return isinstance(code, str), code


def _finish(table: TextTable, reading: Reading) -> TextTable:
    table = table.take(~np.isin(table.lines, reading.skip_lines))
    if not len(table):
        raise InputError("The file has no rows of data.")
    return table
