"""Fit on some patients, predict others. Every data-driven step of a model is repeated inside."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from survutil.data.cohort import Cohort
from survutil.errors import InputError
from survutil.evaluation.comparison import NULL, Evaluation, Fold, Prediction
from survutil.evaluation.incidence import observed_risk
from survutil.models.concordance import harrell_c
from survutil.models.splits import Split, k_folds
from survutil.parallel import parallel_map, seeds

FEWEST_EVENTS = 10
Horizons = Sequence[float | None]


def require_events(cohort: Cohort, fewest: int = FEWEST_EVENTS, non_events: int = 0) -> None:
    if cohort.n - cohort.events < non_events:
        raise InputError(f"This method needs at least {non_events} patients without the event.")
    if cohort.events < fewest:
        raise InputError(
            f"The cohort has {cohort.events} events. With fewer than {fewest}, a prediction model "
            "can be neither fitted nor checked on held-out patients."
        )


def reseeded(model: Any, seed: int) -> Any:
    """An unfitted copy with every `seed` in it replaced, so that each resample draws afresh."""
    names = [name for name in model.get_params() if name.split("__")[-1] == "seed"]
    return clone(model).set_params(**dict.fromkeys(names, seed))


def predict(model: Any, X: pd.DataFrame, horizons: Horizons) -> Prediction:
    return Prediction(model.predict(X), model.predict_incidence(X, horizons))


def no_predictors(y_train: np.ndarray, n: int, horizons: Horizons) -> Prediction:
    """The training rows' overall risk, given to everyone."""
    overall = [observed_risk(y_train, horizon).value for horizon in horizons]
    return Prediction(np.zeros(n), np.tile(overall, (n, 1)))


def repeated_folds(cohort: Cohort, folds: int, repeats: int, seed: int) -> list[Split]:
    draws = seeds(seed, "folds", repeats)
    return [split for draw in draws for split in k_folds(cohort.n, folds, draw, cohort.groups)]


def evaluate_splits(
    cohort: Cohort,
    splits: Sequence[Split],
    predictions: Sequence[dict[str, Prediction]],
    horizons: Horizons,
    fixed: Mapping[str, Prediction] | None = None,
) -> Evaluation:
    """Gather each split's predictions. `fixed` holds ready-made scores for all rows."""
    folds = []
    for (train, test), made in zip(splits, predictions, strict=True):
        given = {name: each.take(test) for name, each in (fixed or {}).items()}
        null = no_predictors(cohort.y[train], len(test), horizons)
        folds.append(Fold(test, {**made, **given, NULL: null}))
    ratio = float(np.mean([len(test) / len(train) for train, test in splits]))
    return Evaluation(cohort.y, folds, horizons, cohort.groups, ratio)


def cross_validate(
    models: Mapping[str, Any],
    cohort: Cohort,
    horizons: Horizons,
    *,
    folds: int,
    repeats: int,
    seed: int,
    fixed: Mapping[str, Prediction] | None = None,
) -> Evaluation:
    """Repeated k-fold cross-validation of every model on the same folds."""
    require_events(cohort)
    splits, X, y = repeated_folds(cohort, folds, repeats, seed), cohort.X, cohort.y

    def run(task: tuple[Split, int]) -> dict[str, Prediction]:
        (train, test), draw = task
        return {
            name: predict(
                reseeded(model, draw).fit(X.iloc[train], y[train]), X.iloc[test], horizons
            )
            for name, model in models.items()
        }

    made = parallel_map(run, zip(splits, seeds(seed, "fits", len(splits)), strict=True))
    return evaluate_splits(cohort, splits, made, horizons, fixed)


def fit_all(models: Mapping[str, Any], cohort: Cohort) -> dict[str, Any]:
    X, y = cohort.X, cohort.y
    return dict(
        zip(models, parallel_map(lambda m: clone(m).fit(X, y), models.values()), strict=True)
    )


def validate(
    fitted: Mapping[str, Any],
    development: Cohort,
    cohort: Cohort,
    horizons: Horizons,
    seed: int,
    fixed: Mapping[str, Prediction] | None = None,
) -> Evaluation:
    """Score models that were fitted on `development` on the other patients in `cohort`."""
    made = {name: predict(model, cohort.X, horizons) for name, model in fitted.items()}
    null = no_predictors(development.y, cohort.n, horizons)
    fold = Fold(np.arange(cohort.n), {**made, **(fixed or {}), NULL: null})
    return Evaluation(cohort.y, [fold], horizons, cohort.groups, seed=seed)


def bootstrap_refits(
    model: Any, cohort: Cohort, measure: Callable[[Any, Cohort], Any], draws: int, seed: int
) -> np.ndarray:
    """`measure(refitted model, its sample)` for each resample of the patients, stacked."""
    patient = np.arange(cohort.n) if cohort.groups is None else cohort.groups

    def run(draw: int) -> Any:
        present = np.unique(patient)
        drawn = np.random.default_rng(draw).choice(present, len(present))
        copies = np.bincount(drawn, minlength=patient.max() + 1)[patient]
        sample = cohort.take(np.repeat(np.arange(cohort.n), copies))
        return measure(reseeded(model, draw).fit(sample.X, sample.y), sample)

    return np.array(parallel_map(run, seeds(seed, "bootstrap", draws)))


class Optimism(NamedTuple):
    apparent: float
    optimism: float
    corrected: float


def optimism(model: Any, cohort: Cohort, draws: int, seed: int) -> Optimism:
    """Harrell's bootstrap correction of C: how much better a refit does on its own sample."""

    def gap(fitted: Any, sample: Cohort) -> float:
        own, everyone = (harrell_c(each.y, fitted.predict(each.X)) for each in (sample, cohort))
        return own - everyone

    apparent = harrell_c(cohort.y, clone(model).fit(cohort.X, cohort.y).predict(cohort.X))
    excess = float(bootstrap_refits(model, cohort, gap, draws, seed).mean())
    return Optimism(apparent, excess, apparent - excess)
