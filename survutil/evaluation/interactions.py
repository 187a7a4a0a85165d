"""A group's hazard ratio within subgroups, and whether it differs between them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from survutil.data.cohort import Cohort
from survutil.errors import FitError, InputError
from survutil.evaluation.contrasts import by_predictor
from survutil.evaluation.cox_checks import SIGNIFICANCE
from survutil.evaluation.groups import FEW_VALUES, levels
from survutil.evaluation.joint_tests import NO_TEST, JointTest, joint_test
from survutil.evaluation.ratio_tables import completed_terms, ratio_cells
from survutil.evaluation.tables import EstimateTable
from survutil.models.cox import Cox
from survutil.models.linear_fit import LinearFit
from survutil.models.terms import stratum_codes


class SubgroupEffects(EstimateTable):
    _metadata = ["tests", "differing", "level", "group", "overall", "cohort"]  # noqa: RUF012


def subgroup_effects(
    model: Cox, cohort: Cohort, group: str, subgroups: Sequence[str]
) -> SubgroupEffects:
    """The adjusted `ratio` of each level of `group` against its first, within each subgroup.

    `model` is a `Cox` fitted to `cohort`, and `group` one of its predictors. For each column in
    `subgroups`, divided by `levels`, the model gains that column and its interaction with the
    group. Rows with no value of the column form a subgroup that is neither shown nor tested.

    The index is (column, subgroup, level). `tests` has each column's test of interaction, and
    `differing` names those with a p-value under `level`, which allows for their number. `overall`
    has the model's own `ratio` for each level.

    >>> table = su.subgroup_effects(su.Cox().fit(rossi.X, rossi.y), rossi, "fin", ["age"])
    >>> list(table.index), table.differing
    ([('age', 'up to 23', '1'), ('age', 'over 23', '1')], [])
    """
    if group in subgroups:
        raise InputError(f"`subgroups` names {group!r}, which is the group itself.")
    arms, copies = levels(cohort, group).remove_unused_categories(), completed_terms(model)
    compared = list(arms.categories[1:])
    rows: dict[Any, dict[str, Any]] = {}
    tests = {}
    for name in subgroups:
        split = levels(cohort, name).remove_unused_categories()
        fit = _fit(model, cohort, copies, arms, split, _replaced(cohort, group, name))
        cells = [(name, each, level) for each in split.categories for level in compared]
        units = np.eye(len(cells), len(cells) if fit is None else len(fit.coef_))
        informed = _with_events(cohort, split, arms)
        for cell, unit, known in zip(cells, units, informed.ravel(), strict=True):
            rows[cell] = ratio_cells("ratio", fit if known else None, unit)
        tests[name] = _interaction(fit, informed)
    level = SIGNIFICANCE / max(len(tests), 1)
    differing = [name for name, test in tests.items() if test.p < level]
    known = {"tests": tests, "differing": differing, "level": level, "group": group}
    overall = {
        each.value: ratio_cells("ratio", model.learner_, each.weights)
        for each in by_predictor(model.encoder_, cohort, {}).values()
        if (each.predictor, each.versus) == (group, arms.categories[0])
    }
    return SubgroupEffects.of(
        rows, None, **known, overall=EstimateTable.of(overall, "level"), cohort=cohort
    )


def _with_events(cohort: Cohort, split: pd.Categorical, arms: pd.Categorical) -> np.ndarray:
    """Whether either side of each comparison has an event, shape (subgroups, later levels).

    If neither has, the penalty alone would set the ratio.
    """
    seen = np.zeros((len(split.categories), len(arms.categories)), bool)
    events = cohort.y["event"] & (split.codes >= 0) & (arms.codes >= 0)
    seen[split.codes[events], arms.codes[events]] = True
    return seen[:, 1:] | seen[:, :1]


def _replaced(cohort: Cohort, group: str, name: str) -> list[str]:
    """The predictors whose own terms the subgroups' terms make redundant."""
    column = cohort.X.get(name)
    if column is not None and (column.dtype == "category" or column.nunique() <= FEW_VALUES):
        return [group, name]
    return [group]


def _fit(
    model: Cox,
    cohort: Cohort,
    copies: Sequence[np.ndarray],
    arms: pd.Categorical,
    split: pd.Categorical,
    replaced: Sequence[str],
) -> LinearFit | None:
    """The first terms are the group's levels within each subgroup in turn."""
    codes = np.where(split.codes < 0, len(split.categories), split.codes)
    within = codes[:, None] == np.unique(codes)
    treated = arms.codes[:, None] == np.arange(1, len(arms.categories))
    crossed = (within[:, :, None] & treated[:, None, :]).reshape(cohort.n, -1)
    kept = ~np.isin(model.encoder_.owners_, replaced)
    designs = [np.hstack([crossed, within[:, 1:], Z[:, kept]]) for Z in copies]
    try:
        return model.pooled(designs, cohort.y, stratum_codes(model.strata_, cohort.X))
    except FitError:
        return None


def _interaction(fit: LinearFit | None, informed: np.ndarray) -> JointTest:
    """Test that each level's ratio is the same in every subgroup where it has one."""
    if fit is None:
        return NO_TEST
    units = np.eye(len(fit.coef_))
    contrasts, compared = [], informed.shape[1]
    for level in range(compared):
        terms = np.flatnonzero(informed[:, level]) * compared + level
        contrasts.append(np.diff(units[terms[fit.estimable_[terms]]], axis=0))
    return joint_test(fit, np.vstack(contrasts))
