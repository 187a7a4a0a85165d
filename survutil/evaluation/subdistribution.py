"""Fine and Gray's (1999) regression, by running sums: one sort, and then linear time."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from survutil.evaluation.incidence import tally
from survutil.models.linear_fit import LinearFit

# A term has no estimate if the others, or the climb to infinity, inflate its variance this much.
INFLATED = 1e7


class Sums(NamedTuple):
    """A stratum at given coefficients: each row's `weight`, and the rest at each event time."""

    value: float
    weight: np.ndarray
    hazard: np.ndarray
    means: np.ndarray


class Lingering:
    """The `rows` of a stratum that share a curve of censoring. One that has a competing event
    stays at risk afterwards, weighted by the chance that it would still be followed."""

    def __init__(self, y: np.ndarray, rows: np.ndarray, event_times: np.ndarray) -> None:
        self.rows, y = rows, y[rows]
        self.counts = counts = tally(y)
        self.step = np.searchsorted(counts.times, y["time"])
        self.censored, self.gone = ~(y["event"] | y["competing"]), rows[y["competing"]]
        # As in cmprsk, those who have an event are still at risk of censoring at that time, and
        # nobody is followed past the last row.
        chance = np.concatenate([[1], np.cumprod(1 - counts.censored / counts.at_risk)[:-1], [0]])
        self.followed = chance[np.searchsorted(counts.times, event_times)]
        self.weight, left_at = 1 / chance[self.step[y["competing"]]], y["time"][y["competing"]]
        self.gone_by_event = np.searchsorted(left_at, event_times)
        self.gone_by_step = np.searchsorted(left_at, counts.times)
        self.events_by_step = np.searchsorted(event_times, counts.times)
        self.events_by_going = np.searchsorted(event_times, left_at, side="right")

    def at_risk(self, values: np.ndarray) -> np.ndarray:
        """The stratum's `values`, summed over those who linger at each event time."""
        return self.followed * _before(values[self.gone] * self.weight)[self.gone_by_event]

    def exposure(self, steps: np.ndarray) -> np.ndarray:
        """A value for each event time, summed for each row that is `gone` as it lingers."""
        return self.weight * _from_here(self.followed * steps)[self.events_by_going]

    def influence(self, z: np.ndarray, mean: np.ndarray, sums: Sums) -> np.ndarray:
        """How each row moves one term's score through the curve of censoring."""
        weight, faded = sums.weight[self.gone] * self.weight, self.followed * sums.hazard
        gone, events, counts = self.gone_by_step, self.events_by_step, self.counts
        pull = _before(weight * z[self.gone])[gone] * _from_here(faded)[events]
        pull -= _before(weight)[gone] * _from_here(faded * mean)[events]
        pull /= counts.at_risk
        usual = np.cumsum(pull * counts.censored / counts.at_risk)
        return self.censored * pull[self.step] - usual[self.step]


class Stratum:
    """Rows in order of time. `Z` is (terms, rows) throughout."""

    def __init__(self, y: np.ndarray, rows: np.ndarray, followed: np.ndarray) -> None:
        self.rows = rows[np.argsort(y["time"][rows], kind="stable")]
        y, followed = y[self.rows], followed[self.rows]
        self.event = y["event"].copy()
        times, self.events = np.unique(y["time"][self.event], return_counts=True)
        self.first = np.searchsorted(y["time"], times)
        self.passed = np.searchsorted(times, y["time"], side="right")
        self.parts = [
            Lingering(y, np.flatnonzero(followed == each), times) for each in np.unique(followed)
        ]

    def derivatives(self, Z: np.ndarray, coef: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The log pseudo-likelihood, with Breslow's ties, its score and its information."""
        value, weight, hazard, means = self._sums(Z, coef)
        expected = weight * self._exposure(hazard)
        information = (Z * expected) @ Z.T - (means * self.events) @ means.T
        return value, Z @ (self.event - expected), information

    def influence(self, Z: np.ndarray, coef: np.ndarray) -> np.ndarray:
        """Each row's share of the score, with its effect on the censoring weights."""
        sums, shares = self._sums(Z, coef), np.empty(Z.shape)
        exposure = self._exposure(sums.hazard)
        for share, z, mean in zip(shares, Z, sums.means, strict=True):
            share[:] = sums.weight * (self._exposure(sums.hazard * mean) - z * exposure)
            share[self.event] += z[self.event] - np.repeat(mean, self.events)
            for part in self.parts:
                share[part.rows] += part.influence(z, mean, sums)
        return shares

    def _sums(self, Z: np.ndarray, coef: np.ndarray) -> Sums:
        score = coef @ Z
        score -= score.max()
        weight = np.exp(np.maximum(score, -600))
        total = self._at_risk(weight)
        means = np.array([self._at_risk(weight * z) for z in Z]) / total
        value = score @ self.event - self.events @ np.log(total)
        return Sums(value, weight, self.events / total, means)

    def _at_risk(self, values: np.ndarray) -> np.ndarray:
        return _from_here(values)[self.first] + sum(part.at_risk(values) for part in self.parts)

    def _exposure(self, steps: np.ndarray) -> np.ndarray:
        """A value for each event time, summed for each row by its share in that risk set."""
        exposure = _before(steps)[self.passed]
        for part in self.parts:
            exposure[part.gone] += part.exposure(steps)
        return exposure


def layers_of(
    y: np.ndarray, strata: np.ndarray, followed: np.ndarray | None = None
) -> list[Stratum]:
    """Within a stratum, the rows with one code in `followed` share a curve of censoring."""
    codes = np.zeros(len(y), int) if followed is None else followed
    return [Stratum(y, np.flatnonzero(strata == each), codes) for each in np.unique(strata)]


class FineGrayFit(LinearFit):
    """The coefficients and sandwich variance of R's `cmprsk::crr`.

    Each of the `layers` has its own baseline and censoring curves, and `groups` clusters the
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


def _before(values: np.ndarray) -> np.ndarray:
    """The sum of the values before each place, and then of all."""
    sums = np.zeros(len(values) + 1)
    np.cumsum(values, out=sums[1:])
    return sums


def _from_here(values: np.ndarray) -> np.ndarray:
    """The sum of the values from each place on, and then 0."""
    return _before(values[::-1])[::-1]
