"""The span of a number that a model was fitted on, and the wider one that it accepts."""

import math

import numpy as np

from survutil.data.cohort import Cohort
from survutil.evaluation.groups import FEW_VALUES
from survutil.report import privacy

# The share of ordinary patients that may fall outside, over all of a model's predictors.
TURNED_AWAY = 0.01
# A tail is measured between the patients of these ranks, counted from its end.
OUTER_RANK, INNER_RANK = 5, 20


def fitted_range(cohort: Cohort, name: str) -> list[float]:
    """A span within a number's values. It leaves out fewer than `min_cell` patients at each end.

    An extreme that belongs to so few is rounded inward, to the roundest number that will do.
    """
    lows, highs = _ends(cohort, name)
    inner = min(max(cohort.min_cell - 1, 0), (len(lows) - 1) // 2)
    coarsest = math.floor(math.log10((highs[inner] - lows[inner]) / 2 or 1))
    low = 0.0 - privacy.round_within(-lows[inner], -lows[0], coarsest)
    return [low, privacy.round_within(highs[inner], highs[0], coarsest)]


def accepted_range(cohort: Cohort, name: str, predictors: int) -> list[float]:
    """The fitted range, widened to hold nearly every patient like those of the cohort.

    Each tail is continued as an exponential from ranks inside it, so no extreme has any part.
    """
    (low, high), (lows, highs) = fitted_range(cohort, name), _ends(cohort, name)
    outer = max(OUTER_RANK, cohort.min_cell)
    inner = min(outer * INNER_RANK // OUTER_RANK, len(lows) // 2)
    if inner <= outer or low == high or cohort.X[name].nunique() <= FEW_VALUES:
        return [low, high]
    beyond = TURNED_AWAY / (2 * predictors)
    reach = max(math.log(outer / len(lows) / beyond) / math.log(inner / outer), 0)
    bottom, top = (
        end[outer - 1] + reach * (end[outer - 1] - end[inner - 1]) for end in (lows, highs)
    )
    digits = -math.floor(math.log10((high - low) / 5))
    bottom = round(math.floor(bottom * 10.0**digits) / 10.0**digits, digits)
    top = round(math.ceil(top * 10.0**digits) / 10.0**digits, digits)
    return [min(low, bottom if low < 0 else max(bottom, 0.0)), max(high, top)]


def _ends(cohort: Cohort, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Each patient's lowest value, rising, and each one's highest, falling."""
    owners = np.arange(cohort.n) if cohort.groups is None else cohort.groups
    patients = cohort.X[name].groupby(owners)
    return np.sort(patients.min().dropna()), np.sort(patients.max().dropna())[::-1]
