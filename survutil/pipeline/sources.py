"""Where the book's sources are, and what its table of contents names."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from survutil.errors import InputError


def files_under(folder: Path) -> list[Path]:
    """Every file below a folder, in a fixed order, without hidden files and bytecode."""
    found = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__pycache__"))]
        found += [Path(parent, name) for name in files if not name.startswith(".")]
    return sorted(filter(Path.is_file, found))


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def suggestion(word: str, known: list[str]) -> str:
    """A sentence that offers the nearest known name, or else all of them."""
    nearest = get_close_matches(word.lower(), known, n=1)
    return f"Did you mean {nearest[0]}?" if nearest else f"Choose from: {', '.join(known)}."


@dataclass(frozen=True)
class Book:
    """A folder with `_toc.yml`, `_config.yml`, `book/` and `notebooks/`."""

    root: Path

    @cached_property
    def toc(self) -> dict[str, Any]:
        try:
            toc = yaml.safe_load(read_text(self.root / "_toc.yml"))
        except yaml.YAMLError as error:
            raise InputError(f"_toc.yml is not valid YAML: {error}") from None
        if not isinstance(toc, dict) or "root" not in toc:
            raise InputError("_toc.yml must name the front page, as in `root: book/index`.")
        return toc

    @property
    def entries(self) -> list[str]:
        """The pages in reading order, as paths with no suffix."""
        return list(_entries(self.toc))

    @property
    def chapters(self) -> list[str]:
        return [Path(entry).name for entry in self.entries if entry.startswith("notebooks/")]

    @property
    def expected(self) -> Path:
        return self.root / "book" / "expected"

    def notebook(self, chapter: str) -> Path:
        if chapter not in self.chapters:
            raise InputError(f"There is no chapter {chapter}. {suggestion(chapter, self.chapters)}")
        return self.root / "notebooks" / f"{chapter}.py"

    def claims(self, chapter: str) -> Path:
        return self.root / "book" / "claims" / f"{chapter}.yml"

    def inputs(self, chapter: str) -> list[Path]:
        """The book's files that a chapter may read: its claims, and all of `book/data`."""
        claims, data = self.claims(chapter), files_under(self.root / "book" / "data")
        return [claims, *data] if claims.is_file() else data


def entry_name(file: str) -> str:
    return file.removesuffix(".md").removesuffix(".py")


def _entries(node: Any) -> Iterator[str]:
    if isinstance(node, list):
        for child in node:
            yield from _entries(child)
    elif isinstance(node, dict):
        yield from (entry_name(node[key]) for key in ("root", "file") if key in node)
        yield from _entries(list(node.values()))
