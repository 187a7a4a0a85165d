"""A source that `data` can name: its rows, its fingerprint and its defaults."""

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
from survutil.data.reading.request import Request
from survutil.data.reading.table import from_frame
from survutil.data.reading.units import DAYS, NO_UNIT
from survutil.data.reading.words import listing, name_key, quote
from survutil.errors import InputError


@dataclass(frozen=True, eq=False)
class Table:
    """A dataset's rows, with the exclusions that were already applied to them.

    Without `sha256`, the fingerprint is a hash of the frame's content.
    """

    frame: pd.DataFrame
    exclusions: Sequence[Exclusion] = ()
    sha256: str | None = None
    notes: Sequence[str] = ()

    @staticmethod
    def of(rows: "pd.DataFrame | Table") -> "Table":
        return rows if isinstance(rows, Table) else Table(rows)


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


def find_dataset(data: str | Path, datasets: Sequence[Dataset]) -> Dataset | None:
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


def read_dataset(dataset: Dataset, asked: Request, like: Cohort | None) -> Cohort:
    own_time = not asked.reading.start and _is_default(asked.time, dataset.time)
    own_event = _is_default(asked.event, dataset.event)
    request = replace(
        asked,
        time=dataset.time if own_time else asked.time,
        event=(dataset.event or "") if own_event else asked.event,
        event_value=asked.event_value or as_list(dataset.event_value if own_event else None),
        predictors=asked.predictors or as_list(dataset.predictors),
        reading=_options(dataset, asked, own_event),
        declared=own_event,
    ).checked()
    table = Table.of(dataset.table())
    rows = len(table.frame) + sum(step.removed for step in table.exclusions)
    sha256 = table.sha256 or fingerprint(table.frame)
    source = Source(dataset.title, dataset.kind, sha256, rows, dataset.name)
    unnamed = replace(table, frame=table.frame.reset_index(drop=True))
    cohort = read_rows(unnamed, source, request, like)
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
    return not asked or name_key(asked) == name_key(default or "")


def _options(dataset: Dataset, asked: Request, own_event: bool) -> Reading:
    """The dataset's options, under those that were changed from their defaults."""
    of_the_event = () if own_event else ("competing", "censored", "blank_event", "event_time")
    own = {name: value for name, value in dataset.reading.items() if name not in of_the_event}
    for name in {"competing", "censored"} & set(own):
        own[name] = [value for value in as_list(own[name]) if value not in asked.event_value]
    given = asked.reading.model_dump(exclude_defaults=True)
    given["reference"] = {**own.get("reference", {}), **asked.reading.reference}
    given["categorical"] = [*as_list(own.get("categorical")), *asked.reading.categorical]
    given["levels"] = {**own.get("levels", {}), **asked.reading.levels}
    if dataset.time_unit in DAYS:
        given["show_time_in"] = asked.reading.show_time_in or asked.reading.time_unit
        given["time_unit"] = dataset.time_unit
    return Reading.of(own | given)


def read_rows(table: Table, source: Source, request: Request, like: Cohort | None) -> Cohort:
    text = replace(from_frame(table.frame, request.wanted), notes=tuple(table.notes))
    cohort = assemble(text, source, request, like)
    return replace(cohort, exclusions=(*table.exclusions, *cohort.exclusions))
