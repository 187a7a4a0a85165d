"""Simulated cohorts of any size, for timing."""

import numpy as np
import pandas as pd

from survutil.data.outcome import outcome

PREDICTORS = [*(f"x{number}" for number in range(10)), *(f"c{number}" for number in range(5))]


def simulated_table(n: int, seed: int = 0) -> pd.DataFrame:
    """Ten numbers with a few gaps, five categories, continuous times and about 45% events."""
    rng = np.random.default_rng(seed)
    numbers, codes = rng.normal(size=(n, 10)), rng.integers(3, size=(n, 5))
    risk = numbers[:, :3] @ [0.5, -0.3, 0.2] + 0.2 * numbers[:, 3] ** 2 + 0.3 * codes[:, 0]
    happens, leaves = rng.exponential(14 * np.exp(-risk)), rng.uniform(0, 12, n)
    numbers[rng.random((n, 10)) < 0.01] = np.nan
    table = pd.DataFrame(numbers.round(3), columns=PREDICTORS[:10])
    table[PREDICTORS[10:]] = np.array(["low", "middle", "high"])[codes]
    return table.assign(years=np.minimum(happens, leaves), died=(happens <= leaves).astype(int))


def simulated_genes(n: int, genes: int, seed: int) -> pd.DataFrame:
    """A wide table of expression values, of which the first ten bear on survival."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(n, genes))
    happens = rng.exponential(8 * np.exp(-0.4 * values[:, :10].sum(axis=1)))
    leaves = rng.uniform(0, 12, n)
    table = pd.DataFrame((8 + values).round(3)).add_prefix("gene")
    return table.assign(years=np.minimum(happens, leaves), died=(happens <= leaves).astype(int))


def simulated_matrix(n: int, competing: bool, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Twenty encoded predictors and Weibull times, with a step, a curve and an interaction.

    Eight columns are correlated normals, four are skewed, two are counts and six are flags.
    """
    rng = np.random.default_rng(seed)
    normal = rng.normal(size=(n, 8)) + 0.5 * rng.normal(size=(n, 1))
    skewed, counts = rng.lognormal(size=(n, 4)), rng.poisson([2, 20], size=(n, 2))
    flags = rng.random((n, 6)) < [0.5, 0.5, 0.3, 0.2, 0.1, 0.02]
    own = 0.4 * normal[:, 0] + 0.4 * normal[:, 1] * flags[:, 0] + 0.3 * np.log(skewed[:, 0])
    own += 0.5 * (counts[:, 0] > 2) + 0.3 * np.abs(normal[:, 2]) + 0.6 * flags[:, 4]
    other = 0.7 * normal[:, 3] + 0.3 * normal[:, 0] + 0.5 * flags[:, 1]
    happens, rival = 12 * rng.weibull(1.3, (2, n)) * np.exp(-np.array([own, other]) / 1.3)
    leaves = rng.uniform(0, 12, n)
    time = np.minimum.reduce([happens, leaves, rival] if competing else [happens, leaves])
    y = outcome(time, time == happens, time == rival)
    return np.column_stack([normal, skewed, counts, flags]), y
