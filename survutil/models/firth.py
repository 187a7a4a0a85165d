"""Firth's penalty for Cox regression, for a likelihood that has no maximum.

Half the log determinant of the information is added to the log likelihood (Heinze and Schemper,
2001). Every function takes sorted rows, and columns whose information is about the identity.
"""

import numpy as np
from scipy.linalg import null_space
from scipy.optimize import brentq, minimize

from survutil.errors import FitError
from survutil.models.likelihood import RiskSets, evaluate, exposures


def penalised(coef: np.ndarray, Z: np.ndarray, sets: RiskSets) -> tuple[float, np.ndarray]:
    """The penalised log likelihood and its gradient."""
    score = Z @ coef
    value, expected, means, _ = evaluate(score, Z, sets.rows, sets.efron, np.ones(len(Z)))
    sizes, axes = np.linalg.eigh((Z.T * expected) @ Z - means.T @ means)
    if not sizes[0] > 0:
        return -np.inf, np.zeros(len(coef))
    inverse = (axes / sizes) @ axes.T
    # The information's own slope is the third central moment of each risk set. Only its product
    # with the inverse is needed, which costs no more than the information itself.
    turned, shared = Z @ inverse, exposures(score, means, sets.rows, sets.efron)
    length = (turned * Z).sum(axis=1)
    slope = (expected * length - 2 * (turned * shared).sum(axis=1)) @ Z - length @ shared
    slope += 2 * (means @ inverse * means).sum(axis=1) @ means
    return value + np.log(sizes).sum() / 2, (sets.rows.event - expected) @ Z + slope / 2


def firth(Z: np.ndarray, sets: RiskSets) -> np.ndarray:
    """The coefficients that maximise the penalised likelihood."""
    return _climb(np.zeros(Z.shape[1]), np.eye(Z.shape[1]), Z, sets)[1]


class Profile:
    """The penalised likelihood of one contrast, `weights @ coef`, with all else refitted."""

    def __init__(
        self,
        weights: np.ndarray,
        coef: np.ndarray,
        covariance: np.ndarray,
        Z: np.ndarray,
        sets: RiskSets,
    ) -> None:
        self.Z, self.sets, self.coef, self.weights = Z, sets, coef, weights
        self.top = penalised(coef, Z, sets)[0]
        self.se = np.sqrt(weights @ covariance @ weights)
        self.along = covariance @ weights / self.se**2
        root = np.linalg.cholesky(covariance)
        self.free = root @ null_space((weights @ root)[None])
        self.solved = {0.0: coef}

    def distance(self, shift: float) -> float:
        """The root of the likelihood-ratio statistic, for a contrast `shift` from its estimate."""
        nearest = min(self.solved, key=lambda known: abs(known - shift))
        start = self.solved[nearest] + (shift - nearest) * self.along
        value, self.solved[shift] = _climb(start, self.free, self.Z, self.sets)
        return float(np.sqrt(2 * max(self.top - value, 0.0)))

    def reach(self, side: int, distance: float) -> float:
        """How far the contrast can go down (-1) or up (1) before it is `distance` away."""
        near, far = 0.0, self.se
        while self.distance(side * far) < distance:
            near, far = far, far + max(self.se, far / 2)
        return brentq(lambda x: self.distance(side * x) - distance, near, far, rtol=1e-5)


def _climb(
    start: np.ndarray, free: np.ndarray, Z: np.ndarray, sets: RiskSets
) -> tuple[float, np.ndarray]:
    """The highest value, and its place, that can be reached along the columns of `free`."""
    if not free.shape[1]:
        return penalised(start, Z, sets)[0], start

    def loss(move: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = penalised(start + free @ move, Z, sets)
        return -value, -gradient @ free

    found = minimize(loss, np.zeros(free.shape[1]), jac=True, method="BFGS", tol=1e-6)
    if not np.abs(found.jac).max() < 1e-2:
        raise FitError("The Cox fit does not converge, even with Firth's penalty.")
    return -found.fun, start + free @ found.x
