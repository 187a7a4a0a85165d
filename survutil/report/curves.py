"""Survival and cumulative-incidence curves, with the numbers at risk beneath them."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from survutil.data.cohort import Cohort
from survutil.evaluation.incidence import Curve, at_risk, cumulative_incidence
from survutil.report.privacy import shown_count
from survutil.report.style import (
    BLUE,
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

FEW_AT_RISK = 10
PUBLIC_STEPS, PRIVATE_STEPS = 400, 30
LOW_TO_HIGH = {2: [BLUE, RED], 3: [BLUE, ORANGE, RED], 4: [BLUE, SKY, ORANGE, RED]}
BELOW: dict[str, Any] = {
    "xycoords": ("data", "axes fraction"),
    "textcoords": "offset points",
    "size": 8,
}
ROW = 11.5


class Group(NamedTuple):
    name: str
    y: np.ndarray
    colour: str


def time_label(cohort: Cohort) -> str:
    return f"Time ({cohort.time_unit})".removesuffix(" (time units)")


def risk_label(cohort: Cohort, rising: bool) -> str:
    free = "Surviving" if cohort.event_name == "death" else f"Free of {cohort.event_name}"
    return f"Risk of {cohort.event_name}" if rising else free


def time_points(cohort: Cohort, y: np.ndarray | None = None) -> np.ndarray:
    """Where to draw a curve. A user's data gets a coarse grid, so no step marks one patient."""
    times = np.sort((cohort.y if y is None else y)["time"])
    if cohort.min_cell:
        end = float(f"{times[-cohort.min_cell :][0]:.2g}")
        return np.linspace(0, end, PRIVATE_STEPS + 1)
    distinct = np.union1d(0, times)
    return distinct if len(distinct) <= PUBLIC_STEPS else np.linspace(0, times[-1], PUBLIC_STEPS)


def draw_curve(
    axes: Axes, curve: Curve, label: str, colour: str, rising: bool, smooth: bool, solid: int = -1
) -> None:
    """A curve and its 95% band. Points from position `solid` on are drawn faint."""
    line, low, high = (each if rising else 1 - each for each in (curve.risk, *curve.band()))
    style = "default" if smooth else "steps-post"
    firm = slice(None) if solid < 0 else slice(solid + 1)
    axes.plot(curve.times, line, c=colour, drawstyle=style, alpha=0.35, lw=1.2)
    axes.plot(curve.times[firm], line[firm], c=colour, drawstyle=style, label=label)
    if curve.se.any():
        band = (curve.times[firm], low[firm], high[firm])
        axes.fill_between(*band, color=colour, alpha=0.13, lw=0, step=None if smooth else "post")
    percent_axis(axes.yaxis)


def curve_panel(
    cohort: Cohort, curves: Mapping[str, Curve], title: str = "", rising: bool = False
) -> Axes:
    """Curves that are already worked out, such as a model's predictions."""
    axes = panel(time_label(cohort), risk_label(cohort, rising), title, (3.5, 3.3))
    for (label, curve), colour in zip(curves.items(), PALETTE, strict=False):
        draw_curve(axes, curve, label, colour, rising, smooth=bool(cohort.min_cell))
    legend(axes)
    return axes


@styled
def survival_curves(
    cohort: Cohort, groups: pd.Categorical | None = None, title: str = ""
) -> list[Axes]:
    """Kaplan-Meier curves, or cumulative incidence where events compete.

    Up to eight groups share one panel; more get a small panel each, which stops where 3% of the
    cohort remain. Groups smaller than `min_cell` are left out. A curve fades where fewer than ten
    patients remain. The result is a list of axes, for `show`.

    >>> su.show(*su.survival_curves(rossi, su.levels(rossi, "fin")), caption="By financial aid.")
    [Figure] By financial aid.
    """
    if groups is None:
        groups = pd.Categorical.from_codes(np.zeros(cohort.n, int), ["All"])
    groups = pd.Categorical(groups)
    shades = (groups.ordered and LOW_TO_HIGH.get(len(groups.categories))) or cycle(PALETTE)
    drawn = [
        Group(str(name), cohort.y[np.asarray(groups == name)], shade)
        for name, shade in zip(groups.categories, shades, strict=False)
    ]
    drawn = [group for group in drawn if len(group.y) >= (cohort.min_cell or 1)]
    if len(drawn) > len(PALETTE):
        return [_small_panel(cohort, group._replace(colour=BLUE)) for group in drawn]
    size = (3.5, 3.0 + 0.22 * len(drawn))
    axes = panel(time_label(cohort), risk_label(cohort, _rising(cohort)), title, size)
    _draw_groups(axes, cohort, drawn, time_points(cohort)[-1], ticks=5, drop=-54)
    axes.annotate("At risk", (0, 0), (-16, -43), ha="right", weight="bold", **BELOW)
    if len(drawn) > 1:
        _key(axes, drawn)
    return [axes]


def _rising(cohort: Cohort) -> bool:
    return bool(cohort.y["competing"].any())


def _small_panel(cohort: Cohort, group: Group) -> Axes:
    axes = panel(title=group.name, size=(1.66, 1.8))
    _draw_groups(axes, cohort, [group], np.quantile(cohort.y["time"], 0.97), ticks=3, drop=-27)
    axes.set_ylim(0, 1.02)
    axes.tick_params(labelsize=7.5)
    return axes


def _draw_groups(
    axes: Axes, cohort: Cohort, groups: Sequence[Group], end: float, ticks: int, drop: float
) -> None:
    marks = np.array(MaxNLocator(ticks, steps=[1, 2, 2.5, 5, 10]).tick_values(0, end))
    marks, rising = marks[(marks >= 0) & (marks <= end)], _rising(cohort)
    for row, (name, y, colour) in enumerate(groups):
        times = time_points(cohort, y)
        solid = int((at_risk(y, times) >= FEW_AT_RISK).sum())
        curve = cumulative_incidence(y).at(times)
        draw_curve(axes, curve, name, colour, rising, bool(cohort.min_cell), solid)
        for mark, number in zip(marks, at_risk(y, marks), strict=True):
            text = shown_count(number, cohort.min_cell)
            axes.annotate(text, (mark, 0), (0, drop - ROW * row), ha="center", **BELOW)
    axes.set(xticks=marks, xlim=(0, end * 1.02), ylim=(0, None if rising else 1.02))


def _key(axes: Axes, groups: Sequence[Group]) -> None:
    """Names above the plot, and each group's colour beside its numbers at risk."""
    for row, group in enumerate(groups):
        offset = (-20, -54 - ROW * row)
        axes.annotate("━━", (0, 0), offset, ha="right", color=group.colour, **BELOW)
    longest = max(len(group.name) for group in groups)
    axes.legend(
        [line for line in axes.lines if line.get_alpha() is None],
        [wrap(group.name, 20) for group in groups],
        loc="lower left",
        bbox_to_anchor=(-0.1, 1),
        ncols=4 if longest < 5 else 3 if longest < 9 else 2,
        handlelength=1.2,
        columnspacing=1,
        borderaxespad=0.2,
    )
