"""A Cox model's hazard ratios, from our own fit or from lifelines'."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from survutil.data.cohort import Cohort
from survutil.evaluation.intervals import around
from survutil.evaluation.tables import EstimateTable
from survutil.models.concordance import harrell_c, harrell_se
from survutil.models.cox import ChiSquare, Cox
from survutil.models.encoding import Category, Encoder, Number


class Contrast(NamedTuple):
    """A comparison worth a row. `weights` turns the coefficients into its log hazard ratio.

    It sets `value` against `versus`: two levels, or a spline's quartiles. Otherwise `value` is
    the size of a step, or the shift under a logarithm that is doubled.
    """

    predictor: str
    kind: Literal["levels", "spline", "doubling", "step"]
    weights: np.ndarray
    value: Any
    versus: Any = None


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
        return 2 * ndtr(-self.z.abs())


class HazardRatios(EstimateTable):
    _metadata = ["fit", "contrasts", "cohort"]  # noqa: RUF012


def hazard_ratios(
    model: Any, cohort: Cohort | None = None, per: Mapping[str, float] | None = None
) -> HazardRatios:
    """The hazard ratios of a fitted `Cox`, or of lifelines' `CoxPHFitter`, as a DataFrame.

    The columns are `ratio` with `.low` and `.high` (Wald's 95% interval), `log_ratio`, `se`, `p`,
    and `raises` and `lowers`, which say whether the interval excludes 1. Without `cohort` there
    is a row for one unit of each term. Given the cohort that the model was fitted to, a number is
    quoted `per` a step that suits its spread, a logarithm per doubling, and a spline between the
    quartiles. The attribute `fit` holds the coefficients, tests and concordance.

    >>> from lifelines import CoxPHFitter
    >>> cox = CoxPHFitter().fit(rossi.frame(), "time", "event")
    >>> su.number(su.hazard_ratios(cox).estimates("ratio")["fin"])
    '0.68 (0.47 to 1.00)'
    """
    fit = cox_statistics(model, cohort)
    contrasts = _contrasts(model, list(fit.coef.index), cohort, per or {})
    rows = {}
    for key, contrast in contrasts.items():
        used = contrast.weights != 0
        weights, covariance = contrast.weights[used], fit.covariance[np.ix_(used, used)]
        value = weights @ fit.coef.to_numpy()[used] if used.any() else np.nan
        se = np.sqrt(abs(weights @ covariance @ weights)) if np.isfinite(value) else np.nan
        ratio = around(value, se).exp()
        rows[key] = {
            "ratio": ratio,
            "log_ratio": value,
            "se": se,
            "p": 2 * ndtr(-abs(value / se)),
            "raises": ratio.low > 1,
            "lowers": ratio.high < 1,
        }
    return HazardRatios.of(rows, "term", fit=fit, contrasts=contrasts, cohort=cohort)


def cox_statistics(model: Any, cohort: Cohort | None = None) -> CoxStatistics:
    """Our own `Cox` needs its cohort for a concordance."""
    if not isinstance(model, Cox):
        return _from_lifelines(model)
    fit, concordance = model.learner_, (np.nan, np.nan)
    if cohort is not None:
        risk = model.rank(cohort.X)
        concordance = harrell_c(cohort.y, risk), harrell_se(cohort.y, risk)
    event = fit.risk_sets_.rows.event
    return CoxStatistics(
        len(event), int(event.sum()), model.coef_, fit.covariance_, fit.tests(), *concordance
    )


def default_step(column: pd.Series) -> float:
    """A power of ten near the column's spread, so that its hazard ratio does not print as 1.00."""
    spread = column.std()
    return 1.0 if not spread > 0 or 0.1 <= spread < 10 else 10.0 ** np.floor(np.log10(spread))


def _from_lifelines(model: Any) -> CoxStatistics:
    """lifelines gives no score test, and no standard error for its concordance."""
    coef, covariance = model.params_, model.variance_matrix_.to_numpy()
    ratio_test = model.log_likelihood_ratio_test()
    tests = {
        "likelihood_ratio": ChiSquare(ratio_test.test_statistic, len(coef)),
        "wald": ChiSquare(coef @ np.linalg.solve(covariance, coef), len(coef)),
    }
    n, events = len(model.durations), int(model.event_observed.sum())
    return CoxStatistics(n, events, coef, covariance, tests, model.concordance_index_, np.nan)


def _contrasts(
    model: Any, terms: list[str], cohort: Cohort | None, per: Mapping[str, float]
) -> dict[str, Contrast]:
    units = np.eye(len(terms))
    if cohort is not None:
        encoder = model.encoder_ if isinstance(model, Cox) else Encoder().fit(cohort.X)
        if encoder.terms_ == terms:
            return {
                key: contrast
                for rule in encoder.rules_
                for own in [units[np.array(encoder.owners_) == rule.name]]
                for key, contrast in _of_predictor(rule, own, cohort.X[rule.name], per)
            }
    return {
        term: Contrast(term, "step", per.get(term, 1) * unit, per.get(term, 1))
        for term, unit in zip(terms, units, strict=True)
    }


def _of_predictor(
    rule: Number | Category, units: np.ndarray, column: pd.Series, per: Mapping[str, float]
) -> Iterator[tuple[str, Contrast]]:
    name = rule.name
    if isinstance(rule, Category) and not rule.ordinal:
        for term, level, unit in zip(rule.terms, rule.levels[1:], units, strict=True):
            yield term, Contrast(name, "levels", unit, level, rule.levels[0])
    elif isinstance(rule, Number) and rule.knots:
        low, high = column.quantile([0.25, 0.75])
        change = np.diff(rule.encode(pd.Series([low, high])), axis=0)[0]
        yield name, Contrast(name, "spline", change @ units, high, low)
    elif isinstance(rule, Number) and rule.log_shift is not None:
        yield name, Contrast(name, "doubling", np.log(2) * units[0], rule.log_shift)
    else:
        step = per.get(name) or (default_step(column) if isinstance(rule, Number) else 1)
        yield name, Contrast(name, "step", step * units[0], step)
