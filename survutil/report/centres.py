"""A typed model has no fitted range, so only its centres can show a wrong unit."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from survutil.data.reading.words import quote
from survutil.evaluation.published import usual_values
from survutil.report.wording import rounded

MOST_RATIO = 1000
FEWEST_ROWS = 20


def plausible_range(saved: Mapping[str, Any], described: Mapping[str, Any]) -> list[float]:
    """The values whose hazard is within `MOST_RATIO` of that at the centre, if there is one."""
    name, cause = described["name"], saved["causes"][0]
    if name not in saved.get("centres", {}):
        return [-np.inf, np.inf]
    at = saved["terms"].index(name)
    with np.errstate(divide="ignore", over="ignore"):
        reach = math.log(MOST_RATIO) / np.abs(cause["coefficients"][at])
        ends = cause["centre"][at] + np.array([-reach, reach])
        return (ends if described["log_shift"] is None else np.exp(ends)).tolist()


def centre_advice(saved: Mapping[str, Any], X: pd.DataFrame, outside: pd.DataFrame) -> list[str]:
    """A warning for each number that is far from its centre, in a marked row or in most rows."""
    advice = []
    for name, centre in saved.get("centres", {}).items():
        if name not in X:
            continue
        values = X[name].dropna()
        low, median, high = usual_values(values)
        most = len(values) >= FEWEST_ROWS and not low <= centre <= high
        if most or outside[name].any():
            advice.append(
                f"Warning: {'most' if most else 'some'} values of {quote(name)} are far from the "
                f"model's centre, {rounded(centre)}. The median here is "
                f"{rounded(median)}. Check the unit, `divide_by` and `centre`: if one is wrong, "
                "so is every risk."
            )
    return advice
