"""A whole proportional-hazards model: encoding, a way of learning log hazards, and baselines."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from survutil.data.outcome import other_cause
from survutil.errors import FitError
from survutil.models.absolute_risk import incidence, time_grid
from survutil.models.base import SurvivalModel
from survutil.models.encoding import Encoder, Predictors
from survutil.models.likelihood import RiskSets, Ties
from survutil.models.terms import learn_category, stratum_codes

FEWEST_COMPETING = 10


class Effects(NamedTuple):
    """Coefficients for one unit of each term, and the terms of a patient whose score is 0."""

    coef_: np.ndarray
    centre_: np.ndarray

    def predict(self, Z: np.ndarray) -> np.ndarray:
        return ((Z - self.centre_) * self.coef_).sum(axis=1)


class NoEffects(NamedTuple):
    """The same hazard for everyone: coefficients of zero."""

    coef_: np.ndarray
    centre_: np.ndarray

    def predict(self, Z: np.ndarray) -> np.ndarray:
        return np.zeros(len(Z))


class Cause(NamedTuple):
    """One cause's learnt log hazard, and its cumulative baseline hazard in each stratum."""

    learner: Any
    times: list[np.ndarray]
    hazards: list[np.ndarray]

    def baseline(self, stratum: int, grid: np.ndarray) -> np.ndarray:
        steps = np.searchsorted(self.times[stratum], grid, side="right")
        return np.append(0.0, self.hazards[stratum])[steps]


class HazardModel(SurvivalModel):
    """`predict` gives the log relative hazard of the event, whatever else is modelled.

    Where the outcome has competing events they get a second fit, and absolute risk is cumulative
    incidence. If they are too few for that fit, their hazard is the same for everyone, in every
    stratum. Subclasses give `_learn`. After `fit`, `learner_` is what it returned for the event.
    """

    encoder: Encoder | None = None
    strata: Sequence[str] = ()
    ties: Ties = "breslow"
    _standardises = False
    _entry: np.ndarray | None = None

    def rank(self, X: Predictors) -> np.ndarray:
        """The log hazard; with strata or competing events, the risk by the median event time."""
        check_is_fitted(self, "causes_")
        if self.strata or len(self.causes_) > 1:
            return self.predict_incidence(X, [self.typical_time_])[:, 0]
        return self.predict(X)

    def _learn(self, Z: np.ndarray, y: np.ndarray, strata: np.ndarray) -> Any:
        """Fit one cause. The result's `predict(Z)` gives log hazards."""
        raise NotImplementedError

    def _fit(self, X: pd.DataFrame, y: np.ndarray) -> None:
        self.encoder_ = clone(self.encoder) if self.encoder else Encoder()
        if self._standardises:
            self.encoder_.standardise = True
        layers = [self.strata] if isinstance(self.strata, str) else list(self.strata)
        self.strata_ = [learn_category(X[name]) for name in layers]
        Z = self.encoder_.fit_transform(X.drop(columns=layers) if layers else X)
        strata, other = stratum_codes(self.strata_, X), other_cause(y)
        rich = other["event"].sum() >= self._fewest_competing(Z.shape[1])
        self.causes_ = self._fit_causes(X, Z, [y, other] if rich else [y], strata)
        if other["event"].any() and not rich:
            flat = NoEffects(*np.zeros((2, Z.shape[1])))
            self.causes_.append(self._with_baselines(flat, [Z], other, np.zeros_like(strata)))
        self.learner_ = self.causes_[0].learner
        self.typical_time_ = float(np.median(y["time"][y["event"]]))

    def _predict(self, X: pd.DataFrame) -> np.ndarray:
        return self.learner_.predict(self.encoder_.transform(X))

    def _incidence(self, X: pd.DataFrame, times: Sequence[float]) -> np.ndarray:
        Z, grid = self.encoder_.transform(X), time_grid(times)
        scores = np.array([cause.learner.predict(Z) for cause in self.causes_], dtype=float)
        baselines = [
            [cause.baseline(stratum, grid) for stratum in range(len(cause.times))]
            for cause in self.causes_
        ]
        strata = stratum_codes(self.strata_, X)
        return incidence(scores, strata, np.array(baselines), np.searchsorted(grid, times))

    def _fewest_competing(self, terms: int) -> int:
        return FEWEST_COMPETING

    def _fit_causes(
        self, X: pd.DataFrame, Z: np.ndarray, outcomes: Sequence[np.ndarray], strata: np.ndarray
    ) -> list[Cause]:
        return [self._with_baselines(self._learn(Z, y, strata), [Z], y, strata) for y in outcomes]

    def _with_baselines(
        self, learner: Any, completed: Sequence[np.ndarray], y: np.ndarray, strata: np.ndarray
    ) -> Cause:
        """The baselines are averaged over the `completed` copies of the terms."""
        sets = RiskSets(y, self.ties, strata, self._entry)
        steps = np.mean([sets.evaluate(learner.predict(Z)).hazard for Z in completed], axis=0)
        if not np.isfinite(steps).all():
            raise FitError("The fit gives hazards that are not finite.")
        time, event, stratum, _ = sets.rows
        count = prod(len(rule.levels) for rule in self.strata_)
        # A stratum with no training rows borrows the baseline of the commonest one.
        sizes = np.bincount(strata, minlength=count)
        each = [event & (stratum == (s if sizes[s] else sizes.argmax())) for s in range(count)]
        return Cause(
            learner, [time[at][::-1] for at in each], [steps[at][::-1].cumsum() for at in each]
        )


@dataclass(frozen=True)
class LinearPath:
    """Coefficients along a path, shape (steps, terms), and the step that was chosen."""

    path: pd.DataFrame
    chosen: float

    @property
    def coef_(self) -> np.ndarray:
        return self.path.loc[self.chosen].to_numpy()

    def predict(self, Z: np.ndarray) -> np.ndarray:
        # Summed row by row, so that equal patients get exactly equal scores and count as ties.
        return (Z * self.coef_).sum(axis=1)
