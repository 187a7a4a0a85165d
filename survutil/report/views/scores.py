"""Words that the tables of an evaluation share."""

from collections.abc import Mapping, Sequence

import pandas as pd

from survutil.evaluation.comparison import Evaluation
from survutil.evaluation.intervals import Estimate
from survutil.report.style import model_name
from survutil.report.wording import by_horizon, listed, number

METRIC_NAMES = {"harrell_c": "Harrell's C", "auc": "AUC"}


def method(scores: Evaluation) -> str:
    return "cross-validated" if len(scores.folds) > 1 else "on held-out patients"


def when(scores: Evaluation, horizon: float | None = None) -> str:
    """By a horizon, the last by default."""
    return by_horizon(horizon or scores.horizons[-1], scores.cohort.time_unit)


def names(models: Sequence[str]) -> list[str]:
    return [model_name(model) for model in models]


def which(models: Sequence[str], scores: Evaluation) -> str:
    return "every model" if len(models) == len(scores.models) > 2 else listed(names(models))


def column(estimates: Mapping[str, Estimate], digits: int = 3) -> dict[str, str]:
    return {model_name(model): number(each, digits) for model, each in estimates.items()}


def by_model(columns: Mapping[str, Mapping[str, str]]) -> pd.DataFrame:
    return pd.DataFrame(columns).fillna("–").rename_axis("Model")


def under_models(name: str, values: Mapping[str, object]) -> dict[str, object]:
    return {f"{model}.{name}": value for model, value in values.items()}
