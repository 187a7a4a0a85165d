"""A simulated kidney clinic, in the shape of the dialysis paper's private data."""

import numpy as np
import pandas as pd

from survutil.datasets.analytes import ANALYTES, cockcroft_gault

PATIENTS = 1338

ASSUMPTIONS = (
    "As in the paper, there are 1,338 patients and 25 laboratory values, and each patient has a "
    "38% chance of being on dialysis. Nothing was tuned to the paper's results.",
    "One hidden kidney function ties the values together. Given it, they say nothing more about "
    "who is on dialysis.",
    "Creatinine has the mean and spread, on the log scale, that it has in NHANES among people "
    "with weak kidneys, on dialysis and not. We assume that muscle mass blurs it by about 25%.",
    "Clearance is the Cockcroft-Gault estimate, from an age and weight drawn as in NHANES.",
    "NHANES has no usable cystatin C, so it is our assumption: 1.3 mg/L at NHANES's average "
    "kidney function, rising with the power 0.8 of creatinine, and blurred by about 20%.",
    "Each other value is log-normal, with its mean, spread and correlation with creatinine from "
    "NHANES. Apart from kidney function they are independent, and none is missing.",
)

# Among the NHANES participants with weak kidneys: the geometric mean, the standard deviation of
# the logarithm, and the correlation of the logarithm with that of creatinine.
NHANES_SUMMARY = {
    "creatinine": (1.338, 0.661, 1.0),
    "urea_nitrogen": (19.29, 0.583, 0.72),
    "phosphorus": (3.784, 0.193, 0.38),
    "albumin": (4.003, 0.108, -0.26),
    "alt": (19.67, 0.467, -0.16),
    "ast": (22.73, 0.375, -0.15),
    "alkaline_phosphatase": (77.14, 0.384, 0.18),
    "calcium": (9.357, 0.053, -0.13),
    "cholesterol": (181.6, 0.251, -0.18),
    "bicarbonate": (24.43, 0.125, -0.03),
    "ggt": (25.09, 0.754, 0.10),
    "glucose": (111.3, 0.364, 0.05),
    "iron": (69.70, 0.442, -0.08),
    "ldh": (140.8, 0.250, 0.20),
    "bilirubin": (0.584, 0.479, 0.06),
    "total_protein": (7.116, 0.079, -0.03),
    "triglycerides": (139.7, 0.594, 0.05),
    "uric_acid": (5.877, 0.319, 0.22),
    "sodium": (139.2, 0.021, 0.04),
    "potassium": (4.121, 0.117, 0.31),
    "chloride": (102.8, 0.040, -0.18),
    "haemoglobin": (13.19, 0.135, -0.31),
    "white_cells": (7.158, 0.297, -0.04),
}
# The mean and standard deviation of log creatinine there: not on dialysis, then on it.
LOG_CREATININE = np.array([(0.157, 0.483), (1.623, 0.715)])
_MUSCLE_NOISE = 0.25

# Cystatin C takes the place of globulin, which is only total protein less albumin.
FEATURES = [name for name in ANALYTES if name != "globulin"]


def simulate_clinic(seed: int, patients: int = PATIENTS) -> pd.DataFrame:
    """The 25 `FEATURES` in conventional units, and `dialysis` as 0 or 1."""
    rng = np.random.default_rng(seed)
    dialysis = (rng.random(patients) < 0.38).astype(int)
    mean, spread = LOG_CREATININE[dialysis].T
    # Loss of kidney function, as the log creatinine of a person with average muscle mass.
    loss = rng.normal(mean, np.sqrt(spread**2 - _MUSCLE_NOISE**2))
    values = _kidney_values(loss, rng) | {
        name: _tied_value(name, loss, rng) for name in NHANES_SUMMARY if name != "creatinine"
    }
    return pd.DataFrame(values)[FEATURES].round(2).assign(dialysis=dialysis)


def _kidney_values(loss: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
    n = len(loss)
    creatinine = rng.lognormal(loss, _MUSCLE_NOISE)
    age = rng.normal(60, 16, n).clip(20, 85)
    weight = rng.lognormal(np.log(81), 0.27, n)
    excess = loss - np.log(NHANES_SUMMARY["creatinine"][0])
    return {
        "creatinine": creatinine,
        "cystatin_c": 1.3 * rng.lognormal(0.8 * excess, 0.2),
        "clearance": cockcroft_gault(creatinine, age, weight, female=rng.random(n) < 0.5),
    }


def _tied_value(name: str, loss: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    centre, spread, correlation = NHANES_SUMMARY[name]
    creatinine_centre, creatinine_spread, _ = NHANES_SUMMARY["creatinine"]
    loss_spread = np.sqrt(creatinine_spread**2 - _MUSCLE_NOISE**2)
    # Creatinine is a blurred view of kidney function, so the tie to the function itself is closer.
    tie = correlation * creatinine_spread / loss_spread
    score = (loss - np.log(creatinine_centre)) / loss_spread
    return centre * rng.lognormal(spread * tie * score, spread * np.sqrt(1 - tie**2))
