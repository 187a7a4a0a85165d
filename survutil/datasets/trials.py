"""Cohorts from R's `survival` package in which groups are compared."""

import numpy as np
import pandas as pd

from survutil.data.cohort import Exclusion
from survutil.data.load import Dataset, Table
from survutil.datasets.embedded import DAYS_IN_A_YEAR, from_r

_OEDEMA = {0.0: "none", 0.5: "untreated or controlled", 1.0: "despite diuretics"}


def _named(codes: pd.Series, names: dict) -> pd.Categorical:
    return pd.Categorical(codes.map(names), list(names.values()))


def _pbc() -> Table:
    """R's table also has patients who were followed but declined the trial."""
    raw = from_r("survival", "pbc")
    trial = raw[raw["trt"].notna()]
    frame = trial.drop(columns=["id", "status"]).assign(
        time=trial["time"] / DAYS_IN_A_YEAR,
        died=(trial["status"] == 2).astype(int),
        transplanted=(trial["status"] == 1).astype(int),
        trt=_named(trial["trt"], {2: "placebo", 1: "D-penicillamine"}),
        sex=_named(trial["sex"], {"f": "female", "m": "male"}),
        edema=_named(trial["edema"], _OEDEMA),
        stage=_named(trial["stage"].clip(lower=2), {2: "I–II", 3: "III", 4: "IV"}),
    )
    return Table(frame, [Exclusion("Not randomised", len(raw) - len(trial))])


def _pbc_in_months() -> pd.DataFrame:
    trial = from_r("survival", "pbc").dropna(subset="trt")
    return trial[["age", "bili", "edema", "stage"]].assign(
        time=np.ceil(trial["time"] / 30),
        died=trial["status"] == 2,
        transplanted=trial["status"] == 1,
        placebo=trial["trt"] - 1,
        female=(trial["sex"] == "f").astype(int),
    )


PBC = Dataset(
    name="pbc",
    title="Mayo Clinic trial in primary biliary cholangitis",
    kind="stand-in",
    table=_pbc,
    time="time",
    event="died",
    predictors=["trt", "age", "sex", "edema", "stage", "bili", "albumin", "copper"],
    reading={"reference": {"trt": "placebo", "sex": "female", "edema": "none", "stage": "I–II"}},
    labels={
        "trt": "Treatment",
        "age": "Age (years)",
        "sex": "Sex",
        "ascites": "Ascites",
        "hepato": "Enlarged liver",
        "spiders": "Spider naevi",
        "edema": "Oedema",
        "stage": "Stage",
        "bili": "Bilirubin (mg/dl)",
        "chol": "Cholesterol (mg/dl)",
        "albumin": "Albumin (g/dl)",
        "copper": "Urine copper (µg/day)",
        "alk.phos": "Alkaline phosphatase (U/l)",
        "ast": "Aspartate aminotransferase (U/ml)",
        "trig": "Triglycerides (mg/dl)",
        "platelet": "Platelet count",
        "protime": "Prothrombin time (s)",
        "transplanted": "liver transplant",
    },
    event_name="death",
    time_unit="years",
)

# As `book/data/make_groups.R` has it: whole months, so that the checks meet many tied times.
PBC_IN_MONTHS = Dataset(
    name="pbc_in_months",
    title=PBC.title,
    kind="stand-in",
    table=_pbc_in_months,
    time="time",
    event="died",
    predictors=["placebo", "age", "female", "edema", "stage", "bili"],
    reading={"categorical": ["edema", "stage"], "reference": {"edema": "0", "stage": "1"}},
)

HEART = Dataset(
    name="heart",
    title="Stanford heart transplant programme",
    kind="stand-in",
    table=lambda: from_r("survival", "heart").eval("age = age + 48"),
    time="stop",
    event="event",
    predictors=["age", "year", "surgery", "transplant"],
    reading={"entry": "start", "id": "id"},
    labels={
        "age": "Age (years)",
        "year": "Years since the programme began",
        "surgery": "Earlier bypass surgery",
        "transplant": "Transplant",
    },
    event_name="death",
    time_unit="days",
)

MYELOMA = Dataset(
    name="myeloma",
    title="Mayo Clinic multiple myeloma",
    kind="stand-in",
    table=lambda: from_r("survival", "myeloma"),
    time="futime",
    event="death",
    predictors=["year"],
    reading={"entry": "entry"},
    labels={"year": "Year of entry, from 1900"},
    event_name="death",
    time_unit="days",
)
