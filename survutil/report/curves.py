"""Survival and cumulative-incidence curves, with the numbers at risk beneath them."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from survutil.data.cohort import Cohort
from survutil.evaluation.group_outcomes import FEW_AT_RISK, common_start, since
from survutil.evaluation.incidence import (
    JUST_AFTER,
    Curve,
    at_risk,
    cumulative_incidence,
    followed_at,
)
from survutil.report import privacy
from survutil.report.methods import describe
from survutil.report.methods.patients import Curves
from survutil.report.style import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    PALETTE,
    RED,
    SKY,
    legend,
    panel,
    percent_axis,
    styled,
    wrap,
)
from survutil.report.wording import count, duration

PUBLIC_STEPS, EXACT_STEPS = 400, 5000
LOW_TO_HIGH = {2: [BLUE, RED], 3: [BLUE, ORANGE, RED], 4: [BLUE, SKY, ORANGE, RED]}
BELOW: dict[str, Any] = {
    "xycoords": ("data", "axes fraction"),
    "textcoords": "offset points",
    "size": 8,
}
MARGIN: dict[str, Any] = BELOW | {"xycoords": "axes fraction"}
ROW, LETTERS_OF_NAME_AN_INCH = 11.5, 3
DASH, TOO_FEW = "–", "too few events"
# What `show` must add to the caption of a panel.
CAPTION_NOTES: WeakKeyDictionary[Any, str] = WeakKeyDictionary()


class Group(NamedTuple):
    name: str
    patients: Cohort
    colour: str
    at_risk: list[str]


def time_label(cohort: Cohort) -> str:
    return f"Time ({cohort.time_unit})".removesuffix(" (time units)")


def risk_label(cohort: Cohort, rising: bool) -> str:
    free = "Surviving" if cohort.event_name == "death" else f"Free of {cohort.event_name}"
    return f"Risk of {cohort.event_name}" if rising else free


def among_those_left(cohort: Cohort, start: float) -> str:
    """Whom a curve that begins at `start` is about; nothing if that is 0."""
    free = "alive" if cohort.event_name == "death" else f"free of {cohort.event_name}"
    return f" in those still {free} at {duration(start, cohort.time_unit)}" if start else ""


def time_points(cohort: Cohort) -> np.ndarray:
    """The times at which to work out a curve for `curve_panel`."""
    steps = _steps(cohort)
    return np.maximum(steps.read, 0) if steps else np.zeros(1)


def curve_panel(
    cohort: Cohort, curves: Mapping[str, Curve], title: str = "", rising: bool = False
) -> Axes:
    """Curves that are already worked out, such as a model's predictions."""
    axes = panel(time_label(cohort), risk_label(cohort, rising), title, (3.5, 3.3))
    for (label, curve), colour in zip(curves.items(), PALETTE, strict=False):
        _draw_curve(axes, cohort, curve, label, colour, rising, fades=False)
    legend(axes)
    return axes


@styled
def survival_curves(
    cohort: Cohort, groups: pd.Categorical | None = None, title: str = "", width: float = 3.5
) -> list[Axes]:
    """Kaplan-Meier curves, or cumulative incidence where events compete.

    Up to eight groups share one panel; more get a small panel each, which stops where 3% of the
    cohort remain. A curve fades where fewer than ten patients remain. Each step gathers at least
    `min_cell` events, and is drawn as a box if that makes it taller than 5 percentage points. A
    group with fewer patients is left out. The result is a list of axes, for `show`.

    >>> [axes] = su.survival_curves(rossi, su.levels(rossi, "fin"))
    >>> su.show(axes, caption="By financial aid.")  # doctest: +ELLIPSIS
    [Figure] By financial aid. For privacy, each step gathers at least 5 events...
    """
    describe(Curves(cohort))
    if groups is None:
        groups = pd.Categorical.from_codes(np.zeros(cohort.n, int), ["All"])
    cohort, groups = cohort.select([]), pd.Categorical(cohort.row_for_row(groups))
    if start := common_start(cohort, groups):
        groups = groups[cohort.y["time"] > start * JUST_AFTER]
    panels = _panels(since(cohort, start), groups, title, width, start)
    for axes in panels if start else ():
        note = f"The curves are estimated{among_those_left(cohort, start)}."
        CAPTION_NOTES[axes] = f"{note} {CAPTION_NOTES.get(axes, '')}".strip()
        axes.set_xlim(left=start)
    return panels


def _panels(
    cohort: Cohort, groups: pd.Categorical, title: str, width: float, start: float
) -> list[Axes]:
    if (privacy.tally(cohort, groups)[:-1] >= max(cohort.min_cell, 1)).sum() > len(PALETTE):
        end = np.quantile(cohort.y["time"], 0.97)
        marks = _marks(start, end, ticks=3)
        return [_small_panel(cohort, each, marks, end) for each in _groups(cohort, groups, marks)]
    end = time_points(cohort)[-1] or np.median(cohort.y["time"])
    marks = _marks(start, end, ticks=5)
    drawn = _groups(cohort, groups, marks)
    size = (width, 3.0 + 0.22 * len(drawn))
    axes = panel(time_label(cohort), risk_label(cohort, _rising(cohort)), title, size)
    _draw_groups(axes, cohort, drawn, marks, end, drop=-54)
    axes.annotate("At risk", (0, 0), (-16, -43), ha="right", weight="bold", **MARGIN)
    if cohort.min_cell > 1:
        _footnote(axes, drawn, cohort.min_cell)
    if len(drawn) > 1 or _is_blank(axes):
        _key(axes, drawn, room=int(LETTERS_OF_NAME_AN_INCH * width))
    return [axes]


def _rising(cohort: Cohort) -> bool:
    return bool(cohort.y["competing"].any())


def _is_blank(axes: Axes) -> bool:
    return bool(axes.lines) and not np.size(axes.lines[0].get_xdata())


def _steps(cohort: Cohort) -> privacy.Steps | None:
    if cohort.min_cell > 1:
        return privacy.curve_steps(cohort)
    times, most = np.union1d(0, cohort.y["time"]), EXACT_STEPS if cohort.min_cell else PUBLIC_STEPS
    if len(times) > most:
        times = np.linspace(0, times[-1], most)
    return privacy.Steps(times, times, np.column_stack([times, times]))


def _marks(start: float, end: float, ticks: int) -> np.ndarray:
    marks = np.array(MaxNLocator(ticks, steps=[1, 2, 2.5, 5, 10]).tick_values(start, end))
    # Nobody is at risk at a late start itself, but only after it.
    return marks[(marks > start if start else marks >= 0) & (marks <= end)]


def _groups(cohort: Cohort, groups: pd.Categorical, marks: np.ndarray) -> list[Group]:
    """Those that are large enough to draw. The numbers at risk must not give away the rest."""
    shades = (groups.ordered and LOW_TO_HIGH.get(len(groups.categories))) or cycle(PALETTE)
    parts = [cohort.take(groups.codes == code) for code in range(len(groups.categories))]
    followed = [followed_at(cohort.y, mark, cohort.entry) for mark in marks]
    patients = np.transpose([privacy.tally(cohort.take(rows), groups[rows]) for rows in followed])
    gone = privacy.hidden_at_risk(patients, cohort.min_cell)
    texts = [list(map(count, at_risk(part.y, marks, part.entry))) for part in parts]
    return [
        Group(str(name), part, shade, np.where(hide, DASH, text).tolist())
        for name, part, shade, text, hide in zip(
            groups.categories, parts, shades, texts, gone, strict=False
        )
        if part.patients >= max(cohort.min_cell, 1)
    ]


def _small_panel(cohort: Cohort, group: Group, marks: np.ndarray, end: float) -> Axes:
    axes = panel(title=group.name, size=(1.66, 1.8))
    _draw_groups(axes, cohort, [group._replace(colour=BLUE)], marks, end, drop=-27)
    if _is_blank(axes):
        axes.text(0.5, 0.5, TOO_FEW, ha="center", size=8, transform=axes.transAxes)
    axes.set_ylim(0, 1.02)
    axes.tick_params(labelsize=7.5)
    return axes


def _draw_groups(
    axes: Axes, cohort: Cohort, groups: Sequence[Group], marks: np.ndarray, end: float, drop: float
) -> None:
    rising = _rising(cohort)
    for row, (name, patients, colour, numbers) in enumerate(groups):
        curve = cumulative_incidence(patients.y, patients.entry)
        _draw_curve(axes, patients, curve, name, colour, rising, fades=True)
        for mark, text in zip(marks, numbers, strict=True):
            axes.annotate(text, (mark, 0), (0, drop - ROW * row), ha="center", **BELOW)
    axes.set(xticks=marks, xlim=(0, end * 1.02), ylim=(0, None if rising else 1.02))


def _draw_curve(
    axes: Axes, cohort: Cohort, curve: Curve, label: str, colour: str, rising: bool, fades: bool
) -> None:
    """A curve and its 95% band, in the steps that the cohort behind it allows."""
    percent_axis(axes.yaxis)
    if (steps := _steps(cohort)) is None:
        axes.plot([], [], c=colour, label=f"{label} ({TOO_FEW})")
        return
    if cohort.min_cell > 1:
        CAPTION_NOTES[axes] = privacy.steps_note(cohort.min_cell)
    curve = curve.at(steps.read)
    times, before, after = _corners(steps, curve.risk)
    low, high = curve.band()
    heights = curve.risk[before], curve.risk[after], low[before], high[after]
    line, reached, low, high = (each if rising else 1 - each for each in heights)
    for at in np.flatnonzero(before != after):
        box = times[at : at + 2], line[at], reached[at]
        axes.fill_between(*box, facecolor=(colour, 0.2), edgecolor=colour, lw=0.7)
    line = np.where(before == after, line, np.nan)
    many = np.flatnonzero(at_risk(cohort.y, times, cohort.entry) >= FEW_AT_RISK)
    firm = slice(many.max(initial=-1) + 2 if fades else None)
    axes.plot(times, line, c=colour, drawstyle="steps-post", alpha=0.35, lw=1.2)
    axes.plot(times[firm], line[firm], c=colour, drawstyle="steps-post", label=label)
    if curve.se.any():
        band = (times[firm], low[firm], high[firm])
        axes.fill_between(*band, color=colour, alpha=0.13, lw=0, step="post")


def _corners(steps: privacy.Steps, risk: np.ndarray) -> tuple[np.ndarray, ...]:
    """Times, and the two steps between whose heights the curve lies until the next time.

    The two differ only across a step that is too tall to draw as a line.
    """
    tall = np.diff(risk, prepend=risk[0]) > privacy.TALLEST_STEP + 1e-9
    corners = []
    for at, (start, stop) in enumerate(steps.spans):
        if tall[at] and start < stop:
            corners += [(start, at - 1, at), (stop, at, at)]
        else:
            corners.append((steps.drawn[at], at, at))
    return tuple(np.array(each) for each in zip(*corners, strict=True))


def _footnote(axes: Axes, groups: Sequence[Group], min_cell: int) -> None:
    note = f"Each step gathers at least {min_cell} events."
    if any(np.isnan(line.get_ydata()).any() for line in axes.lines):
        note += "\nThe curve passes through each box."
    if any(DASH in group.at_risk for group in groups):
        note += f"\nA dash hides a number that would give one under {min_cell}."
    axes.annotate(note, (0, 0), (-16, -50 - ROW * len(groups)), va="top", color=GREY, **MARGIN)


def _key(axes: Axes, groups: Sequence[Group], room: int) -> None:
    """Names above the plot, and beside the numbers at risk. There, colours stand for long ones."""
    named = all(len(group.name) <= room for group in groups)
    for row, group in enumerate(groups):
        text, colour = (group.name, INK) if named else ("━━", group.colour)
        axes.annotate(text, (0, 0), (-20, -54 - ROW * row), ha="right", color=colour, **MARGIN)
    lines = [line for line in axes.lines if line.get_alpha() is None]
    names = [str(line.get_label()) for line in lines]
    longest = max(map(len, names))
    axes.legend(
        lines,
        [wrap(name, 20) for name in names],
        loc="lower left",
        bbox_to_anchor=(-0.1, 1),
        ncols=4 if longest < 5 else 3 if longest < 9 else 2,
        handlelength=1.2,
        columnspacing=1,
        borderaxespad=0.2,
    )
