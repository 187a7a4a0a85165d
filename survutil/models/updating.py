"""An existing model brought up to date on new patients: its baseline, its slope, or all of it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from survutil.models.cox_fit import CoxFit
from survutil.models.encoding import Encoder
from survutil.models.hazard import Cause, Effects, HazardModel
from survutil.models.terms import Category, Number


class SameTerms(Encoder):
    """An existing model's logarithms, knots and levels. Only the filling of gaps is learnt."""

    logs = columns = None
    splines = ordinal = standardise = False
    predict_gaps = True

    def __init__(self, rules: Sequence[Number | Category] = ()) -> None:
        self.rules = rules

    def _learn_many(self, X: pd.DataFrame, names: Sequence[str]) -> dict[str, Number]:
        return super()._learn_many(X, [rule.name for rule in self.rules if rule.plain])

    def _learn(self, column: pd.Series) -> Number | Category:
        rule = next(each for each in self.rules if each.name == column.name)
        learnt = super()._learn(column)
        if isinstance(rule, Number) and isinstance(learnt, Number):
            return replace(learnt, log_shift=rule.log_shift, knots=rule.knots)
        return learnt


class Recalibrated(HazardModel):
    """Given coefficients with a new baseline and, with `slope`, all multiplied by one new factor.

    `coefficients` (causes, terms) go with the `encoder`'s terms. If they have none for a competing
    event, its hazard is the same for everyone or, with `slope`, has its own slope on the score.
    """

    ties = "efron"

    def __init__(
        self,
        coefficients: Sequence[Sequence[float]] = (),
        encoder: Encoder | None = None,
        strata: Sequence[str] = (),
        slope: bool = False,
    ) -> None:
        self.coefficients = coefficients
        self.encoder = encoder
        self.strata = strata
        self.slope = slope

    def _fit_causes(
        self, X: pd.DataFrame, Z: np.ndarray, outcomes: Sequence[np.ndarray], strata: np.ndarray
    ) -> list[Cause]:
        given = np.zeros((2, Z.shape[1]))
        given[: len(self.coefficients)] = self.coefficients
        if self.slope and not given[1].any():
            given[1] = given[0]
        causes = []
        for coefficients, y in zip(given, outcomes, strict=False):
            factor = 1.0
            if self.slope:
                factor = CoxFit((Z @ coefficients)[:, None], y, self.ties, strata).coef_[0]
            score = Effects(factor * coefficients, Z.mean(axis=0))
            causes.append(self._with_baselines(score, [Z], y, strata))
        return causes
