"""Linear models by way of scikit-survival's solvers. Both standardise their terms."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.svm import FastSurvivalSVM

from survutil.data.outcome import single_cause
from survutil.models.cox_fit import CoxFit
from survutil.models.encoding import Encoder
from survutil.models.hazard import HazardModel, LinearPath
from survutil.models.likelihood import RiskSets
from survutil.models.splits import k_folds


def lasso_path(
    Z: np.ndarray, y: np.ndarray, penalties: np.ndarray, tolerance: float = 1e-7
) -> np.ndarray:
    """Cox LASSO coefficients for falling penalties, shape (len(penalties), p). Breslow's ties."""
    net = CoxnetSurvivalAnalysis(l1_ratio=1.0, alphas=penalties, tol=tolerance)
    path = net.fit(Z, single_cause(y)).coef_.T
    # The solver stops early once the fit no longer improves: its last solution then stands.
    return path[np.minimum(np.arange(len(penalties)), len(path) - 1)]


class Lasso(HazardModel):
    """Cox LASSO, with the penalty that maximises the cross-validated partial likelihood.

    Ties follow Breslow. `learner_.path` holds the standardised coefficients at each penalty, and
    `learner_.chosen` the penalty. The methods are `Cox`'s.

    Args:
        penalties: how many to try, from the one that keeps nothing down to 1/200 of it.
        folds: of the cross-validation that chooses among them.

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
    ) -> None:
        self.penalties = penalties
        self.folds = folds
        self.encoder = encoder
        self.random_state = random_state

    def _learn(self, Z: np.ndarray, y: np.ndarray, strata: np.ndarray) -> LinearPath:
        everyone = RiskSets(y)
        largest = np.abs(everyone.gradient(np.zeros(len(y)))[1] @ Z).max() / len(y)
        penalties = max(largest, 1e-8) * np.geomspace(0.999, 0.005, self.penalties)
        likelihood = np.zeros(self.penalties)
        for train, _ in k_folds(len(y), self.folds, self._seed(), self.groups_):
            if y["event"][train].sum() > 1:
                # The held-out rows' share of the likelihood: everyone's, less the training rows'.
                fitted = RiskSets(y[train])
                likelihood += [
                    everyone.evaluate(score).value - fitted.evaluate(score[train]).value
                    for score in lasso_path(Z[train], y[train], penalties) @ Z.T
                ]
        path = pd.DataFrame(lasso_path(Z, y, penalties), penalties, self.encoder_.terms_)
        return LinearPath(path, penalties[likelihood.argmax()])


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
