"""The comparisons that a table of hazard ratios makes, as weights on the coefficients."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from survutil.data.cohort import Cohort
from survutil.evaluation.groups import levels
from survutil.models.conditioning import tamed
from survutil.models.encoding import Encoder, log_shifts
from survutil.models.terms import Category, Number


class Contrast(NamedTuple):
    """A comparison worth a row. `weights` turns the coefficients into its log hazard ratio.

    It sets `value` against `versus`: two levels, the words for a number's only two values, or a
    spline's quartiles. Otherwise `value` is the size of a step, or the shift under a logarithm
    that is doubled.
    """

    predictor: str
    kind: Literal["levels", "spline", "doubling", "step"]
    weights: np.ndarray
    value: Any
    versus: Any = None


def asked_terms(
    cohort: Cohort, transform: Mapping[str, str], per: Mapping[str, float]
) -> tuple[Encoder, dict[str, float]]:
    """The encoder and the steps that a chapter's `transform` and `per` ask for."""
    shaped = cohort.find("transform", transform, numbers=True)
    shapes = dict(zip(shaped, transform.values(), strict=True))
    steps = dict(zip(cohort.find("per", per, numbers=True), per.values(), strict=True))
    logs = log_shifts([name for name in shapes if shapes[name] == "log"], cohort.X)
    return Encoder(logs, [name for name in shapes if shapes[name] == "spline"]), steps


def by_term(terms: Sequence[str], per: Mapping[str, float]) -> dict[str, Contrast]:
    return {
        term: Contrast(term, "step", per.get(term, 1) * unit, per.get(term, 1))
        for term, unit in zip(terms, np.eye(len(terms)), strict=True)
    }


def by_predictor(encoder: Encoder, cohort: Cohort, per: Mapping[str, float]) -> dict[str, Contrast]:
    units, owners = np.diag(1 / encoder.scale_), np.array(encoder.owners_)
    return {
        key: contrast
        for rule in encoder.rules_
        for key, contrast in _of_predictor(rule, units[owners == rule.name], cohort, per)
    }


def default_step(column: pd.Series) -> float:
    """A power of ten near the column's spread, so that its hazard ratio does not print as 1.00."""
    known = column.dropna().to_numpy(float)
    spread = tamed(known).std(ddof=1) if len(known) > 1 else 0.0
    if not spread > 0 or 0.1 <= spread < 10 or (spread < 1 and (known == known.round()).all()):
        return 1.0
    return 10.0 ** np.floor(np.log10(spread))


def _of_predictor(
    rule: Number | Category, units: np.ndarray, cohort: Cohort, per: Mapping[str, float]
) -> Iterator[tuple[str, Contrast]]:
    name, column = rule.name, cohort.X[rule.name]

    def between(low: float, high: float) -> np.ndarray:
        return np.diff(rule.encode(pd.Series([low, high])), axis=0)[0] @ units

    if isinstance(rule, Category) and rule.ordinal:
        yield name, Contrast(name, "step", per.get(name, 1) * units[0], per.get(name, 1))
    elif isinstance(rule, Category):
        for term, level, unit in zip(rule.terms, rule.levels[1:], units, strict=True):
            yield term, Contrast(name, "levels", unit, level, rule.levels[0])
    elif column.nunique() == 2:
        versus, value = levels(cohort, name).categories
        yield name, Contrast(name, "levels", between(column.min(), column.max()), value, versus)
    elif rule.knots:
        low, high = column.quantile([0.25, 0.75])
        if low == high:
            low, high = column.quantile([0.05, 0.95])
        yield name, Contrast(name, "spline", between(low, high), high, low)
    elif rule.log_shift is not None:
        yield name, Contrast(name, "doubling", np.log(2) * units[0], rule.log_shift)
    else:
        step = per.get(name) or default_step(column)
        yield name, Contrast(name, "step", step * units[0], step)
