"""Two ways to rank and choose features for a yes/no outcome: PCA weights and a random wrapper."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA

from survutil.models.encoding import Encoder
from survutil.models.logistic import fit_logistic, with_intercept
from survutil.models.splits import at_most, groups_of, k_folds

MAX_ROWS = 5000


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
    best: list[str] = []
    errors, failures = [np.inf], 0
    while failures < patience:
        drawn = list(X.columns[np.sort(rng.permutation(X.shape[1])[:keep])])
        design, error = with_intercept(Z[:, np.isin(encoder.owners_, drawn)]), 0.0
        for train, test in folds:
            coef, _ = fit_logistic(design[train], case[train], np.ones(len(train)), ridge=0.1)
            margin = np.where(case[test], 1, -1) * (design[test] @ coef)
            error += np.logaddexp(0, -margin).sum() / len(rows)
        best, failures = (drawn, 0) if error < errors[-1] else (best, failures + 1)
        errors.append(min(error, errors[-1]))
    return Wrapped(best, errors[1:])
