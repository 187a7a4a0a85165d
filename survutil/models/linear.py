"""Linear models on standardised terms: the LASSO, and scikit-survival's ranking SVM."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from sksurv.svm import FastSurvivalSVM

from survutil.data.outcome import single_cause
from survutil.models.cox_fit import CoxFit
from survutil.models.encoding import Encoder
from survutil.models.hazard import Effects, HazardModel, LinearPath
from survutil.models.lasso_solver import LassoSolver
from survutil.models.splits import k_folds

# The path ends once the cross-validated log likelihood is this far below its best.
HOPELESS = 10.0


@dataclass(frozen=True)
class LassoPath(LinearPath):
    """It also holds the cross-validated log `likelihood` at each penalty, and a mask of the
    unpenalised terms that are `separated`, and so finite only by a prior."""

    likelihood: np.ndarray
    separated: np.ndarray


def lasso_path(
    Z: np.ndarray, y: np.ndarray, penalties: np.ndarray, tolerance: float = 1e-7
) -> np.ndarray:
    """Cox LASSO coefficients for falling penalties, shape (len(penalties), p). Breslow's ties."""
    one_stratum, none_free = np.zeros(len(y), int), np.zeros(Z.shape[1], bool)
    solver = LassoSolver(Z, y, one_stratum, none_free, tolerance=tolerance)
    path = np.empty((len(penalties), Z.shape[1]))
    for step, penalty in enumerate(penalties):
        solver.advance(penalty)
        path[step] = solver.coef
    return path


class Lasso(HazardModel):
    """Cox LASSO, with the penalty that maximises the cross-validated partial likelihood.

    Ties follow Breslow. `learner_.path` holds the standardised coefficients at each penalty, and
    `learner_.chosen` the penalty. The path ends early where the fit has become clearly worse
    than its best. The methods are `Cox`'s.

    Args:
        penalties: how many to try, from the one that keeps nothing down to 1/200 of it. With more
            terms than events, twice as many are tried.
        folds: of the cross-validation that chooses among them.
        always: predictors that are not penalised.
        strata: categorical columns; each combination of their levels gets its own baseline.

    >>> su.Lasso().fit(rossi.X, rossi.y).learner_.path.shape
    (25, 7)
    """

    _standardises = True

    def __init__(
        self,
        penalties: int = 25,
        folds: int = 5,
        encoder: Encoder | None = None,
        random_state: int | None = 0,
        always: Sequence[str] = (),
        strata: Sequence[str] = (),
    ) -> None:
        self.penalties = penalties
        self.folds = folds
        self.encoder = encoder
        self.random_state = random_state
        self.always = always
        self.strata = strata

    def _learn(self, Z: np.ndarray, y: np.ndarray, strata: np.ndarray) -> LassoPath:
        free = pd.Index(self.encoder_.owners_).isin(self.always)
        if unknown := set(self.always) - {*self.encoder_.owners_, *self.strata}:
            raise ValueError(f"`always` names {min(unknown)!r}, which is not a predictor.")
        whole = LassoSolver(Z, y, strata, free)
        folds = [
            LassoSolver(Z, y, strata, free, train)
            for train, _ in k_folds(len(y), self.folds, self._seed(), self.groups_)
            if y["event"][train].sum() > 1
        ]
        count = self.penalties * (2 if Z.shape[1] > y["event"].sum() else 1)
        penalties = max(whole.penalty, 1e-8) * np.geomspace(0.999, 0.005, count)
        # A hair above the least that keeps nothing, so that rounding cannot let a term in.
        penalties[0] *= 1.002
        path, likelihood = [], []
        for penalty in penalties:
            for solver in (whole, *folds):
                solver.advance(penalty)
            path.append(whole.coef.copy())
            likelihood.append(sum(whole.held_out(fold) for fold in folds))
            if likelihood[-1] < max(likelihood) - HOPELESS:
                break
        table = pd.DataFrame(np.array(path), penalties[: len(path)], self.encoder_.terms_)
        return LassoPath(
            table, penalties[np.argmax(likelihood)], np.array(likelihood), whole.separated
        )


class Signature(Lasso):
    """A `Lasso` that, once fitted, needs only the predictors that it kept.

    `selected_` names them: those in `always`, and those with a coefficient for either cause.
    `coef_` is for one unit of each of their terms, and `path_` is the event's whole path. A new
    patient's gaps are filled from the kept predictors alone, so `export_model` can save it.

    >>> signature = su.Signature(always=["race"]).fit(rossi.X, rossi.y)
    >>> "race" in signature.selected_, signature.predict(rossi.X[signature.selected_]).shape
    (True, (432,))
    """

    @property
    def coef_(self) -> pd.Series:
        return pd.Series(self.learner_.coef_, self.encoder_.terms_)

    def _fit(self, X: pd.DataFrame, y: np.ndarray) -> None:
        super()._fit(X, y)
        everything, self.path_ = self.encoder_, self.learner_
        owners = pd.Index(everything.owners_)
        used = np.any([cause.learner.coef_ != 0 for cause in self.causes_], axis=0)
        kept = owners.isin([*owners[used], *self.always])
        self.selected_ = list(owners[kept].unique())
        self.encoder_ = everything.narrowed(kept)
        centre, scale = everything.centre_[kept], everything.scale_[kept]
        self.causes_ = [
            cause._replace(learner=Effects(cause.learner.coef_[kept] / scale, centre))
            for cause in self.causes_
        ]
        self.learner_ = self.causes_[0].learner


class ScaledRanks(NamedTuple):
    svm: FastSurvivalSVM
    slope: float

    def predict(self, Z: np.ndarray) -> np.ndarray:
        return self.slope * self.svm.predict(Z)


class RankingSVM(HazardModel):
    """A linear survival SVM. It only ranks, so a Cox fit on its score supplies the scale.

    `alpha` is scikit-survival's weight on the loss. The methods are `Cox`'s.

    >>> su.RankingSVM().fit(rossi.X, rossi.y).score(rossi.X, rossi.y) > 0.6
    True
    """

    _standardises = True

    def __init__(self, alpha: float = 1.0, encoder: Encoder | None = None) -> None:
        self.alpha = alpha
        self.encoder = encoder

    def _learn(self, Z: np.ndarray, y: np.ndarray, strata: np.ndarray) -> ScaledRanks:
        # The solver refuses a time of 0, and uses only the order of the times.
        ranked = single_cause(y).copy()
        ranked["time"] = np.unique(y["time"], return_inverse=True)[1] + 1
        svm = FastSurvivalSVM(alpha=self.alpha, max_iter=100, tol=1e-5, random_state=0)
        score = svm.fit(Z, ranked).predict(Z)
        # Never negative: a score that ranks backwards is not flipped to look better.
        return ScaledRanks(svm, max(CoxFit(score[:, None], y, "breslow").coef_[0], 1e-9))
