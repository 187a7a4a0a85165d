"""Cox regression: the estimator, and beneath it the fit, its tests and its bootstrap."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from survutil.models.encoding import Encoder
from survutil.models.hazard import HazardModel
from survutil.models.likelihood import RiskSets, Rows, Ties, derivatives, maximise

# A log hazard ratio across a column's whole range, with a standard error above this, is
# running off to infinity (a group with no events) or is not identified (an empty level).
UNBOUNDED = 1e3


class ChiSquare(NamedTuple):
    statistic: float
    df: int

    @property
    def p(self) -> float:
        return float(chdtrc(self.df, self.statistic))


class Cox(HazardModel):
    """Unpenalised Cox regression, with the conventions of R's `coxph`.

    `predict` gives the log hazard relative to the training means, shape (n,): higher is worse.
    `predict_incidence(X, times)` gives the chance of the event by each time, allowing for
    competing events, and `score` Harrell's C.

    Args:
        ties: "efron", as in R and lifelines, or "breslow", as in scikit-survival.
        strata: categorical columns; each combination of their levels gets its own baseline.
        encoder: the default fills gaps and gives each level an indicator.

    >>> su.Cox().fit(rossi.X, rossi.y).coef_.round(3)["fin"]
    np.float64(-0.379)
    """

    def __init__(
        self, ties: Ties = "efron", strata: Sequence[str] = (), encoder: Encoder | None = None
    ) -> None:
        self.ties = ties
        self.strata = strata
        self.encoder = encoder

    @property
    def coef_(self) -> pd.Series:
        """Log hazard ratios by term; NaN where one cannot be estimated."""
        return self._by_term(self.learner_.coef_)

    @property
    def se_(self) -> pd.Series:
        return self._by_term(self.learner_.se_)

    def bootstrap(self, draws: int, seed: int = 0) -> pd.DataFrame:
        """The coefficients refitted on resampled rows: a row for each draw."""
        return pd.DataFrame(self.learner_.bootstrap(draws, seed), columns=self.encoder_.terms_)

    def _by_term(self, values: np.ndarray) -> pd.Series:
        return pd.Series(np.where(self.learner_.estimable_, values, np.nan), self.encoder_.terms_)

    def _learn(self, Z: np.ndarray, y: np.ndarray, strata: np.ndarray) -> "CoxFit":
        return CoxFit(Z, y, self.ties, strata)


class CoxFit:
    """One cause's fit to a numeric matrix. `coef_`, `se_` and `estimable_` have shape (p,)."""

    def __init__(
        self, Z: np.ndarray, y: np.ndarray, ties: Ties = "efron", strata: np.ndarray | None = None
    ) -> None:
        self.risk_sets_ = sets = RiskSets(y, ties, strata)
        self.centre_, spans = Z.mean(axis=0), np.ptp(Z, axis=0)
        self.scale_ = np.where(spans > 0, spans, 1.0)
        self.scaled_ = np.ascontiguousarray((Z[sets.order] - self.centre_) / self.scale_)
        coef = maximise(self.scaled_, sets.rows, sets.efron, np.zeros(Z.shape[1]))
        self.coef_ = coef / self.scale_
        self.log_likelihood_, _, self.information_ = self.derivatives(coef)
        covariance = np.linalg.inv(self.information_ + 1e-10 * np.eye(len(coef)))
        self.covariance_ = covariance / np.outer(self.scale_, self.scale_)
        self.se_ = np.sqrt(np.abs(np.diag(self.covariance_)))
        self.estimable_ = self.se_ * self.scale_ < UNBOUNDED

    def predict(self, Z: np.ndarray) -> np.ndarray:
        # Summed row by row, so that equal patients get exactly equal scores and count as ties.
        return ((Z - self.centre_) * self.coef_).sum(axis=1)

    def derivatives(
        self, coef: np.ndarray, emphasis: np.ndarray | None = None
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """Log likelihood, score and information at coefficients of the scaled columns."""
        sets = self.risk_sets_
        weights = np.ones(len(self.scaled_)) if emphasis is None else emphasis
        return derivatives(coef, self.scaled_, sets.rows, sets.efron, weights)

    def tests(self) -> dict[str, ChiSquare]:
        """The three tests that every coefficient is zero."""
        coef = self.coef_ * self.scale_
        null, score, information = self.derivatives(np.zeros(len(coef)))
        df = int(np.linalg.matrix_rank(information))
        return {
            "likelihood_ratio": ChiSquare(2 * (self.log_likelihood_ - null), df),
            "wald": ChiSquare(coef @ self.information_ @ coef, df),
            "score": ChiSquare(score @ np.linalg.pinv(information) @ score, df),
        }

    def bootstrap(self, draws: int, seed: int) -> np.ndarray:
        """Coefficients refitted on resampled rows, shape (draws, p)."""
        rng, (time, event, stratum) = np.random.default_rng(seed), self.risk_sets_.rows
        start = np.where(self.estimable_, self.coef_ * self.scale_, 0.0)
        refits = np.empty((draws, len(start)))
        for draw in range(draws):
            at = np.sort(rng.integers(len(time), size=len(time)))
            rows = Rows(time[at], event[at], stratum[at])
            refits[draw] = maximise(self.scaled_[at], rows, self.risk_sets_.efron, start)
        return refits / self.scale_
