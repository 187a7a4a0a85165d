"""The title page and the structured abstract, with what this run can fill in."""

from collections.abc import Sequence
from typing import Any

from survutil.pipeline.manuscript import word
from survutil.pipeline.manuscript.outline import MAIN_TAGS, Outline, Piece
from survutil.pipeline.manuscript.results import citing, size_of
from survutil.pipeline.site.pages import Page
from survutil.report.wording import counted, listed

TITLE_GAPS = {
    "Authors": "Give their names and affiliations.",
    "Correspondence": "Give one author's address and email.",
    "Keywords": "Give three to six.",
}


def title_of(outline: Outline, page: Page) -> str:
    """The chapter's working title, or else the page's."""
    given = (each["text"] for each in outline.methods if each["topic"] == "title")
    return next(given, str(page.context.title))


def add_title_page(document: Any, outline: Outline, page: Page) -> None:
    word.add_paragraph(document, title_of(outline, page), "Title")
    word.add_gap(document.add_paragraph(), "Name the population and the design in the title.")
    if page.context.quick:
        quick = "This was a quick run, with too few repeats to publish. Make a full one."
        word.add_gap(document.add_paragraph(), quick)
    if any(source["kind"] == "simulated" for source in page.context.data[:1]):
        word.add_paragraph(document, "Simulated data: no real patient is described here.")
    for label, gap in TITLE_GAPS.items():
        _add_labelled(document, label, [{"text": gap, "gap": True}])
    for label, main in (("Main text", True), ("Supplement", False)):
        kinds = [each["kind"] for each in outline.exhibits() if each["main"] == main]
        if sizes := [counted(kinds.count(k), k.lower()) for k in MAIN_TAGS if k in kinds]:
            _add_labelled(document, label, [{"text": f"{listed(sizes)}."}])


def add_abstract(
    document: Any, outline: Outline, methods: Sequence[Piece], values: dict[str, Any]
) -> None:
    found = citing([*size_of(values), *outline.summary])
    parts = {
        "Background": [{"text": "Say why the study was needed, and its aim.", "gap": True}],
        "Methods": [
            {"text": "Give the design, setting and patients.", "gap": True},
            *(each for each in methods if each.get("abstract")),
        ],
        "Results": [each for prose in found for item in prose["items"] for each in item],
        "Conclusions": [{"text": "Say what the results mean.", "gap": True}],
    }
    word.add_part(document, "Abstract")
    for label, sentences in parts.items():
        _add_labelled(document, label, sentences)


def _add_labelled(document: Any, label: str, sentences: Sequence[Piece]) -> None:
    paragraph = document.add_paragraph()
    paragraph.add_run(f"{label}:").bold = True
    word.add_sentences(paragraph, sentences)
