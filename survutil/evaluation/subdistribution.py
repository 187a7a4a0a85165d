"""Fine and Gray's (1999) regression, by running sums: one sort, and then linear time."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from survutil.evaluation.incidence import tally
from survutil.models.cox_fit import LinearFit

# A term has no estimate if the others, or the climb to infinity, inflate its variance this much.
INFLATED = 1e7


class Sums(NamedTuple):
    """A stratum at given coefficients. Column 0 of `lingering` is the weights' own sum."""

    value: float
    weight: np.ndarray
    hazard: np.ndarray
    means: np.ndarray
    lingering: np.ndarray


class Stratum:
    """Rows in order of time. One with a competing event stays at risk afterwards, weighted by
    the chance that it would still be followed."""

    def __init__(self, Z: np.ndarray, y: np.ndarray, rows: np.ndarray) -> None:
        self.rows = rows[np.argsort(y["time"][rows], kind="stable")]
        self.Z, self.y = Z[self.rows], y[self.rows]
        self.counts = counts = tally(self.y)
        self.step = np.searchsorted(counts.times, self.y["time"])
        self.first = np.searchsorted(self.y["time"], counts.times)
        # As in cmprsk, those who have an event are still at risk of censoring at that time.
        followed = np.append(1.0, np.cumprod(1 - counts.censored / counts.at_risk)[:-1])
        self.followed = followed[:, None]
        self.lingers = (self.y["competing"] / followed[self.step])[:, None]

    def derivatives(self, coef: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The log pseudo-likelihood, with Breslow's ties, its score and its information."""
        sums = self._sums(coef)
        expected = self._exposure(sums, sums.hazard)[:, 0]
        means = sums.means
        information = (self.Z.T * expected) @ self.Z - (means.T * self.counts.events) @ means
        return sums.value, (self.y["event"] - expected) @ self.Z, information

    def influence(self, coef: np.ndarray) -> np.ndarray:
        """Each row's share of the score, with its effect on the censoring weights."""
        sums, counts, y = self._sums(coef), self.counts, self.y
        hazard, drift = sums.hazard, sums.hazard * sums.means
        own = y["event"][:, None] * (self.Z - sums.means[self.step])
        own += self._exposure(sums, drift) - self.Z * self._exposure(sums, hazard)
        pull = sums.lingering[:, 1:] * _from_here(self.followed * hazard)
        pull -= sums.lingering[:, :1] * _from_here(self.followed * drift)
        pull /= counts.at_risk[:, None]
        expected = np.cumsum(pull * (counts.censored / counts.at_risk)[:, None], axis=0)
        censored = ~(y["event"] | y["competing"])
        return own + censored[:, None] * pull[self.step] - expected[self.step]

    def _sums(self, coef: np.ndarray) -> Sums:
        score = self.Z @ coef
        score -= score.max()
        weight = np.exp(np.maximum(score, -600))[:, None]
        weighted = np.hstack([weight, weight * self.Z])
        competing = np.add.reduceat(weighted * self.lingers, self.first)
        lingering = competing.cumsum(axis=0) - competing
        at_risk = _from_here(np.add.reduceat(weighted, self.first)) + self.followed * lingering
        total, events = at_risk[:, :1], self.counts.events
        value = score[self.y["event"]].sum() - events @ np.log(total[:, 0])
        return Sums(value, weight, events[:, None] / total, at_risk[:, 1:] / total, lingering)

    def _exposure(self, sums: Sums, steps: np.ndarray) -> np.ndarray:
        """For each row, `steps` (times, k) summed by its weight in each time's risk set."""
        faded = self.followed * steps
        after = (_from_here(faded) - faded)[self.step]
        return sums.weight * (steps.cumsum(axis=0)[self.step] + self.lingers * after)


class FineGrayFit(LinearFit):
    """The coefficients and sandwich variance of R's `cmprsk::crr`.

    Each of the `strata` has its own baseline and censoring curve, and `groups` clusters the
    errors. There is no penalty, so a term that runs to infinity is not `estimable_`. The
    climb starts from the fit `near`, if one is given.
    """

    def __init__(
        self,
        Z: np.ndarray,
        y: np.ndarray,
        strata: np.ndarray,
        groups: np.ndarray | None = None,
        near: LinearFit | None = None,
    ) -> None:
        self.centre_, self.constant_ = Z.mean(axis=0), np.ptp(Z, axis=0) == 0
        self.separated_, self.penalised_ = np.zeros(Z.shape[1], bool), False
        scale = np.where(self.constant_, 1.0, Z.std(axis=0))
        scaled = (Z - self.centre_) / scale
        layers = [Stratum(scaled, y, np.flatnonzero(strata == each)) for each in np.unique(strata)]
        start = np.zeros(len(scale)) if near is None else near.coef_ * near.estimable_ * scale
        coef, inverse = _maximise(layers, start)
        moves = np.vstack([layer.influence(coef) for layer in layers]) @ inverse / scale
        if groups is not None:
            rows = np.concatenate([layer.rows for layer in layers])
            moves = pd.DataFrame(moves).groupby(groups[rows]).sum().to_numpy()
        self.coef_, self._covariance = coef / scale, moves.T @ moves
        # A standardised term with an effect of its own has a variance of about 1 / events.
        self.estimable_ = np.abs(np.diag(inverse)) * y["event"].sum() < INFLATED

    @property
    def fits_(self) -> Sequence[Any]:
        return [self]

    @cached_property
    def covariance_(self) -> np.ndarray:
        return self._covariance


def _maximise(layers: Sequence[Stratum], coef: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients and the inverse information, by Newton's method with step halving."""
    terms = len(coef)
    step, best, inverse = np.zeros(terms), -np.inf, np.eye(terms)
    for _ in range(200):
        parts = [layer.derivatives(coef + step) for layer in layers]
        value, score, information = (np.sum(each, axis=0) for each in zip(*parts, strict=True))
        if not value >= best - 1e-12 * abs(best):
            step = step / 2
            continue
        coef, best, inverse = coef + step, value, np.linalg.inv(information + 1e-9 * np.eye(terms))
        step = inverse @ score
        if score @ step < 1e-12:
            break
    return coef, inverse


def _from_here(values: np.ndarray) -> np.ndarray:
    return values[::-1].cumsum(axis=0)[::-1]
