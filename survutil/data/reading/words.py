"""When two pieces of text mean the same, and how messages and notes quote them."""

import fnmatch
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import cached_property
from typing import TypeVar

from survutil.errors import InputError

T = TypeVar("T")
INVISIBLE = "\x00\x1a\u00ad\u200b\u200e\u200f\u2060\ufeff"
_DROP_INVISIBLE = str.maketrans("", "", INVISIBLE)
_WHOLE = re.compile(r"([+-]?[0-9]{1,15})(\.0*|,0{1,2})?")
_EXPONENT = re.compile(r"-?[0-9]{1,3}(\.[0-9]+)?[eE]\+0+")


def tidy(text: str) -> str:
    """The text as it is shown: single spaces, composed accents, nothing invisible."""
    return " ".join(unicodedata.normalize("NFC", text.translate(_DROP_INVISIBLE)).split())


def fold(text: str) -> str:
    """The text without its letter case or character width."""
    return unicodedata.normalize("NFKC", tidy(text)).casefold()


def name_key(name: str) -> str:
    return fold(name).replace(" ", "")


def level_name(value: str) -> str:
    """A value as a level. A code is the same whether it is saved as 1, 01 or 1.0."""
    text = tidy(value)
    if whole := _WHOLE.fullmatch(text):
        return str(int(whole[1]))
    return f"{float(text):g}" if _EXPONENT.fullmatch(text) else text


def level_key(value: str) -> str:
    """Equal for values that are the same level."""
    return level_name(fold(value)).removesuffix(".")


def find_value(typed: str, keys: Iterable[str]) -> str | None:
    """The key that a parameter means. YAML turns `yes` and `no` into true and false."""
    key, known = level_key(typed), set(keys)
    also = {"true": ["yes", "1"], "false": ["no", "0"], "1": ["true"], "0": ["false"]}
    return next((form for form in [key, *also.get(key, [])] if form in known), None)


def natural_order(level: str) -> tuple[list[tuple[int, float, str]], int, str]:
    """A sort key that puts T2 before T10, and <20 before 20-50 before >50."""
    text = fold(level)
    side = (text[:1] in (">", "≥")) - (text[:1] in ("<", "≤"))
    parts = re.split(r"((?:^-)?[0-9]+(?:\.[0-9]+)?)", text.lstrip("<>=≤≥([ "))
    pieces = [
        (0, float(part), "") if at % 2 else (1, 0.0, part) for at, part in enumerate(parts) if part
    ]
    return pieces, side, level


class Names(tuple[str, ...]):
    """The names of columns or sheets, in which a name is found at once however many there are."""

    def positions(self, name: str) -> list[int]:
        """Those spelt exactly so, or else in any case or spacing."""
        if not (spelt := tidy(name)):
            return []
        return self._exact.get(spelt) or self._loose.get(name_key(name), [])

    def position(self, name: str) -> int:
        """The one column that a name means."""
        found = self.positions(name)
        if len(found) > 1:
            raise InputError(f"{len(found)} columns are named {quote(name)}. Rename all but one.")
        if not found:
            names = {name_key(cell): cell for cell in self if cell}
            nearest = get_close_matches(name_key(name), names, n=1)
            nearest = nearest or [key for key in names if key.startswith(name_key(name))]
            guess = f" Did you mean {quote(names[nearest[0]], 200)}?" if nearest else ""
            columns = listing([quote(cell) for cell in names.values()], 30)
            raise InputError(f"There is no column {quote(name)}.{guess} The columns are {columns}.")
        return found[0]

    def is_pattern(self, name: str) -> bool:
        """Whether the name has a `*` that stands for any text, and is not simply a column's."""
        return "*" in name and not self.positions(name)

    def matching(self, pattern: str) -> list[int]:
        """The columns that a pattern fits, in any case or spacing."""
        escaped = re.sub(r"[?[]", r"[\g<0>]", name_key(pattern))
        keys = fnmatch.filter(filter(None, self._loose), escaped)
        return sorted(at for key in keys for at in self._loose[key])

    @cached_property
    def _exact(self) -> dict[str, list[int]]:
        return self._by(tidy)

    @cached_property
    def _loose(self) -> dict[str, list[int]]:
        return self._by(name_key)

    def _by(self, key: Callable[[str], str]) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for at, name in enumerate(self):
            found.setdefault(key(name), []).append(at)
        return found


def for_column(name: str, by_name: Mapping[str, T]) -> T | None:
    """What an option gives for this column, whose name it may spell in any case or spacing."""
    return next((by_name[key] for key in by_name if name_key(key) == name_key(name)), None)


def name_words(name: str) -> str:
    """A name as words in lower case, parted by spaces: `PatientID` gives "patient id"."""
    return " ".join(re.findall(r"[^\W_]+", fold(re.sub("(?<=[a-z])(?=[A-Z])", " ", name))))


def printable(text: str) -> str:
    """The text on one line, with nothing that a terminal would act on."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def quote(text: str, longest: int = 80) -> str:
    return f'"{printable(text[:longest])}{"..." if len(text) > longest else ""}"'


def listing(items: Sequence[str], most: int = 10) -> str:
    """`a, b and c`, cut short after `most`."""
    shown = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most else list(items)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def skip(*lines: int) -> str:
    """The remedy for lines that are not patients. It keeps those that are skipped already."""
    return f"add {listing([str(line) for line in lines])} to `skip_lines`"


def counted(count: int, min_cell: int, noun: str) -> str:
    """A count for a note, hidden if it is small."""
    if count < min_cell:
        return f"fewer than {min_cell} {noun}s"
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
