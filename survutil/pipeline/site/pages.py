"""A chapter as it is published: with outputs, banner and record, and nothing of this machine."""

import re
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from markupsafe import Markup

from survutil.errors import BuildError
from survutil.pipeline.parameters.declarations import with_defaults
from survutil.pipeline.results_file import as_json, result_files
from survutil.pipeline.running.execution import Outcome
from survutil.pipeline.running.job import Job, cells_of
from survutil.pipeline.site.downloads import evidence_files
from survutil.pipeline.site.layout import Cell, labels, laid_out, markdown
from survutil.pipeline.site.templates import Prose, chapter_context
from survutil.report.cells import tags

_TITLE = re.compile(r"^# +(.+)$", re.M)
_DOWNLOAD_WORDS = {"py": "script", "ipynb": "notebook", "json": "results", "yml": "claims"}
_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "file_extension": ".py", "pygments_lexer": "python"},
}


@dataclass(frozen=True)
class Page:
    """`context` is what other pages see as `book.<chapter>`.

    `results` and `evidence` are text by file name. `cells` are in running order, and the first
    ends with the title.
    """

    chapter: str
    script: str
    cells: list[Cell]
    results: dict[str, str]
    evidence: dict[str, str]
    context: SimpleNamespace

    @property
    def notebook(self) -> str:
        return _notebook(self.cells)

    @property
    def downloads(self) -> dict[str, str]:
        own = {f"{self.chapter}.py": self.script, f"{self.chapter}.ipynb": self.notebook}
        return own | self.results | self.evidence

    def for_site(self) -> str:
        """The notebook in reading order, with its downloads offered under the title."""
        title, *rest = self.cells
        return _notebook(laid_out([title, markdown(self._tools()), *rest], vars(self.context)))

    def _tools(self) -> str:
        links = []
        for name in self.downloads:
            stem, kind, *_ = name.split(".")
            word = _DOWNLOAD_WORDS.get(kind, kind) if stem == self.chapter else name
            links.append(Markup('<a href="downloads/{}" download>{}</a>').format(name, word))
        return f'<div class="page-tools"><span>Download {" ".join(links)}</span></div>'


def make_page(job: Job, outcome: Outcome) -> Page:
    _check_evidence(job, outcome)
    parameters = job.settings.pinned(outcome["results"]).for_notebook(paths=False)
    cells = _kept_cells(job, outcome, parameters)
    title, heading, body = _parted_at_title(job, cells)
    context = chapter_context(job.settings, outcome)
    prose = Prose(Path(__file__).parent, context | {"labels": labels(cells)})
    banner, checklist, record = (
        markdown(prose.include(f"{name}.md")) for name in ("banner", "checklist", "record")
    )
    cells = [cell for cell in [heading, banner, *body, checklist, record] if cell["source"].strip()]
    files = result_files(outcome["results"], outcome["files"])
    script, seen = _script(job, parameters), SimpleNamespace(**context, title=title)
    return Page(job.chapter, script, cells, files, evidence_files(job), seen)


def _script(job: Job, parameters: dict[str, Any]) -> str:
    """The chapter's script, with the run's parameters as its defaults."""
    script = job.script
    for cell in job.code_cells:
        if "parameters" in tags(cell):
            script = script.replace(cell.source, with_defaults(cell.source, parameters), 1)
    return script


def _check_evidence(job: Job, outcome: Outcome) -> None:
    """A run may leave a label out, but the notebook must have it."""
    known, results = labels(cells_of(job.script)), outcome["results"]
    for entry in results["claims"] + results["conclusions"]:
        if "evidence" in entry and entry["evidence"] not in known:
            raise BuildError(
                f"The evidence for {entry['id']} is {entry['evidence']}, but notebooks/"
                f"{job.chapter}.py has no label `({entry['evidence']})=`."
            )


def _kept_cells(job: Job, outcome: Outcome, parameters: dict[str, Any]) -> list[Cell]:
    outputs = iter(outcome["outputs"])
    cells = []
    for cell in job.cells:
        metadata = {"tags": tags(cell)} if tags(cell) else {}
        new = {"cell_type": cell.cell_type, "metadata": metadata, "source": cell.source}
        if cell.cell_type == "code":
            new["outputs"] = next(outputs)
        if "parameters" in tags(cell):
            new["source"] = with_defaults(cell.source, parameters)
        if set(outcome["left_out"]).isdisjoint(tags(cell)):
            cells.append(new)
    return cells


def _parted_at_title(job: Job, cells: list[Cell]) -> tuple[Markup, Cell, list[Cell]]:
    """The title, a cell that ends with it, and the other cells."""
    for at, cell in enumerate(cells):
        if cell["cell_type"] == "markdown" and _TITLE.search(cell["source"]):
            before, title, after = _TITLE.split(cell["source"], maxsplit=1)
            if job.settings.own_data:
                title = job.cells[0].metadata.get("own_title", title)
            rest = [*cells[:at], cell | {"source": after.strip("\n")}, *cells[at + 1 :]]
            return Markup(title), markdown(f"{before}# {title}"), rest
    raise BuildError(f"Chapter {job.chapter} has no title. Begin it with a `# Heading`.")


def _notebook(cells: list[Cell]) -> str:
    """With ids and execution counts that are the same in every build."""
    numbered = [cell | {"id": f"cell-{number}"} for number, cell in enumerate(cells, start=1)]
    code: list[Cell] = [cell for cell in numbered if cell["cell_type"] == "code"]
    for number, cell in enumerate(code, start=1):
        count = {"execution_count": number}
        outputs = [each | count if count.keys() & each else each for each in cell["outputs"]]
        cell |= count | {"outputs": outputs}
    return as_json({"cells": numbered, "metadata": _METADATA, "nbformat": 4, "nbformat_minor": 5})
