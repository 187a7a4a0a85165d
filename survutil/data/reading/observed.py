"""When each row was observed: delayed entry, intervals of one follow-up, and a landmark."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from survutil.data.cohort import Exclusion
from survutil.data.reading.patients import FURTHER_ROW, first_rows
from survutil.data.reading.table import TextTable
from survutil.data.reading.words import listing
from survutil.errors import InputError


@dataclass(frozen=True, eq=False)
class Observed:
    """Rows, each followed over (entry, time], and the flow that led to them.

    Attributes:
        entry: None if every row is followed from 0.
        patients: a number for each row's patient, if a patient's rows are intervals.
    """

    table: TextTable
    y: np.ndarray
    entry: np.ndarray | None
    patients: np.ndarray | None
    exclusions: tuple[Exclusion, ...]

    def exclude(self, rows: np.ndarray, reason: str) -> Self:
        if not rows.any():
            return self
        return replace(
            self,
            table=self.table.take(~rows),
            y=self.y[~rows],
            entry=None if self.entry is None else self.entry[~rows],
            patients=None if self.patients is None else self.patients[~rows],
            exclusions=(*self.exclusions, Exclusion(reason, int(rows.sum()))),
        )

    def refuse(self, rows: np.ndarray, problem: str, remedy: str) -> None:
        """Stop if there are any such rows, given as positions or as a mask."""
        if lines := [str(line) for line in np.unique(self.table.lines[rows])]:
            raise InputError(f"{problem}, on {self.table.place} {listing(lines, 3)}. {remedy}")


def check_intervals(rows: Observed) -> Observed:
    """Refuse intervals that cannot be one follow-up, and leave out those of no length."""
    if rows.entry is None:
        return rows
    time, ended = rows.y["time"], rows.y["event"] | rows.y["competing"]
    remedy = "Both are counted from one origin: `time` is when the row ends, not its length."
    rows.refuse(rows.entry > time, "`entry` is after the end of follow-up", remedy)
    empty = rows.entry == time
    if rows.patients is not None:
        has_others = np.bincount(rows.patients)[rows.patients] > 1
        remedy = "Mark it on the interval that ends at that time."
        rows.refuse(empty & ended & has_others, "An interval of no length has an event", remedy)
        order = np.lexsort((rows.entry, rows.patients))
        order = order[~empty[order]]
        same = np.diff(rows.patients[order]) == 0
        earlier, later = order[:-1][same], order[1:][same]
        overlap = (rows.entry[later] < time[earlier]) & ~np.isclose(
            rows.entry[later], time[earlier], rtol=1e-12, atol=0
        )
        rows.refuse(
            np.append(earlier[overlap][:1], later[overlap][:1]),
            "Two intervals of one patient overlap",
            "Each must start no earlier than the last one ends. If the rows are copies or "
            "separate units, set `repeated`.",
        )
        rows.refuse(
            earlier[ended[earlier]],
            "A patient is followed after an event",
            "Mark an event only on the interval that it ends, and leave out the later ones.",
        )
    return rows.exclude(empty, "No time under observation")


def at_landmark(rows: Observed, landmark: float) -> Observed:
    """Those at risk just after the landmark, with the values then in force, and a new clock."""
    entry = 0 if rows.entry is None else rows.entry
    y, in_force = rows.y.copy(), (entry <= landmark) & (landmark < rows.y["time"])
    further = np.zeros(len(y), bool)
    if rows.patients is not None:
        latest = np.zeros(rows.patients.max() + 1)
        np.maximum.at(latest, rows.patients, y["time"])
        y = y[first_rows(rows.patients, y["time"] == latest[rows.patients])]
        further = first_rows(rows.patients, in_force) != np.arange(len(y))
    y["time"] -= landmark
    rows = replace(rows, y=y, entry=None).exclude(further, FURTHER_ROW)
    rows = rows.exclude(~in_force[~further], "Not at risk at the landmark")
    if not rows.y["event"].any():
        raise InputError(f"No patient at risk at {landmark:g} has the event. Lower `landmark`.")
    return rows
