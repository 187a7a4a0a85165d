"""The Results: the page's sentences as paragraphs that cite each table and figure in turn."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile
from typing import Any

from survutil.pipeline.manuscript import word
from survutil.pipeline.manuscript.outline import Outline, Piece, Section, exhibits_among
from survutil.report.wording import count, listed

_FIRST_SENTENCE = re.compile(r"((?:Simulated data\. )?.*?(?:[.?](?= [A-Z†])|$)) ?(.*)", re.S)


def add_results(document: Any, outline: Outline, values: dict[str, Any]) -> None:
    word.add_paragraph(document, "Results", "Heading 1")
    for at, section in enumerate(outline.results):
        if section.title:
            word.add_paragraph(document, section.title, f"Heading {min(section.level, 3)}")
        add_prose(document, section.pieces if at else _opened(section.pieces, size_of(values)))
    if outline.supplement:
        word.add_paragraph(document, "Further analyses", "Heading 2")
        topics = listed(map(_topic, outline.supplement))
        word.add_paragraph(document, f"The supplement reports on {topics}.")


def size_of(values: dict[str, Any]) -> list[Piece]:
    """The prose that opens the Results, and those of the abstract."""
    if not (values.get("n") and values.get("events")):
        return []
    patients, events = count(values.get("patients", values["n"])), count(values["events"])
    sentence = f"The analysis included {patients} patients, with {events} events."
    if others := values.get("validation.patients", values.get("validation.n")):
        sentence += f" A further {count(others)} patients formed the validation cohort."
    return [_prose(sentence)]


def add_prose(document: Any, pieces: Sequence[Piece]) -> None:
    for bullets, run in groupby(citing(pieces), key=lambda piece: piece["bullets"]):
        items = [item for piece in run for item in piece["items"]]
        if bullets:
            for item in items:
                word.add_sentences(document.add_paragraph(style="List Bullet"), item)
        else:
            word.add_sentences(document.add_paragraph(), [each for item in items for each in item])


def citing(pieces: Sequence[Piece]) -> Iterator[Piece]:
    """The prose alone. On a page the sentence that reads an exhibit follows it, so it cites it."""
    waiting: list[Piece] = []
    for piece in pieces:
        if piece["kind"] != "Prose":
            waiting.append(piece)
        elif waiting and not piece["items"][0][0]["gap"]:
            yield _with_citation(piece, _names(waiting))
            waiting = []
        else:
            yield piece
    if waiting:
        yield _prose(f"The results are in {_names(waiting)}.")


def parted(text: str) -> tuple[str, str]:
    """The first sentence, and the rest."""
    found = _FIRST_SENTENCE.fullmatch(text)
    return (found[1], found[2]) if found else (text, "")


def _opened(pieces: Sequence[Piece], size: list[Piece]) -> Sequence[Piece]:
    """The cohort's size comes first, and cites the first exhibits: the flow and the patients."""
    if not size:
        return pieces
    before = list(takewhile(lambda piece: piece["kind"] == "Prose", pieces))
    first = list(takewhile(lambda piece: piece["kind"] != "Prose", pieces[len(before) :]))
    return [*first, *size, *before, *pieces[len(before) + len(first) :]]


def _with_citation(prose: Piece, names: str) -> Piece:
    """A chapter may give one sentence in several parts, so the citation waits for its end."""
    items = [[dict(each) for each in item] for item in prose["items"]]
    parts = [each for item in items for each in item]
    part = next((each for each in parts if parted(each["text"])[0].endswith(".")), parts[-1])
    first, rest = parted(part["text"])
    first = first.removesuffix(".")
    start = f"{first[:-1]}; " if re.search(r"\d%?\)$", first) else f"{first} ("
    part["text"] = f"{start}{names}). {rest}".strip()
    return prose | {"items": items}


def _names(exhibits: Sequence[Piece]) -> str:
    """Such as "Table 2, Tables S1 and S2 and Figures S3–S5". The main ones come first."""
    series: dict[tuple[bool, str], list[str]] = {}
    for each in sorted(exhibits, key=lambda each: not each["main"]):
        series.setdefault((each["main"], each["kind"]), []).append(each["number"])
    names = []
    for (_, kind), numbers in series.items():
        span = f"{numbers[0]}–{numbers[-1]}" if len(numbers) > 2 else listed(numbers)
        names.append(f"{kind}{'s' if len(numbers) > 1 else ''}\N{NO-BREAK SPACE}{span}")
    return ", ".join(names) if any(" and " in each for each in names) else listed(names)


def _topic(section: Section) -> str:
    title, shown = section.title[:1].lower() + section.title[1:], exhibits_among(section.pieces)
    return f"{title} ({_names(shown)})" if shown else title


def _prose(text: str) -> Piece:
    return {"kind": "Prose", "items": [[{"text": text, "gap": False}]], "bullets": False}
