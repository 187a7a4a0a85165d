"""Patients grouped by their predicted risk."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from survutil.evaluation.comparison import Evaluation
from survutil.evaluation.tables import EstimateTable

THIRDS = ("Low", "Middle", "High")


class RiskGroups(EstimateTable):
    _metadata = ["scores", "groups"]  # noqa: RUF012


def cut_scores(
    risk: np.ndarray, cuts: Sequence[float] | np.ndarray, names: Sequence[str]
) -> pd.Categorical:
    """Each score's group, from the lowest up. A score equal to a cut is in the group below it.

    >>> list(su.cut_scores(np.array([0.1, 0.5, 0.9]), [0.5], ["Low", "High"]))
    ['Low', 'Low', 'High']
    """
    return pd.Categorical.from_codes(np.searchsorted(cuts, risk), list(names), ordered=True)


def risk_groups(scores: Evaluation, model: str) -> RiskGroups:
    """Thirds of the patients, by the risk that a model gave them while they were held out.

    A DataFrame of `patients`, and the `predicted` and `observed` risk by the last horizon.
    Patients who cannot be judged at that horizon are in no group.

    >>> list(su.risk_groups(scores, "cox").index)
    ['Low', 'Middle', 'High']
    """
    risk, follow_up = scores.mean_prediction(model), scores.follow_up()
    groups = cut_scores(risk, np.quantile(risk[follow_up.judged], [1 / 3, 2 / 3]), THIRDS)
    groups[~follow_up.judged] = np.nan
    rows = {}
    for name in THIRDS:
        if (members := groups == name).any():
            part = follow_up.among(members)
            rows[name] = {
                "patients": int(members.sum()),
                "predicted": part.mean(risk),
                "observed": part.observed(),
            }
    return RiskGroups.of(rows, "group", scores=scores, groups=groups)
