"""Close the gaps in an .xlsx sheet that a stray cell has stretched to a million rows.

calamine holds a sheet as one rectangle, at 32 bytes for each cell, filled or not.
"""

import io
import re
import zipfile
from collections.abc import Iterable

from survutil.data.reading import limits

_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_EXTENT = re.compile(rb'dimension ref="[A-Z]+[0-9]+:([A-Z]+)([0-9]+)"')
_PLACES = re.compile(rb'<(?:\w+:)?(?:c|row|mergeCell|dimension) [^>]*?\b(?:r|ref)="[A-Z0-9:]+"')
_CELL = re.compile(rb'(?<=[":])([A-Z]*)([0-9]+)(?="$|:[A-Z]+[0-9]+"$)')
_EMPTY_CELL = re.compile(rb"<(?:\w+:)?(?:c|row) [^>]*/>")
_LARGE = 2_000_000
_BYTES_IN_A_CELL = 10
"""No written cell is as short as this."""


def closed_up(archive: zipfile.ZipFile) -> io.BytesIO | None:
    """A copy of the workbook without its vast empty stretches, or None if it has none."""
    stretched = [part for part in archive.infolist() if _is_stretched(archive, part)]
    if not stretched:
        return None
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w") as new:
        for part in archive.infolist():
            content = archive.read(part)
            new.writestr(part.filename, _renumbered(content) if part in stretched else content)
    copy.seek(0)
    return copy


def _is_stretched(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> bool:
    if not _SHEET.fullmatch(part.filename):
        return False
    with archive.open(part) as sheet:
        extent = _EXTENT.search(sheet.read(10_000))
    area = _column_number(extent[1]) * int(extent[2]) if extent else 0
    return area > max(_LARGE, part.file_size / _BYTES_IN_A_CELL)


def _renumbered(sheet: bytes) -> bytes:
    """Rows above the first long gap keep their numbers, which messages quote."""
    sheet = _EMPTY_CELL.sub(b"", sheet)
    cells = [cell for tag in _PLACES.findall(sheet) for cell in _CELL.findall(tag)]
    rows = _closer((int(row) for _, row in cells), gap=1000)
    columns = _closer((_column_number(letters) for letters, _ in cells), gap=10)
    limits.check_bytes(32 * max(rows.values()) * max(columns.values()))

    def moved(cell: re.Match[bytes]) -> bytes:
        return _column_letters(columns[_column_number(cell[1])]) + b"%d" % rows[int(cell[2])]

    return _PLACES.sub(lambda tag: _CELL.sub(moved, tag[0]), sheet)


def _closer(numbers: Iterable[int], gap: int) -> dict[int, int]:
    """New numbers in the same order, in which a step of more than `gap` is a step of 1."""
    new, last = {0: 0}, 0
    for number in sorted(set(numbers)):
        new[number] = new[last] + (number - last if number - last <= gap else 1)
        last = number
    return new


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _column_letters(number: int) -> bytes:
    if not number:
        return b""
    before, last = divmod(number - 1, 26)
    return _column_letters(before) + bytes([65 + last])
