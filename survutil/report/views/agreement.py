"""Our answers beside independent ones."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from survutil.evaluation.agreement import ROUNDING_ERROR, Agreement, Checks, Coverage
from survutil.report.exhibits import Exhibit, Table
from survutil.report.views.forms import exhibits, recorded
from survutil.report.wording import number, percent, scientific


@exhibits.register
def _exhibits(checks: Checks, caption: str) -> Iterator[Exhibit]:
    names = pd.Index([check.what for check in checks.values()], name="Statistic")
    yield Table(pd.DataFrame(map(_row, checks.values()), names), caption)


@recorded.register
def _recorded(checks: Checks) -> dict[str, float]:
    """A check's own key holds its gap or its coverage, with both sides beneath it."""
    values: dict[str, float] = {}
    for key, check in checks.items():
        if isinstance(check, Coverage):
            name, value = f"coverage.{key}", check.covered
            ours, theirs = check.covered, check.claimed
        else:
            name, value = key, check.gap
            ours, theirs = check.ours, check.theirs
        values |= {name: value, f"{name}.ours": ours, f"{name}.theirs": theirs}
    return values


def _row(check: Agreement | Coverage) -> dict[str, Any]:
    if isinstance(check, Coverage):
        return {
            "Simulations": check.simulations,
            "Claimed": percent(check.claimed),
            "Covered": percent(check.covered, 1),
            "Least allowed": percent(check.least, 1),
        }
    unseen = min(check.tolerance, ROUNDING_ERROR)
    return {
        "Against": check.against,
        "Ours": number(check.ours, 5),
        "Theirs": number(check.theirs, 5),
        "Largest gap": scientific(check.gap, 1) if check.gap else f"<{scientific(unseen, 0)}",
        "Allowed": scientific(check.tolerance, 0),
    }
