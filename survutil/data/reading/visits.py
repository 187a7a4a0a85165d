"""A row for each visit, with the outcome brought up to date at each."""

import numpy as np
import pandas as pd

from survutil.data.reading.column import Column
from survutil.data.reading.events import read_events
from survutil.data.reading.follow_up import read_follow_up
from survutil.data.reading.patients import first_rows, gathered, patient_numbers
from survutil.data.reading.request import Request
from survutil.data.reading.table import TextTable
from survutil.data.reading.words import counted
from survutil.errors import InputError

_LIKE_VISITS = 0.8
"""Of patients with rows of both kinds, the share whose event comes after every row without it."""


def closing_visits(table: TextTable, request: Request, marks: list[str]) -> dict[str, np.ndarray]:
    """For each column of the outcome, the patient's row with the earliest event, or the latest."""
    if (patients := patient_numbers(table, request.reading)) is None:
        return {}
    starts = {
        name: first_rows(patients, ~Column.of(table, name, request.reading).missing)
        for name in request.follow_up[:1]
        if request.dated
    }
    rows = _outcomes(gathered(table, starts), request, patients)
    rows["order"] = rows["time"].where(rows["ended"], -rows["time"])
    rows = rows.sort_values(["ended", "censored", "order"], ascending=[False, False, True])
    closing = rows.drop_duplicates("patient").sort_values("patient").index.to_numpy()[patients]
    return dict.fromkeys([*request.follow_up, request.event, *marks], closing) | starts


def check_later_rows(table: TextTable, request: Request, min_cell: int) -> list[str]:
    """Count the events that `repeated` first leaves out, and stop if the rows look like visits."""
    if (patients := patient_numbers(table, request.reading)) is None:
        return []
    rows = _outcomes(table, request, patients)
    first = rows[rows["ended"] | rows["censored"]].drop_duplicates("patient")
    event_at = rows[rows["ended"]].groupby("patient")["time"].min()
    if not (lost := first["patient"][first["censored"]].isin(event_at.index).sum()):
        return []
    seen_until = rows[rows["censored"]].groupby("patient")["time"].max()
    event_at, seen_until = event_at.align(seen_until, join="inner")
    if not request.binary and (~(event_at <= seen_until)).mean() >= _LIKE_VISITS:
        raise InputError(
            f"`repeated` first would lose the events of {lost:,} patients, which are on later rows "
            "with longer follow-up. Set `repeated` to visits, to take predictors from the first "
            "row and the outcome from the one that ends follow-up, or choose rows with `where`."
        )
    return [
        f"Only first rows are used. For {counted(lost, min_cell, 'patient')} with no event there, "
        "a later row has one."
    ]


def _outcomes(table: TextTable, request: Request, patients: np.ndarray) -> pd.DataFrame:
    events = read_events(table, request)
    time, _ = read_follow_up(table, request, events)
    censored = ~events.ended & ~events.unknown
    return pd.DataFrame(
        {"patient": patients, "time": time, "ended": events.ended, "censored": censored}
    )
