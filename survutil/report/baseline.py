"""Table 1: each predictor in a cohort, or in parts of it side by side."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from survutil.data.cohort import Cohort
from survutil.evaluation.groups import FEW_VALUES, levels
from survutil.report import privacy
from survutil.report.exhibits import Table
from survutil.report.privacy import HIDDEN
from survutil.report.wording import Interval, count, percent, rounded, shared_decimals


class Baseline(NamedTuple):
    """`owners` has the predictor behind each row of the table."""

    table: Table
    owners: list[str]


def baseline(cohort: Cohort, parts: Mapping[str, Cohort], caption: str) -> Baseline:
    table = _SideBySide(cohort, list(parts.values()))
    rows = [(name, *row) for name in table.parts[0].predictors for row in table.describe(name)]
    owners, labels, cells = zip(*rows, strict=True) if rows else ((), (), ())
    headings = [f"{name} {size}" for name, size in zip(parts, table.sizes(), strict=True)]
    frame = pd.DataFrame(list(cells), list(labels), headings).rename_axis("Characteristic")
    caption += " Values are median (lower to upper quartile), or number (%)."
    if any(part.patients != part.n for part in table.parts):
        caption += " All are of rows, so a patient can count more than once."
    if (frame == HIDDEN).any(axis=None):
        caption += f" Counts under {cohort.min_cell} are hidden, and those that would reveal them."
    return Baseline(Table(frame, caption), list(owners))


class _SideBySide:
    """Parts in columns. Those that divide the cohort add up to it, so they hide the same rows."""

    def __init__(self, cohort: Cohort, parts: Sequence[Cohort]) -> None:
        self.cohort, self.parts = cohort, parts
        self.divides = [part is not cohort and _is_within(part, cohort) for part in parts]
        # Levels come from other cohorts too, so that one found only there is listed.
        self.whole = _joined([cohort, *(part for part in parts if not _is_within(part, cohort))])
        self.hides_size = self._hidden_sizes()

    def sizes(self) -> Iterator[str]:
        for part, hide in zip(self.parts, self.hides_size, strict=True):
            size = f"n = {HIDDEN if hide else count(part.n)}"
            if part.patients != part.n and not hide:
                size = f"{count(part.patients)} patients, {count(part.n)} rows"
            yield f"({size})".replace(" ", "\N{NO-BREAK SPACE}").replace(",\xa0", ", ")

    def describe(self, name: str) -> Iterator[tuple[str, list[str]]]:
        label, everyone = self.whole.label(name), self.whole.X[name]
        counted = everyone.dtype == "category" or everyone.nunique() <= FEW_VALUES
        if not counted:
            decimals = shared_decimals([q for part in self.parts for q in _quartiles(part.X[name])])
            yield label, [_median(part, name, decimals) for part in self.parts]
        groups = [self._grouped(part, name, counted) for part in (self.cohort, *self.parts)]
        cells = self._cells(groups[0], groups[1:])
        if counted:
            for level, row in zip(groups[0].categories, cells[:-1], strict=True):
                yield f"{label}: {level}", row
        if everyone.isna().any():
            yield f"{label}: missing", cells[-1]

    def _grouped(self, part: Cohort, name: str, counted: bool) -> pd.Categorical:
        if counted:
            return levels(self.whole, name, part.X[name])
        return privacy.known_values(part.X[name])

    def _cells(self, of_cohort: pd.Categorical, groups: list[pd.Categorical]) -> list[list[str]]:
        """The texts of each level's row, and then of the gaps'."""
        smallest, total = self.cohort.min_cell, privacy.tally(self.cohort, of_cohort)
        patients = np.transpose(list(map(privacy.tally, self.parts, groups)))
        inside = patients[:, self.divides]
        with_rest = np.column_stack([inside, np.maximum(total - inside.sum(axis=1), 0)])
        together = privacy.hidden(with_rest, smallest, also=privacy.hidden(total, smallest))
        columns = []
        for at, (part, values) in enumerate(zip(self.parts, groups, strict=True)):
            gone = together if self.divides[at] else privacy.hidden(patients[:, at], part.min_cell)
            rows = [*values.value_counts(), values.isna().sum()]
            texts = [_share(each, part.n) for each in rows]
            columns.append(np.where(gone | self.hides_size[at], HIDDEN, texts))
        return np.transpose(columns).tolist()

    def _hidden_sizes(self) -> np.ndarray:
        sizes = np.array([part.patients for part in self.parts])
        gone, inside = privacy.is_small(sizes, self.cohort.min_cell), sizes[self.divides]
        rest = max(self.cohort.patients - inside.sum(), 0)
        gone[self.divides] = privacy.hidden([*inside, rest], self.cohort.min_cell)[:-1]
        return gone


def _is_within(part: Cohort, cohort: Cohort) -> bool:
    return part.source == cohort.source and bool(part.X.index.isin(cohort.X.index).all())


def _joined(cohorts: Sequence[Cohort]) -> Cohort:
    """The predictors and patients of them all, for `levels`."""
    if len(cohorts) == 1:
        return cohorts[0]
    own = [np.arange(each.n) if each.groups is None else each.groups for each in cohorts]
    groups = np.concatenate([each * len(cohorts) + at for at, each in enumerate(own)])
    return replace(cohorts[0], X=pd.concat([each.X for each in cohorts]), groups=groups)


def _median(part: Cohort, name: str, decimals: int) -> str:
    known = part.X[name].notna().to_numpy()
    if not known.any():
        return "–"
    if part.select([]).take(known).patients < part.min_cell:
        return HIDDEN
    return rounded(_quartiles(part.X[name]), decimals)


def _quartiles(values: pd.Series) -> Interval:
    """The median comes first."""
    return tuple(values.quantile([0.5, 0.25, 0.75]))


def _share(rows: int, total: int) -> str:
    return f"{count(rows)} ({percent(rows / total)})" if total else count(rows)
