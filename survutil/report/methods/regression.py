"""Methods for regression: the Cox model, its checks, and what is derived from it."""

from collections.abc import Iterator

from survutil.data.cohort import Cohort
from survutil.evaluation.cox_checks import Linearity, ProportionalHazards
from survutil.evaluation.group_outcomes import changes
from survutil.evaluation.hazard_ratios import HazardRatios
from survutil.evaluation.interactions import SubgroupEffects
from survutil.evaluation.ratio_tables import RatioTable
from survutil.evaluation.spline_curves import SplineCurves
from survutil.models.cox import Cox
from survutil.models.linear import Lasso
from survutil.models.terms import Number
from survutil.report.methods.forms import Method, gap, in_abstract, method, methods
from survutil.report.names import spoken
from survutil.report.wording import listed, rounded


@methods.register
def _hazard_ratios(ratios: HazardRatios) -> Iterator[Method]:
    cohort, fitting = ratios.cohort, ratios.fitting
    if cohort and cohort.with_gaps is not None:
        return
    kind = "Cause-specific hazard" if cohort and cohort.y["competing"].any() else "Hazard"
    text = f"{kind} ratios were estimated by Cox regression."
    yield in_abstract(method("regression", text, "cox1972"))
    if cohort is None or not isinstance(ratios.model, Cox):
        return
    yield method("regression", f"Ties were handled by {ratios.model.ties.title()}'s method.")
    yield from term_methods(ratios.model, cohort)
    if changing := [name for name in cohort.predictors if changes(cohort, cohort.X[name])]:
        yield method(
            "regression",
            f"The model was time-dependent in {spoken(cohort, changing)}: follow-up was split "
            "into intervals, each with the values then in force.",
        )
    if fitting.patients:
        yield method("regression", "Standard errors were robust, and clustered on the patient.")
    if fitting.penalised:
        text = "Because a coefficient would have been infinite, the model had Firth's penalty."
        yield method("regression", text, "heinze2001")
    if fitting.imputations:
        yield method(
            "missing",
            f"Missing values were assumed to be missing at random, and were imputed "
            f"{fitting.imputations} times from the other predictors and the outcome, by a method "
            "compatible with the Cox model.",
            "bartlett2015",
        )
        yield method("missing", "The estimates were pooled by Rubin's rules.")
    if ratios.complete is not None:
        yield method("missing", "The complete cases were analysed as a sensitivity analysis.")


def term_methods(model: Cox | Lasso, cohort: Cohort) -> Iterator[Method]:
    """A fitted model's strata, and the form in which each number entered it."""
    numbers = [rule for rule in model.encoder_.rules_ if isinstance(rule, Number)]
    if model.strata:
        strata = spoken(cohort, model.strata)
        yield method("regression", f"The model was stratified by {strata}.")
    forms = {spoken(cohort, rule.name): _form(rule) for rule in numbers}
    if bent := [f"{name} as {form}" for name, form in forms.items() if form]:
        yield method("regression", f"We entered {listed(bent)}.")
    if not all(forms.values()):
        text = f"{'Other numerical' if bent else 'Numerical'} predictors entered as linear terms."
        yield method("regression", text)


def _form(rule: Number) -> str:
    scale = f"log(x + {rule.log_shift:g})" if rule.log_shift else "its logarithm"
    if len(rule.knots):
        spline = f"a restricted cubic spline with {len(rule.knots)} knots"
        return spline if rule.log_shift is None else f"{spline} in {scale}"
    return "" if rule.log_shift is None else scale


@methods.register
def _ratio_table(table: RatioTable) -> Iterator[Method]:
    if table.empty:
        return
    if table.kind == "subdistribution":
        text = "Subdistribution hazard ratios were estimated by Fine and Gray's model."
        yield in_abstract(method("regression", text, "fine1999"))
        text = "Its weights came from the chance of being followed in the whole cohort."
        if table.censored_by:
            text = (
                f"Censoring depended on {spoken(table.cohort, table.censored_by)}, so its weights "
                "were estimated within groups that were followed alike."
            )
        yield method("regression", text)
    elif table.kind == "competing":
        yield method("regression", f"The same Cox model was fitted for {table.cohort.event_name}.")
    else:
        if len(table.tests["adjusted"]) > 1:
            yield method(
                "regression",
                "Unadjusted ratios came from models with one predictor each, and adjusted ratios "
                "from one model with them all.",
            )
        text = "Each predictor was tested as a whole by Wald's test"
        if table["adjusted.separated"].any() or table["crude.separated"].any():
            text += " or, where its ratio was penalised, by the likelihood ratio"
        yield method("regression", f"{text}.")


@methods.register
def _spline_curves(found: SplineCurves) -> Iterator[Method]:
    if found.curves:
        text = "The non-linear terms of each spline were tested together by Wald's test."
        yield method("regression", text)


@methods.register
def _subgroup_effects(table: SubgroupEffects) -> Iterator[Method]:
    yield method(
        "subgroups",
        f"The hazard ratio for {spoken(table.cohort, table.group)} was estimated within subgroups "
        f"of {spoken(table.cohort, table.tests)}, by adding each interaction in turn to the "
        f"adjusted model and testing it at the {rounded(table.level)} level.",
    )
    yield gap("subgroups", "Say whether the subgroups were chosen before the data were seen.")


@methods.register
def _proportional_hazards(check: ProportionalHazards) -> Iterator[Method]:
    text = "Proportional hazards were checked by score tests on the Schoenfeld residuals."
    yield method("checks", text, "grambsch1994")
    yield _level(check.level)


@methods.register
def _linearity(check: Linearity) -> Iterator[Method]:
    if check.by_predictor:
        text = (
            "Linearity was checked by testing each linear term against a restricted cubic spline."
        )
        yield method("checks", text)
        yield _level(check.level)


def _level(level: float) -> Method:
    text = f"With Bonferroni's correction, these checks had a threshold of p < {rounded(level)}."
    return method("thresholds", text)
