"""The times at which predictions are judged."""

from collections.abc import Iterable, Sequence
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from survutil.data.cohort import Cohort
from survutil.errors import InputError
from survutil.evaluation.incidence import Censoring
from survutil.models.terms import learn_category, stratum_codes

FEWEST_FOLLOWED = 5
CUSTOMARY: dict[str, list[float]] = {
    "days": [7, 30, 90, 180, 365, 730, 1095, 1825, 3650],
    "weeks": [1, 4, 13, 26, 52, 104, 156, 260, 520],
    "months": [1, 3, 6, 12, 24, 36, 60, 120],
    "years": [0.25, 0.5, 1, 2, 3, 5, 10],
}
ROUND = [digit * 10.0**power for power in range(-3, 10) for digit in (1, 2, 5)]


def choose_horizons(asked: Sequence[float] | None, *cohorts: Cohort) -> list[float]:
    """The horizons asked for, checked against every cohort given, in rising order.

    With none asked for: the last two customary times by which a tenth of the events have
    happened while a tenth of the patients are still followed.

    >>> su.choose_horizons(None, rossi)
    [26.0, 52.0]
    """
    unit, outcomes = cohorts[0].time_unit, [cohort.y for cohort in cohorts]
    if asked is not None and len(asked):
        for horizon in asked:
            for place, y in enumerate(outcomes):
                _check(horizon, unit, y, " in the validation cohort" if place else "")
        return sorted({float(horizon) for horizon in asked})
    event_times = np.quantile(outcomes[0]["time"][outcomes[0]["event"]], [0.1, 0.25, 0.5])
    two_digits = sorted({float(f"{time:.2g}") for time in event_times})
    for candidates in (CUSTOMARY.get(unit, []), ROUND, two_digits):
        usable = [float(each) for each in candidates if all(_suits(each, y) for y in outcomes)]
        if usable:
            return usable[-2:]
    raise InputError(
        "No horizon suits these data: there is no time by which a tenth of the events have "
        "happened while a tenth of the patients are still followed. Give one with `horizons`."
    )


def reaches(y: np.ndarray, horizon: float) -> bool:
    """Whether these patients' follow-up supports a risk by `horizon`.

    It does if five of them, or half, would have been followed that long had no event come first.
    Follow-up that ends exactly at the horizon is enough.
    """
    if not len(y):
        return False
    followed = len(y) * Censoring(y).before(horizon)
    return bool(followed + 1e-9 >= min(FEWEST_FOLLOWED, len(y) / 2))


def strata_reach(
    y: np.ndarray, strata: np.ndarray, count: int, horizons: Sequence[float]
) -> np.ndarray:
    """Whether each of `count` strata `reaches` each horizon, given each row's stratum."""
    return np.array(
        [[reaches(y[strata == code], each) for each in horizons] for code in range(count)]
    )


def past_follow_up(
    models: Iterable[Any], development: Cohort, X: pd.DataFrame, horizons: Any
) -> np.ndarray:
    """Mark each row and horizon past the follow-up of the row's stratum, in any of the models.

    A stratum too small to be shown is passed over, so that its size cannot be worked out.
    """
    past = np.zeros((len(X), len(horizons)), bool)
    for names in {tuple(getattr(model, "strata", ())) for model in models} - {()}:
        rules = [learn_category(development.X[name]) for name in names]
        strata, count = stratum_codes(rules, development.X), prod(len(r.levels) for r in rules)
        shown = np.bincount(strata, minlength=count) >= max(development.min_cell, 1)
        short = shown[:, None] & ~strata_reach(development.y, strata, count, horizons)
        past |= short[stratum_codes(rules, X)]
    if past[:, -1].all():
        raise InputError(
            f"horizons: every patient is in a stratum with too few followed to {horizons[-1]:g} "
            f"{development.time_unit} to give a risk. Choose an earlier horizon, or fewer `strata`."
        )
    return past


def _suits(horizon: float, y: np.ndarray) -> bool:
    followed, early = (y["time"] >= horizon).sum(), (y["time"][y["event"]] <= horizon).mean()
    return horizon > 0 and followed >= max(0.1 * len(y), FEWEST_FOLLOWED) and early >= 0.1


def _check(horizon: float, unit: str, y: np.ndarray, where: str) -> None:
    if (y["time"] >= horizon).sum() < FEWEST_FOLLOWED:
        limit = np.sort(y["time"])[-FEWEST_FOLLOWED:][0]
        raise InputError(
            f"horizons: fewer than {FEWEST_FOLLOWED} patients{where} are followed to {horizon:g} "
            f"{unit}, so predictions for that time cannot be checked. Choose one up to {limit:g}."
        )
    if not (y["event"] & (y["time"] <= horizon)).any():
        raise InputError(
            f"horizons: no event{where} happens by {horizon:g} {unit}. Choose a later one."
        )
