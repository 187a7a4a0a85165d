"""The manuscript's folder: `report.docx`, `tables/` and `figures/`."""

from base64 import b64decode
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from survutil.pipeline.manuscript import word
from survutil.pipeline.manuscript.appendices import add_appendices, checklist_method
from survutil.pipeline.manuscript.exhibits import (
    add_main_exhibits,
    add_supplementary_results,
    font_advice,
)
from survutil.pipeline.manuscript.methods import add_methods, in_order
from survutil.pipeline.manuscript.opening import add_abstract, add_title_page, title_of
from survutil.pipeline.manuscript.outline import Outline, make_outline, name_of
from survutil.pipeline.manuscript.references import References
from survutil.pipeline.manuscript.results import add_results
from survutil.pipeline.running.execution import Outcome
from survutil.pipeline.running.job import Job
from survutil.pipeline.running.runner import tell
from survutil.pipeline.site.pages import Page
from survutil.report.spreadsheet import csv_bytes

CLOSING_GAPS = {
    "Discussion": "Interpret the results beside other studies, and give the limitations.",
    "Declarations": "Give the ethical approval and consent, any registration or protocol, funding, "
    "competing interests, patients' involvement, and how the data and code can be had.",
}


def write_manuscript(folder: Path, job: Job, outcome: Outcome, page: Page) -> None:
    outline = make_outline(job, outcome)
    for name, content in _files(outline):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    for figure in outline.exhibits():
        if figure.get("undrawn"):
            tell(f"{name_of(figure)}: {font_advice(figure)}")
    folder.mkdir(exist_ok=True)
    _document(outline, job, outcome, page).save(str(folder / "report.docx"))


def _files(outline: Outline) -> Iterator[tuple[str, bytes]]:
    for each in outline.exhibits():
        if each["kind"] == "Table":
            yield f"tables/table-{each['number']}.csv", csv_bytes(each["rows"])
        else:
            for kind in ("pdf", "png"):
                yield f"figures/figure-{each['number']}.{kind}", b64decode(each[kind])


def _document(outline: Outline, job: Job, outcome: Outcome, page: Page) -> Any:
    document = word.new_document(title_of(outline, page))
    references = References(job.book.root / "book" / "references.bib")
    _add_text(document, outline, outcome, page, references)
    word.add_paragraph(document, "References", "Heading 1")
    after_references = word.add_paragraph(document, "", "Table Text")
    add_main_exhibits(document, outline)
    add_supplementary_results(document, outline)
    add_appendices(document, page, outline, references)
    for number, (key, entry) in enumerate(references.cited(), start=1):
        line = after_references.insert_paragraph_before(f"{number}. {entry or ''}", "Bibliography")
        if entry is None:
            word.add_gap(line, f"book/references.bib has no entry {key}.")
    return document


def _add_text(
    document: Any, outline: Outline, outcome: Outcome, page: Page, references: References
) -> None:
    results = outcome["results"]
    methods = in_order(outline.methods, results) + list(checklist_method(page))
    for name in outcome["files"]:
        supply = f"Supply the saved {name}, results/{page.chapter}.{name}.json, as a supplement."
        methods.append({"topic": "reporting", "text": supply, "gap": True})
    add_title_page(document, outline, page)
    add_abstract(document, outline, methods, results["values"])
    word.add_part(document, "Introduction")
    word.add_gap(document.add_paragraph(), "Say what was known, and what this study asks.")
    add_methods(document, methods, references)
    add_results(document, outline, results["values"])
    for heading, gap in CLOSING_GAPS.items():
        word.add_paragraph(document, heading, "Heading 1")
        word.add_gap(document.add_paragraph(), gap)
