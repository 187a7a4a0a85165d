"""A model file's `short_follow_up`: how it is written, whom it covers, and how it is said."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from survutil.data.cohort import Cohort
from survutil.evaluation.censoring_groups import Side
from survutil.evaluation.short_follow_up import short_follow_up
from survutil.report.privacy import round_within
from survutil.report.wording import by_horizon, exact, listed

Limit = Mapping[str, Any]


def limits(cohort: Cohort, horizons: Sequence[float], past: np.ndarray) -> Iterator[Limit]:
    """`cohort` has just the model's columns. A kind that only gaps set apart is passed over."""
    for horizon, sides in short_follow_up(cohort, horizons, past):
        where: dict[str, dict[str, Any]] = {}
        for side in sides:
            column = cohort.X[side.column]
            if column.iloc[side.rows].isna().all():
                break
            # A later cut of one column lies within an earlier one, and so replaces it.
            where[side.column] = where.get(side.column, {}) | _condition(column, side)
        else:
            if where := {name: each for name, each in where.items() if each}:
                yield {"horizon": horizon, "where": where}


def unsupported(saved: Mapping[str, Any], X: pd.DataFrame) -> np.ndarray:
    """Mark each row and horizon that a limit covers. A gap meets no condition."""
    marks = np.zeros((len(X), len(saved["horizons"])), bool)
    for limit in saved.get("short_follow_up", ()):
        met = [_meets(X[name], each) for name, each in limit["where"].items()]
        marks[np.all(met, axis=0)] |= np.array(saved["horizons"]) >= limit["horizon"]
    return marks


def limit_sentences(saved: Mapping[str, Any]) -> Iterator[str]:
    described = {each["name"]: each for each in (*saved["predictors"], *saved["strata"])}
    for limit in saved.get("short_follow_up", ()):
        kind = listed(_words(described[name], each) for name, each in limit["where"].items())
        later = " or later" if limit["horizon"] < saved["horizons"][-1] else ""
        yield (
            f"The model gives no risk{by_horizon(limit['horizon'], saved['time_unit'])}{later} "
            f"where {kind}: such patients were seldom or never followed that long."
        )


def _condition(column: pd.Series, side: Side) -> dict[str, Any]:
    ours, theirs = column.iloc[side.rows].dropna(), column.iloc[side.others].dropna()
    if column.dtype == "category":
        return {"levels": list(ours.cat.remove_unused_categories().cat.categories)}
    if theirs.empty:
        return {}
    if ours.max() < theirs.min():
        return {"at_most": _between(ours.max(), theirs.min())}
    return {"above": _between(theirs.max(), ours.min())}


def _between(low: float, high: float) -> float:
    return round_within(low, high, math.ceil(math.log10(high - low)))


def _meets(column: pd.Series, condition: Limit) -> pd.Series:
    if "levels" in condition:
        return column.isin(condition["levels"])
    return (column > condition.get("above", -np.inf)) & (column <= condition.get("at_most", np.inf))


def _words(described: Mapping[str, Any], condition: Limit) -> str:
    if "levels" in condition:
        values = listed(condition["levels"], "or")
    elif "choices" in described:
        values = described["choices"]["above" in condition][0]
    else:
        bounds = sorted(condition.items())
        values = listed(f"{key.replace('_', ' ')} {exact(each)}" for key, each in bounds)
    return f"{described['label']} is {values}"
