"""Table 2: each predictor's ratio on its own, beside its ratio adjusted for the others."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from survutil.data.cohort import Cohort
from survutil.data.outcome import other_cause
from survutil.errors import FitError, InputError
from survutil.evaluation.censoring_groups import binned, followed_alike
from survutil.evaluation.contrasts import by_predictor
from survutil.evaluation.follow_up import FEWEST_IN_GROUP
from survutil.evaluation.intervals import Estimate
from survutil.evaluation.joint_tests import NO_TEST, joint_test
from survutil.evaluation.subdistribution import FineGrayFit, layers_of
from survutil.evaluation.tables import EstimateTable
from survutil.models.cox import Cox
from survutil.models.hazard import NoEffects
from survutil.models.linear_fit import LinearFit, PooledFit
from survutil.models.terms import stratum_codes

Fitter = Callable[[Sequence[np.ndarray], np.ndarray], LinearFit]
SIDES = ("crude", "adjusted")
# A bias of this many standard errors leaves a 95% interval covering 94.3% of the time.
HARMLESS_SHIFT = 0.25


class RatioTable(EstimateTable):
    _metadata = ["kind", "contrasts", "tests", "terms", "model", "cohort", "censored_by"]  # noqa: RUF012

    def findings(self, side: str) -> dict[str, Any]:
        """The "crude" or "adjusted" coefficients, errors, ratios and tests."""
        return {**self.terms[side], "hr": self.estimates(side), "factor": self.tests[side]}

    def reason(self, key: str) -> str:
        """Why an adjusted ratio is unknown: "constant", "redundant" or, unpenalised, "infinite"."""
        cox = self.model.causes_[-1 if self.kind == "competing" else 0].learner
        used = self.contrasts[key].weights != 0
        if cox.estimable_[used].all():
            return "infinite"
        return "constant" if cox.constant_[used].all() else "redundant"


def ratio_table(
    model: Cox, cohort: Cohort, per: Mapping[str, float] | None = None, competing: bool = False
) -> RatioTable:
    """Table 2: the `crude` and `adjusted` hazard ratios of a `Cox` that was fitted to `cohort`.

    The rows are those of `hazard_ratios`. Each crude ratio comes from a model with that predictor
    alone and no strata, on the same patients and the same imputed values. `crude.separated` and
    `adjusted.separated` mark ratios that only Firth's penalty keeps finite.

    `tests["adjusted"][predictor]` is one test for a predictor however many terms it has, and
    `terms["adjusted"]` holds each term's `coef` and `se`; likewise for "crude". With `competing`
    the table is that of the competing event, and is empty if those are too few for a model.

    >>> table = su.ratio_table(su.Cox().fit(rossi.X, rossi.y), rossi)
    >>> su.number(table.estimates("crude")["fin"]), su.number(table.estimates("adjusted")["fin"])
    ('0.69 (0.48 to 1.00)', '0.68 (0.47 to 1.00)')
    """
    fit, kind = model.learner_, "competing" if competing else "hazard"
    if competing:
        cohort = replace(cohort, y=other_cause(cohort.y), event_name=cohort.competing_name)
        fit = model.causes_[-1].learner
        if len(model.causes_) < 2 or isinstance(fit, NoEffects):
            return RatioTable.of({}, "term", kind=kind, tests={}, terms={}, cohort=cohort)

    def fitter(copies: Sequence[np.ndarray], strata: np.ndarray) -> LinearFit:
        return model.pooled(copies, cohort.y, strata)

    return _table(kind, fit, fitter, model, cohort, per or {})


def fine_gray(model: Cox, cohort: Cohort, per: Mapping[str, float] | None = None) -> RatioTable:
    """`ratio_table` for Fine and Gray's model, whose ratios speak of cumulative incidence.

    It takes its terms, strata, clusters and imputed values from a `Cox` fitted to `cohort`. The
    coefficients and errors are those of R's `cmprsk::crr`, with Breslow's ties. It has no penalty,
    so a ratio that would be infinite is NaN. Delayed entry raises an `InputError`.

    If censoring clearly depends on some predictors, and that matters to a coefficient, groups that
    were followed alike get their own weights, as with `cengroup`. `censored_by` names them.

    >>> table = su.fine_gray(su.Cox().fit(rossi.X, rossi.y), rossi)
    >>> su.number(table.estimates("adjusted")["fin"])
    '0.68 (0.47 to 1.00)'
    """
    if cohort.entry is not None:
        raise InputError("Fine and Gray's weights need every patient to be followed from time 0.")
    completed, layers = completed_terms(model), stratum_codes(model.strata_, cohort.X)
    followed, censored_by = _unequal_censoring(cohort, completed[0], layers)

    def fitter(copies: Sequence[np.ndarray], strata: np.ndarray) -> LinearFit:
        given = layers_of(cohort.y, strata, followed), model.groups_
        fits: list[Any] = [FineGrayFit(copies[0], *given)]
        fits += [FineGrayFit(Z, *given, near=fits[0]) for Z in copies[1:]]
        return PooledFit(fits) if len(fits) > 1 else fits[0]

    table = _table("subdistribution", fitter(completed, layers), fitter, model, cohort, per or {})
    table.censored_by = censored_by
    return table


def _unequal_censoring(
    cohort: Cohort, Z: np.ndarray, strata: np.ndarray
) -> tuple[np.ndarray | None, list[str]]:
    """Each row's group of those followed alike, and the predictors that make the groups."""
    y, columns = cohort.y, {str(name): binned(column) for name, column in cohort.X.items()}
    groups, used = followed_alike(y, np.inf, columns, np.arange(cohort.n), FEWEST_IN_GROUP)
    if not used:
        return None, []
    followed = np.zeros(cohort.n, int)
    for code, group in enumerate(groups):
        followed[group.rows] = code
    plain = FineGrayFit(Z, layers_of(y, strata))
    grouped = FineGrayFit(Z, layers_of(y, strata, followed), near=plain)
    moved = np.abs(grouped.coef_ - plain.coef_) > HARMLESS_SHIFT * plain.se_
    return (followed, used) if moved[plain.estimable_].any() else (None, [])


def completed_terms(model: Cox) -> list[np.ndarray]:
    """The terms of the training rows: one matrix, or one for each imputation."""
    return [fit.terms() for fit in model.learner_.fits_]


def ratio_cells(name: str, fit: LinearFit | None, weights: np.ndarray) -> dict[str, Any]:
    """A contrast's ratio under `name`, and whether it is penalised."""
    effect = (np.nan,) * 3 if fit is None else fit.effect(weights)[:3]
    separated = fit is not None and np.isfinite(effect[0]) and weights[fit.separated_].any()
    with np.errstate(over="ignore"):
        return {name: Estimate(*effect).exp(), f"{name}.separated": bool(separated)}


def _table(
    kind: str,
    adjusted: LinearFit,
    fitter: Fitter,
    model: Cox,
    cohort: Cohort,
    per: Mapping[str, float],
) -> RatioTable:
    encoder, copies = model.encoder_, completed_terms(model)
    contrasts, units = by_predictor(encoder, cohort, per), np.eye(len(encoder.terms_))
    rows: dict[str, dict[str, Any]] = {key: {} for key in contrasts}
    tests: dict[str, dict[str, Any]] = {side: {} for side in SIDES}
    terms = {side: pd.DataFrame(np.nan, encoder.terms_, ["coef", "se"]) for side in SIDES}
    for name in dict.fromkeys(encoder.owners_):
        own = np.isin(encoder.owners_, name)
        differing = copies if cohort.X[name].isna().any() else copies[:1]
        crude = _alone(fitter, [Z[:, own] for Z in differing])
        for side, fit, used in (("crude", crude, own), ("adjusted", adjusted, slice(None))):
            for key in (key for key in contrasts if contrasts[key].predictor == name):
                rows[key] |= ratio_cells(side, fit, contrasts[key].weights[used])
            if fit is not None:
                # A test that left out a level with no estimate would not be of the whole predictor.
                whole = (fit.estimable_ | fit.constant_)[own[used]].all()
                tests[side][name] = joint_test(fit, units[own][:, used]) if whole else NO_TEST
                found = np.where(fit.estimable_, [fit.coef_, fit.se_], np.nan)
                terms[side].loc[own] = found.T[own[used]]
    known = {"contrasts": contrasts, "tests": tests, "terms": terms}
    return RatioTable.of(rows, "term", kind=kind, **known, model=model, cohort=cohort)


def _alone(fitter: Fitter, copies: Sequence[np.ndarray]) -> LinearFit | None:
    try:
        return fitter(copies, np.zeros(len(copies[0]), int))
    except FitError:
        return None
