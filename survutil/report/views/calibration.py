"""Whether the predicted risks are right."""

from collections.abc import Iterator
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from survutil.evaluation.calibration import calibration_curve
from survutil.evaluation.comparison import NULL, Evaluation
from survutil.evaluation.performance import Calibration, suffix
from survutil.report.exhibits import Exhibit, Picture, Table
from survutil.report.style import GREY, colour, model_name, percent_axis, sheet, styled
from survutil.report.views.forms import exhibits, recorded, sentences
from survutil.report.views.scores import by_model, column, method, names, under_models, when, which
from survutil.report.wording import listed, percent

ESTIMATES = ("brier", "brier_gain", "slope", "observed_over_expected")
FAULTS = {
    "too_extreme": "too extreme",
    "too_timid": "too close to the average",
    "too_high": "too high overall",
    "too_low": "too low overall",
}


@styled
def plot_calibration(scores: Evaluation, horizon: float | None = None) -> Figure:
    """Observed against predicted risk by a horizon, the last by default: a panel for each model.

    Dots are groups of patients with similar predictions, with 95% intervals, and the curve is a
    spline. A model that only ranks has no panel.

    >>> len(su.plot_calibration(scores).axes)
    2
    """
    models = scores.with_risks
    if not models:
        raise ValueError("None of these models gives absolute risks, so none can be calibrated.")
    figure, panels = sheet(names(models), "Predicted risk", "Observed risk", (2.25, 2.5))
    for model, axes in zip(models, panels, strict=True):
        _draw(axes, scores, model, horizon or scores.horizons[-1])
    return figure


@exhibits.register
def _exhibits(table: Calibration, caption: str) -> Iterator[Exhibit]:
    scores = table.scores
    digits = 4 if scores.observed().value < 0.1 else 3
    for horizon in scores.horizons:
        brier, gain, slope, ratio = (table.estimates(name + suffix(horizon)) for name in ESTIMATES)
        columns = {
            "Brier score": column(brier | {NULL: table.null_brier[horizon]}, digits),
            "Gain on no predictors": column(gain, digits),
            "Calibration slope": column(slope, 2),
            "Observed / expected": column(ratio, 2),
        }
        yield Table(
            by_model(columns),
            f"{caption} Accuracy of the predicted risks{when(scores, horizon)}, {method(scores)}, "
            "with 95% intervals. A lower Brier score is better; the last two should be 1.".strip(),
        )
    yield Picture(
        [plot_calibration(scores.only([model])) for model in table.index],
        f"Calibration{when(scores)}. Dots are groups of patients with similar predictions, with "
        "95% intervals; the curve is a spline. Both should follow the diagonal.",
        "Observed risk against predicted risk.",
    )


@sentences.register
def _sentences(table: Calibration) -> Iterator[str]:
    scores, last = table.scores, table.scores.horizons[-1]
    yield f"The observed risk{when(scores)} is {percent(table.observed[last], 1)}."
    if winners := table.marked(f"beat_null{suffix(last)}"):
        beaten = f"is clearly beaten by {which(winners, scores)}"
        yield f"By Brier score, giving everyone the same risk {beaten}."
    else:
        yield "By Brier score, no model clearly beats giving everyone the same risk."
    faults = {words: table.marked(name + suffix(last)) for name, words in FAULTS.items()}
    for words, models in faults.items():
        if models:
            yield f"The risks{when(scores)} from {which(models, scores)} are {words}."
    if not any(faults.values()):
        yield (
            f"For the risk{when(scores)}, no model's calibration slope, or ratio of observed to "
            "expected events, clearly departs from 1."
        )
    if ranking := _rank_only(table):
        yield f"There is no absolute risk to check from {listed(ranking)}."


@recorded.register
def _recorded(table: Calibration) -> dict[str, Any]:
    entries: dict[str, Any] = {"rank_only": _rank_only(table)}
    for horizon in table.scores.horizons:
        at = suffix(horizon)
        for name in ESTIMATES:
            entries |= under_models(name + at, table.estimates(name + at))
        entries |= under_models(f"predicted{at}", dict(table.get(f"predicted{at}", {})))
        entries |= {f"{NULL}.brier{at}": table.null_brier[horizon]}
        entries |= {f"observed{at}": table.observed[horizon]}
    return entries | {name: names(table.marked(name + at)) for name in ("beat_null", *FAULTS)}


def _rank_only(table: Calibration) -> list[str]:
    return [model_name(model) for model in table.scores.models if model not in table.index]


def _draw(axes: Axes, scores: Evaluation, model: str, horizon: float | None) -> None:
    shade, stacked = colour(model), scores.stacked(model, horizon)
    groups, smooth = calibration_curve(scores.y, horizon, *stacked, scores.cohort.min_cell)
    axes.plot(smooth.index, smooth, c=shade)
    axes.vlines(groups["predicted"], groups["low"], groups["high"], color=shade, lw=0.9)
    axes.plot(groups["predicted"], groups["value"], "o", c=shade, ms=3.5)
    top = min(1.0, max(axes.get_xlim()[1], axes.get_ylim()[1]))
    axes.plot([0, top], [0, top], c=GREY, ls="--", lw=0.9)
    axes.set(xlim=(0, top), ylim=(0, top))
    for axis in (axes.xaxis, axes.yaxis):
        percent_axis(axis, 3)
