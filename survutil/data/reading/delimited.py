"""CSV, TSV and their kin."""

import codecs
import csv
import gzip
import io
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO, cast

from survutil.data.options import Reading
from survutil.data.reading import layout, limits
from survutil.data.reading.table import TextTable, Wanted
from survutil.errors import InputError

DELIMITERS = {"comma": ",", "tab": "\t", "semicolon": ";", "pipe": "|", "space": " "}


def read_delimited(
    path: Path, wanted: Wanted, reading: Reading, header: Sequence[str] | None = None
) -> TextTable:
    encoding = "utf-8-sig" if codecs.lookup(reading.encoding).name == "utf-8" else reading.encoding
    try:
        _check_size(path)
        with io.TextIOWrapper(_open(path), encoding) as text:
            head = list(islice(text, layout.HEAD))
            if "".join(head[:1]).count("\0") > 2:
                raise UnicodeError
            delimiter = _delimiter(head, wanted.required if header is None else (), reading)
            rows = _rows(chain(head, text), delimiter)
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
    size = lines = 0
    with _open(path) as stream:
        while block := stream.read(1 << 22):
            size += len(block)
            lines += block.count(b"\n")
            limits.check_bytes(size)
            limits.check_rows(lines - layout.HEAD)


def _delimiter(head: list[str], names: Sequence[str], reading: Reading) -> str:
    """The delimiter under which a row holds all the names, or else the one that clevercsv finds."""
    if reading.delimiter:
        return DELIMITERS[reading.delimiter]
    matches = {mark: _matches(head, mark, names) for mark in DELIMITERS.values() if names}
    best = [mark for mark, count in matches.items() if count == max(matches.values()) > 0]
    if len(best) == 1 and matches[best[0]] > 1:
        return best[0]
    import clevercsv  # A fifth of a second, and seldom needed.

    sample = "".join(head[:50]).replace("\0", "")[:20_000]
    dialect = clevercsv.Detector().detect(sample, delimiters=",\t;|") if sample.strip() else None
    return (dialect and dialect.delimiter) or ","


def _matches(head: list[str], delimiter: str, names: Sequence[str]) -> int:
    lines = (line[: csv.field_size_limit()] for line in head)
    rows: list[layout.Row] = [(0, next(_reader([line], delimiter), [])) for line in lines]
    return layout.find_header(rows, names).matches


def _reader(lines: Iterable[str], delimiter: str) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _rows(lines: Iterable[str], delimiter: str) -> Iterator[layout.Row]:
    reader = _reader(lines, delimiter)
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
