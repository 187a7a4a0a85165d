"""Two ways to rank and choose features for a yes/no outcome: PCA weights and a random wrapper."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numba import njit
from sklearn.decomposition import PCA

from survutil.models.encoding import Encoder
from survutil.models.logistic import with_intercept
from survutil.models.splits import at_most, groups_of, k_folds

MAX_ROWS, RIDGE = 5000, 0.1


def loading_weights(pca: PCA) -> pd.Series:
    """Absolute loadings, weighted by each component's share of the variance; the top is 100.

    `pca` was fitted to a DataFrame, whose columns name the weights.
    """
    weights = pca.explained_variance_ratio_ @ np.abs(pca.components_)
    scaled = pd.Series(100 * weights / weights.max(), pca.feature_names_in_)
    return scaled.sort_values(ascending=False)


class Wrapped(NamedTuple):
    """The chosen features, and the best error so far after each draw."""

    selected: list[str]
    errors: list[float]


def las_vegas(
    X: pd.DataFrame,
    case: np.ndarray,
    keep: int,
    patience: int,
    seed: int,
    groups: np.ndarray | None = None,
) -> Wrapped:
    """Draw sets of `keep` features until `patience` in a row fail to beat the best.

    A set's error is the three-fold log loss of a lightly penalised logistic regression, on at
    most `MAX_ROWS` rows.
    """
    rows, encoder = at_most(len(X), MAX_ROWS, seed), Encoder(standardise=True, predict_gaps=False)
    Z, case = encoder.fit_transform(X.iloc[rows]), case[rows]
    rng, folds = np.random.default_rng(seed), k_folds(len(rows), 3, seed, groups_of(groups, rows))
    columns, owners = with_intercept(Z).T, X.columns.get_indexer(encoder.owners_)
    parts = [[(columns[:, rows].copy(), case[rows] * 1.0) for rows in fold] for fold in folds]
    best, errors, failures = np.zeros(X.shape[1], bool), [np.inf], 0
    while failures < patience:
        drawn = np.zeros(X.shape[1], bool)
        drawn[rng.permutation(X.shape[1])[:keep]] = True
        terms = np.append(True, drawn[owners]).nonzero()[0]
        coef, error = np.zeros(len(terms)), 0.0
        for training, held in parts:
            if error < errors[-1]:  # Otherwise the draw has lost already.
                _refit(coef, terms, *training)
                error += _log_loss(coef, terms, *held) / len(rows)
        best, failures = (drawn, 0) if error < errors[-1] else (best, failures + 1)
        errors.append(min(error, errors[-1]))
    return Wrapped(list(X.columns[best]), errors[1:])


@njit(cache=True, fastmath={"reassoc", "nsz"}, error_model="numpy")
def _refit(coef: np.ndarray, terms: np.ndarray, columns: np.ndarray, case: np.ndarray) -> None:
    """`fit_logistic` on these `terms` of `columns` (p, n), for a hundred thousand small fits.

    Newton's method moves `coef` from where it is, or from 0 if it goes astray from there.
    """
    p, n, last, restarted = len(terms), len(case), np.inf, False
    system, score, variance = np.empty((p, p + 1)), np.empty(p), np.empty(n)
    for _ in range(50):
        residual = _log_odds(coef, terms, columns)
        for i in range(n):
            fitted = 1 / (1 + np.exp(-residual[i]))
            residual[i], variance[i] = case[i] - fitted, fitted * (1 - fitted)
        for j in range(p):
            one, total = columns[terms[j]], -RIDGE * coef[j]
            for i in range(n):
                total += residual[i] * one[i]
            system[j, p] = score[j] = total
            for k in range(j + 1):
                other, total = columns[terms[k]], RIDGE if k == j else 0.0
                for i in range(n):
                    total += variance[i] * one[i] * other[i]
                system[j, k] = system[k, j] = total
        _eliminate(system)
        gain = 0.0
        for j in range(p):
            coef[j], gain = coef[j] + system[j, p], gain + score[j] * system[j, p]
        if gain < 1e-3:  # The step just taken leaves about the square of this.
            return
        if gain > last and not restarted:
            coef[:], restarted = 0.0, True
        last = gain


@njit(error_model="numpy")
def _eliminate(system: np.ndarray) -> None:
    """Solve positive definite equations. The answer replaces the last column, their right side."""
    for j in range(len(system)):
        for k in range(len(system), j - 1, -1):
            system[j, k] /= system[j, j]
            for i in range(len(system)):
                if i != j:
                    system[i, k] -= system[i, j] * system[j, k]


@njit
def _log_odds(coef: np.ndarray, terms: np.ndarray, columns: np.ndarray) -> np.ndarray:
    total = np.zeros(columns.shape[1])
    for j in range(len(terms)):
        slope, column = coef[j], columns[terms[j]]
        for i in range(len(total)):
            total[i] += slope * column[i]
    return total


@njit(cache=True)
def _log_loss(coef: np.ndarray, terms: np.ndarray, columns: np.ndarray, case: np.ndarray) -> float:
    loss = 0.0
    for i, odds in enumerate(_log_odds(coef, terms, columns)):
        loss += max(odds, 0.0) - case[i] * odds + np.log(1 + np.exp(-abs(odds)))
    return loss
