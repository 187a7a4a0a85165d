"""From what the user names as `data` to a checked `Cohort`."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from survutil.data.cohort import Cohort, Exclusion, Kind, Source
from survutil.data.options import Reading, as_list
from survutil.data.reading.assembly import assemble
from survutil.data.reading.dependence import count_terms
from survutil.data.reading.files import file_hash, read_table
from survutil.data.reading.follow_up import DAYS, NO_UNIT
from survutil.data.reading.limits import MAX_TERMS
from survutil.data.reading.request import Request
from survutil.data.reading.table import from_frame
from survutil.data.reading.words import listing, name_key, quote
from survutil.errors import InputError

Names = Sequence[str] | str | float | None
"""A list of names or values, or the bare string or number that papermill makes of one."""
Options = Mapping[str, Any] | Reading | None


@dataclass(frozen=True, eq=False)
class Table:
    """A dataset's rows, with the exclusions that were already applied to them.

    Without `sha256`, the fingerprint is a hash of the frame's content.
    """

    frame: pd.DataFrame
    exclusions: Sequence[Exclusion] = ()
    sha256: str | None = None
    notes: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Dataset:
    """A source that `data` can name, with the defaults that suit it.

    Attributes:
        name: what `-p data NAME` takes.
        title: what the page and the results call it.
        kind: "paper" for a study's own data, "stand-in", "simulated" or "user".
        table: returns the rows, one for each patient. It is called only when they are needed.
        time, event, event_value, predictors, reading: defaults for those of `load_cohort`.
        labels: words to show for each column.
        event_name, time_unit: nouns for sentences, such as "death" and "days".
        notes: sentences about the data, for the page.
        available: false while the source still needs `survutil fetch`.

    Examples:
        >>> rows = pd.DataFrame({"weeks": [6, 9, 13], "relapsed": [1, 0, 1], "dose": [1, 3, 2]})
        >>> trial = su.Dataset(
        ...     "trial", "A made-up trial", "simulated", lambda: rows,
        ...     time="weeks", event="relapsed", predictors=["dose"], event_name="relapse",
        ... )
        >>> su.load_cohort("trial", [trial]).event_name
        'relapse'
    """

    name: str
    title: str
    kind: Kind
    table: Callable[[], pd.DataFrame | Table]
    time: str | None = None
    event: str | None = None
    event_value: Sequence[str] | None = None
    predictors: Sequence[str] = ()
    reading: Mapping[str, Any] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    event_name: str = "the event"
    time_unit: str = "time units"
    notes: Sequence[str] = ()
    available: Callable[[], bool] = lambda: True


@dataclass(frozen=True)
class _Asked:
    """The parameters as they were given, before any default."""

    time: str | None
    event: str | None
    event_value: Names
    predictors: Names
    reading: Reading
    extra: Sequence[str]
    binary: bool

    def request(self) -> Request:
        return Request.of(**vars(self))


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
    asked = _Asked(time, event, event_value, predictors, Reading.of(reading), (), binary=False)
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

    Examples:
        >>> from survutil.datasets.embedded import NCCTG
        >>> cohort = su.load_cohort("auto", [NCCTG], predictors=["age", "sex"])
        >>> cohort.X.shape, cohort.events, cohort.time_unit
        ((228, 2), 165, 'days')
    """
    asked = _Asked(time, event, event_value, predictors, Reading.of(reading), extra, binary)
    return _allowed(_load(data, datasets, asked, like=None), intervals, wide)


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
    asked = _Asked(time, event, event_value, names, options, extra, binary)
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
    return _allowed(_build(_as_table(table), source, request, like=None))


def fingerprint(frame: pd.DataFrame) -> str:
    """A hash of names and values that does not depend on dtypes, machine or pandas' version.

    Numbers count to single precision, since the last digits of a computed one may vary.
    """
    digest = hashlib.sha256()
    for name, values in frame.items():
        missing = pd.isna(values.array)
        known = values.array[~missing]
        digest.update(json.dumps([str(name), missing.nonzero()[0].tolist()]).encode())
        if pd.api.types.is_numeric_dtype(values):
            digest.update((known.to_numpy("<f4") + 0).astype("<f4").tobytes())
        else:
            digest.update(json.dumps([str(value) for value in known]).encode())
    return digest.hexdigest()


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
    data: pd.DataFrame | str | Path, datasets: Sequence[Dataset], asked: _Asked, like: Cohort | None
) -> Cohort:
    if not isinstance(data, pd.DataFrame) and (dataset := _named(data, datasets)):
        return _load_dataset(dataset, asked, like)
    request = asked.request()
    if not request.predictors:
        raise InputError(
            "Set `predictors` to the columns to model. They are never chosen for you, since a file "
            "may hold identifiers or later events. `survutil check FILE` lists the columns."
        )
    wanted = request.wanted
    if isinstance(data, pd.DataFrame):
        table = from_frame(data, wanted)
        used = data.iloc[:, wanted.among([str(name) for name in data])]
        source = Source("A data frame", "user", fingerprint(used), len(data))
        return assemble(table, source, request, like)
    table = read_table(data, wanted, request.reading)
    source = Source(Path(data).name, "user", file_hash(data), len(table))
    return assemble(table, source, request, like)


def _named(data: str | Path, datasets: Sequence[Dataset]) -> Dataset | None:
    """The dataset that `data` names, or None if it names a file."""
    named = [dataset for dataset in datasets if data in ("auto", dataset.name)]
    if dataset := next((dataset for dataset in named if dataset.available()), None):
        return dataset
    if named:
        raise InputError(f"The data {quote(named[0].name)} are not here yet. Run `survutil fetch`.")
    if datasets and not Path(data).suffix and not Path(data).expanduser().exists():
        names = listing(["auto", *(dataset.name for dataset in datasets)])
        raise InputError(f"{quote(str(data), 500)} is neither a file nor one of {names}.")
    return None


def _load_dataset(dataset: Dataset, asked: _Asked, like: Cohort | None) -> Cohort:
    own_time = not asked.reading.start and _is_default(asked.time, dataset.time)
    own_event = _is_default(asked.event, dataset.event)
    request = replace(
        asked,
        time=dataset.time if own_time else asked.time,
        event=dataset.event if own_event else asked.event,
        event_value=as_list(asked.event_value) or (dataset.event_value if own_event else None),
        predictors=as_list(asked.predictors) or list(dataset.predictors),
        reading=_options(dataset, asked, own_event),
    ).request()
    table = _as_table(dataset.table())
    rows = len(table.frame) + sum(step.removed for step in table.exclusions)
    source = Source(dataset.title, dataset.kind, table.sha256 or fingerprint(table.frame), rows)
    unnamed = replace(table, frame=table.frame.reset_index(drop=True))
    cohort = _build(unnamed, source, request, like)
    labels = {name_key(name): label for name, label in dataset.labels.items()}
    names = [*cohort.predictors, *request.extra]
    own_value = as_list(dataset.event_value) in ([], request.event_value)
    return replace(
        cohort,
        labels={
            **dataset.labels,
            **{n: labels[name_key(n)] for n in names if name_key(n) in labels},
            **cohort.labels,
        },
        event_name=request.reading.event_name
        or (
            dataset.event_name
            if own_event and own_value
            else labels.get(name_key(request.event), "the event")
        ),
        time_unit=cohort.time_unit if dataset.time_unit in (*DAYS, NO_UNIT) else dataset.time_unit,
        notes=(*dataset.notes, *cohort.notes),
    )


def _is_default(asked: str | None, default: str | None) -> bool:
    return asked is None or name_key(str(asked)) in ("", name_key(default or ""))


def _options(dataset: Dataset, asked: _Asked, own_event: bool) -> Reading:
    """The dataset's options, under those that were changed from their defaults."""
    of_the_event = () if own_event else ("competing", "censored", "blank_event", "event_time")
    own = {name: value for name, value in dataset.reading.items() if name not in of_the_event}
    if asked.event_value is not None:
        now_events = as_list(asked.event_value)
        for name in {"competing", "censored"} & set(own):
            own[name] = [value for value in as_list(own[name]) if value not in now_events]
    given = asked.reading.model_dump(exclude_defaults=True)
    given["reference"] = {**own.get("reference", {}), **asked.reading.reference}
    given["categorical"] = [*as_list(own.get("categorical")), *asked.reading.categorical]
    given["levels"] = {**own.get("levels", {}), **asked.reading.levels}
    if dataset.time_unit in DAYS:
        given["show_time_in"] = asked.reading.show_time_in or asked.reading.time_unit
        given["time_unit"] = dataset.time_unit
    return Reading.of(own | given)


def _as_table(table: pd.DataFrame | Table) -> Table:
    return table if isinstance(table, Table) else Table(table)


def _build(table: Table, source: Source, request: Request, like: Cohort | None) -> Cohort:
    text = replace(from_frame(table.frame, request.wanted), notes=tuple(table.notes))
    cohort = assemble(text, source, request, like)
    return replace(cohort, exclusions=(*table.exclusions, *cohort.exclusions))
