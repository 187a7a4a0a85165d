"""Riley's criteria for the size of a sample from which to develop a prediction model."""

from math import ceil
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from survutil.data.cohort import Cohort
from survutil.evaluation.incidence import cumulative_incidence
from survutil.evaluation.intervals import Z95
from survutil.models.encoding import Encoder

ASSUMED_SHARE = 0.15


class SampleSize(NamedTuple):
    """The patients needed for at most 10% shrinkage, for at most 0.05 of optimism in
    Nagelkerke's R², and for the overall risk to within 0.05; and the largest of the three.

    The criteria count independent patients. Where `patients` are fewer than the `available` rows,
    the cohort is worth something between the two, so it may be neither large enough nor too small.
    """

    parameters: int
    r_squared: float
    shrinkage: int
    optimism: int
    precision: int
    needed: int
    available: int
    patients: int

    @property
    def large_enough(self) -> bool:
        return self.patients >= self.needed

    @property
    def too_small(self) -> bool:
        return self.available < self.needed


def sample_size(cohort: Cohort, horizon: float | None, terms: int | None = None) -> SampleSize:
    """The patients `needed` by Riley's criteria, and whether the cohort is `large_enough`.

    `terms` counts the model's coefficients; the default is one for each number and for each level
    after a category's first. `horizon` is None for a yes/no outcome.

    >>> su.sample_size(rossi, 26).parameters
    7
    """
    size = riley(cohort.y, terms or len(Encoder().fit(cohort.X).terms_), horizon)
    return size._replace(patients=cohort.patients)


def riley(
    y: np.ndarray, parameters: int, horizon: float | None, r_squared: float | None = None
) -> SampleSize:
    """Riley et al. (2019). `r_squared` is Cox and Snell's; the default is 15% of its ceiling.

    The third criterion scales this sample's own standard error, where Riley assumes a constant
    hazard. `horizon` is None for a yes/no outcome.
    """
    share = y["event"].mean()
    null = xlogy(share, share) + (xlogy(1 - share, 1 - share) if horizon is None else -share)
    ceiling = 1 - np.exp(2 * null)
    expected = float(r_squared or ASSUMED_SHARE * ceiling)

    def needed(shrinkage: float) -> int:
        return ceil(parameters / ((shrinkage - 1) * np.log(1 - expected / shrinkage)))

    margin = Z95 * cumulative_incidence(y).at([horizon or 0]).se[0]
    sizes = (
        needed(0.9),
        needed(expected / (expected + 0.05 * ceiling)),
        ceil(len(y) * (margin / 0.05) ** 2),
    )
    return SampleSize(parameters, expected, *sizes, max(sizes), available=len(y), patients=len(y))
