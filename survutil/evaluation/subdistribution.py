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
    """A stratum at given coefficients. The last axis is of rows for `weight`, and else of times.

    Row 0 of `lingering` is the weights' own sum, and the others are the terms'.
    """

    value: float
    weight: np.ndarray
    hazard: np.ndarray
    means: np.ndarray
    lingering: np.ndarray


class Stratum:
    """Rows in order of time. One with a competing event stays at risk afterwards, weighted by
    the chance that it would still be followed. `Z` is (terms, rows) throughout."""

    def __init__(self, y: np.ndarray, rows: np.ndarray) -> None:
        self.rows = rows[np.argsort(y["time"][rows], kind="stable")]
        y = y[self.rows]
        self.event, self.censored = y["event"].copy(), ~(y["event"] | y["competing"])
        self.counts = counts = tally(y)
        self.step = np.searchsorted(counts.times, y["time"])
        self.first = np.searchsorted(y["time"], counts.times)
        # As in cmprsk, those who have an event are still at risk of censoring at that time.
        self.followed = np.append(1.0, np.cumprod(1 - counts.censored / counts.at_risk)[:-1])
        self.lingers = y["competing"] / self.followed[self.step]

    def derivatives(self, Z: np.ndarray, coef: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The log pseudo-likelihood, with Breslow's ties, its score and its information."""
        failing = np.flatnonzero(self.counts.events)
        sums, hazard = self._sums(Z, coef, failing), np.zeros(len(self.first))
        hazard[failing] = sums.hazard
        expected, means = self._exposure(sums.weight, hazard), sums.means
        information = (Z * expected) @ Z.T - (means * self.counts.events[failing]) @ means.T
        return sums.value, Z @ (self.event - expected), information

    def influence(self, Z: np.ndarray, coef: np.ndarray) -> np.ndarray:
        """Each row's share of the score, with its effect on the censoring weights."""
        _, weight, hazard, means, lingering = self._sums(Z, coef, np.arange(len(self.first)))
        shares, faded, counts = np.empty(Z.shape), self.followed * hazard, self.counts
        expected, to_come = self._exposure(weight, hazard), _from_here(faded)
        for term, (z, mean, lingered) in enumerate(zip(Z, means, lingering[1:], strict=True)):
            own = self.event * (z - mean[self.step])
            own += self._exposure(weight, hazard * mean) - z * expected
            pull = (lingered * to_come - lingering[0] * _from_here(faded * mean)) / counts.at_risk
            usual = np.cumsum(pull * counts.censored / counts.at_risk)
            shares[term] = own + self.censored * pull[self.step] - usual[self.step]
        return shares

    def _sums(self, Z: np.ndarray, coef: np.ndarray, steps: np.ndarray) -> Sums:
        """At these `steps` among the times, which must include those with an event."""
        score = coef @ Z
        score -= score.max()
        weight, first = np.exp(np.maximum(score, -600)), self.first[steps]
        gone = np.flatnonzero(self.lingers)
        lingers, before = self.lingers[gone], np.searchsorted(gone, first)
        at_risk, lingering = np.empty((2, 1 + len(Z), len(steps)))
        for row, z in enumerate([1.0, *Z]):
            weighted = weight * z
            lingering[row] = np.append(0.0, np.cumsum(weighted[gone] * lingers))[before]
            at_risk[row] = _from_here(weighted)[first] + self.followed[steps] * lingering[row]
        total, events = at_risk[0], self.counts.events[steps]
        value = score @ self.event - events @ np.log(total)
        return Sums(value, weight, events / total, at_risk[1:] / total, lingering)

    def _exposure(self, weight: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """For each row, a value for each time, summed by the row's weight in that risk set."""
        faded = self.followed * steps
        after = (_from_here(faded) - faded)[self.step]
        return weight * (steps.cumsum()[self.step] + self.lingers * after)


def layers_of(y: np.ndarray, strata: np.ndarray) -> list[Stratum]:
    return [Stratum(y, np.flatnonzero(strata == each)) for each in np.unique(strata)]


class FineGrayFit(LinearFit):
    """The coefficients and sandwich variance of R's `cmprsk::crr`.

    Each of the `layers` has its own baseline and censoring curve, and `groups` clusters the
    errors. There is no penalty, so a term that runs to infinity is not `estimable_`. The
    climb starts from the fit `near`, if one is given.
    """

    def __init__(
        self,
        Z: np.ndarray,
        layers: Sequence[Stratum],
        groups: np.ndarray | None = None,
        near: LinearFit | None = None,
    ) -> None:
        self.centre_, self.constant_ = Z.mean(axis=0), np.ptp(Z, axis=0) == 0
        self.separated_, self.penalised_ = np.zeros(Z.shape[1], bool), False
        scale = np.where(self.constant_, 1.0, Z.std(axis=0))
        scaled = (Z - self.centre_) / scale
        terms = [scaled.T.take(layer.rows, axis=1) for layer in layers]
        start = np.zeros(len(scale)) if near is None else near.coef_ * near.estimable_ * scale
        coef, inverse = _maximise(layers, terms, start)
        shares = [layer.influence(each, coef) for layer, each in zip(layers, terms, strict=True)]
        moves = np.hstack(shares).T @ (inverse / scale)
        if groups is not None:
            rows = np.concatenate([layer.rows for layer in layers])
            moves = pd.DataFrame(moves).groupby(groups[rows]).sum().to_numpy()
        self.coef_, self._covariance = coef / scale, moves.T @ moves
        events = sum(layer.event.sum() for layer in layers)
        # A standardised term with an effect of its own has a variance of about 1 / events.
        self.estimable_ = np.abs(np.diag(inverse)) * events < INFLATED

    @property
    def fits_(self) -> Sequence[Any]:
        return [self]

    @cached_property
    def covariance_(self) -> np.ndarray:
        return self._covariance


def _maximise(
    layers: Sequence[Stratum], terms: Sequence[np.ndarray], coef: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients and the inverse information, by Newton's method with step halving."""
    step, best, inverse = np.zeros(len(coef)), -np.inf, np.eye(len(coef))
    floor = 1e-9 * inverse
    for _ in range(200):
        parts = [each.derivatives(Z, coef + step) for each, Z in zip(layers, terms, strict=True)]
        value, score, information = (np.sum(each, axis=0) for each in zip(*parts, strict=True))
        if not value >= best - 1e-12 * abs(best):
            step = step / 2
            continue
        coef, best, inverse = coef + step, value, np.linalg.inv(information + floor)
        step = inverse @ score
        if score @ step < 1e-12:
            break
    return coef, inverse


def _from_here(values: np.ndarray) -> np.ndarray:
    return values[::-1].cumsum()[::-1]
