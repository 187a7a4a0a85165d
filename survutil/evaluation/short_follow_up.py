"""The kinds of patient to whom a model may give no risk, since they were not followed so long."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from survutil.data.cohort import Cohort
from survutil.evaluation.censoring_groups import Group, Side, binned, followed_alike
from survutil.evaluation.follow_up import well_followed
from survutil.evaluation.groups import FEW_VALUES

# No weight is estimated here, so a group may be smaller than those in which models are scored.
FEWEST_OF_A_KIND = 10


class Kind(NamedTuple):
    """Those who are on each of `sides` get no risk by `horizon`, or by any later one."""

    horizon: float
    sides: tuple[Side, ...]


def short_follow_up(cohort: Cohort, horizons: Sequence[float], past: np.ndarray) -> Iterator[Kind]:
    """Divide the cohort by its predictors as `FollowUp` does, and give the groups that fall short.

    `past`, of shape (n, horizons), marks the rows that already have no risk, for their stratum.
    """
    columns = {str(name): binned(column) for name, column in cohort.X.items()}
    fewest, known = max(FEWEST_OF_A_KIND, cohort.min_cell), np.zeros(cohort.n, bool)
    counted = _one_row_each(cohort)
    for horizon, withheld in zip(horizons, past.T, strict=True):
        if not len(rows := np.flatnonzero(counted & ~withheld)):
            return
        groups, _ = followed_alike(cohort.y, horizon, columns, rows, fewest)
        kept = well_followed(cohort.y, horizon, [group.rows for group in groups])
        followed = np.zeros(cohort.n, bool)
        for group in compress(groups, kept):
            followed[group.rows] = True
        for group, enough in zip(groups, kept, strict=True):
            if enough or not any(kept) or _flanked(group, followed, cohort.X):
                continue
            if not known[group.rows].all():
                known[group.rows] = True
                yield Kind(horizon, group.sides)


def _flanked(group: Group, followed: np.ndarray, X: pd.DataFrame) -> bool:
    """Whether the group is a slice of some measurement, with `followed` rows below and above it.

    The model's risk there lies between risks that were seen, so it is not a guess.
    """
    flanks = set()
    for name, rows, others in group.sides:
        column = X[name]
        if is_numeric_dtype(column) and column.nunique() > FEW_VALUES:
            values = column.iloc[others[followed[others]]].dropna()
            if len(values) and column.iloc[rows].notna().any():
                flanks.add((name, values.min() > column.iloc[rows].max()))
    return any((name, not above) in flanks for name, above in flanks)


def _one_row_each(cohort: Cohort) -> np.ndarray:
    """A patient's rows are censored together, and would make a chance pattern look certain.

    The row is drawn, since the first in a cohort's order is the first to end.
    """
    if cohort.groups is None:
        return np.ones(cohort.n, bool)
    order = np.random.default_rng(0).permutation(cohort.n)
    return np.isin(
        np.arange(cohort.n), order[np.unique(cohort.groups[order], return_index=True)[1]]
    )
