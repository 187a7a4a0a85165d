"""A random survival forest, for one cause or with competing events."""

from collections.abc import Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid
from sklearn.utils import check_scalar

from survutil.models.base import SurvivalModel
from survutil.models.concordance import dense_ranks, harrell_c
from survutil.models.encoding import Encoder
from survutil.models.trees.binning import Binned, bin_rows, event_steps
from survutil.models.trees.growing import Trees, checked_rules, log_rank_trees
from survutil.models.trees.incidence import Rises, follow_up, leaf_rises
from survutil.models.trees.walking import add_up, add_values, out_of_bag

TIME_BINS = 64
ROWS_TIMES_TREES = 2**20


class Grove(NamedTuple):
    """Some of a forest's trees. Growing and reading a few at a time bounds the memory needed."""

    trees: Trees
    rises: Rises


class Forest(SurvivalModel):
    """Log-rank trees, each grown on a bootstrap sample of the patients.

    The settings of the trees mean what they do in scikit-survival, and `predict` gives the
    cumulative hazard summed over the event times, as it does there.

    With competing events, patients who had one stay in the risk sets that choose the splits, so
    that the trees separate cumulative incidence. Each leaf gives its Aalen-Johansen estimate,
    and `predict` sums that over the event times.

    Args:
        max_rows: draw at most about this many rows for each tree.
        grid: values of `min_samples_leaf`, `min_samples_split`, `max_features`, `max_depth` or
            `n_estimators` to choose among, by out-of-bag concordance (see `search_`).
        random_cuts: try only so many of a column's cuts, drawn at random, as randomForestSRC does
            with its `nsplit` of 10. With 0 every cut is tried, as in scikit-survival.

    >>> su.Forest(n_estimators=10).fit(rossi.X, rossi.y).predict_incidence(rossi.X, [26, 39]).shape
    (432, 2)
    """

    def __init__(
        self,
        n_estimators: int = 100,
        min_samples_leaf: int = 15,
        min_samples_split: int = 2,
        max_features: int | float | str | None = "sqrt",
        max_depth: int | None = None,
        max_rows: int | None = None,
        grid: Mapping[str, Sequence[Any]] | None = None,
        encoder: Encoder | None = None,
        random_state: int | None = 0,
        random_cuts: int = 0,
    ) -> None:
        self.n_estimators = n_estimators
        self.min_samples_leaf = min_samples_leaf
        self.min_samples_split = min_samples_split
        self.max_features = max_features
        self.max_depth = max_depth
        self.max_rows = max_rows
        self.grid = grid
        self.encoder = encoder
        self.random_state = random_state
        self.random_cuts = random_cuts

    def _fit(self, X: pd.DataFrame, y: np.ndarray) -> None:
        self.encoder_ = clone(self.encoder) if self.encoder else Encoder()
        Z = self.encoder_.fit_transform(X)
        self.event_times_ = np.unique(y["time"][y["event"]])
        step = event_steps(y, TIME_BINS)
        data = bin_rows(Z, np.where(y["competing"], step.max(), step), y["event"])
        patient = data.order if self.groups_ is None else dense_ranks(self.groups_)[data.order]
        y = y[data.order]
        if self.grid:
            self._search(self.grid, Z[data.order], y, data, patient)
        else:
            self.groves_ = [grove for grove, _ in self._grow(y, data, patient)]

    def _predict(self, X: pd.DataFrame) -> np.ndarray:
        Z = self.encoder_.transform(X)
        return self._mean(add_values(grove.trees, Z) for grove in self.groves_)

    def _incidence(self, X: pd.DataFrame, times: Sequence[float]) -> np.ndarray:
        Z, steps = self.encoder_.transform(X), self.event_times_.searchsorted(times, side="right")
        totals = (
            add_up(trees, Z, rises.by_steps(steps, len(trees.nodes)))
            for trees, rises in self.groves_
        )
        return np.minimum(self._mean(totals), 1)

    def _mean(self, totals: Iterator[np.ndarray]) -> np.ndarray:
        return np.divide(sum(totals), sum(len(grove.trees.roots) for grove in self.groves_))

    def _search(
        self,
        grid: Mapping[str, Sequence[Any]],
        Z: np.ndarray,
        y: np.ndarray,
        data: Binned,
        patient: np.ndarray,
    ) -> None:
        tried, best = [], -np.inf
        for settings in ParameterGrid(grid):
            groves, total, votes = [], np.zeros(len(y)), np.zeros(len(y))
            for grove, bags in clone(self).set_params(**settings)._grow(y, data, patient):
                groves.append(grove)
                total += out_of_bag(grove.trees, Z, bags, block=len(bags))[0]
                votes += (bags == 0).sum(axis=0)
            voted = votes > 0
            score = harrell_c(y[voted], total[voted] / votes[voted]) if voted.any() else np.nan
            tried.append({**settings, "c": np.nan_to_num(score, nan=0.5)})
            if tried[-1]["c"] > best:
                self.groves_, best = groves, tried[-1]["c"]
        self.search_ = pd.DataFrame(tried)

    def _grow(
        self, y: np.ndarray, data: Binned, patient: np.ndarray
    ) -> Iterator[tuple[Grove, np.ndarray]]:
        """Each grove, with how often its trees drew each row. Rows are in the order of `data`."""
        check_scalar(self.n_estimators, "n_estimators", Integral, min_val=1)
        sizes = self.min_samples_leaf, self.min_samples_split, self.max_depth
        rules = checked_rules(len(data.codes), self.max_features, *sizes)
        cuts = check_scalar(self.random_cuts, "random_cuts", Integral, min_val=0)
        rules = rules._replace(random_cuts=int(cuts))
        rng, step = np.random.default_rng(self._seed()), event_steps(y)
        rows, at_once = follow_up(y, step), max(ROWS_TIMES_TREES // len(y), 1)
        share = min((self.max_rows or len(y)) / len(y), 1)
        for done in range(0, self.n_estimators, at_once):
            bags = bootstrap_bags(patient, min(at_once, self.n_estimators - done), share, rng)
            trees, reached = log_rank_trees(data, bags, rules, rng)
            rises = leaf_rises(rows, bags, reached)
            if y["competing"].any():
                trees.nodes["value"] = rises.summed(step.max(), len(trees.nodes))
            yield Grove(trees, rises), bags


def bootstrap_bags(
    patient: np.ndarray, count: int, share: float, rng: np.random.Generator
) -> np.ndarray:
    """How often each row comes up in `count` samples of a `share` of the patients: (count, n)."""
    patients = patient.max() + 1
    draws = rng.integers(patients, size=(count, max(round(share * patients), 1)))
    return np.array([np.bincount(each, minlength=patients)[patient] for each in draws], np.uint8)
