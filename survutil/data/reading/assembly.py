"""From a table of text to a checked `Cohort`."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from survutil.data.cohort import Cohort, Exclusion, Source
from survutil.data.outcome import outcome
from survutil.data.reading.dependence import check_predictors
from survutil.data.reading.events import read_events, read_marks
from survutil.data.reading.follow_up import check_missing_times, read_follow_up, time_unit
from survutil.data.reading.identifiers import ask_about_repeats
from survutil.data.reading.patients import one_row_each, patient_numbers
from survutil.data.reading.predictors import Typing
from survutil.data.reading.request import Request
from survutil.data.reading.selection import select, varying
from survutil.data.reading.table import TextTable
from survutil.data.reading.words import Names, counted, quote
from survutil.errors import InputError


def assemble(
    table: TextTable, source: Source, request: Request, like: Cohort | None = None
) -> Cohort:
    """Check and type a table. With `like`, it is a validation cohort for that one."""
    reading = request.reading
    min_cell = reading.min_cell if source.kind == "user" else 0
    marks = read_marks(table, request)
    _check_roles(table.header, request, marks)
    table, exclusions = _patients(table, request, marks, strict=like is None)
    events = read_events(table, request)
    time = read_follow_up(table, request, events)
    y = outcome(time, events.event, events.competing)
    unknown = events.unknown | (np.isnan(time) & (not request.binary))
    if reading.id is None and source.kind == "user":
        used = {table.header.position(name) for name in [*request.columns, *marks]}
        ask_about_repeats(table, y, ~unknown, used, reading)
    losses = check_missing_times(time, events, request)
    _check_outcome(y[~unknown], events.unknown, request)
    table, y = table.take(~unknown), y[~unknown]
    if unknown.any():
        exclusions.append(Exclusion("The outcome is missing", int(unknown.sum())))
    groups = patient_numbers(table, reading)
    typing = Typing(table, reading, groups, min_cell)
    X = typing.frame(request.predictors, None if like is None else like.X, dates=False)
    extra = typing.frame(request.extra, None if like is None else like.extra, dates=True)
    if like is None and request.predictors:
        check_predictors(X)
    both = (events.event & events.competing)[~unknown].sum()
    notes = [*table.notes, *losses, *_notes(y, both, groups, min_cell), *typing.notes]
    cohort = Cohort(
        X=X,
        y=y,
        source=source,
        exclusions=tuple(exclusions),
        time_unit=time_unit(table, request),
        groups=groups,
        extra=extra if request.extra else None,
        notes=tuple(dict.fromkeys(notes)),
        min_cell=min_cell,
    )
    return in_canonical_order(cohort)


def _patients(
    table: TextTable, request: Request, marks: list[str], strict: bool
) -> tuple[TextTable, list[Exclusion]]:
    """The rows that `where` keeps, one to a patient unless they are separate units."""
    reading, whole = request.reading, table if strict else None
    of_rows = varying(table, reading)
    of_patients = [name for name in reading.where if name not in of_rows]
    table, steps = select(table, of_rows, reading, whole)
    if reading.repeated != "clustered":
        rows = len(table)
        table = one_row_each(table, [*request.columns, *marks, *of_patients], reading)
        if len(table) < rows:
            steps.append(Exclusion("A further row of the same patient", rows - len(table)))
    table, later = select(table, of_patients, reading, whole)
    return table, [*steps, *later]


def in_canonical_order(cohort: Cohort) -> Cohort:
    """Sort by outcome and then by every column, so that no result depends on the order of rows."""
    keys = [np.ascontiguousarray(cohort.y[name]) for name in ("time", "event", "competing")]
    for frame in (cohort.X, cohort.extra):
        for _, values in () if frame is None else frame.items():
            keys.append((values.cat.codes if values.dtype == "category" else values).to_numpy())
    keys += [] if cohort.groups is None else [cohort.groups]
    table = pa.table({str(at): key for at, key in enumerate(keys)})
    order = pc.sort_indices(table, [(name, "ascending") for name in table.column_names])
    cohort = cohort.take(order.to_numpy().astype(np.int64))
    if cohort.groups is None:
        return cohort
    return replace(cohort, groups=pd.factorize(cohort.groups)[0])


def _check_roles(header: Names, request: Request, competing: list[str]) -> None:
    """No column may play two parts that leak the outcome or an identifier."""
    taken: dict[int, str] = {}
    parts = [
        *(
            (name, "part of the outcome")
            for name in [*request.follow_up, request.event, *competing]
        ),
        *((name, "the `id`") for name in [request.reading.patient] if name),
        *((name, "a predictor") for name in request.predictors),
    ]
    for name, part in parts:
        at = header.position(name)
        if at in taken:
            problem = f"twice as {part}" if taken[at] == part else f"as {taken[at]} and as {part}"
            raise InputError(f"Column {quote(name)} is named {problem}. Name it only once.")
        taken[at] = part
    if any(taken.get(header.position(name)) == "the `id`" for name in request.reading.where):
        raise InputError("`where` cannot name the `id`, since its conditions are published.")
    known_at_start = [*(request.follow_up[:1] if request.dated else []), *request.predictors]
    allowed = {header.position(name) for name in known_at_start}
    for name in request.extra:
        at = header.position(name)
        if at in taken and at not in allowed:
            raise InputError(
                f"Column {quote(name)} is {taken[at]}, so it cannot also score, split or "
                "stratify the patients."
            )


def _check_outcome(kept: np.ndarray, no_status: np.ndarray, request: Request) -> None:
    name = quote(request.event)
    if not len(kept):
        empty = name if no_status.all() else quote(request.follow_up[-1])
        raise InputError(f"No patient has a complete outcome: column {empty} has no values for it.")
    if not kept["event"].any():
        raise InputError(
            f"There are no events in column {name}, so nothing can be estimated. "
            "Check `event` and `event_value`."
        )
    if request.binary and kept["event"].all():
        raise InputError(f"Every patient has the event in column {name}, so none can be compared.")


def _notes(y: np.ndarray, both: int, groups: np.ndarray | None, min_cell: int) -> list[str]:
    notes = []
    if zeros := (y["time"] == 0).sum():
        notes.append(f"Follow-up is 0 in {counted(zeros, min_cell, 'row')}. Such rows are kept.")
    if both:
        notes.append(
            f"Both the event and a competing event are marked in {counted(both, min_cell, 'row')}. "
            "There, the event counts."
        )
    if groups is not None:
        repeated = counted((np.bincount(groups) > 1).sum(), min_cell, "patient")
        notes.append(
            f"The identifier is repeated for {repeated}. A patient's rows stay in one fold."
        )
    return notes
