"""Dividing patients into groups, and testing whether the groups' outcomes differ."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from survutil.data.cohort import Cohort
from survutil.data.outcome import as_outcome, clusters
from survutil.data.reading.levels import patients_by_level
from survutil.evaluation.incidence import at_risk
from survutil.models.likelihood import RiskSets, score_residuals
from survutil.models.linear_fit import ChiSquare

FEW_VALUES = 5
FEWEST_IN_SUBGROUP = 10


def log_rank(
    y: np.ndarray,
    groups: ArrayLike,
    patients: np.ndarray | None = None,
    entry: np.ndarray | None = None,
) -> ChiSquare:
    """The log-rank test across the groups that have patients. Rows with no group are left out.

    The result has `statistic`, `df` and `p`. A competing event counts as censoring. Given each
    row's patient, the variance is clustered, as in the robust score test of R's `coxph`. Given
    `entry`, each row is at risk only after that time. All go row for row with `y`, by position.

    >>> su.p_value(su.log_rank(rossi.y, rossi.X["fin"]).p)
    'p = 0.050'
    """
    y, present = as_outcome(y), pd.Categorical(groups).remove_unused_categories()
    known, count = present.codes >= 0, len(present.categories)
    patients, entry = clusters(y, patients, entry), np.zeros(len(y)) if entry is None else entry
    y, codes, entry = y[known], present.codes[known], entry[known]
    times, deaths = np.unique(y["time"][y["event"]], return_counts=True)
    if count < 2 or not len(times):
        return ChiSquare(np.nan, 0)
    members = codes[:, None] == np.arange(count)
    followed = np.column_stack([at_risk(y[rows], times, entry[rows]) for rows in members.T])
    total = followed.sum(axis=1)
    share, spread = followed / total[:, None], deaths * (total - deaths) / np.maximum(total - 1, 1)
    excess = np.bincount(codes, y["event"]) - deaths @ share
    variance = np.diag(spread @ share) - (share.T * spread) @ share
    if patients is not None:
        sets = RiskSets(y, entry=entry)
        variance = _clustered_variance(sets, members.astype(float), patients[known])
    statistic = excess[1:] @ np.linalg.pinv(variance[1:, 1:]) @ excess[1:]
    return ChiSquare(float(statistic), count - 1)


def _clustered_variance(sets: RiskSets, Z: np.ndarray, patients: np.ndarray) -> np.ndarray:
    null, ones = np.zeros(Z.shape[1]), np.ones(len(sets.order))
    residuals = score_residuals(null, Z[sets.order], sets.rows, sets.efron, ones)
    shares = pd.DataFrame(residuals).groupby(patients[sets.order]).sum().to_numpy()
    return shares.T @ shares


def levels(cohort: Cohort, name: str, values: pd.Series | None = None) -> pd.Categorical:
    """A column as groups: its levels, its few numbers, or else two halves about the median.

    `values` are grouped in place of the column's own. In the book's own data, a labelled 0/1 column
    reads "no" and "yes"; a user's could as well be a sex, and keeps its codes.
    A number that fewer than `min_cell` patients have is not named, and joins its neighbour.

    >>> list(su.levels(rossi, "age").categories)
    ['up to 23', 'over 23']
    """
    column = cohort.X[name] if name in cohort.X or cohort.extra is None else cohort.extra[name]
    values = column if values is None else values
    if column.dtype == "category":
        return pd.Categorical(values, column.cat.categories)
    if column.nunique() <= FEW_VALUES:
        patients = patients_by_level(pd.Categorical(column), cohort.groups)
        known, common = np.unique(column.dropna()), (patients >= cohort.min_cell).to_numpy()
        if common.all():
            flag = cohort.source.kind != "user" and name in cohort.labels and set(known) == {0, 1}
            words = ["no", "yes"] if flag else [f"{value:.10g}" for value in known]
            return pd.Categorical(values, known).rename_categories(words)
        if common.sum() > 1:
            return _bands(values, known, known[common])
    cut = _middle(column)
    codes = np.where(values.isna(), -1, values > cut)
    return pd.Categorical.from_codes(codes, [f"up to {cut:.10g}", f"over {cut:.10g}"])


def _bands(values: pd.Series, known: np.ndarray, common: np.ndarray) -> pd.Categorical:
    """A group from each common number up to the next. The first also takes any below it."""
    words = []
    for value, following in zip(common, [*common[1:], np.inf], strict=True):
        below = value == common[0] and known[0] < value
        if not ((known > value) & (known < following)).any():
            words.append(f"up to {value:.10g}" if below else f"{value:.10g}")
        elif following == np.inf:
            words.append(f"{value:.10g} or more")
        else:
            words.append(f"{'' if below else f'{value:.10g} to '}under {following:.10g}")
    codes = np.searchsorted(common[1:], values, side="right")
    return pd.Categorical.from_codes(np.where(values.isna(), -1, codes), words)


def _middle(column: pd.Series) -> float:
    """The median, to three digits or as many more as its spread needs, and below the top value."""
    low, median, high = column.quantile([0.25, 0.5, 0.75])
    if median == column.max():
        return float(column[column < median].max())
    size = min(abs(median) or np.inf, 10 * (high - low or np.ptp(column.dropna())))
    return round(float(median), 2 - int(np.floor(np.log10(size))))


def subgroup_masks(cohort: Cohort, columns: Sequence[str]) -> dict[str, np.ndarray]:
    """A mask for each level of each column that has enough events."""
    masks = {
        f"{cohort.label(name)}: {level}": np.asarray(split == level)
        for name in columns
        for split in [levels(cohort, name)]
        for level in split.categories
    }
    needed = max(FEWEST_IN_SUBGROUP, cohort.min_cell)
    return {name: mask for name, mask in masks.items() if cohort.y["event"][mask].sum() >= needed}
