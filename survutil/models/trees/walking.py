"""Send rows down grown trees."""

import numpy as np
from numba import njit

from survutil.models.trees.growing import Trees

ROWS_AT_ONCE = 2048


def add_up(trees: Trees, Z: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The sum over the trees of `values` (nodes, k) at each row's leaf, shape (n, k)."""
    total = np.zeros((len(Z), values.shape[1]))
    Z, values = np.ascontiguousarray(Z, float), np.ascontiguousarray(values)
    for start in range(0, len(Z), ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        _add_up(*trees, Z[rows], values, total[rows])
    return total


def add_values(trees: Trees, Z: np.ndarray) -> np.ndarray:
    """The sum of the leaves' own values, shape (n,)."""
    return add_up(trees, Z, trees.nodes["value"][:, None])[:, 0]


def out_of_bag(
    trees: Trees, Z: np.ndarray, bags: np.ndarray, block: int, flipped: np.ndarray | None = None
) -> np.ndarray:
    """For each `block` of trees, a row's summed values in those that did not draw it: (blocks, n).

    At a column marked in `flipped`, every row takes the wrong branch.
    """
    flipped = np.zeros(Z.shape[1], bool) if flipped is None else flipped
    totals, walking = np.zeros((-(-len(bags) // block), len(Z))), np.empty((3, len(Z)), np.uint32)
    _out_of_bag(*trees, np.ascontiguousarray(Z, float), bags == 0, flipped, block, walking, totals)
    return totals


@njit(cache=True)
def _add_up(
    nodes: np.ndarray, roots: np.ndarray, Z: np.ndarray, values: np.ndarray, total: np.ndarray
) -> None:
    for root in roots:
        for row in range(len(Z)):
            at = root
            while nodes[at].column >= 0:
                node = nodes[at]
                at = np.uint32(node.child + (Z[row, np.uint32(node.column)] > node.threshold))
            for k in range(values.shape[1]):
                total[row, k] += values[at, k]


@njit(cache=True)
def _out_of_bag(
    nodes: np.ndarray,
    roots: np.ndarray,
    Z: np.ndarray,
    left_out: np.ndarray,
    flipped: np.ndarray,
    block: int,
    walking: np.ndarray,
    totals: np.ndarray,
) -> None:
    """A tree's rows all go down a level together, so that no step waits to be guessed right."""
    chosen, moving, at = walking[0], walking[1], walking[2]
    for tree in range(len(roots)):
        count, total = 0, totals[tree // block]
        for row in range(len(Z)):
            chosen[np.uint64(count)], moving[np.uint64(count)], at[row] = row, row, roots[tree]
            count += left_out[tree, row]
        still = count if nodes[roots[tree]].column >= 0 else 0
        while still:
            waiting, still = still, 0
            for i in range(waiting):
                moving[np.uint64(still)] = walker = moving[i]
                node = nodes[at[walker]]
                column = np.uint32(node.column)
                right = (Z[walker, column] > node.threshold) != flipped[column]
                at[walker] = child = np.uint32(node.child + right)
                still += nodes[child].column >= 0
        for i in range(count):
            total[chosen[i]] += nodes[at[chosen[i]]].value
