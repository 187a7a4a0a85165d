"""Compiled twins of five scikit-learn classifiers at their default settings, for two classes.

On a small table, most of the library's time goes on checking the arguments of each tree or batch.
The network and the two kinds of boosting give its probabilities, but for ties between cuts. The
forests draw other random numbers, and so differ from it as another seed would.
"""

from collections.abc import Mapping
from math import isqrt
from typing import Any, Self

import numpy as np
from numba import njit
from scipy.special import expit, logit
from sklearn.base import BaseEstimator

from survutil.models.exact_trees import Columns, by_column, grow, leaves, sorted_columns

TREES, STUMPS, SHRINKAGE = 100, 50, 0.1
UNITS, EPOCHS, BATCH, PENALTY, RATE, TOLERANCE, PATIENCE = 100, 200, 200, 1e-4, 1e-3, 1e-4, 10


def compiled(members: Mapping[str, Any]) -> dict[str, Any]:
    """The classifiers, with its twin in place of each that has one and keeps its defaults."""
    twins = {
        "RandomForestClassifier()": Forest(),
        "ExtraTreesClassifier()": Forest(extra=True),
        "AdaBoostClassifier()": AdaBoost(),
        "GradientBoostingClassifier()": GradientBoosting(),
        "MLPClassifier()": Perceptron(),
    }
    return {name: twins.get(repr(member), member) for name, member in members.items()}


class Twin(BaseEstimator):
    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def predict_proba(self, Z: np.ndarray) -> np.ndarray:
        chance = self._chance(Z)
        return np.column_stack([1 - chance, chance])

    def _chance(self, Z: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class Trees(Twin):
    def fit(self, Z: np.ndarray, case: np.ndarray) -> Self:
        self.trees_: list[np.ndarray] = []
        self._grow(sorted_columns(Z), case.astype(float), np.random.default_rng(self.random_state))
        return self

    def _grow(self, columns: Columns, case: np.ndarray, rng: np.random.Generator) -> None:
        raise NotImplementedError

    def _total(self, Z: np.ndarray) -> np.ndarray:
        values, total = by_column(Z), np.zeros(len(Z))
        for tree in self.trees_:
            total += tree["value"][leaves(tree, values)]
        return total


class Forest(Trees):
    """Whole trees on bootstrap samples, or `extra` trees: on all rows, and with random cuts."""

    def __init__(self, extra: bool = False, random_state: int = 0) -> None:
        self.extra = extra
        self.random_state = random_state

    def _grow(self, columns: Columns, case: np.ndarray, rng: np.random.Generator) -> None:
        p, n = columns.values.shape
        for _ in range(TREES):
            rows = np.arange(n) if self.extra else rng.integers(n, size=n)
            weight = np.bincount(rows, minlength=n).astype(float)
            tree = grow(columns, case, weight, rng, tried=isqrt(p), random_cuts=self.extra)
            self.trees_.append(tree)

    def _chance(self, Z: np.ndarray) -> np.ndarray:
        return self._total(Z) / TREES


class AdaBoost(Trees):
    def _grow(self, columns: Columns, case: np.ndarray, rng: np.random.Generator) -> None:
        weight, self.say_ = np.ones(len(case)), 0.0
        for _ in range(STUMPS):
            weight /= weight.sum()
            stump = grow(columns, case, weight, rng, depth=1)
            yes = stump["value"] > 0.5
            wrong = yes[leaves(stump, columns.values)] != case
            error = weight[wrong].sum()
            if error >= 0.5:
                break
            say = -logit(error) if error else 1.0
            stump["value"], self.say_ = np.where(yes, say, -say), self.say_ + say
            self.trees_.append(stump)
            if not error:
                break
            weight[wrong] *= (1 - error) / error

    def _chance(self, Z: np.ndarray) -> np.ndarray:
        return expit(2 * self._total(Z) / (self.say_ or 1))


class GradientBoosting(Trees):
    def _grow(self, columns: Columns, case: np.ndarray, rng: np.random.Generator) -> None:
        self.start_ = logit(case.mean())
        score, ones = np.full(len(case), self.start_), np.ones(len(case))
        for _ in range(TREES):
            chance = expit(score)
            tree = grow(columns, case - chance, ones, rng, depth=3)
            leaf = leaves(tree, columns.values)
            slope = np.bincount(leaf, case - chance, len(tree))
            curvature = np.bincount(leaf, chance * (1 - chance), len(tree))
            tree["value"] = SHRINKAGE * slope / np.where(curvature > 0, curvature, np.inf)
            score += tree["value"][leaf]
            self.trees_.append(tree)

    def _chance(self, Z: np.ndarray) -> np.ndarray:
        return expit(self.start_ + self._total(Z))


class Perceptron(Twin):
    """One layer of rectified units, trained by Adam in batches until the loss stops falling.

    The rows of `weights_` hold each term's weights, the biases, the output's weights and its bias.
    """

    def fit(self, Z: np.ndarray, case: np.ndarray) -> Self:
        (n, p), rng = Z.shape, np.random.RandomState(self.random_state)
        self.weights_ = weights = np.zeros((p + 3, UNITS))
        weights[: p + 1] = rng.uniform(-1, 1, (p + 1, UNITS)) * np.sqrt(6 / (p + UNITS))
        last = rng.uniform(-1, 1, UNITS + 1) * np.sqrt(6 / (UNITS + 1))
        weights[p + 1], weights[p + 2, 0] = last[:-1], last[-1]
        moments, order, lowest, stalled = np.zeros((2, *weights.shape)), np.arange(n), np.inf, 0
        for epoch in range(EPOCHS):
            order = order[rng.permutation(n)]
            loss = _epoch(Z[order], case[order] * 1.0, weights, moments, epoch * -(-n // BATCH))
            lowest, stalled = min(loss, lowest), stalled + 1 if loss > lowest - TOLERANCE else 0
            if stalled > PATIENCE:
                break
        return self

    def _chance(self, Z: np.ndarray) -> np.ndarray:
        hidden = Z @ self.weights_[:-3] + self.weights_[-3]
        # Summed row by row, so that equal patients tie.
        return expit((hidden.clip(0) * self.weights_[-2]).sum(axis=1) + self.weights_[-1, 0])


@njit(cache=True, error_model="numpy")
def _epoch(
    Z: np.ndarray, case: np.ndarray, weights: np.ndarray, moments: np.ndarray, steps: int
) -> float:
    """One step of Adam for each batch, after `steps` earlier ones. Returns the mean loss."""
    (n, p), loss = Z.shape, 0.0
    for start in range(0, n, BATCH):
        size, gradient, steps = min(BATCH, n - start), np.zeros(weights.shape), steps + 1
        loss += _batch(Z[start : start + size], case[start : start + size], weights, gradient)
        rate = RATE * np.sqrt(1 - 0.999**steps) / (1 - 0.9**steps)
        for row in range(p + 3):
            penalty = 0.0 if row in (p, p + 2) else PENALTY
            for unit in range(UNITS):
                loss += penalty * weights[row, unit] ** 2 / 2
                slope = (gradient[row, unit] + penalty * weights[row, unit]) / size
                mean = 0.9 * moments[0, row, unit] + 0.1 * slope
                square = 0.999 * moments[1, row, unit] + 0.001 * slope**2
                moments[0, row, unit], moments[1, row, unit] = mean, square
                weights[row, unit] -= rate * mean / (np.sqrt(square) + 1e-8)
    return loss / n


@njit(error_model="numpy", fastmath={"reassoc", "nsz"})
def _batch(Z: np.ndarray, case: np.ndarray, weights: np.ndarray, gradient: np.ndarray) -> float:
    """The summed log loss. Its gradient is added to `gradient`."""
    (n, p), loss = Z.shape, 0.0
    hidden, outer = np.empty(weights.shape[1]), weights[p + 1]
    for row in range(n):
        for unit in range(len(hidden)):
            hidden[unit] = weights[p, unit]
        for term in range(p):
            value = Z[row, term]
            for unit in range(len(hidden)):
                hidden[unit] += value * weights[term, unit]
        score = weights[p + 2, 0]
        for unit in range(len(hidden)):
            score += hidden[unit] * (hidden[unit] > 0) * outer[unit]
        chance = 1 / (1 + np.exp(-score))
        loss -= np.log(max(chance if case[row] else 1 - chance, 2.0**-52))
        error = chance - case[row]
        gradient[p + 2, 0] += error
        for unit in range(len(hidden)):
            passed = error * (hidden[unit] > 0)
            gradient[p + 1, unit] += passed * hidden[unit]
            hidden[unit] = passed * outer[unit]
        for term in range(p + 1):
            value = Z[row, term] if term < p else 1.0
            for unit in range(len(hidden)):
                gradient[term, unit] += value * hidden[unit]
    return loss
