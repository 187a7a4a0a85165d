"""Patients and events by level, hidden alike in every table that shows them."""

import numpy as np
import pandas as pd

from survutil.data.cohort import Cohort
from survutil.report import privacy
from survutil.report.wording import count

MISSING = "missing"


def level_counts(cohort: Cohort, groups: pd.Categorical) -> pd.DataFrame:
    """The texts of "Patients" and "Events", with a row for each level and a last one for gaps."""
    patients, events = _tallies(cohort, groups)
    few_patients, few_events = _hidden(cohort, groups)
    columns = {"Patients": _texts(patients, few_patients), "Events": _texts(events, few_events)}
    return pd.DataFrame(columns, [*map(str, groups.categories), MISSING])


def crossed_counts(cohort: Cohort, groups: pd.Categorical, arms: pd.Categorical) -> pd.DataFrame:
    """The text "events / patients", with a row for each of `groups` and a column for each arm."""
    masks = {str(arm): np.asarray(arms == arm) for arm in arms.categories}
    cells = [_outcomes(cohort.take(rows), groups[rows]) for rows in masks.values()]
    gone = privacy.hidden(np.hstack(cells), cohort.min_cell, also=_hidden(cohort, groups)[1])
    columns = {}
    for arm, rows in masks.items():
        patients, events = _tallies(cohort.take(rows), groups[rows])
        pairs = [f"{count(some)} / {count(of)}" for some, of in zip(events, patients, strict=True)]
        columns[arm] = np.where(gone, privacy.HIDDEN, pairs)[:-1]
    return pd.DataFrame(columns, list(map(str, groups.categories)))


def hiding_note(frame: pd.DataFrame, min_cell: int) -> str:
    """The sentence for a caption, with its leading space, if the table hides anything."""
    if not frame.isin([privacy.HIDDEN]).any(axis=None):
        return ""
    return f" Counts under {min_cell} are hidden, and what would reveal them."


def _tallies(cohort: Cohort, groups: pd.Categorical) -> tuple[np.ndarray, np.ndarray]:
    size = len(groups.categories) + 1
    events = np.bincount(groups.codes.astype(int) % size, cohort.y["event"], size)
    return privacy.tally(cohort.select([]), groups), events


def _outcomes(cohort: Cohort, groups: pd.Categorical) -> np.ndarray:
    """The patients with the event, and those without, shape (levels + 1, 2)."""
    bare, ended = cohort.select([]), cohort.y["event"]
    with_event = privacy.tally(bare.take(ended), groups[ended])
    return np.column_stack([with_event, privacy.tally(bare, groups) - with_event])


def _hidden(cohort: Cohort, groups: pd.Categorical) -> tuple[np.ndarray, np.ndarray]:
    """The levels whose patients are hidden, and those whose events are."""
    outcomes = _outcomes(cohort, groups)
    patients = privacy.hidden(outcomes.sum(axis=1), cohort.min_cell)
    return patients, privacy.hidden(outcomes, cohort.min_cell, also=patients)


def _texts(counts: np.ndarray, gone: np.ndarray) -> np.ndarray:
    return np.where(gone, privacy.HIDDEN, list(map(count, counts)))
