"""What was observed, with no model: the risk by a time, and the chance of still being followed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from survutil.data.outcome import as_outcome
from survutil.evaluation.intervals import Z95, Estimate, standard_error

# A row is at risk from just after its entry, whatever the rounding error in either time.
JUST_AFTER = 1 + 1e-11


class Curve(NamedTuple):
    """A step function of time, with standard errors; it is 0 before the first time."""

    times: np.ndarray
    risk: np.ndarray
    se: np.ndarray

    def at(self, times: Sequence[float] | np.ndarray) -> "Curve":
        steps = np.searchsorted(self.times, times, side="right")
        risk, se = (np.append(0.0, each)[steps] for each in (self.risk, self.se))
        return Curve(np.asarray(times), risk, se)

    def band(self) -> tuple[np.ndarray, np.ndarray]:
        """Pointwise 95% limits for the risk, made on the log-log scale of 1 - risk."""
        free = np.clip(1 - self.risk, 1e-12, 1 - 1e-12)
        stretch = np.exp(np.minimum(Z95 * self.se / (free * -np.log(free)), 50))
        return 1 - free ** (1 / stretch), 1 - free**stretch


class Tally(NamedTuple):
    times: np.ndarray
    at_risk: np.ndarray
    events: np.ndarray
    others: np.ndarray
    censored: np.ndarray


def tally(y: np.ndarray, entry: np.ndarray | None = None) -> Tally:
    """Counts at each distinct time. A yes/no outcome has the one time 0."""
    times, step, leaving = np.unique(
        np.nan_to_num(y["time"]), return_inverse=True, return_counts=True
    )
    events, others = np.bincount(step, y["event"]), np.bincount(step, y["competing"])
    at_risk = leaving[::-1].cumsum()[::-1].astype(float) - yet_to_enter(entry, times)
    return Tally(times, at_risk, events, others, leaving - events - others)


def yet_to_enter(entry: np.ndarray | None, times: np.ndarray) -> np.ndarray:
    """How many rows come under observation too late to be at risk at each of `times`."""
    late = np.empty(0) if entry is None else np.sort(entry[entry > 0])
    return len(late) - np.searchsorted(late * JUST_AFTER, times, side="left")


def cumulative_incidence(y: np.ndarray, entry: np.ndarray | None = None) -> Curve:
    """The Aalen-Johansen estimate, with delta-method errors.

    With no competing events it is 1 - Kaplan-Meier, with Greenwood's errors. A row with a positive
    `entry` is at risk only after that time.
    """
    times, n, events, others, _ = tally(y, entry)
    failures = events + others
    free_before = np.append(1.0, np.cumprod(1 - failures / n)[:-1])
    risk = np.cumsum(free_before * events / n)
    greenwood, mixed = failures / (n * np.maximum(n - failures, 1)), free_before * events / n**2
    variance = (
        risk**2 * greenwood.cumsum()
        - 2 * risk * np.cumsum(risk * greenwood + mixed)
        + np.cumsum(risk**2 * greenwood + 2 * risk * mixed + mixed * free_before * (1 - events / n))
    )
    return Curve(times, risk, np.sqrt(np.maximum(variance, 0)))


def observed_risk(
    y: np.ndarray, horizon: float | None, groups: np.ndarray | None = None
) -> Estimate:
    """The risk by `horizon`; with None, the share of a yes/no outcome.

    With competing events this is the cumulative incidence, and otherwise 1 - Kaplan-Meier.
    Given a cohort's `groups`, the interval counts each patient once.

    >>> su.percent(su.observed_risk(rossi.y, 52))
    '26% (22% to 31%)'
    """
    y = as_outcome(y)
    risk, moves = risk_influence(y, horizon)
    return risk_interval(risk, standard_error(moves, groups), y, horizon)


def risk_influence(y: np.ndarray, horizon: float | None) -> tuple[float, np.ndarray]:
    """The Aalen-Johansen risk, and how far each row moves it: the infinitesimal jackknife."""
    times, n, events, others, _ = tally(y)
    counted = times <= (horizon or 0)
    hazard, failing = counted * events / n, counted * (events + others) / n
    free_before = np.append(1.0, np.cumprod(1 - failing)[:-1])
    risk = np.cumsum(free_before * hazard)
    # An event adds to the risk at its own time. A failure of either kind takes from later risk.
    adds = counted * free_before / n
    takes = (risk[-1] - risk) / np.maximum(n - events - others, 1)
    step = np.searchsorted(times, np.nan_to_num(y["time"]))
    own = adds[step] * y["event"] - takes[step] * (y["event"] | y["competing"])
    return float(risk[-1]), own - np.cumsum(adds * hazard - takes * failing)[step]


def risk_interval(risk: float, se: float, y: np.ndarray, horizon: float | None) -> Estimate:
    """A risk of 0 or 1 has no standard error. It gets the exact binomial limit, from the rows
    whose status is known."""
    if 1e-9 < risk < 1 - 1e-9:
        [low], [high] = Curve(np.zeros(1), np.array([risk]), np.array([se])).band()
        return Estimate(risk, float(low), float(high))
    known = np.sum(y["event"] | y["competing"] | (np.nan_to_num(y["time"]) >= (horizon or 0)))
    limit = 0.025 ** (1 / int(known)) if known else 0.0
    return Estimate(1.0, limit, 1.0) if risk > 0.5 else Estimate(0.0, 0.0, 1 - limit)


def nelson_aalen(y: np.ndarray) -> np.ndarray:
    """The cumulative hazard of the event at each row's own time."""
    counts = tally(y)
    return np.cumsum(counts.events / counts.at_risk)[np.searchsorted(counts.times, y["time"])]


class Censoring:
    """The reverse Kaplan-Meier estimate. At a tie, events come before censoring."""

    def __init__(self, y: np.ndarray) -> None:
        self.times, n, events, others, censored = tally(y)
        stay = 1 - censored / np.maximum(n - events - others, 1)
        self.followed = np.append(1.0, np.cumprod(stay))

    def before(self, times: np.ndarray | float) -> np.ndarray:
        return self.followed[np.searchsorted(self.times, times, side="left")]

    def after(self, time: float) -> float:
        return float(self.followed[np.searchsorted(self.times, time, side="right")])

    def median(self) -> float:
        """The median follow-up; NaN if it is never reached."""
        reached = self.times[self.followed[1:] <= 0.5]
        return float(reached[0]) if len(reached) else np.nan


def at_risk(y: np.ndarray, times: np.ndarray, entry: np.ndarray | None = None) -> np.ndarray:
    """How many rows have entered before each of `times`, and have a time at or after it."""
    left = np.searchsorted(np.sort(y["time"]), times, side="left")
    return len(y) - left - yet_to_enter(entry, times)


def followed_at(y: np.ndarray, time: float, entry: np.ndarray | None = None) -> np.ndarray:
    """Mark the rows that `at_risk` counts at one time."""
    entered = True if entry is None else (entry == 0) | (entry * JUST_AFTER < time)
    return (y["time"] >= time) & entered
