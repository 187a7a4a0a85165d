"""What the page adds to a chapter, as appendices: the checklist, the grades and the record."""

import re
from typing import Any

from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from survutil.pipeline.manuscript import word
from survutil.pipeline.manuscript.outline import Outline
from survutil.pipeline.manuscript.references import References
from survutil.pipeline.manuscript.tables import add_table
from survutil.pipeline.site.pages import Page
from survutil.report.verdicts import verdict_tables

_CITATION = re.compile(r"\{cite:\w\}`([^`]+)`")
_LABEL_OR_ROLE = re.compile(r"^\([^()\s]+\)=$|\{\w+\}(?=`)", re.M)


def add_appendices(document: Any, page: Page, outline: Outline, references: References) -> None:
    _add_checklist(document, page, outline, references)
    if grades := verdict_tables(vars(page.context), anchors={}):
        word.add_paragraph(document, "Appendix: the paper's results beside ours", "Heading 1")
        _add_html(document, BeautifulSoup(grades, "html.parser"))
    word.add_paragraph(document, "Appendix: record of the run", "Heading 1")
    changed = [[each["name"], each["typed"]] for each in page.context.declared if each["changed"]]
    hashes = [
        [f"SHA-256 of {each['name']}", f"{each['sha256'][:16]}…"] for each in page.context.data
    ]
    word.add_paragraph(document, "Parameters that are not listed had their defaults.")
    add_table(document, [["Setting", "Value"], ["Chapter", page.chapter], *changed, *hashes])


def _add_checklist(document: Any, page: Page, outline: Outline, references: References) -> None:
    word.add_paragraph(document, "Appendix: reporting checklist", "Heading 1")
    label = f"({page.chapter}-checklist)="
    sources = [cell["source"] for cell in page.cells if cell["source"].startswith(label)]
    for source in sources:
        cited = _CITATION.sub(lambda found: references.cite(found[1].split(",")), source)
        html = MarkdownIt().enable("table").render(_LABEL_OR_ROLE.sub("", cited))
        _add_html(document, _with_sections(BeautifulSoup(html, "html.parser"), outline))
    form = "the other items of TRIPOD+AI" if sources else "CONSORT for a trial, or else STROBE"
    word.add_gap(document.add_paragraph(), f"Complete the journal's checklist: {form}.")


def _with_sections(soup: BeautifulSoup, outline: Outline) -> BeautifulSoup:
    """In place of a row's links, a column names the section of the Results that they lead to."""
    titles = {f"#{label}": each.title for each in outline.sections for label in each.labels}
    for row in soup("tr"):
        linked = [titles[str(link["href"])] for link in row("a") if link["href"] in titles]
        cell = soup.new_tag("td")
        cell.string = "Section" if row.th else "; ".join(dict.fromkeys(linked)) or "–"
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
            word.add_paragraph(document, text, "Heading 2" if block.name == "h3" else "Normal")
