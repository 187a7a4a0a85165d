"""Gaps filled from a patient's other predictors, without the outcome."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from survutil.models.conditioning import tamed

MOST_ROWS = 10_000
MOST_TERMS = 300
ROUNDS = 30
# A term that differs from its median in fewer rows than this says nothing reliable about the
# others, and its mean would give away a small count.
FEWEST_VARYING = 20


class Filler(NamedTuple):
    """The best linear guess at a patient's missing terms, given those that are known.

    Row j of `weights` (p, p) regresses term j on all the others, each less its `mean` (p,). Where
    several terms are missing, their equations are solved together.
    """

    mean: np.ndarray
    weights: np.ndarray

    @classmethod
    def fixed(cls, values: np.ndarray) -> "Filler":
        """One value for each term's gaps, whatever else is known."""
        return cls(values.astype(float), np.zeros((len(values), len(values))))

    def fill(self, Z: np.ndarray) -> np.ndarray:
        """`Z` (n, p) with each NaN replaced."""
        gaps, filled = np.isnan(Z), Z.copy()
        if not self.weights.any():
            return np.where(gaps, self.mean, Z)
        pull = np.where(gaps, 0.0, Z - self.mean) @ self.weights.T
        for rows, terms in _batches(gaps):
            system = np.eye(terms.shape[1]) - self.weights[terms[:, :, None], terms[:, None]]
            shift = np.linalg.solve(system, pull[rows, terms][..., None])[..., 0]
            filled[rows, terms] = self.mean[terms] + shift
        return filled


def learn_filler(Z: np.ndarray, usual: np.ndarray) -> Filler:
    """Learn from rows with NaN for gaps.

    A term that hardly varies is given its `usual` value, as all are if there are very many.
    """
    varies = (np.abs(Z - usual) > 0).sum(axis=0) >= FEWEST_VARYING
    mean, weights = Filler.fixed(usual)
    if 0 < varies.sum() <= MOST_TERMS:
        known = np.column_stack([tamed(column) for column in Z[:, varies].T])
        centre, spread = np.nanmean(known, axis=0), np.nanstd(known, axis=0)
        spread[spread == 0] = 1.0
        standard = _expect_and_maximise((known - centre) / spread)
        mean[varies] = centre + spread * standard.mean
        weights[np.ix_(varies, varies)] = standard.weights * spread[:, None] / spread
    return Filler(mean, weights)


def _expect_and_maximise(Z: np.ndarray) -> Filler:
    """The EM estimate of a normal mean and covariance, with a ridge that fades as rows grow."""
    (n, p), gaps = Z.shape, np.isnan(Z)
    filled, doubt = np.where(gaps, 0.0, Z), np.diag(gaps.sum(axis=0).astype(float))
    for _ in range(ROUNDS):
        mean = filled.mean(axis=0)
        precision = np.linalg.inv(((filled - mean).T @ (filled - mean) + doubt + p * np.eye(p)) / n)
        filler = Filler(mean, np.eye(p) - precision / np.diag(precision)[:, None])
        before, filled, doubt = filled, filler.fill(Z), np.zeros((p, p))
        if np.abs(filled - before).max() < 0.01:
            break
        for _, terms in _batches(gaps):
            block = terms[:, :, None], terms[:, None]
            np.add.at(doubt, block, np.linalg.inv(precision[block]))
    return filler


def _batches(gaps: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Rows (r, 1) with the same number k of gaps, and their missing terms (r, k)."""
    counts = gaps.sum(axis=1)
    for count in np.unique(counts[counts > 0]):
        alike = np.flatnonzero(counts == count)
        for rows in np.array_split(alike, 1 + len(alike) * count**2 // 2**22):
            yield rows[:, None], np.nonzero(gaps[rows])[1].reshape(-1, count)
