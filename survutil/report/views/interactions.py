"""A group's hazard ratio within subgroups."""

from collections.abc import Iterator, Mapping
from functools import partial
from math import nan
from typing import Any

import pandas as pd

from survutil.evaluation.groups import levels
from survutil.evaluation.interactions import SubgroupEffects
from survutil.evaluation.intervals import Estimate
from survutil.report import plots, privacy
from survutil.report.asides import Aside
from survutil.report.exhibits import Exhibit, Picture, Table
from survutil.report.names import spoken
from survutil.report.views.counts import crossed_counts, hiding_note, level_counts
from survutil.report.views.forms import exhibits, recorded, sentences
from survutil.report.views.hazard_ratios import PENALISED
from survutil.report.views.ratio_tables import ratio_text
from survutil.report.wording import listed, p_cell, p_value, rounded

Cell = tuple[str, str, str]


@exhibits.register
def _exhibits(table: SubgroupEffects, caption: str) -> Iterator[Exhibit]:
    cohort, shown = table.cohort, _shown(table)
    arms = levels(cohort, table.group).remove_unused_categories()
    reference, *compared = arms.categories
    texts = {key: ratio_text(table, "ratio", key) for key in shown}
    blocks = []
    for name, test in table.tests.items():
        block = crossed_counts(cohort, levels(cohort, name).remove_unused_categories(), arms)
        block = block.add_suffix(": events / patients")
        for arm in compared:
            ratios = [texts.get((name, each, arm), privacy.HIDDEN) for each in block.index]
            block[f"{arm} vs {reference}"] = ratios
        block["Interaction p"] = [p_cell(test.p), *[""] * (len(block) - 1)]
        blocks.append(block.add_prefix(f"{cohort.label(name)}: ", axis="index"))
    frame = pd.concat(blocks).rename_axis("Subgroup")
    kind = "cause-specific hazard" if cohort.y["competing"].any() else "hazard"
    what = f"Adjusted {kind} ratios for {spoken(cohort, table.group)} within subgroups"
    notes = f"{caption or f'{what}.'} In brackets are 95% confidence intervals."
    if table["ratio.separated"].any():
        notes += f" {PENALISED}"
    yield Table(frame, notes + hiding_note(frame, cohort.min_cell))

    tests = listed(
        f"{p_value(test.p)} with {spoken(cohort, name)}" for name, test in table.tests.items()
    )
    rows = [row for arm in compared for row in _forest_rows(table, arms, arm, texts)]
    notes = f"{what}, with 95% confidence intervals. For the interaction, {tests}."
    if any(row.text.endswith("†") for row in rows):
        notes += f" {PENALISED}"
    yield Picture(
        [plots.forest(rows, "Hazard ratio (log scale)")],
        notes + hiding_note(frame, cohort.min_cell),
        "Forest plot of the ratios in the table before it.",
    )


def _forest_rows(
    table: SubgroupEffects, arms: pd.Categorical, arm: str, texts: Mapping[Cell, str]
) -> Iterator[plots.ForestRow]:
    """One comparison: its heading, all the patients, and then each column's subgroups."""
    cohort, reference, estimates = table.cohort, arms.categories[0], table.estimates("ratio")

    def counts(by_arm: Mapping[str, str]) -> str:
        pair = by_arm[arm], by_arm[reference]
        hides = any(privacy.HIDDEN in each for each in pair)
        return privacy.HIDDEN if hides else " vs ".join(each.replace(" ", "") for each in pair)

    title = f"{arm} vs {reference}"
    yield plots.ForestRow(title, "Hazard ratio", counts="Events/patients", heading="bold")
    if arm in table.overall.index:
        totals = level_counts(cohort, arms).iloc[:-1]
        text, ratio = ratio_text(table.overall, "ratio", arm), table.overall.estimates("ratio")[arm]
        everyone = counts((totals["Events"] + "/" + totals["Patients"]).to_dict())
        yield plots.ForestRow("All patients", text, ratio, counts=everyone)
    for name in table.tests:
        yield plots.ForestRow(cohort.label(name), "", heading="italic")
        crossed = crossed_counts(cohort, levels(cohort, name).remove_unused_categories(), arms)
        for subgroup, by_arm in crossed.to_dict("index").items():
            key = name, subgroup, arm
            ratio = estimates[key] if key in texts else Estimate(nan, nan, nan)
            text = texts.get(key, privacy.HIDDEN)
            yield plots.ForestRow(subgroup, text, ratio, counts=counts(by_arm))


@sentences.register
def _sentences(table: SubgroupEffects) -> Iterator[str]:
    label = partial(spoken, table.cohort)
    ratio = f"hazard ratio for {label(table.group)}"
    tested = [label(name) for name, test in table.tests.items() if test.df]
    if differing := [label(name) for name in table.differing]:
        yield f"There was evidence that the {ratio} varied with {listed(differing)}."
    elif tested:
        yield f"The {ratio} did not clearly vary with {listed(tested, 'or')}."
    if untested := [label(name) for name, test in table.tests.items() if not test.df]:
        yield f"There was no test for {listed(untested)}: fewer than two subgroups had a ratio."
    if len(table.tests) > 1:
        yield Aside(
            f"As there are several tests, only a p-value under {rounded(table.level)} counts."
        )


@recorded.register
def _recorded(table: SubgroupEffects) -> dict[str, Any]:
    ratios = table.estimates("ratio")
    return {
        "hr": {".".join(key): ratios[key] for key in _shown(table)},
        "interaction": table.tests,
        "differing": [table.cohort.label(name) for name in table.differing],
    }


def _shown(table: SubgroupEffects) -> list[Cell]:
    """The rows, but for those whose subgroup or arm has very few patients."""
    cohort, shown = table.cohort, []
    arms, bare = levels(cohort, table.group), cohort.select([])
    for name, subgroup, arm in table.index:
        rows = levels(cohort, name) == subgroup
        sizes = privacy.tally(bare.take(rows), arms[rows])[[0, arms.categories.get_loc(arm)]]
        if not privacy.is_small(sizes, cohort.min_cell).any():
            shown.append((name, subgroup, arm))
    return shown
