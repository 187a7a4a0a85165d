"""Least-squares trees that try every cut, for the classifiers of a yes/no outcome.

With a target of 0 or 1, least squares chooses the same cuts as Gini's impurity.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

NODE = np.dtype([("column", "i4"), ("left", "i4"), ("cut", "f8"), ("value", "f8")])
# As in scikit-learn: values this close are not parted, nor is a node with this little variance.
CLOSE, PURE = 1e-7, float(np.finfo(float).eps)


class Columns(NamedTuple):
    """`values` (p, n), and for each column the rows in its rising `order`."""

    values: np.ndarray
    order: np.ndarray


def by_column(Z: np.ndarray) -> np.ndarray:
    """Rounded to single precision, which is how scikit-learn's trees see them."""
    return np.ascontiguousarray(Z.T.astype(np.float32), float)


def sorted_columns(Z: np.ndarray) -> Columns:
    values = by_column(Z)
    return Columns(values, values.argsort(kind="stable").astype(np.uint32))


def grow(
    columns: Columns,
    target: np.ndarray,
    weight: np.ndarray,
    rng: np.random.Generator,
    *,
    depth: int | None = None,
    tried: int | None = None,
    random_cuts: bool = False,
) -> np.ndarray:
    """A tree, as an array of `NODE`. A right child follows the left, and a leaf's `left` is 0.

    Each node tries `tried` columns drawn at random, and more until one of them varies. Its `value`
    is the weighted mean of `target`. Rows with no weight play no part.
    """
    (p, n), order = columns.order.shape, columns.order
    order = order.copy() if weight.all() else order[weight[order] > 0].reshape(p, -1)
    nodes, spans = np.empty(2 * n, NODE), np.empty((2 * n, 3), np.int64)
    limits = depth or n, tried or p, random_cuts
    return nodes[: _grow(columns.values, order, target, weight, *limits, rng, nodes, spans)].copy()


@njit(cache=True, error_model="numpy")
def _grow(
    values: np.ndarray,
    order: np.ndarray,
    target: np.ndarray,
    weight: np.ndarray,
    depth: int,
    tried: int,
    random_cuts: bool,
    rng: np.random.Generator,
    nodes: np.ndarray,
    spans: np.ndarray,
) -> int:
    """Each node's rows are a span of every row of `order`. Returns the number of nodes."""
    p, size = order.shape
    columns, spare = np.arange(p), np.empty(size, np.uint32)
    spans[0, 0], spans[0, 1], spans[0, 2] = 0, size, 0
    at, count = 0, 1
    while at < count:
        node, start, stop, level = nodes[at], spans[at, 0], spans[at, 1], spans[at, 2]
        at, mass, total, square = at + 1, 0.0, 0.0, 0.0
        for row in order[0, start:stop]:
            term = weight[row] * target[row]
            mass, total, square = mass + weight[row], total + term, square + term * target[row]
        node.left, node.value, best = 0, total / mass, -1.0
        if level == depth or square / mass - node.value**2 <= PURE:
            continue
        for draw in range(p):
            if draw >= tried and best >= 0:
                break
            pick = draw + int(rng.random() * (p - draw))
            column, columns[pick] = columns[pick], columns[draw]
            columns[draw], share = column, rng.random() if random_cuts else -1.0
            rows = order[column, start:stop]
            gain, cut = _best_cut(values[column], rows, target, weight, mass, total, share)
            if gain > best:
                best, node.column, node.cut = gain, column, cut
        if best < 0:
            continue
        middle = start
        for column in range(p if level + 1 < depth else 1):
            middle = start + _part(order[column, start:stop], values[node.column], node.cut, spare)
        spans[count, 0], spans[count, 1], spans[count, 2] = start, middle, level + 1
        spans[count + 1, 0], spans[count + 1, 1], spans[count + 1, 2] = middle, stop, level + 1
        node.left, count = count, count + 2
    return count


@njit(error_model="numpy")
def _best_cut(
    values: np.ndarray,
    rows: np.ndarray,
    target: np.ndarray,
    weight: np.ndarray,
    mass: float,
    total: float,
    share: float,
) -> tuple[float, float]:
    """The fall in squared error, or -1 with no cut, and the cut.

    If `share` is not negative, the only cut is that far from the lowest value to the highest.
    """
    drawn = values[rows[0]] + share * (values[rows[-1]] - values[rows[0]])
    best, cut, left_mass, left_total = -1.0, 0.0, 0.0, 0.0
    for at in range(len(rows) - 1):
        row = rows[at]
        left_mass, left_total = left_mass + weight[row], left_total + weight[row] * target[row]
        low, high = values[row], values[rows[at + 1]]
        if (low <= drawn < high if share >= 0 else high > low + CLOSE) and left_mass < mass:
            gain = (left_total * mass - total * left_mass) ** 2 / (left_mass * (mass - left_mass))
            if gain > best:
                best, cut = gain, drawn if share >= 0 else (low + high) / 2
    return best, cut


@njit
def _part(rows: np.ndarray, values: np.ndarray, cut: float, spare: np.ndarray) -> int:
    """Put the rows at or below the cut first, in their order, and count them."""
    left = right = 0
    for row in rows:
        rows[left] = spare[right] = row
        above = values[row] > cut
        left, right = left + 1 - above, right + above
    for at in range(right):
        rows[left + at] = spare[at]
    return left


@njit(cache=True)
def leaves(nodes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The leaf of each patient in `values` (p, n)."""
    found = np.empty(values.shape[1], np.intp)
    for row in range(len(found)):
        at = 0
        while nodes[at].left:
            at = nodes[at].left + (values[nodes[at].column, row] > nodes[at].cut)
        found[row] = at
    return found
