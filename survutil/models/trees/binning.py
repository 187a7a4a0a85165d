"""Training rows as the trees see them: sorted by time, with each column binned once."""

from typing import NamedTuple

import numpy as np

BINS = 128


class Binned(NamedTuple):
    """Rows sorted latest first, with events last among ties, so that risk sets only grow.

    `codes` (p, n) holds each value's bin, `sizes` (p,) each column's number of bins, and `lowest`
    and `highest` (p, BINS) the ends of each bin. `step` (n,) counts the event times that a row
    was at risk for, and `order` (n,) is its position in the caller's arrays.
    """

    codes: np.ndarray
    sizes: np.ndarray
    lowest: np.ndarray
    highest: np.ndarray
    step: np.ndarray
    event: np.ndarray
    order: np.ndarray


def bin_rows(Z: np.ndarray, step: np.ndarray, event: np.ndarray) -> Binned:
    """Bin the columns of `Z` (n, p), which has no gaps. `step` comes from `event_steps`."""
    order = np.lexsort((event, -step))
    n, p = Z.shape
    codes, sizes = np.empty((p, n), np.uint8), np.empty(p, np.int64)
    lowest, highest = np.zeros((2, p, BINS))
    for at, column in enumerate(Z.T):
        low, high = bin_ends(column, BINS)
        codes[at], sizes[at] = high.searchsorted(column)[order], len(low)
        lowest[at, : len(low)], highest[at, : len(low)] = low, high
    return Binned(codes, sizes, lowest, highest, step[order].astype(np.int32), event[order], order)


def bin_ends(column: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and highest value in each of at most `most` bins.

    Each value has its own bin if there are enough. Otherwise the bins hold about as many rows
    each, except that a much repeated value counts as one bin's worth, which leaves bins for a
    rare tail. Only the order of the values matters, and so their units do not.
    """
    values, counts = np.unique(column, return_counts=True)
    if len(values) <= most:
        return values, values
    weights = np.minimum(counts, len(column) // most + 1)
    bins = (weights.cumsum() - weights) * most // weights.sum()
    ends = np.flatnonzero(np.diff(bins))
    return values[np.append(0, ends + 1)], values[np.append(ends, -1)]


def event_steps(y: np.ndarray, most: int | None = None) -> np.ndarray:
    """How many distinct event times lie at or before each row's time.

    With `most`, event times are first merged into that many bins. A row without an event is then
    at risk for a bin if it was followed to the middle of it.
    """
    low, high = bin_ends(y["time"][y["event"]], most or len(y))
    followed = np.searchsorted((low + high) / 2, y["time"], side="right")
    followed[y["event"]] = high.searchsorted(y["time"][y["event"]]) + 1
    return followed
