"""Table 2, with its forest plot."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from survutil.evaluation.groups import levels
from survutil.evaluation.ratio_tables import SIDES, RatioTable
from survutil.report import plots
from survutil.report.exhibits import Exhibit, Picture, Table
from survutil.report.names import spoken
from survutil.report.privacy import known_values, shown_count
from survutil.report.views.counts import MISSING, hiding_note, level_counts
from survutil.report.views.forms import exhibits, recorded, sentences
from survutil.report.views.hazard_ratios import PENALISED, REASONS, contrast_label, directions
from survutil.report.wording import count, listed, number, p_cell

REFERENCE = "1 (reference)"
HEADINGS = {"crude": "Unadjusted", "adjusted": "Adjusted"}


class Line(NamedTuple):
    """A row of the table. It has the `key` of its ratios, or else a `filler` in their place."""

    label: str
    patients: str
    events: str
    key: str | None
    filler: str = ""


@exhibits.register
def _exhibits(table: RatioTable, caption: str) -> Iterator[Exhibit]:
    if table.empty:
        return
    lines = {name: list(_lines(table, name)) for name in table.tests["adjusted"]}
    rows = [
        _cells(table, line, name if at == 0 else None)
        for name, own in lines.items()
        for at, line in enumerate(own)
    ]
    every = [line for own in lines.values() for line in own]
    frame = pd.DataFrame(rows, pd.Index([line.label for line in every], name="Predictor"))
    lead = caption or f"{_ratio_name(table)}s for {table.cohort.event_name}."
    notes = " ".join([lead, *_notes(table)]) + hiding_note(frame, table.cohort.min_cell)
    yield Table(frame, notes)
    yield _forest(table, [line for line in every if line.key or line.filler])


@sentences.register
def _sentences(table: RatioTable) -> Iterator[str]:
    if table.empty:
        yield "The competing events were too few for a model with this many terms."
        return
    measure = "cumulative incidence" if table.kind == "subdistribution" else "hazard"
    low, high = table["adjusted.low"], table["adjusted.high"]
    raising, lowering = list(table.index[low > 1]), list(table.index[high < 1])
    measure += f" of {table.cohort.event_name}"
    opening = "After adjustment, the" if _adjusts(table) else "The"
    yield from directions(table, measure, raising, lowering, table.tests["adjusted"], opening)
    if not raising and not lowering and low.notna().any():
        yield f"Every {'adjusted ' if _adjusts(table) else ''}interval included 1."
    alone = (table["crude.low"] > 1) | (table["crude.high"] < 1)
    if lost := [_spoken_ratio(table, key) for key in table.index[alone & (low <= 1) & (high >= 1)]]:
        subject = "ratios for {} were" if lost[1:] else "ratio for {} was"
        yield f"The {subject.format(listed(lost))} clear only before adjustment."
    unknown: dict[str, list[str]] = {}
    for key in table.index[low.isna()]:
        unknown.setdefault(_why_unknown(table, key), []).append(_spoken_ratio(table, key))
    for reason, names in unknown.items():
        yield f"There was no adjusted estimate for {listed(names)}, because {reason}."


def _why_unknown(table: RatioTable, key: str) -> str:
    """A level is said to have no events only if the table shows that."""
    cohort, contrast, reason = table.cohort, table.contrasts[key], table.reason(key)
    if reason == "infinite" and contrast.kind == "levels":
        events = level_counts(cohort, levels(cohort, contrast.predictor))["Events"]
        for level in (contrast.versus, contrast.value):
            if events.iloc[:-1].get(level) == "0":
                return f"the “{level}” group had no events"
    return REASONS[reason]


@recorded.register
def _recorded(table: RatioTable) -> dict[str, Any]:
    return {} if table.empty else table.findings("adjusted") | {"crude": table.findings("crude")}


def effect_sentence(table: RatioTable, name: str) -> str:
    """One predictor's ratios, before and after adjustment."""
    said = []
    for key in (key for key, each in table.contrasts.items() if each.predictor == name):
        crude, full = (number(table.estimates(side)[key], null=1) for side in SIDES)
        after = f" unadjusted, and {full} adjusted" if _adjusts(table) else ""
        said.append(f"for {_spoken_ratio(table, key)} was {crude}{after}")
    return f"The {_ratio_name(table).lower()} {'; that '.join(said)}."


def _spoken_ratio(table: RatioTable, key: str) -> str:
    contrast = table.contrasts[key]
    name = spoken(table.cohort, contrast.predictor)
    if contrast.kind != "levels":
        return name
    return f"{name} ({contrast.value} against {contrast.versus})"


def _adjusts(table: RatioTable) -> bool:
    return len(table.tests["adjusted"]) > 1 or bool(table.model.strata)


def _lines(table: RatioTable, name: str) -> Iterator[Line]:
    cohort = table.cohort
    own = {key: each for key, each in table.contrasts.items() if each.predictor == name}
    first = next(iter(own))
    if own[first].kind == "levels":
        counts = level_counts(cohort, levels(cohort, name))
        keys = {each.value: key for key, each in own.items()}
        for level, (patients, events) in counts.iloc[:-1].iterrows():
            key, label = keys.get(level), f"{cohort.label(name)}: {level}"
            yield Line(label, patients, events, key, "" if key else REFERENCE)
    elif cohort.X[name].isna().any():
        counts = level_counts(cohort, known_values(cohort.X[name]))
        patients, events = counts.iloc[0]
        yield Line(contrast_label(table, first), patients, events, first)
    else:
        everyone = count(cohort.patients), shown_count(cohort.events, cohort.min_cell)
        yield Line(contrast_label(table, first), *everyone, first)
    if cohort.X[name].isna().any():
        patients, events = counts.iloc[-1]
        yield Line(f"{cohort.label(name)}: {MISSING} (imputed)", patients, events, None)


def _cells(table: RatioTable, line: Line, tested: str | None) -> dict[str, str]:
    """A predictor's one p stands in its first row."""
    cells = {"Patients": line.patients, "Events": line.events}
    for side in SIDES if _adjusts(table) else ["crude"]:
        test = table.tests[side].get(tested)
        ratio = ratio_text(table, side, line.key) if line.key else line.filler
        cells[f"{HEADINGS[side]} ratio"] = ratio
        cells[f"{HEADINGS[side]} p"] = p_cell(test.p) if test and test.df else ""
    return cells


def ratio_text(table: Any, column: str, key: Any) -> str:
    """A ratio with its interval, and a dagger if it is penalised."""
    text = number(table.estimates(column)[key], null=1)
    return f"{text} †" if table[f"{column}.separated"][key] else text


def _ratio_name(table: RatioTable) -> str:
    if table.kind == "subdistribution":
        return "Subdistribution hazard ratio"
    return "Cause-specific hazard ratio" if table.cohort.y["competing"].any() else "Hazard ratio"


def _notes(table: RatioTable) -> Iterator[str]:
    model, cohort = table.model, table.cohort
    yield "In brackets are 95% confidence intervals, and each p tests a whole predictor."
    if len(table.tests["adjusted"]) > 1:
        yield "Each adjusted ratio allows for all the other predictors."
    if any(each.kind != "levels" and each.value == 1 for each in table.contrasts.values()):
        yield "A number's ratio is for one unit, unless its row says otherwise."
    if model.strata:
        yield f"The adjusted model is stratified by {spoken(cohort, model.strata)}."
    if (copies := len(model.learner_.fits_)) > 1:
        yield f"Missing values were imputed {copies} times, so every ratio uses every patient."
    if model.groups_ is not None:
        yield "Standard errors are clustered on the patients."
    if cohort.patients != cohort.n:
        yield "A patient counts in each level that any of their rows has."
    if np.any([table[f"{side}.separated"] for side in SIDES]):
        yield PENALISED


def _forest(table: RatioTable, lines: list[Line]) -> Picture:
    full, crude = table.estimates("adjusted"), table.estimates("crude") if _adjusts(table) else {}
    rows = [
        plots.ForestRow(line.label, ratio_text(table, "adjusted", key), full[key], crude.get(key))
        if (key := line.key)
        else plots.ForestRow(line.label, REFERENCE)
        for line in lines
    ]
    name = _ratio_name(table)
    caption = f"{name}s for {table.cohort.event_name}, with 95% confidence intervals."
    if crude:
        caption += " Adjusted ratios are solid and printed; unadjusted ones are hollow."
    if table["adjusted.separated"].any():
        caption += f" {PENALISED}"
    alt = "Forest plot of the ratios in the table before it."
    return Picture([plots.forest(rows, f"{name} (log scale)")], caption, alt)
