"""One model's ROC, calibration and decision curves: a figure for each horizon."""

from collections.abc import Iterator
from typing import Any

from survutil.evaluation.horizon_curves import HorizonCurves
from survutil.report import plots
from survutil.report.exhibits import Exhibit, Picture
from survutil.report.style import model_name
from survutil.report.views.calibration import plot_calibration
from survutil.report.views.forms import exhibits, sentences
from survutil.report.views.net_benefit import plot_net_benefit
from survutil.report.views.scores import among, when, where
from survutil.report.wording import listed, number

WIDTHS, HEIGHT = (2.2, 2.2, 2.9), 2.9


@exhibits.register
def _exhibits(curves: HorizonCurves, caption: str) -> Iterator[Exhibit]:
    model, scores = curves.model, curves.scores.only([curves.model])
    for horizon, curve in curves.roc.items():
        panels: dict[str, Any] = {
            "ROC curve": plots.roc_curves({model: curve}, "", scores.cohort.min_cell).figure,
            "Calibration": plot_calibration(scores, horizon),
            "Decision curve": plot_net_benefit(scores, horizon),
        }
        panels["ROC curve"].legends.clear()
        for (title, figure), width in zip(panels.items(), WIDTHS, strict=True):
            figure.set_size_inches(width, HEIGHT)
            figure.texts[0].set_text(title)
        yield Picture(
            list(panels.values()),
            f"{caption or 'ROC, calibration and decision curves of'} {model_name(model)}, for the "
            f"risk{when(scores, horizon)}{among(scores, horizon)}, {where(scores)}. "
            f"The AUC was {_auc(curves, horizon)}. Dots are groups of patients with similar "
            "predictions, with 95% confidence intervals.",
            f"ROC, calibration and decision curves for the risk{when(scores, horizon)}.",
        )


@sentences.register
def _sentences(curves: HorizonCurves) -> Iterator[str]:
    if areas := [f"{_auc(curves, each)}{when(curves.scores, each)}" for each in curves.roc]:
        yield f"The AUC of {model_name(curves.model)} was {listed(areas)}."


def _auc(curves: HorizonCurves, horizon: float | None) -> str:
    return number(curves.scores.estimate(curves.model, "auc", horizon), 3, null=0.5)
