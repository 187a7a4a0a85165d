"""The tables and figures: the main ones after the references, and the rest in a supplement."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from survutil.pipeline.manuscript import word
from survutil.pipeline.manuscript.outline import MAIN_TAGS, Outline, Piece, exhibits_among, name_of
from survutil.pipeline.manuscript.results import add_prose, parted
from survutil.pipeline.manuscript.tables import add_table, is_wide
from survutil.report.wording import listed


def add_main_exhibits(document: Any, outline: Outline) -> None:
    for kind in MAIN_TAGS:
        if own := [each for each in outline.exhibits() if each["main"] and each["kind"] == kind]:
            _orient(document, own)
            word.add_part(document, f"{kind}s")
            add_exhibits(document, own)


def add_supplementary_results(document: Any, outline: Outline) -> None:
    _orient(document, _supplementary(outline.exhibits()))
    word.add_part(document, "Supplement")
    add_exhibits(document, _supplementary(outline.summary))
    shown = [
        (heading, section)
        for heading, section in outline.headed()
        if section.supplementary or _supplementary(section.pieces)
    ]
    for heading, run in groupby(shown, key=lambda each: each[0]):
        sections = [section for _, section in run]
        exhibits = _supplementary([piece for each in sections for piece in each.pieces])
        _orient(document, exhibits)
        word.add_paragraph(document, heading, "Heading 2")
        for section in sections:
            add_prose(document, section.pieces if section.supplementary else [])
        add_exhibits(document, exhibits)
    _orient(document, [])


def add_exhibits(document: Any, exhibits: Sequence[Piece]) -> None:
    for each in exhibits:
        _orient(document, [each])
        (_add_table if each["kind"] == "Table" else _add_figure)(document, each)


def font_advice(figure: Piece) -> str:
    return (
        f"No installed font can draw {listed(figure['undrawn'][:8])}. Install one that can, such "
        "as Noto Sans CJK (fonts-noto-cjk) for Chinese, Japanese or Korean, and run again."
    )


def _supplementary(pieces: Sequence[Piece]) -> list[Piece]:
    return [each for each in exhibits_among(pieces) if not each["main"]]


def _orient(document: Any, coming: Sequence[Piece]) -> None:
    """Turn the page for the first of these, so that a heading can stay with it."""
    wide = any(each["kind"] == "Table" and is_wide(each["rows"]) for each in coming[:1])
    word.orient(document, landscape=wide)


def _add_table(document: Any, table: Piece) -> None:
    title, notes = parted(table["caption"])
    word.add_caption(document, name_of(table), title).paragraph_format.keep_with_next = True
    add_table(document, table["rows"])
    word.add_paragraph(document, notes, "Table Note")


def _add_figure(document: Any, figure: Piece) -> None:
    word.add_figure(document, figure["png"], figure["inches"], figure["alt"])
    caption = word.add_caption(document, name_of(figure), figure["caption"], "Figure Caption")
    if figure["undrawn"]:
        word.add_gap(caption, font_advice(figure))
