"""Estimates with 95% intervals, and the range that a further repeat should fall in."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from survutil.models.effects import Z95

ORDER_STATISTICS_FROM = 199


class Estimate(NamedTuple):
    """A value with its 95% interval. What cannot be estimated is NaN.

    >>> su.number(su.Estimate(0.0, -0.1, 0.1).exp())
    '1.00 (0.90 to 1.11)'
    """

    value: float
    low: float
    high: float

    def exp(self) -> "Estimate":
        return Estimate(*np.exp(self).tolist())

    def clipped(self, low: float, high: float) -> "Estimate":
        return Estimate(*np.clip(self, low, high).tolist())


NOT_ESTIMABLE = Estimate(np.nan, np.nan, np.nan)


def around(value: float, se: float, df: float = np.inf) -> Estimate:
    margin = se * (Z95 if np.isinf(df) else stdtrit(df, 0.975))
    return Estimate(float(value), float(value - margin), float(value + margin))


def standard_error(moves: np.ndarray, patient: np.ndarray | None = None) -> float:
    """From how far each row moves an estimate. Rows with one `patient` code move it together."""
    return float(np.linalg.norm(moves if patient is None else np.bincount(patient, moves)))


def over_folds(
    scores: np.ndarray, test_to_train: float, repeat: np.ndarray | None = None
) -> Estimate:
    """The mean of fold scores. Those that are NaN are left out; the caller reports how many.

    Folds share training rows, so more of them do not shrink the interval towards nothing.
    `repeat` numbers the k-fold division of the cohort that each score belongs to. With several,
    the variance is that of one division's mean (Bayle et al., 2020), plus `unseen_variance` and
    the luck of the divisions. Any other design gets Nadeau and Bengio's more cautious t.
    """
    scored = np.isfinite(scores)
    known, n = scores[scored], int(scored.sum())
    if n < 2:
        return NOT_ESTIMABLE
    number = np.zeros(n, int) if repeat is None else pd.factorize(repeat[scored])[0]
    means = np.bincount(number, known) / np.bincount(number)
    repeats = len(means)
    if not 1 < repeats < n:
        return around(known.mean(), known.std(ddof=1) * np.sqrt(1 / n + test_to_train), n - 1)
    within = np.sum((known - means[number]) ** 2) / (n - repeats)
    between = unseen_variance(means, test_to_train) + means.var(ddof=1) / repeats
    return around(known.mean(), np.sqrt(within * repeats / n + between), n - repeats)


def unseen_variance(by_repeat: np.ndarray, test_to_train: float) -> float:
    """What the variance of a cross-validated estimate has beyond that of its held-out scores.

    Two patients affect it twice, as each helps to train the model that scores the other. The
    held-out scores show only one of the two, which matters when the model is mostly noise. Such
    pairs are also all that makes repeats differ: one pair in k shares a fold, so their whole
    variance is k - 1 times that between the repeats' estimates, and half of it is unseen.
    """
    return float(by_repeat.var(ddof=1) / (2 * test_to_train)) if len(by_repeat) > 1 else 0.0


def middle(repeats: np.ndarray) -> Estimate:
    """The mean of some repeats, and the range of the middle 95% of them."""
    known = np.asarray(repeats, float)[np.isfinite(repeats)]
    if not len(known):
        return NOT_ESTIMABLE
    return Estimate(float(known.mean()), *np.quantile(known, [0.025, 0.975]).tolist())


def prediction_range(repeats: np.ndarray) -> tuple[float, float]:
    """Where one more repeat falls 99 times in 100.

    From 199 repeats up this uses order statistics, which assume nothing about the shape.
    Fewer cannot reach 99% that way, so they get Student's prediction interval.
    """
    n = len(repeats)
    if n >= ORDER_STATISTICS_FROM:
        ordered, rank = np.sort(repeats), (n + 1) // 200
        return float(ordered[rank - 1]), float(ordered[-rank])
    margin = stdtrit(n - 1, 0.995) * repeats.std(ddof=1) * np.sqrt(1 + 1 / n)
    return float(repeats.mean() - margin), float(repeats.mean() + margin)
