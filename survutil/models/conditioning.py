"""Which combinations of a design's columns the data can speak of, whatever their units."""

from typing import NamedTuple

import numpy as np

from survutil.models.likelihood import RiskSets, evaluate

# A row further out than this many typical deviations counts as if it were no further.
FAR = 30.0
# A column is redundant if the earlier ones leave less than this share of it unexplained.
REDUNDANT = 1e-11
# A value is wild if it lies beyond all the others by this many times their whole range.
GAP = 2.0
MOST_WILD = 0.05


class Basis(NamedTuple):
    """`Z @ turn` has no redundant column, and an information of about the identity.

    `constant` (p,) marks columns that never differ within a risk set. `tangled` (p,) marks those,
    and every column that is a combination of others.
    """

    turn: np.ndarray
    constant: np.ndarray
    tangled: np.ndarray


def typical_deviation(deviations: np.ndarray) -> np.ndarray:
    """Each column's median absolute value, zeros apart: 1 for an indicator, however rare."""
    return np.array(
        [np.median(each[each > 0]) if each.any() else 1.0 for each in np.abs(deviations).T]
    )


def find_basis(Z: np.ndarray, sets: RiskSets) -> Basis:
    """`Z` is sorted, and in typical deviations from the median. Earlier columns are kept first."""
    damping = -2 * np.log(np.maximum(np.abs(Z).max(axis=1) / FAR, 1.0))
    _, expected, means, _ = evaluate(damping, Z, sets.rows, sets.efron, np.ones(len(Z)))
    information = (Z.T * expected) @ Z - means.T @ means
    noise = REDUNDANT * (np.abs(expected) @ Z**2)
    constant = np.diag(information) <= noise
    tangled, turn = constant.copy(), np.zeros((Z.shape[1], 0))
    for column in np.flatnonzero(~constant):
        # Gram and Schmidt's step: what is left of this column, as a combination of all.
        left = -turn @ (information[column] @ turn)
        left[column] += 1
        size = left @ information @ left
        if size > left**2 @ noise:
            turn = np.column_stack([turn, left / np.sqrt(size)])
        else:
            share = left**2 * np.diag(information)
            tangled |= share > 1e-8 * share[column]
    return Basis(turn, constant, tangled)


def wild(x: np.ndarray) -> np.ndarray:
    """Mark the few values that lie far beyond all the others, as a typo or a missing code does."""
    values, counts = np.unique(x[~np.isnan(x)], return_counts=True)
    most = max(MOST_WILD * counts.sum(), 1)
    low = np.searchsorted(counts.cumsum(), most, side="right")
    high = len(values) - 1 - np.searchsorted(counts[::-1].cumsum(), most, side="right")
    if high <= low:
        return np.zeros(len(x), bool)
    gaps = np.diff(values)
    above = np.flatnonzero(gaps[high:] > GAP * (values[high:-1] - values[low]))
    below = np.flatnonzero(gaps[:low] > GAP * (values[high] - values[1 : low + 1]))
    top = values[high + above[0]] if len(above) else np.inf
    bottom = values[below[-1] + 1] if len(below) else -np.inf
    return (x > top) | (x < bottom)


def tamed(x: np.ndarray) -> np.ndarray:
    """The column with its wild values drawn in to the range of the others."""
    far = wild(x)
    return np.clip(x, np.nanmin(x[~far]), np.nanmax(x[~far])) if far.any() else x
