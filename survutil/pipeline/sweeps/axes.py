"""The checked grid of a sweep."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any, get_origin

from survutil.errors import InputError
from survutil.lists import split_list
from survutil.pipeline.parameters.declarations import Parameter, members
from survutil.pipeline.parameters.settings import Declared, Settings, chapter_settings, checked
from survutil.pipeline.sources import Book

MOST_RUNS = 10_000
_RANGE = re.compile(r"(-?\d+)\.\.(-?\d+)")


@dataclass(frozen=True)
class Grid:
    """`base` holds what every run shares. The last axis moves fastest."""

    base: Settings
    axes: dict[str, list[Any]]

    @property
    def points(self) -> list[dict[str, int]]:
        """For each run, its position along each axis."""
        positions = product(*(range(len(values)) for values in self.axes.values()))
        return [dict(zip(self.axes, each, strict=True)) for each in positions]

    def settings(self, point: dict[str, int]) -> Settings:
        own = {name: self.axes[name][at] for name, at in point.items()}
        return replace(self.base, given=self.base.given | own)

    def published(self, point: dict[str, int]) -> dict[str, Any]:
        """The values at a point, with files by name."""
        values = {name: self.axes[name][at] for name, at in point.items()}
        return {name: getattr(value, "name", value) for name, value in values.items()}


def make_grid(
    book: Book,
    chapter: str,
    axes: Sequence[Sequence[str]],
    pairs: Sequence[Sequence[str]] = (),
    file: Path | None = None,
    *,
    quick: bool = False,
) -> Grid:
    base = chapter_settings(book, chapter, pairs, file, quick=quick)
    values: dict[str, list[Any]] = {}
    for name, *words in axes:
        if name in values or name in (pair[0] for pair in pairs):
            raise InputError(f"{name} is given twice. Put all its values after one -g.")
        values[name] = _axis(base.declared, name, words)
    _check_size(math.prod(map(len, values.values())))
    return Grid(base, values)


def _axis(declared: Declared, name: str, words: list[str]) -> list[Any]:
    if name in declared and not _holds_several(declared[name]):
        words = [each for word in words for item in split_list(word) for each in _expanded(item)]
    if not words:
        raise InputError(f"-g {name} needs values, as in -g seed 1..20 or -g seed 1,2,3.")
    values = [checked(declared, [(name, word)])[name] for word in words]
    return list({repr(value): value for value in values}.values())


def _holds_several(parameter: Parameter) -> bool:
    """A comma belongs to the value of a list or a mapping, so only spaces part its values."""
    return any((get_origin(each) or each) in (list, dict) for each in members(parameter.annotation))


def _expanded(word: Any) -> list[Any]:
    if not (ends := _RANGE.fullmatch(str(word))):
        return [word]
    first, last = int(ends[1]), int(ends[2])
    if last < first:
        raise InputError(f"The range {word} runs backwards. Write {last}..{first}.")
    _check_size(last - first + 1)
    return [str(number) for number in range(first, last + 1)]


def _check_size(runs: int) -> None:
    if runs > MOST_RUNS:
        raise InputError(f"The grid has {runs:,} runs or more, and the limit is {MOST_RUNS:,}.")
