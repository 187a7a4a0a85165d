"""Numbered citations, and their entries from the book's bibliography in Vancouver style."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from pybtex.database import Entry, Person, parse_string
from pybtex.richtext import Text

from survutil.pipeline.sources import read_text


class References:
    def __init__(self, bibliography: Path) -> None:
        text = read_text(bibliography) if bibliography.is_file() else ""
        self._entries = parse_string(text, "bibtex").entries
        self._numbers: dict[str, int] = {}

    def cite(self, keys: Iterable[str]) -> str:
        """Such as "[1,2]". Works are numbered as they are first cited."""
        numbers = [self._numbers.setdefault(key, len(self._numbers) + 1) for key in keys]
        if len(numbers) > 2 and max(numbers) - min(numbers) == len(numbers) - 1:
            return f"[{min(numbers)}–{max(numbers)}]"
        return f"[{','.join(map(str, sorted(numbers)))}]"

    def cited(self) -> Iterator[tuple[str, str | None]]:
        """Each key with its entry, or None if the bibliography lacks it."""
        for key in self._numbers:
            yield key, _written(self._entries[key]) if key in self._entries else None


def _written(entry: Entry) -> str:
    fields = {name.lower(): _plain(text) for name, text in entry.fields.items()}
    place = fields.get("year", "")
    for mark, name in ((";", "volume"), (":", "pages")):
        if name in fields:
            place += mark + fields[name].replace("--", "–")
    authors = ", ".join(map(_name, entry.persons.get("author", [])))
    parts = [authors, fields.get("title"), fields.get("journal", fields.get("publisher")), place]
    return " ".join(f"{part.removesuffix('.')}." for part in parts if part)


def _name(person: Person) -> str:
    if person.last_names == ["others"]:
        return "et al"
    initials = "".join(_plain(name)[0] for name in person.first_names + person.middle_names)
    return f"{_plain(' '.join(person.prelast_names + person.last_names))} {initials}".strip()


def _plain(latex: str) -> str:
    return Text.from_latex(latex).render_as("text")
