"""The rules that turn a printed number and our own into a verdict. They are fixed in advance."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import product
from typing import Any, Literal, NamedTuple

import numpy as np

from survutil.evaluation.intervals import prediction_range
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
    `data` and the settings under which it can be graded. Arithmetic that fails for one
    reason names the same `slip`.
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
    slip: str = ""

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

    def rules_out_nothing(self, ours: Range, bounds: Range) -> bool:
        """Would this range pass every value that is possible at all?"""
        return ours[0] - self.allowance <= bounds[0] and bounds[1] <= ours[1] + self.allowance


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
            if claim.rules_out_nothing(span, ours.bounds):
                lacking = (
                    "the range that we predict covers every possible value, so none could differ"
                )
    elif math.isnan(value) and not lacking:
        lacking = "cannot be estimated in this run"

    verdict = "consistent" if claim.rule == "chance" else "reproduced"
    reached = span or (value, value)
    if lacking or not claim.holds(reached):
        verdict = "untested" if lacking else "differs"
    rests_on_condition = not lacking and _condition_matters(claim, reached, ours.without)
    entry = {
        "id": claim.id,
        "printed": float(claim.printed),
        "value": value,
        "range": span,
        "verdict": verdict,
        "reason": lacking,
        "assumes": claim.condition,
        "condition": claim.condition if rests_on_condition else "",
        "without_condition": ours.without,
        "rule": claim.rule,
        "what": claim.what,
        "where": claim.where,
        "evidence": claim.evidence,
        "shown": _shown(claim, value, span, ours.without, differs=verdict == "differs"),
    }
    if claim.rule == "arithmetic":
        entry |= {"formula": claim.formula, "given": claim.given, "allowance": claim.allowance}
        entry["slip"] = claim.slip if verdict == "differs" else ""
    return entry


def false_alarms(claim: Claim, repeats: np.ndarray) -> np.ndarray:
    """Grade each repeat against all the others, as if a paper had printed it. True is `differs`."""
    ranges = np.array([prediction_range(np.delete(repeats, i)) for i in range(len(repeats))])
    return (repeats < ranges[:, 0] - claim.allowance) | (repeats > ranges[:, 1] + claim.allowance)


def _condition_matters(claim: Claim, ours: Range, without: float) -> bool:
    """Would the verdict be another without the condition? If we cannot tell, it may.

    A value without it that is like our repeats changes nothing. Any other takes the range along.
    """
    if math.isnan(without):
        return True
    if ours[0] <= without <= ours[1]:
        return False
    reach = (ours[1] - ours[0]) / 2
    return claim.holds((without - reach, without + reach)) != claim.holds(ours)


def _work_out(claim: Claim) -> tuple[float, Range]:
    """The formula at the printed inputs, and its range over their rounding. Counts are exact."""
    functions = {name: getattr(math, name) for name in ("exp", "erfc", "sqrt")}
    scope = {"__builtins__": {}, "abs": abs, **functions}

    def at(inputs: tuple[float, ...]) -> float:
        return eval(claim.formula, scope, dict(zip(claim.given, inputs, strict=True)))

    given = [(float(text), rounding(text) * ("." in text)) for text in claim.given.values()]
    corners = [at(each) for each in product(*[(x - slack, x + slack) for x, slack in given])]
    return at(tuple(x for x, _ in given)), (min(corners), max(corners))


def _shown(
    claim: Claim, value: float, span: Range | None, without: float, *, differs: bool
) -> dict[str, str]:
    """Our numbers as text. For arithmetic, `range` is all that rounding allows."""
    printed, digits = float(claim.printed), _digits(claim, value)

    def text(number: float, digits: int = digits) -> str:
        if math.isnan(number):
            return ""
        tiny = 0 < abs(number) < 1e-3 and ("e" in claim.printed or 0 < printed <= 1e-3)
        return wording.scientific(number, 3) if tiny else wording.number(number, digits)

    limits, gap = [text(limit) for limit in span or ()], ""
    if span and claim.rule == "arithmetic":
        allowed = span[0] - claim.allowance, span[1] + claim.allowance
        limits = [text(limit, _places(claim) + 1) for limit in allowed]
    if differs:
        direction = "higher" if printed > value else "lower"
        gap = f"the paper's is {text(abs(printed - value))} {direction}"
    if differs and span and claim.rule == "chance":
        gap += f", and {text(max(span[0] - printed, printed - span[1]))} outside our range"
    return {
        "printed": claim.as_printed,
        "value": text(value),
        "range": " to ".join(limits),
        "gap": gap,
        "without_condition": text(without),
    }


def _places(claim: Claim) -> int:
    return max(-int(Decimal(claim.printed).as_tuple().exponent), 0)


def _digits(claim: Claim, value: float) -> int:
    """As many decimals as help to judge the paper's number."""
    places = _places(claim)
    digits = places + 1 if places or not float(value).is_integer() else 0
    if claim.rule == "chance":
        return min(digits, 4, max(2 - Decimal(claim.printed).adjusted(), 0))
    return digits
