"""Who is in a cohort: the patient flow, the baseline table and the missing values."""

from collections.abc import Mapping

import pandas as pd

from survutil.data.cohort import Cohort
from survutil.data.study import HELD_OUT
from survutil.report import privacy
from survutil.report.baseline import baseline
from survutil.report.display import present
from survutil.report.exhibits import Flow
from survutil.report.privacy import shown_count
from survutil.report.views.counts import level_counts
from survutil.report.wording import count


def show_flow(cohort: Cohort, groups: pd.Categorical | None = None) -> None:
    """Display the steps from the source's rows to the patients analysed, and into any `groups`.

    >>> su.show_flow(rossi)
    432 rows in the source data
    432 analysed, with 114 events
    """
    removed, smallest = [step.removed for step in cohort.exclusions], cohort.min_cell
    rows = count(cohort.source.rows)
    if privacy.source_rows(cohort) is None:
        rows = f"Over {count(cohort.n + sum(each for each in removed if each >= smallest))}"
    source = " in the source data" if cohort.source.kind == "user" else f": {cohort.source.name}"
    steps = [(rows, f"rows{source}", False)]
    repeats = cohort.patients != cohort.n
    left_out = "rows left out" if repeats else "left out"
    for step in cohort.exclusions:
        words = f"{left_out}: {step.reason}".replace(f"left out: {HELD_OUT}", HELD_OUT.lower())
        steps.append((shown_count(step.removed, smallest), words, True))
    analysed = f"rows of {count(cohort.patients)} patients analysed" if repeats else "analysed"
    events = f"with {shown_count(cohort.events, smallest)} events"
    if competing := int(cohort.y["competing"].sum()):
        events += f" and {shown_count(competing, smallest)} competing events"
    steps.append((count(cohort.n), f"{analysed}, {events}", False))
    arms = [] if groups is None else _arms(cohort, groups)
    flow = Flow(steps, "Flow of patients from the source data to the analysis.", arms)
    present(flow, simulated=cohort.source.kind == "simulated")


def _arms(cohort: Cohort, groups: pd.Categorical) -> list[list[str]]:
    counts = level_counts(cohort, groups).iloc[:-1]
    return [
        [str(level), f"Patients: {patients}", f"Events: {events}"]
        for level, (patients, events) in counts.iterrows()
    ]


def show_baseline(
    cohort: Cohort, parts: Mapping[str, Cohort] | None = None, caption: str = ""
) -> None:
    """Display each predictor in the whole cohort, with its gaps; or in each of `parts`.

    A part is the cohort itself, some of its rows, or another cohort with the same columns.

    >>> su.show_baseline(rossi.select(["age"]))  # doctest: +ELLIPSIS
    Characteristics of the patients...
    age             23 (20 to 27)
    """
    shown = baseline(
        cohort, parts or {"All": cohort}, caption or "Characteristics of the patients."
    )
    present(shown.table, simulated=cohort.source.kind == "simulated")
