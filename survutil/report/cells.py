"""A chapter's cells by their tags, and skipping some of them in a running kernel."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any


@cache
def read_cells(script: str) -> list[Any]:
    """The cells of a notebook in jupytext's percent format."""
    import jupytext  # It takes half a second, which a plain script need not pay.

    return jupytext.reads(script, fmt="py:percent").cells


def tags(cell: Any) -> list[str]:
    return cell["metadata"].get("tags", [])


def tag_left_out(*, own_data: bool) -> str:
    return "paper-data" if own_data else "own-data"


@dataclass
class Skipper:
    """An IPython input transformer that passes over the code cells with a tag in `left_out`.

    A kernel is sent a cell's code and not its tags, so it looks the code up in the saved notebook.
    Code that a kept cell also holds is run.
    """

    notebook: Path
    left_out: set[str] = field(default_factory=set)

    def install(self, shell: Any) -> None:
        """Take the place of any earlier one, so that a new run starts afresh."""
        transformers = shell.input_transformers_cleanup
        transformers[:] = [self, *(each for each in transformers if not isinstance(each, Skipper))]

    def __call__(self, lines: list[str]) -> list[str]:
        if not (self.left_out and self.notebook.is_file()):
            return lines
        code, cells = "".join(lines).strip(), read_cells(self.notebook.read_text("utf-8-sig"))
        reasons = [self.left_out & set(tags(cell)) for cell in cells if cell.source.strip() == code]
        if not (reasons and all(reasons)):
            return lines
        note = f"Skipped: this run leaves out the cells tagged {min(reasons[0])}."
        return [f"print({note!r})\n"]
