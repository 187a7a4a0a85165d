"""What every survival estimator here has in common."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted

from survutil.data.outcome import as_outcome
from survutil.models.concordance import harrell_c
from survutil.models.encoding import Predictors, as_table


class SurvivalModel(BaseEstimator):
    """A scikit-learn estimator that does its own encoding, selection and tuning.

    `X` is a DataFrame of numbers and categories, gaps allowed, or an array (n, p). `y` is
    scikit-survival's outcome array or ours. `groups` (n,) is equal for the rows of one patient, and
    is kept as `groups_`. Subclasses give `_fit`, `_predict` and `_incidence`.
    """

    random_state: Any = 0

    def fit(self, X: Predictors, y: np.ndarray, groups: ArrayLike | None = None) -> Self:
        check_consistent_length(X, y, groups)
        self.groups_ = None if groups is None else np.asarray(groups)
        table, y = as_table(X), as_outcome(y)
        if not (np.isfinite(y["time"]) & (y["time"] >= 0)).all():
            raise ValueError("Every time in y must be a finite number, and at least 0.")
        self._fit(table, y)
        self.feature_names_in_ = table.columns.to_numpy()
        return self

    def predict(self, X: Predictors) -> np.ndarray:
        """A score for the hazard of the event, shape (n,). Higher is worse."""
        return self._predict(self._as_fitted(X))

    def predict_incidence(self, X: Predictors, times: Sequence[float]) -> Any:
        """The chance of the event by each time, shape (n, times); None if the model only ranks."""
        return self._incidence(self._as_fitted(X), times)

    def rank(self, X: Predictors) -> np.ndarray:
        """What concordance is measured on: `predict`, unless risk depends on more than that."""
        return self.predict(X)

    def score(self, X: Predictors, y: np.ndarray) -> float:
        """Harrell's C."""
        return harrell_c(as_outcome(y), self.rank(X))

    def _fit(self, X: pd.DataFrame, y: np.ndarray) -> None:
        raise NotImplementedError

    def _predict(self, X: pd.DataFrame) -> np.ndarray:
        raise NotImplementedError

    def _incidence(self, X: pd.DataFrame, times: Sequence[float]) -> np.ndarray | None:
        raise NotImplementedError

    def _as_fitted(self, X: Predictors) -> pd.DataFrame:
        check_is_fitted(self, "feature_names_in_")
        return as_table(X, self.feature_names_in_)

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31))


class Chooser(SurvivalModel):
    """A model whose `_fit` chooses another, `model_`, which then makes every prediction."""

    model_: SurvivalModel

    def rank(self, X: Predictors) -> np.ndarray:
        return self.model_.rank(self._as_fitted(X))

    def _predict(self, X: pd.DataFrame) -> np.ndarray:
        return self.model_.predict(X)

    def _incidence(self, X: pd.DataFrame, times: Sequence[float]) -> np.ndarray | None:
        return self.model_.predict_incidence(X, times)


def reseeded(model: Any, seed: int) -> Any:
    """An unfitted copy with every `random_state` in it replaced."""
    names = [name for name in model.get_params() if name.split("__")[-1] == "random_state"]
    return clone(model).set_params(**dict.fromkeys(names, seed))
