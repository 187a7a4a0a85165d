"""What registries and trials call the outcome and the patient, for `survutil check` to propose."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from survutil.data.options import Reading
from survutil.data.reading.column import Column
from survutil.data.reading.table import TextTable
from survutil.data.reading.units import unit_in
from survutil.data.reading.words import for_column, listing, quote


@dataclass(frozen=True)
class Registry:
    """The columns and values of one kind of table. Of several names, the first present is taken.

    Attributes:
        unit: the unit of time, if it is always the same.
        unit_columns: the columns that otherwise say it, before the time column's label does.
        unknown: what stands for an unknown time or status.
        endpoint: the column that says which endpoint a row is for.
    """

    name: str
    time: tuple[str, ...]
    event: tuple[str, ...]
    event_value: tuple[str, ...]
    id: tuple[str, ...]
    unit: str | None = None
    event_time: tuple[str, ...] = ()
    unit_columns: tuple[str, ...] = ()
    unknown: tuple[str, ...] = ("Unknown",)
    endpoint: tuple[str, ...] = ()


REGISTRIES = [
    Registry(
        "cBioPortal",
        time=("OS_MONTHS", "Overall Survival (Months)"),
        event=("OS_STATUS", "Overall Survival Status"),
        event_value=("1:DECEASED", "DECEASED", "1"),
        id=("PATIENT_ID", "Patient ID"),
        unit="months",
    ),
    Registry(
        "Xena",
        time=("OS.time",),
        event=("OS",),
        event_value=("1",),
        id=("_PATIENT", "bcr_patient_barcode", "sample"),
        unit="days",
    ),
    Registry(
        "GDC",
        time=(
            "days_to_last_follow_up",
            "diagnoses.days_to_last_follow_up",
            "days_to_last_followup",
            "last_contact_days_to",
        ),
        event_time=("days_to_death", "demographic.days_to_death", "death_days_to"),
        event=("vital_status", "demographic.vital_status"),
        event_value=("Dead",),
        id=(
            "case_id",
            "cases.case_id",
            "case_submitter_id",
            "cases.submitter_id",
            "submitter_id",
            "bcr_patient_barcode",
        ),
        unit="days",
    ),
    Registry(
        "SEER*Stat",
        time=("Survival months",),
        event=("Vital status recode (study cutoff used)",),
        event_value=("Dead",),
        id=("Patient ID",),
        unknown=("Unknown", "9999"),
        unit="months",
    ),
    Registry(
        "ADaM",
        time=("AVAL",),
        event=("CNSR",),
        event_value=("0",),
        id=("USUBJID", "SUBJID"),
        unit_columns=("AVALU", "PARAM"),
        endpoint=("PARAMCD",),
    ),
]


class Proposal(NamedTuple):
    """The parameters that read overall survival from a table, and what they leave open."""

    registry: str
    parameters: dict[str, Any]
    questions: list[str]


def recognise(table: TextTable, given: Reading) -> Proposal | None:
    """What to propose for a known kind of table. It adds to the `where` and `missing` given."""
    for registry in REGISTRIES:
        time, event = _first(table, registry.time), _first(table, registry.event)
        if time and event:
            return _propose(table, registry, time, event, given)
    return None


def _propose(
    table: TextTable, registry: Registry, time: str, event: str, given: Reading
) -> Proposal:
    status, event_time = _column(table, event), _first(table, registry.event_time)
    rows, where = _endpoint(table, registry, given)
    units, questions = _units(rows, registry, time), []
    if len(units) > 1 or not (units or given.time_unit):
        found = f"is in {listing(units)}, which must be made one" if units else "has no stated unit"
        questions.append(f"{quote(time)} {found}. Set `time_unit`.")
    unknown = [
        f"{name}={value}"
        for name in filter(None, [time, event_time, event])
        for value in registry.unknown
        if _column(table, name).find(value)
    ]
    present = [value for value in registry.event_value if status.find(value)]
    parameters = {
        "time": time,
        "event_time": event_time,
        "time_unit": units[0] if len(units) == 1 else None,
        "event": event,
        # If the usual value is absent, it is still named, so that no other is taken for it.
        "event_value": present or list(registry.event_value[:1]),
        # ADaM gives each reason for censoring a number of its own.
        "censored": codes if len(codes := _other_codes(status, registry)) > 1 else [],
        "missing": list(dict.fromkeys([*unknown, *given.missing])),
        "id": _first(table, registry.id),
        "where": where | given.where,
    }
    filled = {name: value for name, value in parameters.items() if value}
    return Proposal(registry.name, filled, questions)


def _endpoint(
    table: TextTable, registry: Registry, given: Reading
) -> tuple[TextTable, dict[str, Any]]:
    """The rows of the endpoint that was given, or else those of OS with the condition for it."""
    if not (name := _first(table, registry.endpoint)):
        return table, {}
    asked = for_column(name, given.where)
    rows = _column(table, name).holds(asked or ["OS"])
    if not rows.any():
        return table, {}
    return table.take(rows), {} if asked or rows.all() else {name: ["OS"]}


def _units(table: TextTable, registry: Registry, time: str) -> list[str]:
    """The units in the first place that names any."""
    columns = [name for name in registry.unit_columns if table.header.positions(name)]
    places = [*(_column(table, name).keys for name in columns), [table.title(time)]]
    for texts in places:
        if units := sorted(set(filter(None, map(unit_in, texts)))):
            return units
    return [registry.unit] if registry.unit else []


def _other_codes(status: Column, registry: Registry) -> list[str]:
    codes = {key for key in status.keys if key.isdigit()} if registry.name == "ADaM" else set()
    return sorted(codes - set(registry.event_value))


def _first(table: TextTable, names: tuple[str, ...]) -> str | None:
    found = (at for name in names for at in table.header.positions(name))
    return next((table.header[at] for at in found), None)


def _column(table: TextTable, name: str) -> Column:
    return Column.of(table, name, Reading.of({}), table.header.positions(name)[0])
