"""What a fitted Cox model can say of itself: its assumptions, and its curves' uncertainty."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.base import clone

from survutil.data.cohort import Cohort
from survutil.data.outcome import outcome
from survutil.evaluation.incidence import Curve, cumulative_incidence
from survutil.models.cox import ChiSquare, Cox, CoxFit
from survutil.models.encoding import Number
from survutil.models.likelihood import Likelihood, evaluate

SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class ProportionalHazards:
    by_predictor: dict[str, ChiSquare]
    overall: ChiSquare
    drifting: list[str]
    model: Cox
    cohort: Cohort


@dataclass(frozen=True)
class Linearity:
    by_predictor: dict[str, ChiSquare]
    bent: list[str]
    cohort: Cohort


def proportional_hazards(model: Cox, cohort: Cohort) -> ProportionalHazards:
    """Score tests that effects drift with the Kaplan-Meier rank of time, as R's `cox.zph`.

    `model` is a `Cox` fitted to `cohort`. The result has a test `by_predictor` and one `overall`,
    and names the predictors that are `drifting`.

    >>> su.proportional_hazards(su.Cox().fit(rossi.X, rossi.y), rossi).overall.df
    7
    """
    cox: CoxFit = model.learner_
    time, event, _ = cox.risk_sets_.rows
    curve = cumulative_incidence(outcome(time, event))
    clock = np.append(0.0, curve.risk)[np.searchsorted(curve.times, time)]
    clock -= clock[event].mean()
    coef, kept = cox.coef_ * cox.scale_, np.flatnonzero(cox.estimable_)
    _, score, mixed = cox.derivatives(coef, clock)
    squared = cox.derivatives(coef, clock**2)[2]
    # The information on the drifts that is left once the constant effects are estimated.
    inverse = np.linalg.pinv(cox.information_[np.ix_(kept, kept)])
    left = squared - mixed[:, kept] @ inverse @ mixed[kept]

    def test(terms: np.ndarray) -> ChiSquare:
        statistic = score[terms] @ np.linalg.pinv(left[np.ix_(terms, terms)]) @ score[terms]
        return ChiSquare(float(statistic), len(terms))

    owners = np.array(model.encoder_.owners_)[kept]
    tests = {str(name): test(kept[owners == name]) for name in dict.fromkeys(owners)}
    return ProportionalHazards(tests, test(kept), _in_doubt(tests), model, cohort)


def effect_over_time(model: Cox) -> pd.DataFrame:
    """Scaled Schoenfeld residuals plus the coefficient: a row an event, indexed by its time.

    Their local mean estimates each term's log hazard ratio at that time.
    """
    cox: CoxFit = model.learner_
    (time, event, stratum), kept = cox.risk_sets_.rows, cox.estimable_
    means = pd.DataFrame(_parts(cox).means).groupby([stratum[event], time[event]]).transform("mean")
    residuals = ((cox.scaled_[event] - means.to_numpy()) * cox.scale_)[:, kept]
    effects = cox.coef_[kept] + event.sum() * residuals @ cox.covariance_[np.ix_(kept, kept)]
    return pd.DataFrame(effects, time[event], np.array(model.encoder_.terms_)[kept]).sort_index()


def linearity(model: Cox, cohort: Cohort) -> Linearity:
    """Likelihood-ratio tests of a spline against a straight line, for each number that can bend.

    `model` is a `Cox` fitted to `cohort`. The result has a test `by_predictor`, and names those
    that are `bent`.

    >>> list(su.linearity(su.Cox().fit(rossi.X, rossi.y), rossi).by_predictor)
    ['age', 'prio']
    """
    numbers = [rule for rule in model.encoder_.rules_ if isinstance(rule, Number)]
    bent, tests = [rule.name for rule in numbers if rule.knots], {}
    one_cause = outcome(cohort.y["time"], cohort.y["event"])
    for name in [rule.name for rule in numbers if not rule.knots]:
        encoder = clone(model.encoder_).set_params(splines=[*bent, name])
        added = len(encoder.fit(cohort.X[[rule.name for rule in model.encoder_.rules_]]).terms_)
        if df := added - len(model.encoder_.terms_):
            wider = clone(model).set_params(encoder=encoder).fit(cohort.X, one_cause)
            gain = wider.learner_.log_likelihood_ - model.learner_.log_likelihood_
            tests[name] = ChiSquare(2 * max(gain, 0.0), df)
    return Linearity(tests, _in_doubt(tests), cohort)


def predicted_curve(
    model: Cox, profile: pd.DataFrame, times: Sequence[float] | np.ndarray
) -> Curve:
    """One profile's risk under an unstratified model, with errors as in R's `survfit.coxph`.

    They include the uncertainty of both the coefficients and the baseline.
    """
    cox: CoxFit = model.learner_
    (time, event, _), parts = cox.risk_sets_.rows, _parts(cox)
    z = model.encoder_.transform(profile)
    steps = np.exp(cox.predict(z)) * parts.hazard[event][::-1]
    drift = np.cumsum(steps[:, None] * (z - cox.centre_ - parts.means[::-1] * cox.scale_), axis=0)
    variance = np.cumsum(steps**2) + np.sum(drift @ cox.covariance_ * drift, axis=1)
    survival = np.exp(-steps.cumsum())
    return Curve(time[event][::-1], 1 - survival, survival * np.sqrt(np.abs(variance))).at(times)


def _in_doubt(tests: dict[str, ChiSquare]) -> list[str]:
    return [name for name, test in tests.items() if test.p < SIGNIFICANCE]


def _parts(cox: CoxFit) -> Likelihood:
    sets, score = cox.risk_sets_, cox.scaled_ @ (cox.coef_ * cox.scale_)
    return evaluate(score, cox.scaled_, sets.rows, sets.efron, np.ones(len(score)))
