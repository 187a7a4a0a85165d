"""Our answers beside independent ones. A disagreement stops the chapter."""

from typing import Any

import numpy as np
import pandas as pd

from survutil.report.display import show
from survutil.report.results import Results
from survutil.report.wording import number, percent

CHANCE_MARGIN = 4


class DisagreementError(AssertionError):
    """A statistic is further from its independent answer than the tolerance allows."""


class Checks:
    """Collects comparisons, records them under `checks`, and shows them a table at a time."""

    def __init__(self, results: Results) -> None:
        self.results, self.made = results, 0
        self.rows: dict[str, dict[str, Any]] = {}

    def agree(
        self, key: str, what: str, against: str, ours: Any, theirs: Any, tolerance: float = 1e-6
    ) -> None:
        """Every element must lie within `tolerance` of its counterpart."""
        ours, theirs = (np.ravel(np.asarray(each, float)) for each in (ours, theirs))
        gaps = np.abs(ours - theirs) if ours.shape == theirs.shape else np.array([np.nan])
        if not gaps.max() <= tolerance:
            raise DisagreementError(f"{what}: we get {ours}, and {against} gives {theirs}.")
        # Rounding error differs between machines, so it is recorded as no gap at all.
        gap = float(f"{gaps.max():.1e}") if gaps.max() >= 1e-6 else 0.0
        self._record(key, gap)
        shown = np.argmax(theirs != 0)
        self.rows[what] = {
            "Against": against,
            "Ours": number(float(ours[shown]), 5),
            "Theirs": number(float(theirs[shown]), 5),
            "Largest gap": f"{gap:.1e}" if gap else f"<{min(tolerance, 1e-6):.0e}",
            "Allowed": f"{tolerance:.0e}",
        }

    def covers(self, key: str, what: str, hits: Any, nominal: float = 0.95) -> None:
        """Intervals may cover more often than they claim, but not less, beyond chance."""
        share = float(np.mean(hits))
        least = nominal - CHANCE_MARGIN * np.sqrt(nominal * (1 - nominal) / len(hits))
        if share < least:
            raise DisagreementError(f"{what} covered the truth in only {share:.1%} of runs.")
        self._record(f"coverage.{key}", share)
        self.rows[what] = {
            "Simulations": len(hits),
            "Claimed": percent(nominal),
            "Covered": percent(share, 1),
            "Least allowed": percent(least, 1),
        }

    def show(self, caption: str) -> None:
        show(pd.DataFrame.from_dict(self.rows, "index").rename_axis("Statistic"), caption=caption)
        self.rows = {}

    def _record(self, key: str, value: float) -> None:
        self.made += 1
        self.results["checks"] = {key: value, "count": self.made}
