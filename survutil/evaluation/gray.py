"""Gray's (1988) test that groups share one cumulative incidence."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from survutil.models.linear_fit import ChiSquare


def gray_test(y: np.ndarray, groups: ArrayLike) -> ChiSquare:
    """Do the groups differ in their risk of the event, when another event can come first?

    It is the test of R's `cmprsk::cuminc`, ties included. Rows with no group are left out, and
    every row must be followed from time 0. The result has `statistic`, `df` and `p`.

    >>> y = su.outcome(range(1, 9), [1, 1, 0, 1, 0, 0, 1, 0], competing=[0, 0, 1, 0, 1, 0, 0, 0])
    >>> su.gray_test(y, list("aaaabbbb")).df
    1
    """
    present = pd.Categorical(groups).remove_unused_categories()
    known, count = present.codes >= 0, len(present.categories)
    if count < 2 or not y["event"][known].any():
        return ChiSquare(np.nan, 0)
    score, variance = _score(*_tallies(y[known], present.codes[known], count))
    statistic = score[1:] @ np.linalg.pinv(variance[1:, 1:]) @ score[1:]
    return ChiSquare(float(statistic), count - 1)


def _tallies(y: np.ndarray, codes: np.ndarray, count: int) -> list[np.ndarray]:
    """Those at risk, the events and the competing events: each (times of either event, groups)."""
    times = np.unique(y["time"][y["event"] | y["competing"]])
    cell = np.searchsorted(times, y["time"], side="right") * count + codes
    leaving, events, others = (
        np.bincount(cell, weights, (len(times) + 1) * count).reshape(-1, count)[1:]
        for weights in (None, y["event"], y["competing"])
    )
    return [leaving[::-1].cumsum(axis=0)[::-1], events, others]


def _score(n: np.ndarray, events: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each group's excess of events, and the covariance of those under the null hypothesis."""
    free = np.cumprod(1 - _over(events + others, n), axis=0)
    free_before = np.vstack([np.ones(n.shape[1]), free[:-1]])
    rises = free_before * _over(events, n)
    # How many of a group would be followed had there been no events, and how many not yet had ours.
    followed = _over(n, free_before)
    exposed = followed * (1 - rises.cumsum(axis=0) + rises)
    total, everyone = events.sum(axis=1, keepdims=True), followed.sum(axis=1, keepdims=True)
    score = (events - total * _over(exposed, exposed.sum(axis=1, keepdims=True))).sum(axis=0)

    rise = total / everyone
    spared = 1 - np.cumsum(rise, axis=0)
    hazard, odds = _over(rise, spared + rise), _over(spared, free)
    untied = 1 - _over(total - 1, everyone * free_before - 1)
    event_noise = untied * _over(rise, followed)
    other_noise = (1 - _over(others - 1, n - 1)) * _over(others, followed**2)
    variance = np.zeros((n.shape[1], n.shape[1]))
    for group, own in enumerate(np.eye(n.shape[1])):
        # An event in this group moves every score at once, and later through the risk sets.
        at = [group]
        now = followed[:, at] * (own - followed / everyone)
        later = (now * hazard).sum(axis=0) - (now * hazard).cumsum(axis=0)
        by_event, by_other = now + (1 - odds[:, at]) * later, odds[:, at] * later
        variance += (by_event * event_noise[:, at]).T @ by_event
        variance += (by_other * other_noise[:, at]).T @ by_other
    return score, variance


def _over(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """A ratio, or 0 where a group has nobody left."""
    return top / np.where(bottom == 0, np.inf, bottom)
