"""A nomogram, or the chart of risks that stands in for one."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from survutil.report.asides import Aside
from survutil.report.exhibits import Exhibit, Picture
from survutil.report.nomogram import Mark, Nomogram, RiskChart, Ruler
from survutil.report.style import BLUE, GREY, INK, panel, wrap
from survutil.report.views.forms import exhibits, recorded, sentences
from survutil.report.wording import chance, exact, rounded

WIDTH, LINE = 7.2, 0.15
# In hundredths of a ruler's length: the width of a letter, and the gap between two labels.
LETTER, GAP = 1.35, 1.2
MOST_OTHERS = 12


@exhibits.register
def _nomogram_exhibits(found: Nomogram, caption: str) -> Iterator[Exhibit]:
    lead = caption or f"Nomogram for the risk of {found.event}."
    yield Picture(
        [_draw(found)],
        f"{lead} Find each of the patient's values on its ruler, and read its points from the top "
        "one. Add them up, and read straight down from that total to the risks. A total past the "
        "end of a ruler has a higher risk than its last mark.",
        "Rulers that turn each predictor into points, and their total into a risk.",
    )


@sentences.register
def _nomogram_sentences(found: Nomogram) -> Iterator[str]:
    yield "The final model is presented as a nomogram."
    yield Aside("It is drawn from the saved model, so its points give the calculator's risk.")
    if len({ruler.key for ruler in found.predictors}) < len(found.predictors):
        yield "A predictor whose effect turns back has a ruler for each stretch of its values."


@exhibits.register
def _chart_exhibits(chart: RiskChart, caption: str) -> Iterator[Exhibit]:
    if not chart.tables:
        return
    notes = [caption or f"The risk of {chart.event}, by the predictors that move its hazard most."]
    if len(chart.others) > MOST_OTHERS:
        notes.append("Each of the others is at its median or its commonest level.")
    elif chart.others:
        held = [
            f"{name}, {each if isinstance(each, str) else rounded(each)}"
            for name, each in chart.others.items()
        ]
        notes.append(f"The others are held at their usual values: {'; '.join(held)}.")
    if chart.penalised.any():
        notes.append("† Very uncertain: the risk rests on Firth's penalty.")
    top = max(table.to_numpy().max() for table in chart.tables.values())
    panels = [_grid(table, title, top, chart.penalised) for title, table in chart.tables.items()]
    yield Picture(panels, " ".join(notes), "A grid of predicted risks, darker where higher.")


@sentences.register
def _chart_sentences(chart: RiskChart) -> Iterator[str]:
    if chart.tables:
        yield "The final model is presented as a chart of risks."
    yield f"There is no nomogram, because {chart.obstacle}."
    if chart.tables:
        yield Aside("The calculator takes any other profile.")


@recorded.register(Nomogram)
@recorded.register(RiskChart)
def _recorded(found: Nomogram | RiskChart) -> dict[str, Any]:
    return {"drawn": isinstance(found, Nomogram)}


def _draw(found: Nomogram) -> Axes:
    """Totals run from 0 only as far as some risk is marked, to leave room for those marks."""
    marked = [mark.points for ruler in found.risks for mark in ruler.marks] or [0, 100]
    totals = MaxNLocator(12, steps=[1, 2, 5, 10]).tick_values(0, max(marked))
    axes, depth = panel(), 0.0
    for scale, ticks, rulers in (
        ("Points", range(0, 101, 10), found.predictors),
        ("Total points", totals, found.risks),
    ):
        span, top = (ticks[0], ticks[-1]), depth
        heading = Ruler(None, scale, [Mark(each, each, exact(each)) for each in ticks])
        for ruler in (heading, *rulers):
            depth = _ruler(axes, ruler, span, depth, INK if ruler is heading else BLUE)
        fine = np.linspace(0, 100, 5 * (len(ticks) - 1) + 1)
        axes.vlines(fine, top + 1.35, top + 1.5, color=INK, lw=0.5)
        guides = np.interp(ticks, span, (0, 100))
        axes.vlines(guides, top + 1.5, depth, color=GREY, lw=0.4, alpha=0.35, zorder=0)
        depth += 1
    axes.set(xlim=(-38, 106), ylim=(depth - 1, 0))
    axes.set_axis_off()
    figure: Any = axes.figure
    figure.set_size_inches(WIDTH, 0.3 + LINE * depth)
    return axes


def _ruler(axes: Axes, ruler: Ruler, span: Sequence[float], top: float, shade: str) -> float:
    """Draw a ruler below `top`, and return where it ends. Both are in lines of text."""
    at = np.interp([mark.points for mark in ruler.marks], span, (0, 100))
    placed = list(_tiers(ruler.marks, at))
    line, label = top + 1.5, wrap(ruler.label, 24)
    weight = "bold" if ruler.key is None else "normal"
    axes.text(-38, line, label, va="center", size=8.5, weight=weight)
    axes.plot([at.min(), at.max()], [line, line], c=shade, lw=1.1)
    for x, middle, text, tier in placed:
        tip = line - 0.3 if tier == 0 else line + tier - 0.7
        axes.plot([x, x], [line, tip], c=shade, lw=0.8)
        axes.text(middle, tip, text, ha="center", va="top" if tier else "bottom", size=8)
    return line + 0.7 + max(label.count("\n") * 0.6, *(tier for *_, tier in placed))


def _tiers(marks: Sequence[Mark], at: np.ndarray) -> Iterator[tuple[float, float, str, int]]:
    """Each label goes above the ruler, in tier 0. One with no room goes below, if it is needed."""
    taken: list[tuple[float, float, int]] = []
    for mark, x in zip(marks, at, strict=True):
        half = LETTER * len(mark.text) / 2
        # Long words are moved along, so that they stay clear of the names and the edge.
        middle = min(max(x, half - 5), 106 - half)
        blocked = {tier for other, room, tier in taken if abs(middle - other) < half + room + GAP}
        tier = min(set(range(len(marks))) - blocked)
        if tier == 0 or mark.needed:
            taken.append((middle, half, tier))
            yield x, middle, mark.text, tier


def _grid(table: pd.DataFrame, title: str, top: float, penalised: np.ndarray) -> Axes:
    rows, columns = table.shape
    across, down = _letters(table.columns, 30 // columns + 2), _letters(table.index, 14)
    size = max(3.5, 0.7 + columns * max(0.45, 0.068 * across)), 1.3 + 0.3 * rows
    axes = panel(str(table.columns.name or ""), str(table.index.name), title, size)
    axes.pcolormesh(table.to_numpy(), cmap="Blues", vmin=0, vmax=top, edgecolors="white")
    for (row, column), risk in np.ndenumerate(table.to_numpy()):
        shade, text = "white" if risk > 0.6 * top else INK, chance(risk, 1 if top < 0.2 else 0)
        if penalised[row * columns + column]:
            text += " †"
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", c=shade, size=8)
    axes.set_xticks(np.arange(columns) + 0.5, [wrap(each, across) for each in table], size=8)
    axes.set_yticks(np.arange(rows) + 0.5, [wrap(each, down) for each in table.index], size=8)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return axes


def _letters(labels: pd.Index, usual: int) -> int:
    """The width of a line that breaks no word of an ordinary length."""
    return max([usual, *(min(len(word), 20) for each in labels for word in each.split())])
