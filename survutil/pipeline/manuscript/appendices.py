"""The end of the supplement: the checklist, the grades and the record."""

import re
from collections.abc import Iterator
from typing import Any

from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from survutil.pipeline.manuscript import word
from survutil.pipeline.manuscript.outline import Outline, Piece
from survutil.pipeline.manuscript.references import References
from survutil.pipeline.manuscript.tables import add_table
from survutil.pipeline.site.pages import Page
from survutil.report.verdicts import verdict_tables

_CITATION = re.compile(r"\{cite:\w\}`([^`]+)`")
_LABEL_OR_ROLE = re.compile(r"^\([^()\s]+\)=$|\{\w+\}(?=`)", re.M)


def add_appendices(document: Any, page: Page, outline: Outline, references: References) -> None:
    _add_checklist(document, page, outline, references)
    if grades := verdict_tables(vars(page.context), anchors={}):
        word.add_paragraph(document, "The paper's results beside ours", "Heading 2")
        _add_html(document, BeautifulSoup(grades, "html.parser"))
    word.add_paragraph(document, "Record of the run", "Heading 2")
    changed = [[each["name"], each["typed"]] for each in page.context.declared if each["changed"]]
    hashes = [
        [f"SHA-256 of {each['name']}", f"{each['sha256'][:12]}…"] for each in page.context.data
    ]
    lead = word.add_paragraph(document, "Parameters that are not listed had their defaults.")
    lead.paragraph_format.keep_with_next = True
    add_table(document, [["Setting", "Value"], ["Chapter", page.chapter], *changed, *hashes])


def checklist_method(page: Page) -> Iterator[Piece]:
    """The sentence of the Methods that points to the checklist, and cites its guideline."""
    if guideline := _CITATION.search(_checklist(page)):
        text = "A reporting checklist is in the supplement."
        yield {"topic": "reporting", "text": text, "cites": guideline[1].split(",")}


def _checklist(page: Page) -> str:
    label = f"({page.chapter}-checklist)="
    return "".join(cell["source"] for cell in page.cells if cell["source"].startswith(label))


def _add_checklist(document: Any, page: Page, outline: Outline, references: References) -> None:
    word.add_paragraph(document, "Reporting checklist", "Heading 2")
    cited = _CITATION.sub(lambda found: references.cite(found[1].split(",")), _checklist(page))
    html = MarkdownIt().enable("table").render(_LABEL_OR_ROLE.sub("", cited))
    # What follows the page's subheading is said to whoever ran it.
    soup = BeautifulSoup(html.partition("<h3>")[0], "html.parser")
    _add_html(document, _with_sections(soup, outline))
    word.add_gap(document.add_paragraph(), "Fill in the journal's own form, with page numbers.")


def _with_sections(soup: BeautifulSoup, outline: Outline) -> BeautifulSoup:
    """In place of a row's links, a column names the sections that they lead to."""
    titles = {
        f"#{label}": f"{'Supplement' if section.supplementary else 'Results'}: {heading}"
        for heading, section in outline.headed()
        for label in section.labels
    }
    for row in soup("tr"):
        linked = [titles[str(link["href"])] for link in row("a") if link["href"] in titles]
        cell = soup.new_tag("td")
        cell.string = "Section" if row.th else "\n".join(dict.fromkeys(linked)) or "–"
        row.append(cell)
    return soup


def _add_html(document: Any, soup: BeautifulSoup) -> None:
    for note in soup("small"):
        note.insert_before("\n")
    for block in soup(["h3", "p", "table"]):
        if block.name == "table":
            rows = [[cell.get_text().strip() for cell in row(["th", "td"])] for row in block("tr")]
            add_table(document, [row + [""] * (len(rows[0]) - len(row)) for row in rows])
            word.add_paragraph(document, "", "Table Text")
        else:
            text = " ".join(block.get_text().split())
            style = "Heading 3" if block.name == "h3" else "Normal"
            word.add_paragraph(document, text, style).paragraph_format.keep_with_next = True
