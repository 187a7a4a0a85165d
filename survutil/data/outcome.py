"""The outcome array that every model and metric takes."""

import numpy as np
from numpy.typing import ArrayLike

DTYPE = np.dtype([("event", bool), ("time", float), ("competing", bool)])


def outcome(time: ArrayLike, event: ArrayLike, competing: ArrayLike = False) -> np.ndarray:
    """Pack follow-up into a structured array of shape (n,).

    A row with neither flag is censored. Where both are set, the event of interest counts.
    A yes/no outcome has no follow-up: its `time` is NaN.

    >>> y = su.outcome(time=[5, 8, 3], event=[True, False, False], competing=[False, False, True])
    >>> y["time"], y["event"]
    (array([5., 8., 3.]), array([ True, False, False]))
    """
    y = np.empty(np.shape(event), DTYPE)
    y["time"], y["event"], y["competing"] = time, event, competing
    y["competing"] &= ~y["event"]
    return y


def as_outcome(y: np.ndarray) -> np.ndarray:
    """Our array, from ours or from scikit-survival's: an event flag and a time, by any names."""
    dtype = getattr(y, "dtype", None)
    if dtype == DTYPE:
        return y
    names = getattr(dtype, "names", None) or ()
    if len(names) != 2 or y.dtype[0] != np.dtype(bool):
        raise ValueError(
            "y must be a structured array of an event flag and a time, as made by "
            "`survutil.outcome` or `sksurv.util.Surv`."
        )
    return outcome(y[names[1]], y[names[0]])


def single_cause(y: np.ndarray) -> np.ndarray:
    """The two fields that scikit-survival takes. A competing event reads as censoring."""
    return y[["event", "time"]]


def other_cause(y: np.ndarray) -> np.ndarray:
    """The same follow-up, with the competing event as the event of interest."""
    return outcome(y["time"], y["competing"], y["event"])
