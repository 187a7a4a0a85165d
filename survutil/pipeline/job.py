"""One chapter with its settings: the cells to run, and all that their outputs depend on."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import jupytext
from nbformat import NotebookNode

from survutil.datasets.store import fetched_files
from survutil.folders import data_folder
from survutil.pipeline import fingerprints
from survutil.pipeline.parameters import Settings, companions
from survutil.pipeline.sources import Book, read_text


@dataclass(frozen=True)
class Job:
    """`script` is the notebook's text, read once so that an edit during a run cannot mix in."""

    book: Book
    settings: Settings
    script: str
    cells: list[NotebookNode]

    @property
    def chapter(self) -> str:
        return self.settings.chapter

    @property
    def code_cells(self) -> list[NotebookNode]:
        return [cell for cell in self.cells if cell.cell_type == "code"]

    def fingerprints(self) -> dict[str, Any]:
        """Hashes of the code, and of the user's files by parameter."""
        cells = [cell for cell in _cells(self.script) if cell.cell_type == "code"]
        code = [(cell.source, tags(cell)) for cell in cells]
        inputs = self.book.inputs(self.chapter)
        return {
            "code": {
                "notebook": fingerprints.digest(code),
                "package": fingerprints.package_digest(),
                "book files": fingerprints.files_digest(inputs, self.book.root),
            },
            "files": {
                name: [fingerprints.file_digest(each) for each in companions(path)]
                for name, path in self.settings.files.items()
            },
        }

    def key(self) -> str:
        """The cache key. Prose is no part of it, and neither is any path."""
        fetched = fingerprints.files_digest(fetched_files(), data_folder())
        parts = [self.chapter, self.settings.published, self.fingerprints(), fetched]
        return fingerprints.digest([*parts, fingerprints.installed()])


def make_job(book: Book, settings: Settings) -> Job:
    script = read_text(book.notebook(settings.chapter))
    left_out = "paper-data" if settings.own_data else "own-data"
    cells = _cells(script)
    return Job(book, settings, script, [cell for cell in cells if left_out not in tags(cell)])


def tags(cell: NotebookNode) -> list[str]:
    return cell.metadata.get("tags", [])


@cache
def _cells(script: str) -> list[NotebookNode]:
    return jupytext.reads(script, fmt="py:percent").cells
