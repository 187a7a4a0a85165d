"""From a table of text to a checked `Cohort`."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from survutil.data.cohort import Cohort, Exclusion, Source
from survutil.data.options import Reading
from survutil.data.outcome import outcome
from survutil.data.reading.dependence import check_predictors, constant
from survutil.data.reading.events import read_events, read_marks
from survutil.data.reading.follow_up import read_follow_up
from survutil.data.reading.identifiers import ask_about_baseline_rows, ask_about_repeats
from survutil.data.reading.lost_events import ask_about_deaths, check_missing_times
from survutil.data.reading.model_levels import FOR_MODEL
from survutil.data.reading.observed import Observed, at_landmark, check_intervals
from survutil.data.reading.patients import FURTHER_ROW, one_row_each, patient_numbers
from survutil.data.reading.pooling import without_rare_effects
from survutil.data.reading.predictors import Typing
from survutil.data.reading.request import Request
from survutil.data.reading.selection import select, varying
from survutil.data.reading.table import TextTable
from survutil.data.reading.units import DAYS, time_unit
from survutil.data.reading.visits import check_later_rows, closing_visits
from survutil.data.reading.words import Names, counted, for_column, quote
from survutil.errors import InputError


def assemble(
    table: TextTable, source: Source, request: Request, like: Cohort | None = None
) -> Cohort:
    """Check and type a table. With `like`, it is a validation cohort for that one."""
    reading = request.reading
    min_cell = reading.min_cell if source.kind == "user" else 0
    marks, named = read_marks(table, request), set(request.predictors)
    request = request.expanded(table.header, marks)
    _check_roles(table.header, request, marks)
    first_file = like is None or FOR_MODEL in like.X.attrs
    table, exclusions = _patients(table, request, marks, min_cell, strict=first_file)
    rows, notes = _observe(table, exclusions, request, marks, source, min_cell)
    rows, unit, clock_notes = _set_clock(rows, request, like)
    groups = patient_numbers(rows.table, reading)
    typing = Typing(rows.table, reading, groups, min_cell)
    X = typing.frame(request.predictors, None if like is None else like.X, dates=False)
    if like is None:
        X, left_out = without_rare_effects(X, typing.pooled, groups, min_cell)
        typing.notes += left_out
    extra = typing.frame(request.extra, None if like is None else like.extra, dates=True)
    notes += [*_notes(rows.y, groups, min_cell), *typing.notes, *clock_notes]
    if like is None and request.predictors:
        fixed = constant(X)
        empty = [name for name in fixed if name in named and not X[name].count()]
        ask_about_baseline_rows(table, [] if reading.patient else empty, reading)
        if idle := [name for name in fixed if name not in named]:
            X = X.drop(columns=idle)
            notes.append(
                f"Columns that fit a pattern but do not vary were left out: {len(idle):,}."
            )
        check_predictors(X)
    cohort = Cohort(
        X=X,
        y=rows.y,
        source=source,
        exclusions=rows.exclusions,
        labels=_labels(table, [*X, *extra], reading),
        event_name=reading.event_name or "the event",
        competing_name=reading.competing_name or Cohort.competing_name,
        time_unit=unit,
        groups=groups,
        extra=extra if request.extra else None,
        notes=tuple(dict.fromkeys(notes)),
        min_cell=min_cell,
        entry=rows.entry,
        landmark=reading.landmark,
    )
    return in_canonical_order(cohort)


def _observe(
    table: TextTable,
    exclusions: list[Exclusion],
    request: Request,
    marks: list[str],
    source: Source,
    min_cell: int,
) -> tuple[Observed, list[str]]:
    """The rows that have a sound outcome, and the notes that reading it gave rise to."""
    reading, events = request.reading, read_events(table, request)
    time, entry = read_follow_up(table, request, events)
    if entry is not None:
        time = np.where(np.isnan(entry), np.nan, time)
    y = outcome(time, events.event, events.competing)
    unknown = events.unknown | (np.isnan(time) & (not request.binary))
    if reading.id is None and source.kind == "user":
        used = {table.header.position(name) for name in [*request.columns, *marks]}
        ask_about_repeats(table, y, ~unknown, used, reading)
    ask_about_deaths(table, time, events, request)
    notes = [*table.notes, *check_missing_times(time, events, request)]
    if both := (events.event & events.competing & ~unknown).sum():
        notes.append(
            f"Both the event and a competing event are marked in {counted(both, min_cell, 'row')}. "
            "There, the event counts."
        )
    patients = patient_numbers(table, reading) if request.intervals else None
    rows = Observed(table, y, entry, patients, tuple(exclusions))
    rows = check_intervals(rows.exclude(unknown, "The outcome is missing"))
    _check_outcome(rows.y, events.unknown, request)
    return rows, notes


def _set_clock(
    rows: Observed, request: Request, like: Cohort | None
) -> tuple[Observed, str, list[str]]:
    """The rows in the unit that is shown, from the landmark if any, with that unit and notes."""
    reading, unit, notes = request.reading, time_unit(rows.table, request), []
    if reading.show_time_in and unit not in DAYS and not request.binary:
        raise InputError("`show_time_in` needs `time_unit`, the unit that the times are in.")
    shown = reading.show_time_in if like is None else like.time_unit
    if shown and shown != unit and {shown, unit} <= set(DAYS):
        y = rows.y.copy()
        y["time"] = y["time"] * DAYS[unit] / DAYS[shown]
        entry = None if rows.entry is None else rows.entry * DAYS[unit] / DAYS[shown]
        notes.append(f"Follow-up was converted from {unit} to {shown}.")
        rows, unit = replace(rows, y=y, entry=entry), shown
    if reading.landmark is not None:
        rows = at_landmark(rows, reading.landmark)
        notes.append(
            f"Follow-up was counted from a landmark at {reading.landmark:g} {unit}, among those "
            "then at risk and with the values then in force."
        )
    return rows, unit, notes


def _labels(table: TextTable, names: list[str], reading: Reading) -> dict[str, str]:
    """Words for columns: those in `labels`, or else the file's own if no other column has them."""
    titles = {name: table.title(name) for name in names} if table.titles else {}
    uses = Counter(titles.values())
    labels = {name: title for name, title in titles.items() if title and uses[title] == 1}
    given = {name: for_column(name, reading.labels) for name in names}
    return labels | {name: label for name, label in given.items() if label}


def _patients(
    table: TextTable, request: Request, marks: list[str], min_cell: int, strict: bool
) -> tuple[TextTable, list[Exclusion]]:
    """The rows that `where` keeps, one to a patient unless they are separate units."""
    reading, whole = request.reading, table if strict else None
    of_rows = varying(table, reading)
    of_patients = [name for name in reading.where if name not in of_rows]
    table, steps = select(table, of_rows, reading, whole)
    if reading.repeated != "clustered" and not request.intervals:
        if reading.repeated == "first":
            table = replace(
                table, notes=(*table.notes, *check_later_rows(table, request, min_cell))
            )
        closing = closing_visits(table, request, marks) if reading.repeated == "visits" else {}
        rows = len(table)
        table = one_row_each(table, [*request.columns, *marks, *of_patients], reading, closing)
        if len(table) < rows:
            steps.append(Exclusion(FURTHER_ROW, rows - len(table)))
    table, later = select(table, of_patients, reading, whole)
    return table, [*steps, *later]


def in_canonical_order(cohort: Cohort) -> Cohort:
    """Sort by outcome and then by every column, so that no result depends on the order of rows."""
    keys = [np.ascontiguousarray(cohort.y[name]) for name in ("time", "event", "competing")]
    for frame in (cohort.X, cohort.extra):
        for _, values in () if frame is None else frame.items():
            keys.append((values.cat.codes if values.dtype == "category" else values).to_numpy())
    keys += [key for key in (cohort.entry, cohort.groups) if key is not None]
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


def _notes(y: np.ndarray, groups: np.ndarray | None, min_cell: int) -> list[str]:
    notes = []
    if zeros := (y["time"] == 0).sum():
        notes.append(f"Follow-up was 0 in {counted(zeros, min_cell, 'row')}. Such rows were kept.")
    if groups is not None:
        repeated = counted((np.bincount(groups) > 1).sum(), min_cell, "patient")
        notes.append(
            f"The identifier was repeated for {repeated}. A patient's rows were kept together."
        )
    return notes
