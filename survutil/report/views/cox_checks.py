"""Chi-square tests, and the checks of a Cox model's two assumptions."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from survutil.evaluation.cox_checks import Linearity, ProportionalHazards, effect_over_time
from survutil.models.linear_fit import ChiSquare
from survutil.report import plots
from survutil.report.asides import Aside
from survutil.report.curves import time_label
from survutil.report.exhibits import Exhibit, Picture, Table
from survutil.report.names import spoken
from survutil.report.style import dashed
from survutil.report.views.forms import exhibits, recorded, sentences
from survutil.report.wording import p_cell, rounded

TEST_NAMES = {"likelihood_ratio": "Likelihood ratio", "wald": "Wald", "score": "Score (log-rank)"}
MOST_PANELS = 12


@recorded.register
def _test_recorded(test: ChiSquare) -> dict[str, Any]:
    return test._asdict() | {"p": test.p}


@exhibits.register
def _tests_exhibits(tests: dict, caption: str) -> Iterator[Exhibit]:
    yield _table(
        {TEST_NAMES.get(name, name): test for name, test in tests.items()}, "Test", caption
    )


@exhibits.register
def _drift_exhibits(check: ProportionalHazards, caption: str) -> Iterator[Exhibit]:
    tests = {check.cohort.label(name): test for name, test in check.by_predictor.items()}
    lead = caption or "Tests of proportional hazards."
    tests["All together"] = check.overall
    yield _table(tests, "Predictor", f"{lead} A small p suggests that an effect changes with time.")
    yield _residuals(check)


@sentences.register
def _drift_sentences(check: ProportionalHazards) -> Iterator[str]:
    if not check.drifting:
        yield "No single effect clearly changed with time."
        if check.overall.p < check.level:
            yield "Taken together, though, the effects did."
    else:
        drifting = spoken(check.cohort, check.drifting)
        effects = "effects" if check.drifting[1:] else "effect"
        yield f"There was evidence that the {effects} of {drifting} changed over time."
        yield "Such a hazard ratio is an average over this follow-up."
    yield _allowance(check.level)


@recorded.register
def _drift_recorded(check: ProportionalHazards) -> dict[str, Any]:
    drifting = [check.cohort.label(name) for name in check.drifting]
    return {
        "ph": {"by_predictor": check.by_predictor, "overall": check.overall, "drifting": drifting},
        "assumption_level": check.level,
    }


@exhibits.register
def _bend_exhibits(check: Linearity, caption: str) -> Iterator[Exhibit]:
    if tests := {check.cohort.label(name): test for name, test in check.by_predictor.items()}:
        lead = caption or "Tests of linearity."
        yield _table(tests, "Predictor", f"{lead} A small p suggests that a spline fits better.")


@sentences.register
def _bend_sentences(check: Linearity) -> Iterator[str]:
    if check.bent:
        yield f"A straight line fitted poorly for {spoken(check.cohort, check.bent)}."
    else:
        yield "No numerical predictor clearly needed a curve."
    if check.by_predictor:
        yield _allowance(check.level)


@recorded.register
def _bend_recorded(check: Linearity) -> dict[str, Any]:
    return {
        "linearity": check.by_predictor,
        "bent": [check.cohort.label(name) for name in check.bent],
    }


def _allowance(level: float) -> str:
    return Aside(f"To allow for the number of tests, only a p-value under {rounded(level)} counts.")


def _table(tests: Mapping[str, ChiSquare], heading: str, caption: str) -> Table:
    rows = {name: (float(test.statistic), test.df, p_cell(test.p)) for name, test in tests.items()}
    frame = pd.DataFrame.from_dict(rows, "index", columns=["χ²", "Degrees of freedom", "p"])
    return Table(frame.rename_axis(heading), caption, digits=2)


def _residuals(check: ProportionalHazards) -> Picture:
    """Where there are too many terms, each flagged predictor gets a panel before any gets two."""
    effects, cohort, encoder = effect_over_time(check.model), check.cohort, check.model.encoder_
    owners = pd.Series(encoder.owners_, encoder.terms_)[effects.columns]
    turns = pd.DataFrame(
        {"calm": ~owners.isin(check.drifting), "nth": owners.groupby(owners).cumcount()}
    )
    first = turns.sort_values(["calm", "nth"]).index[: max(MOST_PANELS, len(check.drifting))]
    panels = []
    for term in effects.columns.intersection(first, sort=False):
        bend = term.removeprefix(owners[term]).count("′")
        title = f"{cohort.label(owners[term])}, bend {bend}" if bend else cohort.label(term)
        words = (time_label(cohort), "Log hazard ratio", title)
        panels.append(plots.trend(effects[term], *words, cohort.min_cell))
        dashed(panels[-1], y=effects[term].mean())
    caption = (
        "Each effect through time: binned means of the scaled Schoenfeld residuals, with 95% "
        "intervals. Under proportional hazards they follow the dashed line."
    )
    if len(panels) < len(owners):
        caption += f" Of {len(owners)} terms, {len(panels)} are shown."
        if check.drifting:
            caption += " Every predictor whose effect clearly changes is among them."
    alt = "The estimated log hazard ratio against time, beside the model's constant value."
    return Picture(panels, caption, alt)
