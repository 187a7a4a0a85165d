"""Gradient boosting of the Cox partial likelihood.

Both learners follow their scikit-survival namesakes. They are faster because the gradient takes
one pass over the rows, where scikit-survival visits every pair, and the trees search binned values.
"""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from numbers import Integral, Real
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.utils import check_scalar

from survutil.data.outcome import as_outcome, other_cause
from survutil.models.encoding import Encoder, Predictors
from survutil.models.hazard import HazardModel, LinearPath
from survutil.models.likelihood import RiskSets, evaluate
from survutil.models.splits import event_split
from survutil.models.trees.binning import bin_rows, event_steps
from survutil.models.trees.growing import Trees, boosted_trees, checked_rules
from survutil.models.trees.walking import add_values


class TreeSum(NamedTuple):
    parts: list[Trees]

    @property
    def rounds(self) -> int:
        return sum(len(part.roots) for part in self.parts)

    def predict(self, Z: np.ndarray) -> np.ndarray:
        Z = np.ascontiguousarray(Z, float)
        return sum((add_values(part, Z) for part in self.parts), np.zeros(len(Z)))


class Boosting(HazardModel):
    """Builds the log hazard from small regression trees, each fitted to the gradient so far.

    The settings of the trees mean what they do in scikit-survival. The methods are `Cox`'s.

    Args:
        patience: hold out a fifth of the rows, and stop after this many rounds with no gain
            in their likelihood. `n_estimators` is then a ceiling.

    >>> su.Boosting(n_estimators=20).fit(rossi.X, rossi.y).predict_incidence(rossi.X, [26]).shape
    (432, 1)
    """

    def __init__(
        self,
        n_estimators: int = 100,
        learning_rate: float = 0.1,
        max_depth: int | None = 3,
        min_samples_leaf: int = 1,
        min_samples_split: int = 2,
        max_features: int | float | str | None = None,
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
        self.patience = patience
        self.encoder = encoder
        self.random_state = random_state

    def _learn(self, Z: np.ndarray, y: np.ndarray, strata: np.ndarray) -> TreeSum:
        check_scalar(self.n_estimators, "n_estimators", Integral, min_val=1)
        if self.patience is None:
            return TreeSum([self._booster(Z, y)(self.n_estimators)])
        patience = check_scalar(self.patience, "patience", Integral, min_val=1)
        train, test = event_split(y["event"], 0.8, self._seed(), self.groups_)
        boost, held_out = self._booster(Z[train], y[train]), Z[test]
        sets, score = RiskSets(y[test]), np.zeros(len(test))
        rounds: list[Trees] = []
        best, highest = 0, -np.inf
        while more := min(best + patience, self.n_estimators) - len(rounds):
            for tree in boost(more).each():
                rounds.append(tree)
                score += add_values(tree, held_out)
                if (likelihood := sets.evaluate(score).value) > highest:
                    best, highest = len(rounds), likelihood
        return TreeSum(rounds[:best])

    def _booster(self, Z: np.ndarray, y: np.ndarray) -> Callable[[int], Trees]:
        """A function that grows so many more trees each time that it is called."""
        sizes = self.min_samples_leaf, self.min_samples_split, self.max_depth
        rate = check_scalar(
            self.learning_rate, "learning_rate", Real, min_val=0, include_boundaries="neither"
        )
        rules = checked_rules(Z.shape[1], self.max_features, *sizes)
        rules = rules._replace(learning_rate=float(rate))
        data, relative_hazard = bin_rows(Z, event_steps(y), y["event"]), np.ones(len(y))
        rng = np.random.default_rng(self._seed())
        return lambda count: boosted_trees(data, count, relative_hazard, rules, rng)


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

    def stopped(self, rounds: int, X: Predictors, y: np.ndarray) -> Self:
        """The model that fewer rounds would give, without refitting. `X` and `y` trained it."""
        check_scalar(rounds, "rounds", Integral, min_val=1, max_val=self.n_estimators)
        Z, y, model = self.encoder_.transform(self._as_fitted(X)), as_outcome(y), copy(self)
        model.causes_ = [
            self._with_baselines(
                replace(cause.learner, chosen=rounds), [Z], own, np.zeros(len(y), int)
            )
            if isinstance(cause.learner, LinearPath)
            else cause
            for cause, own in zip(self.causes_, (y, other_cause(y)), strict=False)
        ]
        model.learner_, model.n_estimators = model.causes_[0].learner, rounds
        return model

    def _learn(self, Z: np.ndarray, y: np.ndarray, strata: np.ndarray) -> LinearPath:
        sets = RiskSets(y)
        columns, event = np.ascontiguousarray(Z[sets.order].T, float), sets.rows.event.astype(float)
        outcome = np.empty((len(y), 0)), sets.rows, False, np.ones(len(y))
        squares = np.maximum((columns**2).sum(axis=1), 1e-300)
        moves, score = np.zeros((self.n_estimators, len(columns))), np.zeros(len(y))
        for move in moves:
            slopes = columns @ (event - evaluate(score, *outcome).expected) / squares
            best = np.argmax(slopes**2 * squares)
            move[best] = self.learning_rate * slopes[best]
            score += move[best] * columns[best]
        rounds = range(1, self.n_estimators + 1)
        path = pd.DataFrame(moves.cumsum(axis=0), rounds, self.encoder_.terms_)
        return LinearPath(path, self.n_estimators)
