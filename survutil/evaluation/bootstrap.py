"""What refitting a model to resampled patients shows: its optimism, and how far its risks move."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from survutil.data.cohort import Cohort
from survutil.errors import FitError
from survutil.evaluation.horizons import past_follow_up
from survutil.models.base import reseeded
from survutil.models.linear import Signature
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
    """`original` (n,) holds the model's own risks, and `refits` (draws, n) those of its refits.

    `optimism` is how much higher a refit's C is on its own resample than on the cohort. For a
    `Signature`, `selected` names the penalised predictors that it keeps, and `kept` is the share of
    refits that keep each one, the most kept first.
    """

    original: np.ndarray
    refits: np.ndarray
    horizon: float
    cohort: Cohort
    optimism: float
    selected: list[str]
    kept: pd.Series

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
    apparent = (
        clone(as_model(model)).fit(cohort.X, cohort.y, cohort.groups).score(cohort.X, cohort.y)
    )
    excess = float(np.mean(bootstrap_refits(model, cohort, partial(_gap, cohort), draws, seed)))
    return Optimism(apparent, excess, apparent - excess)


def stability(
    model: Any,
    cohort: Cohort,
    horizons: Sequence[float],
    draws: int = 200,
    seed: int = 0,
    among: np.ndarray | bool = True,
) -> Stability:
    """How far the risks by the last horizon move over refits, for at most 1,000 rows.

    `among` marks the rows that have such a risk. Those past their stratum's follow-up never do.

    >>> su.stability(su.Cox(), rossi, [26], draws=20).refits.shape
    (20, 432)
    """
    with_risk = cohort.X[among & ~past_follow_up([model], cohort, cohort.X, horizons)[:, -1]]
    watched = with_risk.iloc[at_most(len(with_risk), MOST_WATCHED, seed)]

    def risks(fitted: Any) -> np.ndarray:
        return fitted.predict_incidence(watched, horizons)[:, -1]

    def measure(fitted: Any, sample: Cohort) -> tuple[np.ndarray, float, list[str]]:
        return risks(fitted), _gap(cohort, fitted, sample), _selected(fitted)

    original = clone(as_model(model)).fit(cohort.X, cohort.y, cohort.groups)
    refits, gaps, lists = zip(*bootstrap_refits(model, cohort, measure, draws, seed), strict=True)
    times_kept = Counter(dict.fromkeys(_selected(original), 0))
    times_kept.update(name for names in lists for name in names)
    kept = pd.Series(dict(times_kept.most_common()), dtype=float) / len(lists)
    found = float(np.mean(gaps)), _selected(original), kept
    return Stability(risks(original), np.array(refits), horizons[-1], cohort, *found)


def _gap(cohort: Cohort, fitted: Any, sample: Cohort) -> float:
    return fitted.score(sample.X, sample.y) - fitted.score(cohort.X, cohort.y)


def _selected(fitted: Any) -> list[str]:
    if not isinstance(fitted, Signature):
        return []
    return [name for name in fitted.selected_ if name not in fitted.always]


def bootstrap_refits(
    model: Any, cohort: Cohort, measure: Callable[[Any, Cohort], Any], draws: int, seed: int
) -> list[Any]:
    """`measure(refitted model, its sample)` for each resample of the patients.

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
    return found
