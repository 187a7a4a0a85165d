"""One cause's Cox fit to a numeric matrix."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from survutil.models.conditioning import find_basis, typical_deviation
from survutil.models.firth import Profile, firth
from survutil.models.likelihood import (
    RiskSets,
    Rows,
    Ties,
    derivatives,
    maximise,
    maximise_each,
    score_residuals,
)
from survutil.models.linear_fit import LinearFit

# A standard error above this, across a column's whole range, calls for the careful fit. The
# cause may be separation or a redundant column, but also a skewed spline or one wild value.
DOUBTFUL = 100.0
# The likelihood has no maximum if climbing it leaves less than this share of the information.
VANISHED = 1e-6
# Bootstrap samples are drawn in batches that hold about this many numbers.
MOST_AT_ONCE = 1_000_000


class CoxFit(LinearFit):
    """The fit of R's `coxph`, or Firth's where that has no finite maximum.

    Args:
        groups: equal for the rows of one patient, whose errors are then clustered.
        entry: the time after which each row is at risk.
    """

    def __init__(
        self,
        Z: np.ndarray,
        y: np.ndarray,
        ties: Ties = "efron",
        strata: np.ndarray | None = None,
        groups: np.ndarray | None = None,
        entry: np.ndarray | None = None,
    ) -> None:
        self.risk_sets_, self.groups_ = RiskSets(y, ties, strata, entry), groups
        self._fit(Z, np.zeros(Z.shape[1]), penalise=False)

    def refitted(self, Z: np.ndarray, penalise: bool = False) -> "CoxFit":
        """A fit to the same outcome, on these terms with other values or with more terms after.

        `penalise` uses Firth's penalty even if there is a maximum.
        """
        return self._blank(self.risk_sets_)._fit(Z, self._start(Z.shape[1]), penalise)

    @property
    def fits_(self) -> Sequence["CoxFit"]:
        return [self]

    @cached_property
    def covariance_(self) -> np.ndarray:
        """The inverse information or, with `groups`, the sandwich of R's `cluster`."""
        covariance = self.inverse_
        if self.groups_ is not None:
            moves = self.patient_scores() @ self.inverse_
            covariance = moves.T @ moves
            if self.separated_.any():
                # A group with no events has next to no residuals, so the sandwich sees no doubt.
                short = np.maximum(np.diag(self.inverse_ - covariance), 0.0)
                covariance += np.diag(short * self.separated_)
        return covariance / np.outer(self.scale_, self.scale_)

    def terms(self) -> np.ndarray:
        """The matrix that was fitted, in its own units and order of rows."""
        Z = np.empty((self.risk_sets_.n, len(self.coef_)))
        Z[self.risk_sets_.order] = self.scaled_ * self.scale_ + self.centre_
        return Z

    def derivatives(
        self, coef: np.ndarray, emphasis: np.ndarray | None = None
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """Log likelihood, score and information at coefficients of the scaled columns."""
        sets = self.risk_sets_
        weights = np.ones(len(self.scaled_)) if emphasis is None else emphasis
        return derivatives(coef, self.scaled_, sets.rows, sets.efron, weights)

    def patient_scores(self, emphasis: np.ndarray | None = None) -> np.ndarray:
        """Each patient's share of the score of the scaled columns, shape (patients, p)."""
        sets, coef = self.risk_sets_, self.coef_ * self.scale_
        weights = np.ones(len(self.scaled_)) if emphasis is None else emphasis
        return self.by_patient(score_residuals(coef, self.scaled_, sets.rows, sets.efron, weights))

    def by_patient(self, values: np.ndarray) -> np.ndarray:
        """Columns of values for the sorted rows, added up for each patient."""
        return np.column_stack([np.bincount(self._patients, column) for column in values.T])

    def plain_statistics(self) -> tuple[float, float, float]:
        """The likelihood-ratio, Wald and score statistics, were the rows independent."""
        coef, turn = self.coef_ * self.scale_, self.turn_
        null, score, information = self.derivatives(np.zeros(len(coef)))
        return (
            2 * (self.log_likelihood_ - null),
            coef @ self.information_ @ coef,
            score @ turn @ np.linalg.solve(turn.T @ information @ turn, score @ turn),
        )

    def resampled(self, draws: int, rng: np.random.Generator) -> np.ndarray:
        """The coefficients refitted to bootstrap samples of the patients, shape (draws, p)."""
        sets, patient, p = self.risk_sets_, self._patients, len(self.coef_)
        count, start, found = patient.max() + 1, self._start(p) * self.scale_, [np.empty((0, p))]
        batch = 1 + MOST_AT_ONCE // (len(patient) + p * p)
        for done in range(0, draws, batch):
            drawn = rng.integers(count, size=(min(batch, draws - done), count))
            copies = np.array([np.bincount(each, minlength=count) for each in drawn])
            copies = copies.take(patient, axis=1)
            coef, information = maximise_each(self.scaled_, sets.rows, sets.efron, start, copies)
            for draw in np.flatnonzero(_doubtful(_inverse(information))):
                coef[draw] = self._on_copies(copies[draw]).coef_
            found.append(coef)
        return np.vstack(found) / self.scale_

    def profile(self, weights: np.ndarray) -> Profile:
        back = np.linalg.pinv(self.turn_)
        coef, covariance = back @ (self.coef_ * self.scale_), back @ self.inverse_ @ back.T
        contrast = weights / self.scale_ @ self.turn_
        return Profile(contrast, coef, covariance, self.scaled_ @ self.turn_, self.risk_sets_)

    @cached_property
    def _patients(self) -> np.ndarray:
        """The patient behind each sorted row, numbered from 0."""
        order = self.risk_sets_.order
        return pd.factorize(order if self.groups_ is None else self.groups_[order])[0]

    def _start(self, terms: int) -> np.ndarray:
        """Where a related fit of this many terms should begin."""
        start = np.zeros(terms)
        if self.estimable_.all() and not self.penalised_:
            start[: len(self.coef_)] = self.coef_
        return start

    def _on_copies(self, copies: np.ndarray) -> "CoxFit":
        """A fit to the scaled columns, with this many copies of each sorted row."""
        sets, Z = copy(self.risk_sets_), np.repeat(self.scaled_, copies, axis=0)
        sets.rows = Rows(*(np.repeat(field, copies) for field in sets.rows))
        sets.order = np.arange(len(Z))
        return self._blank(sets)._fit(Z, np.zeros(Z.shape[1]), penalise=False)

    def _blank(self, sets: RiskSets) -> "CoxFit":
        blank = CoxFit.__new__(CoxFit)
        blank.risk_sets_, blank.groups_ = sets, self.groups_
        return blank

    def _fit(self, Z: np.ndarray, start: np.ndarray, penalise: bool) -> Self:
        self.separated_, self.constant_ = np.zeros((2, Z.shape[1]), bool)
        self.estimable_, self.penalised_ = np.ones(Z.shape[1], bool), penalise
        if penalise or not self._fit_plainly(Z, start):
            self._fit_carefully(Z)
        return self

    def _scale(self, Z: np.ndarray, centre: np.ndarray, scale: np.ndarray) -> None:
        self.centre_, self.scale_ = centre, scale
        self.scaled_ = Z.take(self.risk_sets_.order, axis=0).astype(float, copy=False)
        self.scaled_ -= centre
        self.scaled_ /= scale

    def _fit_plainly(self, Z: np.ndarray, start: np.ndarray) -> bool:
        """Newton's method alone, which nearly always serves. False if the result is in doubt."""
        sets, spans, self.turn_ = self.risk_sets_, np.ptp(Z, axis=0), np.eye(Z.shape[1])
        self._scale(Z, Z.mean(axis=0), np.where(spans > 0, spans, 1.0))
        coef = maximise(self.scaled_, sets.rows, sets.efron, start * self.scale_)[0]
        self.coef_ = coef / self.scale_
        self.log_likelihood_, _, self.information_ = self.derivatives(coef)
        self.inverse_ = _inverse(self.information_)
        return not _doubtful(self.inverse_)

    def _fit_carefully(self, Z: np.ndarray) -> None:
        """Fit in a basis that neither units, skew nor wild values can upset."""
        sets, middle = self.risk_sets_, np.median(Z, axis=0)
        self._scale(Z, middle, typical_deviation(Z - middle))
        self.turn_, self.constant_, tangled = find_basis(self.scaled_, sets)
        turned, ones = self.scaled_ @ self.turn_, np.ones(len(self.scaled_))
        coef = maximise(turned, sets.rows, sets.efron, np.zeros(turned.shape[1]))[0]
        self.log_likelihood_, _, information = derivatives(
            coef, turned, sets.rows, sets.efron, ones
        )
        sizes, axes = np.linalg.eigh(information)
        # A term runs off if nearly all its variance comes from the axes with no information left.
        variances = (self.turn_ @ axes) ** 2 / np.clip(sizes, 1e-12, 1.0)
        lost = variances[:, sizes < VANISHED].sum(axis=1)
        self.separated_, self.estimable_ = lost > 0.99 * variances.sum(axis=1), ~tangled
        self.penalised_ = len(coef) > 0 and bool(self.penalised_ or sizes[0] < VANISHED)
        if self.penalised_:
            coef = firth(turned, sets)
            information = derivatives(coef, turned, sets.rows, sets.efron, ones)[2]
        self.coef_ = self.turn_ @ coef / self.scale_
        self.information_ = self.derivatives(self.turn_ @ coef)[2]
        self.inverse_ = self.turn_ @ np.linalg.inv(information) @ self.turn_.T


def _inverse(information: np.ndarray) -> np.ndarray:
    return np.linalg.inv(information + 1e-10 * np.eye(information.shape[-1]))


def _doubtful(inverse: np.ndarray) -> np.ndarray:
    """Whether a plain fit, or each of a stack of them, calls for the careful one."""
    return ~(np.abs(inverse) < DOUBTFUL**2).all(axis=(-2, -1))
