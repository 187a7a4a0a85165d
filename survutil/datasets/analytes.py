"""The laboratory values of the kidney cohorts: names, units and NHANES codes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Analyte(NamedTuple):
    """A value in `unit` times `to_si` is the value in `si_unit`. `code` is its NHANES column."""

    words: str
    unit: str
    si_unit: str
    to_si: float
    code: str | None


# The factors are those between NHANES's own conventional and SI columns. Values that it gives
# in one unit only (enzymes, electrolytes, clearance) are the same in both systems.
ANALYTES = {
    "creatinine": Analyte("Creatinine", "mg/dL", "µmol/L", 88.4, "LBXSCR"),
    "cystatin_c": Analyte("Cystatin C", "mg/L", "mg/L", 1, None),
    "clearance": Analyte("Creatinine clearance", "mL/min", "mL/min", 1, None),
    "urea_nitrogen": Analyte("Urea nitrogen", "mg/dL", "mmol/L", 0.357, "LBXSBU"),
    "phosphorus": Analyte("Phosphorus", "mg/dL", "mmol/L", 0.3229, "LBXSPH"),
    "albumin": Analyte("Albumin", "g/dL", "g/L", 10, "LBXSAL"),
    "alt": Analyte("Alanine aminotransferase", "U/L", "U/L", 1, "LBXSATSI"),
    "ast": Analyte("Aspartate aminotransferase", "U/L", "U/L", 1, "LBXSASSI"),
    "alkaline_phosphatase": Analyte("Alkaline phosphatase", "U/L", "U/L", 1, "LBXSAPSI"),
    "calcium": Analyte("Calcium", "mg/dL", "mmol/L", 0.25, "LBXSCA"),
    "cholesterol": Analyte("Cholesterol", "mg/dL", "mmol/L", 0.02586, "LBXSCH"),
    "bicarbonate": Analyte("Bicarbonate", "mmol/L", "mmol/L", 1, "LBXSC3SI"),
    "ggt": Analyte("Gamma-glutamyl transferase", "U/L", "U/L", 1, "LBXSGTSI"),
    "glucose": Analyte("Glucose", "mg/dL", "mmol/L", 0.05551, "LBXSGL"),
    "iron": Analyte("Iron", "µg/dL", "µmol/L", 0.1791, "LBXSIR"),
    "ldh": Analyte("Lactate dehydrogenase", "U/L", "U/L", 1, "LBXSLDSI"),
    "bilirubin": Analyte("Bilirubin", "mg/dL", "µmol/L", 17.1, "LBXSTB"),
    "total_protein": Analyte("Total protein", "g/dL", "g/L", 10, "LBXSTP"),
    "triglycerides": Analyte("Triglycerides", "mg/dL", "mmol/L", 0.01129, "LBXSTR"),
    "uric_acid": Analyte("Uric acid", "mg/dL", "µmol/L", 59.48, "LBXSUA"),
    "sodium": Analyte("Sodium", "mmol/L", "mmol/L", 1, "LBXSNASI"),
    "potassium": Analyte("Potassium", "mmol/L", "mmol/L", 1, "LBXSKSI"),
    "chloride": Analyte("Chloride", "mmol/L", "mmol/L", 1, "LBXSCLSI"),
    "globulin": Analyte("Globulin", "g/dL", "g/L", 10, "LBXSGB"),
    "haemoglobin": Analyte("Haemoglobin", "g/dL", "g/L", 10, "LBXHGB"),
    "white_cells": Analyte("White cells", "10⁹/L", "10⁹/L", 1, "LBXWBCSI"),
}
LABELS = {name: f"{analyte.words} ({analyte.unit})" for name, analyte in ANALYTES.items()}
TO_SI = {name: float(analyte.to_si) for name, analyte in ANALYTES.items()}


def cockcroft_gault(
    creatinine: ArrayLike, age: ArrayLike, weight: ArrayLike, female: ArrayLike
) -> np.ndarray:
    """Creatinine clearance in mL/min, from mg/dL, years and kilograms."""
    clearance = (140 - np.asarray(age)) * np.asarray(weight) / (72 * np.asarray(creatinine))
    return np.where(female, 0.85, 1.0) * clearance
