"""From a table of text to a checked `Cohort`."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from survutil.data.cohort import Cohort, Exclusion, Source
from survutil.data.outcome import outcome
from survutil.data.reading.column import Column
from survutil.data.reading.dependence import check_predictors
from survutil.data.reading.events import read_events
from survutil.data.reading.follow_up import read_follow_up
from survutil.data.reading.predictors import Typing
from survutil.data.reading.request import Request
from survutil.data.reading.table import TextTable
from survutil.data.reading.words import counted, position, quote
from survutil.errors import InputError


def assemble(
    table: TextTable, source: Source, request: Request, like: Cohort | None = None
) -> Cohort:
    """Check and type a table. With `like`, it is a validation cohort for that one."""
    reading = request.reading
    min_cell = reading.min_cell if source.kind == "user" else 0
    time = read_follow_up(table, request)
    events = read_events(table, request)
    _check_roles(table.header, request, events.competing_columns)
    y = outcome(time, events.event, events.competing)
    unknown = events.unknown | (np.isnan(time) & (not request.binary))
    _check_outcome(y, events.unknown, unknown, request)
    if unknown.any():
        table, y = table.take(~unknown), y[~unknown]
    groups = _groups(Column.of(table, reading.id, reading)) if reading.id else None
    typing = Typing(table, reading, groups, min_cell)
    X = typing.frame(request.predictors, None if like is None else like.X, dates=False)
    extra = typing.frame(request.extra, None if like is None else like.extra, dates=True)
    if like is None and request.predictors:
        check_predictors(X)
    both = (events.event & events.competing)[~unknown].sum()
    notes = [*table.notes, *_notes(y, both, groups, min_cell), *typing.notes]
    step = Exclusion("The outcome is missing", int(unknown.sum()))
    cohort = Cohort(
        X=X,
        y=y,
        source=source,
        exclusions=(step,) if step.removed else (),
        time_unit=reading.time_unit or ("days" if len(request.follow_up) == 2 else "time units"),
        groups=groups,
        extra=extra if request.extra else None,
        notes=tuple(dict.fromkeys(notes)),
        min_cell=min_cell,
    )
    return in_canonical_order(cohort)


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


def _check_roles(header: list[str], request: Request, competing: list[str]) -> None:
    """No column may play two parts that leak the outcome or an identifier."""
    taken: dict[int, str] = {}
    parts = [
        *(
            (name, "part of the outcome")
            for name in [*request.follow_up, request.event, *competing]
        ),
        *((name, "the `id`") for name in [request.reading.id] if name),
        *((name, "a predictor") for name in request.predictors),
    ]
    for name, part in parts:
        at = position(name, header)
        if at in taken:
            problem = f"twice as {part}" if taken[at] == part else f"as {taken[at]} and as {part}"
            raise InputError(f"Column {quote(name)} is named {problem}. Name it only once.")
        taken[at] = part
    known_at_start = [*request.follow_up[:-1], *request.predictors]
    allowed = {position(name, header) for name in known_at_start}
    for name in request.extra:
        at = position(name, header)
        if at in taken and at not in allowed:
            raise InputError(
                f"Column {quote(name)} is {taken[at]}, so it cannot also score, split or "
                "stratify the patients."
            )


def _check_outcome(
    y: np.ndarray, no_status: np.ndarray, unknown: np.ndarray, request: Request
) -> None:
    name, kept = quote(request.event), y[~unknown]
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
    censored = ~y["event"] & ~y["competing"] & ~no_status
    if censored.sum() > 1 and unknown[censored].all():
        raise InputError(
            f"Column {quote(request.follow_up[-1])} is blank for every patient without an event. "
            "Leaving them out would overstate the risk: fill in when each was last seen."
        )


def _groups(column: Column) -> np.ndarray | None:
    """A number for each patient, in the order of the identifiers. A blank is a patient apart."""
    ranks = pc.rank(pc.utf8_lower(column.values), tiebreaker="dense").to_numpy().astype(np.int64)
    groups = column.spread(ranks - 1, -1)
    groups[column.missing] = groups.max() + 1 + np.arange(column.missing.sum())
    return groups if groups.max() + 1 < len(groups) else None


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
            f"The identifier is repeated for {repeated}. A patient's rows stay in one fold, but "
            "counts, curves and standard errors treat each row as a patient."
        )
    return notes
