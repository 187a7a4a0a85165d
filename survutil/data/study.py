"""A development cohort together with its validation cohort, strata and comparison columns."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from survutil.data.cohort import Cohort, Exclusion
from survutil.data.load import Dataset, load_cohort, load_validation
from survutil.data.options import as_list
from survutil.data.reading.levels import relabel
from survutil.data.reading.pooling import arrange, without_rare_effects
from survutil.data.reading.words import name_key
from survutil.errors import InputError

HELD_OUT = "Held out for validation"
HELD_OUT_SHARE = 0.25
FEWEST_VALIDATION_EVENTS = 5


class Study(NamedTuple):
    development: Cohort
    validation: Cohort | None
    strata: list[str]


def load_study(
    data: str | Path,
    datasets: Sequence[Dataset],
    partners: Sequence[Dataset],
    columns: Mapping[str, Any],
    reading: Mapping[str, Any],
    *,
    strata: Sequence[str] = (),
    validation: str | Path = "auto",
    validate_by: str | None = None,
    validate_on: Sequence[str] | None = None,
    score: str | None = None,
    subgroups: Sequence[str] | None = None,
    wide: bool = False,
    intervals: bool = False,
) -> Study:
    """`columns` holds `time`, `event`, `event_value` and `predictors`.

    With `validation` "auto", a named dataset under its default columns is validated on the first
    of `partners`. Strata become categorical predictors, whether or not they were named as such.
    """
    if validate_by and validation not in ("auto", "none"):
        raise InputError("Give either `validation` or `validate_by`, not both.")
    if validate_on and not validate_by:
        raise InputError("`validate_on` needs `validate_by`, the column that it refers to.")
    named = next((each for each in datasets if data in ("auto", each.name)), None)
    predictors = as_list(columns["predictors"]) or list(named.predictors if named else ())
    if predictors:
        predictors += [each for each in strata if name_key(each) not in map(name_key, predictors)]
    asked = {**columns, "predictors": predictors}
    options = {**reading, "categorical": [*as_list(reading.get("categorical")), *strata]}
    extra = list(dict.fromkeys(filter(None, [score, validate_by, *(subgroups or ())])))
    cohort = load_cohort(
        data, datasets, **asked, reading=options, extra=extra, wide=wide, intervals=intervals
    )
    check_extra(cohort, score, subgroups or ())

    external = None
    shared = named and _shares_columns(partners[0], [*predictors, score or predictors[0]])
    if validate_by:
        cohort, external = _hold_out(cohort, validate_by, validate_on)
    elif validation != "none" and (validation != "auto" or shared):
        scores = [score] if score else []
        external = load_validation(
            validation, partners, cohort, **asked, reading=options, extra=scores
        )
        check_extra(external, score, ())
    if external and external.events < max(FEWEST_VALIDATION_EVENTS, cohort.min_cell):
        raise InputError("The validation cohort has too few events to score a model.")
    return Study(cohort, external, _strata(cohort, strata))


def exclude_from_validation(
    development: Cohort, external: Cohort, rows: np.ndarray, reason: str
) -> tuple[Cohort, Cohort]:
    """Both cohorts, without some validation rows. Do this before either is described.

    Where one file was split, its flow gains the step, and counts as held out only those who stay.
    """
    if not rows.any():
        return development, external
    external, steps = external.exclude(rows, reason), development.exclusions
    if steps and steps[-1].reason.startswith(HELD_OUT):
        held = Exclusion(steps[-1].reason, external.n)
        development = replace(development, exclusions=(*external.exclusions, held))
    return development, external


def _strata(cohort: Cohort, asked: Sequence[str]) -> list[str]:
    """One in which hardly anyone differs has been left out, as any such predictor is."""
    kept = [each for each in asked if name_key(each) in map(name_key, cohort.predictors)]
    layers = list(dict.fromkeys(cohort.find("strata", kept)))
    if len(layers) == len(cohort.predictors):
        raise InputError("`strata` takes every predictor, which leaves the model nothing to fit.")
    return layers


def _shares_columns(dataset: Dataset, names: Sequence[str]) -> bool:
    return set(map(name_key, names)) <= set(map(name_key, dataset.predictors))


def check_extra(cohort: Cohort, score: str | None, subgroups: Sequence[str]) -> None:
    if cohort.extra is None:
        return
    if score and not (cohort.extra[score].dtype == float and cohort.extra[score].count() >= 20):
        raise InputError(f"`score`: {score!r} must hold a number for at least 20 patients.")
    for name in subgroups:
        if cohort.extra[name].dtype.kind == "M":
            raise InputError(f"`subgroups`: {name!r} holds dates. Use a category or a number.")


def _hold_out(cohort: Cohort, name: str, chosen: Sequence[str] | None) -> tuple[Cohort, Cohort]:
    assert cohort.extra is not None
    if (missing := cohort.extra[name].isna()).any():
        cohort = cohort.exclude(missing, f"{cohort.label(name)} is missing")
    assert cohort.extra is not None
    column = cohort.extra[name]
    held, rule = (_centres if column.dtype == "category" else _latest)(column, chosen)
    if cohort.groups is not None:
        held = np.isin(cohort.groups, cohort.groups[held])
        rule += ", with the other rows of those patients"
    if held.all() or not held.any():
        raise InputError(f"`validate_by`: {name!r} ({rule}) leaves one side with no patients.")
    words = f"{cohort.label(name)} was {rule}"
    external = replace(cohort.take(held), notes=(f"The held-out rows were those where {words}.",))
    development = cohort.exclude(held, f"{HELD_OUT}, as {words}")
    return pooled_again(*_with_known_levels(development, external))


def pooled_again(development: Cohort, external: Cohort) -> tuple[Cohort, Cohort]:
    """What is common in the whole file can be rare among the rows that the model is fitted on."""
    groups, min_cell, pooled_in, notes = development.groups, development.min_cell, [], []
    for name in development.categorical:
        if development.X[name].nunique() < 2:
            continue
        values, pooled, noted = arrange(name, development.X[name].array, groups, min_cell)
        if pooled:
            theirs = external.X[name].array
            homes = [pooled.get(level, level) for level in theirs.categories]
            development = development.with_column(name, values)
            external = external.with_column(name, relabel(theirs, homes, list(values.categories)))
            pooled_in.append(name)
            notes += noted
    X, left_out = without_rare_effects(development.X, pooled_in, groups, min_cell)
    said = tuple(dict.fromkeys([*development.notes, *notes, *left_out]))
    return replace(development, X=X, notes=said), external.select(list(X))


def _with_known_levels(development: Cohort, external: Cohort) -> tuple[Cohort, Cohort]:
    """A level that only the held-out rows have is no part of the model: it becomes missing."""
    for name in development.categorical:
        known = development.X[name].cat.remove_unused_categories()
        if len(known.cat.categories) < 2:
            continue
        held = external.X[name].cat.set_categories(known.cat.categories)
        if held.count() < external.X[name].count():
            note = f"A level of {external.label(name)} that only they have counts as missing."
            external = replace(external, notes=(*external.notes, note))
        development = development.with_column(name, known)
        external = external.with_column(name, held)
    return development, external


def _centres(column: pd.Series, chosen: Sequence[str] | None) -> tuple[np.ndarray, str]:
    known = {name_key(level): level for level in column.cat.categories}
    if strangers := [each for each in chosen or () if name_key(each) not in known]:
        raise InputError(f"`validate_on`: {column.name!r} has no level {strangers[0]!r}.")
    if chosen:
        levels = [known[name_key(each)] for each in chosen]
    else:
        shares = column.value_counts(normalize=True, sort=False).iloc[:0:-1].cumsum()
        levels = list(shares.index[: shares.searchsorted(HELD_OUT_SHARE) + 1][::-1])
    return column.isin(levels).to_numpy(), " or ".join(levels)


def _latest(column: pd.Series, chosen: Sequence[str] | None) -> tuple[np.ndarray, str]:
    dated = column.dtype.kind == "M"
    try:
        given = [
            pd.to_datetime(each, format="ISO8601") if dated else float(each)
            for each in chosen or ()
        ]
    except ValueError:
        kind = "a date written YYYY-MM-DD" if dated else "a number"
        raise InputError(f"`validate_on` must be {kind}, as {column.name!r} is.") from None
    if len(given) > 1:
        raise InputError(
            f"`validate_on` takes the one value of {column.name!r} from which rows are held out. "
            "If its numbers are codes for centres, name it in `categorical` too."
        )
    cut = given[0] if given else column.quantile(1 - HELD_OUT_SHARE, interpolation="higher")
    if dated and not given:
        # The start of a month, so that no patient's own date is shown.
        cut = pd.Timestamp(cut).to_period("M").start_time
    words = f"{cut:%Y-%m-%d} or later" if dated else f"{cut:g} or more"
    return (column >= cut).to_numpy(), words
