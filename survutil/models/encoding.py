"""From a table of predictors to a numeric matrix, by rules learnt on training rows alone."""

from collections.abc import Mapping, Sequence
from copy import copy
from functools import cached_property
from itertools import compress
from typing import Any, Self, TypeAlias, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator

from survutil.errors import InputError
from survutil.models.filling import MOST_ROWS, Filler, learn_filler
from survutil.models.terms import (
    MANY_NUMBERS,
    Category,
    Number,
    encode,
    learn_category,
    spline_knots,
    usual_terms,
)

# A filler holds a weight for each pair of terms. With more terms than this, none is made.
MOST_FILLED = 1000
Predictors: TypeAlias = pd.DataFrame | np.ndarray


def as_table(X: Predictors, names: ArrayLike | None = None) -> pd.DataFrame:
    """A table whose numbers are typed. An array's columns get `names`, or x0, x1 and so on."""
    if not isinstance(X, pd.DataFrame):
        values = cast(Any, X).toarray() if issparse(X) else X
        X = pd.DataFrame(values, columns=names)
        X = X.add_prefix("x") if names is None else X
    return X.infer_objects(copy=False)


def log_shifts(columns: Sequence[str], X: pd.DataFrame) -> dict[str, float]:
    """What to add before taking each logarithm: 1 for a column that holds zeros, else 0."""
    lowest = {name: X[name].min() for name in columns}
    for name, value in lowest.items():
        if value < 0:
            raise InputError(f"transform: {name!r} has negative values, so it has no logarithm.")
    return {name: float(value == 0) for name, value in lowest.items()}


def without_logarithm(logs: Mapping[str, float], X: pd.DataFrame) -> np.ndarray:
    """Mark the rows with a value that these shifts leave at or below zero."""
    return (X[list(logs)] + list(logs.values()) <= 0).any(axis=1).to_numpy()


class Encoder(BaseEstimator):
    """Encodes each column, and fills gaps from the row's other predictors.

    `transform` gives an array (n, terms), and `terms_` names its columns. A category gets an
    indicator for each level after its first. A level not known to `fit` is refused. A
    gap gets its best linear prediction, so an indicator can be a fraction. With too few training
    rows to learn that from, it gets the median or the commonest level.

    Args:
        logs: columns that enter as log(x + shift), each with its shift.
        splines: columns to bend; True bends every column that has enough distinct values.
        ordinal: number a category's levels 0, 1, 2... in place of indicators.
        standardise: True centres and scales every term; a list, only those columns.
        columns: the predictors to use; None is all of them.
        predict_gaps: False gives every gap the median or the commonest level.

    >>> X = pd.DataFrame({"age": [50, None, 70], "stage": ["I", "II", "II"]})
    >>> encoder = su.Encoder().fit(X)
    >>> encoder.terms_, encoder.transform(X).tolist()
    (['age', 'stage=II'], [[50.0, 0.0], [60.0, 1.0], [70.0, 1.0]])
    """

    def __init__(
        self,
        logs: Mapping[str, float] | None = None,
        splines: Sequence[str] | bool = False,
        ordinal: bool = False,
        standardise: Sequence[str] | bool = False,
        columns: Sequence[str] | None = None,
        predict_gaps: bool = True,
    ) -> None:
        self.logs = logs
        self.splines = splines
        self.ordinal = ordinal
        self.standardise = standardise
        self.columns = columns
        self.predict_gaps = predict_gaps

    def fit_transform(self, X: Predictors, y: Any = None) -> np.ndarray:
        X = as_table(X)
        bent = [] if isinstance(self.splines, bool) else self.splines
        if unknown := [name for name in [*(self.logs or ()), *bent] if name not in X]:
            raise ValueError(f"`logs` or `splines` names {unknown[0]!r}, which is not a column.")
        names = list(self.columns or X.columns)
        plain = self._learn_many(X, names)
        self.rules_ = [plain.get(name) or self._learn(X[name]) for name in names]
        self.terms_ = [term for rule in self.rules_ for term in rule.terms]
        self.owners_ = [rule.name for rule in self.rules_ for _ in rule.terms]
        Z = encode(self.rules_, X)
        self.sample_ = Z[:: -(-len(Z) // MOST_ROWS)]
        self.incomplete_ = int(np.isnan(Z).any(axis=1).sum())
        self.__dict__.pop("filler_", None)
        Z = self._filled(Z)
        self.centre_, self.scale_ = np.zeros(Z.shape[1]), np.ones(Z.shape[1])
        if self.standardise:
            scaled = np.array([_named(self.standardise, owner) for owner in self.owners_])
            varies = np.ptp(Z, axis=0) > 1e-12 * np.abs(Z).max(axis=0)
            self.centre_ = np.where(scaled, Z.mean(axis=0), 0.0)
            self.scale_ = np.where(scaled & varies, Z.std(axis=0), 1.0)
        return self.standardised(Z)

    def fit(self, X: Predictors, y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def transform(self, X: Predictors) -> np.ndarray:
        return self.standardised(self._filled(encode(self.rules_, as_table(X))))

    def standardised(self, Z: np.ndarray) -> np.ndarray:
        """Encoded terms, centred and scaled where that was asked for."""
        return (Z - self.centre_) / self.scale_ if self.standardise else Z

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array(self.terms_, object)

    @cached_property
    def filler_(self) -> Filler:
        """Learnt from the training rows when first needed, which without gaps is never."""
        usual = usual_terms(self.rules_)
        return learn_filler(self.sample_, usual) if self.predict_gaps else Filler.fixed(usual)

    def narrowed(self, terms: np.ndarray) -> "Encoder":
        """A fitted copy that does not standardise, for the predictors whose terms a mask marks."""
        narrow = copy(self)
        narrow.__dict__.pop("filler_", None)
        narrow.terms_, narrow.owners_ = (
            list(compress(each, terms)) for each in (self.terms_, self.owners_)
        )
        names = set(narrow.owners_)
        narrow.rules_ = [rule for rule in self.rules_ if rule.name in names]
        narrow.sample_ = self.sample_[:, terms]
        narrow.centre_, narrow.scale_ = np.zeros(terms.sum()), np.ones(terms.sum())
        return narrow

    def _filled(self, Z: np.ndarray) -> np.ndarray:
        gaps = np.isnan(Z)
        if not gaps.any():
            return Z
        if Z.shape[1] > MOST_FILLED:
            return np.where(gaps, usual_terms(self.rules_), Z)
        return self.filler_.fill(Z)

    def _learn_many(self, X: pd.DataFrame, names: Sequence[str]) -> dict[str, Number]:
        """The rules of the plain numbers, if they are many."""
        if len(names) < MANY_NUMBERS or self.splines is True:
            return {}
        shaped = [*(self.logs or ()), *(self.splines or ())]
        numbers = X.columns[(X.dtypes == np.float64) & X.columns.isin(names)].difference(
            shaped, sort=False
        )
        ordered = np.sort(X[numbers].to_numpy(float), axis=0)
        known, each = (~np.isnan(ordered)).sum(axis=0), np.arange(len(numbers))
        medians = (ordered[(known - 1) // 2, each] + ordered[known // 2, each]) / 2
        return {
            name: Number(name, median, None, [])
            for name, median in zip(numbers, np.where(known, medians, 1.0).tolist(), strict=True)
        }

    def _learn(self, column: pd.Series) -> Number | Category:
        if not pd.api.types.is_numeric_dtype(column):
            return learn_category(column, self.ordinal)
        name, x = column.name, column.to_numpy(float, na_value=np.nan)
        known = x[~np.isnan(x)] if not np.isnan(x).all() else np.ones(1)
        shift = (self.logs or {}).get(name)
        scale = known if shift is None else np.log(known + shift)
        knots = spline_knots(scale) if _named(self.splines, name) else []
        return Number(name, float(np.median(known)), shift, knots)


def _named(choice: Sequence[str] | bool, name: str) -> bool:
    return choice if isinstance(choice, bool) else name in choice
