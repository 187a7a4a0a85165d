"""CSV, TSV and their kin."""

import codecs
import csv
import gzip
import io
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, cast

import clevercsv

from survutil.data.options import Reading
from survutil.data.reading import layout, limits
from survutil.data.reading.dictionary import names_in_dictionary
from survutil.data.reading.table import TextTable, Wanted
from survutil.errors import InputError

DELIMITERS = {"comma": ",", "tab": "\t", "semicolon": ";", "pipe": "|", "space": " "}
_SAMPLE = 20_000
"""The delimiter is looked for in this many characters."""


def read_delimited(path: Path, wanted: Wanted, reading: Reading) -> TextTable:
    encoding = "utf-8-sig" if codecs.lookup(reading.encoding).name == "utf-8" else reading.encoding
    header = names_in_dictionary(path, reading.encoding)
    try:
        _check_size(path)
        with io.TextIOWrapper(_open(path), encoding) as text:
            head = text.readlines(_SAMPLE)
            if "".join(head[:1]).count("\0") > 2:
                raise UnicodeError
            delimiter = DELIMITERS[reading.delimiter] if reading.delimiter else _delimiter(head)
            rows = _rows(chain(head, text), delimiter)
            if delimiter not in ", " or "".join(head[:1]).startswith('"'):
                rows = _without_row_names(rows)
            table = layout.from_rows(rows, wanted, "line", reading.skip_lines, header)
    except UnicodeError:
        raise InputError(
            f"The file is not {reading.encoding} text. Set `encoding` to the one it was saved in: "
            "often windows-1252 (Western Europe and the Americas), gb18030 (China) or utf-16 "
            "(Excel's Unicode text). A file that is not text needs its own ending, such as .xlsx."
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"The file cannot be unpacked as gzip: {error}.") from None
    return replace(table, decimal=table.decimal or ("point" if delimiter == "," else None))


def _open(path: Path) -> BinaryIO:
    return cast(BinaryIO, gzip.open(path)) if path.suffix.lower() == ".gz" else path.open("rb")


def _check_size(path: Path) -> None:
    """Refuse a file past the limits before any of it is parsed."""
    size = lines = unbroken = 0
    with _open(path) as stream:
        while block := stream.read(1 << 22):
            size += len(block)
            lines += block.count(b"\n")
            end = max(block.rfind(b"\n"), block.rfind(b"\r"))
            unbroken = unbroken + len(block) if end < 0 else len(block) - end
            limits.check_line(unbroken)
            limits.check_bytes(size)
            limits.check_rows(lines - layout.HEAD)


def _delimiter(head: list[str]) -> str:
    sample = "".join(head[:50]).replace("\0", "")[:_SAMPLE]
    dialect = clevercsv.Detector().detect(sample or ",", delimiters=DELIMITERS.values())
    if dialect is None:
        raise InputError(f"Set `delimiter` to what separates the cells: {', '.join(DELIMITERS)}.")
    return dialect.delimiter or ","  # A single column has none.


def _without_row_names(rows: Iterator[layout.Row]) -> Iterator[layout.Row]:
    """R's `write.table` names each row in a first cell, and has no cell for that in the header.

    Unquoted commas or spaces inside values look the same, so those files do not come here.
    """
    head = list(islice(rows, layout.FEWEST_HEAD))
    body = [cells for _, cells in head[1:]]
    if (
        len(body) == len({cells[0] for cells in body if cells}) > 1
        and all(len(cells) == len(head[0][1]) + 1 > 2 for cells in body)
        and any(cells[-1].strip() for cells in body)
    ):
        head[0][1].insert(0, "")
    return chain(head, rows)


def _rows(lines: Iterable[str], delimiter: str) -> Iterator[layout.Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line = width = 1
    try:
        for cells in reader:
            if reader.line_num == line:
                width = len(cells)
            elif line > 1 and _swallowed_a_row(cells, delimiter, width):
                raise csv.Error
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"Line {line} opens a quotation mark that is not closed, or has a cell of more than "
            f"{csv.field_size_limit():,} characters."
        ) from None


def _swallowed_a_row(cells: list[str], delimiter: str, width: int) -> bool:
    """Whether a cell of several lines holds enough delimiters to be rows run together."""
    text = "".join(cell for cell in cells if "\n" in cell)
    in_prose = text.count(f"{delimiter} ") if len(cells) == width else 0
    return text.count(delimiter) - in_prose >= width - 1 > 0
