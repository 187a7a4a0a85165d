"""scikit-survival's random survival forest, made fast and small by binning times and values."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid
from sksurv.ensemble import RandomSurvivalForest

from survutil.data.outcome import outcome, single_cause
from survutil.models.base import SurvivalModel
from survutil.models.concordance import harrell_c
from survutil.models.encoding import Encoder

BINS = 64
MOST_VALUES = 100


def bin_times(y: np.ndarray, bins: int) -> np.ndarray:
    """Move events up to the next of `bins` quantiles, and censored times to the nearest."""
    shares = np.arange(1, bins + 1) / bins
    edges = np.union1d(0, np.quantile(y["time"][y["event"]], shares, method="inverted_cdf"))
    steps = np.where(y["event"], edges.searchsorted(y["time"]), _nearest(edges, y["time"]))
    return outcome(edges[steps], y["event"])


def coarsen(column: np.ndarray) -> np.ndarray:
    """Round a column of more than `MOST_VALUES` distinct values to the nearest of that many.

    scikit-survival passes over a node's rows once for each cut point, so this bounds its work.
    The values kept are percentiles, in which no tied value counts for more than one percent.
    """
    values, counts = np.unique(column, return_counts=True)
    if len(values) <= MOST_VALUES:
        return column
    shares = (np.arange(MOST_VALUES) + 0.5) / MOST_VALUES
    weights = np.minimum(counts, len(column) // MOST_VALUES + 1)
    kept = np.unique(np.quantile(values, shares, weights=weights, method="inverted_cdf"))
    return kept[_nearest(kept, column)]


class Forest(SurvivalModel):
    """A random survival forest. `predict` gives the cumulative hazard summed over event times.

    It has no model of competing events: where there are any it only ranks, and
    `predict_incidence` returns None.

    Args:
        max_rows: grow each tree on at most this many rows.
        grid: values of `min_samples_leaf`, `min_samples_split`, `max_features` or
            `n_estimators` to choose among, by out-of-bag concordance (see `search_`).

    >>> su.Forest(n_estimators=10).fit(rossi.X, rossi.y).predict_incidence(rossi.X, [26, 39]).shape
    (432, 2)
    """

    def __init__(
        self,
        n_estimators: int = 100,
        min_samples_leaf: int = 15,
        min_samples_split: int = 2,
        max_features: int | str = "sqrt",
        max_rows: int | None = None,
        grid: Mapping[str, Sequence[Any]] | None = None,
        encoder: Encoder | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.n_estimators = n_estimators
        self.min_samples_leaf = min_samples_leaf
        self.min_samples_split = min_samples_split
        self.max_features = max_features
        self.max_rows = max_rows
        self.grid = grid
        self.encoder = encoder
        self.random_state = random_state

    def _fit(self, X: pd.DataFrame, y: np.ndarray) -> None:
        self.encoder_ = clone(self.encoder or Encoder())
        self.encoder_.fit(X)
        self.ranks_only_ = bool(y["competing"].any())
        Z = np.column_stack([coarsen(column) for column in self._encode(X).T])
        binned = single_cause(bin_times(y, BINS))
        if not self.grid:
            self.forest_ = self._forest(len(y)).fit(Z, binned)
            return
        tried, best = [], -np.inf
        for settings in ParameterGrid(self.grid):
            forest = self._forest(len(y)).set_params(**settings).fit(Z, binned)
            score = np.nan_to_num(_out_of_bag_c(forest, Z, y), nan=0.5)
            tried.append({**settings, "c": score})
            if score > best:
                self.forest_, best = forest, score
        self.search_ = pd.DataFrame(tried)

    def _predict(self, X: pd.DataFrame) -> np.ndarray:
        Z, forest = self._encode(X), self.forest_
        return sum(_mortality(tree, Z) for tree in forest.estimators_) / forest.n_estimators

    def _incidence(self, X: pd.DataFrame, times: Sequence[float]) -> np.ndarray | None:
        """The chance of the event by each time, interpolated between the bins' edges."""
        if self.ranks_only_:
            return None
        Z, forest = self._encode(X), self.forest_
        edges = np.union1d(0, forest.unique_times_)
        blend = np.array([np.interp(times, edges, unit) for unit in np.eye(len(edges))])
        blend = blend[-len(forest.unique_times_) :]
        risks = (
            ((1 - tree.tree_.value[:, :, 1]) @ blend)[tree.tree_.apply(Z)]
            for tree in forest.estimators_
        )
        return sum(risks) / forest.n_estimators

    def _encode(self, X: pd.DataFrame) -> np.ndarray:
        return np.ascontiguousarray(self.encoder_.transform(X), np.float32)

    def _forest(self, n: int) -> RandomSurvivalForest:
        return RandomSurvivalForest(
            n_estimators=self.n_estimators,
            min_samples_leaf=self.min_samples_leaf,
            min_samples_split=self.min_samples_split,
            max_features=self.max_features,
            max_samples=self.max_rows if self.max_rows and self.max_rows < n else None,
            random_state=self._seed(),
        )


def _nearest(points: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.searchsorted((points[1:] + points[:-1]) / 2, values)


def _mortality(tree: Any, Z: np.ndarray) -> np.ndarray:
    return (tree.tree_.value[:, :, 0] @ tree.is_event_time_)[tree.tree_.apply(Z)]


def _out_of_bag_c(forest: RandomSurvivalForest, Z: np.ndarray, y: np.ndarray) -> float:
    total, votes = np.zeros(len(y)), np.zeros(len(y))
    for tree, in_bag in zip(forest.estimators_, forest.estimators_samples_, strict=True):
        left_out = np.bincount(in_bag, minlength=len(y)) == 0
        total += left_out * _mortality(tree, Z)
        votes += left_out
    return harrell_c(y[votes > 0], total[votes > 0] / votes[votes > 0])
