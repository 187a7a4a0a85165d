"""A file of any supported format as a table of text."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from survutil.data.options import Reading
from survutil.data.reading import limits
from survutil.data.reading.delimited import read_delimited
from survutil.data.reading.table import TextTable, Wanted
from survutil.data.reading.typed import STATISTICAL, read_parquet, read_statistical
from survutil.data.reading.words import quote
from survutil.data.reading.workbook import read_workbook
from survutil.errors import InputError

READERS = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], read_workbook),
    **dict.fromkeys([".parquet", ".pq"], read_parquet),
    **dict.fromkeys(STATISTICAL, read_statistical),
}
UNSUPPORTED = {
    *(".rds", ".rda", ".rdata", ".json", ".jsonl", ".xml", ".html", ".pdf", ".docx", ".numbers"),
    *(".zip", ".pkl", ".feather", ".mdb", ".accdb", ".sqlite", ".por"),
}


def read_table(
    path: str | Path,
    wanted: Wanted | Sequence[str],
    reading: Reading,
) -> TextTable:
    """Read the wanted columns of a file, or with none named, all. Its ending decides its format."""
    path = Path(path).expanduser()
    ending, columns = path.suffix.lower(), wanted if isinstance(wanted, Wanted) else Wanted(wanted)
    try:
        if not path.is_file():
            problem = "is not a file" if path.exists() else "does not exist"
            raise InputError(f"{quote(str(path), 500)} {problem}.")
        if ending == ".dic":
            raise InputError(f"{path.name} is the dictionary. Name the data file beside it.")
        if ending in UNSUPPORTED:
            raise InputError(
                f"A {ending} file cannot be read. Save the table as CSV, TSV, Excel, SPSS (.sav), "
                "Stata, SAS or Parquet."
            )
        limits.check_bytes(path.stat().st_size)
        table = READERS.get(ending, read_delimited)(path, columns, reading)
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"{quote(str(path), 500)} cannot be read: {cause}.") from None
    if reading.skip_lines:
        note = "The lines named in `skip_lines` were left out."
        table = replace(table, notes=(*table.notes, note))
    return table


def file_hash(path: str | Path) -> str:
    with Path(path).expanduser().open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
