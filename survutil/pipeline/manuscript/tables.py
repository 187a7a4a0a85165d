"""Real Word tables, with three rules and no grid."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple
from unicodedata import east_asian_width

from docx.enum.table import WD_CELL_VERTICAL_ALIGNMENT, WD_TABLE_ALIGNMENT
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Pt

from survutil.pipeline.manuscript.word import TEXT_WIDTH, element, legal

# In points: an average letter of the table's type, a cell's two margins, and a level's indent.
LETTER, MARGINS, INDENT = 4.25, 12, 9
LONGEST_WORD, LONGEST_NUMBER, MOST_ROWS_KEPT_TOGETHER = 22, 34, 36
_INTERVAL = re.compile(r"(?<=[\d%]) (\((?:\S+|not reached) to [^()]+\))")


class Row(NamedTuple):
    cells: list[str]
    indented: bool = False


def add_table(document: Any, texts: Sequence[Sequence[str]]) -> None:
    """The first row holds the headings, and is repeated on each page."""
    rows = [Row(list(texts[0])), *_grouped(texts[1:])]
    if sum(_wanted(column) for column in _columns(rows)) > TEXT_WIDTH.pt:
        rows = [row._replace(cells=_stacked(row.cells)) for row in rows]
    columns = _columns(rows)
    centred = [at > 0 and _longest(each[1:]) <= LONGEST_NUMBER for at, each in enumerate(columns)]
    table = document.add_table(0, len(columns))
    table.autofit, table.alignment = False, WD_TABLE_ALIGNMENT.CENTER
    for column, width in zip(table.columns, _widths(columns), strict=True):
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
    words = [word for text in column for word in text.split(" ")]
    return MARGINS + LETTER * 1.25 * min(_longest(words), LONGEST_WORD)


def _wanted(column: Sequence[str]) -> float:
    """The width in which only the heading, and long phrases, take several lines."""
    return max(_needed(column), MARGINS + LETTER * min(_longest(column[1:]), LONGEST_NUMBER))


def _widths(columns: Sequence[Sequence[str]]) -> list[float]:
    """Numbers get their room first. What is left goes to the columns with more to say."""
    least = [_needed(columns[0]), *map(_wanted, columns[1:])]
    if sum(least) > TEXT_WIDTH.pt:
        least = list(map(_needed, columns))
    spare = TEXT_WIDTH.pt - sum(least)
    if spare < 0:
        return [width * TEXT_WIDTH.pt / sum(least) for width in least]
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
