"""One chapter with its settings: the cells to run, and all that their outputs depend on."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nbformat import NotebookNode, from_dict

from survutil.datasets.store import files_read_by
from survutil.errors import InputError
from survutil.folders import data_folder
from survutil.pipeline import cache, fingerprints
from survutil.pipeline.parameters.settings import Settings, companions
from survutil.pipeline.sources import Book, read_text
from survutil.report.cells import read_cells, tag_left_out, tags

# Jinja, but neither LaTeX's doubled braces nor MyST's `{#id}`.
_TEMPLATE = re.compile(
    r"""(?: \{%[-+]?\s*[a-z]+\b.*%\}          # a statement
          | \{\#\s.*\#\}                      # a comment
          | (?<![\w}^])\{\{-?\s+[\w"'(\[]     # a spaced expression that is no TeX argument
          | \{\{\s*(?:\w+\(["']|parameters\.)  # a look-up, anywhere
        ).*""",
    re.X,
)
_SPREADS = re.compile(r"\b(?:parallel_map|cross_validate)\(")


@dataclass(frozen=True)
class Job:
    """`script` is the notebook's text, read once so that an edit during a run cannot mix in."""

    book: Book
    settings: Settings
    script: str
    cells: list[NotebookNode]
    manuscript: bool = False

    @property
    def chapter(self) -> str:
        return self.settings.chapter

    @property
    def code_cells(self) -> list[NotebookNode]:
        return [cell for cell in self.cells if cell.cell_type == "code"]

    @property
    def fetched(self) -> list[Path]:
        return files_read_by("\n".join(cell.source for cell in self.code_cells))

    @property
    def spreads_work(self) -> bool:
        """A guess, which decides only whether workers start before they are needed."""
        return any(_SPREADS.search(cell.source) for cell in self.code_cells)

    def fingerprints(self) -> dict[str, Any]:
        """Hashes of the code, and of the user's files by parameter."""
        cells = [cell for cell in cells_of(self.script) if cell.cell_type == "code"]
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
        fetched = fingerprints.files_digest(self.fetched, data_folder())
        parts = [self.chapter, self.settings.published, self.fingerprints(), fetched]
        return fingerprints.digest([*parts, fingerprints.installed()])


def cells_of(script: str) -> list[Any]:
    """Kept in the cache, since jupytext takes a second to load and to read the whole book."""
    key = fingerprints.digest([script, fingerprints.installed()])
    if (cells := cache.load("cells", key)) is None:
        cache.store("cells", key, cells := read_cells(script))
    return from_dict(cells)


def make_job(book: Book, settings: Settings) -> Job:
    script = read_text(book.notebook(settings.chapter))
    cells = cells_of(script)
    for cell in cells:
        if cell.cell_type == "markdown" and (found := _TEMPLATE.search(cell.source)):
            raise InputError(
                f"A Markdown cell of notebooks/{settings.chapter}.py holds a template: "
                f"{found[0]}\nCells are plain MyST, and a sentence with a result comes from "
                '`su.say`. See "Templates in cells" among the upgrade steps in CHANGELOG.md.'
            )
    left_out = tag_left_out(own_data=settings.own_data)
    return Job(book, settings, script, [cell for cell in cells if left_out not in tags(cell)])
