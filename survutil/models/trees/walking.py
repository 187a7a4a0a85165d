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
    trees: Trees, Z: np.ndarray, bags: np.ndarray, flipped: np.ndarray | None = None
) -> np.ndarray:
    """Each tree's value for the rows that it did not draw, and 0 for the rest: (trees, n).

    At a column marked in `flipped`, every row takes the wrong branch.
    """
    flipped = np.zeros(Z.shape[1], bool) if flipped is None else flipped
    values = np.zeros(bags.shape)
    _out_of_bag(*trees, np.ascontiguousarray(Z, float), bags == 0, flipped, values)
    return values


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
    values: np.ndarray,
) -> None:
    for tree in range(len(roots)):
        for row in range(len(Z)):
            if left_out[tree, row]:
                node = nodes[roots[tree]]
                while node.column >= 0:
                    right = (Z[row, node.column] > node.threshold) != flipped[node.column]
                    node = nodes[node.child + right]
                values[tree, row] = node.value
