"""How the hazard changes along each number that enters a Cox model as a spline."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from survutil.data.cohort import Cohort
from survutil.evaluation.cox_checks import SIGNIFICANCE
from survutil.evaluation.joint_tests import JointTest, joint_test
from survutil.models.cox import Cox
from survutil.models.terms import Number

POINTS = 60
TAIL = 0.025


@dataclass(frozen=True)
class SplineCurves:
    curves: dict[str, pd.DataFrame]
    references: dict[str, float]
    bends: dict[str, JointTest]
    bent: list[str]
    cohort: Cohort


def spline_curves(model: Cox, cohort: Cohort) -> SplineCurves:
    """The adjusted hazard ratio along each spline of a `Cox` that was fitted to `cohort`.

    Each of `curves` is indexed by the predictor's values, over the middle 95% of them, and has
    the `ratio` against its median, with `low` and `high` limits. `references` has the medians,
    and `bends` Wald's tests that a straight line would do; `bent` names those that it would not.

    >>> cox = su.Cox(encoder=su.Encoder(splines=["age"])).fit(rossi.X, rossi.y)
    >>> su.spline_curves(cox, rossi).references
    {'age': 23.0}
    """
    curves, references, bends, encoder = {}, {}, {}, model.encoder_
    for rule in encoder.rules_:
        if not (isinstance(rule, Number) and rule.knots):
            continue
        column = cohort.X[rule.name].dropna()
        tail = min(max(TAIL, cohort.min_cell / len(column)), 0.25)
        values = np.linspace(column.quantile(tail), column.quantile(1 - tail), POINTS)
        references[rule.name] = middle = float(column.median())
        curves[rule.name] = ratios_along(model, rule, np.union1d(values, middle), middle)
        units = np.eye(len(encoder.terms_))[np.isin(encoder.owners_, rule.name)]
        bends[rule.name] = joint_test(model.learner_, units[1:])
    bent = [name for name, test in bends.items() if test.p < SIGNIFICANCE]
    return SplineCurves(curves, references, bends, bent, cohort)


def ratios_along(model: Cox, rule: Number, values: np.ndarray, reference: float) -> pd.DataFrame:
    """The hazard ratio at each of a number's `values` against `reference`, with its limits."""
    encoder = model.encoder_
    units = np.diag(1 / encoder.scale_)[np.isin(encoder.owners_, rule.name)]
    apart = (rule.encode(pd.Series(values)) - rule.encode(pd.Series([reference]))) @ units
    effects = [model.learner_.effect(each)[:3] if each.any() else (0, 0, 0) for each in apart]
    return pd.DataFrame(np.exp(effects), values, ["ratio", "low", "high"])
