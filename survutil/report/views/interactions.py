"""A group's hazard ratio within subgroups."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd

from survutil.evaluation.groups import levels
from survutil.evaluation.interactions import SubgroupEffects
from survutil.report import plots, privacy
from survutil.report.asides import Aside
from survutil.report.exhibits import Exhibit, Picture, Table
from survutil.report.names import spoken
from survutil.report.views.counts import crossed_counts, hiding_note
from survutil.report.views.forms import exhibits, recorded, sentences
from survutil.report.views.hazard_ratios import PENALISED
from survutil.report.views.ratio_tables import ratio_text
from survutil.report.wording import listed, p_cell, p_value, rounded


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

    estimates = table.estimates("ratio")
    rows = [plots.ForestRow(label, texts[key], estimates[key]) for key, label in shown.items()]
    tests = listed(
        f"{p_value(test.p)} with {spoken(cohort, name)}" for name, test in table.tests.items()
    )
    against = f"{compared[0]} vs {reference}" if len(compared) == 1 else f"against {reference}"
    yield Picture(
        [plots.forest(rows, f"Hazard ratio, {against} (log scale)")],
        f"{what}, with 95% confidence intervals. For the interaction, {tests}.",
        "Forest plot of the ratios in the table before it.",
    )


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


def _shown(table: SubgroupEffects) -> dict[tuple[str, str, str], str]:
    """The words for each row, leaving out those whose subgroup or arm has very few patients."""
    cohort, shown = table.cohort, {}
    arms, bare = levels(cohort, table.group), cohort.select([])
    several = len({arm for _, _, arm in table.index}) > 1
    for name, subgroup, arm in table.index:
        rows = levels(cohort, name) == subgroup
        sizes = privacy.tally(bare.take(rows), arms[rows])[[0, arms.categories.get_loc(arm)]]
        if not privacy.is_small(sizes, cohort.min_cell).any():
            label = f"{cohort.label(name)}: {subgroup}"
            shown[name, subgroup, arm] = f"{label}, {arm}" if several else label
    return shown
