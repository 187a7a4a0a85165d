"""An evaluation as tables: discrimination, calibration, net benefit and subgroups.

Each judgement is a column, made from a 95% interval. A horizon with too few events has no scores,
and so no judgements.
"""

from collections.abc import Sequence

import numpy as np

from survutil.evaluation.comparison import NULL, Evaluation
from survutil.evaluation.follow_up import FEWEST_TO_SCORE
from survutil.evaluation.groups import subgroup_masks
from survutil.evaluation.intervals import NOT_ESTIMABLE, Estimate
from survutil.evaluation.tables import EstimateTable


def suffix(horizon: float | None) -> str:
    """What a column or a key for one horizon ends in. A yes/no outcome has none."""
    return "" if horizon is None else f".{horizon:g}"


class Discrimination(EstimateTable):
    _metadata = ["scores", "reference", "unscored"]  # noqa: RUF012

    @property
    def best(self) -> str:
        return self[self.scores.metric].fillna(0).idxmax()


class Calibration(EstimateTable):
    _metadata = ["scores", "observed", "null_brier"]  # noqa: RUF012

    def verdicts(self, judgement: str) -> dict[float | None, list[str]]:
        """At each horizon, the models of which a judgement is true."""
        return {each: self.marked(judgement + suffix(each)) for each in self.scores.horizons}


class NetBenefit(EstimateTable):
    _metadata = ["scores", "threshold"]  # noqa: RUF012


class Subgroups(EstimateTable):
    _metadata = ["scores", "model"]  # noqa: RUF012


def discrimination(scores: Evaluation, reference: str | None = None) -> Discrimination:
    """How well each model ranks the held-out patients: a DataFrame with a row for each model.

    The columns are `harrell_c`, `uno_c` (to the last horizon) and `auc.<horizon>`; for a yes/no
    outcome, `auc` and `average_precision`. Each has its 95% interval in `<name>.low` and
    `<name>.high`. `gain` is the paired difference in the first of them from `reference`, by
    default the first model, and `better` and `worse` say whether its interval excludes 0.

    >>> table = su.discrimination(scores)
    >>> list(table.index), bool(0.55 < table.loc["cox", "harrell_c"] < 0.7)
    (['cox', 'lasso'], True)
    """
    reference = reference or scores.models[0]
    measures: dict[str, tuple[str, float | None]]
    if scores.metric == "auc":
        measures = {name: (name, None) for name in ("auc", "average_precision")}
    else:
        measures = {name: (name, None) for name in ("harrell_c", "uno_c")}
        measures |= {f"auc{suffix(horizon)}": ("auc", horizon) for horizon in scores.horizons}
    usable = {
        name: (metric, horizon)
        for name, (metric, horizon) in measures.items()
        if metric == "harrell_c" or scores.follow_up(horizon).enough
    }
    rows = {}
    for model in scores.models:
        gain = scores.difference(model, reference, scores.metric)
        estimates = dict.fromkeys(measures, NOT_ESTIMABLE)
        estimates |= {name: scores.estimate(model, *each) for name, each in usable.items()}
        rows[model] = {**estimates, "gain": gain, "better": gain.low > 0, "worse": gain.high < 0}
    unscored = max(scores.unscored(*each) for each in usable.values())
    return Discrimination.of(rows, "model", scores=scores, reference=reference, unscored=unscored)


def calibration(scores: Evaluation) -> Calibration:
    """Are the predicted risks right? A DataFrame with a row for each model that gives risks.

    Each column's name ends in `.<horizon>`. The estimates, with `.low` and `.high`, are `brier`
    (lower is better), `brier_gain` (over giving everyone the same risk), `slope` and
    `observed_over_expected` (both ideally 1). `predicted` is the mean risk. The judgements are
    `beat_null`, `lost_to_null`, `backwards`, `too_extreme`, `too_timid`, `too_high` and `too_low`.

    >>> bool(0.8 < su.calibration(scores).loc["cox", "observed_over_expected.26"] < 1.2)
    True
    """
    rows = {
        model: {
            name + suffix(horizon): value
            for horizon in scores.horizons
            for name, value in _calibration_at(scores, model, horizon).items()
        }
        for model in scores.with_risks
    }
    observed = {horizon: scores.observed(horizon) for horizon in scores.horizons}
    null = {
        horizon: _if_enough(scores, horizon, scores.estimate(NULL, "brier", horizon))
        for horizon in scores.horizons
    }
    return Calibration.of(rows, "model", scores=scores, observed=observed, null_brier=null)


def net_benefit(scores: Evaluation, threshold: float | None = None) -> NetBenefit:
    """Would acting on the risk by the last horizon beat both blanket rules?

    A DataFrame with a row for each model that gives risks. `gain`, with `.low` and `.high`, is
    the lesser of its gains over acting on everyone and on no one; it is `useful` if that interval
    lies above 0. `threshold` is the risk at which one would act; the default is the overall risk.

    >>> list(su.net_benefit(scores, threshold=0.1).columns)
    ['gain', 'gain.low', 'gain.high', 'useful']
    """
    if threshold is None:
        threshold = float(np.clip(float(f"{scores.overall_risk():.2g}"), 0.001, 0.95))
    if not 0 < threshold < 1:
        raise ValueError(f"threshold must lie between 0 and 1, and is {threshold}.")
    gains = {
        model: _if_enough(scores, None, scores.net_benefit_gain(model, threshold))
        for model in scores.with_risks
    }
    rows = {model: {"gain": gain, "useful": gain.low > 0} for model, gain in gains.items()}
    return NetBenefit.of(rows, "model", scores=scores, threshold=threshold)


def subgroup_scores(
    scores: Evaluation, model: str, columns: Sequence[str] | None = None
) -> Subgroups:
    """One model within each level of some columns, by default the first three predictors.

    A DataFrame with a row for each level that has ten events; a number is cut at its median.
    `score` is Harrell's C, or the AUC for a yes/no outcome. It and `observed_over_expected`, at
    the last horizon, come with `.low` and `.high`. The ratio is for the level's `judged` rows,
    and is NaN where its follow-up falls short, it would give away a small count of events, or
    the model only ranks.

    >>> su.subgroup_scores(scores, "cox", ["fin"])["patients"].tolist()
    [216, 216]
    """
    rows, cohort = {}, scores.cohort
    for label, mask in subgroup_masks(cohort, columns or cohort.predictors[:3]).items():
        part = scores.within(mask)
        cases = part.cohort.select([]).take(part.follow_up().status.case).patients
        has_ratio = model in part.with_risks and cases >= cohort.min_cell
        ratio = part.observed_over_expected(model) if has_ratio else NOT_ESTIMABLE
        rows[label] = {
            "patients": part.cohort.n,
            "events": part.cohort.events,
            "score": part.estimate(model, scores.metric),
            "observed_over_expected": ratio,
            "judged": int(part.follow_up().judged.sum()),
            "unscored": part.unscored(),
        }
    return Subgroups.of(rows, "subgroup", scores=scores, model=model)


def _if_enough(scores: Evaluation, horizon: float | None, estimate: Estimate) -> Estimate:
    return estimate if scores.follow_up(horizon).enough else NOT_ESTIMABLE


def _calibration_at(scores: Evaluation, model: str, horizon: float | None) -> dict[str, object]:
    follow_up, predicted = scores.follow_up(horizon), scores.predicted(model, horizon)
    brier = gain = slope = ratio = NOT_ESTIMABLE
    if follow_up.enough:
        brier, slope = scores.estimate(model, "brier", horizon), scores.slope(model, horizon)
        gain = scores.difference(NULL, model, "brier", horizon)
    # A few events where many were predicted do show that the risks are too high.
    if follow_up.enough or predicted * follow_up.judged.sum() >= FEWEST_TO_SCORE:
        ratio = scores.observed_over_expected(model, horizon)
    return {
        "brier": brier,
        "brier_gain": gain,
        "slope": slope,
        "observed_over_expected": ratio,
        "predicted": predicted,
        "beat_null": gain.low > 0,
        "lost_to_null": gain.high < 0,
        "backwards": slope.high < 0,
        "too_extreme": 0 <= slope.high < 1,
        "too_timid": slope.low > 1,
        "too_high": ratio.high < 1,
        "too_low": ratio.low > 1,
    }
