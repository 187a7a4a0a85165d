"""Methods for the cohort, and for what was observed in it without a model."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from survutil.data.cohort import Cohort
from survutil.evaluation.balance import UNEVEN, Balance
from survutil.evaluation.group_outcomes import Medians, RestrictedMeans, changes
from survutil.report.methods.forms import BY_KEY, Method, gap, in_abstract, method, methods
from survutil.report.names import spoken
from survutil.report.wording import count, duration

MOST_NAMED = 40

BY_KEY["follow_up"] = method(
    "curves", "Median follow-up was estimated by the reverse Kaplan-Meier method."
)
BY_KEY["log_rank"] = method("curves", "Hazards were compared between groups by the log-rank test.")
BY_KEY["gray"] = method("curves", "Cumulative incidence was compared by Gray's test.", "gray1988")


class Curves(NamedTuple):
    """That a cohort's outcome was drawn over time."""

    cohort: Cohort


@methods.register
def _cohort(cohort: Cohort) -> Iterator[Method]:
    if cohort.source.kind == "simulated":
        yield method("patients", "The data were simulated, and describe no real patient.")
    if cohort.source.kind != "user":
        yield method("patients", f"The data set was “{cohort.source.name}”.")
    yield from _outcome(cohort)
    if cohort.predictors:
        names = spoken(cohort, cohort.predictors)
        text = f"The variables analysed were {names}."
        if len(cohort.predictors) > MOST_NAMED:
            text = f"The analysis considered {count(len(cohort.predictors))} variables."
        yield method("variables", text)
        yield gap("variables", "Say how and when each was measured, and why it was chosen.")
    for note in cohort.notes:
        yield method("variables", note)
    if cohort.min_cell > 1:
        yield method(
            "reporting",
            f"To protect patients' privacy, counts under {cohort.min_cell} are not shown, nor are "
            "those that would reveal them.",
        )


def _outcome(cohort: Cohort) -> Iterator[Method]:
    if np.isnan(cohort.y["time"]).all():
        yield method("outcome", f"The outcome, {cohort.event_name}, was either present or absent.")
        return
    unit = "" if cohort.time_unit == "time units" else f", in {cohort.time_unit}"
    yield in_abstract(method("outcome", f"The outcome was the time to {cohort.event_name}{unit}."))
    yield gap("outcome", "Define the event, say how it was ascertained, and when time starts.")
    censored = "Patients without it"
    if cohort.y["competing"].any():
        if cohort.competing_name == Cohort.competing_name:
            yield method("outcome", "An event that ruled it out was treated as a competing event.")
            yield gap("outcome", "Name the competing event, or set competing_name and run again.")
        else:
            yield method("outcome", f"The competing event was {cohort.competing_name}.")
        censored = "Patients with neither"
    yield method("outcome", f"{censored} were censored at the end of their follow-up.")
    if cohort.entry is not None:
        yield method("outcome", "Each record was at risk only from its time of entry.")


@methods.register
def _curves(curves: Curves) -> Iterator[Method]:
    if curves.cohort.y["competing"].any():
        estimate, source = "Cumulative incidence was estimated by the Aalen-Johansen", "aalen1978"
    else:
        estimate, source = "Survival was estimated by the Kaplan-Meier", "kaplan1958"
    yield in_abstract(method("curves", f"{estimate} method.", source))
    yield method("curves", "Its confidence limits were calculated on the log-log scale.")
    if curves.cohort.min_cell > 1:
        yield method(
            "curves",
            f"For privacy, curves were drawn in steps of at least {curves.cohort.min_cell} events; "
            "medians and risks came from the exact estimate.",
        )
        yield gap("curves", "If you may publish exact curves and counts, run with min_cell: 1.")


@methods.register
def _balance(balance: Balance) -> Iterator[Method]:
    yield method(
        "description",
        f"Groups were defined by {spoken(balance.cohort, balance.group)}, and their "
        f"characteristics were compared by standardised differences. A difference over "
        f"{UNEVEN} was taken as imbalance.",
        "austin2009",
    )


@methods.register
def _medians(table: Medians) -> Iterator[Method]:
    yield from _curves(Curves(table.cohort))
    yield method("curves", "The median was the time at which a curve crossed 50%.")
    if changes(table.cohort, table.groups):
        yield method(
            "curves",
            "A patient who changed group was at risk in each group only while in it (Simon and "
            "Makuch's extended curves). A curve, its median and its mean therefore describe a "
            "hypothetical patient who stays in one group.",
        )


@methods.register
def _restricted_means(table: RestrictedMeans) -> Iterator[Method]:
    name = "time lost to the event" if table.lost else "survival time"
    horizon = duration(table.horizon, table.cohort.time_unit)
    text = f"The restricted mean {name} was the area under the curve up to {horizon}."
    yield method("curves", text, "royston2013")
