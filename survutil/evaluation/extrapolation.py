"""Numbers in a second cohort that lie beyond those that a model was fitted on."""

from typing import NamedTuple

import numpy as np
from scipy.stats import betabinom

from survutil.data.cohort import Cohort

LEAST_SHARE, FALSE_ALARM = 0.05, 0.05


class Extrapolation(NamedTuple):
    """`outside` has a mask of the cohort's rows, for each predictor that is often out of range."""

    cohort: Cohort
    outside: dict[str, np.ndarray]


def extrapolation(development: Cohort, cohort: Cohort) -> Extrapolation:
    """The numbers that are outside their range in `development` in a twentieth of the rows or more.

    Even among like patients a few are, and their count is beta-binomial. A predictor is named only
    if its count is beyond that, by Bonferroni's bound at 5%.

    >>> in_months = rossi.with_column("age", 12 * rossi.X["age"])
    >>> list(su.extrapolation(rossi, in_months).outside)
    ['age']
    """
    fitted, outside = development.X.select_dtypes("number"), {}
    for name, known in fitted.items():
        values = cohort.X[name]
        rows = ((values < known.min()) | (values > known.max())).to_numpy()
        if rows.mean() >= LEAST_SHARE:
            chance = betabinom.sf(rows.sum() - 1, values.count(), 2, known.count() - 1)
            if chance < FALSE_ALARM / fitted.shape[1]:
                outside[name] = rows
    return Extrapolation(cohort, outside)
