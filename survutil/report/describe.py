"""Who is in a cohort: the patient flow, the baseline table and the missing values."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import pandas as pd
from IPython.display import display

from survutil.data.cohort import Cohort
from survutil.evaluation.groups import FEW_VALUES, levels
from survutil.report.exhibits import Flow, Table
from survutil.report.privacy import shown_count, shown_counts
from survutil.report.wording import count, percent, rounded


def show_flow(cohort: Cohort) -> None:
    """Display the steps from the source's rows to the patients analysed.

    >>> su.show_flow(rossi)
    432 rows: A data frame
    432 analysed, with 114 events
    """
    steps = [(count(cohort.source.rows), f"rows: {cohort.source.name}", False)]
    for step in cohort.exclusions:
        steps.append((shown_count(step.removed, cohort.min_cell), f"left out: {step.reason}", True))
    events = f"with {shown_count(cohort.events, cohort.min_cell)} events"
    if competing := int(cohort.y["competing"].sum()):
        events += f" and {shown_count(competing, cohort.min_cell)} competing events"
    steps.append((count(cohort.n), f"analysed, {events}", False))
    display(Flow(steps, "From the source to the cohort analysed."))


def show_baseline(
    cohort: Cohort, parts: Mapping[str, Cohort] | None = None, caption: str = ""
) -> None:
    """Display each predictor in the whole cohort, with its gaps; or in each of `parts`.

    >>> su.show_baseline(rossi.select(["age"]))  # doctest: +ELLIPSIS
    The predictors...
    age        23 (20 to 27)
    """
    shown = parts or {"All": cohort}
    # Levels come from every part, so that one found only in a validation cohort is listed too.
    whole = replace(cohort, X=pd.concat([part.X for part in shown.values()], ignore_index=True))
    columns = {_heading(name, part): dict(_describe(part, whole)) for name, part in shown.items()}
    frame = pd.DataFrame(columns).rename_axis("Predictor")
    caption = caption or "The predictors."
    caption += " Numbers are median (quartiles); levels and missing values are count (%)."
    if cohort.min_cell:
        caption += f" Counts under {cohort.min_cell} are hidden, and those that would reveal them."
    display(Table(frame, caption))


def _heading(name: str, part: Cohort) -> str:
    size = f"(n = {shown_count(part.n, part.min_cell)})".replace(" ", "\N{NO-BREAK SPACE}")
    return f"{name} {size}"


def _describe(part: Cohort, whole: Cohort) -> Iterator[tuple[str, str]]:
    for name in part.predictors:
        label, column, everyone = whole.label(name), part.X[name], whole.X[name]
        tallies = {"missing": int(column.isna().sum())} if everyone.isna().any() else {}
        if everyone.dtype == "category" or everyone.nunique() <= FEW_VALUES:
            tallies = dict(levels(whole, name, column).value_counts()) | tallies
        elif column.count() >= max(whole.min_cell, 1):
            middle, low, high = map(rounded, column.quantile([0.5, 0.25, 0.75]))
            yield label, f"{middle} ({low} to {high})"
        else:
            yield label, "hidden" if whole.min_cell else "–"
        texts = [
            f"{text} ({percent(tally / part.n)})" if text[0].isdigit() and part.n else text
            for tally, text in zip(
                tallies.values(), shown_counts(list(tallies.values()), whole.min_cell), strict=True
            )
        ]
        yield from zip([f"{label}: {level}" for level in tallies], texts, strict=True)
