"""Scores of predictions against censored, competing-risk or yes/no outcomes.

Censoring is met by weighting each patient of known status by the inverse chance of having been
followed that long. A higher score always means a higher risk.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from survutil.evaluation.incidence import Censoring, cumulative_incidence
from survutil.models.concordance import dense_ranks, follow_up_order, lower_among_earlier


class Status(NamedTuple):
    """Who had the event by a horizon. Those censored before it have weight 0."""

    case: np.ndarray
    weight: np.ndarray

    def take(self, rows: np.ndarray) -> "Status":
        return Status(self.case[rows], self.weight[rows])


def status_at(y: np.ndarray, horizon: float | None) -> Status:
    """A case has the event at or before `horizon`. A competing event makes a non-case.

    As in R, those censored exactly at the horizon pass their weight to those followed beyond it.
    If they are the greater number, as when a trial ends there, they count as non-cases themselves.
    With None, `y` is a yes/no outcome and every weight is 1.
    """
    if horizon is None:
        return Status(y["event"], np.ones(len(y)))
    censoring, time, failed = Censoring(y), y["time"], y["event"] | y["competing"]
    free, ending = time > horizon, (time == horizon) & ~failed
    chance = censoring.after(horizon)
    if ending.sum() > free.sum():
        free, chance = free | ending, float(censoring.before(horizon))
    followed = np.where(free, chance, censoring.before(time))
    return Status(y["event"] & ~free, (free | failed) / followed)


def uno_c(y: np.ndarray, risk: np.ndarray, horizon: float) -> float:
    """Uno's C over the events at or before `horizon`, as R's `concordance(timewt = "n/G2")`."""
    return grouped_uno_c(y, risk, horizon, np.zeros(len(y), int), [Censoring(y)])


def grouped_uno_c(
    y: np.ndarray,
    risk: np.ndarray,
    horizon: float,
    group: np.ndarray,
    censoring: Sequence[Censoring],
) -> float:
    """Uno's C, where each row's `group` picks its curve of `censoring`; -1 leaves a row out."""
    time, order, ranks, weight = y["time"], follow_up_order(y), dense_ranks(risk), np.zeros(len(y))
    cases = y["event"] & (time <= horizon) & (group >= 0)
    if not cases.any():
        return np.nan
    sums = np.zeros((2, cases.sum()))
    for code, curve in enumerate(censoring):
        members = group == code
        weight[members] = 1 / curve.before(time[members])
        rows = members | cases
        later = lower_among_earlier(-order[rows], ranks[rows], members[rows].astype(float))
        sums += later[:, cases[rows]] / curve.before(time[cases])
    if y["competing"].any():
        sums += lower_among_earlier(order, ranks, weight * y["competing"])[:, cases]
    right, pairs = sums @ weight[cases]
    return float(right / pairs) if pairs else np.nan


class Roc(NamedTuple):
    false_positive: np.ndarray
    true_positive: np.ndarray


def roc(status: Status, risk: np.ndarray) -> Roc:
    """The cumulative/dynamic ROC curve, from (0, 0) to (1, 1); NaN with no case or no control."""
    rank = dense_ranks(-risk)
    sums = [np.bincount(rank, status.weight * who).cumsum() for who in (~status.case, status.case)]
    return Roc(*(np.append(0, each) / (each[-1] or np.nan) for each in sums))


def auc(status: Status, risk: np.ndarray) -> float:
    """The chance that a case scores above a non-case; ties count half."""
    curve = roc(status, risk)
    return float(np.trapezoid(curve.true_positive, curve.false_positive))


class AucCurve(NamedTuple):
    by_time: np.ndarray
    mean: float


def auc_over_time(y: np.ndarray, risk: np.ndarray, times: Sequence[float] | np.ndarray) -> AucCurve:
    """The AUC at each time, and its mean weighted by the events since the time before."""
    by_time = np.array([auc(status_at(y, time), risk) for time in times])
    weight = np.diff(cumulative_incidence(y).at(times).risk, prepend=0) * np.isfinite(by_time)
    return AucCurve(by_time, float(np.nansum(by_time * weight) / (weight.sum() or np.nan)))


def average_precision(status: Status, risk: np.ndarray) -> float:
    """The area under the precision-recall curve, summed by steps of recall."""
    rank = dense_ranks(-risk)
    found, flagged = (np.bincount(rank, status.weight * who).cumsum() for who in (status.case, 1))
    precision, recall = found / np.maximum(flagged, 1e-300), found / (found[-1] or np.nan)
    return float(np.diff(recall, prepend=0) @ precision)


def brier(status: Status, probability: np.ndarray) -> float:
    """The mean squared error of the predicted chance of the event. Lower is better."""
    return _mean(status, (status.case - probability) ** 2)


def accuracy(status: Status, probability: np.ndarray) -> float:
    """The share classed rightly when a chance above one half means yes."""
    return _mean(status, (probability > 0.5) == status.case)


def net_benefit(status: Status, probability: np.ndarray, threshold: float) -> float:
    """True positives a patient, less false positives weighted by the threshold's odds."""
    worth = np.where(status.case, 1, -threshold / (1 - threshold))
    return _mean(status, worth * (probability >= threshold))


def _mean(status: Status, values: np.ndarray) -> float:
    return float(status.weight @ values / (status.weight.sum() or np.nan))
