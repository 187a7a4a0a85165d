"""Whether someone has vouched that the predictors are known when follow-up starts."""

from collections.abc import Sequence
from typing import NamedTuple

from survutil.data.cohort import Cohort


class Timing(NamedTuple):
    confirmed: bool
    unconfirmed: list[str]


def timing(cohort: Cohort, known_at_baseline: bool | Sequence[str]) -> Timing:
    """Whether every predictor is `confirmed`, and the labels of those `unconfirmed`.

    `known_at_baseline` vouches for all of them, for none, or for those that it names.

    >>> su.timing(rossi.select(["fin", "age"]), ["fin"])
    Timing(confirmed=False, unconfirmed=['age'])
    """
    if isinstance(known_at_baseline, bool):
        known_at_baseline = cohort.predictors if known_at_baseline else []
    vouched = set(cohort.find("known_at_baseline", known_at_baseline))
    left = [cohort.label(name) for name in cohort.predictors if name not in vouched]
    return Timing(not left, left)
