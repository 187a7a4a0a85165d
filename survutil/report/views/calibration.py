"""Whether the predicted risks are right."""

from collections.abc import Iterator
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from survutil.evaluation.calibration import calibration_curve
from survutil.evaluation.comparison import NULL, Evaluation
from survutil.evaluation.incidence import observed_risk
from survutil.evaluation.performance import Calibration, suffix
from survutil.report import privacy
from survutil.report.asides import Aside
from survutil.report.exhibits import Exhibit, Picture, Table
from survutil.report.style import GREY, colour, model_name, percent_axis, sheet, styled
from survutil.report.views.forms import exhibits, recorded, sentences
from survutil.report.views.scores import (
    alike,
    among,
    by_model,
    column,
    left_out,
    names,
    too_few,
    under_models,
    when,
    where,
    which,
)
from survutil.report.wording import by_horizons, listed, number, percent

ESTIMATES = ("brier", "brier_gain", "slope", "observed_over_expected")
FAULTS = {
    "backwards": "the wrong way round, with fewer events where they were higher",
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
    digits = 4 if scores.overall_risk() < 0.1 else 3
    for horizon in scores.horizons:
        brier, gain, slope, ratio = (table.estimates(name + suffix(horizon)) for name in ESTIMATES)
        columns = {
            "Brier score": column(brier | {NULL: table.null_brier[horizon]}, digits),
            "Gain on no predictors": column(gain, digits, null=0),
            "Calibration slope": column(slope, 2, null=1),
            "Observed / expected": column(ratio, 2, null=1),
        }
        yield Table(
            by_model(columns),
            f"{caption} Accuracy of the predicted risks{when(scores, horizon)}"
            f"{among(scores, horizon)}, {where(scores)}, with 95% confidence intervals. A lower "
            "Brier score is better; the slope and observed / expected are ideally 1.".strip(),
        )
    yield Picture(
        [plot_calibration(scores.only([model])) for model in table.index],
        f"Calibration{when(scores)}{among(scores)}, {where(scores)}. Dots are groups of patients "
        "with similar predictions, with 95% intervals; the curve is a spline. Both should follow "
        "the diagonal.",
        "Observed risk against predicted risk.",
    )


@sentences.register
def _sentences(table: Calibration) -> Iterator[str]:
    scores = table.scores
    yield f"The observed risk {where(scores)} was {observed_risks(table)}."
    if note := left_out(scores, scores.horizons):
        yield note
    yield from _whole_curve(scores)
    yield from verdict_sentences(table)
    if ranking := _rank_only(table):
        yield f"There was no absolute risk to check from {listed(ranking)}."


def observed_risks(table: Calibration) -> str:
    """The observed risk at each horizon."""
    scores = table.scores
    risks = [f"{percent(risk, 1)}{when(scores, each)}" for each, risk in table.observed.items()]
    if any(among(scores, each) for each in scores.horizons):
        return f"{listed(risks)}, among those who could be followed that long"
    if any(scores.follow_up(each).depends_on for each in scores.horizons):
        return f"{listed(risks)}, allowing for unequal follow-up"
    return listed(risks)


def calibration_figures(table: Calibration, model: str) -> str:
    """One model's slope and observed over expected, by the last horizon; nothing if unscored."""
    scores, at = table.scores, suffix(table.scores.horizons[-1])
    if model not in table.index or not scores.follow_up().enough:
        return ""
    slope, ratio = (number(table.estimates(name + at)[model], null=1) for name in ESTIMATES[2:])
    return (
        f"For the risk{when(scores)}, {model_name(model)} had a calibration slope of {slope} and a "
        f"ratio of observed to expected events of {ratio}."
    )


def verdict_sentences(table: Calibration, summary: bool = False) -> Iterator[str]:
    """What the intervals settle. A verdict that is given at one horizon is given at them all.

    An abstract, which is made from the `summary`, says nothing of faults if there are none.
    """
    scores = table.scores
    only = model_name(table.index[0]) if len(table) == 1 else ""
    scored = [each for each in scores.horizons if scores.follow_up(each).enough]
    if reason := too_few(scores, scores.horizons):
        yield reason
    if verdicts := list(_against_null(table, scored, only)):
        (who, did, by), *others = verdicts
        text = f"Judged by the Brier score, {who} {did} giving everyone the same risk{by}"
        for who, did, by in others:
            text += f", but {did} it{by}" if only else f"; {who} {did} it{by}"
        yield f"{text}."
    faults = [
        f"risks{by} from {which(models, scores)} were {words}"
        for name, words in FAULTS.items()
        for models, by in alike(scores, table.verdicts(name))
        if models
    ]
    if faults:
        yield f"The {'; the '.join(faults)}."
    if sound := [each for each in scored if not any(table.verdicts(n)[each] for n in FAULTS)]:
        text = (
            f"For the risk{by_horizons(sound, scores.cohort.time_unit, 'or')}, neither the "
            "calibration slope nor observed over expected clearly departed from 1 for "
            f"{only or 'any model'}."
        )
        # A summary goes on to give both figures for the last horizon.
        yield Aside(text) if summary and (not faults or sound == scores.horizons[-1:]) else text


def _against_null(
    table: Calibration, horizons: list[float | None], only: str
) -> Iterator[tuple[str, str, str]]:
    """Who did what, and by when. A draw goes unsaid where every model loses."""
    scores, won, lost = table.scores, table.verdicts("beat_null"), table.verdicts("lost_to_null")
    contested = {each: won[each] for each in horizons if len(lost[each]) < max(len(table), 1)}
    for models, by in alike(scores, contested):
        if models:
            yield which(models, scores), "clearly beat", by
        else:
            yield only or "no model", "did not clearly beat" if only else "clearly beat", by
    for models, by in alike(scores, lost):
        if models:
            yield which(models, scores), "did clearly worse than", by


def _whole_curve(scores: Evaluation) -> Iterator[str]:
    """Beside a risk for those who can be judged, the one that the cohort's curve shows."""
    short = [each for each in scores.horizons if each and among(scores, each)]
    if short and not scores.is_part:
        risks = [percent(observed_risk(scores.y, at).value, 1) + when(scores, at) for at in short]
        yield f"The plain curve, which leaves nobody out, gave {listed(risks)}."


@recorded.register
def _recorded(table: Calibration) -> dict[str, Any]:
    entries: dict[str, Any] = {"rank_only": _rank_only(table)}
    judgements = {"beat_null": all, **dict.fromkeys(["lost_to_null", *FAULTS], any)}
    for horizon in table.scores.horizons:
        at = suffix(horizon)
        for name in ESTIMATES:
            entries |= under_models(name + at, table.estimates(name + at))
        entries |= under_models(f"predicted{at}", dict(table.get(f"predicted{at}", {})))
        entries |= {f"{NULL}.brier{at}": table.null_brier[horizon]}
        entries |= {f"observed{at}": table.observed[horizon]}
        judged = table.scores.follow_up(horizon).judged
        entries |= {f"judged{at}": privacy.part_size(table.scores.cohort, judged)}
        entries |= {name + at: names(table.marked(name + at)) for name in judgements}
    # Without a horizon in its key, praise holds at every horizon and a fault at some.
    for name, holds in judgements.items():
        lists = table.verdicts(name).values()
        entries[name] = names([m for m in table.index if holds(m in each for each in lists)])
    return entries


def _rank_only(table: Calibration) -> list[str]:
    return [model_name(model) for model in table.scores.models if model not in table.index]


def _draw(axes: Axes, scores: Evaluation, model: str, horizon: float | None) -> None:
    shade, stacked = colour(model), scores.stacked(model, horizon)
    groups, smooth = calibration_curve(scores.follow_up(horizon), *stacked, scores.cohort.min_cell)
    axes.plot(smooth.index, smooth, c=shade)
    axes.vlines(groups["predicted"], groups["low"], groups["high"], color=shade, lw=0.9)
    axes.plot(groups["predicted"], groups["value"], "o", c=shade, ms=3.5)
    top = min(1.0, max(axes.get_xlim()[1], axes.get_ylim()[1]))
    axes.plot([0, top], [0, top], c=GREY, ls="--", lw=0.9)
    axes.set(xlim=(0, top), ylim=(0, top))
    percent_axis(axes.xaxis, 3)
    percent_axis(axes.yaxis, 3)
