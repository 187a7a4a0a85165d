"""What a fitted Cox model can say of itself: its assumptions, and its curves' uncertainty."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from survutil.data.cohort import Cohort
from survutil.data.outcome import outcome
from survutil.evaluation.incidence import Curve, cumulative_incidence
from survutil.models.cox import Cox
from survutil.models.cox_fit import CoxFit
from survutil.models.likelihood import derivatives, evaluate, score_residuals, tied_means
from survutil.models.linear_fit import ChiSquare
from survutil.models.terms import Number, spline_basis, spline_knots

# A test's statistic is averaged over this many of the imputed data sets.
MOST_COPIES = 5
# The chance allowed for any false alarm, over all the tests of both assumptions.
SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class ProportionalHazards:
    by_predictor: dict[str, ChiSquare]
    overall: ChiSquare
    drifting: list[str]
    model: Cox
    cohort: Cohort
    level: float


@dataclass(frozen=True)
class Linearity:
    by_predictor: dict[str, ChiSquare]
    bent: list[str]
    cohort: Cohort
    level: float


def proportional_hazards(model: Cox, cohort: Cohort) -> ProportionalHazards:
    """Score tests that effects drift with the Kaplan-Meier rank of time, as R's `cox.zph`.

    `model` is a `Cox` fitted to `cohort`. The result has a test `by_predictor` and one `overall`,
    and names the predictors that are `drifting`: those with a p-value under `level`, which
    allows for the number of tests here and in `linearity`.

    >>> su.proportional_hazards(su.Cox().fit(rossi.X, rossi.y), rossi).overall.df
    7
    """
    drifts = [_drifts(fit) for fit in model.learner_.fits_[:MOST_COPIES]]

    def test(terms: np.ndarray) -> ChiSquare:
        each = [_quadratic(score[terms], spread[np.ix_(terms, terms)]) for score, spread in drifts]
        return ChiSquare(float(np.mean(each)), len(terms))

    kept = np.flatnonzero(model.learner_.estimable_)
    owners = np.array(model.encoder_.owners_)[kept]
    tests = {str(name): test(kept[owners == name]) for name in dict.fromkeys(owners)}
    level = _level(model, cohort)
    return ProportionalHazards(tests, test(kept), _in_doubt(tests, level), model, cohort, level)


def effect_over_time(model: Cox) -> pd.DataFrame:
    """Scaled Schoenfeld residuals plus the coefficient: a row an event, indexed by its time.

    Their local mean estimates each term's log hazard ratio at that time.
    """
    fits, kept, effects = model.learner_.fits_, model.learner_.estimable_, []
    rows = fits[0].risk_sets_.rows
    for fit in fits:
        residuals = fit.scaled_[rows.event] - tied_means(_risk_set_means(fit)[0], rows)
        effects.append(fit.coef_ + rows.event.sum() * residuals @ fit.inverse_ / fit.scale_)
    table = pd.DataFrame(np.mean(effects, axis=0), rows.time[rows.event], model.encoder_.terms_)
    return table.loc[:, kept].sort_index()


def linearity(model: Cox, cohort: Cohort) -> Linearity:
    """Likelihood-ratio tests of a spline against a straight line, for each number that can bend.

    `model` is a `Cox` fitted to `cohort`. The result has a test `by_predictor`, and names those
    that are `bent`, at the same `level` as in `proportional_hazards`. Where patients have several
    rows, it is a score test clustered on them.

    >>> list(su.linearity(su.Cox().fit(rossi.X, rossi.y), rossi).by_predictor)
    ['age', 'prio']
    """
    encoder, bendable = model.encoder_, _bendable(model, cohort)
    statistics: dict[str, list[float]] = {name: [] for name in bendable}
    for fit in model.learner_.fits_[:MOST_COPIES]:
        Z = fit.terms()
        for name, knots in bendable.items():
            term = encoder.owners_.index(name)
            places = (np.array(knots) - encoder.centre_[term]) / encoder.scale_[term]
            statistics[name].append(_bend(fit, Z, spline_basis(Z[:, term], places)[:, 1:]))
    tests = {
        name: ChiSquare(float(np.mean(statistics[name])), len(knots) - 2)
        for name, knots in bendable.items()
    }
    level = _level(model, cohort)
    return Linearity(tests, _in_doubt(tests, level), cohort, level)


def predicted_curve(
    model: Cox, profile: pd.DataFrame, times: Sequence[float] | np.ndarray
) -> Curve:
    """One profile's risk under an unstratified model, with errors as in R's `survfit.coxph`.

    They include the uncertainty of both the coefficients and the baseline.
    """
    cox, z = model.learner_, model.encoder_.transform(profile)
    time, event, *_ = cox.fits_[0].risk_sets_.rows
    hazards, centres = [], []
    for fit in cox.fits_:
        means, hazard = _risk_set_means(fit)
        hazards.append(np.exp(fit.predict(z)) * hazard[event])
        centres.append(fit.centre_ + means * fit.scale_)
    steps = np.mean(hazards, axis=0)[::-1]
    drift = np.cumsum(steps[:, None] * (z - np.mean(centres, axis=0)[::-1]), axis=0)
    variance = np.cumsum(steps**2) + np.sum(drift @ cox.covariance_ * drift, axis=1)
    survival = np.exp(-steps.cumsum())
    return Curve(time[event][::-1], 1 - survival, survival * np.sqrt(np.abs(variance))).at(times)


def _bendable(model: Cox, cohort: Cohort) -> dict[str, list[float]]:
    """The numbers that enter as straight lines and could bend, each with its knots."""
    encoder, found = model.encoder_, {}
    for rule in encoder.rules_:
        if not isinstance(rule, Number) or rule.knots:
            continue
        term, known = encoder.owners_.index(rule.name), rule.encode(cohort.X[rule.name].dropna())
        if model.learner_.estimable_[term] and (knots := spline_knots(known[:, 0])):
            found[rule.name] = knots
    return found


def _level(model: Cox, cohort: Cohort) -> float:
    """Bonferroni's level for each test, with both assumptions as one family."""
    predictors = set(np.array(model.encoder_.owners_)[model.learner_.estimable_])
    return SIGNIFICANCE / max(len(predictors) + len(_bendable(model, cohort)), 1)


def _in_doubt(tests: dict[str, ChiSquare], level: float) -> list[str]:
    return [name for name, test in tests.items() if test.p < level]


def _drifts(fit: CoxFit) -> tuple[np.ndarray, np.ndarray]:
    """The score for each term's drift, and its variance, once the constant effects are fitted."""
    time, event, _, sign = fit.risk_sets_.rows
    curve = cumulative_incidence(outcome(time[sign > 0], event[sign > 0]), time[sign < 0])
    clock = np.append(0.0, curve.risk)[np.searchsorted(curve.times, time)]
    clock -= clock[event].mean()
    coef = fit.coef_ * fit.scale_
    _, score, mixed = fit.derivatives(coef, clock)
    taken = fit.inverse_ @ mixed
    if fit.groups_ is not None:
        shares = fit.patient_scores(clock) - fit.patient_scores() @ taken
        return shares.sum(axis=0), shares.T @ shares
    left = fit.derivatives(coef, clock**2)[2] - mixed @ taken
    return score - fit.derivatives(coef)[1] @ taken, left


def _bend(fit: CoxFit, Z: np.ndarray, bends: np.ndarray) -> float:
    """The statistic for adding a spline's bends to the fit's own terms, `Z`."""
    if fit.groups_ is None:
        gain = fit.refitted(np.hstack([Z, bends])).log_likelihood_ - fit.log_likelihood_
        return 2 * max(gain, 0.0)
    sets, p = fit.risk_sets_, len(fit.coef_)
    wider = np.hstack([fit.scaled_, bends[sets.order] / np.ptp(bends, axis=0)])
    coef = np.append(fit.coef_ * fit.scale_, np.zeros(bends.shape[1]))
    at = (coef, wider, sets.rows, sets.efron, np.ones(len(wider)))
    scores, mixed = fit.by_patient(score_residuals(*at)), derivatives(*at)[2][:p, p:]
    shares = scores[:, p:] - scores[:, :p] @ fit.inverse_ @ mixed
    return _quadratic(shares.sum(axis=0), shares.T @ shares)


def _quadratic(score: np.ndarray, variance: np.ndarray) -> float:
    size = np.sqrt(np.maximum(np.diag(variance), 1e-300))
    return float(score / size @ np.linalg.pinv(variance / np.outer(size, size)) @ (score / size))


def _risk_set_means(fit: CoxFit) -> tuple[np.ndarray, np.ndarray]:
    """The scaled columns' means at each event, and each sorted row's step of the baseline."""
    sets, score = fit.risk_sets_, fit.scaled_ @ (fit.coef_ * fit.scale_)
    parts = evaluate(score, fit.scaled_, sets.rows, sets.efron, np.ones(len(score)))
    return parts.means, parts.hazard
