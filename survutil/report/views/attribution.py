"""Pictures of Shapley values."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from survutil.data.cohort import Cohort
from survutil.evaluation.explain import Attribution
from survutil.evaluation.groups import FEW_VALUES, levels
from survutil.report import plots
from survutil.report.exhibits import Exhibit, Picture
from survutil.report.names import spoken
from survutil.report.style import BLUE, RED, dashed
from survutil.report.views.forms import exhibits, recorded, sentences
from survutil.report.wording import count, rounded

MOST_BARS, MOST_EFFECTS = 15, 3


@exhibits.register
def _exhibits(attribution: Attribution, caption: str) -> Iterator[Exhibit]:
    """A single row must be a made-up profile, since its values are drawn."""
    lead, cohort = caption or "Shapley contributions.", attribution.cohort
    if len(attribution.X) == 1:
        alt = "Bar chart of each variable's contribution to one prediction."
        yield Picture([_profile(attribution)], lead, alt)
        return
    leading = attribution.importance().rename(cohort.label).head(MOST_BARS)
    effects = [_effect(attribution, name, cohort) for name in attribution.used[:MOST_EFFECTS]]
    yield Picture(
        [plots.bars(leading, "Mean size of contribution", "Importance"), *effects],
        f"{lead} Over {count(len(attribution.X))} patients: their mean size, and their mean at "
        "each value of the leading predictors. They describe the model, not causes.",
        f"Bar chart of Shapley contributions; the largest belongs to {_ranked(attribution)[0]}.",
    )


@sentences.register
def _sentences(attribution: Attribution) -> Iterator[str]:
    leading = _ranked(attribution)[:MOST_EFFECTS]
    order = ", in that order" if len(leading) > 1 else ""
    yield f"The predictions depended most on {spoken(attribution.cohort, leading)}{order}."


@recorded.register
def _recorded(attribution: Attribution) -> dict[str, Any]:
    importance, ranked = attribution.importance(), _ranked(attribution)
    return {"importance": importance, "ranked": ranked, "rows": len(attribution.X)}


def _ranked(attribution: Attribution) -> list[str]:
    return [attribution.cohort.label(name) for name in attribution.used] or ["no predictor"]


def _profile(attribution: Attribution) -> Axes:
    values = attribution.frame().iloc[0]
    values.index = [
        f"{attribution.cohort.label(name)} = {each if isinstance(each, str) else rounded(each)}"
        for name, each in attribution.X.iloc[0].items()
    ]
    return _signed(values, "Contribution", "One made-up patient")


def _effect(attribution: Attribution, name: str, cohort: Cohort) -> Axes:
    column, values = attribution.X[name].reset_index(drop=True), attribution.frame()[name]
    if column.dtype == "category" or cohort.X[name].nunique() <= FEW_VALUES:
        column = pd.Series(levels(cohort, name, column))
    else:
        edges = np.unique([float(f"{edge:.3g}") for edge in column.quantile([0.25, 0.5, 0.75])])
        bounds = [rounded(edge) for edge in edges]
        names = [
            f"up to {bounds[0]}",
            *map("over {}, to {}".format, bounds, bounds[1:]),
            f"over {bounds[-1]}",
        ]
        column = pd.cut(column, [-np.inf, *edges, np.inf], labels=names)
    groups = values.groupby(column, observed=True)
    means = groups.mean()[groups.size() >= cohort.min_cell]
    return _signed(means, "Mean contribution", cohort.label(name))


def _signed(values: pd.Series, x: str, title: str) -> Axes:
    axes = plots.bars(values, x, title)
    for bar, value in zip(axes.patches, values, strict=True):
        bar.set_facecolor(RED if value > 0 else BLUE)
    dashed(axes, x=0)
    return axes
