"""From a notebook's running order to a page's reading order: the verdict first, the code folded."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import Any

from docutils.nodes import make_id

from survutil.pipeline.results_file import ResultsFile
from survutil.report.cells import tags
from survutil.report.verdicts import NOTEBOOK_STYLE, section_tables, verdict_tables

Cell = dict[str, Any]
_LABEL = re.compile(r"^\(([^()\s]+)\)=\s*$|\{#([\w.:-]+)[^}\n]*\}|^:name: +(\S+)", re.M)
_VERDICT_HEADING = re.compile(r"^## +Verdict\b", re.M)
_HEADING = r"^(?:\([^()\s]+\)=\s*\n)*#{1,6} "
_FENCE_OR_HEADING = re.compile(rf"^(?P<fence>[`:~]{{3,}}).*?^(?P=fence) *$|{_HEADING}", re.M | re.S)
_OWN_FOLDING = {
    f"{verb}-{part}" for verb in ("hide", "remove") for part in ("input", "output", "cell")
} - {"hide-input"}


def markdown(source: str) -> Cell:
    return {"cell_type": "markdown", "metadata": {}, "source": source}


def labels(cells: list[Cell]) -> set[str]:
    prose = "\n".join(cell["source"] for cell in cells if cell["cell_type"] == "markdown")
    return {"".join(groups) for groups in _LABEL.findall(prose)}


def laid_out(cells: list[Cell], results: ResultsFile) -> list[Cell]:
    """The `summary` cells and then the graded tables go just before the first code cell."""
    summary = [cell for cell in cells if "summary" in tags(cell)]
    others = [cell for cell in cells if "summary" not in tags(cell)]
    start = next(at for at, cell in enumerate(others) if cell["cell_type"] == "code")
    top, known = others[:start] + summary, labels(cells)
    tables = verdict_tables(results, {label: make_id(label) for label in known})
    if (label := f"{results['chapter']}-verdict") not in known:
        top = _labelled(top, label, graded=bool(tables))
    return _folded([*top, markdown(tables), *_with_grades(others[start:], results)])


def _with_grades(cells: list[Cell], results: ResultsFile) -> Iterator[Cell]:
    """Before each heading, the graded rows whose evidence is the section that ends there."""
    section: list[Cell] = []
    for cell in [piece for whole in cells for piece in _parted_at_headings(whole)]:
        if cell["cell_type"] == "markdown" and re.match(_HEADING, cell["source"]):
            if tables := section_tables(results, labels(section)):
                yield markdown(tables)
            section = []
        section.append(cell)
        yield cell


def _parted_at_headings(cell: Cell) -> list[Cell]:
    if cell["cell_type"] != "markdown":
        return [cell]
    source = cell["source"]
    starts = {found.start() for found in _FENCE_OR_HEADING.finditer(source) if not found["fence"]}
    cuts = sorted({0, *starts, len(source)})
    return [cell | {"source": source[start:end]} for start, end in pairwise(cuts)]


def _labelled(top: list[Cell], label: str, *, graded: bool) -> list[Cell]:
    """The label goes on the Verdict heading, made if need be, or with no verdict on the title."""
    for at, cell in enumerate(top):
        if cell["cell_type"] == "markdown" and _VERDICT_HEADING.search(cell["source"]):
            source = _VERDICT_HEADING.sub(rf"({label})=\n\g<0>", cell["source"], count=1)
            return [*top[:at], markdown(source), *top[at + 1 :]]
    if graded:
        return [*top, markdown(f"({label})=\n## Verdict")]
    return [markdown(f"({label})=\n{top[0]['source']}"), *top[1:]]


def _folded(cells: list[Cell]) -> list[Cell]:
    """Each run of code cells becomes one fold, followed by their outputs."""
    page: list[Cell] = []
    for foldable, run in groupby(map(_without_tables, cells), key=_is_foldable):
        adjacent = list(run)
        page += [_merged(adjacent)] if foldable else adjacent
    return page


def _is_foldable(cell: Cell) -> bool:
    return cell["cell_type"] == "code" and _OWN_FOLDING.isdisjoint(tags(cell))


def _merged(run: list[Cell]) -> Cell:
    return {
        "cell_type": "code",
        "metadata": {"tags": ["hide-input"]},
        "source": "\n\n".join(cell["source"] for cell in run),
        "outputs": [output for cell in run for output in cell["outputs"]],
    }


def _without_tables(cell: Cell) -> Cell:
    """The notebook ends with the graded tables, which the page has at its top."""
    if "outputs" not in cell:
        return cell
    kept = [
        output
        for output in cell["outputs"]
        if not output.get("data", {}).get("text/html", "").startswith(NOTEBOOK_STYLE)
    ]
    return cell | {"outputs": kept}
