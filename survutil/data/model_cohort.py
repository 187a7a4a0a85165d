"""A cohort read for a model that already exists: with its columns, its levels and its clock."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from survutil.data.cohort import Cohort, Source
from survutil.data.load import Dataset, load_cohort
from survutil.data.options import Reading
from survutil.data.outcome import outcome
from survutil.data.reading.model_levels import CODES, FOR_MODEL
from survutil.data.reading.predictors import suspect_code
from survutil.data.reading.units import DAYS, NO_UNIT
from survutil.data.reading.words import listing, quote
from survutil.data.study import check_extra
from survutil.errors import InputError


def load_for_model(
    saved: Mapping[str, Any],
    data: str | Path,
    datasets: Sequence[Dataset],
    outcome_columns: Mapping[str, Any],
    reading: Mapping[str, Any],
    subgroups: Sequence[str] | None = None,
) -> Cohort:
    """`saved` is a model in the saved form; `outcome_columns` has `time`, `event`, `event_value`.

    Rows with a value that the model has no logarithm for are left out, as a step of the flow.
    """
    described = {each["name"]: each for each in [*saved["predictors"], *saved["strata"]]}
    if not saved["predictors"]:
        raise InputError("The model has no predictor, so there is no score to test.")
    cohort = load_cohort(
        data,
        datasets,
        **outcome_columns,
        predictors=list(described),
        reading=reading,
        extra=subgroups or (),
        wide=True,
        like=_pattern(described, Reading.of(reading)),
    )
    check_extra(cohort, None, subgroups or ())
    notes = [*cohort.notes, *_check_clock(saved, cohort.time_unit)]
    for name, each in described.items():
        notes += _check_values(each, cohort.X[name])
    for name, each in described.items():
        if (shift := each.get("log_shift")) is not None and (cohort.X[name] <= -shift).any():
            reason = f"{cohort.label(name)} is too low for the model's logarithm"
            cohort = cohort.exclude(cohort.X[name] <= -shift, reason)
    labels = {name: each["label"] for name, each in described.items() if each["label"] != name}
    event = saved["event"] if cohort.event_name == Cohort.event_name else cohort.event_name
    return replace(cohort, notes=tuple(notes), labels={**labels, **cohort.labels}, event_name=event)


def _pattern(described: Mapping[str, Any], reading: Reading) -> Cohort:
    """A cohort of no patients, with the model's columns."""
    X = pd.DataFrame(
        {
            name: pd.Categorical([], each["levels"]) if "levels" in each else np.empty(0)
            for name, each in described.items()
        }
    )
    X.attrs[FOR_MODEL] = True
    X.attrs[CODES] = {name: each.get("codes", {}) for name, each in described.items()}
    unit = reading.show_time_in or NO_UNIT
    return Cohort(X, outcome([], []), Source("", "user", "", 0), time_unit=unit)


def _check_clock(saved: Mapping[str, Any], ours: str) -> list[str]:
    theirs = saved["time_unit"]
    if theirs == ours or not saved["horizons"]:
        return []
    if theirs not in DAYS:
        return [f"The model's times are in {theirs}, and are taken to be {ours}."]
    if ours not in DAYS:
        raise InputError(
            f"The model's times are in {theirs}, and the file does not say what its own are in. "
            f"Give `time_unit`, and if that is not {theirs}, set `show_time_in` to {theirs}."
        )
    raise InputError(
        f"The model's times are in {theirs}, and the cohort's follow-up is in {ours}. To convert "
        f"the follow-up, set `show_time_in` to {theirs}."
    )


def _check_values(described: Mapping[str, Any], column: pd.Series) -> list[str]:
    name, choices = described["name"], [value for _, value in described.get("choices", ())]
    if not column.count():
        raise InputError(f"The model needs column {quote(name)}, which has no values.")
    if choices and len(others := column.dropna()[lambda values: ~values.isin(choices)]):
        raise InputError(
            f"Column {quote(name)} holds {others.min():g}, and the model takes only "
            f"{listing([f'{value:g}' for value in choices])}. Recode it to match."
        )
    return [] if "levels" in described else suspect_code(name, column.to_numpy())
