"""A Cox model's hazard ratios."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from survutil.evaluation.hazard_ratios import Contrast, CoxStatistics, HazardRatios
from survutil.evaluation.intervals import Estimate
from survutil.report import plots
from survutil.report.exhibits import Exhibit, Table
from survutil.report.style import figure_of, styled
from survutil.report.views.forms import exhibits, recorded, sentences
from survutil.report.wording import count, listed, number, p_cell, rounded


@styled
def plot_hazard_ratios(ratios: HazardRatios) -> Figure:
    """A forest plot of the table from `hazard_ratios`, on a log scale.

    >>> ratios = su.hazard_ratios(su.Cox().fit(rossi.X, rossi.y), rossi)
    >>> len(su.plot_hazard_ratios(ratios).axes[0].get_yticks())
    7
    """
    x = "Hazard ratio (log scale)"
    return figure_of(plots.intervals(labelled_ratios(ratios), x, null=1, log=True, width=4.5))


def labelled_ratios(ratios: HazardRatios) -> dict[str, Estimate]:
    """Each ratio under the words that say what it compares."""
    return {_label(ratios, key): ratio for key, ratio in ratios.estimates("ratio").items()}


@exhibits.register
def _exhibits(ratios: HazardRatios, caption: str) -> Iterator[Exhibit]:
    columns = {
        "Hazard ratio (95% interval)": pd.Series(ratios.estimates("ratio")),
        "Log ratio": ratios["log_ratio"].apply(number, digits=3),
        "Standard error": ratios["se"].apply(number, digits=3),
        "p": ratios["p"].map(p_cell),
    }
    frame = pd.DataFrame(columns).rename(lambda key: _label(ratios, key)).rename_axis("Predictor")
    lead = caption or "Hazard ratios, each adjusted for the others."
    yield Table(frame, f"{lead} The fit has {count(ratios.fit.n)} rows.", digits=2)


@sentences.register
def _sentences(ratios: HazardRatios) -> Iterator[str]:
    hazard = f"hazard of {ratios.cohort.event_name}" if ratios.cohort else "hazard"
    raising, lowering = (_causes(ratios, ratios.marked(way)) for way in ("raises", "lowers"))
    if raising:
        yield f"The {hazard} is clearly higher {listed(raising)}."
    if lowering:
        yield f"{'It' if raising else f'The {hazard}'} is clearly lower {listed(lowering)}."
    if not raising and not lowering and ratios["se"].notna().any():
        yield "Every interval includes 1."
    if unknown := _not_estimable(ratios):
        yield (
            f"There is no estimate for {listed(unknown)}, because such a group has no events or "
            "no complete cases. No penalty was applied."
        )


@recorded.register
def _recorded(ratios: HazardRatios) -> dict[str, Any]:
    clear = {
        way: [_label(ratios, key) for key in ratios.marked(way)] for way in ("raises", "lowers")
    }
    own = {"hr": ratios.estimates("ratio"), **clear, "not_estimable": _not_estimable(ratios)}
    return recorded(ratios.fit) | own


@recorded.register
def _statistics_recorded(fit: CoxStatistics) -> dict[str, Any]:
    names = ("n", "events", "coef", "se", "z", "p", "test", "concordance", "concordance_se")
    return {name: getattr(fit, name) for name in names}


def _not_estimable(ratios: HazardRatios) -> list[str]:
    return [_label(ratios, key) for key in ratios.index[ratios["se"].isna()]]


def _name(ratios: HazardRatios, predictor: str) -> str:
    return ratios.cohort.label(predictor) if ratios.cohort else predictor


def _label(ratios: HazardRatios, key: str) -> str:
    predictor, kind, _, value, versus = ratios.contrasts[key]
    name = _name(ratios, predictor)
    if kind == "levels":
        return f"{name}: {value} vs {versus}"
    if kind == "spline":
        return f"{name}, spline: {rounded(value)} vs {rounded(versus)}"
    if kind == "doubling":
        return f"{name} + 1, per doubling" if value else f"{name}, per doubling"
    return name if value == 1 else f"{name}, per {value:g}"


def _causes(ratios: HazardRatios, keys: list[str]) -> list[str]:
    """Phrases for some rows: the numbers together, and then each category with its levels."""
    contrasts: list[Contrast] = [ratios.contrasts[key] for key in keys]
    rising, flags, phrases = [], [], []
    for predictor in dict.fromkeys(each.predictor for each in contrasts):
        own, name = (
            [each for each in contrasts if each.predictor == predictor],
            _name(ratios, predictor),
        )
        if own[0].kind == "levels":
            values = listed([each.value for each in own], "or")
            phrases.append(f"where {name} is {values} rather than {own[0].versus}")
        elif own[0].kind == "spline":
            phrases.append(
                f"where {name} is {rounded(own[0].value)} rather than {rounded(own[0].versus)}"
            )
        elif ratios.cohort and set(ratios.cohort.X.get(predictor, pd.Series()).dropna()) == {0, 1}:
            flags.append(name)
        else:
            rising.append(name)
    if flags:
        phrases.insert(0, f"with {listed(flags)}")
    if rising:
        phrases.insert(0, f"at higher values of {listed(rising)}")
    return phrases
