"""From a notebook's running order to a page's reading order: the verdict first, the code folded."""

import re
from itertools import groupby
from typing import Any

from docutils.nodes import make_id

from survutil.pipeline.results_file import ResultsFile
from survutil.report.cells import tags
from survutil.report.verdicts import NOTEBOOK_STYLE, verdict_tables

Cell = dict[str, Any]
_LABEL = re.compile(r"^\(([^()\s]+)\)=\s*$|\{#([\w.:-]+)[^}\n]*\}|^:name: +(\S+)", re.M)
_VERDICT_HEADING = re.compile(r"^## +Verdict\b", re.M)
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
    return _folded([*top, markdown(tables), *others[start:]])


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
