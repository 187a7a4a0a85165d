"""A sentence of the Methods, and how a value that is recorded or shown hands its own over."""

from collections.abc import Iterable
from functools import singledispatch
from typing import Any

from IPython.display import display

from survutil.report.channel import PIECE_TYPE, Topic, manuscript_wanted

Method = dict[str, Any]

# For values whose type does not say what they are, by their key in the results file.
BY_KEY: dict[str, Method] = {}


def method(topic: Topic, text: str, *cites: str) -> Method:
    """`cites` are keys in `book/references.bib`. A sentence that comes twice is printed once."""
    return {"kind": "Method", "topic": topic, "text": text, "cites": cites}


def gap(topic: Topic, text: str) -> Method:
    """What only the author can supply."""
    return method(topic, text) | {"gap": True}


def in_abstract(sentence: Method) -> Method:
    """A sentence that the abstract repeats."""
    return sentence | {"abstract": True}


@singledispatch
def methods(value: Any) -> Iterable[Method]:
    """How a value was worked out. Each module beside this one registers its own kinds."""
    return ()


def describe(value: Any, key: str = "") -> None:
    """Hand a value's sentences to the manuscript, if there is to be one."""
    if manuscript_wanted():
        for each in [BY_KEY[key]] if key in BY_KEY else methods(value):
            display({PIECE_TYPE: each}, raw=True)


def working_title(text: str) -> None:
    """Give the manuscript a title other than the page's."""
    if manuscript_wanted():
        display({PIECE_TYPE: method("title", text)}, raw=True)
