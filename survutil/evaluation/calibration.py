"""Do predicted risks match observed ones?"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from survutil.evaluation.follow_up import FollowUp
from survutil.evaluation.intervals import (
    NOT_ESTIMABLE,
    Estimate,
    around,
    standard_error,
    unseen_variance,
)
from survutil.models.logistic import fit_logistic, with_intercept
from survutil.models.terms import spline_basis


class HeldOut(NamedTuple):
    """One fold's row positions, their predicted chances, and the repeat that it belongs to."""

    rows: np.ndarray
    probability: np.ndarray
    repeat: int = 0


def slope(follow_up: FollowUp, folds: Sequence[HeldOut], test_to_train: float = 0.0) -> Estimate:
    """The slope of observed on predicted log odds. Under 1, predictions are too extreme.

    Log odds are centred within a fold: otherwise a fold with many events, whose model trained on
    few, would tilt the slope downwards. The sandwich interval counts each patient once.
    """
    parts = []
    for fold in folds:
        if (kept := follow_up.judged[fold.rows]).any():
            odds = _log_odds(fold.probability[kept])
            parts.append((fold.rows[kept], odds - odds.mean(), np.full(len(odds), fold.repeat)))
    if not parts:
        return NOT_ESTIMABLE
    rows, x, repeat = map(np.concatenate, zip(*parts, strict=True))
    (case, weight), design = follow_up.status.take(rows), with_intercept(x)
    if np.ptp(x) < 1e-9 or not 0 < weight @ case < weight.sum() - 1e-9:
        return NOT_ESTIMABLE
    coef, information = fit_logistic(design, case, weight)
    moves = design @ np.linalg.inv(information)[1] * weight * (case - expit(design @ coef))
    by_repeat = np.bincount(repeat, moves) * (repeat.max() + 1)
    seen = standard_error(moves, follow_up.patient[rows]) ** 2
    return around(coef[1], np.sqrt(seen + unseen_variance(by_repeat, test_to_train)))


def observed_over_expected(follow_up: FollowUp, probability: np.ndarray) -> Estimate:
    """Observed risk over mean predicted risk. Over 1, the model predicts too few events.

    The interval is made on the log scale. It is paired: a sample that happens to hold many
    patients at high risk raises both.
    """
    (risk, moves), expected = follow_up.influence, follow_up.mean(probability)
    if not (risk > 0 and expected > 0):
        return NOT_ESTIMABLE
    if risk > 1 - 1e-9:
        return Estimate(*(np.array(follow_up.observed()) / expected).tolist())
    shares = np.where(follow_up.judged, probability / expected - 1, 0.0) / follow_up.judged.sum()
    se = standard_error(moves / risk - shares, follow_up.patient)
    return around(np.log(risk / expected), se).exp()


class CalibrationCurve(NamedTuple):
    """`groups` has `predicted`, `value`, `low` and `high`; `smooth` maps predicted to observed."""

    groups: pd.DataFrame
    smooth: pd.Series


def calibration_curve(
    follow_up: FollowUp, rows: np.ndarray, probability: np.ndarray, min_cell: int
) -> CalibrationCurve:
    """Observed risk in up to ten groups of predicted risk, and along a three-knot spline.

    `rows[i]` is the row that `probability[i]` is about, so each appears once for each repeat.
    """
    judged, columns = follow_up.judged, ["predicted", *Estimate._fields]
    if not judged.any():
        return CalibrationCurve(pd.DataFrame(columns=columns), pd.Series())
    mean = np.bincount(rows, probability) / np.bincount(rows)
    most = min(judged.sum() // max(40, min_cell), follow_up.y["event"][judged].sum() // 8)
    count = int(np.clip(most, 2, 10))
    group = np.searchsorted(np.quantile(mean[judged], np.arange(1, count) / count), mean)
    parts = (follow_up.among(group == each) for each in range(count))
    groups = [
        (part.mean(mean), *part.observed())
        for part in parts
        if part.judged.sum() >= max(min_cell, 1)
    ]
    kept = judged[rows]
    smooth = _smooth(follow_up, rows[kept], probability[kept]) if follow_up.enough else pd.Series()
    return CalibrationCurve(pd.DataFrame(groups, columns=columns), smooth)


def _smooth(follow_up: FollowUp, rows: np.ndarray, probability: np.ndarray) -> pd.Series:
    x = _log_odds(probability)
    knots = np.unique(np.quantile(x, [0.1, 0.5, 0.9])).tolist()
    case, weight = follow_up.status.take(rows)
    coef, _ = fit_logistic(with_intercept(spline_basis(x, knots)), case, weight, ridge=1e-4)
    lowest, highest = np.quantile(probability, [0.025, 0.975])
    grid = np.linspace(lowest, highest, 40)
    return pd.Series(expit(with_intercept(spline_basis(_log_odds(grid), knots)) @ coef), grid)


def _log_odds(probability: np.ndarray) -> np.ndarray:
    return logit(np.clip(probability, 1e-4, 1 - 1e-4))
