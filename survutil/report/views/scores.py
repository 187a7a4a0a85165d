"""Words that the tables of an evaluation share."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from survutil.evaluation.comparison import RISK, Evaluation
from survutil.evaluation.follow_up import FEWEST_TO_SCORE
from survutil.evaluation.intervals import Estimate
from survutil.report import privacy
from survutil.report.names import spoken
from survutil.report.style import model_name
from survutil.report.wording import by_horizon, by_horizons, count, listed, number

METRIC_NAMES = {"harrell_c": "Harrell's C", "auc": "AUC"}


def where(scores: Evaluation) -> str:
    """The cohort that the scores are from."""
    if len(scores.folds) > 1:
        return "in the cross-validated development cohort"
    if scores.models == scores.fixed:
        return "in this cohort"
    source = scores.cohort.source
    if scores.development is None or scores.development.source == source:
        return "in the held-out validation cohort"
    return f"in the validation cohort ({source.name})"


def measure(scores: Evaluation) -> str:
    """The score that models are ranked by, with the span that it covers."""
    return "AUC" if scores.metric == "auc" else "C-index over all follow-up"


def when(scores: Evaluation, horizon: float | None = None) -> str:
    """By a horizon, the last by default."""
    return by_horizon(horizon or scores.horizons[-1], scores.cohort.time_unit)


def alike(
    scores: Evaluation, verdicts: Mapping[float | None, Sequence[str]]
) -> Iterator[tuple[list[str], str]]:
    """Each distinct list of models, with the words for the horizons at which it holds."""
    shared: dict[tuple[str, ...], list[float | None]] = {}
    for horizon, models in verdicts.items():
        shared.setdefault(tuple(models), []).append(horizon)
    for same, horizons in shared.items():
        yield list(same), by_horizons(horizons, scores.cohort.time_unit, "and" if same else "or")


def among(scores: Evaluation, horizon: float | None = None) -> str:
    """The words to put after a horizon at which some patients cannot be judged."""
    if scores.follow_up(horizon).judged.all():
        return ""
    return " among those who could be followed that long"


def left_out(scores: Evaluation, horizons: Sequence[float | None]) -> str:
    """What follow-up depends on, and whom the scores at these horizons leave out, if anyone.

    Those in a part of a cohort are not counted: beside the whole's, the counts could differ by few.
    """
    cohort, counts, causes = scores.cohort, [], []
    for horizon in horizons:
        follow_up = scores.follow_up(horizon)
        causes += [
            "the predicted risk" if name == RISK else spoken(cohort, name)
            for name in follow_up.depends_on
        ]
        if not follow_up.judged.all():
            lost = None if scores.is_part else privacy.part_size(cohort, ~follow_up.judged)
            counts.append(f"{'some' if lost is None else count(lost)}{when(scores, horizon)}")
    cause = f"Follow-up depended on {listed(dict.fromkeys(causes))}. " if causes else ""
    if counts:
        total = "the" if scores.is_part else count(cohort.n)
        return (
            f"{cause}Scores at a horizon left out the kinds of patient who were seldom or never "
            f"followed that long: of {total} rows {where(scores)}, {listed(counts)}."
        )
    if causes:
        return (
            f"Follow-up {where(scores)} seemed to depend on {listed(dict.fromkeys(causes))}. The "
            "scores and observed risks allowed for that, so a risk can differ from the plain "
            "curve's."
        )
    return ""


def too_few(scores: Evaluation, horizons: Sequence[float | None]) -> str:
    """Why some of these horizons have no scores; nothing if they all have."""
    short = [each for each in horizons if not scores.follow_up(each).enough]
    if not short:
        return ""
    return (
        f"Predictions{by_horizons(short, scores.cohort.time_unit)} could not be scored "
        f"{where(scores)}: that takes {FEWEST_TO_SCORE} patients who had the event by then, and "
        f"{FEWEST_TO_SCORE} who are known not to have."
    )


def names(models: Sequence[str]) -> list[str]:
    return [model_name(model) for model in models]


def which(models: Sequence[str], scores: Evaluation) -> str:
    return "every model" if len(models) == len(scores.models) > 2 else listed(names(models))


def column(
    estimates: Mapping[str, Estimate], digits: int = 3, null: float | None = None
) -> dict[str, str]:
    return {model_name(model): number(each, digits, null) for model, each in estimates.items()}


def by_model(columns: Mapping[str, Mapping[str, str]]) -> pd.DataFrame:
    return pd.DataFrame(columns).fillna("–").rename_axis("Model")


def under_models(name: str, values: Mapping[str, object]) -> dict[str, object]:
    return {f"{model}.{name}": value for model, value in values.items()}
