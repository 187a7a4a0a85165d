"""Tables, figures and paragraphs as HTML, and as data for a manuscript.

All text passes through here and is escaped.
"""

import base64
import io
import re
import warnings
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import pandas as pd
from IPython.display import display
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from survutil.report.asides import for_manuscript
from survutil.report.channel import PIECE_TYPE, manuscript_wanted
from survutil.report.flow_chart import flow_chart
from survutil.report.spreadsheet import csv_bytes
from survutil.report.style import styled
from survutil.report.wording import cell

WIDEST_ROW = 66
LOOKS_NUMERIC = re.compile(r"[<>]? ?[−+]?\d.*|hidden|not estimable|–|")
NO_MATHS = "tex2jax_ignore mathjax_ignore"


class Piece(ABC):
    """What goes both on the page and into a manuscript, so that the two cannot differ."""

    @abstractmethod
    def _repr_html_(self) -> str: ...

    @abstractmethod
    def as_data(self) -> dict[str, Any]: ...

    def _ipython_display_(self) -> None:
        # The page's form comes first, because printing lays a figure out again.
        bundle: dict[str, Any] = {"text/plain": repr(self), "text/html": self._repr_html_()}
        if manuscript_wanted():
            bundle[PIECE_TYPE] = self.as_data()
        display(bundle, raw=True)


@dataclass(frozen=True, repr=False)
class Table(Piece):
    """One numbered table. The index heads the rows; numbers and estimates get `digits` decimals."""

    frame: pd.DataFrame
    caption: str
    digits: int = 3

    def texts(self) -> pd.DataFrame:
        return self.frame.astype(object).map(cell, digits=self.digits)

    def rows(self) -> list[list[str]]:
        """The headings, and then each row from its label on."""
        texts = self.texts()
        head = [texts.index.name or "", *texts.columns]
        return [list(map(str, row)) for row in [head, *texts.itertuples(name=None)]]

    def as_data(self) -> dict[str, Any]:
        return {"kind": "Table", "caption": self.caption, "rows": self.rows()}

    def __repr__(self) -> str:
        return f"{self.caption}\n{self.texts().to_string()}"

    def _repr_html_(self) -> str:
        texts = self.texts()
        columns = [list(column) for _, column in texts.items()]
        kinds = [
            ' class="number"' if all(map(LOOKS_NUMERIC.fullmatch, column)) else ""
            for column in columns
        ]
        head = f'<th scope="col">{escape(str(texts.index.name or ""))}</th>' + "".join(
            f'<th scope="col"{kind}>{escape(str(name))}</th>'
            for name, kind in zip(texts.columns, kinds, strict=True)
        )
        body = "".join(
            _row(label, row, kinds) for label, *row in zip(texts.index, *columns, strict=True)
        )
        width = sum(max(map(len, column), default=0) + 4 for column in columns)
        style = ' class="stacked"' if width > WIDEST_ROW else ""
        grid = f"<table{style}><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
        scrolling = f'<div class="scroll" tabindex="0">{grid}</div>'
        download = _address("text/csv", csv_bytes(self.rows()))
        return _figure("result-table", _caption(self.caption) + scrolling, download)


@dataclass(frozen=True, repr=False)
class Picture(Piece):
    """One numbered figure. Its panels sit side by side, or stack on a narrow screen."""

    panels: Sequence[Axes | Figure]
    caption: str
    alt: str

    def as_data(self) -> dict[str, Any]:
        from survutil.report.printing import printed  # Only a manuscript needs its libraries.

        files = printed([panel.figure for panel in self.panels])
        return {"kind": "Figure", "caption": self.caption, "alt": self.alt, **files}

    def __repr__(self) -> str:
        return f"[Figure] {self.caption}"

    def _repr_html_(self) -> str:
        images = "".join(_image(panel.figure, self.alt) for panel in self.panels)
        return _figure(
            "result-figure", f'<div class="panels">{images}</div>{_caption(self.caption)}'
        )


@dataclass(frozen=True, repr=False)
class Flow(Piece):
    """Boxes down a line. Each step is a count, its words, and whether those patients left.

    Each of the `arms` at its end is a name and its counts.
    """

    steps: Sequence[tuple[str, str, bool]]
    caption: str
    arms: Sequence[Sequence[str]] = ()

    def as_data(self) -> dict[str, Any]:
        return Picture([flow_chart(self.steps, self.arms)], self.caption, repr(self)).as_data()

    def __repr__(self) -> str:
        steps = [f"{number} {words}" for number, words, _ in self.steps]
        return "\n".join([*steps, *map(". ".join, self.arms)])

    def _repr_html_(self) -> str:
        items = "".join(
            ('<li class="removed">' if removed else "<li>")
            + f"<strong>{escape(number)}</strong> {escape(words)}</li>"
            for number, words, removed in self.steps
        )
        if self.arms:
            items += f"<li>{'<br>'.join(escape('. '.join(arm)) for arm in self.arms)}</li>"
        content = f'<ol class="flow">{items}</ol>{_caption(self.caption)}'
        drawing = _drawing(flow_chart(self.steps, self.arms))
        return _figure("result-figure", content, download=drawing)


@dataclass(frozen=True, repr=False)
class Prose(Piece):
    """Sentences, as one paragraph or as a list."""

    sentences: Sequence[str]
    bullets: bool = False

    def as_data(self) -> dict[str, Any]:
        items = [list(for_manuscript(each)) for each in self.sentences]
        return {"kind": "Prose", "items": list(filter(None, items)), "bullets": self.bullets}

    def __repr__(self) -> str:
        if self.bullets:
            return "\n".join(f"- {each}" for each in self.sentences)
        return " ".join(self.sentences)

    def _repr_html_(self) -> str:
        if self.bullets:
            items = "".join(f"<li>{escape(each)}</li>" for each in self.sentences)
            return f'<ul class="said {NO_MATHS}">{items}</ul>'
        return f'<p class="said {NO_MATHS}">{escape(" ".join(self.sentences))}</p>'


@dataclass(frozen=True, repr=False)
class Calculator:
    """The element, already escaped, that the site's script turns into a calculator."""

    element: str

    def __repr__(self) -> str:
        return "[Risk calculator]"

    def _repr_html_(self) -> str:
        return _figure("result-calculator", self.element)


Exhibit = Table | Picture | Flow | Calculator


def _figure(kind: str, content: str, download: str = "") -> str:
    """The site's script offers `download` as a file, or else the figure's own images."""
    offer = f' data-download="{download}"' if download else ""
    return f'<figure class="{kind} {NO_MATHS}"{offer}>{content}</figure>'


def _caption(text: str) -> str:
    return f"<figcaption>{escape(text)}</figcaption>"


def _row(label: object, texts: Sequence[str], kinds: Sequence[str]) -> str:
    cells = (f"<td{kind}>{_marked(text)}</td>" for kind, text in zip(kinds, texts, strict=True))
    return f'<tr><th scope="row">{escape(str(label))}</th>{"".join(cells)}</tr>'


def _marked(text: str) -> str:
    """Mark an interval, so that it can go under its estimate where the page is too narrow."""
    return re.sub(
        r"(?<=[\d%]) (\(\S+ to \S+\))$", r' <span class="interval">\1</span>', escape(text)
    )


def _image(figure: Any, alt: str) -> str:
    title = figure.get_suptitle().replace("\n", " ")
    described = f"{title}. {alt}" if title else alt
    return f'<img alt="{escape(described)}" src="{_drawing(figure)}">'


@styled
def _drawing(figure: Any) -> str:
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        # The browser draws the text, with fonts that have every script.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(buffer, format="svg", metadata={"Date": None})
    return _address("image/svg+xml", buffer.getvalue())


def _address(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
