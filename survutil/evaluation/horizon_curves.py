"""One model's curves at every horizon."""

from typing import NamedTuple

from survutil.evaluation.comparison import Evaluation
from survutil.evaluation.metrics import Roc, roc


class HorizonCurves(NamedTuple):
    scores: Evaluation
    model: str
    roc: dict[float | None, Roc]


def horizon_curves(scores: Evaluation, model: str) -> HorizonCurves:
    """One model's ROC, calibration and decision curves at every horizon, for `show`.

    `roc` holds the `false_positive` and `true_positive` rates over all held-out predictions, for
    each horizon that has enough events to be scored.

    >>> su.horizon_curves(scores, "cox").roc[26].true_positive[[0, -1]].tolist()
    [0.0, 1.0]
    """
    curves = {}
    for horizon in scores.horizons:
        if (follow_up := scores.follow_up(horizon)).enough:
            rows, risk = scores.stacked(model, horizon)
            curves[horizon] = roc(follow_up.status.take(rows), risk)
    return HorizonCurves(scores, model, curves)
