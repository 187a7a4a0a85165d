"""Fit on some patients, predict others. Every data-driven step of a model is repeated inside."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from survutil.data.cohort import Cohort
from survutil.errors import FitError, InputError
from survutil.evaluation.comparison import NULL, Evaluation, Fold, Prediction
from survutil.evaluation.horizons import choose_horizons, past_follow_up
from survutil.evaluation.incidence import cumulative_incidence
from survutil.models.base import SurvivalModel, reseeded
from survutil.models.splits import Split, groups_of, k_folds, random_split
from survutil.models.stock import as_model
from survutil.parallel import parallel_map, seeds

FEWEST_EVENTS = 10
Horizons = Sequence[float | None]


def require_events(cohort: Cohort, fewest: int = FEWEST_EVENTS, non_events: int = 0) -> None:
    """Raise an `InputError` unless enough patients have the event, and enough do not.

    >>> su.require_events(rossi, 100)
    """
    if cohort.n - cohort.events < non_events:
        raise InputError(f"This method needs at least {non_events} patients without the event.")
    if cohort.events < fewest:
        raise InputError(
            f"The cohort has {cohort.events} events. With fewer than {fewest}, a prediction model "
            "can be neither fitted nor checked on held-out patients."
        )


def predict(model: SurvivalModel, X: pd.DataFrame, horizons: Any) -> Prediction:
    made = Prediction(model.rank(X), model.predict_incidence(X, horizons))
    if not all(np.isfinite(part).all() for part in made if part is not None):
        raise FitError("The fit gives predictions that are not finite.")
    return made


def no_predictors(y_train: np.ndarray, n: int, horizons: Horizons) -> Prediction:
    """The training rows' overall risk, given to everyone."""
    overall = cumulative_incidence(y_train).at([each or 0 for each in horizons]).risk
    return Prediction(np.zeros(n), np.tile(overall, (n, 1)))


def repeated_folds(cohort: Cohort, folds: int, repeats: int, seed: int) -> list[Split]:
    draws = seeds(seed, "folds", repeats)
    return [split for draw in draws for split in k_folds(cohort.n, folds, draw, cohort.groups)]


def evaluate_splits(
    cohort: Cohort,
    splits: Sequence[Split],
    predictions: Sequence[dict[str, Prediction]],
    horizons: Horizons,
    fixed: Mapping[str, Any] | None = None,
    withheld: np.ndarray | None = None,
) -> Evaluation:
    """Gather each split's predictions. `fixed` holds ready-made scores for all rows."""
    folds, repeats = [], _repeats(splits, cohort.n)
    for (train, test), made, repeat in zip(splits, predictions, repeats, strict=True):
        given = {name: each.take(test) for name, each in _given(fixed, cohort).items()}
        null = no_predictors(cohort.y[train], len(test), horizons)
        folds.append(Fold(test, {**made, **given, NULL: null}, repeat))
    ratio = float(np.mean([len(test) / len(train) for train, test in splits]))
    evaluation = Evaluation(cohort, folds, horizons, ratio, withheld=withheld)
    evaluation.fixed = list(fixed or ())
    return evaluation


def _repeats(splits: Sequence[Split], n: int) -> list[int]:
    """The repeat of k-fold cross-validation that each split is from; 0 for other designs."""
    held_out = np.bincount(np.concatenate([test for _, test in splits]), minlength=n)
    if np.ptp(held_out):
        return [0] * len(splits)
    return ((np.cumsum([len(test) for _, test in splits]) - 1) // n).tolist()


def cross_validate(
    models: Mapping[str, Any],
    cohort: Cohort,
    horizons: Sequence[float] | None = None,
    *,
    folds: int = 5,
    repeats: int = 2,
    seed: int = 0,
    fixed: Mapping[str, Any] | None = None,
) -> Evaluation:
    """Repeated k-fold cross-validation of every model on the same folds.

    Each model is refitted whole in each fold, with a fresh `random_state`, and a patient's rows
    stay together. The result holds the held-out predictions, for `discrimination`, `calibration`
    and `net_benefit`; its `estimate` and `difference` give any one score with its interval.
    A model that cannot be fitted in some fold is left out, and `failed` gives the reason; if that
    is the first model, a `FitError` is raised.

    Args:
        models: unfitted estimators by name: ours, scikit-survival's, or a `Pipeline` or
            `GridSearchCV` of either. A pipeline gets `cohort.X` as it is, so begin it with
            `Encoder()` if there are gaps or categories.
        horizons: the times by which risks are judged. The default suits the follow-up.
        fixed: risk scores (n,) by name, row for row with the cohort. They are compared as they
            stand, and never refitted, so their own intervals are those of a test set.

    >>> from sksurv.linear_model import CoxPHSurvivalAnalysis
    >>> models = {"ours": su.Cox("breslow"), "stock": CoxPHSurvivalAnalysis()}
    >>> both = su.cross_validate(models, rossi, horizons=[26])
    >>> su.number(both.difference("ours", "stock", "harrell_c").value)
    '0.00'
    """
    require_events(cohort)
    if NULL in models:
        raise InputError(f"The name {NULL!r} is kept for the model with no predictors.")
    times = choose_horizons(horizons, cohort)
    splits, X, y = repeated_folds(cohort, folds, repeats, seed), cohort.X, cohort.y

    def run(task: tuple[Split, int]) -> dict[str, Prediction | FitError]:
        (train, test), draw = task
        training = X.iloc[train], y[train], groups_of(cohort.groups, train)
        made: dict[str, Prediction | FitError] = {}
        for name, model in models.items():
            try:
                fitted = reseeded(as_model(model), draw).fit(*training)
                made[name] = predict(fitted, X.iloc[test], times)
            except FitError as error:
                made[name] = error
        return made

    tried = parallel_map(run, zip(splits, seeds(seed, "fits", len(splits)), strict=True))
    made, failed = _without_failures(tried)
    withheld = past_follow_up(models.values(), cohort, X, times)
    evaluation = evaluate_splits(cohort, splits, made, times, fixed, withheld)
    evaluation.failed, evaluation.estimators = failed, models
    return evaluation


def _without_failures(
    folds: Sequence[Mapping[str, Any]],
) -> tuple[list[dict[str, Prediction]], dict[str, str]]:
    """Drop each model that failed in any fold, and give its reason. The first is needed."""
    failed = {
        name: str(made)
        for fold in folds
        for name, made in fold.items()
        if isinstance(made, FitError)
    }
    if (first := next(iter(folds[0]), None)) in failed:
        raise FitError(f"In a fold of cross-validation, {first!r} fails. {failed[first]}")
    return [{name: fold[name] for name in fold if name not in failed} for fold in folds], failed


def fit_all(models: Mapping[str, Any], cohort: Cohort, seed: int = 0) -> dict[str, Any]:
    """Copies of the models, each fitted to the whole cohort with `seed` as its `random_state`.

    >>> su.fit_all({"cox": su.Cox()}, rossi)["cox"].predict(rossi.X).shape
    (432,)
    """

    def fit(model: Any) -> SurvivalModel:
        return reseeded(as_model(model), seed).fit(cohort.X, cohort.y, cohort.groups)

    return dict(zip(models, parallel_map(fit, models.values()), strict=True))


def validate(
    fitted: Mapping[str, Any],
    development: Cohort,
    cohort: Cohort,
    horizons: Horizons,
    seed: int = 0,
    fixed: Mapping[str, Any] | None = None,
) -> Evaluation:
    """Score models that `fit_all` fitted on `development` on the other patients in `cohort`.

    The result is used like that of `cross_validate`. Its intervals come from a bootstrap of the
    patients, and so speak of these fitted models, not of the method that made them.

    >>> training, test = su.split(rossi, 0.7)
    >>> tested = su.validate(su.fit_all({"cox": su.Cox()}, training), training, test, [26])
    >>> tested.estimate("cox", "harrell_c").value > 0.5
    True
    """
    made = {name: predict(model, cohort.X, horizons) for name, model in fitted.items()}
    null = no_predictors(development.y, cohort.n, horizons)
    fold = Fold(np.arange(cohort.n), {**made, **_given(fixed, cohort), NULL: null})
    withheld = past_follow_up(fitted.values(), development, cohort.X, horizons)
    return Evaluation(cohort, [fold], horizons, 0.0, seed, withheld, development)


def split(cohort: Cohort, train_fraction: float, seed: int = 0) -> tuple[Cohort, Cohort]:
    """The training and test patients of one random, unstratified split.

    >>> [part.n for part in su.split(rossi, 0.75)]
    [324, 108]
    """
    rows = random_split(cohort.n, train_fraction, seed, cohort.groups)
    return cohort.take(rows.train), cohort.take(rows.test)


def _given(fixed: Mapping[str, Any] | None, cohort: Cohort) -> dict[str, Prediction]:
    return {
        name: each
        if isinstance(each, Prediction)
        else Prediction(np.asarray(cohort.row_for_row(each), float))
        for name, each in (fixed or {}).items()
    }
