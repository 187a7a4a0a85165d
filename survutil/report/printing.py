"""A figure's panels as one file for a journal, at the width of a column or of a page."""

import io
import math
import warnings
from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from statistics import fmean
from string import ascii_uppercase
from typing import Any, NamedTuple

import matplotlib
from matplotlib.artist import Artist, getp
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image
from pypdf import PdfReader, PdfWriter

from survutil.report import fonts
from survutil.report.style import styled

# In inches: 89 and 180 millimetres. A panel may be squeezed by SLACK to fit.
COLUMN, PAGE, SLACK = 3.5, 7.09, 1.035
# A widened panel grows taller too, unless it is TALL already.
GUTTER, TALL, MOST_TALLER, MOST_LETTERED = 0.12, 4.2, 1.25, 12
DPI, POINTS = 300, 72


class Place(NamedTuple):
    left: float
    top: float
    width: float
    height: float


@styled
def printed(panels: Sequence[Any]) -> dict[str, Any]:
    """The `pdf` and `png` in base64, their size in `inches`, and the characters left `undrawn`."""
    size, places = _arranged(panels)
    texts = [text for panel in panels for text in panel.findobj(Text)]
    families, undrawn = fonts.fallbacks("".join(text.get_text() for text in texts))
    # Publishers prefer TrueType, but many Chinese fonts can be embedded only as outlines.
    matplotlib.rcParams["pdf.fonttype"] = 3 if families else 42
    with ExitStack() as changes, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for text in texts if families else []:
            changes.enter_context(_set(text, "fontfamily", [fonts.OWN, *families]))
        for panel, place in zip(panels, places, strict=True):
            changes.enter_context(_set(panel, "size_inches", (place.width, place.height)))
        for title, letter in zip(_titles(panels), ascii_uppercase, strict=False):
            changes.enter_context(_set(title, "text", f"{letter}  {title.get_text()}"))
        files = {"pdf": _pdf(panels, places, size), "png": _png(panels, places, size)}
    encoded = {kind: b64encode(content).decode() for kind, content in files.items()}
    return {**encoded, "inches": size, "undrawn": undrawn}


def _arranged(panels: Sequence[Figure]) -> tuple[tuple[float, float], list[Place]]:
    """Even rows that fill the width. Panels are resized and not scaled, so type keeps its size."""
    widest = max(panel.get_figwidth() for panel in panels)
    rows = math.ceil(len(panels) / max(PAGE * SLACK // widest, 1))
    if sum(panel.get_figwidth() for panel in panels) <= PAGE * SLACK:
        rows = 1
    across = math.ceil(len(panels) / rows)
    width = COLUMN if across * widest <= COLUMN * SLACK else PAGE
    each, top, places = (width + GUTTER) / across - GUTTER, 0.0, []
    taller = min(max(each / widest, 1), MOST_TALLER)
    for start in range(0, len(panels), across):
        row = panels[start : start + across]
        height = max(panel.get_figheight() for panel in row)
        height = min(height * taller, max(height, TALL))
        left, usual = 0.0, fmean(panel.get_figwidth() for panel in row)
        for panel in row:
            places.append(Place(left, top, each * panel.get_figwidth() / usual, height))
            left += places[-1].width + GUTTER
        top += height + GUTTER
    return (width, top - GUTTER), places


def _titles(panels: Sequence[Figure]) -> list[Text]:
    """The titles that get a letter: those of a few panels that each have a place for one."""
    found = [
        text
        for panel in panels
        for text in panel.texts[:1]
        if text.get_text() == panel.get_suptitle()
    ]
    return found if 1 < len(found) == len(panels) <= MOST_LETTERED else []


@contextmanager
def _set(artist: Artist, name: str, value: Any) -> Iterator[None]:
    before = getp(artist, name)
    artist.set(**{name: value})
    try:
        yield
    finally:
        artist.set(**{name: before})


def _pdf(panels: Sequence[Figure], places: Sequence[Place], size: tuple[float, float]) -> bytes:
    writer, pages, file = PdfWriter(), io.BytesIO(), io.BytesIO()
    # As pages of one file the panels share their fonts, which are slow to embed.
    with PdfPages(pages) as book:
        for panel in panels:
            book.savefig(panel, dpi=DPI)
    page = writer.add_blank_page(size[0] * POINTS, size[1] * POINTS)
    for drawn, place in zip(PdfReader(pages).pages, places, strict=True):
        bottom = size[1] - place.top - place.height
        page.merge_translated_page(drawn, place.left * POINTS, bottom * POINTS)
    page.compress_content_streams()
    writer.write(file)
    return file.getvalue()


def _png(panels: Sequence[Figure], places: Sequence[Place], size: tuple[float, float]) -> bytes:
    sheet = Image.new("RGB", (round(size[0] * DPI), round(size[1] * DPI)), "white")
    for panel, place in zip(panels, places, strict=True):
        corner = round(place.left * DPI), round(place.top * DPI)
        panel.savefig(drawn := io.BytesIO(), format="tiff", dpi=DPI)
        sheet.paste(Image.open(drawn), corner)
    file = io.BytesIO()
    sheet.save(file, "png", dpi=(DPI, DPI))
    return file.getvalue()
