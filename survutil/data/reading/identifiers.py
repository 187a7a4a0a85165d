"""With no `id`, look for signs that patients are in the table more than once."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from survutil.data.options import Reading
from survutil.data.reading.column import Column, matches
from survutil.data.reading.dates import is_dates
from survutil.data.reading.numbers import FEW
from survutil.data.reading.patients import as_patients
from survutil.data.reading.table import (
    TextTable,
    as_text,
    named_like_a_patient,
    possible_identifiers,
)
from survutil.data.reading.words import quote
from survutil.errors import InputError

_AGREEMENT = 0.9
"""How far, from chance to always, the repeats of a value must share their outcome."""
_BY_CHANCE = 1e-4


def ask_about_repeats(
    table: TextTable, y: np.ndarray, known: np.ndarray, used: Collection[int], reading: Reading
) -> None:
    """Stop if an unused column repeats as a patient's identifier would. A centre's does not."""
    pairs = pd.DataFrame({name: y[name] for name in ("time", "event", "competing")})
    outcomes = pairs.groupby(list(pairs), dropna=False, sort=False).ngroup().to_numpy()
    others = [at for at in possible_identifiers(table.header) if at not in used]
    for at in sorted(others, key=lambda at: not named_like_a_patient(table.header[at])):
        if _starts_with_fractions(table, at):
            continue
        written = Column.of(table, table.header[at], reading, at)
        column = as_patients(written)
        if len(column.values) <= 2 or column.counts.max() == 1:
            continue
        if named_like_a_patient(column.name):
            sign = "is named like a patient's identifier"
        elif at == 0 and any(name.startswith("redcap_") for name in table.header):
            sign = "comes first in a REDCap export, as a record's identifier does"
        elif _shares_outcomes(column, outcomes, known) and not _is_a_time(written, y["time"]):
            sign = "has one outcome wherever it repeats"
        else:
            continue
        raise InputError(
            f"Column {quote(column.name)} {sign}, and has {len(column.values):,} values in "
            f"{column.counts.sum():,} rows, so patients may be counted more than once. Set `id` "
            "to the column that identifies a patient, or to none if every row is a different one."
        )


def ask_about_baseline_rows(table: TextTable, empty: Sequence[str], reading: Reading) -> None:
    """Stop if a predictor that is empty beside every outcome has values on other rows."""
    for name in empty:
        if count := Column.of(table, name, reading).counts.sum():
            raise InputError(
                f"Predictor {quote(name)} has {count:,} values, but none on a row with an outcome. "
                "If each patient has several rows, set `id` to the column that identifies a "
                "patient. Otherwise leave the predictor out."
            )


def _starts_with_fractions(table: TextTable, at: int) -> bool:
    """A measurement names nobody, and its many distinct values are slow to examine."""
    fractions = matches(as_text(table.cells.column(at)[:20]), r"-?[0-9]+[.,][0-9]*[1-9]")
    return bool(fractions.any()) and not named_like_a_patient(table.header[at])


def _shares_outcomes(column: Column, outcomes: np.ndarray, known: np.ndarray) -> bool:
    """Whether rows with one value have one outcome far more often than any two rows do."""
    rows = np.flatnonzero(known & ~column.missing)
    rows = rows[np.argsort(column.codes[rows], kind="stable")]
    repeats = np.diff(column.codes[rows]) == 0
    if len(column.values) <= FEW or not repeats.any():
        return False
    shared = (np.diff(outcomes[rows]) == 0)[repeats].mean()
    sizes = np.bincount(outcomes[rows])
    chance = (sizes * (sizes - 1.0)).sum() / (len(rows) * (len(rows) - 1))
    return shared >= chance + _AGREEMENT * (1 - chance) and chance ** repeats.sum() < _BY_CHANCE


def _is_a_time(column: Column, time: np.ndarray) -> bool:
    """Dates and other measures of follow-up share outcomes without naming anyone."""
    distinct = pd.to_numeric(column.values.to_pandas(), errors="coerce").to_numpy(float)
    numbers = pd.Series(column.spread(distinct, np.nan))
    if is_dates(column):
        return True
    both = pd.DataFrame({"column": numbers, "time": time}).dropna()
    return abs(both.rank().corr().iloc[0, 1]) > 0.5
