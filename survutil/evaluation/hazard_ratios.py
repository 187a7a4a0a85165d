"""A Cox model's hazard ratios, from our own fit or from lifelines'."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
from sklearn.base import clone

from survutil.data.cohort import Cohort
from survutil.errors import FitError
from survutil.evaluation.contrasts import Contrast, by_predictor, by_term
from survutil.evaluation.cox_statistics import CoxStatistics, cox_statistics
from survutil.evaluation.intervals import Estimate
from survutil.evaluation.joint_tests import JointTest, joint_test
from survutil.evaluation.tables import EstimateTable
from survutil.models.conditioning import wild
from survutil.models.cox import Cox
from survutil.models.encoding import Encoder
from survutil.models.hazard import NoEffects
from survutil.models.terms import Number

# A value decides a fit if leaving it out moves the estimate by this many standard errors, or
# multiplies the standard error by this much.
DECISIVE_SHIFT, DECISIVE_WIDENING = 2.0, 3.0
# A value that adds this much to a log hazard is named even if the estimate does not depend on it.
ABSURD = 20.0


class Fitting(NamedTuple):
    """How a fit departs from a plain one. `patients` is 0 unless the errors are clustered."""

    imputations: int = 0
    incomplete: int = 0
    patients: int = 0
    penalised: bool = False
    competing: Literal["none", "plain", "penalised", "flat"] = "none"


class DecidingValue(NamedTuple):
    """A predictor's wildest value, and its hazard ratio without the rows that hold wild ones.

    If it does not `sway` the ratio, it gives its own row an absurd hazard.
    """

    predictor: str
    value: float
    alone: bool
    sways: bool
    without: Estimate


class HazardRatios(EstimateTable):
    _metadata = ["fit", "fitting", "contrasts", "cohort", "deciding", "complete", "model"]  # noqa: RUF012

    def spline_tests(self) -> dict[str, JointTest]:
        """For each spline, one test of all its terms."""
        names = [each.predictor for each in self.contrasts.values() if each.kind == "spline"]
        if not names:
            return {}
        owners = self.model.encoder_.owners_
        units = np.eye(len(owners))
        return {
            name: joint_test(self.model.learner_, units[np.isin(owners, name)]) for name in names
        }


def hazard_ratios(
    model: Any, cohort: Cohort | None = None, per: Mapping[str, float] | None = None
) -> HazardRatios:
    """The hazard ratios of a fitted `Cox`, or of lifelines' `CoxPHFitter`, as a DataFrame.

    The columns are `ratio` with `.low` and `.high` (its 95% interval), `log_ratio`, `se`, `p`, and
    `raises` and `lowers`, which say whether the interval excludes 1. `separated` marks a ratio that
    only Firth's penalty keeps finite. `reason` says why there is none: "constant" or "redundant".

    Without `cohort` there is a row for one unit of each term. Given the cohort that the model was
    fitted to, a number is quoted `per` a step that suits its spread, a logarithm per doubling, a
    spline between the quartiles, and a number with two values as one against the other.

    The attribute `fit` holds the coefficients, tests and concordance. For our `Cox` and its cohort,
    `deciding` lists wild values that decide a ratio, and where there are gaps `complete` is the
    table for the complete cases, or None if they cannot support the model.

    >>> from lifelines import CoxPHFitter
    >>> cox = CoxPHFitter().fit(rossi.frame(), "time", "event")
    >>> su.number(su.hazard_ratios(cox).estimates("ratio")["fin"])
    '0.68 (0.47 to 1.00)'
    """
    per = per or {}
    table = _table(model, cohort, cohort, per)
    if isinstance(model, Cox) and cohort is not None:
        table.deciding = list(_deciding_values(model, cohort, table, per))
        if model.encoder_.incomplete_:
            known = cohort.X[list(dict.fromkeys(model.encoder_.owners_))].notna().all(axis=1)
            table.complete = _refitted(model, cohort, known.to_numpy(), per)
    return table


def _table(
    model: Any, fitted_to: Cohort | None, cohort: Cohort | None, per: Mapping[str, float]
) -> HazardRatios:
    """The comparisons are those that suit `cohort`, of which `fitted_to` may be a part."""
    fit, ours = cox_statistics(model, fitted_to), isinstance(model, Cox)
    contrasts = by_term(list(fit.coef.index), per)
    if cohort is not None:
        encoder = model.encoder_ if ours else Encoder().fit(cohort.X)
        if encoder.terms_ == list(contrasts):
            contrasts = by_predictor(encoder, cohort, per)
    if unknown := set(per) - {contrast.predictor for contrast in contrasts.values()}:
        raise ValueError(f"`per` names {min(unknown)!r}, which has no hazard ratio.")
    rows = {key: _row(model, fit, contrast) for key, contrast in contrasts.items()}
    fitting = _fitting(model) if ours else Fitting()
    found = {"fit": fit, "fitting": fitting, "contrasts": contrasts, "cohort": cohort}
    return HazardRatios.of(rows, "term", **found, deciding=[], complete=None, model=model)


def _row(model: Any, fit: CoxStatistics, contrast: Contrast) -> dict[str, Any]:
    effect, used, reason = fit.effect(contrast.weights), contrast.weights != 0, ""
    if np.isnan(effect.value):
        reason = "constant" if model.learner_.constant_[used].all() else "redundant"
    with np.errstate(over="ignore"):
        ratio = Estimate(effect.value, effect.low, effect.high).exp()
    return {
        "ratio": ratio,
        "log_ratio": effect.value,
        "se": effect.se,
        "p": effect.p,
        "raises": effect.low > 0,
        "lowers": effect.high < 0,
        "separated": isinstance(model, Cox)
        and not reason
        and model.learner_.separated_[used].any(),
        "reason": reason,
    }


def _fitting(model: Cox) -> Fitting:
    copies, groups, other = len(model.learner_.fits_), model.groups_, model.causes_[-1].learner
    competing: Literal["none", "plain", "penalised", "flat"] = "none"
    if isinstance(other, NoEffects):
        competing = "flat"
    elif len(model.causes_) > 1:
        competing = "penalised" if other.penalised_ else "plain"
    return Fitting(
        imputations=copies if copies > 1 else 0,
        incomplete=model.encoder_.incomplete_,
        patients=0 if groups is None else len(np.unique(groups)),
        penalised=model.learner_.penalised_,
        competing=competing,
    )


def _refitted(
    model: Cox, cohort: Cohort, rows: np.ndarray, per: Mapping[str, float]
) -> HazardRatios | None:
    part = cohort.take(rows)
    if not part.events:
        return None
    try:
        refit = clone(model).fit(part.X, part.y, part.groups, part.entry)
        table = _table(refit, part, cohort, per)
    except FitError:
        return None
    # With no more events than coefficients, an interval means nothing.
    return table if part.events > len(table.fit.coef) else None


def _deciding_values(
    model: Cox, cohort: Cohort, table: HazardRatios, per: Mapping[str, float]
) -> Iterator[DecidingValue]:
    """Refit without each number's wild values. A residual misses them: the fit bends to them."""
    for rule in model.encoder_.rules_:
        if not isinstance(rule, Number):
            continue
        column = cohort.X[rule.name]
        terms = rule.encode(column)
        far = wild(terms[:, 0])
        if not far.any() or (rest := _refitted(model, cohort, ~far, per)) is None:
            continue
        before, after = table.loc[rule.name], rest.loc[rule.name]
        moved = abs(after["log_ratio"] - before["log_ratio"]) > DECISIVE_SHIFT * after["se"]
        sways = bool(moved or after["se"] > DECISIVE_WIDENING * before["se"])
        coef = (model.learner_.coef_ / model.encoder_.scale_)[
            np.isin(model.encoder_.owners_, rule.name)
        ]
        if sways or np.abs((terms[far] - np.nanmedian(terms, axis=0)) @ coef).max() > ABSURD:
            values = column[far].to_numpy()
            wildest = float(values[np.abs(values - column.median()).argmax()])
            without = rest.estimates("ratio")[rule.name]
            yield DecidingValue(rule.name, wildest, len(set(values)) == 1, sways, without)
