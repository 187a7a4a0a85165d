"""Gradient boosting of the Cox partial likelihood.

Both learners give the predictions of their scikit-survival namesakes. They are faster because
the gradient takes one pass over the rows, where scikit-survival visits every pair.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor

from survutil.models.encoding import Encoder
from survutil.models.hazard import HazardModel, LinearPath
from survutil.models.likelihood import RiskSets
from survutil.models.splits import event_split


class TreeSum(NamedTuple):
    trees: list[DecisionTreeRegressor]
    learning_rate: float

    def predict(self, Z: np.ndarray) -> np.ndarray:
        Z = np.ascontiguousarray(Z, np.float32)
        steps = (self.learning_rate * tree.tree_.predict(Z).ravel() for tree in self.trees)
        return sum(steps, np.zeros(len(Z)))


class Boosting(HazardModel):
    """Builds the log hazard from small regression trees, each fitted to the gradient so far.

    The settings of the trees mean what they do in scikit-survival. The methods are `Cox`'s.

    Args:
        max_rows: grow each tree on a fresh sample of at most this many rows.
        patience: hold out a fifth of the rows, and stop after this many rounds with no gain
            in their likelihood. `n_estimators` is then a ceiling.

    >>> su.Boosting(n_estimators=20).fit(rossi.X, rossi.y).predict_incidence(rossi.X, [26]).shape
    (432, 1)
    """

    def __init__(
        self,
        n_estimators: int = 100,
        learning_rate: float = 0.1,
        max_depth: int = 3,
        min_samples_leaf: int = 1,
        min_samples_split: int = 2,
        max_features: int | float | None = None,
        max_rows: int | None = None,
        patience: int | None = None,
        encoder: Encoder | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.min_samples_split = min_samples_split
        self.max_features = max_features
        self.max_rows = max_rows
        self.patience = patience
        self.encoder = encoder
        self.random_state = random_state

    def _learn(self, Z: np.ndarray, y: np.ndarray, strata: np.ndarray) -> TreeSum:
        Z = np.ascontiguousarray(Z, np.float32)
        with config_context(skip_parameter_validation=True):
            if self.patience is None:
                return TreeSum(list(self._grow(Z, y)), self.learning_rate)
            return TreeSum(self._grow_while_gaining(Z, y, self.patience), self.learning_rate)

    def _step(self, tree: DecisionTreeRegressor, Z: np.ndarray) -> np.ndarray:
        return self.learning_rate * tree.tree_.predict(Z).ravel()

    def _grow(self, Z: np.ndarray, y: np.ndarray) -> Iterator[DecisionTreeRegressor]:
        state, sets, score = np.random.RandomState(self._seed()), RiskSets(y), np.zeros(len(y))
        limit = self.max_rows or len(y)
        for _ in range(self.n_estimators):
            rows = state.randint(len(y), size=limit) if limit < len(y) else slice(None)
            tree = DecisionTreeRegressor(
                max_depth=self.max_depth,
                min_samples_leaf=self.min_samples_leaf,
                min_samples_split=self.min_samples_split,
                max_features=self.max_features,
                random_state=state,
            )
            tree.fit(Z[rows], sets.gradient(score)[1][rows], check_input=False)
            score += self._step(tree, Z)
            yield tree

    def _grow_while_gaining(
        self, Z: np.ndarray, y: np.ndarray, patience: int
    ) -> list[DecisionTreeRegressor]:
        train, test = event_split(y["event"], 0.8, self._seed(), self.groups_)
        held_out, sets, score = Z[test], RiskSets(y[test]), np.zeros(len(test))
        trees, gains = [], []
        for tree in self._grow(Z[train], y[train]):
            score += self._step(tree, held_out)
            trees.append(tree)
            gains.append(sets.evaluate(score).value)
            if len(gains) - np.argmax(gains) > patience:
                break
        return trees[: np.argmax(gains) + 1]


class ComponentwiseBoosting(HazardModel):
    """Each round moves the one coefficient whose column best fits the gradient.

    `learner_.path` holds the coefficients after every round. The methods are `Cox`'s.

    >>> su.ComponentwiseBoosting(50).fit(rossi.X, rossi.y).learner_.path.shape
    (50, 7)
    """

    def __init__(
        self, n_estimators: int = 100, learning_rate: float = 0.1, encoder: Encoder | None = None
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.encoder = encoder

    def _learn(self, Z: np.ndarray, y: np.ndarray, strata: np.ndarray) -> LinearPath:
        sets, columns = RiskSets(y), np.ascontiguousarray(Z.T, float)
        squares = np.maximum((columns**2).sum(axis=1), 1e-300)
        moves, score = np.zeros((self.n_estimators, len(columns))), np.zeros(len(y))
        for move in moves:
            slopes = columns @ sets.gradient(score)[1] / squares
            best = np.argmax(slopes**2 * squares)
            move[best] = self.learning_rate * slopes[best]
            score += move[best] * columns[best]
        rounds = range(1, self.n_estimators + 1)
        path = pd.DataFrame(moves.cumsum(axis=0), rounds, self.encoder_.terms_)
        return LinearPath(path, self.n_estimators)
