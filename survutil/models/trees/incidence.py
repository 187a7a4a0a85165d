"""The Aalen-Johansen estimate in every leaf. With one cause it is 1 - Kaplan-Meier."""

from typing import NamedTuple

import numpy as np
from numba import njit


class Rises(NamedTuple):
    """One entry for each event that a tree drew: its leaf, its step, and the incidence it adds."""

    leaf: np.ndarray
    step: np.ndarray
    size: np.ndarray

    def by_steps(self, steps: np.ndarray, nodes: int) -> np.ndarray:
        """Each leaf's incidence after so many event times, shape (nodes, len(steps))."""
        marks, position = np.unique(steps, return_inverse=True)
        table = np.zeros((nodes, len(marks) + 1))
        np.add.at(table, (self.leaf, marks.searchsorted(self.step)), self.size)
        return table.cumsum(axis=1)[:, position]

    def summed(self, steps: int, nodes: int) -> np.ndarray:
        """Each leaf's incidence summed over all `steps` event times, shape (nodes,)."""
        return np.bincount(self.leaf, self.size * (steps + 1 - self.step), minlength=nodes)


class FollowUp(NamedTuple):
    """Outcomes on their exact times. `order` is earliest first, with the censored last in a tie."""

    order: np.ndarray
    step: np.ndarray
    event: np.ndarray
    failed: np.ndarray


def follow_up(y: np.ndarray, step: np.ndarray) -> FollowUp:
    failed = y["event"] | y["competing"]
    order = np.lexsort((~failed, y["time"]))
    return FollowUp(order, step[order], y["event"][order], failed[order])


def leaf_rises(rows: FollowUp, bags: np.ndarray, reached: np.ndarray) -> Rises:
    """`bags` and `reached` (trees, n) are each row's weight and leaf, as `log_rank_trees` has."""
    events = np.count_nonzero(bags[:, rows.order[rows.event]])
    rises = Rises(np.empty(events, np.uint32), np.empty(events, np.int32), np.empty(events))
    at_risk = np.bincount(reached.ravel(), bags.ravel())
    _fill_rises(rows, bags, reached, at_risk, np.ones(len(at_risk)), rises)
    return rises


@njit(cache=True)
def _fill_rises(
    rows: FollowUp,
    bags: np.ndarray,
    reached: np.ndarray,
    at_risk: np.ndarray,
    free: np.ndarray,
    rises: Rises,
) -> None:
    """Tied failures can be taken one at a time: each leaves `free / at_risk` as it was."""
    count = 0
    for tree in range(len(bags)):
        for i, row in enumerate(rows.order):
            weight, leaf = bags[tree, row], reached[tree, row]
            if weight == 0:
                continue
            share = free[leaf] * weight / at_risk[leaf]
            at_risk[leaf] -= weight
            free[leaf] -= share * rows.failed[i]
            if rows.event[i]:
                rises.leaf[count], rises.step[count], rises.size[count] = leaf, rows.step[i], share
                count += 1
