"""General plots that several chapters share."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from survutil.evaluation.intervals import Z95, Estimate
from survutil.evaluation.metrics import Roc
from survutil.report.style import (
    BLUE,
    GREY,
    INK,
    PALETTE,
    RED,
    colour,
    dashed,
    legend,
    model_name,
    panel,
    wrap,
)

PAPER = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
POINTS_A_LETTER = 4.8


def _rows(labels: Sequence[str], x: str, title: str, width: float) -> Axes:
    """Axes with a row for each name. Names are never cut: long ones stand above their rows."""
    beside = [wrap(label, int(width * 6), most_lines=None) for label in labels]
    if _most_lines(beside) > 2:
        axes = _names_above(labels, x, title, width)
    else:
        height = 1.0 + len(labels) * (0.11 + 0.12 * _most_lines(beside))
        axes = panel(x, "", title, (width, height))
        axes.set_yticks(range(len(labels)), beside)
        axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.xaxis.set_major_locator(MaxNLocator(4))
    return axes


def _names_above(labels: Sequence[str], x: str, title: str, width: float) -> Axes:
    names = [wrap(label, int(width * 12), most_lines=None) for label in labels]
    height = (1.3 if title else 0.8) + len(names) * (0.26 + 0.15 * _most_lines(names))
    axes = panel(x, "", title, (width, height))
    axes.set(yticks=[], ylim=(len(names) - 0.6, -0.9))
    for row, name in enumerate(names):
        text = axes.annotate(name, (0, row), (0, 6), ("axes fraction", "data"), "offset points")
        text.set(va="bottom", size=8.5, bbox=PAPER, in_layout=False)
    return axes


def _most_lines(names: Sequence[str]) -> int:
    return max((name.count("\n") + 1 for name in names), default=1)


def intervals(
    estimates: Mapping[str, Estimate],
    x: str,
    title: str = "",
    null: float | None = None,
    log: bool = False,
    width: float = 3.5,
    colours: Sequence[str] = (),
) -> Axes:
    """A dot and an interval for each name. What could not be estimated leaves its row empty."""
    axes = _rows(list(estimates), x, title, width)
    for row, (value, low, high) in enumerate(estimates.values()):
        shade = colours[row] if colours else BLUE
        axes.plot([low, high], [row, row], c=shade)
        axes.plot(value, row, "o", c=shade, ms=5)
    if null is not None:
        dashed(axes, x=null)
    if log:
        log_axis(axes)
    return axes


class ForestRow(NamedTuple):
    """A ratio with its `text`, and a second one to draw `beside` it.

    A reference has neither, and nor has a `heading`, which is "bold" or "italic".
    """

    label: str
    text: str
    ratio: Estimate | None = None
    beside: Estimate | None = None
    counts: str = ""
    heading: str = ""


def forest(rows: Sequence[ForestRow], x: str) -> Axes:
    """Ratios on a log scale, with each row's text and counts on the right."""
    axes = _rows(["" if row.heading else row.label for row in rows], x, "", width=6.8)
    for at, row in enumerate(rows):
        if row.beside is not None:
            axes.plot(row.beside[1:], [at + 0.3] * 2, c=GREY, lw=0.9)
            axes.plot(row.beside.value, at + 0.3, "o", c=GREY, mfc="white", ms=3.5, mew=0.9)
        if row.heading:
            _heading(axes, row, at)
        elif row.ratio is None:
            axes.plot(1, at, "s", c=INK, ms=3)
        else:
            axes.plot(row.ratio[1:], [at] * 2, c=BLUE)
            axes.plot(row.ratio.value, at, "o", c=BLUE, ms=5)
    gap = 6.0
    for texts in ([row.text for row in rows], [row.counts for row in rows]):
        for at, (row, text) in enumerate(zip(rows, texts, strict=True)):
            place = (1, at), (gap, 0), ("axes fraction", "data"), "offset points"
            axes.annotate(text, *place, va="center", size=8.5, weight=_weight(row))
        gap += 8 + POINTS_A_LETTER * max(map(len, texts), default=0)
    dashed(axes, x=1)
    log_axis(axes)
    return axes


def _heading(axes: Axes, row: ForestRow, at: int) -> None:
    """From the figure's left edge, so that a long one does not narrow the plot."""
    text = axes.annotate(wrap(row.label, 46, 2), (0.01, at), xycoords=("figure fraction", "data"))
    style = "italic" if row.heading == "italic" else "normal"
    text.set(va="center", size=8.5, weight=_weight(row), style=style, bbox=PAPER, in_layout=False)
    text.set_annotation_clip(False)
    if at and row.heading == "bold":
        axes.axhline(at - 0.55, c=GREY, lw=0.5)


def _weight(row: ForestRow) -> str:
    return "bold" if row.heading == "bold" else "normal"


def model_intervals(
    estimates: Mapping[str, Estimate], x: str, title: str = "", null: float | None = None
) -> Axes:
    """`intervals`, with each model under its own name and colour."""
    named = {model_name(key): estimate for key, estimate in estimates.items()}
    return intervals(named, x, title, null, colours=[colour(key) for key in estimates])


def log_axis(axes: Axes, which: Literal["x", "y"] = "x") -> None:
    """A logarithmic axis with plain numbers."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    low, high = axis.get_view_interval()
    locator = (
        MaxNLocator(5, steps=[1, 2, 5, 10])
        if high / low < 4
        else LogLocator(subs=(1, 2, 5) if high / low < 60 else (1,))
    )
    axis.set_major_locator(locator)
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())


def bars(
    values: pd.Series,
    x: str,
    title: str = "",
    marked: Sequence[str] | None = None,
    width: float = 3.5,
) -> Axes:
    """Horizontal bars. With `marked`, the other bars are grey."""
    axes = _rows(list(values.index), x, title, width)
    shades = [BLUE if marked is None or name in marked else "#b9c0c8" for name in values.index]
    rows_in_an_inch = len(values) / axes.figure.bbox.height * axes.figure.dpi
    thickness = 0.65 if len(axes.get_yticks()) else 0.13 * rows_in_an_inch
    axes.barh(range(len(values)), values, color=shades, height=thickness)
    return axes


def histogram(
    repeats: Mapping[str, np.ndarray], marks: Mapping[str, float], x: str, title: str = ""
) -> Axes:
    """The spread of each set of repeats, with a line at each marked value."""
    axes = panel(x, "Repeats", title, (3.5, 2.9))
    known = {name: np.asarray(each)[np.isfinite(each)] for name, each in repeats.items()}
    edges = np.histogram_bin_edges(np.concatenate(list(known.values())), 30)
    for (name, values), shade in zip(known.items(), (BLUE, PALETTE[4]), strict=False):
        axes.hist(values, edges.tolist(), color=shade, alpha=0.5, histtype="stepfilled")
        axes.plot([], [], c=shade, alpha=0.5, lw=7, solid_capstyle="butt", label=name)
    for (name, value), shade, dash in zip(marks.items(), (INK, RED), ("--", "-"), strict=False):
        axes.axvline(value, c=shade, ls=dash, label=name)
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes.xaxis.set_major_locator(MaxNLocator(5))
    legend(axes)
    return axes


def lines(
    series: Mapping[str, pd.Series] | pd.DataFrame,
    x: str,
    y: str,
    title: str = "",
    marker: str = "",
    width: float = 3.5,
) -> Axes:
    """One line a series, or a column. Keys that name models get their names and colours."""
    series = dict(series.items())
    axes = panel(x, y, title, (width, 2.9 + 0.17 * -(-len(series) // 2)))
    for position, (key, values) in enumerate(series.items()):
        shade = colour(key) if model_name(key) != key else PALETTE[position % len(PALETTE)]
        dash = ["-", "--", ":"][position // len(PALETTE) % 3]
        axes.plot(
            values.index, values, c=shade, ls=dash, marker=marker, ms=4, label=model_name(key)
        )
    legend(axes)
    return axes


def roc_curves(curves: Mapping[str, Roc], title: str, min_cell: int) -> Axes:
    """On a user's data the curves are joined up from 20 points, so no step marks one patient."""
    grid = np.linspace(0, 1, 21 if min_cell > 1 else 201)
    series = {
        name: pd.Series(np.append(0, np.interp(grid, *curve)), np.append(0, grid))
        for name, curve in curves.items()
    }
    axes = lines(series, "False-positive rate", "True-positive rate", title)
    axes.plot([0, 1], [0, 1], c=GREY, ls="--", lw=0.9)
    return axes


def trend(values: pd.Series, x: str, y: str, title: str, min_cell: int) -> Axes:
    """Means of `values` in bins of its index, with 95% intervals; for public data, points too."""
    axes = panel(x, y, title, (2.25, 2.3))
    ordered = values.sort_index(kind="stable")
    bins = int(np.clip(len(values) // max(15, min_cell), 1, 10))
    if min_cell <= 1 and len(values) <= 1000:
        axes.plot(ordered.index, ordered, ".", c=GREY, ms=2.5, alpha=0.6)
    if len(values) >= max(min_cell, 2):
        parts = [ordered.iloc[at] for at in np.array_split(np.arange(len(values)), bins)]
        centres, means = [np.mean(each.index) for each in parts], [each.mean() for each in parts]
        axes.errorbar(centres, means, [Z95 * each.sem() for each in parts], fmt="o-", ms=3, lw=1.2)
    return axes
