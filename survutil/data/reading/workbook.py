"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import BinaryIO

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from survutil.data.options import Reading
from survutil.data.reading import layout, limits
from survutil.data.reading.sparse import closed_up
from survutil.data.reading.table import TextTable, Wanted
from survutil.data.reading.words import Names, listing, quote
from survutil.errors import InputError

_LIKE_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")
"""A stored number of this form is written with an exponent, so `decimal` cannot alter it."""


def read_workbook(path: Path, wanted: Wanted, reading: Reading) -> TextTable:
    try:
        with _opened(path) as stream, CalamineWorkbook.from_filelike(stream) as book:
            sheet = _named(book, reading.sheet) if reading.sheet else _only(book, wanted)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"The file cannot be opened as a workbook ({error}). Copy the table alone into a "
            "new .xlsx with no password, or give the file the ending .csv if it is text."
        ) from None
    table = layout.from_rows(_rows(sheet), wanted, "row", reading.skip_lines)
    # Stored numbers say nothing about the decimal mark of numbers that were typed as text.
    return replace(table, decimal=None)


def _opened(path: Path) -> BinaryIO:
    if not zipfile.is_zipfile(path):
        return path.open("rb")
    with zipfile.ZipFile(path) as archive:
        limits.check_bytes(sum(part.file_size for part in archive.infolist()))
        return closed_up(archive) or path.open("rb")


def _open(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _named(book: CalamineWorkbook, name: str) -> CalamineSheet:
    if found := Names(book.sheet_names).positions(name):
        return _open(book, book.sheet_names[found[0]])
    sheets = listing([quote(sheet) for sheet in book.sheet_names], 30)
    raise InputError(f"There is no sheet {quote(name)}. Set `sheet` to one of {sheets}.")


def _only(book: CalamineWorkbook, wanted: Wanted) -> CalamineSheet:
    """The one visible sheet that has data and as many of the wanted columns as any."""
    matches, chosen = {}, None
    for about in book.sheets_metadata:
        if about.visible != SheetVisibleEnum.Visible or about.typ != SheetTypeEnum.WorkSheet:
            continue
        sheet = _open(book, about.name)
        if head := layout.read_head(layout.filled_rows(_rows(sheet), (), [])):
            matches[about.name] = layout.find_header(head, wanted.required).matches
            chosen = sheet if matches[about.name] == max(matches.values()) else chosen
    if chosen is None:
        raise InputError("The workbook is empty.")
    best = [quote(name) for name, count in matches.items() if count == matches[chosen.name]]
    if len(best) > 1:
        raise InputError(f"The workbook has several sheets. Set `sheet` to one of {listing(best)}.")
    return chosen


def _rows(sheet: CalamineSheet) -> Iterator[layout.Row]:
    """Rows under their numbers in the sheet. A cell merged downwards fills each of its rows."""
    if sheet.start is None:
        return
    merged: dict[int, list[int]] = {}
    for (top, left), (bottom, _) in _merged(sheet):
        for row in range(top + 1, min(bottom, sheet.total_height) + 1):
            merged.setdefault(row, []).append(left - sheet.start[1])
    above: list[str] = []
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for row, values in enumerate(rows):
        cells = [_text(value) for value in values]
        for at in merged.get(row, ()):
            if 0 <= at < len(above):
                cells[at] = above[at]
        yield row + 1, cells
        above = cells


def _merged(sheet: CalamineSheet) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    try:
        return sheet.merged_cell_ranges
    except CalamineError:  # OpenDocument does not report them.
        return []


def _text(value: object) -> str:
    if isinstance(value, CellError):
        return value.value
    if isinstance(value, timedelta):
        return f"{value / timedelta(days=1):.12f} days"
    text = str(value)
    if not isinstance(value, float):
        return text
    return f"{text}e+0" if _LIKE_THOUSANDS.fullmatch(text) else text.removesuffix(".0")
