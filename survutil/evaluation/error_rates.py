"""How often the `cohort` chapter's statements about its Cox model are wrong, by simulation.

Each simulated cohort gets that chapter's calls and defaults. The truth about the model fitted to
it comes from a large new sample with no censoring, which therefore needs no weights.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import logit

from survutil.data.cohort import Cohort
from survutil.datasets import scenarios
from survutil.datasets.scenarios import SCENARIOS, Patients
from survutil.evaluation import metrics
from survutil.evaluation.comparison import NULL, Evaluation, Fold, Prediction
from survutil.evaluation.cox_checks import linearity, proportional_hazards
from survutil.evaluation.defaults import regressions, suited_repeats
from survutil.evaluation.hazard_ratios import HazardRatios, hazard_ratios
from survutil.evaluation.incidence import observed_risk
from survutil.evaluation.intervals import Z95, Estimate
from survutil.evaluation.performance import calibration, discrimination, net_benefit
from survutil.evaluation.resampling import cross_validate, no_predictors, validate
from survutil.models.concordance import harrell_c
from survutil.models.cox import Cox
from survutil.models.encoding import Encoder
from survutil.models.logistic import fit_logistic, with_intercept
from survutil.parallel import seeds

ROWS, POPULATION, HORIZONS = 600, 20_000, [2.0, 5.0]
LEAST_COVERAGE, MOST_FALSE_ALARMS = 0.92, 0.10
DESERVING = "deserving"
# The predictor that each scenario makes awkward, where that is not `a`.
AT_ISSUE = {"registry": "year", "late_centre": "late", "rare_flag": "flag"}
# How a validation cohort is changed so that it deserves each of the warnings on calibration.
SHIFTS = {
    "too_extreme": {"effects": 0.4},
    "too_timid": {"effects": 2.0},
    "too_high": {"hazard": 0.5},
    "too_low": {"hazard": 2.0},
}


class Finding(NamedTuple):
    """One statement about one cohort. `hit` is true if the interval covered or the warning fired.

    An interval's `error` is its estimate less the truth; for a ratio, on the log scale.
    """

    kind: Literal["interval", "false_alarm", "deserved"]
    what: str
    hit: bool
    error: float = np.nan
    width: float = np.nan


class Trial(NamedTuple):
    """One cohort to simulate. `scenario` is one of `SCENARIOS`, or `DESERVING`."""

    scenario: str
    seed: int


@dataclass(frozen=True)
class ErrorRates:
    """Tables with a row for each statement, and a column for each scenario and one for "all".

    `width` is how many times wider the intervals are than the spread of the errors calls for. Each
    error is measured against its own interval, so that scenarios on different scales can be pooled.
    `misses` lists each statement and scenario that is on the wrong side of its target.
    """

    cohorts: int
    coverage: pd.DataFrame
    width: pd.DataFrame
    false_alarms: pd.DataFrame
    deserved: pd.Series
    misses: list[tuple[str, str, float]]


def trials(cohorts: int, seed: int) -> list[Trial]:
    """`cohorts` of each scenario, taken in turn. A larger number extends the same list."""
    draws = {name: seeds(seed, name, cohorts) for name in [*SCENARIOS, DESERVING]}
    return [Trial(name, each[turn]) for turn in range(cohorts) for name, each in draws.items()]


def run_trial(trial: Trial) -> list[Finding]:
    rng = np.random.default_rng(trial.seed)
    if trial.scenario == DESERVING:
        return [Finding("deserved", *each) for each in _deserved(rng, trial.seed)]
    patients, population = (SCENARIOS[trial.scenario](n, rng) for n in (ROWS, POPULATION))
    cohort, on_noise = patients.cohort(), trial.scenario == "noise"
    cox = _fitted(cohort, trial.seed)
    ratios = hazard_ratios(cox, cohort)
    scores = _cross_validated(cox, cohort, ["cox_spline", "lasso"] if on_noise else [])
    alarms = _doubts(cox, cohort, ratios) | _faults(scores.only(["cox"]))
    if on_noise:
        # A model of noise is too extreme, and nothing can do better than it.
        del alarms["too_extreme"]
        alarms |= _praise(scores)
    return [
        *_ratio_intervals(ratios, patients, AT_ISSUE.get(trial.scenario, "a")),
        *_score_intervals(cox, scores, population),
        *(Finding("false_alarm", *each) for each in alarms.items()),
        *_alarms_on_true_risks(patients),
    ]


def error_rates(runs: Iterable[tuple[Trial, list[Finding]]]) -> ErrorRates:
    rows = [(*trial, *each) for trial, findings in runs for each in findings]
    found = pd.DataFrame(rows, columns=[*Trial._fields, *Finding._fields])
    found = found.astype({"error": float, "width": float})
    found["square"] = (2 * Z95 * found["error"] / found["width"]) ** 2
    coverage, alarms = _means(found, "interval", "hit"), _means(found, "false_alarm", "hit")
    missed = [coverage[coverage < LEAST_COVERAGE], alarms[alarms > MOST_FALSE_ALARMS]]
    misses = pd.concat(missed).drop(columns="all").stack().dropna()
    return ErrorRates(
        cohorts=int(found.groupby("scenario")["seed"].nunique().min()),
        coverage=coverage,
        width=_means(found, "interval", "square") ** -0.5,
        false_alarms=alarms,
        deserved=_means(found, "deserved", "hit")["all"],
        misses=[(*key, rate) for key, rate in misses.items()],
    )


def _means(found: pd.DataFrame, kind: str, column: str) -> pd.DataFrame:
    part = found[found["kind"] == kind]
    table = part.pivot_table(column, "what", "scenario", sort=False)
    return table.assign(all=part.groupby("what")[column].mean())


def _fitted(cohort: Cohort, seed: int) -> Cox:
    return Cox(encoder=Encoder(), random_state=seed).fit(cohort.X, cohort.y, cohort.groups)


def _cross_validated(cox: Cox, cohort: Cohort, rivals: list[str]) -> Evaluation:
    models = {name: regressions(cox, cohort)[name] for name in ["cox", *rivals]}
    scheme = {"repeats": suited_repeats(cohort.n), "seed": cox.random_state}
    return cross_validate(models, cohort, HORIZONS, **scheme)


def _doubts(cox: Cox, cohort: Cohort, ratios: HazardRatios) -> dict[str, bool]:
    drifts, bends = proportional_hazards(cox, cohort).drifting, linearity(cox, cohort).bent
    return {
        "drifting": bool(drifts),
        "bent": bool(bends),
        "either_assumption": bool(drifts or bends),
        "deciding_value": bool(ratios.deciding),
    }


def _faults(scores: Evaluation) -> dict[str, bool]:
    """A warning counts if it is given at any horizon."""
    table = calibration(scores)
    return {name: any(table.verdicts(name).values()) for name in SHIFTS}


def _alarms_on_true_risks(patients: Patients) -> Iterator[Finding]:
    """Cross-validated risks are right on average by construction. A validation cohort's need not
    be, so this is the harder test: the true risks, judged as if they came from elsewhere."""
    cohort, risks = patients.cohort(), patients.risks(HORIZONS)
    made = {"truth": Prediction(risks[:, -1], risks), NULL: no_predictors(cohort.y, ROWS, HORIZONS)}
    scores = Evaluation(cohort, [Fold(np.arange(ROWS), made)], HORIZONS)
    scores.draws = 2  # None of these warnings rests on the bootstrap.
    for name, fired in _faults(scores).items():
        yield Finding("false_alarm", f"{name}_validated", fired)


def _praise(scores: Evaluation) -> dict[str, bool]:
    cox = scores.only(["cox"])
    return {
        "better": bool(discrimination(scores).marked("better")),
        "beat_null": any(calibration(cox).verdicts("beat_null").values()),
        "useful": bool(net_benefit(cox).marked("useful")),
    }


def _deserved(rng: Generator, seed: int) -> Iterator[tuple[str, bool]]:
    """Each warning, on a cohort made to deserve it."""
    makers = {"drifting": scenarios.drifting, "deciding_value": scenarios.mistyped}
    for name, make in (makers | {"bent": scenarios.bent}).items():
        cohort = make(ROWS, rng).cohort()
        cox = _fitted(cohort, seed)
        yield name, _doubts(cox, cohort, hazard_ratios(cox, cohort))[name]
        if name == "bent":
            scores = _cross_validated(cox, cohort, ["cox_spline"])
            yield "better", bool(discrimination(scores).marked("better"))
    development = scenarios.ordinary(ROWS, rng).cohort()
    fitted = {"cox": _fitted(development, seed)}
    for name, shift in SHIFTS.items():
        test = scenarios.scaled(scenarios.ordinary(ROWS, rng), **shift).cohort()
        yield (
            f"{name}_validated",
            _faults(validate(fitted, development, test, HORIZONS, seed))[name],
        )


def _ratio_intervals(ratios: HazardRatios, patients: Patients, at_issue: str) -> Iterator[Finding]:
    truth = np.array([patients.effects[term] for term in ratios.fit.coef.index])
    for name, ratio in ratios.estimates("ratio").items():
        weights = ratios.contrasts[name].weights
        per_unit = Estimate(*np.log(ratio) / weights.sum())
        what = "ratio_at_issue" if name == at_issue else "other_ratios"
        yield _interval(what, per_unit, weights @ truth / weights.sum())


def _score_intervals(cox: Cox, scores: Evaluation, population: Patients) -> Iterator[Finding]:
    """A score at a horizon is true of the patients who could be followed that long."""
    seen, whole = population.cohort(), population.uncensored()
    rank, chances = cox.rank(seen.X), cox.predict_incidence(seen.X, HORIZONS)
    yield _interval("harrell_c", scores.estimate("cox", "harrell_c"), harrell_c(seen.y, rank))
    for rival in scores.models[1:]:
        yield _interval("gain", scores.difference(rival, "cox", "harrell_c"), 0.0)
    for horizon, chance in zip(HORIZONS, chances.T, strict=True):
        able = population.closes >= horizon
        yield from _horizon_intervals(scores, horizon, whole[able], chance[able])
    uno = metrics.uno_c(whole[able], rank[able], horizon)
    yield _interval("uno_c", scores.estimate("cox", "uno_c"), uno)

    part, treated = scores.within(_treated(scores.cohort)), _treated(seen)
    true_c = harrell_c(seen.y[treated], rank[treated])
    yield _interval("subgroup_c", part.estimate("cox", "harrell_c"), true_c)
    ratio = observed_risk(whole[able & treated], horizon).value / chance[able & treated].mean()
    yield _log_interval("subgroup_ratio", part.observed_over_expected("cox"), ratio)


def _horizon_intervals(
    scores: Evaluation, horizon: float, y: np.ndarray, chance: np.ndarray
) -> Iterator[Finding]:
    """`y` is the population's uncensored outcome, and `chance` the fitted model's risk for it."""
    status = metrics.Status(y["event"] & (y["time"] <= horizon), np.ones(len(y)))
    risk, brier = status.case.mean(), metrics.brier(status, chance)
    null = metrics.brier(status, np.full(len(y), observed_risk(scores.y, horizon).value))
    slope = fit_logistic(with_intercept(logit(chance.clip(1e-4, 1 - 1e-4))), *status)[0][1]
    yield _interval("observed", scores.observed(horizon), risk)
    yield _interval("auc", scores.estimate("cox", "auc", horizon), metrics.auc(status, chance))
    yield _interval("brier", scores.estimate("cox", "brier", horizon), brier)
    yield _interval("brier_gain", scores.difference(NULL, "cox", "brier", horizon), null - brier)
    yield _interval("slope", scores.slope("cox", horizon), slope)
    ratio = scores.observed_over_expected("cox", horizon)
    yield _log_interval("observed_over_expected", ratio, risk / chance.mean())


def _treated(cohort: Cohort) -> np.ndarray:
    return (cohort.X["treated"] == 1).to_numpy()


def _log_interval(what: str, ratio: Estimate, truth: float) -> Finding:
    return _interval(what, Estimate(*np.log(ratio)), np.log(truth))


def _interval(what: str, estimate: Estimate, truth: float) -> Finding:
    """An interval that could not be made counts as a miss."""
    value, low, high = estimate
    return Finding("interval", what, bool(low <= truth <= high), value - truth, high - low)
