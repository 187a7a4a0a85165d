"""The kinds of patient to whom a model may give no risk, since they were not followed so long."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from survutil.data.cohort import Cohort
from survutil.evaluation.censoring_groups import Side, binned, followed_alike
from survutil.evaluation.follow_up import well_followed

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
        for group, enough in zip(groups, kept, strict=True):
            if any(kept) and not enough and not known[group.rows].all():
                known[group.rows] = True
                yield Kind(horizon, group.sides)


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
