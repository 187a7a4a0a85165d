"""Our answers beside independent ones. A check that fails raises, and so stops its chapter."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

CHANCE_MARGIN = 4
ROUNDING_ERROR = 1e-6


class DisagreementError(AssertionError):
    """A statistic is further from its independent answer than the tolerance allows."""


@dataclass(frozen=True)
class Agreement:
    """`ours` and `theirs` are the first pair in which theirs is not zero; `gap` is the largest.

    Rounding error differs between machines, so `gap` has two digits, and is 0 below a millionth.
    """

    what: str
    against: str
    ours: float
    theirs: float
    gap: float
    tolerance: float


@dataclass(frozen=True)
class Coverage:
    """The shares of simulations that an interval `claimed`, `covered`, and had at `least` to."""

    what: str
    simulations: int
    claimed: float
    covered: float
    least: float


class Checks(dict[str, Agreement | Coverage]):
    """Checks of one kind that share a table, each under its key in the results."""


def agree(
    what: str, against: str, ours: ArrayLike, theirs: ArrayLike, tolerance: float = 1e-6
) -> Agreement:
    """Every element must lie within `tolerance` of its counterpart."""
    found, wanted = (np.ravel(np.asarray(each, float)) for each in (ours, theirs))
    if found.shape != wanted.shape or not (gap := np.abs(found - wanted).max()) <= tolerance:
        raise DisagreementError(f"{what}: we get {found}, and {against} gives {wanted}.")
    first = np.argmax(wanted != 0)
    steady_gap = float(f"{gap:.1e}") if gap >= ROUNDING_ERROR else 0.0
    return Agreement(what, against, found[first], wanted[first], steady_gap, tolerance)


def covers(what: str, hits: ArrayLike, claimed: float = 0.95) -> Coverage:
    """Intervals may cover more often than they claim, but not less, beyond chance."""
    simulations, covered = np.size(hits), float(np.asarray(hits).mean())
    least = claimed - CHANCE_MARGIN * np.sqrt(claimed * (1 - claimed) / simulations)
    if not covered >= least:
        raise DisagreementError(f"{what} covered the truth in only {covered:.1%} of runs.")
    return Coverage(what, simulations, claimed, covered, least)
