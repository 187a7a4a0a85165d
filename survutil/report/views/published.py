"""A published model beside a cohort: its centres, the events it ignores, and its updates."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from survutil.data.cohort import Cohort
from survutil.evaluation.performance import suffix
from survutil.evaluation.published import PUBLISHED, CaseMix, Overstatement, Updates
from survutil.report import privacy
from survutil.report.asides import Advice
from survutil.report.exhibits import Exhibit, Table
from survutil.report.names import spoken
from survutil.report.ranges import fitted_range
from survutil.report.style import model_name
from survutil.report.views.forms import exhibits, recorded, sentences
from survutil.report.views.scores import alike, among, by_model, column, under_models, when
from survutil.report.wording import by_horizons, duration, listed, number, percent, rounded

UPDATE_WORDS = {
    PUBLISHED: "the published model",
    "new_baseline": "a new baseline",
    "new_slope": "a new slope",
    "refit": "a refit",
}


def gaps_filled(cohort: Cohort) -> str:
    """The share of rows with a gap, unless that and each predictor's gaps give a small count."""
    if (complete := privacy.complete_size(cohort)) is None:
        return "Gaps were filled in some rows, whose number is withheld to hide a small count."
    return f"Gaps were filled in {percent(1 - complete / cohort.n, 1)} of the rows."


@exhibits.register
def _case_mix_exhibits(table: CaseMix, caption: str) -> Iterator[Exhibit]:
    if table.empty:
        return
    frame = pd.DataFrame([_beside_centre(table, term) for term in table.index])
    usual = "The cohort's values beside the model's, in each column's own unit."
    yield Table(
        frame.set_index("Predictor").loc[:, lambda shown: shown.ne("–").any()],
        f"{caption or usual} A number has its median, and the middle 80% of its values or, if it "
        "has few, their range. A level has its share.",
    )


@sentences.register
def _case_mix_sentences(table: CaseMix) -> Iterator[str]:
    if far := table.marked("far"):
        names = spoken(table.cohort, far)
        yield f"The model's centre lay outside the usual values here for {names}."
        yield Advice("Check the unit and the coding first: if either is wrong, so is every risk.")
    elif table.empty or table.loc[table["value.low"].notna(), "centre"].isna().all():
        yield "The model gave no centre for any number, to set beside the values here."
        yield Advice("So only you can check the units.")
    else:
        yield "Each centre that the model gives for a number lay among the usual values here."


@recorded.register
def _case_mix_recorded(table: CaseMix) -> dict[str, Any]:
    return {"far": table.marked("far")}


@exhibits.register
def _overstatement_exhibits(table: Overstatement, caption: str) -> Iterator[Exhibit]:
    def cells(name: str, write: Any, **options: Any) -> list[str]:
        return [write(each, **options) for each in table.estimates(name).values()]

    rows = {
        "Mean predicted risk": cells("predicted", percent, digits=1),
        "Cumulative incidence": cells("observed", percent, digits=1),
        "1 − Kaplan-Meier": cells("kaplan_meier", percent, digits=1),
        "Observed / expected, by cumulative incidence": cells("ratio", number, null=1),
        "Observed / expected, by 1 − Kaplan-Meier": cells("ratio_ignoring", number, null=1),
    }
    times = [f"By {duration(each, table.scores.cohort.time_unit)}" for each in table.index]
    usual = "The predicted risk beside the observed, with and without competing events."
    frame = pd.DataFrame(rows, times).T.rename_axis("Measure")
    yield Table(frame, f"{caption or usual} Intervals are 95%.")


@sentences.register
def _overstatement_sentences(table: Overstatement) -> Iterator[str]:
    for horizon, row in table.iterrows():
        by = when(table.scores, horizon) + among(table.scores, horizon)
        yield (
            f"Ignoring competing events raised the risk{by} from {percent(row['observed'], 1)} to "
            f"{percent(row['kaplan_meier'], 1)}, and the model predicted "
            f"{percent(row['predicted'], 1)}."
        )
    if table["grouped"].any():
        yield (
            "Follow-up differed between kinds of patient, so the observed risks were averaged over "
            "groups that were followed alike, and can differ from the whole cohort's plain curve."
        )


@recorded.register
def _overstatement_recorded(table: Overstatement) -> dict[str, Any]:
    return {
        "kaplan_meier": table.estimates("kaplan_meier"),
        "from_ignoring": table["from_ignoring"],
        "observed_over_expected": table.estimates("ratio_ignoring"),
    }


@exhibits.register
def _update_exhibits(table: Updates, caption: str) -> Iterator[Exhibit]:
    scores = table.scores
    digits = 4 if scores.overall_risk() < 0.1 else 3
    for horizon in table.horizons:
        at = suffix(horizon)
        gains = {
            m: each for m, each in table.estimates(f"gain{at}").items() if m != table.reference
        }
        columns = {
            "Brier score": column(table.estimates(f"brier{at}"), digits),
            f"Gain on {UPDATE_WORDS[table.reference]}": column(gains, digits + 1, null=0),
            "Calibration slope": column(table.estimates(f"slope{at}"), 2, null=1),
            "Observed / expected": column(table.estimates(f"observed_over_expected{at}"), 2, 1),
        }
        yield Table(
            by_model(columns),
            f"{caption} Each update's risks{when(scores, horizon)}{among(scores, horizon)}, in "
            "held-out patients, with 95% intervals. A gain is a fall in the Brier score, in the "
            "same patients.".strip(),
        )


@sentences.register
def _update_sentences(table: Updates) -> Iterator[str]:
    scores, reference = table.scores, UPDATE_WORDS[table.reference]
    other = "" if table.reference == PUBLISHED else "other "
    for side in ("better", "worse"):
        verdicts = {each: table.marked(side + suffix(each)) for each in table.horizons}
        for models, by in alike(scores, verdicts):
            who = listed([UPDATE_WORDS[each] for each in models] or [f"no {other}update"])
            if models or side == "better":
                yield (
                    f"By cross-validated Brier score{by}, {who} "
                    f"did clearly {side} than {reference}."
                )
    if unscored := [each for each in scores.horizons if each not in table.horizons]:
        by = by_horizons(unscored, scores.cohort.time_unit, "or")
        yield f"Too few patients were known to have had the event, or not to, to judge updates{by}."
    for model, reason in table.failed.items():
        yield f"{model_name(model)} was left out, because it failed in at least one fold. {reason}"


@recorded.register
def _updates_recorded(table: Updates) -> dict[str, Any]:
    entries = {"reference": table.reference, "folds": len(table.scores.folds)}
    entries |= under_models("harrell_c", table.estimates("harrell_c"))
    for at in map(suffix, table.horizons):
        for name in ("brier", "gain", "slope", "observed_over_expected"):
            entries |= under_models(name + at, table.estimates(name + at))
        entries |= {side + at: table.marked(side + at) for side in ("better", "worse")}
    return entries


def _beside_centre(table: CaseMix, term: str) -> dict[str, str]:
    cohort, row, ours = table.cohort, table.loc[term], table.estimates("value")[term]
    if row["column"] in cohort.categorical:
        hide = privacy.hidden_levels(cohort, row["column"])
        here, centre = privacy.HIDDEN if hide else percent(ours.value), percent(row["centre"])
    else:
        here = rounded(ours.clipped(*fitted_range(cohort, term)))
        centre = rounded(row["centre"]) if np.isfinite(row["centre"]) else "–"
    return {
        "Predictor": cohort.label(term),
        "The model's unit": row["unit"] or "–",
        "The model's centre": centre,
        "This cohort": here,
        "Check": "far from the centre" if row["far"] else "–",
    }
