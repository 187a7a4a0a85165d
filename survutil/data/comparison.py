"""A cohort whose groups are to be compared."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from survutil.data.cohort import Cohort
from survutil.data.load import Dataset
from survutil.data.options import as_list
from survutil.data.reading.words import name_key
from survutil.data.study import Study, load_study, pooled_again
from survutil.errors import InputError

MOST_GROUPS = 12


class Comparison(NamedTuple):
    """`group` and `strata` are named as the cohort's predictors are."""

    cohort: Cohort
    group: str | None
    strata: list[str]


def load_comparison(
    data: str | Path,
    example: Dataset,
    columns: Mapping[str, Any],
    reading: Mapping[str, Any],
    group: str | None,
    *,
    strata: Sequence[str] = (),
    subgroups: Sequence[str] = (),
) -> Comparison:
    """`columns` holds `time`, `event`, `event_value` and `predictors`; `entry` is allowed.

    The group becomes the first predictor, and a category unless it has two values. Rows with no
    group are left out, since the thing that is being compared should not be imputed.
    """
    if subgroups and not group:
        raise InputError("`subgroups` needs `group`, whose effect is estimated within them.")
    if group and name_key(group) in map(name_key, [*strata, *subgroups]):
        raise InputError(f"{group!r} is the `group`, so it cannot be in `strata` or `subgroups`.")
    named = example.predictors if data in ("auto", example.name) else ()
    others = as_list(columns["predictors"]) or named
    predictors = [each for each in others if name_key(each) != name_key(group or "")]
    asked = {**columns, "predictors": [*filter(None, [group]), *predictors]}

    def load(coded: Sequence[str]) -> Study:
        options = {**reading, "categorical": [*as_list(reading.get("categorical")), *coded]}
        design: dict[str, Any] = {"strata": strata, "subgroups": subgroups, "validation": "none"}
        return load_study(data, [example], [example], asked, options, **design, intervals=True)

    cohort, _, layers = load([])
    if not group:
        return Comparison(cohort, None, layers)
    name = _named(cohort, group)
    if (count := cohort.X[name].nunique()) > MOST_GROUPS:
        raise InputError(
            f"`group`: {name!r} has {count:,} values, and at most {MOST_GROUPS} groups can be "
            "compared. Make a column of groups, or name it among `predictors`."
        )
    if count > 2 and name not in cohort.categorical:
        cohort = load([group]).development
    cohort = _with_a_group(cohort, _named(cohort, group))
    return Comparison(cohort, _named(cohort, group), [each for each in layers if each in cohort.X])


def _named(cohort: Cohort, group: str) -> str:
    """The reader leaves out a predictor in which hardly anyone differs."""
    for name in cohort.predictors:
        if name_key(name) == name_key(group):
            return name
    raise InputError(
        f"`group`: fewer than {cohort.min_cell} patients differ from the rest in {group!r}, so "
        "there is nothing to compare. `min_cell` sets that limit."
    )


def _with_a_group(cohort: Cohort, name: str) -> Cohort:
    gaps = cohort.X[name].isna()
    if not gaps.any():
        return cohort
    cohort = cohort.exclude(gaps, f"{cohort.label(name)} is missing")
    left = {each: cohort.X[each].cat.remove_unused_categories() for each in cohort.categorical}
    cohort = replace(cohort, X=cohort.X.assign(**left))
    return pooled_again(cohort, cohort)[0]
