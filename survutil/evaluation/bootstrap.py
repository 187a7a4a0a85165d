"""What refitting a model to resampled patients shows: its optimism, and how far its risks move."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from survutil.data.cohort import Cohort
from survutil.errors import FitError
from survutil.evaluation.horizons import past_follow_up
from survutil.models.base import reseeded
from survutil.models.splits import at_most
from survutil.models.stock import as_model
from survutil.parallel import parallel_map, seeds

MOST_WATCHED = 1000


class Optimism(NamedTuple):
    apparent: float
    optimism: float
    corrected: float


@dataclass(frozen=True)
class Stability:
    """`original` (n,) holds the model's own risks, and `refits` (draws, n) those of its refits."""

    original: np.ndarray
    refits: np.ndarray
    horizon: float
    cohort: Cohort

    @property
    def mean_shift(self) -> float:
        return float(np.abs(self.refits - self.original).mean())

    @property
    def median_span(self) -> float:
        """The range of the middle 95% of refits, for the middle patient."""
        return float(np.median(np.ptp(np.quantile(self.refits, [0.025, 0.975], axis=0), axis=0)))


def optimism(model: Any, cohort: Cohort, draws: int = 200, seed: int = 0) -> Optimism:
    """Harrell's bootstrap correction of C: its `apparent` value, the `optimism`, and the
    `corrected` one. The optimism is how much better a refit does on its own resample.

    >>> found = su.optimism(su.Cox(), rossi, draws=20)
    >>> found.corrected < found.apparent
    True
    """

    def gap(fitted: Any, sample: Cohort) -> float:
        return fitted.score(sample.X, sample.y) - fitted.score(cohort.X, cohort.y)

    apparent = (
        clone(as_model(model)).fit(cohort.X, cohort.y, cohort.groups).score(cohort.X, cohort.y)
    )
    excess = float(bootstrap_refits(model, cohort, gap, draws, seed).mean())
    return Optimism(apparent, excess, apparent - excess)


def stability(
    model: Any, cohort: Cohort, horizons: Sequence[float], draws: int = 200, seed: int = 0
) -> Stability:
    """How far the risks by the last horizon move over refits, for at most 1,000 patients.

    >>> su.stability(su.Cox(), rossi, [26], draws=20).refits.shape
    (20, 432)
    """
    with_risk = cohort.X[~past_follow_up([model], cohort, cohort.X, horizons)[:, -1]]
    watched = with_risk.iloc[at_most(len(with_risk), MOST_WATCHED, seed)]

    def risks(fitted: Any, _: Cohort) -> np.ndarray:
        return fitted.predict_incidence(watched, horizons)[:, -1]

    original = risks(clone(as_model(model)).fit(cohort.X, cohort.y, cohort.groups), cohort)
    refits = bootstrap_refits(model, cohort, risks, draws, seed)
    return Stability(original, refits, horizons[-1], cohort)


def bootstrap_refits(
    model: Any, cohort: Cohort, measure: Callable[[Any, Cohort], Any], draws: int, seed: int
) -> np.ndarray:
    """`measure(refitted model, its sample)` for each resample of the patients, stacked.

    A resample to which the model cannot be fitted is left out.
    """
    patient = np.arange(cohort.n) if cohort.groups is None else cohort.groups

    def run(draw: int) -> Any:
        present = np.unique(patient)
        drawn = np.random.default_rng(draw).choice(present, len(present))
        copies = np.bincount(drawn, minlength=patient.max() + 1)[patient]
        sample = cohort.take(np.repeat(np.arange(cohort.n), copies))
        unfitted = reseeded(as_model(model), draw)
        try:
            return measure(unfitted.fit(sample.X, sample.y, np.repeat(patient, copies)), sample)
        except FitError:
            return None

    found = [
        each for each in parallel_map(run, seeds(seed, "bootstrap", draws)) if each is not None
    ]
    if not found:
        raise FitError("The model cannot be fitted to any resample of the patients.")
    return np.array(found)
