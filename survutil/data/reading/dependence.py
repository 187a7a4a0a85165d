"""Predictors that no regression can tell apart."""

import numpy as np
import pandas as pd

from survutil.data.reading import limits
from survutil.data.reading.words import listing, quote
from survutil.errors import InputError

_ROWS_AT_ONCE = 20_000
_TOLERANCE = 1e-10
"""The share of a term's variance that must be its own."""


def check_predictors(X: pd.DataFrame) -> None:
    """Refuse a predictor that is empty, constant, or a linear function of others.

    The last is not looked for among so many terms that only a penalised model can take them.
    """
    if X.columns.empty:
        raise InputError("None of the columns that fit `predictors` varies.")
    for name in constant(X):
        problem = "has the same value in every row" if X[name].count() else "has no values"
        raise InputError(f"Predictor {quote(name)} {problem}. Leave it out.")
    if (count := count_terms(X)) > limits.MAX_TERMS:
        return
    complete = X.notna().all(axis=1)
    if complete.sum() > count + 1:
        _check_rank(X if complete.all() else X[complete], whole=complete.all())


def constant(X: pd.DataFrame) -> list[str]:
    """The columns with one value or none."""
    numbers = X.select_dtypes("number")
    varying = set(numbers.columns[numbers.min() < numbers.max()])
    varying.update(name for name in X.select_dtypes("category") if X[name].nunique() > 1)
    return [name for name in X if name not in varying]


def count_terms(X: pd.DataFrame) -> int:
    return len(_owners(X))


def _owners(X: pd.DataFrame) -> list[str]:
    """The predictor behind each term."""
    sizes = {name: X[name].nunique() - 1 for name in X.select_dtypes("category")}
    return [name for name in X for _ in range(sizes.get(name, 1))]


def _check_rank(X: pd.DataFrame, whole: bool) -> None:
    where = "" if whole else " among the patients with no predictor missing"
    for name in constant(X):
        raise InputError(
            f"Predictor {quote(name)} has only one value{where}. Leave it out, or leave out "
            "the predictor that is missing whenever it has another value."
        )
    owners = _owners(X)
    if (terms := _dependent_terms(X, len(owners))) is None:
        return
    *others, last = dict.fromkeys(quote(owners[term]) for term in terms)
    raise InputError(
        f"Predictor {last} is collinear with {listing(others)}{where}: one follows exactly from "
        "the rest, so their effects cannot be told apart. Leave one of them out."
    )


def _dependent_terms(X: pd.DataFrame, count: int) -> np.ndarray | None:
    """Terms that are dependent over all rows. More rows only add rank, so most files stop early."""
    numbers = list(X.select_dtypes("number"))
    middle, width = X[numbers].mean(), X[numbers].max() - X[numbers].min()
    used = {name: np.unique(X[name].cat.codes)[1:] for name in X if name not in numbers}
    products, sums, terms = np.zeros((count, count)), np.zeros(count), None
    for start in range(0, len(X), _ROWS_AT_ONCE):
        rows = X.iloc[start : start + _ROWS_AT_ONCE]
        design = np.column_stack(
            [
                rows[name].cat.codes.to_numpy()[:, None] == used[name]
                if name in used
                else (rows[name] - middle[name]) / width[name]
                for name in X
            ]
        ).astype(float)
        products += design.T @ design
        sums += design.sum(axis=0)
        terms = _first_dependence(products - np.outer(sums, sums) / (start + len(rows)))
        if terms is None:
            break
    return terms


def _first_dependence(scatter: np.ndarray) -> np.ndarray | None:
    """The first term that the earlier ones explain, after those that explain it."""
    scale = np.sqrt(np.maximum(np.diag(scatter), _TOLERANCE))
    correlation = scatter / np.outer(scale, scale)
    left = correlation.copy()
    for term in range(len(left)):
        if left[term, term] < _TOLERANCE or scatter[term, term] < _TOLERANCE:
            weights = np.linalg.solve(correlation[:term, :term], correlation[:term, term])
            return np.append(np.flatnonzero(np.abs(weights) > 1e-4), term)
        below = left[term + 1 :, term]
        left[term + 1 :, term + 1 :] -= np.outer(below, below) / left[term, term]
    return None
