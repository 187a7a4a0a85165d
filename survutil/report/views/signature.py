"""A LASSO's path, and the predictors that it kept."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from survutil.evaluation.performance import Discrimination
from survutil.evaluation.signature import KeptRatios
from survutil.report import plots
from survutil.report.exhibits import Exhibit, Picture, Table
from survutil.report.names import spoken
from survutil.report.style import BLUE, GREY, dashed, panel
from survutil.report.views.forms import exhibits, recorded, sentences
from survutil.report.views.hazard_ratios import contrast_label
from survutil.report.views.scores import where
from survutil.report.wording import compared, count, counted, listed, number, rounded

MOST_NAMED = 6
PENALTY = "Penalty (log scale)"


@exhibits.register
def _exhibits(table: KeptRatios, caption: str) -> Iterator[Exhibit]:
    yield Picture(
        [_path(table), _likelihood(table)],
        "The LASSO's path, with the largest coefficients named, and the cross-validation that "
        "chose its penalty, which is dashed. The path ends where the fit has become clearly worse.",
        "Coefficients and the cross-validated log likelihood, against the penalty.",
    )
    if table.empty:
        return
    ratios = table["ratio"].apply(number)
    columns = {
        "Hazard ratio": ratios.mask(table["separated"], ratios + " †"),
        "Coefficient (log ratio)": table["log_ratio"].apply(number, digits=3),
    }
    if "competing" in table:
        columns["Ratio for the competing event"] = table["competing"].apply(number)
    if table["always"].any():
        columns["Penalised"] = table["always"].map({True: "no", False: "yes"})
    notes = [
        caption or f"The predictors that the LASSO kept, for {table.cohort.event_name}.",
        "Penalised ratios are shrunk towards 1. None has an interval, since the usual one would "
        "ignore the selection.",
    ]
    if table["separated"].any():
        notes.append("† Finite only by a weak prior.")
    frame = pd.DataFrame(columns).rename(lambda key: contrast_label(table, key))
    yield Table(frame.rename_axis("Predictor"), " ".join(notes))


@sentences.register
def _sentences(table: KeptRatios) -> Iterator[str]:
    yield kept_sentence(table)
    yield from signature_cautions(table)


def kept_sentence(table: KeptRatios) -> str:
    model = table.model
    always = [name for name in model.selected_ if name in model.always]
    candidates = len(table.cohort.predictors) - len(always) - len(model.strata)
    kept = len(model.selected_) - len(always)
    beside = f", beside {spoken(table.cohort, always)}" if always else ""
    return (
        f"The LASSO kept {count(kept) if kept else 'none'} of "
        f"{counted(candidates, 'penalised predictor')}{beside}."
    )


def signature_cautions(table: KeptRatios) -> Iterator[str]:
    """What a reader must know before relying on the model."""
    if table.empty:
        alike = " in a stratum" if table.model.strata else ""
        yield f"With no predictor, the model gave everyone{alike} the same risk."
    if separated := [contrast_label(table, key) for key in table.marked("separated")]:
        yield (
            f"An ordinary fit would have given a hazard ratio of zero or infinity for "
            f"{listed(separated)}, as it does where a group has no events. A weak prior kept "
            "such a ratio finite, and its size is very uncertain."
        )


def added_value(table: Discrimination) -> str:
    """The paired difference of the LASSO from the table's reference: its unpenalised predictors."""
    gain = table.estimates("gain")["lasso"]
    verdict = compared(gain, "clearly raised", "clearly lowered", "did not clearly change")
    return (
        f"Beside the unpenalised predictors, the others {verdict} the C-index "
        f"{where(table.scores)}: the paired difference was {number(gain, 3, null=0)}."
    )


@recorded.register
def _recorded(table: KeptRatios) -> dict[str, Any]:
    model = table.model
    entries = {"selected": model.selected_, "always": list(model.always), "coef": model.coef_}
    return entries | {"hr": table.get("ratio", {}), "penalty": model.path_.chosen}


def _path(table: KeptRatios) -> Axes:
    found = table.model.path_
    path = found.path.loc[:, found.path.any()]
    chosen = path.loc[found.chosen].abs()
    leading = chosen[chosen > 0].nlargest(MOST_NAMED).index
    named = path[leading].rename(columns=table.cohort.label)
    words = PENALTY, "Standardised coefficient", "Path"
    axes = plots.lines(named, *words) if len(leading) else panel(*words)
    for _, values in path.drop(columns=leading).items():
        axes.plot(values.index, values, c=GREY, lw=0.5, alpha=0.5, zorder=0)
    return _with_penalty(axes, path.index, found.chosen)


def _likelihood(table: KeptRatios) -> Axes:
    found = table.model.path_
    title = f"Best at a penalty of {rounded(found.chosen)}"
    axes = panel(PENALTY, "Held-out log likelihood", title)
    axes.plot(found.path.index, found.likelihood, "o-", c=BLUE, ms=3)
    return _with_penalty(axes, found.path.index, found.chosen)


def _with_penalty(axes: Axes, penalties: pd.Index, chosen: float) -> Axes:
    axes.set_xlim(penalties.min() / 1.05, penalties.max() * 1.05)
    plots.log_axis(axes)
    dashed(axes, x=chosen)
    return axes
