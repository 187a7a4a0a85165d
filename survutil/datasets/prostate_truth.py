"""Simulated men with prostate cancer, whose true risk is known."""

from functools import cache
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, ndtri

from survutil.data.outcome import outcome
from survutil.errors import InputError

Endpoint = Literal["any", "prostate"]

ASSUMPTIONS = (
    "Ages, Gleason scores and PSA follow an unreviewed public summary of SEER, 2010-2022. "
    "Every other figure is a round number of our own, and none was tuned to the paper's results.",
    "PSA, Gleason score, T stage and positive cores each correlate at 0.6 with one hidden "
    "aggressiveness. Age is independent of them.",
    "T stage is 1, 2, 3 or 4 in 45%, 38%, 16% and 1% of men. Between 1 and 12 cores are positive.",
    "A man's hazard of death from any cause is constant over time. It averages 1.5% a year at "
    "every level of non-linearity.",
    "With no non-linearity, the log hazard rises by 0.07 a year of age, 0.01 per ng/mL of PSA, "
    "0.25 a Gleason point, 0.15 a T stage and 0.03 a positive core. A Cox model that is linear "
    "in these five is then the true model for death from any cause.",
    "Each unit of non-linearity adds two bends, which splines can follow: 0.1 for each year of "
    "age past 68, and 0.3 for each doubling or halving of PSA from 6 ng/mL.",
    "It also adds two interactions, which they cannot: a Gleason point counts 0.3 more for each "
    "decade under age 65, and a T stage counts 0.1 more for each positive core over 5.",
    "A death is from prostate cancer in 15% of cases at age 65 with Gleason 7 and stage T2. The "
    "log odds rise by 0.7 a Gleason point and 0.4 a T stage, and fall by 0.05 a year of age. "
    "A linear Cox model is therefore only an approximation for death from prostate cancer.",
    "Diagnoses are spread evenly over 2014-2018, follow-up ends with 2019, and nobody is lost. "
    "Times are rounded down to whole months.",
)

# Past this, nearly all of the hazard falls on a handful of men.
MAX_NONLINEARITY = 3
FIRST_YEAR = 2014
_MONTHS_OF_DIAGNOSES = 60
_LONGEST_FOLLOW_UP = 71
_MEAN_MONTHLY_HAZARD = 0.015 / 12
_AGES = np.arange(40, 76)
_AGE_WEIGHTS = np.repeat([0.4, 2.1, 7.3, 14.8, 21.3, 25.3, 17.0, 8.5], 5)[: len(_AGES)]
_CORE_WEIGHTS = [15, 14, 12, 11, 10, 9, 7, 6, 5, 4, 3, 4]


class Draw(NamedTuple):
    """Predictors, outcome in months, and the true log hazard of the endpoint (higher is worse)."""

    X: pd.DataFrame
    y: np.ndarray
    true_risk: np.ndarray


def draw_men(
    n: int,
    seed: int,
    nonlinearity: float = 0,
    multiplier: float = 1,
    endpoint: Endpoint = "any",
) -> Draw:
    """A cohort in memory. One seed gives the same men whatever the other arguments are.

    `multiplier` scales every hazard; `multiplier_for` finds it for a wanted number of events.
    """
    rng = np.random.default_rng(seed)
    X = draw_predictors(n, rng)
    fate = draw_fate(X, rng, nonlinearity, multiplier)
    event = fate["dead"] if endpoint == "any" else fate["of_prostate_cancer"]
    y = outcome(fate["months"], event, competing=fate["dead"])
    return Draw(X, y, truth(X, nonlinearity, endpoint, multiplier)["true_risk"].to_numpy())


def multiplier_for(
    events: float, n: int, nonlinearity: float = 0, endpoint: Endpoint = "any"
) -> float:
    """The hazard multiplier with which `n` men have `events` events on average."""
    known = truth(_reference_men(), nonlinearity, endpoint)
    hazard, share = known["true_hazard"].to_numpy(), known["true_share"].to_numpy()
    months = _LONGEST_FOLLOW_UP - np.arange(len(known)) % _MONTHS_OF_DIAGNOSES

    def surplus(log_multiplier: float) -> float:
        return n * _incidence(np.exp(log_multiplier) * hazard, share, months).mean() - events

    if not 0 < events < n * share.mean():
        raise InputError(f"{n} men give between 0 and {n * share.mean():.0f} events, not {events}.")
    return float(np.exp(brentq(surplus, -50, 50)))


def truth(
    X: pd.DataFrame, nonlinearity: float, endpoint: Endpoint, multiplier: float = 1
) -> pd.DataFrame:
    """What the simulator knows of each man.

    `true_hazard` is his monthly hazard of any death, `true_share` the chance that his death
    counts as the endpoint, and `true_risk` the log of their product.
    """
    if not 0 <= nonlinearity <= MAX_NONLINEARITY:
        raise InputError(f"nonlinearity must be from 0 to {MAX_NONLINEARITY}, not {nonlinearity}.")
    baseline = multiplier * _baseline_hazard(nonlinearity)
    hazard = baseline * np.exp(_log_relative_hazard(X, nonlinearity))
    share = _prostate_share(X) if endpoint == "prostate" else np.ones(len(X))
    # Rounded, so that men of equal risk tie on every processor.
    risk = np.log(hazard * share / baseline).round(10) + np.log(baseline)
    return pd.DataFrame({"true_risk": risk, "true_hazard": hazard, "true_share": share}, X.index)


def true_incidence(known: pd.DataFrame, horizon: float) -> np.ndarray:
    """Each man's chance of the endpoint with a recorded time of at most `horizon` months.

    `known` is the result of `truth`, or the `extra` of a simulated cohort.
    """
    return _incidence(known["true_hazard"].to_numpy(), known["true_share"].to_numpy(), horizon)


def draw_predictors(n: int, rng: np.random.Generator) -> pd.DataFrame:
    psa, gleason, stage, cores = 0.6 * rng.normal(size=n) + 0.8 * rng.normal(size=(4, n))
    columns = {
        "age": rng.choice(_AGES, n, p=_AGE_WEIGHTS / _AGE_WEIGHTS.sum()),
        "psa": np.clip(6 * np.exp(0.9 * psa), 0.1, 98).round(1),
        "gleason": 6 + _level(gleason, [25, 52, 12, 10, 1]),
        "t_stage": 1 + _level(stage, [45, 38, 16, 1]),
        "cores": 1 + _level(cores, _CORE_WEIGHTS),
    }
    return pd.DataFrame(columns, dtype=float)


def draw_fate(
    X: pd.DataFrame, rng: np.random.Generator, nonlinearity: float, multiplier: float = 1
) -> pd.DataFrame:
    """Each man's `year` of diagnosis, `months` of follow-up, `dead` and `of_prostate_cancer`."""
    known = truth(X, nonlinearity, "prostate", multiplier)
    diagnosis = rng.integers(_MONTHS_OF_DIAGNOSES, size=len(X))
    follow_up = _LONGEST_FOLLOW_UP - diagnosis
    death = np.floor(rng.exponential(size=len(X)) / known["true_hazard"].to_numpy())
    dead = death <= follow_up
    return pd.DataFrame(
        {
            "year": FIRST_YEAR + diagnosis // 12,
            "months": np.minimum(death, follow_up).astype(int),
            "dead": dead,
            "of_prostate_cancer": dead & (rng.random(len(X)) < known["true_share"].to_numpy()),
        }
    )


def _incidence(hazard: np.ndarray, share: np.ndarray, months: float | np.ndarray) -> np.ndarray:
    # A death is recorded at month m until the end of that month, which is time m + 1.
    return share * -np.expm1(-hazard * (np.floor(months) + 1))


def _log_relative_hazard(X: pd.DataFrame, nonlinearity: float) -> np.ndarray:
    age, psa, gleason, stage, cores = (
        X[name].to_numpy() for name in ("age", "psa", "gleason", "t_stage", "cores")
    )
    linear = 0.07 * age + 0.01 * psa + 0.25 * gleason + 0.15 * stage + 0.03 * cores
    bends = 0.1 * np.maximum(age - 68, 0) + 0.3 * np.abs(np.log2(psa / 6))
    interactions = 0.3 * (gleason - 7) * (65 - age) / 10 + 0.1 * (stage - 2) * (cores - 5)
    return linear + nonlinearity * (bends + interactions)


def _prostate_share(X: pd.DataFrame) -> np.ndarray:
    shift = 0.7 * (X["gleason"] - 7) + 0.4 * (X["t_stage"] - 2) - 0.05 * (X["age"] - 65)
    return expit(np.log(0.15 / 0.85) + shift.to_numpy())


def _level(score: np.ndarray, weights: list[int]) -> np.ndarray:
    """Cut standard normal scores into levels 0, 1, ... that occur in the given proportions."""
    return np.searchsorted(ndtri(np.cumsum(weights)[:-1] / sum(weights)), score)


@cache
def _reference_men() -> pd.DataFrame:
    """A fixed population for averages, so that no man's risk depends on who else was drawn."""
    return draw_predictors(60_000, np.random.default_rng(0))


@cache
def _baseline_hazard(nonlinearity: float) -> float:
    relative = np.exp(_log_relative_hazard(_reference_men(), nonlinearity))
    return _MEAN_MONTHLY_HAZARD / relative.mean()
