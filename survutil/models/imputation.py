"""Multiple imputation that is compatible with the Cox model (Bartlett et al., 2015).

A gap is drawn from a regression on the other predictors, in proportion to the chance that the Cox
model then gives to the patient's outcome. It reads the outcome, so it serves for fitting alone.
"""

from collections.abc import Callable, Sequence
from functools import partial
from math import ceil, log

import numpy as np
from scipy.special import expit, log_expit

from survutil.models.conditioning import tamed
from survutil.models.likelihood import RiskSets, derivatives, gram
from survutil.models.terms import Category, Number, spline_basis

# How much of its past the chain may remember at its first copy, and from one copy to the next.
LEFT_OF_START, LEFT_OF_LAST = 0.002, 0.2
MOST_BURN_IN, MOST_SPACING = 8, 2
CANDIDATES = 12
# The precision of a weak prior on each standardised coefficient. It keeps the draws finite where
# a level has no events, and plays no part in the fits to the completed data.
PRIOR = 0.25
Derivatives = Callable[[np.ndarray], tuple[float, np.ndarray, np.ndarray]]


class Column:
    """One predictor in the chain: its terms, and which of them predict the other predictors.

    One with few `options` has each row's place among them in `held`.
    """

    def __init__(self, rule: Number | Category, Z: np.ndarray, start: int) -> None:
        self.knots = rule.knots if isinstance(rule, Number) else ()
        self.terms = slice(start, start + len(rule.terms))
        self.predicts = [start] if self.knots else list(range(start, self.terms.stop))
        self.encoded = Z[:, self.terms]
        missing = np.isnan(self.encoded[:, :1]).any(axis=1)
        self.gaps, self.known = np.flatnonzero(missing), np.flatnonzero(~missing)
        self.options: np.ndarray | None = None
        few = isinstance(rule, Category) or len(np.unique(self.encoded[self.known, 0])) <= 2
        if not few:
            self.encoded = spline_basis(tamed(self.encoded[:, 0]), self.knots)
        elif len(self.gaps):
            known, self.held = self.encoded[self.known], np.zeros(len(Z), int)
            codes = known @ np.arange(1, known.shape[1] + 1)
            _, first, self.held[self.known] = np.unique(
                codes, return_index=True, return_inverse=True
            )
            self.options = known[first]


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
    chain, missing = Chain(columns, causes, strata, np.random.default_rng(seed)), np.isnan(Z)
    incomplete = missing.any(axis=1).mean()
    chain.advance(_sweeps(incomplete, LEFT_OF_START, MOST_BURN_IN))
    copies = []
    for _ in range(count):
        chain.advance(_sweeps(incomplete, LEFT_OF_LAST, MOST_SPACING))
        copies.append(np.where(missing, chain.Z, Z))
    return copies


def _sweeps(incomplete: float, left: float, most: int) -> int:
    """Each sweep keeps about the share of information that is missing (Schafer, 1997), for which
    the share of `incomplete` rows stands."""
    return most if incomplete**most > left else ceil(log(left) / log(incomplete))


class Chain:
    """Draws in turn each cause's coefficients and each predictor's gaps, given all the rest.

    `design` has the standardised terms and then an indicator for each stratum. Its cross
    `products` are kept up to date, so that a regression on it need not pass over every row.
    """

    def __init__(
        self,
        columns: Sequence[Column],
        causes: Sequence[RiskSets],
        strata: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self.causes, self.rng = causes, rng
        self.Z = np.hstack([each.encoded for each in columns])
        incomplete = [each for each in columns if len(each.gaps)]
        for each in incomplete:
            self._start(each)
        self.centre, spread = self.Z.mean(axis=0), self.Z.std(axis=0)
        self.scale = np.where(np.ptp(self.Z, axis=0) > 0, spread, 1.0)
        layers = strata[:, None] == np.unique(strata)
        self.design = np.hstack([(self.Z - self.centre) / self.scale, layers])
        self.products = self.design.T @ self.design
        always = list(range(self.Z.shape[1], self.design.shape[1]))
        self.predictors = {
            each: np.array(
                always + [term for other in columns if other is not each for term in other.predicts]
            )
            for each in incomplete
            if len(each.known)
        }
        self.events = np.column_stack([sets.by_row(sets.rows.event) for sets in causes])
        self.modes: dict[object, np.ndarray] = {}

    def advance(self, sweeps: int) -> None:
        for _ in range(sweeps):
            drawn = [self._draw_cox(sets) for sets in self.causes]
            effects, expected = map(np.column_stack, zip(*drawn, strict=True))
            for each in self.predictors:
                self._redraw(each, effects[each.terms], expected)

    def _start(self, column: Column) -> None:
        """Give each gap the value of a random row that has one."""
        if not len(column.known):
            self.Z[:, column.terms] = 0.0
            return
        donors = self.rng.choice(column.known, len(column.gaps))
        self.Z[column.gaps, column.terms] = self.Z[donors, column.terms]
        if column.options is not None:
            column.held[column.gaps] = column.held[donors]

    def _draw_cox(self, sets: RiskSets) -> tuple[np.ndarray, np.ndarray]:
        """Coefficients of the terms in their own units, and each row's expected events."""
        p, ones = self.Z.shape[1], np.ones(len(sets.order))
        Z = np.ascontiguousarray(self.design[sets.order, :p])
        coef = self._draw(sets, p, lambda at: derivatives(at, Z, sets.rows, sets.efron, ones))
        return coef / self.scale, sets.by_row(sets.evaluate(self.design[:, :p] @ coef).expected)

    def _redraw(self, column: Column, effects: np.ndarray, expected: np.ndarray) -> None:
        """`effects` is (its terms, causes). `expected` (n, causes) is brought up to date."""
        gaps, terms = column.gaps, column.terms
        candidates, weights = (self._numbers if column.options is None else self._levels)(column)
        # How each candidate would change each cause's log hazard: (gaps, candidates, causes).
        change = (candidates - self.Z[gaps, None, terms]) @ effects
        exposed = expected[gaps, None] * np.exp(np.minimum(change, 50))
        weights = weights + (self.events[gaps, None] * change - exposed).sum(axis=2)
        picks = (weights + self.rng.gumbel(size=weights.shape)).argmax(axis=1)
        chosen, before = (np.arange(len(gaps)), picks), self.design[gaps]
        self.Z[gaps, terms], expected[gaps] = candidates[chosen], exposed[chosen]
        if column.options is not None:
            column.held[gaps] = picks
        self.design[gaps, terms] = (candidates[chosen] - self.centre[terms]) / self.scale[terms]
        after = self.design[gaps]
        self.products[terms] += after[:, terms].T @ after - before[:, terms].T @ before
        self.products[:, terms] = self.products[terms].T

    def _numbers(self, column: Column) -> tuple[np.ndarray, np.ndarray]:
        """Equally likely candidates: the present value, and a linear model's plus a residual.

        Residuals are resampled, so that a skewed predictor stays skewed.
        """
        term, gaps, used = column.terms.start, column.gaps, self.predictors[column]
        products, n = self.products[used], len(self.Z)
        spread, coef = _spread(products[:, used]), np.zeros(self.design.shape[1])
        coef[used] = spread @ (products[:, term] @ spread)
        residuals = self.design[:, term] - self.design @ coef
        residuals *= np.sqrt(n / self.rng.chisquare(max(n - len(used), 1)))
        noise = self.rng.standard_normal(len(used))
        coef[used] += spread @ noise * np.sqrt(residuals @ residuals / n)
        new = residuals[self.rng.integers(n, size=(len(gaps), 1 + CANDIDATES))]
        values = (new + (self.design[gaps] @ coef)[:, None]) * self.scale[term] + self.centre[term]
        values[:, 0] = self.Z[gaps, term]
        terms = spline_basis(values.ravel(), column.knots)
        return terms.reshape(*values.shape, -1), np.zeros(values.shape)

    def _levels(self, column: Column) -> tuple[np.ndarray, np.ndarray]:
        """Every level seen, with its log odds against the commonest by a logistic model each."""
        options, held = np.asarray(column.options), column.held
        design = self.design.take(self.predictors[column], axis=1)
        commonest, odds = np.bincount(held).argmax(), np.zeros((len(column.gaps), len(options)))
        for level in np.delete(np.arange(len(options)), commonest):
            rows = (held == level) | (held == commonest)
            logistic = partial(_logistic, design[rows], held[rows] == level)
            coef = self._draw((column, level, commonest), design.shape[1], logistic)
            odds[:, level] = design[column.gaps] @ coef
        return np.broadcast_to(options, (len(odds), *options.shape)), odds

    def _draw(self, model: object, terms: int, likelihood: Derivatives) -> np.ndarray:
        """Climb from a model's last mode, seldom more than a step away, and draw around it."""
        coef, step, best = self.modes.get(model, np.zeros(terms)), np.zeros(terms), -np.inf
        for _ in range(50):
            value, score, information = likelihood(coef + step)
            value -= PRIOR / 2 * (coef + step) @ (coef + step)
            if not value >= best:
                step /= 2
                continue
            coef, best = coef + step, value
            spread, score = _spread(information), score - PRIOR * coef
            step = spread @ (score @ spread)
            if score @ step < terms:
                break
        self.modes[model] = coef + step
        return coef + step + spread @ self.rng.standard_normal(terms)


def _logistic(
    design: np.ndarray, case: np.ndarray, coef: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """The log likelihood, score and information."""
    odds = design @ coef
    chance = expit(odds)
    value = log_expit(np.where(case, odds, -odds)).sum()
    return value, (case - chance) @ design, gram(design, chance * (1 - chance))


def _spread(information: np.ndarray) -> np.ndarray:
    """A matrix whose product with its transpose is the posterior's covariance."""
    return np.linalg.inv(np.linalg.cholesky(information + PRIOR * np.eye(len(information)))).T
