"""Turn a SEER*Stat case listing into the prostate paper's cohort."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from survutil.data.cohort import Cohort, Source
from survutil.data.flow import apply_criteria
from survutil.data.load import Names, Options, Table, build_cohort
from survutil.data.options import Reading, as_list
from survutil.data.reading.files import file_hash
from survutil.data.reading.words import listing, quote
from survutil.datasets.prostate_truth import Endpoint
from survutil.datasets.seer_export import Export
from survutil.datasets.seer_labels import AJCC7_YEARS, COLUMNS, PATIENT_ID, STAGING
from survutil.errors import InputError

LABELS = {
    "age": "Age (years)",
    "psa": "PSA (ng/mL)",
    "gleason": "Gleason score",
    "t_stage": "T stage",
    "cores": "Positive cores",
}
EVENT_NAMES = {"any": "death", "prostate": "death from prostate cancer"}

# SEER*Stat can select on these without exporting them.
_SELECTION = {
    "male": "Not male",
    "prostate": "Site is not the prostate (C61.9)",
    "histology": "No positive histology",
}
_OPTIONS = ("sheet", "encoding", "delimiter", "skip_lines", "min_cell")


def read_seer(
    path: str | Path, endpoint: Endpoint = "any", reading: Options = None, predictors: Names = None
) -> Cohort:
    """The men who meet the paper's criteria, with its five predictors or some of them.

    `extra["has_ajcc7"]` is true for those who have a T stage in the AJCC 7 columns.
    """
    if endpoint not in EVENT_NAMES:
        raise InputError(f"`endpoint` must be `any` or `prostate`, not {endpoint!r}.")
    options, chosen = _options(reading), chosen_predictors(predictors)
    export = Export.read(Path(path).expanduser(), options)
    men, criteria = _parse(export, endpoint)
    keep, exclusions = apply_criteria(criteria)
    cohort = build_cohort(
        Table(men.set_axis(export.index)[keep], exclusions, notes=_notes(export)),
        Source(export.name, "user", file_hash(path), len(men)),
        time="months",
        event="dead" if endpoint == "any" else "of_prostate_cancer",
        predictors=chosen,
        reading={
            "time_unit": "months",
            "competing": [] if endpoint == "any" else ["of_other_cause"],
            "id": "patient" if "patient" in men else "none",
            "repeated": "clustered" if "patient" in men else None,
            "min_cell": options.min_cell,
        },
        extra=["has_ajcc7"],
    )
    extra = pd.DataFrame(cohort.extra).astype(bool)
    return replace(cohort, labels=LABELS, event_name=EVENT_NAMES[endpoint], extra=extra)


def _options(reading: Options) -> Reading:
    options = Reading.of(reading)
    if unused := [n for n in options.model_dump(exclude_defaults=True) if n not in _OPTIONS]:
        raise InputError(
            f"A SEER*Stat export takes no `{unused[0]}`. For another kind of file, name its "
            "`time`, `event` and `predictors`."
        )
    return options


def chosen_predictors(predictors: Names) -> list[str]:
    if unknown := [name for name in as_list(predictors) if name not in LABELS]:
        raise InputError(
            f"A SEER*Stat export has the predictors {listing(list(LABELS))}, "
            f"and not {listing(unknown)}."
        )
    return as_list(predictors) or list(LABELS)


def _parse(export: Export, endpoint: Endpoint) -> tuple[pd.DataFrame, dict[str, pd.Series]]:
    """The export as numbers, and the rows that each criterion excludes, in the paper's order."""
    criteria = {
        reason: export.numbers(COLUMNS[name]) != 1
        for name, reason in _SELECTION.items()
        if export.has(COLUMNS[name])
    }
    age, year = export.numbers(COLUMNS["age"]), export.numbers(COLUMNS["year"])
    criteria["Not aged 40 to 75"] = ~age.between(40, 75)
    criteria["Not diagnosed in 2014 to 2018"] = ~year.between(2014, 2018)
    selected = ~pd.DataFrame(criteria).any(axis=1)

    names = ["months", "dead", "psa", "gleason", "cores"]
    names += ["of_prostate_cancer"] if endpoint == "prostate" else []
    men = pd.DataFrame({name: export.numbers(COLUMNS[name], selected) for name in names})
    t, n, m = (_stage(export, letter, year.where(selected)) for letter in "TNM")
    export.raise_faults()
    men = men.assign(age=age, t_stage=t, has_ajcc7=year.isin(AJCC7_YEARS).astype(int))
    if export.has(PATIENT_ID):
        men["patient"] = export.text(PATIENT_ID).str.lstrip("0")

    criteria["No survival time"] = men["months"].isna() | men["dead"].isna()
    criteria["Metastatic or node-positive"] = (n > 0) | (m > 0)
    criteria["PSA, Gleason score or T stage is missing"] = (
        men[["psa", "gleason", "t_stage"]].isna().any(axis=1)
    )
    if endpoint == "prostate":
        criteria["Cause of death is unknown or not classified"] = men["of_prostate_cancer"].isna()
        men["of_other_cause"] = men["dead"].mask(men["of_prostate_cancer"] == 1, 0)
    return men, criteria


def _stage(export: Export, letter: str, year: pd.Series) -> pd.Series:
    """T, N or M from the system in use in the year of diagnosis, if any man needs that system."""
    stage = pd.Series(np.nan, year.index)
    for years, columns in STAGING.items():
        if (rows := year.isin(years)).any():
            stage = stage.fillna(export.numbers(columns[letter], rows))
    return stage


def _notes(export: Export) -> list[str]:
    notes = [
        *export.notes,
        "T, N and M come from the staging system of the year of diagnosis, and T is its leading "
        "digit. An unknown N or M does not exclude a man, nor does an unknown count of cores.",
    ]
    notes += [
        f"The export has no column {quote(COLUMNS[name].title)}, so that criterion is taken to "
        "have been applied in SEER*Stat."
        for name in _SELECTION
        if not export.has(COLUMNS[name])
    ]
    if not export.has(PATIENT_ID):
        notes.append("The export has no Patient ID, so each row counts as a different man.")
    return notes
