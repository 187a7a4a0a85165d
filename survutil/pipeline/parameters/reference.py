"""The parameter reference, for the terminal and for the site."""

import re
import shutil
import textwrap
from collections.abc import Iterable

from survutil.pipeline.parameters.declarations import (
    Parameter,
    declared_parameters,
    reading_options,
)
from survutil.pipeline.parameters.notation import as_typed
from survutil.pipeline.sources import Book, read_text

_TITLE = re.compile(r"^# # +(.+)$", re.M)


def chapter_list(book: Book) -> str:
    width = max(map(len, book.chapters), default=0)
    lines = [f"{name:<{width}}  {_title(book, name)}".rstrip() for name in book.chapters]
    return "\n".join([*lines, "", "`survutil params CHAPTER` lists a chapter's parameters."])


def parameter_list(book: Book, chapter: str) -> str:
    declared = declared_parameters(book.notebook(chapter)).values()
    lines = [_paragraph(each) for each in declared if not each.reading]
    if reading := [_paragraph(each) for each in declared if each.reading]:
        lines += ["", "Options for reading your own file:", "", *reading]
    return "\n".join(lines)


def parameter_tables(book: Book) -> str:
    """Markdown: a table for each chapter, and one of the reading options."""
    sections = []
    for chapter in book.chapters:
        declared = declared_parameters(book.notebook(chapter)).values()
        table = _table(each for each in declared if not each.reading)
        if any(each.reading for each in declared):
            table += "\n\nIt also takes the options for reading a file, listed last on this page."
        sections.append(f"## Chapter `{chapter}`\n\n{table}")
    sections.append(f"## Options for reading a file\n\n{_table(reading_options().values())}")
    return "\n\n".join(sections) + "\n"


def _title(book: Book, chapter: str) -> str:
    title = _TITLE.search(read_text(book.notebook(chapter)))
    return title[1] if title else ""


def _paragraph(parameter: Parameter) -> str:
    width = min(shutil.get_terminal_size().columns, 100)
    meaning = textwrap.wrap(parameter.help, width, initial_indent="    ", subsequent_indent="    ")
    heading = f"{parameter.name}  ({parameter.type}; default: {as_typed(parameter.default)})"
    return "\n".join([heading, *meaning])


def _table(parameters: Iterable[Parameter]) -> str:
    rows = [["Name", "Type", "Default", "Meaning"], ["---"] * 4]
    for each in parameters:
        default = as_typed(each.default).replace(",", ", ").replace(",  ", ", ")
        rows.append([f"`{each.name}`", each.type, f"`{default}`" if default else "", each.help])
    return "\n".join(f"| {' | '.join(_cell(text) for text in row)} |" for row in rows)


def _cell(text: str) -> str:
    return text.replace("|", r"\|")
