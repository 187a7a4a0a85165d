"""The patients whose risk rests on Firth's penalty."""

from typing import Any

import numpy as np

from survutil.data.cohort import Cohort
from survutil.models.cox import Cox
from survutil.models.hazard import NoEffects
from survutil.models.terms import Category, Number


def penalised_values(model: Cox, cohort: Cohort) -> dict[str, list[Any] | None]:
    """The levels of each predictor whose effect would be infinite; None stands for any value."""
    fits = [cause.learner for cause in model.causes_ if not isinstance(cause.learner, NoEffects)]
    separated, marked = np.any([fit.separated_ for fit in fits], axis=0), {}
    for rule in model.encoder_.rules_:
        own = separated[np.array(model.encoder_.owners_) == rule.name]
        if own.any():
            marked[rule.name] = _standing_apart(rule, own, cohort)
    return marked


def _standing_apart(rule: Number | Category, own: np.ndarray, cohort: Cohort) -> list[Any] | None:
    """Those whose effect is infinite against the predictor's commonest value."""
    if isinstance(rule, Category):
        runs_off = np.append(False, own)
        apart = runs_off != runs_off[rule.levels.index(rule.fill)]
        return [level for level, each in zip(rule.levels, apart, strict=True) if each]
    values = cohort.X[rule.name].value_counts()
    return [float(values.index[1])] if len(values) == 2 else None
