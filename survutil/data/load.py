"""From what the user names as `data` to a checked `Cohort`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from survutil.data.cohort import Cohort, Source
from survutil.data.dataset import Dataset, Table, find_dataset, fingerprint, read_dataset, read_rows
from survutil.data.options import Reading, as_list
from survutil.data.reading.assembly import assemble
from survutil.data.reading.dependence import count_terms
from survutil.data.reading.files import file_hash, read_table
from survutil.data.reading.limits import MAX_TERMS
from survutil.data.reading.request import Request
from survutil.data.reading.table import from_frame, with_index_as_columns
from survutil.data.reading.words import name_key
from survutil.errors import InputError

Names = Sequence[str] | str | float | None
"""A list of names or values, or the bare string or number that papermill makes of one."""
Options = Mapping[str, Any] | Reading | None


def read_cohort(
    data: pd.DataFrame | str | Path,
    *,
    time: str | None = None,
    event: str,
    event_value: Names = None,
    predictors: Names,
    intervals: bool = False,
    **reading: Any,
) -> Cohort:
    """Check a frame or a file, with a row for each patient, and return its cohort.

    A frame's numbers, booleans, dates and categories are used as they are, and its text is read
    as a file's would be. Rows whose outcome is missing are left out and counted in
    `exclusions`. `X` keeps the frame's index; for a file, it has each row's position from 0.

    Args:
        data: a DataFrame, or the path of a text, Excel, SPSS, Stata, SAS or Parquet file.
        time: the column of follow-up times. Leave it out to give `start` and `end` dates.
        event: the column that says whether the event happened.
        event_value: the value or values that mean the event, unless they are 1 or true.
        predictors: the columns to model. A `*` in a name stands for any text.
        intervals: allow `entry` without `landmark`, if your own code heeds `Cohort.entry`.
        **reading: options for reading, such as `id`, `competing`, `categorical` or `missing`.

    Raises:
        InputError: if the table is faulty, or could be read in two ways.

    Examples:
        >>> frame = pd.DataFrame(
        ...     {"months": [9, 2, 5], "status": ["alive", "dead", "dead"], "age": [50, 70, 65]}
        ... )
        >>> cohort = su.read_cohort(
        ...     frame, time="months", event="status", event_value="dead", predictors=["age"]
        ... )
        >>> cohort.y["time"].tolist(), cohort.X.index.tolist()
        ([2.0, 5.0, 9.0], [1, 2, 0])
    """
    asked = Request.of(time, event, event_value, predictors, reading)
    return _allowed(_load(data, [], asked, like=None), intervals)


def load_cohort(
    data: str | Path,
    datasets: Sequence[Dataset],
    *,
    time: str | None = None,
    event: str | None = None,
    event_value: Names = None,
    predictors: Names = None,
    reading: Options = None,
    extra: Sequence[str] = (),
    binary: bool = False,
    intervals: bool = False,
    wide: bool = False,
    like: Cohort | None = None,
) -> Cohort:
    """Read a dataset or a user's file.

    Args:
        data: "auto" for the first available dataset, a dataset's name, or the path of a file.
        datasets: the sources that `data` may name.
        time, event, event_value, predictors: None takes a dataset's default. A file has none.
        reading: the options of `Reading`.
        extra: columns for `Cohort.extra`, typed as numbers, dates or categories.
        binary: the outcome is yes/no, with no follow-up.
        intervals: allow `entry` without `landmark`, for an analysis that heeds `Cohort.entry`.
        wide: allow more than 1,000 model terms, for an analysis that can take them.
        like: a cohort whose types and levels the predictors take, with none pooled or left out.

    Examples:
        >>> from survutil.datasets.embedded import NCCTG
        >>> cohort = su.load_cohort("auto", [NCCTG], predictors=["age", "sex"])
        >>> cohort.X.shape, cohort.events, cohort.time_unit
        ((228, 2), 165, 'days')
    """
    asked = Request.of(time, event, event_value, predictors, reading, extra, binary)
    return _allowed(_load(data, datasets, asked, like), intervals, wide)


def load_validation(
    data: str | Path,
    datasets: Sequence[Dataset],
    like: Cohort,
    *,
    time: str | None = None,
    event: str | None = None,
    event_value: Names = None,
    predictors: Names = None,
    reading: Options = None,
    extra: Sequence[str] = (),
    binary: bool = False,
) -> Cohort:
    """Read an external cohort with the predictors, types, levels and time unit of `like`.

    A level that `like` pooled goes where it went there, and a new one becomes missing, with a note.
    `skip_lines` counts the lines of the first file, so it does not apply.
    """
    own: dict[str, Any] = {"skip_lines": [], "categorical": [], "reference": {}, "labels": {}}
    options = Reading.of(reading).model_copy(update=own)
    names = as_list(predictors)
    if not names or any("*" in name for name in names):
        names = like.predictors
    kept = set(map(name_key, like.predictors))
    names = [name for name in names if name_key(name) in kept]
    asked = Request.of(time, event, event_value, names, options, extra, binary)
    try:
        cohort = _load(data, datasets, asked, like)
    except InputError as error:
        raise InputError(f"In the validation data: {error}") from None
    return _allowed(replace(cohort, labels={**cohort.labels, **like.labels}))


def build_cohort(
    table: pd.DataFrame | Table,
    source: Source,
    *,
    time: str | None = None,
    event: str | None = None,
    event_value: Names = None,
    predictors: Names = None,
    reading: Options = None,
    extra: Sequence[str] = (),
    binary: bool = False,
) -> Cohort:
    """Put a frame, typed or of text, through the same checks as a file."""
    request = Request.of(time, event, event_value, predictors, reading, extra, binary)
    return _allowed(read_rows(Table.of(table), source, request.checked(), like=None))


def _allowed(cohort: Cohort, intervals: bool = False, wide: bool = True) -> Cohort:
    """The cohort, unless it has a shape that the caller's analysis would get wrong."""
    if cohort.entry is not None and not intervals:
        raise InputError(
            "This analysis follows every patient from time 0, so `entry` needs `landmark`: the "
            "time from which to predict. The `compare` chapter takes `entry` alone."
        )
    if not wide and (count := count_terms(cohort.X)) > MAX_TERMS:
        raise InputError(
            f"The predictors make {count:,} model terms, and the limit here is {MAX_TERMS:,}."
        )
    return cohort


def _load(
    data: pd.DataFrame | str | Path,
    datasets: Sequence[Dataset],
    asked: Request,
    like: Cohort | None,
) -> Cohort:
    if not isinstance(data, pd.DataFrame) and (dataset := find_dataset(data, datasets)):
        return read_dataset(dataset, asked, like)
    request = asked.checked()
    if not request.predictors:
        raise InputError(
            "Set `predictors` to the columns to model. They are never chosen for you, since a file "
            "may hold identifiers or later events. `survutil check FILE` lists the columns."
        )
    wanted = request.wanted
    if isinstance(data, pd.DataFrame):
        data = with_index_as_columns(data, wanted)
        table = from_frame(data, wanted)
        used = data.iloc[:, wanted.among([str(name) for name in data])]
        source = Source("A data frame", "user", fingerprint(used), len(data))
        return assemble(table, source, request, like)
    table = read_table(data, wanted, request.reading)
    source = Source(Path(data).name, "user", file_hash(data), len(table))
    return assemble(table, source, request, like)
