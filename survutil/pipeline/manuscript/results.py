"""The Results section: the page's sentences, tables and figures, in a journal's order."""

import re
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import Any

from survutil.pipeline.manuscript import word
from survutil.pipeline.manuscript.outline import Outline, Piece, name_of
from survutil.pipeline.manuscript.tables import add_table, is_wide
from survutil.report.wording import count, listed

_FIRST_SENTENCE = re.compile(r"((?:Simulated data\. )?.*?(?:[.?](?= [A-Z†])|$)) ?(.*)", re.S)


def add_results(document: Any, outline: Outline, values: dict[str, Any]) -> None:
    word.add_paragraph(document, "Results", "Heading 1")
    opening = _size(values)
    for section in outline.sections:
        if section.title:
            word.add_paragraph(document, section.title, f"Heading {min(section.level, 3)}")
        pieces = [_without_notes(piece, values.get("notes", [])) for piece in section.pieces]
        flow = [piece for piece in pieces if piece.get("flow") and opening]
        add_pieces(document, [*opening, *flow])
        add_pieces(document, [piece for piece in pieces if piece not in flow])
        opening = []


def _size(values: dict[str, Any]) -> list[Piece]:
    if not (values.get("n") and values.get("events")):
        return []
    patients, events = count(values.get("patients", values["n"])), count(values["events"])
    sentence = f"The analysis included {patients} patients, with {events} events."
    if others := values.get("validation.patients", values.get("validation.n")):
        sentence += f" A further {count(others)} patients formed the validation cohort."
    return [{"kind": "Prose", "sentences": [sentence], "bullets": False}]


def _without_notes(piece: Piece, notes: Sequence[str]) -> Piece:
    """How the file was read is in the Methods."""
    if piece["kind"] != "Prose" or not notes:
        return piece
    sentences = [each.replace(" ".join(notes), "").strip() for each in piece["sentences"]]
    return piece | {"sentences": sentences}


def add_pieces(document: Any, pieces: Sequence[Piece]) -> None:
    """Each passage cites its tables and figures, and they follow it."""
    for passage in _passages(pieces):
        exhibits = [piece for piece in passage if piece["kind"] != "Prose"]
        prose = [piece for piece in passage if piece["kind"] == "Prose"]
        said = [text for piece in prose if not piece["bullets"] for text in piece["sentences"]]
        if paragraph := _citing([text for text in said if text], exhibits):
            word.add_paragraph(document, paragraph)
        for text in (text for piece in prose if piece["bullets"] for text in piece["sentences"]):
            word.add_paragraph(document, text, "List Bullet")
        for exhibit in exhibits:
            (_add_table if exhibit["kind"] == "Table" else _add_figure)(document, exhibit)


def _passages(pieces: Sequence[Piece]) -> Iterator[list[Piece]]:
    """On a page, the sentences that read some tables and figures come after them."""
    passage: list[Piece] = []
    for piece in pieces:
        kinds = [each["kind"] for each in passage]
        if piece["kind"] != "Prose" and kinds[-1:] == ["Prose"] and set(kinds) != {"Prose"}:
            yield passage
            passage = []
        passage.append(piece)
    yield passage


def _citing(texts: list[str], exhibits: Sequence[Piece]) -> str:
    """The longest text is the one that reads the exhibits, so its first sentence cites them."""
    names = listed(name_of(each).replace(" ", "\N{NO-BREAK SPACE}") for each in exhibits)
    if exhibits and not texts:
        return f"The results are in {names}."
    if exhibits:
        at = texts.index(max(texts, key=len))
        first, rest = _parted(texts[at])
        first = first.removesuffix(".")
        start = f"{first[:-1]}; " if re.search(r"\d%?\)$", first) else f"{first} ("
        texts[at] = f"{start}{names}). {rest}".strip()
    return " ".join(texts)


def _parted(text: str) -> tuple[str, str]:
    """The first sentence, and the rest."""
    found = _FIRST_SENTENCE.fullmatch(text)
    return (found[1], found[2]) if found else (text, "")


def _add_table(document: Any, table: Piece) -> None:
    title, notes = _parted(table["caption"])
    with word.landscape(document) if is_wide(table["rows"]) else nullcontext():
        word.add_caption(document, name_of(table), title).paragraph_format.keep_with_next = True
        add_table(document, table["rows"])
        word.add_paragraph(document, notes, "Table Note")


def _add_figure(document: Any, figure: Piece) -> None:
    word.add_figure(document, figure["png"], figure["inches"], figure["alt"])
    caption = word.add_caption(document, name_of(figure), figure["caption"], "Figure Caption")
    if figure["undrawn"]:
        word.add_gap(caption, font_advice(figure))


def font_advice(figure: Piece) -> str:
    return (
        f"No installed font can draw {listed(figure['undrawn'][:8])}. Install one that can, such "
        "as Noto Sans CJK (fonts-noto-cjk) for Chinese, Japanese or Korean, and run again."
    )
