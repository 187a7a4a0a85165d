"""Multiple imputation that is compatible with the Cox model (Bartlett et al., 2015).

A gap is drawn from a regression on the other predictors, in proportion to the chance that the Cox
model then gives to the patient's outcome. It reads the outcome, so it serves for fitting alone.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import cho_solve, solve_triangular

from survutil.models.conditioning import tamed
from survutil.models.encoding import Category, Number, spline_basis
from survutil.models.likelihood import RiskSets, derivatives
from survutil.models.logistic import fit_logistic

BURN_IN = 8
SPACING = 2
CANDIDATES = 12
# The precision of a weak prior on each standardised coefficient. It keeps the draws finite where
# a level has no events, and plays no part in the fits to the completed data.
PRIOR = 0.25


class Column:
    """One predictor in the chain: its terms, and which of them predict the other predictors."""

    def __init__(self, rule: Number | Category, Z: np.ndarray, start: int) -> None:
        self.rule, self.terms = rule, slice(start, start + len(rule.terms))
        self.encoded = Z[:, self.terms]
        self.gaps = np.flatnonzero(np.isnan(self.encoded).any(axis=1))
        self.options: np.ndarray | None = None
        known = np.delete(self.encoded, self.gaps, axis=0)
        if isinstance(rule, Category) or len(np.unique(known[:, 0])) <= 2:
            self.options = np.unique(known, axis=0)
        else:
            self.encoded = spline_basis(tamed(self.encoded[:, 0]), rule.knots)
        bends = isinstance(rule, Number) and bool(rule.knots)
        self.predicts = [start] if bends else list(range(start, self.terms.stop))


def impute(
    rules: Sequence[Number | Category],
    Z: np.ndarray,
    causes: Sequence[RiskSets],
    strata: np.ndarray,
    count: int,
    seed: int | None,
) -> list[np.ndarray]:
    """`count` completed copies of `Z` (n, terms), which `rules` encoded with NaN for its gaps."""
    starts = np.cumsum([0, *(len(rule.terms) for rule in rules)])
    columns = [Column(rule, Z, start) for rule, start in zip(rules, starts[:-1], strict=True)]
    chain, copies = Chain(columns, causes, strata, np.random.default_rng(seed)), []
    for _ in range(BURN_IN):
        chain.advance()
    for _ in range(count):
        for _ in range(SPACING):
            chain.advance()
        copies.append(np.where(np.isnan(Z), chain.Z, Z))
    return copies


class Chain:
    """Draws in turn each cause's coefficients and each predictor's gaps, given all the rest."""

    def __init__(
        self,
        columns: Sequence[Column],
        causes: Sequence[RiskSets],
        strata: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self.columns, self.causes, self.rng = columns, causes, rng
        self.Z = np.hstack([each.encoded for each in columns])
        self.Z[:, np.isnan(self.Z).all(axis=0)] = 0.0
        self.incomplete = [each for each in columns if 0 < len(each.gaps) < len(strata)]
        for each in self.incomplete:
            donors = rng.choice(np.delete(np.arange(len(strata)), each.gaps), len(each.gaps))
            self.Z[each.gaps, each.terms] = self.Z[donors, each.terms]
        self.centre, spread = self.Z.mean(axis=0), self.Z.std(axis=0)
        self.scale = np.where(np.ptp(self.Z, axis=0) > 0, spread, 1.0)
        self.layers = (strata[:, None] == np.unique(strata)).astype(float)
        self.events = np.array([sets.by_row(sets.rows.event) for sets in causes])
        self.modes = np.zeros((len(causes), self.Z.shape[1]))

    def advance(self) -> None:
        standard = (self.Z - self.centre) / self.scale
        drawn = np.array([self._draw_cox(cause, standard) for cause in range(len(self.causes))])
        expected = np.array(
            [
                sets.by_row(sets.evaluate(standard @ coef).expected)
                for sets, coef in zip(self.causes, drawn, strict=True)
            ]
        )
        for each in self.incomplete:
            gaps, terms = each.gaps, each.terms
            others = [
                term for other in self.columns if other is not each for term in other.predicts
            ]
            design = np.column_stack([self.layers, standard[:, others]])
            propose = self._numbers if each.options is None else self._levels
            candidates, weights = propose(each, design)
            # How each candidate would change each cause's log hazard: (gaps, candidates, causes).
            change = (candidates - self.Z[gaps, None, terms]) @ (drawn / self.scale)[:, terms].T
            exposed = expected.T[gaps, None] * np.exp(np.minimum(change, 50))
            weights = weights + (self.events.T[gaps, None] * change - exposed).sum(axis=2)
            chosen = np.arange(len(gaps)), (weights + self.rng.gumbel(size=weights.shape)).argmax(1)
            self.Z[gaps, terms], expected[:, gaps] = candidates[chosen], exposed[chosen].T
            standard[:, terms] = (self.Z[:, terms] - self.centre[terms]) / self.scale[terms]

    def _draw_cox(self, cause: int, standard: np.ndarray) -> np.ndarray:
        """Climb from the last mode, which is seldom more than one step away, and draw around it."""
        sets, coef = self.causes[cause], self.modes[cause]
        Z, ones = standard[sets.order], np.ones(len(sets.order))
        step, best = np.zeros(len(coef)), -np.inf
        for _ in range(50):
            value, score, information = derivatives(coef + step, Z, sets.rows, sets.efron, ones)
            value -= PRIOR / 2 * (coef + step) @ (coef + step)
            if not value >= best:
                step /= 2
                continue
            coef, best = coef + step, value
            root, score = _root(information), score - PRIOR * coef
            step = cho_solve((root, True), score, check_finite=False)
            if score @ step < len(coef):
                break
        self.modes[cause] = coef + step
        return self._around(coef + step, root)

    def _numbers(self, column: Column, design: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Equally likely candidates: the present value, and a linear model's plus a residual.

        Residuals are resampled, so that a skewed predictor stays skewed.
        """
        term, gaps = column.terms.start, column.gaps
        x, root = self.Z[:, term] - self.centre[term], _root(design.T @ design)
        coef = cho_solve((root, True), x @ design, check_finite=False)
        residuals = x - design @ coef
        residuals *= np.sqrt(len(x) / self.rng.chisquare(max(len(x) - len(coef), 1)))
        coef = self._around(coef, root / residuals.std())
        new = (design[gaps] @ coef)[:, None] + self.rng.choice(residuals, (len(gaps), CANDIDATES))
        values = np.column_stack([x[gaps], new]) + self.centre[term]
        terms = spline_basis(values.ravel(), getattr(column.rule, "knots", ()))
        return terms.reshape(*values.shape, -1), np.zeros(values.shape)

    def _levels(self, column: Column, design: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Every level seen, with its log odds against the commonest by a logistic model each."""
        options = np.asarray(column.options)
        held = (self.Z[:, None, column.terms] == options).all(axis=2)
        commonest, odds = held.sum(axis=0).argmax(), np.zeros((len(column.gaps), len(options)))
        for level in np.delete(np.arange(len(options)), commonest):
            rows = held[:, level] | held[:, commonest]
            coef, information = fit_logistic(
                design[rows], held[rows, level], np.ones(rows.sum()), PRIOR
            )
            odds[:, level] = design[column.gaps] @ self._around(
                coef, np.linalg.cholesky(information)
            )
        return np.broadcast_to(options, (len(odds), *options.shape)), odds

    def _around(self, mode: np.ndarray, root: np.ndarray) -> np.ndarray:
        """A normal draw, given the lower Cholesky factor of its precision."""
        noise = self.rng.standard_normal(len(mode))
        return mode + solve_triangular(root.T, noise, check_finite=False)


def _root(information: np.ndarray) -> np.ndarray:
    return np.linalg.cholesky(information + PRIOR * np.eye(len(information)))
