"""How alike some groups of patients are, by standardised differences."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from survutil.data.cohort import Cohort
from survutil.data.outcome import clusters
from survutil.evaluation.group_outcomes import parts
from survutil.evaluation.groups import levels

UNEVEN = 0.1


@dataclass(frozen=True)
class Balance:
    """`cohort` has the rows described, and `parts` divides them. With `overlap`, a patient can be
    in several parts."""

    differences: pd.Series
    uneven: list[str]
    parts: dict[str, Cohort]
    overlap: bool
    group: str
    cohort: Cohort


def balance(cohort: Cohort, group: str) -> Balance:
    """Table 1: the other predictors in each level of `group`, and how far they differ.

    `differences` has each predictor's standardised difference: the gap in means over the pooled
    standard deviation, or for a category Yang and Dalton's distance. With several groups it is
    the largest between any two. Those over 0.1 are `uneven`. Gaps are left out. Where rows are
    intervals, a patient is described on first entering each group.

    >>> su.number(su.balance(rossi, "fin").differences["age"])
    '0.12'
    """
    firsts, overlap = cohort, False
    if cohort.groups is not None and clusters(cohort.y, cohort.groups, cohort.entry) is None:
        keys = pd.DataFrame({"patient": cohort.groups, "group": levels(cohort, group).codes})
        by_entry = keys.iloc[np.argsort(np.asarray(cohort.entry), kind="stable")]
        firsts = cohort.take(np.sort(by_entry.drop_duplicates().index))
        overlap = firsts.n > cohort.patients
    others = replace(firsts, X=firsts.X.drop(columns=group))
    described = parts(others, levels(cohort, group, firsts.X[group]))
    found = {name: _largest(others.X[name], described) for name in others.predictors}
    differences = pd.Series(found, dtype=float)
    uneven = list(differences.index[differences > UNEVEN])
    return Balance(differences, uneven, described, overlap, group, others)


def _largest(column: pd.Series, described: dict[str, Cohort]) -> float:
    kinds = column.dropna().unique()
    counted = column.dtype == "category" or len(kinds) == 2
    columns = [part.X[column.name].dropna() for part in described.values()]
    moments = [
        _shares(each, kinds) if counted else (np.array([each.mean()]), np.array([[each.var()]]))
        for each in columns
        if len(each) > 1
    ]
    return max((_distance(*one, *two) for one, two in combinations(moments, 2)), default=np.nan)


def _shares(column: pd.Series, kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    shares = column.value_counts(normalize=True).reindex(kinds, fill_value=0).to_numpy()
    return shares, np.diag(shares) - np.outer(shares, shares)


def _distance(
    mean: np.ndarray, spread: np.ndarray, other_mean: np.ndarray, other_spread: np.ndarray
) -> float:
    """Infinite if the groups differ in a way in which neither of them varies."""
    gap, pooled = mean - other_mean, (spread + other_spread) / 2
    solved = np.linalg.pinv(pooled, 1e-12, hermitian=True) @ gap
    if not np.allclose(pooled @ solved, gap, atol=1e-9 * np.abs(mean).max()):
        return np.inf
    return float(np.sqrt(max(gap @ solved, 0.0)))
