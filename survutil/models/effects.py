"""One log hazard ratio with its interval, from one fit or from several imputed ones."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

Z95 = float(ndtri(0.975))


class Effect(NamedTuple):
    """An estimate, its 95% limits, its standard error and its two-sided p."""

    value: float
    low: float
    high: float
    se: float
    p: float


def wald(value: float, variance: float, df: float = np.inf) -> Effect:
    se = float(np.sqrt(variance))
    margin, p = se * stdtrit(df, 0.975), 2 * stdtr(df, -abs(value) / se)
    return Effect(float(value), float(value - margin), float(value + margin), se, float(p))


def rubin(estimates: np.ndarray, variances: np.ndarray) -> Effect:
    """Pool one quantity over imputed data sets, with Rubin's degrees of freedom."""
    m = len(estimates)
    between = (1 + 1 / m) * estimates.var(ddof=1) if m > 1 else 0.0
    total = variances.mean() + between
    df = (m - 1) * (total / between) ** 2 if between > 1e-9 * total else np.inf
    return wald(estimates.mean(), total, df)
