"""One model within subgroups, and within groups of its own predicted risk."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from survutil.data.cohort import Cohort
from survutil.evaluation.performance import Subgroups
from survutil.evaluation.risk_groups import RiskGroups
from survutil.report import privacy
from survutil.report.curves import survival_curves
from survutil.report.exhibits import Exhibit, Picture, Table
from survutil.report.names import subgroup_words
from survutil.report.style import model_name
from survutil.report.views.forms import exhibits, recorded, sentences
from survutil.report.views.scores import METRIC_NAMES, among, measure, when, where
from survutil.report.wording import count, listed, number, percent


@exhibits.register
def _subgroup_exhibits(table: Subgroups, caption: str) -> Iterator[Exhibit]:
    if _scored(table).empty:
        return
    scores = table.scores
    columns = {
        _counted(scores.cohort): _subgroup_sizes(table),
        METRIC_NAMES[scores.metric]: {
            label: number(each, null=0.5) for label, each in table.estimates("score").items()
        },
    }
    if has_risks := table.model in scores.with_risks:
        columns[f"Observed / expected{when(scores)}"] = _ratios(table)
    if table["unscored"].any():
        columns["Resamples unscored"] = table["unscored"]
    usual = (
        f"Performance of {model_name(table.model)} within subgroups that had at least ten events, "
        f"{where(scores)}, with 95% confidence intervals."
    )
    if has_risks and ((table["judged"] > 0) & (table["judged"] < table["patients"])).any():
        usual += " Observed over expected is for those who could be followed that long."
    yield Table(pd.DataFrame(columns).rename_axis("Subgroup"), caption or usual, digits=2)


@sentences.register
def _subgroup_sentences(table: Subgroups) -> Iterator[str]:
    scored, estimates = _scored(table), table.estimates("score")
    if len(scored) < 2:
        yield "Too few subgroups had enough events to be compared."
        return
    low, high = (
        f"{subgroup_words(table.scores.cohort, each)}, at {number(estimates[each])}"
        for each in (scored.idxmin(), scored.idxmax())
    )
    scores, model = table.scores, model_name(table.model)
    yield (
        f"Within subgroups {where(scores)}, the {measure(scores)} of {model} was lowest {low}, "
        f"and highest {high}."
    )
    short = [subgroup_words(scores.cohort, each) for each in table.index[table["judged"] == 0]]
    if short and table.model in scores.with_risks:
        yield f"Follow-up was too short to check the risks{when(scores)} {listed(short)}."


@recorded.register
def _subgroups_recorded(table: Subgroups) -> dict[str, Any]:
    scored = _scored(table)
    entries = {
        "subgroup": table.estimates("score"),
        "subgroup_ratio": table.estimates("observed_over_expected"),
        "subgroups": len(scored),
        "subgroup_model": model_name(table.model),
    }
    if len(scored):
        entries |= {"lowest_subgroup": scored.idxmin(), "highest_subgroup": scored.idxmax()}
    return entries


@exhibits.register
def _risk_group_exhibits(table: RiskGroups, caption: str) -> Iterator[Exhibit]:
    cohort = table.scores.cohort
    yield Picture(
        survival_curves(cohort, table.groups),
        caption or "The outcome in each third of predicted risk, with 95% bands.",
        "Curves for the low, middle and high risk groups.",
    )
    setting = f"{when(table.scores)}{among(table.scores)}, {where(table.scores)}"
    yield Table(
        _risk_group_table(table),
        f"Predicted and observed risk{setting}, for each third of predicted risk.",
    )


@sentences.register
def _risk_group_sentences(table: RiskGroups) -> Iterator[str]:
    observed = _risk_group_table(table).iloc[:, -1]
    risks = [
        f"{risk} in the {str(name).lower()} third"
        for name, risk in observed[observed != privacy.HIDDEN].items()
    ]
    if risks:
        yield f"The observed risk{when(table.scores)}{among(table.scores)} was {listed(risks)}."


def _risk_group_table(table: RiskGroups) -> pd.DataFrame:
    columns = {
        _counted(table.scores.cohort): table["patients"].map(count),
        "Predicted": table["predicted"].apply(percent, digits=1),
        "Observed (95% interval)": pd.Series(table.estimates("observed")).apply(percent, digits=1),
    }
    return _without_small_counts(pd.DataFrame(columns), table).rename_axis("Risk group")


def _ratios(table: Subgroups) -> dict[str, str]:
    return {
        label: number(ratio, null=1) if table.loc[label, "judged"] else "follow-up too short"
        for label, ratio in table.estimates("observed_over_expected").items()
    }


def _scored(table: Subgroups) -> pd.Series:
    return table.get("score", pd.Series()).dropna()


def _counted(cohort: Cohort) -> str:
    return cohort.row_noun.capitalize()


def _subgroup_sizes(table: Subgroups) -> pd.Series:
    """Hidden wherever the baseline table hides them."""
    cohort = table.scores.cohort
    names = [*cohort.X, *([] if cohort.extra is None else cohort.extra)]
    hidden = [
        f"{cohort.label(name)}: {level}"
        for name in names
        if table.index.str.startswith(f"{cohort.label(name)}: ").any()
        for level in privacy.hidden_levels(cohort, name)
    ]
    return table["patients"].map(count).mask(table.index.isin(hidden), privacy.HIDDEN)


def _without_small_counts(frame: pd.DataFrame, table: RiskGroups) -> pd.DataFrame:
    """The first column holds sizes and the last observed risks, which times a size are events."""
    cohort, groups = table.scores.cohort.select([]), table.groups
    cases = cohort.y["event"] & (cohort.y["time"] <= table.scores.horizons[-1])
    patients, events = (
        privacy.tally(cohort, groups),
        privacy.tally(cohort.take(cases), groups[cases]),
    )
    for column, counts in {frame.columns[0]: patients, frame.columns[-1]: events}.items():
        hidden = groups.categories[privacy.hidden(counts, cohort.min_cell)[:-1]]
        frame[column] = frame[column].mask(frame.index.isin(hidden), privacy.HIDDEN)
    return frame.drop(groups.categories[privacy.is_small(patients[:-1], cohort.min_cell)])
