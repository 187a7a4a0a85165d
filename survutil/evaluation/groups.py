"""Dividing patients into groups, and testing whether the groups' outcomes differ."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from survutil.data.cohort import Cohort
from survutil.models.cox import ChiSquare

FEW_VALUES = 5


def log_rank(y: np.ndarray, groups: ArrayLike) -> ChiSquare:
    """The log-rank test across the groups that have patients. Rows with no group are left out.

    The result has `statistic`, `df` and `p`. A competing event counts as censoring.

    >>> su.p_value(su.log_rank(rossi.y, rossi.X["fin"]).p)
    'p = 0.050'
    """
    present = pd.Categorical(groups).remove_unused_categories()
    y, codes, count = (
        y[present.codes >= 0],
        present.codes[present.codes >= 0],
        len(present.categories),
    )
    times = np.unique(y["time"][y["event"]])
    if count < 2 or not len(times):
        return ChiSquare(np.nan, 0)
    step = np.searchsorted(times, y["time"], side="right")
    leaving = np.bincount(step * count + codes, minlength=(len(times) + 1) * count)
    at_risk = leaving.reshape(-1, count)[::-1].cumsum(axis=0)[::-1][1:]
    deaths, total = np.bincount(step[y["event"]])[1:], at_risk.sum(axis=1)
    share, spread = at_risk / total[:, None], deaths * (total - deaths) / np.maximum(total - 1, 1)
    excess = np.bincount(codes, y["event"]) - deaths @ share
    variance = np.diag(spread @ share) - (share.T * spread) @ share
    statistic = excess[1:] @ np.linalg.pinv(variance[1:, 1:]) @ excess[1:]
    return ChiSquare(float(statistic), count - 1)


def levels(cohort: Cohort, name: str, values: pd.Series | None = None) -> pd.Categorical:
    """A column as groups: its levels, its few numbers, or else two halves about the median.

    `values` are grouped in place of the column's own. A labelled 0/1 column reads "no" and "yes".

    >>> list(su.levels(rossi, "age").categories)
    ['up to 23', 'over 23']
    """
    column = cohort.X[name] if name in cohort.X or cohort.extra is None else cohort.extra[name]
    values = column if values is None else values
    if column.dtype == "category":
        return pd.Categorical(values, column.cat.categories)
    if column.nunique() <= FEW_VALUES:
        known = np.unique(column.dropna())
        flag = name in cohort.labels and set(known) == {0, 1}
        words = ["no", "yes"] if flag else [f"{value:.10g}" for value in known]
        return pd.Categorical(values, known).rename_categories(words)
    cut = float(f"{column.median():.3g}")
    codes = np.where(values.isna(), -1, values > cut)
    return pd.Categorical.from_codes(codes, [f"up to {cut:g}", f"over {cut:g}"])


def subgroup_masks(
    cohort: Cohort, columns: Sequence[str], fewest: int = 10
) -> dict[str, np.ndarray]:
    """A mask for each level of each column that has at least `fewest` events."""
    masks = {
        f"{cohort.label(name)}: {level}": np.asarray(split == level)
        for name in columns
        for split in [levels(cohort, name)]
        for level in split.categories
    }
    needed = max(fewest, cohort.min_cell)
    return {name: mask for name, mask in masks.items() if cohort.y["event"][mask].sum() >= needed}
