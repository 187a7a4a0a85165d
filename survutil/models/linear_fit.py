"""What is read from a fit: its contrasts and tests, and Rubin's pooling of fits to imputed data."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import chdtrc, ndtr

from survutil.models.effects import Z95, Effect, rubin

if TYPE_CHECKING:
    from survutil.models.cox_fit import CoxFit


class ChiSquare(NamedTuple):
    statistic: float
    df: int

    @property
    def p(self) -> float:
        return float(chdtrc(self.df, self.statistic))


class LinearFit:
    """What a single and a pooled fit share. Arrays have one entry for each term.

    `estimable_` is false for a term that is `constant_` within every risk set or that others
    determine. `separated_` marks terms that would run to infinity; if any does, all the
    coefficients are Firth's. `fits_` holds the fit to each completed data set.
    """

    coef_: np.ndarray
    centre_: np.ndarray
    estimable_: np.ndarray
    constant_: np.ndarray
    separated_: np.ndarray
    penalised_: bool

    @property
    def fits_(self) -> Sequence["CoxFit"]:
        raise NotImplementedError

    @cached_property
    def covariance_(self) -> np.ndarray:
        raise NotImplementedError

    @property
    def se_(self) -> np.ndarray:
        return np.sqrt(np.abs(np.diag(self.covariance_)))

    def predict(self, Z: np.ndarray) -> np.ndarray:
        # Summed row by row, so that equal patients get exactly equal scores and count as ties.
        return ((Z - self.centre_) * self.coef_).sum(axis=1)

    def effect(self, weights: np.ndarray) -> Effect:
        """The contrast `weights @ coef_`: Wald's interval, or under separation the profile's."""
        if not weights.any() or not self.estimable_[weights != 0].all():
            return Effect(*[np.nan] * 5)
        estimates = np.array([weights @ fit.coef_ for fit in self.fits_])
        pooled = rubin(
            estimates, np.array([weights @ fit.covariance_ @ weights for fit in self.fits_])
        )
        if self.separated_[weights != 0].any():
            return self._profiled(weights, pooled.value, pooled.se**2)
        return pooled

    def tests(self) -> dict[str, ChiSquare]:
        """The three tests that every coefficient is zero.

        Clusters and imputation widen the covariance that Wald's test uses. The other two
        statistics are scaled down by as much as his is.
        """
        first = self.fits_[0]
        back = np.linalg.pinv(first.turn_) * first.scale_
        coef, df = back @ self.coef_, len(back)
        full = coef @ np.linalg.pinv(back @ self.covariance_ @ back.T) @ coef
        ratio, plain, score = np.mean([fit.plain_statistics() for fit in self.fits_], axis=0)
        kept = full / plain if plain > 0 else 1.0
        statistics = {"likelihood_ratio": ratio * kept, "wald": full, "score": score * kept}
        return {name: ChiSquare(float(value), df) for name, value in statistics.items()}

    def _profiled(self, weights: np.ndarray, value: float, variance: float) -> Effect:
        """Profile limits, widened by whatever variance clusters or imputation add."""
        fit = min(self.fits_, key=lambda each: abs(weights @ each.coef_ - value))
        profile = fit.profile(weights)
        extra = max(variance - profile.se**2, 0.0)
        down, up = (np.sqrt(profile.reach(side, Z95) ** 2 + Z95**2 * extra) for side in (-1, 1))
        distance = profile.distance(-value)
        p = 2 * ndtr(-distance * abs(value) / np.sqrt(value**2 + distance**2 * extra))
        return Effect(value, value - down, value + up, np.sqrt(variance), float(p))


class PooledFit(LinearFit):
    """Fits to several completed data sets as one, by Rubin's rules."""

    def __init__(self, fits: Sequence["CoxFit"]) -> None:
        self._fits, self.penalised_ = fits, any(fit.penalised_ for fit in fits)
        self.coef_ = np.mean([fit.coef_ for fit in fits], axis=0)
        self.centre_ = np.mean([fit.centre_ for fit in fits], axis=0)
        self.estimable_ = np.all([fit.estimable_ for fit in fits], axis=0)
        self.constant_ = np.any([fit.constant_ for fit in fits], axis=0)
        self.separated_ = np.any([fit.separated_ for fit in fits], axis=0)

    @property
    def fits_(self) -> Sequence["CoxFit"]:
        return self._fits

    @cached_property
    def covariance_(self) -> np.ndarray:
        m, apart = len(self.fits_), np.array([fit.coef_ - self.coef_ for fit in self.fits_])
        within = np.mean([fit.covariance_ for fit in self.fits_], axis=0)
        return within + (1 + 1 / m) * apart.T @ apart / (m - 1)
