"""Cox regression as an estimator: one model, whatever the gaps."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import check_consistent_length

from survutil.data.outcome import as_outcome, clusters
from survutil.errors import FitError
from survutil.models.cox_fit import CoxFit
from survutil.models.encoding import Encoder, Predictors
from survutil.models.hazard import FEWEST_COMPETING, Cause, HazardModel
from survutil.models.imputation import impute
from survutil.models.likelihood import RiskSets, Ties
from survutil.models.linear_fit import LinearFit, PooledFit
from survutil.models.terms import encode

FEWEST_IMPUTATIONS, MOST_IMPUTATIONS = 5, 40
MOST_IMPUTED_ROWS = 400_000


class Cox(HazardModel):
    """Cox regression, with the conventions of R's `coxph`.

    Gaps in the training rows are imputed several times, and the fits are pooled into one. Where a
    coefficient would be infinite, Firth's penalty is applied. Given `groups`, the standard errors
    are clustered. Given `entry`, each row is at risk only after that time. `fit` raises a
    `FitError` if the events cannot support the model.

    `predict` gives the log hazard relative to the training means, shape (n,): higher is worse.
    `predict_incidence(X, times)` gives the chance of the event by each time, allowing for
    competing events, and `score` Harrell's C.

    Args:
        ties: "efron", as in R and lifelines, or "breslow", as in scikit-survival.
        strata: categorical columns; each combination of their levels gets its own baseline.
        encoder: the default gives each level an indicator.
        imputations: the default is the percentage of rows with a gap, from 5 to 40, and fewer in
            large cohorts. With 0 the encoder fills the gaps, and the errors take no account of it.

    >>> su.Cox().fit(rossi.X, rossi.y).coef_.round(3)["fin"]
    np.float64(-0.379)
    """

    def __init__(
        self,
        ties: Ties = "efron",
        strata: Sequence[str] = (),
        encoder: Encoder | None = None,
        imputations: int | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.ties = ties
        self.strata = strata
        self.encoder = encoder
        self.imputations = imputations
        self.random_state = random_state

    def fit(
        self,
        X: Predictors,
        y: np.ndarray,
        groups: ArrayLike | None = None,
        entry: ArrayLike | None = None,
    ) -> Self:
        """As in R, a patient's successive intervals are not treated as a cluster."""
        check_consistent_length(y, groups, entry)
        self._entry = None if entry is None else np.asarray(entry, float)
        patients = None if groups is None else np.asarray(groups)
        return super().fit(X, y, clusters(as_outcome(y), patients, self._entry))

    @property
    def coef_(self) -> pd.Series:
        """Log hazard ratios by term; NaN where one cannot be estimated."""
        return self._by_term(self.learner_.coef_)

    @property
    def se_(self) -> pd.Series:
        return self._by_term(self.learner_.se_)

    @property
    def ordinary_(self) -> bool:
        """Whether this is the plain fit that any library gives, with every term estimated."""
        fit = self.learner_
        single = len(fit.fits_) == 1 and self.groups_ is None
        return bool(single and fit.estimable_.all() and not fit.penalised_)

    def bootstrap(self, draws: int, seed: int = 0) -> pd.DataFrame:
        """The coefficients refitted on resampled patients: a row for each draw.

        The draws take the imputed data sets in turn.
        """
        rng, fits = np.random.default_rng(seed), self.learner_.fits_
        refits = np.empty((draws, len(self.encoder_.terms_)))
        for turn, fit in enumerate(fits):
            refits[turn :: len(fits)] = fit.resampled(len(refits[turn :: len(fits)]), rng)
        return pd.DataFrame(refits, columns=self.encoder_.terms_)

    def _by_term(self, values: np.ndarray) -> pd.Series:
        return pd.Series(np.where(self.learner_.estimable_, values, np.nan), self.encoder_.terms_)

    def _fewest_competing(self, terms: int) -> int:
        return max(FEWEST_COMPETING, 2 * terms)

    def _fit_causes(
        self, X: pd.DataFrame, Z: np.ndarray, outcomes: Sequence[np.ndarray], strata: np.ndarray
    ) -> list[Cause]:
        completed = self._completed(X, outcomes, strata) or [Z]
        return [
            self._with_baselines(self.pooled(completed, y, strata), completed, y, strata)
            for y in outcomes
        ]

    def _completed(
        self, X: pd.DataFrame, outcomes: Sequence[np.ndarray], strata: np.ndarray
    ) -> list[np.ndarray]:
        """Imputed copies of the terms; none if there is nothing to impute."""
        if self.imputations is not None and (self.imputations == 1 or self.imputations < 0):
            raise ValueError("`imputations` must be None, 0, or at least 2.")
        if self.imputations == 0 or not self.encoder_.incomplete_:
            return []
        encoder, most = self.encoder_, min(MOST_IMPUTATIONS, MOST_IMPUTED_ROWS // len(X))
        usual = max(min(round(100 * encoder.incomplete_ / len(X)), most), FEWEST_IMPUTATIONS)
        causes = [RiskSets(y, self.ties, strata, self._entry) for y in outcomes]
        Z = encode(encoder.rules_, X)
        copies = impute(encoder.rules_, Z, causes, strata, self.imputations or usual, self._seed())
        return [encoder.standardised(each) for each in copies]

    def pooled(
        self, completed: Sequence[np.ndarray], y: np.ndarray, strata: np.ndarray
    ) -> LinearFit:
        """One fit to copies of any terms of the training rows, by this model's own conventions.

        If any copy needs Firth's penalty, all get it.
        """
        first = CoxFit(completed[0], y, self.ties, strata, self.groups_, self._entry)
        fits = [first, *map(first.refitted, completed[1:])]
        if any(fit.penalised_ for fit in fits):
            terms, events = (~fits[0].constant_).sum(), y["event"].sum()
            if terms > events:
                raise FitError(
                    f"A Cox model cannot be fitted: it has {terms} coefficients for {events} "
                    f"{'event' if events == 1 else 'events'}, and some would be infinite. "
                    "It needs fewer predictors or levels."
                )
            fits = [
                fit if fit.penalised_ else fit.refitted(Z, penalise=True)
                for fit, Z in zip(fits, completed, strict=True)
            ]
        return PooledFit(fits) if len(fits) > 1 else fits[0]
