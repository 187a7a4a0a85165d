"""The one place where a chapter records a value. Its results file is made from here."""

import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import yaml
from IPython import get_ipython
from IPython.display import display

from survutil.data.cohort import Cohort
from survutil.evaluation.intervals import Estimate
from survutil.folders import find_book
from survutil.report import privacy
from survutil.report.cells import Skipper, tag_left_out
from survutil.report.channel import MEDIA_TYPE
from survutil.report.claims import Claim, Measured, false_alarms, grade
from survutil.report.conclusions import Conclusion, judged
from survutil.report.display import PAGE
from survutil.report.entries import entries, plain
from survutil.report.methods import describe
from survutil.report.verdicts import NOTEBOOK_STYLE, verdict_tables

DATA_WORDS = {"paper": "the paper's data", "stand-in": "real data"}


class Results:
    """Values under flat dotted keys, and what was measured for each claim and conclusion.

    A chapter writes to it and reads nothing back. Its last cell calls `publish`.

    Args:
        chapter: The notebook's name, which also names its file in `book/claims/`, if it has one.
        settings: The chapter's parameters: pass `globals()` right after the parameters cell.

    Example:
        >>> results = su.Results("example", {"seed": 0})
        >>> results["ratio"] = su.Estimate(1.5, 1.1, 2.0)
        >>> results["median"] = pd.Series({"women": 426.0, "men": np.nan})
        >>> list(results.values)
        ['ratio', 'ratio.low', 'ratio.high', 'median.women', 'median.men']
    """

    def __init__(self, chapter: str, settings: Mapping[str, Any]) -> None:
        book = find_book()
        file = book / "book" / "claims" / f"{chapter}.yml"
        paper = yaml.safe_load(file.read_text(encoding="utf-8")) if file.exists() else {}
        self.claims = {
            entry["id"]: Claim(**{k: v for k, v in (group | entry).items() if k != "claims"})
            for group in paper.get("groups", [])
            for entry in group["claims"]
        }
        self.conclusions = {each["id"]: Conclusion(**each) for each in paper.get("conclusions", [])}
        self.settings = dict(settings)
        self.data: list[dict[str, Any]] = []
        self.values: dict[str, Any] = {}
        self.files: dict[str, Any] = {}
        self._measured: dict[str, Measured] = {}
        self._evidence: dict[str, tuple[Estimate, ...]] = {}
        self["paper.reports"] = paper.get("reports", {})
        self._skipper = Skipper(book / "notebooks" / f"{chapter}.py")
        if shell := get_ipython():
            self._skipper.install(shell)

    def __setitem__(self, key: str, value: Any) -> None:
        """Record a value. Mappings, Series and named tuples spread out under `key`; an
        `Estimate` becomes `key`, `key.low` and `key.high`."""
        self.values |= entries(key, value)
        describe(value, key)

    def leave_out(self, tag: str) -> None:
        """Skip the code cells with this tag from now on, and keep all its cells off the page."""
        self._skipper.left_out.add(tag)

    def use(self, cohort: Cohort, name: str = "") -> None:
        """Record a cohort's source and size. The main cohort comes first and has no `name`.

        It leaves out the cells tagged `paper-data` on a user's file, and `own-data` otherwise.
        If the main cohort is simulated, every caption from then on says so.
        """
        if not name:
            self.leave_out(tag_left_out(own_data=cohort.source.kind == "user"))
            PAGE.simulated = cohort.source.kind == "simulated"
            describe(cohort)
        source = asdict(cohort.source) | {"rows": privacy.source_rows(cohort)}
        if source not in self.data:
            self.data.append(source)
        gaps_shown = privacy.complete_size(cohort) is not None
        facts = {
            "n": cohort.n,
            "events": cohort.events,
            "event_name": cohort.event_name,
            "time_unit": cohort.time_unit,
            "predictors": [cohort.label(column) for column in cohort.predictors],
            "competing": bool(cohort.y["competing"].any()),
            "incomplete": cohort.X.isna().any(axis=1).mean() if gaps_shown else None,
            "notes": cohort.notes,
            "min_cell": cohort.min_cell,
        }
        if cohort.patients != cohort.n:
            facts["patients"] = cohort.patients
        for key, value in facts.items():
            self[f"{name}.{key}" if name else key] = value

    def printed(self, id: str) -> float:
        """What the paper printed, for showing beside our own value."""
        return float(self.claims[id].printed)

    def as_printed(self, id: str) -> str:
        """The paper's figure as text, with the digits that it was printed with."""
        return self.claims[id].as_printed

    def claim(
        self,
        id: str,
        value: float,
        *readings: Any,
        without: float = math.nan,
        bounds: tuple[float, float] = (-math.inf, math.inf),
    ) -> None:
        """Set our value beside a printed one.

        For a number that depends on chance, pass our repeats of it: one array for each way of
        reading the paper. `without` is the value with the claim's condition lifted. The range of
        the repeats stops at `bounds`, and if it reaches both the claim is untested.
        """
        repeats = [np.asarray(each, float) for each in readings]
        known = tuple(each[np.isfinite(each)] for each in repeats)
        self._measured[self.claims[id].id] = Measured(float(value), known, float(without), bounds)

    def conclude(self, id: str, *estimates: Estimate) -> None:
        """Give the intervals, on the conclusion's scale, that must all clear its bar."""
        self._evidence[self.conclusions[id].id] = estimates

    def publish(self) -> None:
        """Grade everything, show the grades, and hand it all to the pipeline. Call it last."""
        claims = [self._graded(claim) for claim in self.claims.values()]
        alarms = [
            false_alarms(self.claims[entry["id"]], repeats)
            for entry in claims
            if entry["rule"] == "chance" and entry["verdict"] != "untested"
            for repeats in self._measured[entry["id"]].readings[:1]
        ]
        if alarms:
            rate = np.mean([each.mean() for each in alarms])
            self["self_test"] = {"claims": len(alarms), "differs": rate}
        conclusions = [
            judged(each, self._evidence.get(each.id, ()), self._lacking(each.needs))
            for each in self.conclusions.values()
        ]
        record = {"data": self.data, "values": self.values, "files": self.files}
        record = plain(record | {"claims": claims, "conclusions": conclusions})
        lines = [
            f"{each['id']}: {each.get('verdict') or each['grade']}" for each in claims + conclusions
        ]
        bundle = {
            MEDIA_TYPE: record | {"left_out": sorted(self._skipper.left_out)},
            "text/plain": "\n".join([f"{len(self.values)} values recorded", *lines]),
        }
        if tables := verdict_tables(record, anchors={}):
            bundle["text/html"] = NOTEBOOK_STYLE + tables
        display(bundle, raw=True)

    def _graded(self, claim: Claim) -> dict[str, Any]:
        lacking = self._lacking(claim.needs)
        if not lacking and claim.rule == "chance" and self.settings.get("quick"):
            lacking = "needs more repeats than a quick run makes"
        if not lacking and claim.rule != "arithmetic" and claim.id not in self._measured:
            raise LookupError(f"The chapter recorded no value for the claim {claim.id}.")
        return grade(claim, self._measured.get(claim.id, Measured()), lacking)

    def _lacking(self, needs: Mapping[str, Any]) -> str:
        if "data" in needs and self.data[0]["kind"] not in needs["data"]:
            return "needs " + DATA_WORDS["stand-in" if "stand-in" in needs["data"] else "paper"]
        changed = [k for k, v in needs.items() if k != "data" and plain(self.settings[k]) != v]
        return f"needs the paper's setting of {', '.join(changed)}" if changed else ""
