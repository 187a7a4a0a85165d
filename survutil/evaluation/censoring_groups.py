"""Groups of patients who were followed alike, found by a tree that splits on censoring.

A Cox model of censoring will not do: under one closing date, a late entrant's chance of long
follow-up is exactly zero, and no proportional hazard can say so.
"""

from collections.abc import Mapping
from itertools import permutations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtri, xlogy

from survutil.evaluation.horizons import reaches
from survutil.evaluation.incidence import tally

BINS = 32
MOST_GROUPS = 24
# The chance allowed for dividing a group whose censoring depends on nothing.
FALSE_SPLIT = 0.05


class Binned(NamedTuple):
    """A column as small whole numbers. Gaps take the last."""

    codes: np.ndarray
    ordered: bool


class Cut(NamedTuple):
    """`strength` is the deviance explained, less what chance would allow."""

    strength: float
    column: str
    left: np.ndarray


class Side(NamedTuple):
    """The rows on one side of a cut in a column, and those on the other."""

    column: str
    rows: np.ndarray
    others: np.ndarray


class Group(NamedTuple):
    rows: np.ndarray
    sides: tuple[Side, ...] = ()


NO_CUT = Cut(0.0, "", np.empty(0, bool))


def binned(column: pd.Series) -> Binned:
    if not pd.api.types.is_numeric_dtype(column):
        return Binned(pd.factorize(column, sort=True, use_na_sentinel=False)[0], ordered=False)
    values = column.to_numpy(float, na_value=np.nan)
    known = values[~np.isnan(values)]
    edges = np.quantile(known, np.arange(1, BINS) / BINS, method="lower") if len(known) else []
    return Binned(np.where(np.isnan(values), BINS, np.searchsorted(edges, values)), ordered=True)


def followed_alike(
    y: np.ndarray, horizon: float, columns: Mapping[str, Binned], rows: np.ndarray, fewest: int
) -> tuple[list[Group], list[str]]:
    """Divide `rows` for as long as censoring before `horizon` clearly depends on some column.

    An infinite `horizon` takes in all follow-up. Returns the groups, each of at least `fewest`
    rows, and the columns that divide them.
    """
    groups, used = [(Group(rows), _best_cut(y, horizon, columns, rows, fewest))], []
    while len(groups) < MOST_GROUPS:
        groups.sort(key=lambda group: group[1].strength)
        if groups[-1][1] is NO_CUT:
            break
        (members, sides), cut = groups.pop()
        used.append(cut.column)
        for part, rest in permutations([members[cut.left], members[~cut.left]]):
            group = Group(part, (*sides, Side(cut.column, part, rest)))
            groups.append((group, _best_cut(y, horizon, columns, part, fewest)))
    return [group for group, _ in groups], list(dict.fromkeys(used))


def _best_cut(
    y: np.ndarray, horizon: float, columns: Mapping[str, Binned], rows: np.ndarray, fewest: int
) -> Cut:
    y, best = y[rows], NO_CUT
    lost = (y["time"] < horizon) & ~y["event"] & ~y["competing"]
    if len(y) < 2 * fewest or not lost.any() or (horizon < np.inf and not reaches(y, horizon)):
        return best
    expected = _expected_losses(y, horizon)
    for name, (every_code, ordered) in columns.items():
        codes = every_code[rows]
        sums = np.array([np.bincount(codes, each) for each in (None, lost, expected)])
        order = np.flatnonzero(sums[0])
        if not ordered:
            order = order[np.argsort(sums[1, order] / np.maximum(sums[2, order], 1e-12))]
        if len(order) < 2:
            continue
        deviance = _deviances(sums[:, order], fewest)
        # Bonferroni's bound, over every column and every way in which this one could be cut.
        ways = len(order) - 1 if ordered else 2.0 ** min(len(order) - 1, 900) - 1
        strength = deviance.max() - chdtri(1, FALSE_SPLIT / len(columns) / ways)
        if strength > best.strength:
            best = Cut(strength, name, np.isin(codes, order[: deviance.argmax() + 1]))
    return best


def _expected_losses(y: np.ndarray, horizon: float) -> np.ndarray:
    """Each row's cumulative hazard of censoring before `horizon`, were it the same for all."""
    times, at_risk, events, others, censored = tally(y)
    hazard = censored * (times < horizon) / np.maximum(at_risk - events - others, 1)
    step = np.searchsorted(times, y["time"])
    return hazard.cumsum()[step] - hazard[step] * (y["event"] | y["competing"])


def _deviances(sums: np.ndarray, fewest: int) -> np.ndarray:
    """The Poisson deviance of each cut, given the rows, losses and expected losses in each bin."""
    left = sums.cumsum(axis=1)[:, :-1]
    rows, lost, expected = np.stack([left, sums.sum(axis=1, keepdims=True) - left], axis=1)
    deviance = 2 * xlogy(lost, lost / np.maximum(expected, 1e-12)).sum(axis=0)
    return np.where(rows.min(axis=0) >= fewest, deviance, 0.0)
