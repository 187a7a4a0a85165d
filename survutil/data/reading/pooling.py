"""No level and no effect rests on fewer than `min_cell` patients.

This is the part of the rule in `report/privacy.py` that must be applied before any model is fitted.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from survutil.data.reading.levels import POOL, patients_by_level, relabel
from survutil.data.reading.words import find_value, level_key, listing, quote
from survutil.errors import InputError

_FIRST_LOOK = 1000


class Arranged(NamedTuple):
    """`pooled` gives each rare level the one that it became."""

    values: pd.Categorical
    pooled: dict[str, str]
    notes: list[str]


def arrange(
    name: str,
    values: pd.Categorical,
    groups: np.ndarray | None,
    min_cell: int,
    reference: str | None = None,
) -> Arranged:
    """Pool the rare levels, last, and put the reference first.

    A pool that is still too small joins the commonest level, which it dilutes least.
    """
    patients = patients_by_level(values, groups)
    rare = [level for level in values.categories if patients[level] < min_cell]
    levels = [level for level in values.categories if level not in rare]
    if len(rare) > 1 and not levels:
        raise InputError(
            f"Every level of {quote(name)} has fewer than {min_cell} patients "
            "(`min_cell`), so none can be shown. Leave it out, or group its values."
        )
    if reference is not None:
        first = _reference(name, reference, levels, rare, min_cell)
        levels.sort(key=lambda level: level != first)
    home = POOL
    if rare and POOL not in levels:
        if levels and _patients(values.isin(rare), groups) < min_cell:
            home = patients.idxmax()
        else:
            levels.append(POOL)
    new = [home if level in rare else level for level in values.categories]
    note = f"In {name}, any level with fewer than {min_cell} patients is counted as {quote(home)}."
    notes = [note] if rare and len(levels) > 1 else []
    return Arranged(relabel(values, new, levels), dict.fromkeys(rare, home), notes)


def without_rare_effects(
    X: pd.DataFrame, pooled: Collection[str], groups: np.ndarray | None, min_cell: int
) -> tuple[pd.DataFrame, list[str]]:
    """Leave out, with a note, each predictor whose effect would rest on a few patients.

    `pooled` names the categories that had rare levels.
    """
    alike = [name for name in pooled if name in X and X[name].nunique() == 1]
    alike += _nearly_constant(X, groups, min_cell)
    if not alike:
        return X, []
    names = listing([quote(name) for name in alike])
    finding = f"Fewer than {min_cell} patients differ from the rest in {names}"
    if len(alike) == X.shape[1]:
        raise InputError(f"{finding}, so no effect can be shown. `min_cell` sets that limit.")
    subject = "that predictor is" if len(alike) == 1 else "those predictors are"
    note = f"{finding}. An effect would rest on them alone, so {subject} left out."
    return X.drop(columns=alike), [note]


def _nearly_constant(X: pd.DataFrame, groups: np.ndarray | None, min_cell: int) -> list[str]:
    """The numbers in which some patients, but fewer than `min_cell`, differ from all the rest."""
    first = X.head(_FIRST_LOOK).select_dtypes("number")
    if groups is not None:
        first = first[~pd.Index(groups[:_FIRST_LOOK]).duplicated()]
    changes = (np.diff(np.sort(first.to_numpy(), axis=0), axis=0) > 0).sum(axis=0)
    found = []
    for name in first.columns[changes < min_cell]:
        usual = X[name] == X[name].mode().min()
        others = _patients((X[name].notna() & ~usual).to_numpy(), groups)
        if 0 < others < min_cell <= _patients(usual.to_numpy(), groups):
            found.append(name)
    return found


def _patients(rows: np.ndarray, groups: np.ndarray | None) -> int:
    return int(rows.sum()) if groups is None else len(np.unique(groups[rows]))


def _reference(name: str, typed: str, levels: list[str], rare: list[str], min_cell: int) -> str:
    by_key = {level_key(level): level for level in levels}
    if (key := find_value(typed, by_key)) is not None:
        return by_key[key]
    is_rare = find_value(typed, map(level_key, rare)) is not None
    problem = f"has fewer than {min_cell} patients" if is_rare else "is not among its levels"
    raise InputError(
        f"The `reference` for {quote(name)}, {quote(typed)}, {problem}. "
        f"The choices are {listing([quote(level) for level in levels], 20) or 'none'}."
    )
