"""Simulated cohorts with a known truth: awkward ones on which a Cox model is right, and some on
which it is wrong in one named way. Times are in years.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import expit, log_ndtr

from survutil.data.cohort import Cohort, Source
from survutil.data.outcome import outcome

RATE = 0.07
EFFECTS = {"a": 0.6, "b": -0.4, "c": 0.0, "treated": -0.5}


@dataclass(frozen=True)
class Patients:
    """Everything about some simulated patients, whether or not a study would see it.

    `effects` holds each column's log hazard ratio, and `luck` each row's unit exponential draw.
    A row is lost at `leaves`. `closes` is the longest that a row with its predictors can be
    followed, and `other` the time of its competing event, whose hazard is `other_rate`.
    """

    X: pd.DataFrame
    effects: dict[str, float]
    luck: np.ndarray
    leaves: np.ndarray
    closes: np.ndarray
    other: np.ndarray
    other_rate: np.ndarray | float = 0.0
    groups: np.ndarray | None = None
    shown: pd.DataFrame | None = None

    @property
    def rate(self) -> np.ndarray:
        return RATE * np.exp(self.X[list(self.effects)].to_numpy() @ list(self.effects.values()))

    @property
    def happens(self) -> np.ndarray:
        return self.luck / self.rate

    def risks(self, horizons: Sequence[float]) -> np.ndarray:
        """Each row's true chance of the event by each horizon, while `luck` is as it was drawn."""
        either = self.rate + self.other_rate
        return -np.expm1(-np.outer(either, horizons)) * (self.rate / either)[:, None]

    def uncensored(self) -> np.ndarray:
        return self._outcome(np.inf)

    def cohort(self) -> Cohort:
        """What a study sees: censored times, and the predictors as they were written down."""
        X = self.X if self.shown is None else self.shown
        y = self._outcome(np.minimum(self.leaves, self.closes))
        source = Source("Simulated", "simulated", "", len(y))
        return Cohort(X, y, source, time_unit="years", groups=self.groups)

    def plus(self, name: str, values: np.ndarray, effect: float) -> Self:
        X = self.X.assign(**{name: values.astype(float)})
        return replace(self, X=X, effects=self.effects | {name: effect})

    def _outcome(self, end: np.ndarray | float) -> np.ndarray:
        happens = self.happens
        time = np.minimum(np.minimum(happens, self.other), end)
        return outcome(time, happens == time, self.other == time)


def ordinary(n: int, rng: Generator) -> Patients:
    """Three numbers, of which two are correlated, and a treatment. Loss is unrelated to them."""
    a, noise, c = rng.normal(size=(3, n))
    treated = (rng.random(n) < 0.5).astype(float)
    X = pd.DataFrame({"a": a, "b": 0.5 * a + np.sqrt(0.75) * noise, "c": c, "treated": treated})
    never = np.full(n, np.inf)
    return Patients(X, EFFECTS, rng.exponential(size=n), rng.uniform(0, 15, n), never, never)


def clean(n: int, rng: Generator) -> Patients:
    """Eight predictors, so that there are many assumptions to test."""
    patients = ordinary(n, rng)
    for name, effect in {"d": 0.3, "e": 0.2, "f": 0.0, "g": 0.0}.items():
        patients = patients.plus(name, rng.normal(size=n), effect)
    return patients


def gaps(n: int, rng: Generator) -> Patients:
    """40% of `a` is missing, more often where `b` is high."""
    patients = ordinary(n, rng)
    X = patients.X
    missing = rng.random(n) < expit(X["b"] - 0.49)
    return replace(patients, shown=X.assign(a=X["a"].mask(missing)))


def registry(n: int, rng: Generator) -> Patients:
    """Ten years of entry with an improving outlook, one closing date, and some loss besides."""
    year = rng.uniform(-5, 5, n)
    patients = ordinary(n, rng).plus("year", year, -0.1)
    return replace(patients, closes=5.5 - year, leaves=rng.exponential(30, n))


def late_centre(n: int, rng: Generator) -> Patients:
    """A third of the patients are at a centre with a higher hazard, that has run for 3 years."""
    late = rng.random(n) < 1 / 3
    patients = ordinary(n, rng).plus("late", late, 0.5)
    leaves = np.where(late, rng.uniform(1, 3, n), patients.leaves)
    return replace(patients, leaves=leaves, closes=np.where(late, 3.0, np.inf))


def two_rows(n: int, rng: Generator) -> Patients:
    """Two rows a patient, as for two eyes, that differ only in treatment and share their luck."""
    patients, groups = ordinary(n, rng), np.arange(n) // 2
    X = patients.X.iloc[groups].reset_index(drop=True).assign(treated=patients.X["treated"])
    frailty = np.sqrt(0.7) * rng.normal(size=n)[groups] + np.sqrt(0.3) * rng.normal(size=n)
    luck = -log_ndtr(frailty)
    return replace(patients, X=X, luck=luck, leaves=patients.leaves[groups], groups=groups)


def rare_flag(n: int, rng: Generator) -> Patients:
    """One patient in a hundred has a flag that trebles the hazard."""
    return ordinary(n, rng).plus("flag", rng.permutation(n) < n // 100, np.log(3))


def competing(n: int, rng: Generator) -> Patients:
    patients = ordinary(n, rng)
    rate = RATE * np.exp(0.3 * patients.X["a"] + 0.5 * patients.X["c"]).to_numpy()
    return replace(patients, other=rng.exponential(1 / rate), other_rate=rate)


def noise(n: int, rng: Generator) -> Patients:
    return scaled(ordinary(n, rng), effects=0.0)


def scaled(patients: Patients, effects: float = 1.0, hazard: float = 1.0) -> Patients:
    """The same patients, with every log hazard ratio, or the hazard, multiplied."""
    changed = {name: effects * each for name, each in patients.effects.items()}
    return replace(patients, effects=changed, luck=patients.luck / hazard)


def drifting(n: int, rng: Generator) -> Patients:
    """The effect of `a` stops after two years."""
    patients = ordinary(n, rng)
    happens = patients.happens
    later = 2 + (happens - 2) * np.exp(EFFECTS["a"] * patients.X["a"].to_numpy())
    return replace(patients, luck=patients.luck * np.where(happens > 2, later / happens, 1.0))


def bent(n: int, rng: Generator) -> Patients:
    """Both low and high values of `c` raise the hazard."""
    patients = ordinary(n, rng)
    curved = patients.plus("curve", patients.X["c"].to_numpy() ** 2 - 1, 0.5)
    return replace(curved, shown=patients.X)


def mistyped(n: int, rng: Generator) -> Patients:
    """One value of `a` is written down as 999."""
    patients = ordinary(n, rng)
    return replace(
        patients, shown=patients.X.assign(a=patients.X["a"].mask(np.arange(n) == 0, 999))
    )


SCENARIOS: dict[str, Callable[[int, Generator], Patients]] = {
    each.__name__: each
    for each in (clean, gaps, registry, late_centre, two_rows, rare_flag, competing, noise)
}
