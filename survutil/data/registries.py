"""What registries and trials call the outcome and the patient, for `survutil check` to propose."""

from dataclasses import dataclass
from typing import Any

from survutil.data.options import Reading
from survutil.data.reading.column import Column
from survutil.data.reading.follow_up import unit_in
from survutil.data.reading.table import TextTable


@dataclass(frozen=True)
class Registry:
    """The columns and values of one kind of table. Of several names, the first present is taken.

    Attributes:
        unit: the unit of time, unless the time column's label or `unit_column` names another.
        endpoint: the column that says which endpoint a row is for.
    """

    name: str
    time: tuple[str, ...]
    event: tuple[str, ...]
    event_value: tuple[str, ...]
    id: tuple[str, ...]
    unit: str
    event_time: tuple[str, ...] = ()
    unit_column: tuple[str, ...] = ()
    endpoint: tuple[str, ...] = ()


REGISTRIES = [
    Registry(
        "cBioPortal",
        time=("OS_MONTHS", "Overall Survival (Months)"),
        event=("OS_STATUS", "Overall Survival Status"),
        event_value=("1:DECEASED", "DECEASED"),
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
        unit="months",
    ),
    Registry(
        "ADaM",
        time=("AVAL",),
        event=("CNSR",),
        event_value=("0",),
        id=("USUBJID", "SUBJID"),
        unit="days",
        unit_column=("AVALU",),
        endpoint=("PARAMCD",),
    ),
]


def recognise(table: TextTable) -> tuple[str, dict[str, Any]] | None:
    """The kind of table, and the parameters that read overall survival from it."""
    for registry in REGISTRIES:
        time, event = _first(table, registry.time), _first(table, registry.event)
        if time and event:
            return registry.name, _parameters(table, registry, time, event)
    return None


def _parameters(table: TextTable, registry: Registry, time: str, event: str) -> dict[str, Any]:
    status, patient = _column(table, event), _first(table, registry.id)
    units, endpoint = _first(table, registry.unit_column), _first(table, registry.endpoint)
    unit = " ".join(_column(table, units).keys) if units else table.title(time)
    endpoints = _column(table, endpoint).keys if endpoint else []
    event_time = _first(table, registry.event_time)
    parameters = {
        "time": time,
        "event_time": event_time,
        "time_unit": unit_in(unit) or registry.unit,
        "event": event,
        "event_value": [value for value in registry.event_value if status.find(value)],
        # ADaM gives each reason for censoring a number of its own.
        "censored": codes if len(codes := _other_codes(status, registry)) > 1 else [],
        "missing": [
            f"{name}=Unknown"
            for name in (time, event_time, event)
            if name and _column(table, name).find("Unknown")
        ],
        "id": patient,
        "where": {endpoint: ["OS"]} if "os" in endpoints and len(endpoints) > 1 else {},
    }
    return {name: value for name, value in parameters.items() if value}


def _other_codes(status: Column, registry: Registry) -> list[str]:
    codes = {key for key in status.keys if key.isdigit()} if registry.name == "ADaM" else set()
    return sorted(codes - set(registry.event_value))


def _first(table: TextTable, names: tuple[str, ...]) -> str | None:
    found = (at for name in names for at in table.header.positions(name))
    return next((table.header[at] for at in found), None)


def _column(table: TextTable, name: str) -> Column:
    return Column.of(table, name, Reading.of({}), table.header.positions(name)[0])
