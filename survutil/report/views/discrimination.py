"""How well each model ranks patients."""

from collections.abc import Iterator
from typing import Any

from matplotlib.figure import Figure

from survutil.evaluation.comparison import Evaluation
from survutil.evaluation.intervals import Estimate
from survutil.evaluation.performance import Discrimination, suffix
from survutil.report import plots
from survutil.report.exhibits import Exhibit, Picture, Table
from survutil.report.style import figure_of, model_name, styled
from survutil.report.views.forms import exhibits, recorded, sentences
from survutil.report.views.scores import (
    METRIC_NAMES,
    by_model,
    column,
    left_out,
    measure,
    names,
    too_few,
    under_models,
    when,
    where,
)
from survutil.report.wording import listed, number


@styled
def plot_discrimination(scores: Evaluation) -> Figure:
    """Each model's Harrell's C, or its AUC for a yes/no outcome, with its 95% interval.

    >>> su.plot_discrimination(scores).axes[0].get_xlabel()
    "Harrell's C"
    """
    estimates = {model: scores.estimate(model, scores.metric) for model in scores.models}
    return figure_of(plots.model_intervals(estimates, METRIC_NAMES[scores.metric], "Each model"))


@exhibits.register
def _exhibits(table: Discrimination, caption: str) -> Iterator[Exhibit]:
    scores, metric = table.scores, METRIC_NAMES[table.scores.metric]
    columns = {
        words: column(table.estimates(name), null=None if name == "average_precision" else 0.5)
        for name, words in _headings(scores).items()
    }
    lead = caption or f"Discrimination {where(scores)}, with 95% confidence intervals."
    notes = left_out(scores, scores.horizons), too_few(scores, scores.horizons)
    yield Table(by_model(columns), " ".join(filter(None, [lead, "Higher is better.", *notes])))

    panels: list[Any] = [plot_discrimination(scores)]
    lead = f"{metric} {where(scores)}."
    if gains := _gains(table):
        lead += (
            " Differences are paired: both models are scored on the same patients. The dashed "
            "line marks no difference."
        )
        against = f"Against {model_name(table.reference)}"
        panels.append(plots.model_intervals(gains, f"Difference in {metric}", against, null=0))
    yield Picture(panels, lead, f"Dots and 95% intervals of {metric}, one row a model.")


@sentences.register
def _sentences(table: Discrimination) -> Iterator[str]:
    metric, reference = table.scores.metric, model_name(table.reference)
    main = {model: number(each, 3, null=0.5) for model, each in table.estimates(metric).items()}
    word, best, place = measure(table.scores), model_name(table.best), where(table.scores)
    if len(table) == 1:
        yield f"The {word} of {best} {place} was {main[table.best]}."
    elif table.best == table.reference:
        yield f"{best} had the highest {word} {place}, {main[table.best]}."
    else:
        yield (
            f"{best} had the highest {word} {place}, {main[table.best]}, against "
            f"{main[table.reference]} for {reference}."
        )
    if len(table) > 1:
        better, worse = names(table.marked("better")), names(table.marked("worse"))
        rest = f", and {_were(worse)} clearly worse" if worse else ""
        yield (
            f"By paired differences, {_were(better or ['no model'])} "
            f"clearly better than {reference}{rest}."
        )
    for model, reason in table.scores.failed.items():
        yield f"{model_name(model)} was left out, because it failed in at least one fold. {reason}"
    if table.unscored:
        yield f"Up to {table.unscored} resamples had too few events for a score, and were left out."


@recorded.register
def _recorded(table: Discrimination) -> dict[str, Any]:
    scores = table.scores
    entries = {
        "folds": len(scores.folds),
        "metric": scores.metric,
        "reference": table.reference,
        "names": {model: model_name(model) for model in table.index},
        "at": suffix(scores.horizons[-1]),
        "when": when(scores),
        "unscored": table.unscored,
        "compared": len(table) - 1,
        "best": table.best,
        "better": names(table.marked("better")),
        "worse": names(table.marked("worse")),
    }
    for name in _headings(scores):
        entries |= under_models(name, table.estimates(name))
    return entries | under_models("gain", _gains(table))


def _headings(scores: Evaluation) -> dict[str, str]:
    if scores.metric == "auc":
        return {"auc": "AUC", "average_precision": "Average precision"}
    aucs = {f"auc{suffix(horizon)}": f"AUC{when(scores, horizon)}" for horizon in scores.horizons}
    return {"harrell_c": "Harrell's C", "uno_c": f"Uno's C{when(scores)}", **aucs}


def _gains(table: Discrimination) -> dict[str, Estimate]:
    return {
        model: gain for model, gain in table.estimates("gain").items() if model != table.reference
    }


def _were(models: list[str]) -> str:
    return f"{listed(models)} {'was' if len(models) == 1 else 'were'}"
