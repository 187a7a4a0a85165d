"""One evaluation for every model: held-out predictions in, estimates with intervals out."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from survutil.data.cohort import Cohort
from survutil.evaluation import calibration, metrics
from survutil.evaluation.censoring_groups import Binned, binned
from survutil.evaluation.follow_up import FollowUp
from survutil.evaluation.incidence import observed_risk
from survutil.evaluation.intervals import NOT_ESTIMABLE, Estimate, around, over_folds
from survutil.models.concordance import dense_ranks, harrell_c

NULL = "null"
RISK = "the predicted risk"
OF_PROBABILITIES = {"brier": metrics.brier, "accuracy": metrics.accuracy}
OF_RANKS = {"auc": metrics.auc, "average_precision": metrics.average_precision}


class Prediction(NamedTuple):
    """A risk score (n,), and the chance of the event by each horizon unless it only ranks."""

    risk: np.ndarray
    incidence: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> "Prediction":
        return Prediction(self.risk[rows], None if self.incidence is None else self.incidence[rows])


class Fold(NamedTuple):
    """Held-out row positions, and each model's predictions for them. `NULL` has no predictors."""

    test: np.ndarray
    predictions: dict[str, Prediction]
    repeat: int = 0


class Evaluation:
    """Scores held-out predictions, singly or as paired differences.

    Several folds are cross-validation: the estimate is the mean over folds, with an interval that
    allows for their overlap. One fold is a test set: the interval is a bootstrap of its patients,
    and so speaks of the fitted models, not of the method that made them.

    `horizons` is `[None]` for a yes/no outcome. A method's `horizon` defaults to the last.
    `metric` is what models are ranked by: Harrell's C, or the AUC for a yes/no outcome.
    Every other score is for the rows that its horizon's `follow_up` has `judged`. `withheld`, of
    shape (n, horizons), marks rows that are not to be. `development` is the cohort that a test
    set's models were fitted to. The `fixed` models were fitted to none of these patients, so even
    among folds their own `estimate` is a test set's.
    """

    def __init__(
        self,
        cohort: Cohort,
        folds: Sequence[Fold],
        horizons: Sequence[float | None],
        test_to_train: float = 0.0,
        seed: int = 0,
        withheld: np.ndarray | None = None,
        development: Cohort | None = None,
    ) -> None:
        self.cohort, self.folds, self.horizons = cohort, list(folds), list(horizons)
        self.y = y = cohort.y
        self.patient = np.arange(len(y)) if cohort.groups is None else dense_ranks(cohort.groups)
        self.metric = "auc" if horizons[-1] is None else "harrell_c"
        self.test_to_train, self.seed = test_to_train, seed
        self.draws = 200 if len(y) <= 10_000 else 50
        self.models = [name for name in folds[0].predictions if name != NULL]
        self.failed: dict[str, str] = {}
        self.estimators: Mapping[str, Any] = {}
        self.fixed: list[str] = []
        self.development, self.is_part = development, False
        self._withheld = np.zeros((len(y), len(horizons)), bool) if withheld is None else withheld
        self._follow_up: dict[int, FollowUp] = {}
        self._scores: dict[tuple, np.ndarray] = {}

    @property
    def with_risks(self) -> list[str]:
        """The models that give absolute risks, and do not only rank."""
        return [
            model
            for model in self.models
            if all(fold.predictions[model].incidence is not None for fold in self.folds)
        ]

    def only(self, models: Sequence[str]) -> "Evaluation":
        """The same evaluation, with just these models in its tables and figures."""
        narrowed = copy(self)
        narrowed.models = [model for model in models if model not in self.failed]
        return narrowed

    def describing(self, predictors: Sequence[str]) -> "Evaluation":
        """The same predictions, with only these predictors searched for a link with censoring."""
        narrowed = copy(self)
        narrowed.cohort = self.cohort.select(list(predictors))
        narrowed._follow_up, narrowed._scores = {}, {}
        vars(narrowed).pop("_traits", None)
        return narrowed

    def follow_up(self, horizon: float | None = None) -> FollowUp:
        """The censoring weights for a horizon, and the rows that can be judged at it."""
        column = self._column(horizon)
        if column not in self._follow_up:
            given = self.y, self.horizons[column], self._traits, self.patient
            eligible = ~self._withheld[:, column]
            self._follow_up[column] = FollowUp(*given, eligible, self.cohort.min_cell)
        return self._follow_up[column]

    def estimate(self, model: str, metric: str, horizon: float | None = None) -> Estimate:
        """`metric` is "harrell_c", "uno_c", "auc", "average_precision", "brier" or "accuracy"."""
        if model in self.fixed and len(self.folds) > 1:
            return self._as_test_set(model).estimate(model, metric, horizon)
        return self._interval(self.scores(model, metric, horizon)).clipped(0, 1)

    def difference(
        self, model: str, other: str, metric: str, horizon: float | None = None
    ) -> Estimate:
        """`model` less `other`, on the same patients."""
        ours, theirs = (self.scores(each, metric, horizon) for each in (model, other))
        return self._interval(ours - theirs)

    def decision_curve(
        self, model: str, thresholds: np.ndarray, horizon: float | None = None
    ) -> np.ndarray:
        """Net benefit at each threshold, over all held-out predictions."""
        rows, probability = self.stacked(model, horizon)
        status = self.follow_up(horizon).status.take(rows)
        return np.array([metrics.net_benefit(status, probability, each) for each in thresholds])

    def net_benefit_gain(self, model: str, threshold: float) -> Estimate:
        """The lesser of the gains over acting on everyone and on no one, limit by limit."""
        scores = self.scores(model, "net_benefit", None, threshold)
        everyone = self.scores(NULL, "everyone", None, threshold)
        both = self._interval(scores), self._interval(scores - everyone)
        return Estimate(*np.minimum(*both).tolist())

    def observed(self, horizon: float | None = None) -> Estimate:
        return self.follow_up(horizon).observed()

    def overall_risk(self, horizon: float | None = None) -> float:
        """A scale for thresholds: the risk by a horizon, or as near it as follow-up goes."""
        judged = self.observed(horizon).value
        return (
            judged
            if np.isfinite(judged)
            else observed_risk(self.y, horizon or self.horizons[-1]).value
        )

    def predicted(self, model: str, horizon: float | None = None) -> float:
        """The mean predicted risk of the rows that `observed` is for."""
        return self.follow_up(horizon).mean(self.mean_prediction(model, horizon))

    def slope(self, model: str, horizon: float | None = None) -> Estimate:
        column = self._column(horizon)
        folds = [
            calibration.HeldOut(fold.test, _at(fold.predictions[model], column), fold.repeat)
            for fold in self.folds
        ]
        return calibration.slope(self.follow_up(horizon), folds, self.test_to_train)

    def observed_over_expected(self, model: str, horizon: float | None = None) -> Estimate:
        expected = self.mean_prediction(model, horizon)
        return calibration.observed_over_expected(self.follow_up(horizon), expected)

    def stacked(self, model: str, horizon: float | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Every fold's row positions and predicted chances (or scores, if it only ranks)."""
        column = self._column(horizon)
        values = [_at(fold.predictions[model], column) for fold in self.folds]
        return np.concatenate([fold.test for fold in self.folds]), np.concatenate(values)

    def mean_prediction(self, model: str, horizon: float | None = None) -> np.ndarray:
        """Each row's held-out prediction, averaged over repeats; NaN if it was never held out."""
        rows, values = self.stacked(model, horizon)
        totals, times = (np.bincount(rows, each, len(self.y)) for each in (values, None))
        return totals / np.where(times, times, np.nan)

    def within(self, chosen: np.ndarray) -> "Evaluation":
        """The same predictions, judged only on the patients in a mask, by their own follow-up."""
        position, folds = np.cumsum(chosen) - 1, []
        for test, predictions, repeat in self.folds:
            if (kept := chosen[test]).any():
                taken = {name: each.take(kept) for name, each in predictions.items()}
                folds.append(Fold(position[test[kept]], taken, repeat))
        judged = np.column_stack([self.follow_up(each).judged for each in self.horizons])
        given = self.cohort.take(chosen), folds, self.horizons, self.test_to_train, self.seed
        narrowed = Evaluation(*given, ~judged[chosen], self.development)
        narrowed.estimators, narrowed.is_part = self.estimators, not chosen.all()
        narrowed.fixed = self.fixed
        return narrowed.only(self.models)

    def unscored(self, metric: str | None = None, horizon: float | None = None) -> int:
        """How many folds or draws have too few events for this score, and are left out of it."""
        return int(np.isnan(self.scores(self.models[0], metric or self.metric, horizon)).sum())

    def scores(
        self, model: str, metric: str, horizon: float | None = None, threshold: float = 0.0
    ) -> np.ndarray:
        """One score a fold; for a test set, its score and then one a bootstrap draw."""
        if model in self.failed:
            return np.full(len(self.folds), np.nan)
        key = (model, metric, self._column(horizon), threshold)
        if key not in self._scores:
            scores = [self._score(rows, each, *key[1:]) for rows, each in self._samples(model)]
            self._scores[key] = np.array(scores)
        return self._scores[key]

    @cached_property
    def _traits(self) -> dict[str, Binned]:
        """What censoring may depend on. The first model's risk sums up many weak predictors."""
        risk = pd.Series(self.mean_prediction(next(iter(self.folds[0].predictions))))
        return {name: binned(column) for name, column in [*self.cohort.X.items(), (RISK, risk)]}

    def _as_test_set(self, model: str) -> "Evaluation":
        """A fixed model's predictions in one fold, with the same censoring weights."""
        rows, at = np.unique(np.concatenate([fold.test for fold in self.folds]), return_index=True)
        risks, chances = zip(*(fold.predictions[model] for fold in self.folds), strict=True)
        incidence = None if chances[0] is None else np.concatenate(chances)
        whole = copy(self)
        whole.folds = [Fold(rows, {model: Prediction(np.concatenate(risks), incidence).take(at)})]
        whole._scores, whole._traits = {}, self._traits
        return whole

    def _samples(self, model: str) -> Iterator[tuple[np.ndarray, Prediction]]:
        for fold in self.folds:
            yield fold.test, fold.predictions[model]
        if len(self.folds) == 1:
            for drawn in self._resamples:
                yield fold.test[drawn], fold.predictions[model].take(drawn)

    @cached_property
    def _resamples(self) -> list[np.ndarray]:
        """Each bootstrap draw of a test set's patients, as places in its one fold."""
        rng, patients = np.random.default_rng(self.seed), self.patient.max() + 1
        patient, resamples = self.patient[self.folds[0].test], []
        for _ in range(self.draws):
            copies = np.bincount(rng.integers(patients, size=patients), minlength=patients)
            resamples.append(np.repeat(np.arange(len(patient), dtype=np.int32), copies[patient]))
        return resamples

    def _score(
        self, rows: np.ndarray, prediction: Prediction, metric: str, column: int, threshold: float
    ) -> float:
        if metric == "harrell_c":
            return harrell_c(self.y[rows], prediction.risk)
        follow_up = self.follow_up(self.horizons[column])
        if metric == "uno_c":
            groups = follow_up.group[rows], follow_up.censoring
            horizon = follow_up.horizon or np.inf
            return metrics.grouped_uno_c(self.y[rows], prediction.risk, horizon, *groups)
        status, values = follow_up.status.take(rows), _at(prediction, column)
        if metric == "everyone":
            return metrics.net_benefit(status, np.ones(len(rows)), threshold)
        if metric == "net_benefit":
            return metrics.net_benefit(status, values, threshold)
        return (OF_RANKS | OF_PROBABILITIES)[metric](status, values)

    def _interval(self, scores: np.ndarray) -> Estimate:
        if len(self.folds) > 1:
            repeat = np.array([fold.repeat for fold in self.folds])
            return over_folds(scores, self.test_to_train, repeat)
        if np.isfinite(scores).sum() < 3:
            return NOT_ESTIMABLE
        return around(scores[0], float(np.nanstd(scores[1:], ddof=1)), self.draws - 1)

    def _column(self, horizon: float | None) -> int:
        if horizon is not None and horizon not in self.horizons:
            raise ValueError(f"horizon must be one of {self.horizons}, and is {horizon}.")
        return len(self.horizons) - 1 if horizon is None else self.horizons.index(horizon)


def _at(prediction: Prediction, column: int) -> np.ndarray:
    return prediction.risk if prediction.incidence is None else prediction.incidence[:, column]
