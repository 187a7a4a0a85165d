"""Real Word tables, with three rules and no grid."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple
from unicodedata import east_asian_width

from docx.enum.table import WD_CELL_VERTICAL_ALIGNMENT, WD_TABLE_ALIGNMENT
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Pt

from survutil.pipeline.manuscript.word import TEXT_WIDTH, element, legal, text_width

# In points: an average letter of the table's type, a cell's two margins, and a level's indent.
# The letter is that of the wider font which stands in where Times is not installed.
LETTER, MARGINS, INDENT = 4.6, 8, 9
# How much wider than average the letters of one word may be: in the body, and in a bold heading.
WIDE_WORD, WIDE_HEADING = 1.1, 1.3
LONGEST_WORD, LONGEST_NUMBER, MOST_ROWS_KEPT_TOGETHER = 22, 34, 36
_INTERVAL = re.compile(
    r"(?:(?<=[\d%])|(?<=reached)) (\((?:(?:\S+|not reached) to|lower limit) [^()]+\))"
)


class Row(NamedTuple):
    cells: list[str]
    indented: bool = False


def add_table(document: Any, texts: Sequence[Sequence[str]]) -> None:
    """The first row holds the headings, and is repeated on each page."""
    room = text_width(document)
    rows = _rows(texts, room)
    columns = _columns(rows)
    centred = [at > 0 and _longest(each[1:]) <= LONGEST_NUMBER for at, each in enumerate(columns)]
    table = document.add_table(0, len(columns))
    table.autofit, table.alignment = False, WD_TABLE_ALIGNMENT.CENTER
    margins = element("tblCellMar")
    margins.extend(element(edge, w=Pt(MARGINS / 2).twips, type="dxa") for edge in ("left", "right"))
    table._tbl.tblPr.insert_element_before(margins, "w:tblLook")
    for column, width in zip(table.columns, _widths(columns, room), strict=True):
        column.width = Pt(width)
    for at, row in enumerate(rows):
        added = table.add_row()
        added._tr.get_or_add_trPr().append(element("cantSplit"))
        for place, (cell, text) in enumerate(zip(added.cells, row.cells, strict=True)):
            (paragraph,) = cell.paragraphs
            paragraph.style = "Table Text"
            paragraph.add_run(legal(text)).bold = at == 0 or None
            layout = paragraph.paragraph_format
            layout.keep_with_next = at == 0 or len(rows) <= MOST_ROWS_KEPT_TOGETHER
            layout.left_indent = Pt(INDENT) if row.indented and place == 0 else None
            layout.alignment = WD_ALIGN_PARAGRAPH.CENTER if centred[place] else None
    _rule(table.rows[0], "top", "bottom")
    if len(rows) > 1:
        _rule(table.rows[-1], "bottom")
    table.rows[0]._tr.trPr.append(element("tblHeader"))
    for cell in table.rows[0].cells:
        cell.vertical_alignment = WD_CELL_VERTICAL_ALIGNMENT.BOTTOM


def is_wide(texts: Sequence[Sequence[str]]) -> bool:
    """Whether an upright page would break a word or an interval."""
    return sum(_least(_columns(_rows(texts, TEXT_WIDTH.pt)))) > TEXT_WIDTH.pt


def _rows(texts: Sequence[Sequence[str]], room: float) -> list[Row]:
    rows = [Row(list(texts[0])), *_grouped(texts[1:])]
    if INDENT + sum(_wanted(column) for column in _columns(rows)) > room:
        return [row._replace(cells=_stacked(row.cells)) for row in rows]
    return rows


def _grouped(rows: Sequence[Sequence[str]]) -> Iterator[Row]:
    """Rows such as "Sex: female" and "Sex: male" go indented under one "Sex"."""
    for name, run in groupby(rows, key=lambda row: row[0].rpartition(": ")[0] or row[0]):
        own = [list(row) for row in run]
        if len(own) == 1:
            yield Row(own[0])
            continue
        if own[0][0] != name:
            yield Row([name, *(_lifted(own, at) for at in range(1, len(own[0])))])
        for label, *cells in own:
            yield Row([label.removeprefix(f"{name}: "), *cells], indented=label != name)


def _lifted(rows: list[list[str]], column: int) -> str:
    """A cell that only the first row fills, such as one p for all, moves up to their heading."""
    if any(row[column] for row in rows[1:]):
        return ""
    text, rows[0][column] = rows[0][column], ""
    return text


def _stacked(cells: list[str]) -> list[str]:
    """Each interval goes under its estimate."""
    return [cells[0], *(_INTERVAL.sub(r"\n\1", cell) for cell in cells[1:])]


def _columns(rows: Sequence[Row]) -> list[tuple[str, ...]]:
    return list(zip(*(row.cells for row in rows), strict=True))


def _longest(texts: Sequence[str]) -> int:
    """The longest line, in letters. A Chinese character counts as two."""
    lines = [line for text in texts for line in text.splitlines()]
    sizes = (sum(2 if east_asian_width(each) in "WF" else 1 for each in line) for line in lines)
    return max(sizes, default=0)


def _needed(column: Sequence[str]) -> float:
    """The width in which no word is broken."""
    heading, body = (
        min(_longest(" ".join(texts).split(" ")), LONGEST_WORD)
        for texts in (column[:1], column[1:])
    )
    return MARGINS + LETTER * max(WIDE_HEADING * heading, WIDE_WORD * body)


def _wanted(column: Sequence[str]) -> float:
    """The width in which only the heading, and long phrases, take several lines."""
    return max(_needed(column), MARGINS + LETTER * min(_longest(column[1:]), LONGEST_NUMBER))


def _least(columns: Sequence[Sequence[str]]) -> list[float]:
    return [INDENT + _needed(columns[0]), *map(_wanted, columns[1:])]


def _widths(columns: Sequence[Sequence[str]], room: float) -> list[float]:
    """Numbers get their room first. What is left goes to the columns with more to say."""
    least = _least(columns)
    if sum(least) > room:
        least = [least[0], *map(_needed, columns[1:])]
    spare = room - sum(least)
    if spare < 0:
        return [width * room / sum(least) for width in least]
    wishes = [
        max(MARGINS + INDENT + LETTER * _longest(column) - width, 0)
        for column, width in zip(columns, least, strict=True)
    ]
    granted = min(spare / max(sum(wishes), 1), 1)
    even = (spare - granted * sum(wishes)) / len(columns)
    return [width + granted * wish + even for width, wish in zip(least, wishes, strict=True)]


def _rule(row: Any, *edges: str) -> None:
    for cell in row.cells:
        borders = element("tcBorders")
        borders.extend(element(edge, val="single", sz=6, color="000000") for edge in edges)
        cell._tc.get_or_add_tcPr().append(borders)
