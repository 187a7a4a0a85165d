"""The manuscript's folder: `report.docx`, `tables/` and `figures/`."""

import re
from base64 import b64decode
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from survutil.pipeline.manuscript import word
from survutil.pipeline.manuscript.appendices import add_appendices
from survutil.pipeline.manuscript.methods import add_methods
from survutil.pipeline.manuscript.outline import Outline, Piece, make_outline, name_of
from survutil.pipeline.manuscript.references import References
from survutil.pipeline.manuscript.tables import add_table
from survutil.pipeline.running.execution import Outcome
from survutil.pipeline.running.job import Job
from survutil.pipeline.running.runner import tell
from survutil.pipeline.site.pages import Page
from survutil.report.spreadsheet import csv_bytes
from survutil.report.wording import count, listed

CLOSING_GAPS = {
    "Discussion": "Interpret the results beside other studies, and give the limitations.",
    "Declarations": "Give the ethical approval and consent, any registration or protocol, funding, "
    "competing interests, patients' involvement, and how the data and code can be had.",
}
_FIRST_SENTENCE = re.compile(r"((?:Simulated data\. )?.*?(?:[.?](?= [A-Z†])|$)) ?(.*)", re.S)


def write_manuscript(folder: Path, job: Job, outcome: Outcome, page: Page) -> None:
    outline = make_outline(job, outcome)
    for name, content in _files(outline):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    for figure in outline.of_kind("Figure"):
        if figure["undrawn"]:
            tell(f"{name_of(figure)}: {_font_advice(figure)}")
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
    _add_results(document, outline, outcome["results"]["values"])
    for heading, gap in CLOSING_GAPS.items():
        _add_gap_section(document, heading, gap)
    word.add_paragraph(document, "References", "Heading 1")
    after_references = word.add_paragraph(document, "", "Table Text")
    add_appendices(document, page, references)
    for number, (key, entry) in enumerate(references.cited(), start=1):
        line = after_references.insert_paragraph_before(f"{number}. {entry or ''}", "Bibliography")
        if entry is None:
            word.add_gap(line, f"book/references.bib has no entry {key}.")
    return document


def _add_opening(document: Any, outline: Outline, page: Page) -> None:
    word.add_paragraph(document, str(page.context.title), "Title")
    word.add_gap(document.add_paragraph(), "Give your own title, the authors and affiliations.")
    if page.context.quick:
        quick = "This was a quick run, with too few repeats to publish. Run again without --quick."
        word.add_gap(document.add_paragraph(), quick)
    if any(source["kind"] == "simulated" for source in page.context.data[:1]):
        word.add_paragraph(document, "Simulated data: no real patient is described here.")
    _add_gap_section(document, "Abstract", "Write the background, methods and conclusions.")
    _add_pieces(document, outline.summary)
    _add_gap_section(document, "Introduction", "Say what was known, and what this study asks.")


def _add_gap_section(document: Any, heading: str, gap: str) -> None:
    word.add_paragraph(document, heading, "Heading 1")
    word.add_gap(document.add_paragraph(), gap)


def _add_results(document: Any, outline: Outline, values: dict[str, Any]) -> None:
    word.add_paragraph(document, "Results", "Heading 1")
    opening = _size(values)
    for section in outline.sections:
        if section.title:
            word.add_paragraph(document, section.title, f"Heading {min(section.level, 3)}")
        pieces = [_without_notes(piece, values.get("notes", [])) for piece in section.pieces]
        _add_pieces(document, [*opening, *pieces])
        opening = []


def _size(values: dict[str, Any]) -> list[Piece]:
    if not (values.get("n") and values.get("events")):
        return []
    patients, events = count(values.get("patients", values["n"])), count(values["events"])
    sentence = f"The analysis included {patients} patients, with {events} events."
    return [{"kind": "Prose", "sentences": [sentence], "bullets": False}]


def _without_notes(piece: Piece, notes: Sequence[str]) -> Piece:
    """How the file was read is in the Methods."""
    if piece["kind"] != "Prose" or not notes:
        return piece
    sentences = [each.replace(" ".join(notes), "").strip() for each in piece["sentences"]]
    return piece | {"sentences": sentences}


def _add_pieces(document: Any, pieces: Sequence[Piece]) -> None:
    """The sentences, which cite the tables and figures, and then those."""
    exhibits = [piece for piece in pieces if piece["kind"] != "Prose"]
    if sentences := _with_citations(pieces):
        word.add_paragraph(document, " ".join(sentences))
    for piece in pieces:
        for item in piece["sentences"] if piece.get("bullets") else []:
            word.add_paragraph(document, item, "List Bullet")
    for exhibit in exhibits:
        (_add_table if exhibit["kind"] == "Table" else _add_figure)(document, exhibit)


def _with_citations(pieces: Sequence[Piece]) -> list[str]:
    """On a page, the sentences that read a table or a figure come after it."""
    sentences: list[str] = []
    waiting: list[str] = []
    for piece in pieces:
        if piece["kind"] != "Prose":
            waiting.append(name_of(piece))
        elif not piece["bullets"] and (text := " ".join(piece["sentences"]).strip()):
            first, rest = _parted(text)
            sentences += filter(None, [_citing(first, waiting), rest])
            waiting = []
    return [*sentences, f"See {listed(waiting)}."] if waiting else sentences


def _citing(sentence: str, names: Sequence[str]) -> str:
    if not names:
        return sentence
    return f"{sentence.removesuffix('.')} ({', '.join(names)})."


def _parted(text: str) -> tuple[str, str]:
    """The first sentence, and the rest."""
    found = _FIRST_SENTENCE.fullmatch(text)
    return (found[1], found[2]) if found else (text, "")


def _add_table(document: Any, table: Piece) -> None:
    title, notes = _parted(table["caption"])
    word.add_caption(document, name_of(table), title).paragraph_format.keep_with_next = True
    add_table(document, table["rows"])
    word.add_paragraph(document, notes, "Table Note")


def _add_figure(document: Any, figure: Piece) -> None:
    word.add_figure(document, figure["png"], figure["inches"], figure["alt"])
    caption = word.add_caption(document, name_of(figure), figure["caption"])
    if figure["undrawn"]:
        word.add_gap(caption, _font_advice(figure))


def _font_advice(figure: Piece) -> str:
    return (
        f"No installed font can draw {listed(figure['undrawn'][:8])}. Install one that can, such "
        "as Noto Sans CJK (fonts-noto-cjk) for Chinese, Japanese or Korean, and run again."
    )
