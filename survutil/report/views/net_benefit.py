"""Whether acting on a model would help."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from survutil.evaluation.comparison import Evaluation
from survutil.evaluation.performance import NetBenefit
from survutil.report import plots
from survutil.report.exhibits import Exhibit, Picture
from survutil.report.style import (
    GREY,
    colour,
    figure_of,
    legend,
    model_name,
    panel,
    percent_axis,
    styled,
)
from survutil.report.views.forms import exhibits, recorded, sentences
from survutil.report.views.scores import among, names, too_few, under_models, when, where, which
from survutil.report.wording import number, percent


@styled
def plot_net_benefit(scores: Evaluation, horizon: float | None = None) -> Figure:
    """Decision curves for a horizon, the last by default, up to three times the overall risk.

    >>> su.plot_net_benefit(scores).axes[0].get_ylabel()
    'Net benefit'
    """
    overall = scores.overall_risk(horizon)
    thresholds = np.linspace(0, np.clip(3 * overall, 0.003, 0.9), 25)[1:]
    axes = panel("Risk at which one would act", "Net benefit", "Decision curve", (3.5, 3.6))
    for model in scores.with_risks:
        curve = scores.decision_curve(model, thresholds, horizon)
        axes.plot(thresholds, curve, c=colour(model), label=model_name(model))
    everyone = (overall - thresholds) / (1 - thresholds)
    axes.plot(thresholds, everyone, c=GREY, ls=":", label="Act on everyone")
    axes.axhline(0, c=GREY, ls="--", lw=0.9, label="Act on no one")
    axes.set_ylim(-0.1 * overall, 1.05 * overall + 1e-6)
    percent_axis(axes.xaxis)
    legend(axes)
    return figure_of(axes)


@exhibits.register
def _exhibits(table: NetBenefit, caption: str) -> Iterator[Exhibit]:
    if not table.scores.follow_up().enough:
        return
    title = f"At a threshold of {percent(table.threshold, 1)}"
    gains = plots.model_intervals(table.estimates("gain"), "Gain in net benefit", title, null=0)
    lead = caption or f"Net benefit of acting on the predicted risk{_setting(table.scores)}."
    yield Picture(
        [plot_net_benefit(table.scores), gains],
        f"{lead} The gain is over the better of acting on everyone and on no one, with its 95% "
        "interval.",
        "Net benefit of each model.",
    )


@sentences.register
def _sentences(table: NetBenefit) -> Iterator[str]:
    rule = f"At a threshold risk of {percent(table.threshold, 1)}{_setting(table.scores)}"
    if reason := too_few(table.scores, table.scores.horizons[-1:]):
        yield reason
    else:
        useful = table.marked("useful")
        yield (
            f"{rule}, {which(useful, table.scores) if useful else 'no model'} had a clearly "
            "higher net benefit than both acting on everyone and acting on no one."
        )
        if len(table) == 1:
            (gain,) = table.estimates("gain").values()
            yield f"The gain over the better of those was {number(gain, 3, null=0)}."


@recorded.register
def _recorded(table: NetBenefit) -> dict[str, Any]:
    gains = under_models("net_benefit_gain", table.estimates("gain"))
    return gains | {"threshold": table.threshold, "useful": names(table.marked("useful"))}


def _setting(scores: Evaluation) -> str:
    return f"{when(scores)}{among(scores)}, {where(scores)}"
