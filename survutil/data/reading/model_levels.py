"""A category read for a model that already exists, whose levels cannot be changed."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from survutil.data.reading.column import Column
from survutil.data.reading.levels import POOL
from survutil.data.reading.words import level_key, listing, quote
from survutil.errors import InputError

FOR_MODEL = "for_model"
"""The key in a frame's `attrs` that marks its columns as a model's, and not another file's."""
CODES = "codes"
"""The key in a frame's `attrs` for each category's `level_codes`."""
UNNAMED = "Other (reference)"
"""The first level of a typed model that neither names its reference nor implies one."""
OPPOSITES = (
    ("Male", "Female"),
    ("M", "F"),
    ("Man", "Woman"),
    ("Men", "Women"),
    ("Yes", "No"),
    ("Y", "N"),
    ("True", "False"),
    ("Positive", "Negative"),
    ("Present", "Absent"),
)
SERIES = (("I", "II", "III", "IV", "V"), tuple("123456789"))


def implied_reference(named: Sequence[str]) -> str:
    """The level that a model's terms leave out, if they alone show it, or else `UNNAMED`.

    The patients' values are no evidence: there a reference looks just like a misspelling.

    >>> [implied_reference(each) for each in (["male"], ["T3", "T2"], ["Asian"])]
    ['Female', 'T1', 'Other (reference)']
    """
    keys = {level_key(level) for level in named}
    for one, other in (*OPPOSITES, *(pair[::-1] for pair in OPPOSITES), ("1", "0")):
        if keys == {level_key(one)}:
            return other
    stem = re.sub(r"(\d|[IV]+|\b[iv]+)$", "", named[0])
    for first, *rest in SERIES:
        if keys == {level_key(stem + step) for step in rest[: len(named)]}:
            return stem + first
    return UNNAMED


def level_codes(column: Column, levels: Sequence[str]) -> dict[str, str]:
    """The level that each of a column's codes stands for; none, if a code is another level's name.

    They come from the labels and not from the patients, and a pooled level has none.
    """
    named = {level_key(level): level for level in levels}
    keys = {code: level_key(label) for code, label in column.labels.items()}
    renamed = {code: key for code, key in keys.items() if level_key(code) != key}
    if any(level_key(code) in named for code in renamed):
        return {}
    return {code: named[key] for code, key in renamed.items() if key in named}


def with_codes(column: Column, codes: Mapping[str, str]) -> Column:
    """The column with a model's names for any codes that it does not name itself."""
    own = set(map(level_key, column.labels))
    others = {code: level for code, level in codes.items() if level_key(code) not in own}
    return replace(column, labels={**column.labels, **others})


def model_levels(name: str, values: pd.Categorical, unknown: pd.Categorical) -> pd.Categorical:
    """A cohort's column under a model's levels. Any other value is refused."""
    if unknown.categories.empty:
        return values
    advice = level_advice(name, list(unknown.categories), list(values.categories))
    raise InputError(f"{advice} Rename other values with `levels`, or list them under `missing`.")


def level_advice(name: str, unknown: Sequence[str], known: Sequence[str]) -> str:
    """A model names no rare level, so only the user can tell one from a misspelling."""
    advice = f"In {quote(name)}, the model does not know {_quoted(unknown, 5)}. "
    advice += f"It takes {_quoted([level for level in known if level != UNNAMED], 20)}."
    if POOL in known:
        advice += f" For a level too rare to be named in the report, write {quote(POOL)}."
    if UNNAMED in known:
        advice += (
            " Its reference level has no name. To give it one, add the term "
            f"`{{column: {quote(name)}, level: NAME, coefficient: 0}}` to the model file."
        )
    return advice


def _quoted(levels: Sequence[str], most: int) -> str:
    return listing([quote(level) for level in levels], most)
