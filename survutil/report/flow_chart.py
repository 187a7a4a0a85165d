"""The patient flow as a figure: boxes down a line, with those who left to one side.

The groups of a comparison stand side by side at its foot.
"""

from collections.abc import Sequence
from itertools import groupby

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from survutil.report.style import INK, Plot, styled, wrap

# In inches.
WIDTH, LINE, PADDING, SPACE, STEM, INDENT = 3.5, 0.145, 0.08, 0.2, 0.45, 0.85
LETTERS_AN_INCH, MOST_ACROSS = 14, 5


@styled
def flow_chart(
    steps: Sequence[tuple[str, str, bool]], arms: Sequence[Sequence[str]] = ()
) -> Figure:
    """Each step is a count, its words, and whether those patients left. An arm is its lines."""
    figure = Plot()
    axes = figure.add_axes((0, 0, 1, 1))
    top, stem_from = 0.02, None
    for removed, run in groupby(steps, key=lambda step: step[2]):
        texts = [f"{number} {words}" for number, words, _ in run]
        for boxed in [texts] if removed else [[text] for text in texts]:
            bottom = _box(axes, boxed, (INDENT if removed else 0.02, WIDTH - 0.02), top)
            if removed:
                _arrow(axes, (STEM, (top + bottom) / 2), (INDENT, (top + bottom) / 2))
            else:
                if stem_from is not None:
                    _arrow(axes, (STEM, stem_from), (STEM, top))
                stem_from = bottom
            top = bottom + SPACE
    width = WIDTH if len(arms) <= 2 else 2 * WIDTH
    if len(arms) > MOST_ACROSS:
        arms, width = [[". ".join(arm) for arm in arms]], WIDTH
    if arms:
        top = _branches(axes, arms, width, top) + SPACE
    height = top - SPACE + 0.02
    axes.set(xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    figure.set_size_inches(width, height)
    return figure


def _branches(axes: Axes, arms: Sequence[Sequence[str]], width: float, top: float) -> float:
    """Draw a row of arms under one bar, and give the place of its lower edge."""
    each, bottoms = (width - 0.04 + PADDING) / len(arms), []
    for at, texts in enumerate(arms):
        left = 0.02 + at * each
        _arrow(axes, (left + STEM - 0.02, top), (left + STEM - 0.02, top + SPACE))
        bottoms.append(_box(axes, texts, (left, left + each - PADDING), top + SPACE))
    last = STEM + (len(arms) - 1) * each
    axes.plot([STEM, STEM, last], [top - SPACE, top, top], c=INK, lw=0.8)
    return max(bottoms)


def _box(axes: Axes, texts: Sequence[str], sides: tuple[float, float], top: float) -> float:
    """Draw a box, and give the place of its lower edge."""
    left, right = sides
    width, at = right - left, top + PADDING / 2
    for text in texts:
        at += PADDING / 2
        for line in wrap(text, int((width - 2 * PADDING) * LETTERS_AN_INCH), None).splitlines():
            axes.text(left + PADDING, at + LINE * 0.78, line, size=8.5)
            at += LINE
    axes.add_patch(Rectangle((left, top), width, at + PADDING - top, fill=False, ec=INK, lw=0.8))
    return at + PADDING


def _arrow(axes: Axes, start: tuple[float, float], end: tuple[float, float]) -> None:
    style = {"arrowstyle": "-|>", "color": INK, "lw": 0.8, "shrinkA": 0, "shrinkB": 0}
    axes.annotate("", end, start, arrowprops=style)
