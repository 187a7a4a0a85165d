"""The Cox LASSO, solved for one falling penalty after another. Ties follow Breslow.

Each solution starts from the last, and only the columns that the strong rule of Tibshirani et al.
(2012) lets in are worked on. The rest are then checked, so the rule never changes the answer.
The information is the dear part of a step, so it is carried along the path by secant updates, and
worked out afresh only when columns enter or the steps are slow to settle.
"""

import numpy as np
from numba import njit
from numba.extending import register_jitable

from survutil.models.cox_fit import CoxFit
from survutil.models.likelihood import RiskSets, Rows, derivatives, evaluate

MOST_ENTERING = 100
# So few columns are all worked on from the start.
FEW_COLUMNS = 50
MOST_REFRESHES, MOST_STEPS, MOST_HALVINGS, MOST_SWEEPS = 100, 5, 60, 10_000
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
        rows = np.arange(len(y)) if rows is None else rows
        self.Z, self.free, self.tolerance = Z, free, tolerance
        self._sets = RiskSets(y[rows], strata=strata[rows])
        self._rows = rows[self._sets.order]
        # What `evaluate` takes after a score: no columns, Breslow's ties and equal emphasis.
        self._outcome = np.empty((len(rows), 0)), self._sets.rows, False, np.ones(len(rows))
        self.coef, self._ridge = np.zeros((2, len(free)))
        self.separated, self._working = np.zeros((2, len(free)), bool)
        if free.any():
            plain = CoxFit(Z[np.ix_(rows, free)], y[rows], "breslow", strata[rows])
            self.separated[free] = plain.separated_
            self._ridge[self.separated] = (np.ptp(Z[:, self.separated], axis=0) / PRIOR_SPREAD) ** 2
        self._admit(np.flatnonzero(free))
        self._solve(0.0)
        self.penalty = float(self._pull[~free].max(initial=0.0))
        if len(free) <= FEW_COLUMNS:
            self._admit(np.flatnonzero(~free))

    def advance(self, penalty: float) -> None:
        """Move `coef` and `likelihood` to the solution for this penalty."""
        self._admit_over(2 * penalty - self.penalty)
        self._solve(penalty)
        while self._admit_over(penalty):
            self._solve(penalty)
        self.penalty = penalty

    def held_out(self, fold: "LassoSolver") -> float:
        """The share of our likelihood that the fold's left-out rows have, at its solution."""
        score = (fold._block @ fold.coef[fold._working])[self._rows]
        return evaluate(score, *self._outcome).value - fold.likelihood

    def _admit_over(self, bound: float) -> bool:
        """Let in the columns that are pulled hardest, if harder than `bound`; say if any were."""
        if self._block is self.Z:
            return False
        outside = np.flatnonzero((self._pull > bound) & ~self._working)
        if len(outside):
            self._admit(outside[np.argsort(-self._pull[outside], kind="stable")[:MOST_ENTERING]])
        return len(outside) > 0

    def _admit(self, columns: np.ndarray) -> None:
        at = self._working
        at[columns] = True
        self._block = self.Z if at.all() else self.Z.compress(at, axis=1)
        self._sorted = self._block.take(self._rows, axis=0)
        self._terms = len(self._rows) * ~self.free[at], self._ridge[at]
        self._refresh()

    def _refresh(self) -> None:
        """Set the quadratic that stands in for the likelihood about the present coefficients."""
        coef = self.coef[self._working]
        value, slope, information = derivatives(coef, self._sorted, *self._outcome[1:])
        information += np.diag(self._ridge[self._working])
        self._quadratic = coef, np.array([value]), slope, information

    def _solve(self, penalty: float) -> None:
        """Fit the working columns, and find how hard the likelihood pulls on any others."""
        for _ in range(MOST_REFRESHES):
            self.coef[self._working], self.likelihood, settled = _climb(
                self._sorted, self._outcome, self._quadratic, self._terms, penalty, self.tolerance
            )
            if settled:
                break
            self._refresh()
        if self._block is not self.Z or not penalty:
            score, residuals = self._sorted @ self.coef[self._working], np.zeros(len(self.Z))
            residuals[self._rows] = self._sets.rows.event - evaluate(score, *self._outcome).expected
            self._pull = np.abs(residuals @ self.Z) / len(self._rows)


@njit(cache=True, error_model="numpy")
def _climb(
    Z: np.ndarray,
    outcome: tuple[np.ndarray, Rows, bool, np.ndarray],
    quadratic: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    terms: tuple[np.ndarray, np.ndarray],
    penalty: float,
    tolerance: float,
) -> tuple[np.ndarray, float, bool]:
    """A few quasi-Newton steps, each of which solves the penalised `quadratic` and then moves it.

    `terms` holds each column's multiple of the penalty, and its ridge. Returns the coefficients,
    their likelihood, and whether they have settled.
    """
    centre, value, slope, information = quadratic
    (multiple, ridge), columns = terms, range(len(centre))
    coef, left, penalties = np.empty(len(centre)), np.empty(len(centre)), np.empty(len(centre))
    for _ in range(MOST_STEPS):
        for j in columns:
            coef[j], left[j] = centre[j], slope[j] - ridge[j] * centre[j]
            penalties[j] = penalty * multiple[j]
        _descend(coef, left, information, penalties, tolerance)
        size = rise = 0.0
        for j in columns:
            step = coef[j] - centre[j]
            left[j] = slope[j] - ridge[j] * centre[j] - left[j]  # The information times the step.
            size += step * left[j]
            rise += step * (slope[j] - (left[j] - ridge[j] * step) / 2)
        if size <= tolerance * len(Z):
            return coef, value[0] + rise, True
        for _ in range(MOST_HALVINGS):
            reached, residuals, _, _ = evaluate(Z @ coef, *outcome)
            gain = reached - value[0]
            for j in columns:
                gain -= penalties[j] * (abs(coef[j]) - abs(centre[j]))
                gain -= ridge[j] * (coef[j] * coef[j] - centre[j] * centre[j]) / 2
            if gain >= -1e-12 * abs(value[0]):
                break
            for j in columns:
                coef[j], left[j] = (coef[j] + centre[j]) / 2, left[j] / 2
        for i, event in enumerate(outcome[1].event):
            residuals[i] = event - residuals[i]
        change, expected, found = residuals @ Z, 0.0, 0.0
        for j in columns:
            step = coef[j] - centre[j]
            centre[j], slope[j], change[j] = coef[j], change[j], slope[j] - change[j]
            change[j] += ridge[j] * step
            expected, found = expected + step * left[j], found + step * change[j]
        value[0] = reached
        if found > 1e-6 * expected > 0:  # Broyden, Fletcher, Goldfarb and Shanno's update.
            for j in columns:
                up, down = change[j] / found, left[j] / expected
                for k in columns:
                    information[j, k] += up * change[k] - down * left[k]
    return coef, value[0], False


@register_jitable(error_model="numpy")
def _descend(
    coef: np.ndarray,
    slope: np.ndarray,
    information: np.ndarray,
    penalties: np.ndarray,
    tolerance: float,
) -> None:
    """Coordinate descent on a penalised quadratic, which moves `coef` and its `slope` there."""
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
