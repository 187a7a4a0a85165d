"""The flat folder of finished sources that Jupyter Book is given, as bytes by relative path."""

from pathlib import Path
from typing import Any

import yaml

from survutil.errors import InputError
from survutil.pipeline.parameters.reference import parameter_tables
from survutil.pipeline.site.api import api_reference
from survutil.pipeline.site.pages import Page
from survutil.pipeline.site.templates import Prose
from survutil.pipeline.sources import Book, entry_name, files_under, read_text

Sources = dict[str, bytes]
_BESIDE_ONE_CHAPTER = ("book/glossary", "book/references")
_NOT_SERVED = {"claims", "data", "expected", "templates"}


def book_sources(book: Book, pages: list[Page]) -> Sources:
    sources = _assets(book) | _prose(book, book.entries, pages) | _toc(_flat_toc(book.toc))
    docs = [path for path in files_under(book.root / "docs") if path.suffix != ".md"]
    sources |= {path.relative_to(book.root).as_posix(): path.read_bytes() for path in docs}
    return sources | {f"{page.chapter}.ipynb": page.for_site().encode() for page in pages}


def chapter_sources(book: Book, page: Page) -> Sources:
    """One chapter as the front page, with the glossary and the references."""
    entries = [entry for entry in _BESIDE_ONE_CHAPTER if entry in book.entries]
    sources = _assets(book) | _prose(book, entries, [page]) | _front_page_toc(entries)
    return sources | {"index.ipynb": page.for_site().encode()}


def page_sources(book: Book, markdown: str) -> Sources:
    """One finished page in the book's theme."""
    return _assets(book) | _front_page_toc([]) | {"index.md": markdown.encode()}


def check_contents(book: Book) -> None:
    """Refuse a table of contents that cannot be staged, before any chapter runs."""
    names = [_flat(entry) for entry in book.entries]
    if names[0] != "index":
        raise InputError("The root of _toc.yml must be book/index.")
    for entry, name in zip(book.entries, names, strict=True):
        file = entry + (".py" if entry.startswith("notebooks/") else ".md")
        if not (book.root / file).is_file():
            raise InputError(f"_toc.yml names {entry}, but there is no {file}.")
        if names.count(name) > 1:
            raise InputError(f"Two entries of _toc.yml would both become {name}.html.")


def _prose(book: Book, entries: list[str], pages: list[Page]) -> Sources:
    context = {"book": {page.chapter: page.context for page in pages}}
    prose = Prose(book.root / "book" / "templates", context)
    sources = {}
    for entry in entries:
        if not entry.startswith("notebooks/"):
            text = read_text(book.root / f"{entry}.md")
            if entry.startswith("book/"):
                text = prose.fill(text, f"{entry}.md")
            elif entry == "docs/parameters":
                text += f"\n{parameter_tables(book)}"
            elif entry == "docs/api":
                text += f"\n{api_reference()}"
            sources[f"{_flat(entry)}.md"] = text.encode()
    return sources


def _assets(book: Book) -> Sources:
    """The configuration, and what `book/` holds for the site: styles, pictures, bibliography."""
    sources = {"_config.yml": read_text(book.root / "_config.yml").encode()}
    for path in files_under(book.root / "book"):
        inner = path.relative_to(book.root / "book")
        if inner.parts[0] not in _NOT_SERVED and path.suffix not in (".md", ".ipynb", ".rst"):
            sources[inner.as_posix()] = path.read_bytes()
    return sources


def _front_page_toc(entries: list[str]) -> Sources:
    chapters = {"chapters": [{"file": _flat(entry)} for entry in entries]} if entries else {}
    return _toc({"format": "jb-book", "root": "index", **chapters})


def _toc(toc: dict[str, Any]) -> Sources:
    return {"_toc.yml": yaml.safe_dump(toc).encode()}


def _flat_toc(node: Any) -> Any:
    if isinstance(node, list):
        return [_flat_toc(child) for child in node]
    if not isinstance(node, dict):
        return node
    return {
        key: _flat(entry_name(value)) if key in ("root", "file") else _flat_toc(value)
        for key, value in node.items()
    }


def _flat(entry: str) -> str:
    first, *rest = Path(entry).parts
    return "/".join(rest) if first in ("book", "notebooks") else entry
