"""Classifiers, fitted once, and three ways of combining their predictions."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression

from survutil.models.base import reseeded
from survutil.models.encoding import Encoder
from survutil.models.selection import las_vegas
from survutil.models.splits import event_split


def vote_weights(votes: pd.DataFrame, case: np.ndarray) -> pd.Series:
    """Each member's weight: how far its AUC lies above one half, scaled to sum to 1."""
    # The AUC less one half is the gap between the mean ranks, over n.
    ranks, case = votes.rank(), np.asarray(case, bool)
    skill = ((ranks[case].mean() - ranks[~case].mean()) / len(case)).clip(lower=1e-9)
    return skill / skill.sum()


class Ensemble(BaseEstimator):
    """Selects features, fits the members on three quarters of the rows, and learns on the last
    quarter how to weight them, how to stack them and which one is best.

    Args:
        members: unfitted scikit-learn classifiers by name. Copies are fitted, on standardised
            terms and with this `random_state`.
        features: use these, and skip the Las Vegas wrapper.
        keep, patience: the wrapper's settings.
    """

    def __init__(
        self,
        members: Mapping[str, Any],
        features: Sequence[str] | None = None,
        keep: int = 5,
        patience: int = 200,
        random_state: int = 0,
    ) -> None:
        self.members = members
        self.features = features
        self.keep = keep
        self.patience = patience
        self.random_state = random_state

    def fit(self, X: pd.DataFrame, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        case, seed = y["event"], self.random_state
        self.features_ = list(
            self.features or las_vegas(X, case, self.keep, self.patience, seed, groups).selected
        )
        train, held = event_split(case, 0.75, seed, groups)
        self.encoder_ = Encoder(standardise=True, columns=self.features_, predict_gaps=False)
        Z = self.encoder_.fit_transform(X.iloc[train])
        with config_context(assume_finite=True):  # Otherwise each tree checks the terms again.
            self.members_ = {
                name: reseeded(member, seed).fit(Z, case[train])
                for name, member in self.members.items()
            }
        votes = self.votes(X.iloc[held])
        self.weights_ = vote_weights(votes, case[held])
        self.stack_ = LogisticRegression(C=0.1, max_iter=1000).fit(_log_odds(votes), case[held])
        return self

    def votes(self, X: pd.DataFrame) -> pd.DataFrame:
        """Each member's probability of the outcome, one column a member."""
        Z = self.encoder_.transform(X)
        return pd.DataFrame({name: m.predict_proba(Z)[:, 1] for name, m in self.members_.items()})

    def predict_all(self, X: pd.DataFrame) -> pd.DataFrame:
        """The members' probabilities, and each combining rule applied to those same numbers."""
        votes = self.votes(X)
        return votes.assign(
            ensemble=votes @ self.weights_,
            equal_vote=votes.mean(axis=1),
            stacking=self.stack_.predict_proba(_log_odds(votes))[:, 1],
            best_member=votes[self.weights_.idxmax()],
        )

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """The weighted vote's probability of the outcome."""
        return (self.votes(X) @ self.weights_).to_numpy()


def _log_odds(votes: pd.DataFrame) -> np.ndarray:
    return logit(votes.to_numpy().clip(0.01, 0.99))
