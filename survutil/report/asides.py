"""Sentences that the page says and a journal would not print.

Each is worded once, and its type tells a manuscript what to do with it.
"""

from collections.abc import Iterable, Iterator
from typing import Any, Self


class Aside(str):
    """An explanation, or something that the Methods say. A manuscript leaves it out."""


class Advice(str):
    """What the analyst should do or check. A manuscript marks it as a gap for the author."""


class Passage(str):
    """Sentences joined into one text, which remembers them."""

    parts: list[str]

    def __new__(cls, sentences: Iterable[str]) -> Self:
        parts = [each for each in sentences if each]
        passage = super().__new__(cls, " ".join(parts))
        passage.parts = parts
        return passage

    def __getnewargs__(self) -> tuple[Any]:
        return (self.parts,)


def for_manuscript(text: str) -> Iterator[dict[str, Any]]:
    if isinstance(text, Passage):
        for part in text.parts:
            yield from for_manuscript(part)
    elif not isinstance(text, Aside):
        yield {"text": str(text), "gap": isinstance(text, Advice)}
