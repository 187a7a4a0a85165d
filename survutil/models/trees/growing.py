"""Grow log-rank trees or boosted trees on binned rows."""

from numbers import Integral, Real
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from sklearn.utils import check_scalar

from survutil.models.trees.binning import BINS, Binned
from survutil.models.trees.splitting import ANY_DEPTH, Rules, Work, grow_trees

NODE = np.dtype([("column", "i4"), ("child", "u4"), ("threshold", "f8"), ("value", "f8")])
TIME = np.dtype(
    [("step", "i4"), ("end", "i4"), ("deaths", "i8"), ("at_risk", "f8"), ("hazard", "f8")]
)
CUT = np.dtype([("bin", "i8"), ("left", "i8"), ("variance", "f8")])
TASK = np.dtype([(name, "i8") for name in ("node", "parent", "first", "last", "depth")])
KEPT_LEVELS = 8


class Trees(NamedTuple):
    """A node sends `x[column] <= threshold` to `child`, and the rest to `child + 1`.

    A leaf has column -1. In a log-rank tree its `value` is the cumulative hazard summed over all
    event times, and in a boosted tree what it adds to the log hazard.
    """

    nodes: np.ndarray
    roots: np.ndarray

    def each(self) -> list["Trees"]:
        return [Trees(self.nodes, self.roots[at : at + 1]) for at in range(len(self.roots))]


def checked_rules(
    columns: int,
    max_features: int | float | str | None,
    min_samples_leaf: int,
    min_samples_split: int,
    max_depth: int | None = None,
) -> Rules:
    """Read an estimator's settings as scikit-survival does, for so many encoded columns."""
    if max_features is None or isinstance(max_features, str):
        counts = {None: columns, "sqrt": np.sqrt(columns), "log2": np.log2(max(columns, 1))}
        if max_features not in counts:
            raise ValueError(f"max_features is {max_features!r}: give a number, 'sqrt' or 'log2'.")
        tried = counts[max_features]
    elif isinstance(max_features, Integral):
        tried = check_scalar(max_features, "max_features", Integral, min_val=1, max_val=columns)
    else:
        share = {"min_val": 0, "max_val": 1, "include_boundaries": "right"}
        tried = columns * check_scalar(max_features, "max_features", Real, **share)
    depth = ANY_DEPTH if max_depth is None else max_depth
    return Rules(
        max(int(tried), 1),
        int(check_scalar(min_samples_leaf, "min_samples_leaf", Integral, min_val=1)),
        int(check_scalar(min_samples_split, "min_samples_split", Integral, min_val=2)),
        int(check_scalar(depth, "max_depth", Integral, min_val=1)),
    )


def log_rank_trees(
    data: Binned, bags: np.ndarray, rules: Rules, rng: Generator
) -> tuple[Trees, np.ndarray]:
    """A tree for each row of `bags` (trees, n), which says how often it drew each sorted row.

    Also returns the leaf that each drawn row reached, in the same shape.
    """
    reached = np.zeros(bags.shape, np.uint32)
    bags = np.ascontiguousarray(bags, np.uint8)
    return _grow(data, len(bags), bags, np.empty(bags.shape[1]), reached, rules, rng), reached


def boosted_trees(
    data: Binned, count: int, relative_hazard: np.ndarray, rules: Rules, rng: Generator
) -> Trees:
    """`count` more rounds of boosting, which update each sorted row's `relative_hazard`."""
    every_row, unused = np.ones((1, len(data.step)), np.uint8), np.empty((0, 0), np.uint32)
    return _grow(data, count, every_row, relative_hazard, unused, rules, rng)


def _grow(
    data: Binned,
    count: int,
    bags: np.ndarray,
    exposure: np.ndarray,
    reached: np.ndarray,
    rules: Rules,
    rng: Generator,
) -> Trees:
    p, n = data.codes.shape
    leaves = min(max(n // rules.min_samples_leaf, 1), 2 ** min(rules.max_depth, 32))
    nodes, roots = np.zeros(count * 2 * leaves, NODE), np.empty(count, np.uint32)
    # No sum of residuals exceeds the number of events drawn, so a tally cannot overflow.
    residual_bits = 62 - n.bit_length() - int(bags.sum(axis=1).max()).bit_length()
    work = Work(
        rows=np.empty(n, np.uint32),  # each node owns a stretch, in the order of time
        spare=np.empty(n, np.uint32),
        exposure=exposure,  # a row's weight in a risk set
        tally=np.empty(n, np.int64),
        times=np.empty(data.step[0] + 1, TIME),  # the event times of one node
        cuts=np.empty(BINS, CUT),  # the candidates of one column
        slots=np.empty(BINS, np.uint8),
        joined=np.empty(BINS, np.int64),
        columns=np.arange(p),  # shuffled as they are drawn
        histograms=np.empty((KEPT_LEVELS, p, BINS), np.int64),  # the latest at each depth
        owners=np.full((KEPT_LEVELS, p), -1),  # the nodes that those belong to
        pending=np.empty(64, TASK),  # a stack of the nodes still to split
        count_bits=n.bit_length(),
        scale=2.0**residual_bits,
    )
    used = grow_trees(data, bags, rules, work, rng, nodes, roots, reached)
    return Trees(nodes[:used].copy(), roots)
