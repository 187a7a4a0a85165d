"""How far predicted risks move when a model is refitted to resampled patients."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from survutil.evaluation.bootstrap import Stability
from survutil.report import plots, privacy
from survutil.report.exhibits import Exhibit, Picture
from survutil.report.style import BLUE, GREY, legend, panel, percent_axis
from survutil.report.views.forms import exhibits, recorded, sentences
from survutil.report.wording import by_horizon, count, number

MOST_BARS = 25


@sentences.register
def _sentences(found: Stability) -> Iterator[str]:
    watched = f" and {count(size)} {found.cohort.row_noun}" if (size := _size(found)) else ""
    yield (
        f"Over {count(len(found.refits))} refits{watched}, the "
        f"risk{by_horizon(found.horizon, found.cohort.time_unit)} moved by "
        f"{number(100 * found.mean_shift, 1)} percentage points on average. For the median "
        f"patient, 95% of refits fell within a span of {number(100 * found.median_span, 1)} points."
    )
    if found.selected:
        steady = (found.kept[found.selected] > 0.5).sum()
        yield (
            f"Of the {count(len(found.selected))} that the LASSO selected, "
            f"{count(steady) if steady else 'none'} {'was' if steady < 2 else 'were'} kept again "
            "in over half of the refits."
        )


@recorded.register
def _recorded(found: Stability) -> dict[str, Any]:
    sizes = {"draws": len(found.refits), "patients": _size(found)}
    shifts = {"mean_shift": found.mean_shift, "median_span": found.median_span}
    return sizes | shifts | {"kept": found.kept[found.selected]}


@exhibits.register
def _exhibits(found: Stability, caption: str) -> Iterator[Exhibit]:
    """Patients are binned by risk, so no mark belongs to one of them."""
    original, cohort = found.original, found.cohort
    limits = np.quantile(found.refits, [0.025, 0.25, 0.75, 0.975], axis=0)
    when = by_horizon(found.horizon, cohort.time_unit)
    steps = int(np.clip(len(original) // max(10, cohort.min_cell), 1, 25))
    bins = np.array_split(np.argsort(original, kind="stable"), steps)
    centre = [original[each].mean() for each in bins]
    outer_low, low, high, outer_high = np.transpose([limits[:, at].mean(axis=1) for at in bins])

    axes = panel(f"The model's risk{when}", "Risk from a refitted model", size=(3.5, 3.5))
    for lower, upper, share, depth in [(outer_low, outer_high, 95, 0.18), (low, high, 50, 0.4)]:
        axes.fill_between(centre, lower, upper, color=BLUE, alpha=depth, lw=0)
        axes.plot([], [], c=BLUE, alpha=depth, lw=7, label=f"{share}% of refits")
    axes.plot(centre, centre, c=GREY, ls="--", lw=0.9)
    percent_axis(axes.xaxis)
    percent_axis(axes.yaxis)
    legend(axes)
    lead = caption or "Stability of the predicted risks over bootstrap refits."
    yield Picture(
        [axes],
        f"{lead} The bands are averaged over patients of similar risk; narrow means stable.",
        "Bands of refitted risk around the diagonal.",
    )
    if len(found.kept):
        yield _how_often_kept(found)


def _size(found: Stability) -> int | None:
    rows, cohort = len(found.original), found.cohort
    return None if privacy.is_small(cohort.n - rows, cohort.min_cell) else rows


def _how_often_kept(found: Stability) -> Picture:
    """Every selected predictor has a bar, and the others that are kept most fill up the rest."""
    kept, label = found.kept, found.cohort.label
    others = kept.drop(found.selected).head(max(MOST_BARS - len(found.selected), 5))
    shown = kept[kept.index.isin([*found.selected, *others.index])].rename(label)
    marked = list(map(label, found.selected))
    axes = plots.bars(shown, "Share of refits that keep it", marked=marked, width=4.5)
    axes.set_xlim(0, 1)
    percent_axis(axes.xaxis)
    return Picture(
        [axes],
        "How often each predictor is kept, when the LASSO is refitted to resampled patients. Blue "
        "ones are in the final model, and grey ones are the most often kept of the rest.",
        "Bars of the share of refits that keep each predictor.",
    )
