"""Write simulated men as SEER*Stat would export them, ineligible records included."""

from pathlib import Path

import numpy as np
import pandas as pd

from survutil.datasets import prostate_truth
from survutil.datasets.seer_labels import COLUMNS, PATIENT_ID, STAGING

# With the shares below, about 11,600 of these meet the criteria.
MEN = 15_700

ASSUMPTIONS = (
    *prostate_truth.ASSUMPTIONS,
    "Records fail the criteria at random: 10% of men are over 75, 1% lack positive histology, "
    "1% a survival time, 6% a PSA, 1% a Gleason score and 2% a T stage; 4% are node-positive "
    "and 4% metastatic. Every man has a count of cores, and only one row.",
    "As in SEER, the AJCC 7 columns are blank for men diagnosed after 2015.",
)

_UNKNOWN_PSA = "Not documented; not assessed; unknown"
_UNKNOWN_GLEASON = "Not documented; Not assessed or unknown if assessed"
_PSA_LIMITS = {"0.1": "0.1 or less nanograms/milliliter (ng/ml)", "98.0": "98.0 ng/ml or greater"}


def write_export(path: Path, seed: int, nonlinearity: float = 0, men: int = MEN) -> None:
    """A tab-separated case listing with a header row."""
    rng = np.random.default_rng(seed)
    X = prostate_truth.draw_predictors(men, rng)
    fate = prostate_truth.draw_fate(X, rng, nonlinearity)
    listing = {
        PATIENT_ID.title: pd.Series(np.arange(1, men + 1)).astype(str).str.zfill(8),
        **{COLUMNS[name].title: labels for name, labels in _labels(X, fate, rng).items()},
        **_staging(X["t_stage"], fate["year"], rng),
    }
    pd.DataFrame(listing).to_csv(path, sep="\t", index=False, lineterminator="\n")


def _labels(X: pd.DataFrame, fate: pd.DataFrame, rng: np.random.Generator) -> dict[str, object]:
    whole = X.astype(int).astype(str)
    older = pd.Series(rng.integers(76, 85, len(X))).astype(str)
    confirmed = pd.Series("Positive histology", X.index)
    return {
        "male": "Male",
        "prostate": "C61.9-Prostate gland",
        "histology": _spoil(confirmed, 0.01, "Clinical diagnosis only", rng),
        "age": _spoil(whole["age"], 0.1, older, rng) + " years",
        "year": fate["year"],
        "psa": _spoil(X["psa"].astype(str).replace(_PSA_LIMITS), 0.06, _UNKNOWN_PSA, rng),
        "gleason": _spoil("Gleason score " + whole["gleason"], 0.01, _UNKNOWN_GLEASON, rng),
        "cores": whole["cores"].str.zfill(2),
        "months": _spoil(fate["months"].astype(str).str.zfill(4), 0.01, "Unknown", rng),
        "dead": np.where(fate["dead"], "Dead", "Alive"),
        "of_prostate_cancer": np.where(
            fate["of_prostate_cancer"],
            "Dead (attributable to this cancer dx)",
            "Alive or dead of other cause",
        ),
    }


def _staging(t_stage: pd.Series, year: pd.Series, rng: np.random.Generator) -> dict[str, pd.Series]:
    clear = pd.Series("0", year.index)
    stages = {
        "T": _spoil(t_stage.astype(int).astype(str), 0.02, "X", rng),
        "N": _spoil(clear, 0.04, "1", rng),
        "M": _spoil(clear, 0.04, "1", rng),
    }
    listing = {}
    for years, columns in STAGING.items():
        for letter, column in columns.items():
            prefix = "c" if "Combined" in column.title else letter
            listing[column.title] = (prefix + stages[letter]).where(year.isin(years), "Blank(s)")
    return listing


def _spoil(
    labels: pd.Series, share: float, other: str | pd.Series, rng: np.random.Generator
) -> pd.Series:
    return labels.mask(rng.random(len(labels)) < share, other)
