"""scikit-survival's estimators, and scikit-learn's pipelines and searches, as our models."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import Pipeline, make_pipeline

from survutil.data.outcome import single_cause
from survutil.models.base import SurvivalModel
from survutil.models.encoding import Encoder, Predictors


class Stock(SurvivalModel):
    """Gives an estimator encoded predictors; a `Pipeline` gets the table as it is.

    scikit-survival knows no competing events, so where there are any its models only rank.
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def rank(self, X: Predictors) -> np.ndarray:
        final, Z = self._final(self._as_fitted(X))
        return final.rank(Z) if isinstance(final, SurvivalModel) else self.predict(X)

    def _fit(self, X: pd.DataFrame, y: np.ndarray) -> None:
        estimator, layers = clone(self.estimator), _layers(self.estimator)
        ours = isinstance(layers[-1], SurvivalModel)
        if not ours and not any(isinstance(layer, Pipeline) for layer in layers):
            estimator = make_pipeline(Encoder(), estimator)
        given = _with_groups(estimator, self.groups_)
        self.estimator_ = estimator.fit(X, y if ours else single_cause(y), **given)
        self.competing_ = bool(y["competing"].any())

    def _predict(self, X: pd.DataFrame) -> np.ndarray:
        final, Z = self._final(X)
        # This is how scikit-survival marks the few estimators that predict a time.
        return final.predict(Z) * (1 if getattr(final, "_predict_risk_score", True) else -1)

    def _incidence(self, X: pd.DataFrame, times: Sequence[float]) -> np.ndarray | None:
        final, Z = self._final(X)
        if isinstance(final, SurvivalModel):
            return final.predict_incidence(Z, times)
        if self.competing_ or not hasattr(final, "predict_survival_function"):
            return None
        try:
            survival = final.predict_survival_function(Z, return_array=True)
        except (ValueError, NotImplementedError):  # It was set up to keep no curves.
            return None
        steps = np.searchsorted(final.unique_times_, times, side="right")
        return np.where(steps > 0, 1 - survival[:, steps - 1], 0.0)

    def _final(self, X: Any) -> tuple[Any, Any]:
        """The innermost fitted estimator, and the predictors as it takes them."""
        layers = _layers(self.estimator_)
        for layer in layers:
            if isinstance(layer, Pipeline) and len(layer) > 1:
                X = layer[:-1].transform(X)
        return layers[-1], X


def as_model(estimator: Any) -> SurvivalModel:
    return estimator if isinstance(estimator, SurvivalModel) else Stock(estimator)


def _with_groups(estimator: Any, groups: np.ndarray | None) -> dict[str, Any]:
    """The arguments of `fit` that take `groups` to a search, or else to one of our models.

    A search that is given only a number of folds is set to keep each patient in one of them.
    """
    if groups is None:
        return {}
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return {f"{name}__{key}": value for key, value in _with_groups(last, groups).items()}
    if len(_layers(estimator)) > 1:
        if estimator.cv is None or isinstance(estimator.cv, int):
            estimator.cv = GroupKFold(estimator.cv or 5)
        return {"groups": groups}
    return {"groups": groups} if isinstance(estimator, SurvivalModel) else {}


def _layers(estimator: Any) -> list[Any]:
    """An estimator and those that it wraps, down through pipelines and searches."""
    if isinstance(estimator, Pipeline):
        return [estimator, *_layers(estimator[-1])]
    if hasattr(estimator, "refit") and hasattr(estimator, "estimator"):
        return [estimator, *_layers(getattr(estimator, "best_estimator_", estimator.estimator))]
    return [estimator]
