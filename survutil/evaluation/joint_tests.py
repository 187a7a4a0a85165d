"""One test of several contrasts: a whole category, a spline's bends, or an interaction."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import null_space

from survutil.models.cox_fit import CoxFit
from survutil.models.likelihood import maximise
from survutil.models.linear_fit import ChiSquare, LinearFit


class JointTest(NamedTuple):
    statistic: float
    df: int
    p: float

    @property
    def unclear(self) -> bool:
        """Whether there is a test, and it finds nothing at the level of a 95% interval."""
        return bool(self.p >= 0.05)


NO_TEST = JointTest(np.nan, 0, np.nan)


def joint_test(fit: LinearFit, contrasts: np.ndarray) -> JointTest:
    """Wald's test that every row of `contrasts` gives zero. Those with no estimate are left out.

    One contrast has the p that goes with its interval. Wald's test fails where a coefficient would
    be infinite, so there it is the likelihood ratio's, scaled down by as much as clusters or
    imputation scale his.
    """
    contrasts = contrasts[~(contrasts[:, ~fit.estimable_] != 0).any(axis=1)]
    if not len(contrasts):
        return NO_TEST
    statistic = _wald(contrasts, fit.coef_, fit.covariance_)
    if contrasts[:, fit.separated_].any():
        plain = [
            _wald(contrasts, each.coef_, each.inverse_ / np.outer(each.scale_, each.scale_))
            for each in fit.fits_
        ]
        ratio = np.mean([_likelihood_ratio(each, contrasts) for each in fit.fits_])
        statistic = float(ratio * statistic / np.mean(plain))
    if len(contrasts) == 1:
        return JointTest(statistic, 1, fit.effect(contrasts[0]).p)
    return JointTest(statistic, len(contrasts), ChiSquare(statistic, len(contrasts)).p)


def _wald(contrasts: np.ndarray, coef: np.ndarray, covariance: np.ndarray) -> float:
    variance = contrasts @ covariance @ contrasts.T
    size = np.sqrt(np.diag(variance))
    z = contrasts @ coef / size
    return float(z @ np.linalg.pinv(variance / np.outer(size, size)) @ z)


def _likelihood_ratio(fit: CoxFit, contrasts: np.ndarray) -> float:
    sets, free = fit.risk_sets_, fit.turn_ @ null_space(contrasts / fit.scale_ @ fit.turn_)
    coef = np.zeros(free.shape[1])
    if len(coef):
        coef = maximise(fit.scaled_ @ free, sets.rows, sets.efron, coef)[0]
    return 2 * max(fit.log_likelihood_ - fit.derivatives(free @ coef)[0], 0.0)
