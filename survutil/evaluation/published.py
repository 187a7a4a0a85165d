"""Questions that only a model fitted elsewhere raises. `Evaluation` does the scoring."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from survutil.data.cohort import Cohort
from survutil.data.outcome import outcome
from survutil.errors import InputError
from survutil.evaluation.comparison import NULL, Evaluation, Fold, Prediction
from survutil.evaluation.groups import FEW_VALUES
from survutil.evaluation.horizons import choose_horizons
from survutil.evaluation.intervals import NOT_ESTIMABLE, Estimate, around
from survutil.evaluation.performance import calibration, suffix
from survutil.evaluation.resampling import cross_validate, no_predictors
from survutil.evaluation.tables import EstimateTable
from survutil.models.cox import Cox

PUBLISHED = "published"
ENOUGH = 100
MIDDLE = (0.1, 0.5, 0.9)


class CaseMix(EstimateTable):
    _metadata = ["cohort"]  # noqa: RUF012


class Overstatement(EstimateTable):
    _metadata = ["scores"]  # noqa: RUF012


class Updates(EstimateTable):
    _metadata = ["scores", "reference", "failed", "horizons"]  # noqa: RUF012


def shared_horizons(
    offered: Sequence[float], asked: Sequence[float] | None, cohort: Cohort
) -> list[float]:
    """The horizons asked for, or else those of the model's own that the follow-up supports."""
    if offered and (others := [each for each in asked or () if each not in offered]):
        raise InputError(
            f"horizons: the model gives no risk by {others[0]:g} {cohort.time_unit}. Choose from "
            f"{', '.join(f'{each:g}' for each in offered)}."
        )
    if asked or not offered:
        return choose_horizons(asked, cohort)
    usable, reasons = [], []
    for horizon in offered:
        try:
            usable += choose_horizons([horizon], cohort)
        except InputError as error:
            reasons.append(str(error).removeprefix("horizons: ").split(". Choose")[0])
    if not usable:
        raise InputError(
            f"None of the model's horizons can be checked: {'; '.join(reasons)}. Check `time_unit`."
        )
    return usable


def judge_fixed(
    prediction: Prediction, cohort: Cohort, horizons: Sequence[float], seed: int = 0
) -> Evaluation:
    """The whole cohort as one test set. A row is not judged where its risk is NaN.

    The model with no predictors gives everyone this cohort's own observed risk.
    """
    withheld = None if prediction.incidence is None else np.isnan(prediction.incidence)
    made = {PUBLISHED: _finite(prediction), NULL: no_predictors(cohort.y, cohort.n, horizons)}
    scores = Evaluation(cohort, [Fold(np.arange(cohort.n), made)], horizons, 0.0, seed, withheld)
    scores.fixed = [PUBLISHED]
    return scores


def score_slope(cohort: Cohort, score: np.ndarray, strata: Sequence[str] = ()) -> Estimate:
    """The coefficient of a log hazard in a Cox model of its own. It is 1 if the effects hold."""
    name = "_".join(["score", *strata])
    X = cohort.X[list(strata)].assign(**{name: score})
    y = outcome(cohort.y["time"], cohort.y["event"])
    cox = Cox(strata=strata).fit(X, y, cohort.groups)
    return NOT_ESTIMABLE if cox.learner_.penalised_ else around(cox.coef_.item(), cox.se_.item())


def enough_events(cohort: Cohort, horizon: float) -> bool:
    """Whether 100 patients have the event by the horizon (Collins et al. 2016)."""
    cases = cohort.y["event"] & (cohort.y["time"] <= horizon)
    return cohort.take(cases).patients >= ENOUGH


def usual_values(values: pd.Series) -> list[float]:
    """The median, between the ends of the middle 80% or, with few values, of their range."""
    return values.quantile(MIDDLE if values.nunique() > FEW_VALUES else (0, 0.5, 1)).tolist()


def case_mix(cohort: Cohort, centres: Mapping[str, float], units: Mapping[str, str]) -> CaseMix:
    """Each number, and each level with a centre, beside the model's centre in the same unit.

    `value` is the cohort's median or share, with its middle 80% in `.low` and `.high`, or its
    range if it has few values. A number is `far` if its centre lies outside those.
    """
    rows: dict[str, dict[str, Any]] = {}
    for name in cohort.predictors:
        values = cohort.X[name].dropna()
        if name in cohort.categorical:
            for level in values.cat.categories:
                if (term := f"{name}={level}") in centres:
                    share = Estimate(float((values == level).mean()), np.nan, np.nan)
                    rows[term] = {"value": share, "centre": centres[term], "far": False}
                    rows[term] |= {"column": name, "unit": ""}
            continue
        low, median, high = usual_values(values)
        centre = centres.get(name, np.nan)
        rows[name] = {"value": Estimate(median, low, high), "centre": centre, "column": name}
        rows[name] |= {"far": bool(centre < low or centre > high), "unit": units.get(name, "")}
    return CaseMix.of(rows, "term", cohort=cohort)


def overstatement(scores: Evaluation) -> Overstatement:
    """By horizon: the mean predicted risk, against the cumulative incidence and against the
    `kaplan_meier` risk, which treats a competing event as censoring. Where `grouped`, one of
    them is an average over groups that were followed alike."""
    cohort, horizons = scores.cohort, scores.horizons
    censored = replace(cohort, y=outcome(cohort.y["time"], cohort.y["event"]))
    withheld = np.column_stack([~scores.follow_up(each).judged for each in horizons])
    ignoring = Evaluation(censored, scores.folds, horizons, 0.0, scores.seed, withheld)
    real, net = calibration(scores), calibration(ignoring)
    rows = {
        horizon: {
            "predicted": scores.predicted(PUBLISHED, horizon),
            "observed": scores.observed(horizon),
            "kaplan_meier": ignoring.observed(horizon),
            "grouped": any(each.follow_up(horizon).depends_on for each in (scores, ignoring)),
            "from_ignoring": ignoring.observed(horizon).value - scores.observed(horizon).value,
            "ratio": real.estimates(f"observed_over_expected{suffix(horizon)}")[PUBLISHED],
            "ratio_ignoring": net.estimates(f"observed_over_expected{suffix(horizon)}")[PUBLISHED],
        }
        for horizon in horizons
    }
    return Overstatement.of(rows, "horizon", scores=scores)


def compare_updates(
    updates: Mapping[str, Any],
    prediction: Prediction,
    cohort: Cohort,
    horizons: Sequence[float],
    **scheme: Any,
) -> Updates:
    """Cross-validate each update, and pair its Brier score with that of the `reference`.

    That is the published model or, if it gives no risks, the first update. A positive
    `gain.<horizon>` is an improvement. Only the `horizons` with enough events are scored. `scheme`
    goes to `cross_validate`.
    """
    fixed = {} if prediction.incidence is None else {PUBLISHED: _finite(prediction)}
    scores = cross_validate(updates, cohort, horizons, fixed=fixed, **scheme)
    failed, reference = scores.failed, next(iter(fixed or updates))
    if prediction.incidence is not None and np.isnan(prediction.incidence).any():
        scores = scores.within(~np.isnan(prediction.incidence).any(axis=1))
    rows, horizons = {}, [each for each in horizons if scores.follow_up(each).enough]
    for model in (each for each in updates if each not in failed):
        row: dict[str, Any] = {"harrell_c": scores.estimate(model, "harrell_c")}
        for horizon in horizons:
            gain = scores.difference(reference, model, "brier", horizon)
            found = {
                "brier": scores.estimate(model, "brier", horizon),
                "gain": gain,
                "slope": scores.slope(model, horizon),
                "observed_over_expected": scores.observed_over_expected(model, horizon),
                "better": gain.low > 0,
                "worse": gain.high < 0,
            }
            row |= {name + suffix(horizon): value for name, value in found.items()}
        rows[model] = row
    return Updates.of(
        rows, "model", scores=scores, reference=reference, failed=failed, horizons=horizons
    )


def _finite(prediction: Prediction) -> Prediction:
    """With 0 for the risks that are withheld, which no score reads."""
    risk, incidence = prediction
    return prediction if incidence is None else Prediction(risk, np.nan_to_num(incidence))
