"""The rules that turn a printed number and our own into a verdict. They are fixed in advance."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import product
from typing import Any, Literal, NamedTuple

import numpy as np

from survutil.evaluation.intervals import Estimate, prediction_range
from survutil.report import wording

CURVE_TOLERANCE = 0.03
FEWEST_REPEATS = 20
Range = tuple[float, float]


@dataclass(frozen=True)
class Claim:
    """One printed number. `printed` is text, because its digits carry its precision.

    `rule` says what it depends on: nothing ("exact"), a reading off a plot ("curve"), an
    unpublished split or seed ("chance"), or other printed numbers ("arithmetic": `formula` of
    `given`). With the `relation` "below", the paper gave a bound. `needs` lists the kinds of
    `data` and the settings under which it can be graded.
    """

    id: str
    what: str
    where: str
    printed: str
    rule: Literal["exact", "curve", "chance", "arithmetic"]
    evidence: str
    needs: Mapping[str, Any] = field(default_factory=dict)
    relation: Literal["equals", "below"] = "equals"
    condition: str = ""
    formula: str = ""
    given: Mapping[str, str] = field(default_factory=dict)

    @property
    def as_printed(self) -> str:
        text = wording.count(int(self.printed)) if self.printed.isdigit() else self.printed
        return ("< " if self.relation == "below" else "") + text.replace("-", "−")

    @property
    def allowance(self) -> float:
        if self.rule == "curve":
            return CURVE_TOLERANCE
        return rounding(self.printed) if self.relation == "equals" else 0.0

    def holds(self, ours: Range) -> bool:
        """Could a value in this range have been printed so?"""
        printed = float(self.printed)
        if self.relation == "below":
            return ours[0] < printed + self.allowance
        slack = self.allowance * (1 + 1e-9)
        return ours[0] - slack <= printed <= ours[1] + slack


class Measured(NamedTuple):
    """Our value; our repeats under each reading of the paper; our value without the condition.

    `bounds` are the lowest and highest values that are possible at all.
    """

    value: float = math.nan
    readings: tuple[np.ndarray, ...] = ()
    without: float = math.nan
    bounds: Range = (-math.inf, math.inf)


def rounding(printed: str) -> float:
    """Half a unit in the last printed digit."""
    return 0.5 * 10.0 ** int(Decimal(printed).as_tuple().exponent)


def grade(claim: Claim, ours: Measured, lacking: str) -> dict[str, Any]:
    """A claim's entry in the results file. `lacking` says why this run cannot test it, if so."""
    value, span = ours.value, None
    if claim.rule == "arithmetic":
        (value, span), lacking = _work_out(claim), ""
    elif claim.rule == "chance" and not lacking:
        if min(map(len, ours.readings), default=0) < FEWEST_REPEATS:
            lacking = f"needs at least {FEWEST_REPEATS} repeats"
        else:
            ranges = np.clip([prediction_range(each) for each in ours.readings], *ours.bounds)
            span = (ranges[:, 0].min(), ranges[:, 1].max())
    elif math.isnan(value) and not lacking:
        lacking = "cannot be estimated in this run"

    verdict = "consistent" if claim.rule == "chance" else "reproduced"
    if lacking or not claim.holds(span or (value, value)):
        verdict = "untested" if lacking else "differs"
    return {
        "id": claim.id,
        "printed": float(claim.printed),
        "value": value,
        "range": span,
        "verdict": verdict,
        "reason": lacking,
        "condition": claim.condition,
        "without_condition": ours.without,
        "rule": claim.rule,
        "what": claim.what,
        "where": claim.where,
        "evidence": claim.evidence,
        "shown": _shown(claim, value, span, ours.without),
    }


def false_alarms(claim: Claim, repeats: np.ndarray) -> np.ndarray:
    """Grade each repeat against all the others, as if a paper had printed it. True is `differs`."""
    ranges = np.array([prediction_range(np.delete(repeats, i)) for i in range(len(repeats))])
    return (repeats < ranges[:, 0] - claim.allowance) | (repeats > ranges[:, 1] + claim.allowance)


def judge(estimates: tuple[Estimate, ...], above: float) -> str:
    """Supported if every interval lies above the bar; contradicted if any lies wholly below it."""
    if any(estimate.high < above for estimate in estimates):
        return "contradicted"
    return "supported" if all(estimate.low > above for estimate in estimates) else "inconclusive"


def _work_out(claim: Claim) -> tuple[float, Range]:
    """The formula at the printed inputs, and its range over their rounding. Counts are exact."""
    functions = {name: getattr(math, name) for name in ("exp", "erfc", "sqrt")}
    scope = {"__builtins__": {}, "abs": abs, **functions}

    def at(inputs: tuple[float, ...]) -> float:
        return eval(claim.formula, scope, dict(zip(claim.given, inputs, strict=True)))

    given = [(float(text), rounding(text) * ("." in text)) for text in claim.given.values()]
    corners = [at(each) for each in product(*[(x - slack, x + slack) for x, slack in given])]
    return at(tuple(x for x, _ in given)), (min(corners), max(corners))


def _shown(claim: Claim, value: float, span: Range | None, without: float) -> dict[str, str]:
    """Our numbers as text, with as many digits as help to judge the paper's."""
    places = max(-int(Decimal(claim.printed).as_tuple().exponent), 0)
    digits = min(places + 1, 4) if places or not float(value).is_integer() else 0
    if claim.rule == "chance":
        digits = min(digits, max(2 - Decimal(claim.printed).adjusted(), 0))

    def text(number: float) -> str:
        if math.isnan(number):
            return ""
        tiny = 0 < abs(number) < 1e-3 and ("e" in claim.printed or claim.relation == "below")
        return wording.scientific(number) if tiny else wording.number(number, digits)

    return {
        "printed": claim.as_printed,
        "value": text(value),
        "range": " to ".join(map(text, span)) if span and claim.rule == "chance" else "",
        "without_condition": text(without),
    }
