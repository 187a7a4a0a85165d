"""How often the report's own statements are wrong."""

from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from survutil.evaluation.error_rates import LEAST_COVERAGE, MOST_FALSE_ALARMS, ErrorRates
from survutil.report.exhibits import Exhibit, Table
from survutil.report.views.forms import exhibits, recorded, sentences
from survutil.report.wording import counted, listed, number, percent

SCENARIOS = {
    "clean": "Clean",
    "gaps": "Gaps",
    "registry": "Registry",
    "late_centre": "Late centre",
    "two_rows": "Two rows",
    "rare_flag": "Rare flag",
    "competing": "Competing",
    "noise": "Noise",
    "all": "All",
}
STATEMENTS = {
    "ratio_at_issue": "The awkward hazard ratio",
    "other_ratios": "Other hazard ratios",
    "observed": "Observed risk",
    "harrell_c": "Harrell's C",
    "gain": "Difference in C",
    "uno_c": "Uno's C",
    "auc": "AUC",
    "brier": "Brier score",
    "brier_gain": "Gain in Brier score",
    "slope": "Calibration slope",
    "observed_over_expected": "Observed / expected",
    "subgroup_c": "C in a subgroup",
    "subgroup_ratio": "Observed / expected in a subgroup",
    "drifting": "An effect changes with time",
    "bent": "A straight line fits poorly",
    "either_assumption": "Either assumption is in doubt",
    "deciding_value": "One value decides the fit",
    "too_extreme": "Too extreme",
    "too_timid": "Too close to the average",
    "too_high": "Too high overall",
    "too_low": "Too low overall",
    "too_extreme_validated": "Too extreme, in validation",
    "too_timid_validated": "Too close to the average, in validation",
    "too_high_validated": "Too high overall, in validation",
    "too_low_validated": "Too low overall, in validation",
    "better": "Clearly better than Cox",
    "beat_null": "Beats the same risk for everyone",
    "useful": "Beats both blanket rules",
}
# With fewer cohorts than this, chance alone decides which side of its target a scenario falls.
FEWEST_TO_JUDGE = 100


def tables(rates: ErrorRates) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each table with its caption. The scenarios are pooled if they have too few cohorts."""
    lead = f"Simulated data, {counted(rates.cohorts, 'cohort')} a scenario."
    widths = "their width over what the actual spread calls for"
    coverage, alarms = _cells(rates.coverage, _share), _cells(rates.false_alarms, _share)
    width = _cells(rates.width, number)
    if rates.cohorts < FEWEST_TO_JUDGE:
        both = pd.DataFrame({"Covered": coverage["All"], "Width": width["All"]})
        yield f"{lead} How often 95% intervals held the truth, and {widths}.", both
        alarms = alarms[["All"]].set_axis(["False alarms"], axis="columns")
    else:
        yield f"{lead} How often 95% intervals held the truth.", coverage
        yield f"{lead} The same intervals: {widths}.", width
    alarms["When deserved"] = _cells(rates.deserved.to_frame(), _share)["All"]
    caption = "How often each statement was made falsely, and how often when it was deserved."
    yield f"{lead} {caption}", alarms.fillna("–")


@exhibits.register
def _exhibits(rates: ErrorRates, caption: str) -> Iterator[Exhibit]:
    for words, frame in tables(rates):
        yield Table(frame, f"{caption} {words}".strip())


@sentences.register
def _sentences(rates: ErrorRates) -> Iterator[str]:
    yield (
        f"The targets are {percent(LEAST_COVERAGE)} coverage, and at most "
        f"{percent(MOST_FALSE_ALARMS)} false alarms, in every scenario."
    )
    if rates.cohorts < FEWEST_TO_JUDGE:
        yield (
            f"With {counted(rates.cohorts, 'cohort')} a scenario, only a gross fault would show, "
            "and so the scenarios are pooled."
        )
    elif rates.misses:
        misses = (
            f"{STATEMENTS[what]} ({SCENARIOS[scenario].lower()}, {_share(rate)})"
            for what, scenario, rate in rates.misses
        )
        yield f"These miss them: {listed(misses)}."
    else:
        yield "Every one is met."


@recorded.register
def _recorded(rates: ErrorRates) -> dict[str, Any]:
    return {
        "cohorts": rates.cohorts,
        "coverage": rates.coverage["all"],
        "width": rates.width["all"],
        "false_alarms": rates.false_alarms["all"],
        "deserved": rates.deserved,
    }


def _share(rate: float) -> str:
    return percent(rate, 1)


def _cells(table: pd.DataFrame, write: Callable[[float], str]) -> pd.DataFrame:
    rows, columns = (
        [name for name in order if name in present]
        for order, present in ((STATEMENTS, table.index), (SCENARIOS, table.columns))
    )
    cells = table.loc[rows, columns].map(write, na_action="ignore").astype(object).fillna("–")
    return cells.rename(index=STATEMENTS, columns=SCENARIOS).rename_axis("Statement")
