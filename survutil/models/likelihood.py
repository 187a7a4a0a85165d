"""Cox's partial likelihood and its derivatives, in one pass over the rows.

Cox regression, boosting, DeepSurv and every baseline hazard use this one implementation.
"""

from typing import Literal, NamedTuple, get_args

import numpy as np
from numba import njit

from survutil.data.outcome import merge_near_ties

Ties = Literal["efron", "breslow"]
# Scores this far apart still give weights that a float can hold and add up.
WIDEST = 300.0
# Rows are multiplied out this many at a time, which keeps the work in the processor's cache.
BLOCK = 256


class Rows(NamedTuple):
    """Follow-up sorted by stratum and then latest first, so that risk sets are running sums.

    `sign` is 1. A row that enters late has a twin at its entry time with a sign of -1, which
    takes it out of the earlier risk sets.
    """

    time: np.ndarray
    event: np.ndarray
    stratum: np.ndarray
    sign: np.ndarray


class Likelihood(NamedTuple):
    """The log partial likelihood and its parts, with rows in sorted order.

    `expected` (n,) is each row's expected number of events. `means` (events, p) is the
    risk-weighted mean of each column at each event, and `hazard` (n,) is each event's step of
    the baseline cumulative hazard, 0 for censored rows.
    """

    value: float
    expected: np.ndarray
    means: np.ndarray
    hazard: np.ndarray


class RiskSets:
    """An outcome sorted once, for evaluating many scores. Tied times share one risk set.

    A row with a positive `entry` is at risk only after that time, as in R's
    `Surv(entry, time, event)`. `order` gives the outcome's row behind each sorted row.
    """

    def __init__(
        self,
        y: np.ndarray,
        ties: Ties = "breslow",
        strata: np.ndarray | None = None,
        entry: np.ndarray | None = None,
    ) -> None:
        if ties not in get_args(Ties):
            raise ValueError(f"ties must be one of {get_args(Ties)}, and is {ties!r}.")
        self.n, self.ties, self.efron = len(y), ties, ties == "efron"
        stratum = np.zeros(self.n, np.int64) if strata is None else strata.astype(np.int64)
        time, event, row = y["time"], y["event"], np.arange(self.n)
        if entry is not None:
            late = np.flatnonzero(entry > 0)
            time = merge_near_ties(np.append(time, entry[late]))
            if (time[self.n :] >= time[late]).any():
                raise ValueError("Each row must enter before its follow-up ends.")
            event, row = np.append(event, np.zeros(len(late), bool)), np.append(row, late)
            stratum = stratum[row]
        at = np.lexsort((event, -time, stratum))
        self.order = row[at]
        self.rows = Rows(time[at], event[at], stratum[at], np.where(at < self.n, 1.0, -1.0))

    def evaluate(self, score: np.ndarray) -> Likelihood:
        """The likelihood of log-hazard scores given in the outcome's own row order."""
        n = len(self.order)
        ordered = score[self.order].astype(float)
        return evaluate(ordered, np.empty((n, 0)), self.rows, self.efron, np.ones(n))

    def gradient(self, score: np.ndarray) -> tuple[float, np.ndarray]:
        """The log likelihood and its derivative by each score: observed less expected events."""
        likelihood = self.evaluate(score)
        return likelihood.value, self.by_row(self.rows.event - likelihood.expected)

    def by_row(self, values: np.ndarray) -> np.ndarray:
        """Values of the sorted rows, added up for each row of the outcome."""
        return np.bincount(self.order, values, self.n)


@njit(cache=True)
def _levels(score: np.ndarray, rows: Rows) -> np.ndarray:
    """What to take off each score before it is raised to a weight.

    That is the top score, unless a wild value would leave the others no weight at all. Then the
    level follows the top of the risk set, and rises only between times.
    """
    level = np.full(len(score), score.max())
    if level[0] - score.min() < WIDEST:
        return level
    start, current = 0, -np.inf
    for end in range(1, len(score) + 1):
        last = end == len(score) or rows.stratum[end] != rows.stratum[start]
        if last or rows.time[end] != rows.time[start]:
            current = max(current, score[start:end].max())
            level[start:end] = current
            start, current = end, -np.inf if last else current
    return level


@njit(cache=True, error_model="numpy")
def evaluate(
    score: np.ndarray, Z: np.ndarray, rows: Rows, efron: bool, emphasis: np.ndarray
) -> Likelihood:
    """Evaluate sorted rows. `emphasis` weights each event's share of `expected`; usually 1."""
    time, event, stratum, sign = rows
    n, p = Z.shape
    level = _levels(score, rows)
    hazard, spared, means = np.zeros(n), np.zeros(n), np.empty((event.sum(), p))
    weight, at_risk_sum, tied_sum = np.empty(n), np.zeros(p), np.zeros(p)
    value, product, at_risk, tied, deaths, seen = 0.0, 1.0, 0.0, 0.0, 0, 0
    for i in range(n):
        weight[i] = sign[i] * np.exp(score[i] - level[i])
        if i and stratum[i] != stratum[i - 1]:
            at_risk = 0.0
            at_risk_sum.fill(0.0)
        elif i and level[i] != level[i - 1]:
            at_risk *= np.exp(level[i - 1] - level[i])
            at_risk_sum *= np.exp(level[i - 1] - level[i])
        at_risk += weight[i]
        for j in range(p):
            at_risk_sum[j] += weight[i] * Z[i, j]
        if not event[i]:
            continue
        value, tied, deaths = value + score[i] - level[i], tied + weight[i], deaths + 1
        for j in range(p):
            tied_sum[j] += weight[i] * Z[i, j]
        if i + 1 < n and time[i + 1] == time[i] and stratum[i + 1] == stratum[i]:
            continue
        # The events of one time are sorted last, so its risk set is now complete.
        first, total_spared = i + 1 - deaths, 0.0
        for k in range(deaths):
            gone = k / deaths if efron else 0.0
            step = 1 / (at_risk - gone * tied)
            # Logarithms are slow, so one is taken of many steps at once.
            if not 1e-100 < product * step < 1e100:
                value, product = value + np.log(product), 1.0
            product *= step
            hazard[first + k] = step
            total_spared += gone * step * emphasis[first + k]
            for j in range(p):
                means[seen + k, j] = (at_risk_sum[j] - gone * tied_sum[j]) * step
        for k in range(first, i + 1):
            spared[k] = total_spared
        for j in range(p):
            tied_sum[j] = 0.0
        seen, tied, deaths = seen + deaths, 0.0, 0

    expected, cumulative, end, unit = np.empty(n), 0.0, n, np.exp(-level[-1])
    for i in range(n - 1, -1, -1):
        if event[i]:
            cumulative += hazard[i] * emphasis[i]
            hazard[i] *= unit
        new_stratum = i == 0 or stratum[i - 1] != stratum[i]
        if new_stratum or time[i - 1] != time[i]:
            for k in range(i, end):
                expected[k] = weight[k] * (cumulative - spared[k])
            end = i
        if i and level[i - 1] != level[i]:
            cumulative, unit = cumulative * np.exp(level[i - 1] - level[i]), np.exp(-level[i - 1])
        if new_stratum:
            cumulative = 0.0
    return Likelihood(value + np.log(product), expected, means, hazard)


@njit(cache=True)
def derivatives(
    coef: np.ndarray, Z: np.ndarray, rows: Rows, efron: bool, emphasis: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """Log likelihood, score vector and information matrix of a linear model on sorted rows."""
    value, expected, means, _ = evaluate(Z @ coef, Z, rows, efron, emphasis)
    score = (rows.event * emphasis - expected) @ Z
    return value, score, gram(Z, expected) - gram(means, emphasis[rows.event])


@njit(cache=True)
def gram(Z: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """`Z.T @ diag(weight) @ Z`."""
    n, p = Z.shape
    total, weighted = np.zeros((p, p)), np.empty((BLOCK, p))
    for start in range(0, n, BLOCK):
        size = min(BLOCK, n - start)
        for i in range(size):
            for j in range(p):
                weighted[i, j] = weight[start + i] * Z[start + i, j]
        total += weighted[:size].T @ Z[start : start + size]
    return total


@njit(cache=True)
def maximise(
    Z: np.ndarray, rows: Rows, efron: bool, start: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Newton's method with step halving, for columns of about unit range.

    Gives the coefficients, and the information just before the last step. A column that carries
    none keeps its starting value.
    """
    ones, floor = np.ones(len(Z)), 1e-10 * np.eye(len(start))
    coef, step, best = start, np.zeros(len(start)), -np.inf
    for _ in range(200):
        value, score, information = derivatives(coef + step, Z, rows, efron, ones)
        if not (np.isfinite(information).all() and value >= best - 1e-12 * abs(best)):
            step = step / 2
            continue
        coef, best = coef + step, value
        step = np.linalg.solve(information + floor, score)
        if score @ step < 1e-9:
            return coef + step if score @ step > 0 else coef, information
    return coef, floor


@njit(cache=True)
def maximise_each(
    Z: np.ndarray, rows: Rows, efron: bool, start: np.ndarray, copies: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """`maximise` for each of several resamples. `copies` (resamples, n) counts each row."""
    p = len(start)
    coef, information = np.empty((len(copies), p)), np.empty((len(copies), p, p))
    for each in range(len(copies)):
        at = np.repeat(np.arange(len(Z)), copies[each])
        drawn = Rows(rows.time[at], rows.event[at], rows.stratum[at], rows.sign[at])
        coef[each], information[each] = maximise(Z[at], drawn, efron, start)
    return coef, information


def exposures(score: np.ndarray, values: np.ndarray, rows: Rows, efron: bool) -> np.ndarray:
    """For each sorted row, the events' `values` (events, k) summed by its share of each event."""
    spread, none = np.zeros((values.shape[1], len(score))), np.empty((len(score), 0))
    spread[:, rows.event] = values.T
    sums = [evaluate(score, none, rows, efron, each).expected for each in spread]
    return np.reshape(sums, spread.shape).T


def score_residuals(
    coef: np.ndarray, Z: np.ndarray, rows: Rows, efron: bool, emphasis: np.ndarray
) -> np.ndarray:
    """Each sorted row's share of the score vector, shape (n, p), as in R's `residuals.coxph`."""
    score, event = Z @ coef, rows.event
    _, expected, means, _ = evaluate(score, Z, rows, efron, emphasis)
    residuals = exposures(score, means * emphasis[event, None], rows, efron) - expected[:, None] * Z
    residuals[event] += (Z[event] - tied_means(means, rows)) * emphasis[event, None]
    return residuals


def tied_means(means: np.ndarray, rows: Rows) -> np.ndarray:
    """Give tied events the average of their `means`, which Efron's method makes differ."""
    time, stratum = rows.time[rows.event], rows.stratum[rows.event]
    first = np.flatnonzero(np.append(True, (np.diff(time) != 0) | (np.diff(stratum) != 0)))
    sizes = np.diff(first, append=len(time))
    return np.repeat(np.add.reduceat(means, first) / sizes[:, None], sizes, axis=0)
