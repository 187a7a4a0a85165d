"""Find the table in the rows of a text file or a sheet: its header, its body and its foot."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, takewhile
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from survutil.data.reading import limits
from survutil.data.reading.column import NA
from survutil.data.reading.numbers import are_numbers, decimal_mark
from survutil.data.reading.table import TextTable, Wanted, as_text, cell_table
from survutil.data.reading.words import fold, name_key, quote, skip, tidy
from survutil.errors import InputError

Row = tuple[int, list[str]]
"""A line number and the cells on that line."""

HEAD = 200
FEWEST_HEAD = 10
"""The header is looked for in this many rows: fewer, the wider the table."""

_CELLS_AT_ONCE = 50_000
_CELLS_IN_HEAD = 200_000
_SUMMARY = re.compile(
    r"((grand |sub-?)?totals?|totale|sum|summe|gesamt|mean|average|median|overall"
    r"|合计|总计|合計|平均值?|합계|итого)( ?\(.*\))? ?:?"
)


class Header(NamedTuple):
    """The best row to take as the header, and how many of the wanted names it holds."""

    at: int
    matches: int


def find_header(head: Sequence[Row], names: Sequence[str]) -> Header:
    """The first row that holds the names, or else the first that looks like a row of names."""
    keys = {name_key(name) for name in names if "*" not in name}
    matches = []
    for _, cells in head if keys else ():
        matches.append(len(keys.intersection(map(name_key, cells))))
        if matches[-1] == len(keys):
            break
    if any(matches):
        return Header(matches.index(max(matches)), max(matches))
    filled = [sum(1 for cell in cells if cell.strip()) for _, cells in head]
    widest = max(filled, default=0)
    enough = widest - 1 if widest > 3 else widest
    full = (at for at, count in enumerate(filled) if count >= min(enough, 0.8 * widest + 0.5))
    return Header(next(full, 0), 0)


def filled_rows(rows: Iterable[Row], skip_lines: Sequence[int], gaps: list[int]) -> Iterator[Row]:
    """The rows that hold data. `gaps` gains the lines of those others that pandas would count."""
    skipped = set(skip_lines)
    for line, cells in rows:
        if line not in skipped and any(map(str.strip, cells)):
            yield line, cells
        elif len(cells) > 1 or line in skipped:
            gaps.append(line)


def read_head(rows: Iterator[Row]) -> list[Row]:
    """The first rows, without a block of comments such as cBioPortal writes."""
    head, cells = [], 0
    for row in islice(rows, HEAD):
        limits.check_columns(len(row[1]))
        head.append(row)
        cells += len(row[1])
        if cells > _CELLS_IN_HEAD and len(head) >= FEWEST_HEAD:
            break
    comments = len(list(takewhile(lambda row: row[1][0].startswith("#"), head)))
    if 1 < comments < len(head) and not are_numbers(head[comments][1]).any():
        return head[comments:]
    return head


def from_rows(
    all_rows: Iterable[Row],
    wanted: Wanted,
    place: str,
    skip_lines: Sequence[int],
    header: Sequence[str] | None = None,
) -> TextTable:
    """Read the wanted columns, a bounded number of rows at a time."""
    gaps: list[int] = []
    rows, line = filled_rows(all_rows, skip_lines, gaps), 0
    head = read_head(rows)
    if not head:
        raise InputError("The file is empty.")
    if header is None or header == head[0][1]:
        at, matches = find_header(head, wanted.required)
        (line, header), head = head[at], head[at + 1 :]
        if not matches and are_numbers([cell for cell in header if cell.strip()]).mean() > 0.5:
            raise InputError(
                f"The file seems to have no header: {place} {line} is mostly numbers. "
                "Put a row of column names above the data."
            )
    body = _Body(header, head, wanted.among(header), place)
    remaining = chain(head, rows)
    while chunk := list(islice(remaining, max(_CELLS_AT_ONCE // len(header), 40))):
        body.add(chunk)
    return body.table([gap for gap in gaps if gap > line])


class _Body:
    """The rows under a header, gathered column by column."""

    def __init__(
        self, header: Sequence[str], head: list[Row], chosen: list[int], place: str
    ) -> None:
        self.header, self.head, self.chosen, self.place = list(header), head, chosen, place
        self.columns: list[list[pa.Array]] = [[] for _ in chosen]
        self.lines: list[np.ndarray] = []
        self.tail: deque[Row] = deque(maxlen=20)
        self.short: list[int] = []
        self.repeated_headers: list[int] = []
        self.count = 0
        self.named = max((at + 1 for at, name in enumerate(header) if name.strip()), default=1)
        lengths = [len(cells) for _, cells in head]
        self.width = max(len(header), max(set(lengths), key=lengths.count, default=0))
        last = (cells[self.named - 1] for _, cells in head if len(cells) >= self.named)
        self.last_has_blanks = not all(map(str.strip, last))

    def add(self, chunk: list[Row]) -> None:
        size = len(self.header)
        rows = [row for row in chunk if row[1] != self.header]
        self.repeated_headers += [line for line, cells in chunk if cells == self.header]
        self.count += len(rows)
        limits.check_rows(self.count)
        for line, cells in rows:
            if len(cells) != size:
                self._even_out(line, cells)
        self.tail.extend(rows[-20:])
        self.lines.append(np.array([line for line, _ in rows], dtype=np.int64))
        # Row by row, as the cells lie in memory; Arrow then turns them into columns.
        kept = pa.array([cells[at] for _, cells in rows for at in self.chosen], pa.large_string())
        turned = np.arange(len(kept)).reshape(len(rows), len(self.chosen)).T.ravel()
        text = as_text(kept.take(turned))
        for at, column in enumerate(self.columns):
            column.append(text.slice(at * len(rows), len(rows)))

    def _even_out(self, line: int, cells: list[str]) -> None:
        """Pad a short row. Refuse a long one, unless its cells cannot have shifted."""
        spills = "".join(cells[len(self.header) :]).strip()
        if spills or (len(cells) > self.width and self.last_has_blanks):
            raise InputError(
                f"Line {line} has {len(cells)} cells, but the header has {len(self.header)}. "
                "Put quotes around any value that holds the separator, such as a decimal comma, "
                f"or name every column. If it is not a patient, {skip(line)}."
            )
        if len(cells) < self.named:
            self.short.append(line)
        cells.extend([""] * (len(self.header) - len(cells)))

    def _footnotes(self) -> int:
        """How many of the last rows are a remark in the first cell and nothing else."""
        count = 0
        while self.tail and self.named > 2 and _is_remark(self.tail[-1][1]):
            self.tail.pop()
            count += 1
        return count

    def _refuse_lost_cells(self, short: list[int]) -> None:
        """Some programs leave off blank last cells: always, or like Excel for 16 rows at a time."""
        if len(short) == 1 or (0 < len(short) < 16 and self.last_has_blanks):
            raise InputError(
                f"Line {short[0]} has fewer cells than the header, so one may be lost or the file "
                "cut short. Give it a separator for each blank cell. If it is not a patient, "
                f"{skip(short[0])}."
            )

    def _refuse_units(self) -> None:
        """First rows with no number in them, but words where the next rows have numbers."""
        rows = [row for row in self.head[:21] if len(row[1]) >= self.named]
        rows = [row for row in rows if row[1] != self.header]
        found = []
        for count, (line, cells) in enumerate(rows[:-2], 1):
            if (at := _word_above_numbers(cells[: self.named], rows[count:])) is None:
                break
            found.append((line, quote(cells[at]), quote(self.header[at])))
        if found:
            line, word, name = found[0]
            raise InputError(
                f"{self.place.capitalize()} {line} has no numbers, and has {word} under {name}, so "
                "it looks like a row of units or a further header. Delete such rows, or "
                f"{skip(*(line for line, _, _ in found))}."
            )

    def _refuse_totals(self) -> None:
        seen = dict([*self.head, *self.tail])
        for line, cells in list(self.tail)[-5:]:
            at, label = next((at, cell) for at, cell in enumerate(cells) if cell.strip())
            if not _SUMMARY.fullmatch(fold(label)):
                continue
            if sum(fold(other[at]) == fold(label) for other in seen.values()) == 1:
                raise InputError(
                    f"{self.place.capitalize()} {line} starts with {quote(tidy(label))}, so it "
                    f"looks like a row of totals. Delete it, or {skip(line)}."
                )

    def table(self, gaps: list[int]) -> TextTable:
        footnotes = self._footnotes()
        if self.count == footnotes:
            raise InputError("The file has a header but no rows of data.")
        self._refuse_units()
        self._refuse_totals()
        lines = np.concatenate(self.lines)[: self.count - footnotes]
        columns = [pa.chunked_array(column)[: len(lines)] for column in self.columns]
        table = cell_table([self.header[at] for at in self.chosen], columns)
        short = [line for line in self.short if line <= lines[-1]]
        self._refuse_lost_cells(short)
        notes = {
            "Text below the table was left out.": footnotes,
            "The header is repeated inside the table; the repeats were left out.": (
                self.repeated_headers
            ),
            "Some lines have fewer cells than the header; their last cells were read as blank.": (
                short
            ),
        }
        decimal = decimal_mark([cell.strip() for _, cells in self.head for cell in cells[:1000]])
        passed = np.searchsorted(sorted([*gaps, *self.repeated_headers]), lines)
        index = pd.Index(np.arange(len(lines)) + passed)
        noted = tuple(note for note in notes if notes[note])
        return TextTable(table, lines, index, self.place, decimal, notes=noted)


def _word_above_numbers(cells: list[str], below: list[Row]) -> int | None:
    """Where a row with no number in it has a word over a column of numbers."""
    if any(cell.strip()[:1].isdigit() for cell in cells):
        return None
    words = (at for at, cell in enumerate(cells[:1000]) if fold(cell) not in ("", "-", *NA))
    return next((at for at in words if are_numbers([r[at] for _, r in below]).mean() > 0.5), None)


def _is_remark(cells: list[str]) -> bool:
    return not "".join(cells[1:]).strip() and not re.fullmatch(r"[\w.,/-]+", cells[0].strip())
