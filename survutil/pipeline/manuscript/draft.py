"""The manuscript's folder: `report.docx`, `tables/` and `figures/`."""

from base64 import b64decode
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from survutil.pipeline.manuscript import word
from survutil.pipeline.manuscript.appendices import add_appendices
from survutil.pipeline.manuscript.methods import add_methods
from survutil.pipeline.manuscript.outline import Outline, make_outline, name_of
from survutil.pipeline.manuscript.references import References
from survutil.pipeline.manuscript.results import add_pieces, add_results, font_advice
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
    for figure in outline.of_kind("Figure"):
        if figure["undrawn"]:
            tell(f"{name_of(figure)}: {font_advice(figure)}")
    folder.mkdir(exist_ok=True)
    _document(outline, job, outcome, page).save(str(folder / "report.docx"))


def _files(outline: Outline) -> Iterator[tuple[str, bytes]]:
    for table in outline.of_kind("Table"):
        yield f"tables/table-{table['number']}.csv", csv_bytes(table["rows"])
    for figure in outline.of_kind("Figure"):
        for kind in ("pdf", "png"):
            yield f"figures/figure-{figure['number']}.{kind}", b64decode(figure[kind])


def _document(outline: Outline, job: Job, outcome: Outcome, page: Page) -> Any:
    document = word.new_document(str(page.context.title))
    references = References(job.book.root / "book" / "references.bib")
    _add_opening(document, outline, page)
    add_methods(document, outline.methods, outcome["results"], references)
    for name in outcome["files"]:
        file = f"results/{page.chapter}.{name}.json"
        word.add_gap(document.add_paragraph(), f"Supply the saved {name}, {file}, as a supplement.")
    add_results(document, outline, outcome["results"]["values"])
    for heading, gap in CLOSING_GAPS.items():
        _add_gap_section(document, heading, gap)
    word.add_paragraph(document, "References", "Heading 1")
    after_references = word.add_paragraph(document, "", "Table Text")
    add_appendices(document, page, outline, references)
    for number, (key, entry) in enumerate(references.cited(), start=1):
        line = after_references.insert_paragraph_before(f"{number}. {entry or ''}", "Bibliography")
        if entry is None:
            word.add_gap(line, f"book/references.bib has no entry {key}.")
    return document


def _add_opening(document: Any, outline: Outline, page: Page) -> None:
    word.add_paragraph(document, str(page.context.title), "Title")
    word.add_gap(document.add_paragraph(), "Give your own title, the authors and affiliations.")
    if page.context.quick:
        quick = "This was a quick run, with too few repeats to publish. Make a full one."
        word.add_gap(document.add_paragraph(), quick)
    if any(source["kind"] == "simulated" for source in page.context.data[:1]):
        word.add_paragraph(document, "Simulated data: no real patient is described here.")
    _add_gap_section(document, "Abstract", "Write the background, methods and conclusions.")
    add_pieces(document, outline.summary)
    _add_gap_section(document, "Introduction", "Say what was known, and what this study asks.")


def _add_gap_section(document: Any, heading: str, gap: str) -> None:
    word.add_paragraph(document, heading, "Heading 1")
    word.add_gap(document.add_paragraph(), gap)
