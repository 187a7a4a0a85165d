"""`survutil check`: how a file is understood. No statistics library is imported."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from survutil.data.cohort import Cohort, Source
from survutil.data.options import Reading, as_list
from survutil.data.reading import levels, limits
from survutil.data.reading.assembly import assemble
from survutil.data.reading.column import CellError, Column
from survutil.data.reading.dates import read_dates
from survutil.data.reading.files import file_hash, read_table
from survutil.data.reading.numbers import FEW
from survutil.data.reading.predictors import column_type, numbers_by_row, suspect_code, top_code
from survutil.data.reading.request import Request
from survutil.data.reading.table import TextTable, Wanted, named_like_a_patient
from survutil.data.reading.units import DAYS
from survutil.data.reading.words import Names, listing, printable
from survutil.data.registries import Proposal, recognise
from survutil.errors import InputError

MOST_LISTED = 500
"""Later columns are described only if they are named."""
_NOT_OPTIONS = ("time", "event", "event_value", "predictors")


@dataclass
class Described:
    """One column. `levels` counts the rows of each, and is None if the values are many."""

    name: str
    type: str
    missing: int
    levels: dict[str, int] | None = None
    problems: list[str] = field(default_factory=list)


def check_file(
    path: str | Path,
    *,
    time: str | None = None,
    event: str | None = None,
    event_value: Any = None,
    predictors: Any = None,
    reading: Mapping[str, Any] | None = None,
    as_json: bool = False,
) -> str:
    """Describe a file's columns, and its cohort once the outcome is named.

    The text form is a parameter file as a whole: the description stands in its comments.
    """
    options = Reading.of(reading)
    named = [time, event, options.start, options.end, options.event_time, options.entry]
    wanted = [*map(str, filter(None, named)), *as_list(predictors), *options.columns]
    table = read_table(path, Wanted(wanted, every_column=True), options)
    source = Source(Path(path).name, "user", file_hash(path), len(table))
    given = {"time": time, "event": event, "event_value": event_value, "predictors": predictors}
    given |= {name: as_list(given[name]) for name in ("event_value", "predictors")}
    parameters = {name: value for name, value in given.items() if value}
    parameters |= options.model_dump(exclude_defaults=True)
    outcome: dict[str, Any] = {"notes": list(table.notes)}
    if event is not None:
        outcome = _outcome(_read(table, source, parameters))
        unit = (outcome["follow_up"] or {}).get("unit")
        if unit in DAYS and not options.show_time_in:
            parameters.setdefault("time_unit", unit)
    elif not any(named) and (known := recognise(table, options)):
        kept = {name: parameters[name] for name in parameters if name not in ("where", "missing")}
        parameters = known.parameters | kept
        outcome = _proposed(table, source, parameters, known)
    listed = set(range(min(len(table.header), MOST_LISTED)))
    listed = listed.union(*map(table.header.positions, wanted))
    patient = table.header.positions(parameters.get("id", ""))
    columns = [_describe(table, at, options, is_id=at in patient) for at in sorted(listed)]
    parameters = {"data": str(Path(path).expanduser().absolute()), **parameters}
    report = {
        "name": source.name,
        "sha256": source.sha256,
        "rows": source.rows,
        **outcome,
        "unlisted_columns": len(table.header) - len(columns),
        "columns": [vars(column) for column in columns],
        "parameters": parameters,
    }
    if as_json:
        return json.dumps(report, indent=2, allow_nan=False)
    return _as_parameter_file(report, columns)


def _read(table: TextTable, source: Source, parameters: Mapping[str, Any]) -> Cohort:
    options = dict(parameters)
    time, event, value, names = (options.pop(name, None) for name in _NOT_OPTIONS)
    binary = not any(name in parameters for name in ("time", "start", "end", "event_time"))
    request = Request.of(time, event, value, names, options, binary=binary)
    return assemble(table, source, request.checked())


def _proposed(
    table: TextTable, source: Source, parameters: Mapping[str, Any], known: Proposal
) -> dict[str, Any]:
    """The outcome under parameters that nobody asked for, whose faults do not stop the listing."""
    note = f"The parameters below are the usual ones for a table from {known.registry}. Check them."
    try:
        outcome = _outcome(_read(table, source, parameters))
    except InputError as error:
        fault = error.summary if isinstance(error, CellError) else str(error)
        outcome = {"notes": [*table.notes, f"! The outcome cannot be read yet. {fault}"]}
    return outcome | {
        "notes": [*outcome["notes"], *(f"! {each}" for each in known.questions), note]
    }


def _outcome(cohort: Cohort) -> dict[str, Any]:
    time = cohort.y["time"]
    follow_up = {"unit": cohort.time_unit, "median": np.median(time), "longest": time.max()}
    return {
        "n": cohort.n,
        "patients": cohort.patients,
        "events": cohort.events,
        "competing_events": int(cohort.y["competing"].sum()),
        "follow_up": None if np.isnan(time).all() else follow_up,
        "exclusions": [vars(step) for step in cohort.exclusions],
        "notes": list(cohort.notes),
    }


def _describe(table: TextTable, at: int, reading: Reading, is_id: bool) -> Described:
    column = Column.of(table, table.header[at], reading, at)
    kind = column_type(column, reading) if len(column.values) else "empty"
    described = Described(column.name, kind, int(column.missing.sum()))
    try:
        if kind == "number":
            numbers = numbers_by_row(column)
            described.problems += [*suspect_code(column.name, numbers), *top_code(column, numbers)]
        elif kind == "date":
            read_dates([column], reading.date_order)
    except CellError as error:
        described.problems.append(error.summary)
    most = {"number": FEW, "category": limits.MAX_LEVELS}.get(kind, 0)
    names_patients = is_id or (named_like_a_patient(column.name) and len(column.values) > 2)
    if names_patients or levels.is_mostly_unique(column):
        described.type = "text" if kind == "category" else kind
    elif most and len(column.values) <= 20 * most:
        counts = levels.categories(column).value_counts()
        described.levels = counts.to_dict() if len(counts) <= most else None
    if described.type == "category" and described.levels is None:
        described.problems.append(f"It has more than {most} levels, the limit for a category.")
    if table.header.count(column.name) > 1:
        described.problems.append("Another column has the same name.")
    return described


def _as_parameter_file(report: dict[str, Any], columns: list[Described]) -> str:
    parameters = report["parameters"]
    unlisted = report["unlisted_columns"]
    lines = [f"{report['name']}: {report['rows']:,} rows, {len(columns) + unlisted:,} columns", ""]
    lines += [*_column_lines(columns), *([f"... and {unlisted:,} more"] if unlisted else [])]
    lines += ["", *_outcome_lines(report), *report["notes"]]
    comments = [f"# {printable(line)}".rstrip() for line in lines]
    return "\n".join(
        [
            *comments,
            "",
            "# Save this as params.yml, complete it, and run: survutil run cohort -f params.yml",
            yaml.safe_dump(parameters, sort_keys=False, allow_unicode=True, width=1000).rstrip(),
            *(f"# {line}" for line in _still_to_fill(parameters, columns)),
        ]
    )


def _column_lines(columns: list[Described]) -> list[str]:
    width = min(max((len(column.name) for column in columns), default=0), 56)
    lines = [f"{'Column':{max(width, 6)}}  {'Type':8}  {'Missing':>9}  Levels (rows)"]
    for column in columns:
        counts = [f"{level[:80]} ({count:,})" for level, count in (column.levels or {}).items()]
        lines.append(
            f"{column.name:{max(width, 6)}}  {column.type:8}  {column.missing:9,}  "
            + listing(counts, 20)
        )
        lines += [f"  ! {problem}" for problem in column.problems]
    return lines


def _outcome_lines(report: dict[str, Any]) -> list[str]:
    if "n" not in report:
        hint = "Give `time` and `event` to see how the outcome is read."
        return [] if "event" in report["parameters"] else [hint]
    competing = report["competing_events"]
    rows = f" in {report['n']:,} rows" if report["n"] > report["patients"] else ""
    lines = [
        f"{report['patients']:,} patients{rows}, {report['events']:,} events"
        + (f", {competing:,} competing events." if competing else ".")
    ]
    if times := report["follow_up"]:
        lines.append(
            "The median time is {median:g} {unit}, the longest {longest:g}.".format(**times)
        )
    else:
        lines.append("With no `time`, the outcome was read as yes or no.")
    return lines + [
        f"{step['reason']}: {step['removed']:,} left out." for step in report["exclusions"]
    ]


def _could_predict(column: Described) -> bool:
    """Those with levels listed are few enough for a category, and are no identifiers."""
    is_measure = column.type == "number" and not named_like_a_patient(column.name)
    return is_measure or column.levels is not None


def _still_to_fill(parameters: dict[str, Any], columns: list[Described]) -> list[str]:
    """Lines to uncomment. No predictor is chosen for the user."""
    hints = {
        "time": "the column of follow-up times; or give start and end, two columns of dates",
        "time_unit": "days, weeks, months or years",
        "event": "the column that says whether the event happened",
        "event_value": "the value that means the event, unless it is 1 or true",
    }
    done = {*parameters, *(["time"] if "start" in parameters else [])}
    done |= {"event_value"} if "event" in done else set()
    lines = [f"{name}:  # {hint}" for name, hint in hints.items() if name not in done]
    if "predictors" in done:
        return lines
    named = [parameters.get(name) for name in ("time", "event", "event_time", "entry", "id")]
    used = {
        columns[at].name
        for name in [*filter(None, named), *parameters.get("competing", [])]
        for at in Names(column.name for column in columns).positions(str(name))
    }
    usable = [
        column.name for column in columns if _could_predict(column) and column.name not in used
    ]
    items = [f"  - {printable(json.dumps(name, ensure_ascii=False))}" for name in usable]
    return [*lines, "predictors:  # keep only what was known when follow-up began", *items]
