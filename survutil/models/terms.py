"""The terms that a model makes of one predictor: a number, a spline or a category's indicators."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from survutil.errors import InputError

KNOT_QUANTILES = (0.05, 0.35, 0.65, 0.95)
# From this many plain numbers, it is quicker to take them from a table all at once.
MANY_NUMBERS = 50


def spline_basis(x: np.ndarray, knots: Sequence[float]) -> np.ndarray:
    """A restricted cubic spline in Harrell's form: x, then one column for each inner knot."""
    if len(knots) < 3:
        return x[:, None]
    k = np.asarray(knots)
    beyond = np.maximum(x - k[:, None], 0)
    cubes, share = beyond * beyond * beyond, (k[-1] - k[:-2, None]) / (k[-1] - k[-2])
    bends = cubes[:-2] - cubes[-2] * share + cubes[-1] * (share - 1)
    return np.column_stack([x, *bends / (k[-1] - k[0]) ** 2])


def spline_knots(x: np.ndarray) -> list[float]:
    """Up to four knots; none for a column with too few values to bend."""
    knots = np.unique(np.quantile(x, KNOT_QUANTILES))
    return knots.tolist() if len(knots) >= 3 and len(np.unique(x)) > 4 else []


@dataclass(frozen=True)
class Number:
    """A numeric predictor. With a `log_shift`, it enters as log(x + log_shift)."""

    name: str
    fill: float
    log_shift: float | None = None
    knots: Sequence[float] = ()

    @property
    def plain(self) -> bool:
        return self.log_shift is None and not self.knots

    @property
    def terms(self) -> list[str]:
        return [f"{self.name}{'′' * bend}" for bend in range(max(len(self.knots) - 1, 1))]

    def encode(self, column: pd.Series) -> np.ndarray:
        x = column.to_numpy(float, na_value=np.nan)
        if self.log_shift is not None:
            if (x + self.log_shift <= 0).any():
                raise InputError(f"{self.name!r} has a value too low for this model's logarithm.")
            x = np.log(x + self.log_shift)
        return spline_basis(x, self.knots)

    def terms_of_fill(self) -> np.ndarray:
        return self.encode(pd.Series([self.fill]))[0]


@dataclass(frozen=True)
class Category:
    """A categorical predictor: an indicator for each level after the first, or one code."""

    name: str
    fill: str
    levels: Sequence[str]
    ordinal: bool = False
    plain = False

    @property
    def terms(self) -> list[str]:
        return [self.name] if self.ordinal else [f"{self.name}={each}" for each in self.levels[1:]]

    def codes(self, column: pd.Series) -> np.ndarray:
        codes = self._positions(column)
        return np.where(codes < 0, self.levels.index(self.fill), codes)

    def encode(self, column: pd.Series) -> np.ndarray:
        return self._terms_by_level().take(self._positions(column), axis=0)

    def terms_of_fill(self) -> np.ndarray:
        """NaN for a typed model, which has no `fill`."""
        return self._terms_by_level()[-1 if self.fill is None else self.levels.index(self.fill)]

    def _terms_by_level(self) -> np.ndarray:
        """A row for each level, and a last one of NaN for a gap."""
        codes = np.arange(len(self.levels))[:, None]
        terms = codes if self.ordinal else codes == codes[1:].T
        return np.vstack([terms, np.full(terms.shape[1], np.nan)])

    def _positions(self, column: pd.Series) -> np.ndarray:
        """Each row's place among the levels, or -1 for a gap."""
        values = column.array
        if isinstance(values, pd.Categorical) and values.categories.tolist() == list(self.levels):
            return values.codes
        codes = pd.Categorical(column, categories=self.levels).codes
        if (codes < 0).any() and len(unknown := column[codes < 0].dropna()):
            raise InputError(
                f"{self.name!r} holds {unknown.tolist()[0]!r}, which is not among the levels that "
                f"the model was fitted to: {', '.join(map(repr, self.levels))}."
            )
        return codes


def learn_category(column: pd.Series, ordinal: bool = False) -> Category:
    values = pd.Categorical(column)
    levels, codes = values.categories.tolist(), values.codes
    commonest = np.bincount(codes[codes >= 0], minlength=1).argmax()
    return Category(column.name, levels[commonest], levels, ordinal)


def stratum_codes(strata: Sequence[Category], X: pd.DataFrame) -> np.ndarray:
    """Each row's combination of levels as one number, the last column counting fastest."""
    codes = np.zeros(len(X), int)
    for rule in strata:
        codes = codes * len(rule.levels) + rule.codes(X[rule.name])
    return codes


def encode(rules: Sequence[Number | Category], X: pd.DataFrame) -> np.ndarray:
    """The terms of each row, shape (n, terms), with NaN in every term of a gap."""
    plain = [rule.name for rule in rules if rule.plain]
    if len(plain) < MANY_NUMBERS:
        return np.hstack([np.empty((len(X), 0)), *(rule.encode(X[rule.name]) for rule in rules)])
    others = encode([rule for rule in rules if not rule.plain], X)
    is_plain = np.array([rule.plain for rule in rules for _ in rule.terms])
    Z = np.empty((len(is_plain), len(X)))
    Z[is_plain], Z[~is_plain] = X[plain].to_numpy(float, na_value=np.nan).T, others.T
    return np.ascontiguousarray(Z.T)


def usual_terms(rules: Sequence[Number | Category]) -> np.ndarray:
    """The terms of a patient with each predictor at its median or commonest level."""
    terms = (rule.fill if rule.plain else rule.terms_of_fill() for rule in rules)
    return np.hstack([np.empty(0), *terms])
