"""From relative hazards and baseline hazards to the chance of the event by a given time."""

from collections.abc import Sequence

import numpy as np

STEPS = 100


def time_grid(times: Sequence[float]) -> np.ndarray:
    """The times at which hazards are combined: even steps up to the last, and each of `times`."""
    return np.union1d(np.linspace(0, max(times), STEPS + 1), times)


def incidence(
    scores: np.ndarray, strata: np.ndarray, baselines: np.ndarray, at: np.ndarray
) -> np.ndarray:
    """Cumulative incidence of the first cause, shape (n, len(at)).

    `scores` (causes, n) holds log hazards, `strata` (n,) each row's stratum, `baselines`
    (causes, strata, steps) cumulative baseline hazards on a grid, and `at` the positions wanted.
    """
    relative, risk = np.exp(np.minimum(scores, 300)), np.empty((len(strata), len(at)))
    for stratum in np.unique(strata):
        rows = strata == stratum
        risk[rows] = _within_stratum(relative[:, rows], baselines[:, stratum], at)
    return risk


def _within_stratum(relative: np.ndarray, baselines: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Those who fail within a step are shared among the causes by their hazards, so the causes
    never sum to more than 1."""
    if len(relative) == 1:
        return -np.expm1(-np.outer(relative[0], baselines[0, at]))
    free, total = np.ones(relative.shape[1]), np.zeros(relative.shape[1])
    risk = np.empty((relative.shape[1], len(at)))
    for position, step in enumerate(np.diff(baselines, prepend=0).T):
        hazard = step @ relative
        failing = -free * np.expm1(-hazard)
        total += failing * step[0] * relative[0] / np.maximum(hazard, 1e-300)
        free -= failing
        risk[:, at == position] = total[:, None]
    return risk
