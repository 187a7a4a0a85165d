"""A Cox model's hazard ratios."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from survutil.evaluation.contrasts import Contrast
from survutil.evaluation.cox_statistics import CoxStatistics
from survutil.evaluation.hazard_ratios import HazardRatios
from survutil.evaluation.intervals import Estimate
from survutil.evaluation.joint_tests import JointTest
from survutil.evaluation.tables import EstimateTable
from survutil.report import plots, privacy
from survutil.report.asides import Advice
from survutil.report.exhibits import Exhibit, Table
from survutil.report.names import level_words, phrase, was
from survutil.report.style import figure_of, styled
from survutil.report.views.forms import exhibits, recorded, sentences
from survutil.report.wording import count, exact, listed, number, p_cell, p_value, rounded

PENALISED = "† Finite only by Firth's penalty, with a profile likelihood interval."
REASONS = {
    "constant": "the patients who were at risk together never differed in it",
    "redundant": "the other predictors determined it, so their effects could not be told apart",
    "infinite": "the ratio would have been zero or infinite, and this model has no penalty",
}
COMPETING = {
    "flat": "The competing events were too few for a model of their own, so their hazard was taken "
    "to be the same for everyone.",
    "penalised": "The model of the competing event would have had an infinite coefficient, so it "
    "took Firth's penalty.",
}


@styled
def plot_hazard_ratios(ratios: HazardRatios) -> Figure:
    """A forest plot of the table from `hazard_ratios`, on a log scale.

    >>> ratios = su.hazard_ratios(su.Cox().fit(rossi.X, rossi.y), rossi)
    >>> len(su.plot_hazard_ratios(ratios).axes[0].get_yticks())
    7
    """
    x = "Hazard ratio (log scale)"
    return figure_of(plots.intervals(labelled_ratios(ratios), x, null=1, log=True, width=4.5))


def labelled_ratios(ratios: HazardRatios) -> dict[str, Estimate]:
    """Each ratio under the words that say what it compares, and whether it is penalised."""
    return {_marked(ratios, key): ratio for key, ratio in ratios.estimates("ratio").items()}


def clear_ratios(ratios: HazardRatios) -> list[str]:
    """The words for each ratio whose interval excludes 1."""
    return [
        contrast_label(ratios, key) for key in ratios.index[ratios["raises"] | ratios["lowers"]]
    ]


@exhibits.register
def _exhibits(ratios: HazardRatios, caption: str) -> Iterator[Exhibit]:
    columns = {
        "Hazard ratio (95% interval)": _ratio_cells(ratios),
        "Log ratio": ratios["log_ratio"].apply(number, digits=3),
        "Standard error": ratios["se"].apply(number, digits=3),
        "p": ratios["p"].map(p_cell),
    }
    lead, fitting = caption or "Hazard ratios, each adjusted for the others.", ratios.fitting
    rows, _ = _size(ratios)
    notes = [lead, f"The fit had {count(rows)} rows." if rows else "The fit used complete rows."]
    if fitting.imputations:
        notes.append(
            f"Missing values were imputed {fitting.imputations} times, and the fits pooled."
        )
    if ratios.complete is not None:
        columns["Complete cases only"] = _ratio_cells(ratios.complete)
        notes.append(_complete_note(ratios))
    if fitting.patients:
        patients = f"the {count(fitting.patients)} patients" if rows else "the patients"
        notes.append(f"Standard errors are clustered on {patients}.")
    if any(each is not None and each["separated"].any() for each in (ratios, ratios.complete)):
        notes.append(PENALISED)
    frame = (
        pd.DataFrame(columns)
        .rename(lambda key: contrast_label(ratios, key))
        .rename_axis("Predictor")
    )
    yield Table(frame, " ".join(notes), digits=2)


@sentences.register
def _sentences(ratios: HazardRatios) -> Iterator[str]:
    hazard = f"hazard of {ratios.cohort.event_name}" if ratios.cohort else "hazard"
    raising, lowering = ratios.marked("raises"), ratios.marked("lowers")
    yield from directions(ratios, hazard, raising, lowering, ratios.spline_tests())
    if not clear_ratios(ratios) and ratios["se"].notna().any():
        yield "Every interval included 1."
    for reason, words in REASONS.items():
        keys = ratios.index[ratios["reason"] == reason]
        if unknown := [contrast_label(ratios, key) for key in keys]:
            yield f"There was no estimate for {listed(unknown)}. In each case {words}."
    yield from fit_cautions(ratios)
    if ratios.fitting.competing in COMPETING:
        yield COMPETING[ratios.fitting.competing]
    if ratios.cohort and ratios.fitting.incomplete and ratios.complete is None:
        yield "The complete cases had too few events for a model to set beside this one."


def directions(
    ratios: EstimateTable,
    measure: str,
    raising: list[str],
    lowering: list[str],
    tests: Mapping[str, JointTest],
    opening: str = "The",
) -> Iterator[str]:
    """Where a measure is clearly higher and lower. The table has `contrasts` and a `cohort`.

    A spline's ratio compares two of its many values, so its whole test in `tests` must agree.
    """
    subject, contrasts = f"{opening} {measure}", ratios.contrasts
    splines = [key for key in (*raising, *lowering) if contrasts[key].kind == "spline"]
    unclear = [key for key in splines if tests[contrasts[key].predictor].unclear]
    for keys, direction in ((raising, "higher"), (lowering, "lower")):
        for position, causes in enumerate(_causes(ratios, [k for k in keys if k not in unclear])):
            yield f"{subject} was {'also ' if position else ''}clearly {direction} {causes}."
            subject = "It"
    for name in (contrasts[key].predictor for key in unclear):
        yield (
            f"Taken as a whole, {phrase(ratios.cohort, name).noun} had no clear link with the "
            f"{measure} ({p_value(tests[name].p)}), though the interval for its quartiles "
            "excluded 1."
        )


def fit_cautions(ratios: HazardRatios) -> Iterator[str]:
    """What a reader must know before relying on the model: its penalty, and wild values."""
    if ratios.fitting.penalised:
        separated = listed(contrast_label(ratios, key) for key in ratios.marked("separated"))
        yield (
            f"An ordinary fit would have given a hazard ratio of zero or infinity for "
            f"{separated}, as it does where a group has no events. The model therefore took "
            "Firth's penalty, and the size of such a ratio is very uncertain."
        )
    for predictor, value, alone, sways, without in ratios.deciding:
        name, ratio = phrase(ratios.cohort, predictor).noun, ratios.estimates("ratio")[predictor]
        found = f"The value {exact(value)} of {name} lay far from the rest"
        if privacy.is_rare_code(ratios.cohort, predictor, value):
            found = f"{name} had a value, too rare to name, that lay far from the rest"
        elif not alone:
            found = f"A few values of {name} lay far from the rest. The furthest was {exact(value)}"
        harm = "That decided the fit" if sways else "The model gave such a row an absurd hazard"
        yield (
            f"{found}. {harm}. The hazard ratio was {number(ratio)} with such rows and "
            f"{number(without)} without them."
        )
        yield Advice("Look for a typing error, or a code for a missing value.")


@recorded.register
def _recorded(ratios: HazardRatios) -> dict[str, Any]:
    clear = {
        way: [contrast_label(ratios, key) for key in ratios.marked(way)]
        for way in ("raises", "lowers")
    }
    own: dict[str, Any] = {"hr": ratios.estimates("ratio"), **clear}
    own["not_estimable"] = _not_estimable(ratios)
    own["penalised"] = [contrast_label(ratios, key) for key in ratios.marked("separated")]
    own["wild"] = [_name(ratios, each.predictor) for each in ratios.deciding]
    own["n"], own["events"] = _size(ratios)
    return recorded(ratios.fit) | own | {"imputations": ratios.fitting.imputations}


@recorded.register
def _statistics_recorded(fit: CoxStatistics) -> dict[str, Any]:
    names = ("n", "events", "coef", "se", "z", "p", "test", "concordance", "concordance_se")
    return {name: getattr(fit, name) for name in names}


def _ratio_cells(ratios: HazardRatios) -> pd.Series:
    cells = pd.Series(ratios.estimates("ratio")).apply(number, null=1)
    return cells.mask(ratios["separated"], cells + " †")


def _size(ratios: HazardRatios) -> tuple[int | None, int | None]:
    size = ratios.fit.n, ratios.fit.events
    return privacy.fit_size(ratios.cohort, *size) if ratios.cohort else size


def _complete_note(ratios: HazardRatios) -> str:
    rows, _ = _size(ratios.complete)
    return f"The last column uses only the {f'{count(rows)} ' if rows else ''}complete rows."


def _marked(ratios: HazardRatios, key: str) -> str:
    label = contrast_label(ratios, key)
    return f"{label} (penalised)" if ratios.loc[key, "separated"] else label


def _not_estimable(ratios: HazardRatios) -> list[str]:
    return [contrast_label(ratios, key) for key in ratios.index[ratios["se"].isna()]]


def _name(ratios: EstimateTable, predictor: str) -> str:
    return ratios.cohort.label(predictor) if ratios.cohort else predictor


def contrast_label(ratios: EstimateTable, key: str) -> str:
    predictor, kind, _, value, versus = ratios.contrasts[key]
    name = _name(ratios, predictor)
    if kind == "levels":
        return f"{name}: {value} vs {versus}"
    if kind == "spline":
        return f"{name}, spline: {rounded(value)} vs {rounded(versus)}"
    if kind == "doubling":
        return f"{name} + 1, per doubling" if value else f"{name}, per doubling"
    return name if value == 1 else f"{name}, per {value:g}"


def _causes(ratios: EstimateTable, keys: list[str]) -> list[str]:
    """Endings for up to two sentences: what a patient has more of, and then each comparison."""
    contrasts: list[Contrast] = [ratios.contrasts[key] for key in keys]
    having, rising, comparisons = [], [], []
    for predictor in dict.fromkeys(each.predictor for each in contrasts):
        own = [each for each in contrasts if each.predictor == predictor]
        noun, more = phrase(ratios.cohort, predictor)
        category = ratios.cohort is None or predictor in ratios.cohort.categorical
        if (own[0].value, own[0].versus) == ("yes", "no") and len(own) == 1:
            having.append(more or noun)
        elif own[0].kind == "spline":
            comparisons.append(f"at a value of {_compared_values(ratios, own)} for {noun}")
        elif own[0].kind == "levels" and (category or not more):
            comparisons.append(f"when {noun} {was(noun)} {_compared_values(ratios, own)}")
        elif more:
            having.append(more)
        else:
            rising.append(noun)
    amounts = [f"with {listed(having)}"] if having else []
    if rising:
        amounts.append(f"at higher values of {listed(rising)}")
    return [", and ".join(each) for each in (amounts, comparisons) if each]


def _compared_values(ratios: EstimateTable, contrasts: list[Contrast]) -> str:
    predictor, kind, _, _, reference = contrasts[0]
    *values, versus = (
        rounded(value) if kind == "spline" else level_words(ratios.cohort, predictor, value)
        for value in [*(each.value for each in contrasts), reference]
    )
    return f"{listed(values, 'or')} rather than {versus}"
