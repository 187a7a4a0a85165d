"""The outcome array that every model and metric takes."""

import numpy as np
from numpy.typing import ArrayLike

DTYPE = np.dtype([("event", bool), ("time", float), ("competing", bool)])
NEAR = float(np.sqrt(np.finfo(float).eps))


def outcome(time: ArrayLike, event: ArrayLike, competing: ArrayLike = False) -> np.ndarray:
    """Pack follow-up into a structured array of shape (n,).

    A row with neither flag is censored. Where both are set, the event of interest counts.
    A yes/no outcome has no follow-up: its `time` is NaN.

    >>> y = su.outcome(time=[5, 8, 3], event=[True, False, False], competing=[False, False, True])
    >>> y["time"], y["event"]
    (array([5., 8., 3.]), array([ True, False, False]))
    """
    y = np.empty(np.shape(event), DTYPE)
    y["time"], y["event"], y["competing"] = time, _flags(event), _flags(competing)
    y["competing"] &= ~y["event"]
    y["time"] = merge_near_ties(y["time"])
    return y


def as_outcome(y: np.ndarray) -> np.ndarray:
    """Our array, from ours or from scikit-survival's: an event flag and a time, by any names."""
    y = np.asarray(y)
    if y.dtype == DTYPE:
        return y
    names = list(y.dtype.names or ())
    if len(names) != 2 or y[names[0]].dtype != bool:
        raise ValueError(
            "y must be a structured array of an event flag and a time, as made by "
            "`survutil.outcome` or `sksurv.util.Surv`."
        )
    return outcome(y[names[1]], y[names[0]])


def merge_near_ties(time: np.ndarray) -> np.ndarray:
    """Make times equal that differ only by rounding error, such as 4 and 3.999999999999999.

    The tolerance is R's, as a share of the mean distinct time, so that units do not matter.
    """
    finite = np.isfinite(time)
    distinct = np.unique(time[finite])
    tolerance = NEAR * np.abs(distinct).sum() / max(len(distinct), 1)
    apart = np.diff(distinct, prepend=-np.inf) > tolerance
    if apart.all():
        return time
    first = np.flatnonzero(apart)
    shared, merged = distinct[first], time.copy()
    tied = np.diff(first, append=len(distinct)) > 1
    # Rounded, so that a time meant to be 4 does not fall just short of a horizon of 4.
    shared[tied] = [float(f"{each:.12g}") for each in shared[tied]]
    merged[finite] = shared[np.searchsorted(distinct[first], time[finite], side="right") - 1]
    return merged


def clusters(
    y: np.ndarray, groups: np.ndarray | None, entry: np.ndarray | None
) -> np.ndarray | None:
    """The `groups` to cluster errors on. There are none if each patient's rows are successive
    intervals of one follow-up, since those hold no more than one patient's evidence."""
    if groups is None or entry is None:
        return groups
    order = np.lexsort((entry, groups))
    earlier, later = order[:-1], order[1:]
    ended = (y["event"] | y["competing"])[earlier]
    overlap = entry[later] < y["time"][earlier] * (1 - NEAR)
    return groups if ((groups[earlier] == groups[later]) & (ended | overlap)).any() else None


def single_cause(y: np.ndarray) -> np.ndarray:
    """The two fields that scikit-survival takes. A competing event reads as censoring."""
    return y[["event", "time"]]


def other_cause(y: np.ndarray) -> np.ndarray:
    """The same follow-up, with the competing event as the event of interest."""
    other = y.copy()
    other["event"], other["competing"] = y["competing"], y["event"]
    return other


def _flags(values: ArrayLike) -> np.ndarray:
    flags = np.asarray(values)
    if flags.dtype != bool and not np.isin(flags.astype(object), [0, 1]).all():
        raise ValueError("An event must be marked true or false, or 1 or 0, with no gaps.")
    return flags
