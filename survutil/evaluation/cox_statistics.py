"""A Cox model's coefficients, tests and concordance, from our own fit or from lifelines'."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from survutil.data.cohort import Cohort
from survutil.evaluation.intervals import Estimate
from survutil.models.concordance import harrell_c, harrell_se
from survutil.models.cox import Cox
from survutil.models.effects import Effect, wald
from survutil.models.linear_fit import ChiSquare


@dataclass(frozen=True)
class CoxStatistics:
    """What R's `summary(coxph)` prints. Coefficients are per unit of each term."""

    n: int
    events: int
    coef: pd.Series
    covariance: np.ndarray
    test: dict[str, ChiSquare]
    concordance: float
    concordance_se: float
    effect: Callable[[np.ndarray], Effect]

    @property
    def se(self) -> pd.Series:
        return pd.Series(np.sqrt(np.abs(np.diag(self.covariance))), self.coef.index).where(
            self.coef.notna()
        )

    @property
    def z(self) -> pd.Series:
        return self.coef / self.se

    @property
    def p(self) -> pd.Series:
        return pd.Series({term: effect.p for term, effect in self._effects.items()})

    @property
    def intervals(self) -> dict[str, Estimate]:
        """Each coefficient with its 95% interval."""
        return {term: Estimate(*effect[:3]) for term, effect in self._effects.items()}

    @cached_property
    def _effects(self) -> dict[str, Effect]:
        return dict(zip(self.coef.index, map(self.effect, np.eye(len(self.coef))), strict=True))


def cox_statistics(model: Any, cohort: Cohort | None = None) -> CoxStatistics:
    """Our own `Cox` needs its cohort for a concordance, and has none with delayed entry."""
    if not isinstance(model, Cox):
        return _from_lifelines(model)
    fit, concordance = model.learner_, (np.nan, np.nan)
    if cohort is not None and cohort.entry is None:
        risk = model.rank(cohort.X)
        concordance = harrell_c(cohort.y, risk), harrell_se(cohort.y, risk)
    sets = fit.fits_[0].risk_sets_
    sizes = sets.n, int(sets.rows.event.sum())
    return CoxStatistics(
        *sizes, model.coef_, fit.covariance_, fit.tests(), *concordance, fit.effect
    )


def _from_lifelines(model: Any) -> CoxStatistics:
    """lifelines gives no score test, and no standard error for its concordance."""
    if model.baseline_estimation_method != "breslow":
        raise ValueError("Only lifelines' usual Cox model, with Breslow's baseline, can be tabled.")
    coef, covariance, tests = model.params_, model.variance_matrix_.to_numpy(), {}
    if model.robust or model.cluster_col:
        # It keeps robust errors but not their covariance, which no single ratio needs.
        covariance = np.diag(model.standard_errors_**2)
    else:
        ratio_test = model.log_likelihood_ratio_test()
        tests["likelihood_ratio"] = ChiSquare(ratio_test.test_statistic, len(coef))
        tests["wald"] = ChiSquare(coef @ np.linalg.solve(covariance, coef), len(coef))
    n, events = len(model.durations), int(model.event_observed.sum())

    def effect(weights: np.ndarray) -> Effect:
        return wald(weights @ coef, weights @ covariance @ weights)

    concordance = model.concordance_index_, np.nan
    return CoxStatistics(n, events, coef, covariance, tests, *concordance, effect)
