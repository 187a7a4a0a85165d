"""The rule for small counts, which every table, figure and file follows.

A count of patients from 1 to `min_cell` - 1 is small. It is never published, and nor are counts
from which it follows by subtraction, or shares and means from which it follows by multiplying.
With a `min_cell` of 0 or 1 nothing is small. `docs/own-data.md` gives the limits of the rule, and
`data/reading/pooling.py` applies it to what a model may be fitted on.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from survutil.data.cohort import Cohort
from survutil.data.reading.levels import patients_by_level
from survutil.evaluation.groups import FEW_VALUES, levels
from survutil.report.wording import count

HIDDEN = "hidden"
MOST_STEPS = 400
# A gathered step can be off by its own height, so a taller one is drawn as a range.
TALLEST_STEP = 0.05


def is_small(counts: ArrayLike, min_cell: int) -> np.ndarray:
    return (np.asarray(counts) > 0) & (np.asarray(counts) < min_cell)


def hidden(counts: ArrayLike, min_cell: int, also: ArrayLike = False) -> np.ndarray:
    """Which rows to hide, of counts (rows,) or (rows, columns) whose totals are known.

    Rows with a small count go, and those marked in `also`. The smallest of the rest follow, until
    the totals give neither one hidden row nor a small sum. A row goes whole, so that its own
    total, if that is known, gives away none of its cells.
    """
    table = np.column_stack([np.asarray(counts)])
    gone, sizes = np.logical_or(is_small(table, min_cell).any(axis=1), also), table.sum(axis=1)
    for row in np.lexsort([sizes, sizes == 0]):
        if gone.sum() != 1 and not is_small(table[gone].sum(axis=0), min_cell).any():
            break
        gone[row] = True
    return gone


def shown_count(number: int, min_cell: int) -> str:
    """A count that is part of no published total."""
    return f"<{min_cell}" if is_small(number, min_cell) else count(number)


def shown_counts(parts: Sequence[int], min_cell: int) -> list[str]:
    """Counts whose total is known. Hidden ones look alike, or "<5" and a sum of 6 would tell."""
    gone = hidden(parts, min_cell)
    return [HIDDEN if hide else count(each) for each, hide in zip(parts, gone, strict=True)]


def tally(cohort: Cohort, groups: pd.Categorical) -> np.ndarray:
    """The patients in each group, and last those who are in none."""
    size = len(groups.categories) + 1
    with_gaps = pd.Categorical.from_codes(groups.codes.astype(int) % size, range(size))
    return patients_by_level(with_gaps, cohort.groups).to_numpy()


def known_values(column: pd.Series) -> pd.Categorical:
    """A column as one group, so that `tally` counts its values and its gaps."""
    return pd.Categorical.from_codes(np.where(column.isna(), -1, 0), ["known"])


def hidden_levels(cohort: Cohort, name: str) -> list[str]:
    """The groups of `levels(cohort, name)` whose size no table may show."""
    groups = levels(cohort, name)
    return list(groups.categories[hidden(tally(cohort, groups), cohort.min_cell)[:-1]])


def splits_off_few(cohort: Cohort, rows: ArrayLike) -> bool:
    """Whether the rows of a mask, or the rest, belong to a small number of patients."""
    sides = pd.Categorical.from_codes(np.asarray(rows, dtype=int), range(2))
    return bool(is_small(tally(cohort, sides), cohort.min_cell).any())


def part_size(cohort: Cohort, rows: ArrayLike) -> int | None:
    """How many rows a mask marks, or None if that and `n` would give a small count."""
    return None if splits_off_few(cohort, rows) else int(np.sum(np.asarray(rows)))


def blurred_share(share: float, min_cell: int) -> float:
    """A share whose denominator may be hidden. In full, it would give that away."""
    return round(share, 2) if min_cell > 1 else share


def complete_size(cohort: Cohort) -> int | None:
    """The rows with no gap. None if that, with each predictor's gaps, would give a small count."""
    gaps = cohort.X.isna()
    incomplete = gaps.any(axis=1)
    for _, column in gaps.loc[:, gaps.any()].items():
        if splits_off_few(cohort, column) or splits_off_few(cohort, incomplete & ~column):
            return None
    return part_size(cohort, ~incomplete)


def fit_size(cohort: Cohort, rows: int, events: int) -> tuple[int | None, int | None]:
    """The rows and events of a fit to a cohort or to its complete cases; None for one to hide."""
    whole = cohort.with_gaps or cohort
    if rows == whole.n:
        return rows, events
    hide_rows = complete_size(whole) is None or is_small(whole.n - rows, whole.min_cell)
    hide_events = is_small([events, whole.events - events], whole.min_cell).any()
    return None if hide_rows else rows, None if hide_events else events


def is_rare_code(cohort: Cohort, name: str, value: float) -> bool:
    """Whether a number with few values has this one in so few patients that it is not named."""
    column = cohort.X[name]
    return column.nunique() <= FEW_VALUES and splits_off_few(cohort, column == value)


def source_rows(cohort: Cohort) -> int | None:
    """The rows before any exclusion, or None if a step of the flow is small."""
    removed = [step.removed for step in cohort.exclusions]
    return None if is_small(removed, cohort.min_cell).any() else cohort.source.rows


def hidden_at_risk(counts: np.ndarray, min_cell: int) -> np.ndarray:
    """Which numbers at risk (groups, times) to hide, so that no change along a row is small."""
    gone, last_shown = np.zeros(counts.shape, bool), counts[:, 0]
    for at, column in enumerate(counts.T):
        gone[:, at] = hidden(column, min_cell, also=is_small(abs(last_shown - column), min_cell))
        last_shown = np.where(gone[:, at], last_shown, column)
    return gone


class Steps(NamedTuple):
    """A curve is drawn with a corner at each of `drawn`, at its height at each of `read`.

    The events behind each corner lie between the two times in its row of `spans`.
    """

    drawn: np.ndarray
    read: np.ndarray
    spans: np.ndarray


def curve_steps(cohort: Cohort) -> Steps | None:
    """Steps that each gather the events of `min_cell` patients or more, at their mean time.

    They stop while as many patients remain. None if the patients or the events are too few.
    """
    if cohort.patients < cohort.min_cell:
        return None
    times = pd.Series(cohort.y["time"], cohort.groups)
    end = _rounded_down(times.groupby(level=0).max().nlargest(cohort.min_cell).min())
    events = times[cohort.y["event"] & (times <= end)].sort_values()
    if is_small(events.index.nunique(), cohort.min_cell):
        return None
    batches = _batches(events, max(cohort.min_cell, len(events) // MOST_STEPS))
    drawn, read = [each.mean() for each in batches], [each[-1] for each in batches]
    spans = np.array([(0, 0), *_spans(batches, end), (end, end)])
    return Steps(np.array([0, *drawn, end]), np.array([-math.ulp(0), *read, end]), spans)


def steps_note(min_cell: int) -> str:
    """What a reader must know of curves that are drawn by `curve_steps`."""
    return (
        f"For privacy, each step gathers at least {min_cell} events, and a curve stops while as "
        f"many patients remain. A line is within {count(100 * TALLEST_STEP)} percentage points of "
        "the estimate. A taller step is drawn as a box, which the estimate crosses from corner to "
        "corner."
    )


def blurred_baseline(
    hazard: np.ndarray,
    grid: np.ndarray,
    events: pd.Series,
    horizons: Sequence[float],
    min_cell: int,
) -> np.ndarray:
    """A cumulative hazard on `grid`, exact at each horizon, and straight across each run of
    `min_cell` events. `events` holds their times, sorted and indexed by patient."""
    corners = [0.0, *horizons]
    for start, stop in pairwise([-math.inf, *sorted(horizons)]):
        batches = _batches(events[(events > start) & (events <= stop)], min_cell)
        corners += [each[-1] for each in batches[:-1]]
    at = np.unique(np.searchsorted(grid, corners))
    return np.interp(grid, grid[at], hazard[at])


def nominal_baseline(times: np.ndarray, grid: np.ndarray, min_cell: int) -> np.ndarray:
    """A cumulative hazard to stand for one that rests on a small count of events, and on no
    predictor. It is that of half `min_cell` events at a steady rate, whatever the true count."""
    return grid * (min_cell / 2) / np.minimum(times, grid[-1]).sum()


def has_small_count(cohort: Cohort, name: str) -> bool:
    """Whether a category, or a number with few values, has a rare value or few gaps."""
    column = cohort.X[name]
    if column.dtype != "category" and column.nunique() > FEW_VALUES:
        return False
    return bool(is_small(tally(cohort, pd.Categorical(column)), cohort.min_cell).any())


def blurred_mean(mean: float, term: np.ndarray, min_cell: int) -> float:
    """A term's mean, rounded by more than `min_cell` patients could move it."""
    step = 2.0 ** math.ceil(math.log2(2 * min_cell * (np.ptp(term) or 1) / len(term)))
    usual = np.median(term)
    return float(usual + step * round((mean - usual) / step))


def round_within(inner: float, extreme: float, coarsest: int) -> float:
    """Round `inner` up, by the largest power of ten that keeps it short of `extreme`."""
    for power in range(coarsest, coarsest - 12, -1):
        bound = round(math.ceil(inner / 10.0**power - 1e-9) * 10.0**power, -power)
        if bound < extreme:
            return bound
    return float(inner)


def _batches(events: pd.Series, fewest: int) -> list[np.ndarray]:
    """Sorted times, indexed by patient, in runs. Ties stay in one; a short tail joins the last."""
    times, cuts, patients = events.to_numpy(), [], set()
    for at, patient in enumerate(events.index, start=1):
        patients.add(patient)
        if len(patients) >= fewest and (at == len(times) or times[at] > times[at - 1]):
            cuts.append(at)
            patients = set()
    return np.split(times, cuts[:-1]) if len(times) else []


def _spans(batches: Sequence[np.ndarray], end: float) -> Iterator[tuple[float, float]]:
    """The roundest times that part each batch from the next. One of tied times has no width."""
    start, coarsest = 0.0, math.floor(math.log10(end or 1))
    for batch, following in pairwise([*batches, np.array([end])]):
        stop = round_within(batch[-1], following[0], coarsest)
        yield (start, stop) if batch[0] < batch[-1] else (batch[0], batch[0])
        start = stop


def _rounded_down(time: float) -> float:
    """To two significant digits, so that it is no patient's own time."""
    unit = 10.0 ** (math.floor(math.log10(time or 1)) - 1)
    return min(float(f"{math.floor(time / unit + 1e-9) * unit:.2g}"), time)
