"""From a value to its entries in the results file, under flat dotted keys."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from survutil.evaluation.intervals import Estimate
from survutil.report.views import recorded


def entries(key: str, value: Any) -> dict[str, Any]:
    """A mapping or a Series opens out under `key`; an `Estimate` adds `.low` and `.high`."""
    value = recorded(value)
    if isinstance(value, Estimate):
        return plain({key: value.value, f"{key}.low": value.low, f"{key}.high": value.high})
    if not isinstance(value, Mapping | pd.Series):
        return {key: plain(value)}
    found: dict[str, Any] = {}
    for name, each in value.items():
        found |= entries(f"{key}.{name:g}" if isinstance(name, float) else f"{key}.{name}", each)
    return found


def plain(value: Any) -> Any:
    """As strict JSON: what could not be estimated becomes null."""
    if isinstance(value, Mapping):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple | np.ndarray | pd.Index):
        return [plain(each) for each in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
