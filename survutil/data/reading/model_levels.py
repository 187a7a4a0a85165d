"""A category read for a model that already exists, whose levels cannot be changed."""

import numpy as np
import pandas as pd

from survutil.data.reading.levels import POOL, patients_by_level
from survutil.data.reading.words import level_key, listing, quote
from survutil.errors import InputError

FOR_MODEL = "for_model"
"""The key in a frame's `attrs` that marks its columns as a model's, and not another file's."""
UNNAMED = "Other (reference)"
"""The first level of a typed model that does not name its reference. One value may stand for it."""


def model_levels(
    name: str,
    values: pd.Categorical,
    unknown: pd.Categorical,
    groups: np.ndarray | None,
    min_cell: int,
) -> pd.Categorical:
    """A cohort's column under a model's levels. Any other value is refused."""
    known = list(values.categories)
    if unknown.categories.empty:
        return values
    if known[0] != UNNAMED:
        pool = f" A level too rare for it to name is {quote(POOL)}." if POOL in known else ""
        raise InputError(
            f"Column {quote(name)} holds {_quoted(unknown.categories)}, which the model does not "
            f"know. It takes {_quoted(known)}.{pool} Rename values with `levels`, or list them "
            "under `missing`."
        )
    if absent := [level for level in known[1:] if not (values == level).any()]:
        raise _unmatched(name, absent, unknown)
    values, _ = with_reference(name, values, unknown)
    if patients_by_level(unknown, groups).sum() < min_cell:
        return values
    return values.rename_categories({UNNAMED: unknown.categories[0]})


def with_reference(
    name: str, values: pd.Categorical, unknown: pd.Categorical
) -> tuple[pd.Categorical, list[str]]:
    """The column with its one unknown value as the `UNNAMED` level, and a note that says so."""
    others, named = list(unknown.categories), list(values.categories[1:])
    if not others:
        return values, []
    if values.isna().all() and (len(others) > 1 or _may_stand_for(others[0], named)):
        raise _unmatched(name, named, unknown)
    if len(others) > 1:
        raise InputError(
            f"Column {quote(name)} holds {_quoted(others)}, and the model names only "
            f"{_quoted(named)}. Give each reference level a term with `coefficient: 0`. Rename any "
            "other value with `levels`, or list it under `missing`."
        )
    filled = values.copy()
    filled[unknown.notna()] = UNNAMED
    return filled, [f"In {quote(name)}, {quote(others[0])} is taken as the reference level."]


def _may_stand_for(value: str, named: list[str]) -> bool:
    """Whether a value could be a code for one of these levels, or short for one."""
    key, keys = level_key(value), [level_key(level) for level in named]
    if key.isdigit():
        return not all(each.isdigit() for each in keys)
    return any(each.startswith(key) or key.startswith(each) for each in keys)


def _unmatched(name: str, absent: list[str], unknown: pd.Categorical) -> InputError:
    return InputError(
        f"The model has a term for {_quoted(absent)} in {quote(name)}, which no patient has. The "
        f"column holds {_quoted(unknown.categories)}. Rename values with `levels` or, if they are "
        "right, give the reference level a term with `coefficient: 0`."
    )


def _quoted(levels: pd.Index | list[str]) -> str:
    return listing([quote(level) for level in levels], 20)
