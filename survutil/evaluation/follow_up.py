"""What a cohort can tell of one horizon, when follow-up may depend on the predictors."""

from collections.abc import Mapping
from functools import cached_property
from itertools import compress

import numpy as np

from survutil.evaluation import metrics
from survutil.evaluation.censoring_groups import Binned, followed_alike
from survutil.evaluation.horizons import reaches
from survutil.evaluation.incidence import Censoring, risk_influence, risk_interval
from survutil.evaluation.intervals import NOT_ESTIMABLE, Estimate, standard_error

# A group is too thinly followed to be weighted if its chance of being followed to the horizon is
# less than this share of the whole cohort's.
THINNEST = 0.2
FEWEST_IN_GROUP = 30
# A score at a horizon needs this many patients with the event, and as many without it.
FEWEST_TO_SCORE = 10


class FollowUp:
    """Censoring weights and the observed risk, worked out within groups that were followed alike.

    Where censoring does not clearly depend on `columns` there is one group, and the weights are
    the usual ones. No weight can speak for a group that was hardly ever followed to the horizon,
    so it is left out: `judged` marks the other rows. Every array goes row for row with `y`.

    Args:
        horizon: None for a yes/no outcome.
        patient: a code from 0 that is equal for the rows of one patient.
        eligible: a mask of the rows to consider; by default, all.
        fewest: no group is made with fewer rows than this.
    """

    def __init__(
        self,
        y: np.ndarray,
        horizon: float | None,
        columns: Mapping[str, Binned] | None = None,
        patient: np.ndarray | None = None,
        eligible: np.ndarray | None = None,
        fewest: int = 0,
    ) -> None:
        self.y, self.horizon, self.columns, self.fewest = y, horizon, columns or {}, fewest
        self.patient = np.arange(len(y)) if patient is None else patient
        rows = np.arange(len(y)) if eligible is None else np.flatnonzero(eligible)
        self.groups, self.depends_on = self._usable_groups(rows)
        self.group = np.full(len(y), -1)
        for code, members in enumerate(self.groups):
            self.group[members] = code
        self.judged = self.group >= 0

    def among(self, chosen: np.ndarray) -> "FollowUp":
        """The same for the judged rows in a mask, by their own follow-up."""
        eligible = self.judged & chosen
        return FollowUp(self.y, self.horizon, self.columns, self.patient, eligible, self.fewest)

    @cached_property
    def status(self) -> metrics.Status:
        """Rows that are not judged have weight 0."""
        case, weight = np.zeros(len(self.y), bool), np.zeros(len(self.y))
        for members in self.groups:
            case[members], weight[members] = metrics.status_at(self.y[members], self.horizon)
        return metrics.Status(case, weight)

    @cached_property
    def enough(self) -> bool:
        """Whether enough patients are known to have had the event, and not to, for a score.

        An interval comes from the spread among each of the two, which a handful cannot show.
        """
        case, weight = self.status
        sides = (np.unique(self.patient[side & (weight > 0)]) for side in (case, ~case))
        return self.horizon is None or min(map(len, sides)) >= FEWEST_TO_SCORE

    @cached_property
    def censoring(self) -> list[Censoring]:
        return [Censoring(self.y[members]) for members in self.groups]

    @cached_property
    def influence(self) -> tuple[float, np.ndarray]:
        """The groups' risks averaged by their size, and how far each row moves that average."""
        risks, moves, size = np.zeros(len(self.y)), np.zeros(len(self.y)), self.judged.sum()
        for members in self.groups:
            risks[members], own = risk_influence(self.y[members], self.horizon)
            moves[members] = own * len(members)
        risk = self.mean(risks)
        return risk, np.where(self.judged, moves + risks - risk, 0.0) / max(size, 1)

    def observed(self) -> Estimate:
        """The risk among the judged rows."""
        if not self.groups:
            return NOT_ESTIMABLE
        risk, moves = self.influence
        se = standard_error(moves, self.patient)
        return risk_interval(risk, se, self.y[self.judged], self.horizon)

    def mean(self, values: np.ndarray) -> float:
        """The mean over the judged rows."""
        return float(values[self.judged].mean()) if self.groups else np.nan

    def _usable_groups(self, rows: np.ndarray) -> tuple[list[np.ndarray], list[str]]:
        y, horizon = self.y, self.horizon
        if not len(rows) or (horizon is not None and not reaches(y[rows], horizon)):
            return [], []
        if horizon is None:
            return [rows], []
        fewest = max(self.fewest, FEWEST_IN_GROUP)
        found, used = followed_alike(y, horizon, self.columns, rows, fewest)
        groups = [each.rows for each in found]
        kept = list(compress(groups, well_followed(y, horizon, groups)))
        # So few may be followed that they are enough only when they stay together.
        return (kept, used) if kept else ([rows], [])


def well_followed(y: np.ndarray, horizon: float, groups: list[np.ndarray]) -> list[bool]:
    """Whether each group of rows reaches the horizon, and is not far worse followed than all."""
    least = THINNEST * Censoring(y[np.concatenate(groups)]).before(horizon)
    return [
        reaches(y[each], horizon) and bool(Censoring(y[each]).before(horizon) >= least)
        for each in groups
    ]
