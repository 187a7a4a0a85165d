"""The Cox LASSO, solved for one falling penalty after another. Ties follow Breslow.

Each solution starts from the last, and only the columns that the strong rule of Tibshirani et al.
(2012) lets in are worked on. The rest are then checked, so the rule never changes the answer.
"""

import numpy as np
from numba import njit

from survutil.models.cox_fit import CoxFit
from survutil.models.likelihood import RiskSets, derivatives

MOST_ENTERING = 100
MOST_STEPS, MOST_SWEEPS = 100, 10_000
# An unpenalised term whose coefficient would be infinite gets a normal prior with this standard
# deviation, for its effect across its whole range. Like Firth's penalty, it adds about half an
# event to a group that has none.
PRIOR_SPREAD = 2.0


class LassoSolver:
    """Maximises log likelihood / n, less the penalty times the sum of absolute coefficients.

    It starts at `penalty`, the least that keeps no penalised column. `separated` marks the free
    columns that only a prior keeps finite.

    Args:
        Z: standardised terms, shape (n, p). They are not copied.
        strata: a code for each row.
        free: a mask of the columns that are not penalised.
        rows: the positions of the rows to fit; by default, all.
    """

    def __init__(
        self,
        Z: np.ndarray,
        y: np.ndarray,
        strata: np.ndarray,
        free: np.ndarray,
        rows: np.ndarray | None = None,
        tolerance: float = 1e-7,
    ) -> None:
        self.Z, self.free, self.tolerance = Z, free, tolerance
        self.rows = rows = np.arange(len(y)) if rows is None else rows
        self.sets = RiskSets(y[rows], strata=strata[rows])
        self.coef, self._ridge = np.zeros((2, len(free)))
        self.separated, self._working = np.zeros((2, len(free)), bool)
        if free.any():
            plain = CoxFit(Z[np.ix_(rows, free)], y[rows], "breslow", strata[rows])
            self.separated[free] = plain.separated_
            self._ridge[self.separated] = (np.ptp(Z[:, self.separated], axis=0) / PRIOR_SPREAD) ** 2
        self._admit(np.flatnonzero(free))
        self._solve(0.0)
        self.penalty = float(self._pull[~free].max(initial=0.0))

    def advance(self, penalty: float) -> None:
        """Move `coef`, `score` (n,) and `likelihood` to the solution for this penalty."""
        entering = self._strongest_over(2 * penalty - self.penalty)
        while True:
            if len(entering):
                self._admit(entering)
            self._solve(penalty)
            entering = self._strongest_over(penalty)
            if not len(entering):
                break
        self.penalty = penalty

    def _strongest_over(self, bound: float) -> np.ndarray:
        outside = np.flatnonzero((self._pull > bound) & ~self._working)
        return outside[np.argsort(-self._pull[outside], kind="stable")[:MOST_ENTERING]]

    def _admit(self, columns: np.ndarray) -> None:
        self._working[columns] = True
        # Until more columns enter, the last information gives each first step for free.
        self._information: np.ndarray | None = None
        self._block = self.Z if self._working.all() else self.Z.compress(self._working, axis=1)
        self._sorted = self._block.take(self.rows[self.sets.order], axis=0)

    def _solve(self, penalty: float) -> None:
        """Fit the working columns, and find how hard the likelihood pulls on every column."""
        at = self._working
        if at.any():
            self.coef[at] = self._newton(penalty * len(self.rows) * ~self.free[at], self._ridge[at])
        self.score, residuals = self._block @ self.coef[at], np.zeros(len(self.Z))
        self.likelihood, residuals[self.rows] = self.sets.gradient(self.score[self.rows])
        self._slope = residuals @ self.Z
        self._pull = np.abs(self._slope) / len(self.rows)

    def _newton(self, penalties: np.ndarray, ridge: np.ndarray) -> np.ndarray:
        """Newton's method with step halving. Each step solves a penalised quadratic."""
        coef, step, best = self.coef[self._working], np.zeros(len(ridge)), -np.inf
        given = self._sorted, self.sets.rows, False, np.ones(len(self.rows))
        # The error left by a step is about its own size squared, over the number of events.
        small = np.sqrt(self.tolerance * self.sets.rows.event.sum())

        def target(slope: np.ndarray, information: np.ndarray) -> np.ndarray:
            return _descend(coef, slope - ridge * coef, information, penalties, self.tolerance)

        if self._information is not None:
            step = target(self._slope[self._working], self._information) - coef
        for _ in range(MOST_STEPS):
            trial = coef + step
            value, slope, information = derivatives(trial, *given)
            value -= penalties @ np.abs(trial) + ridge @ trial**2 / 2
            if not (np.isfinite(information).all() and value >= best - 1e-12 * abs(best)):
                step = step / 2
                continue
            coef, best, self._information = trial, value, information + np.diag(ridge)
            step = target(slope, self._information) - coef
            if step @ self._information @ step < small:
                return coef + step
        return coef


@njit(cache=True)
def _descend(
    start: np.ndarray,
    slope: np.ndarray,
    information: np.ndarray,
    penalties: np.ndarray,
    tolerance: float,
) -> np.ndarray:
    """Coordinate descent on the quadratic with this `slope` and `information` at `start`."""
    coef, slope = start.copy(), slope.copy()
    for _ in range(MOST_SWEEPS):
        largest = 0.0
        for j in range(len(coef)):
            curve = information[j, j]
            if curve < 1e-9:
                continue
            pull = slope[j] + curve * coef[j]
            shrunk = np.sign(pull) * max(abs(pull) - penalties[j], 0.0) / curve
            move, coef[j] = shrunk - coef[j], shrunk
            if move != 0:
                largest = max(largest, curve * move * move)
                for k in range(len(coef)):
                    slope[k] -= move * information[j, k]
        if largest < tolerance:
            break
    return coef
