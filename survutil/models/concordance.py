"""The share of comparable pairs that a risk score puts in the right order, in O(n log n).

Models tune by it, which is why it sits here and not among the other metrics.

A pair is comparable if one patient had the event while the other was still followed (censoring
at the same time counts as later) or had already had a competing event. Tied scores count half.
"""

import numpy as np
from numba import njit

from survutil.data.outcome import as_outcome


def harrell_c(y: np.ndarray, risk: np.ndarray) -> float:
    """Harrell's C, where a higher score is worse; NaN if a score is NaN, or no pair is comparable.

    `y` and `risk` go row for row, by position. Censoring at the time of an event counts as later,
    and tied scores count half.

    >>> su.harrell_c(su.outcome([1, 2, 3], [True, True, False]), np.array([0.9, 0.5, 0.5]))
    0.8333333333333334
    """
    y = as_outcome(y)
    if np.isnan(risk).any():
        return np.nan
    order, ranks = follow_up_order(y), dense_ranks(risk)
    sums = lower_among_earlier(-order, ranks, np.ones(len(y)))
    if y["competing"].any():
        sums += lower_among_earlier(order, ranks, y["competing"].astype(float))
    right, pairs = sums[:, y["event"]].sum(axis=1)
    return float(right / pairs) if pairs else np.nan


def harrell_se(y: np.ndarray, risk: np.ndarray) -> float:
    """The infinitesimal-jackknife standard error of Harrell's C, as in R's `concordance`."""
    order, ranks, event = follow_up_order(y), dense_ranks(risk), y["event"].astype(float)
    order[y["competing"]] = order.max() + 1
    as_case = lower_among_earlier(-order, ranks, np.ones(len(y))) * event
    right, pairs = as_case + lower_among_earlier(order, ranks.max() - ranks, event)
    return float(np.linalg.norm(right - right.sum() / pairs.sum() * pairs) / as_case[1].sum())


def dense_ranks(values: np.ndarray) -> np.ndarray:
    return np.unique(values, return_inverse=True)[1]


def follow_up_order(y: np.ndarray) -> np.ndarray:
    """Integers that order the rows by time, with events before the others of their time."""
    return 2 * dense_ranks(y["time"]) + ~y["event"]


@njit(cache=True)
def lower_among_earlier(order: np.ndarray, ranks: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """For each row, over the rows strictly earlier in `order`: the weight with a lower rank
    (equal ranks count half), and the whole weight. Shape (2, n). Uses a Fenwick tree."""
    rows = np.argsort(order)
    tree, equal = np.zeros(ranks.max() + 2), np.zeros(ranks.max() + 1)
    result, total, added = np.empty((2, len(rows))), 0.0, 0
    for row in rows:
        while order[rows[added]] < order[row]:
            earlier = rows[added]
            node = ranks[earlier] + 1
            while node < len(tree):
                tree[node] += weight[earlier]
                node += node & -node
            equal[ranks[earlier]] += weight[earlier]
            total, added = total + weight[earlier], added + 1
        lower, node = equal[ranks[row]] / 2, ranks[row]
        while node:
            lower += tree[node]
            node -= node & -node
        result[0, row], result[1, row] = lower, total
    return result
