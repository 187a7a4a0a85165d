"""The rules that turn our intervals into a grade for a conclusion. They are fixed in advance."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from survutil.errors import InputError
from survutil.evaluation.intervals import Estimate
from survutil.report import wording


@dataclass(frozen=True)
class Conclusion:
    """What a paper concludes `where`, or with `own` a question of ours, and our test of it.

    Each estimate must lie `above` a bar, or else `below` one. By default that is above no effect
    on its `scale`. `parts` names the estimates, if there are several.
    """

    id: str
    statement: str
    test: str
    evidence: str
    where: str = ""
    own: bool = False
    needs: Mapping[str, Any] = field(default_factory=dict)
    scale: Literal["difference", "ratio", "score"] = "difference"
    above: float | None = None
    below: float | None = None
    parts: Sequence[str] = ()
    condition: str = ""
    untestable: str = ""

    @property
    def bar(self) -> float:
        no_effect = 1 if self.scale == "ratio" else 0
        return next(each for each in (self.below, self.above, no_effect) if each is not None)

    @property
    def side(self) -> str:
        return "above" if self.below is None else "below"

    def judge(self, estimates: Sequence[Estimate]) -> str:
        """Supported if every interval clears the bar; contradicted if one lies wholly short."""
        asserted = 1 if self.side == "above" else -1
        sides = {wording.side(estimate, self.bar) for estimate in estimates}
        if -asserted in sides:
            return "contradicted"
        return "supported" if sides == {asserted} else "inconclusive"


def judged(conclusion: Conclusion, estimates: Sequence[Estimate], lacking: str) -> dict[str, Any]:
    """A conclusion's entry in the results file. `lacking` says why this run cannot test it."""
    if not lacking and not estimates:
        lacking = conclusion.untestable or "this run made no estimate of it"
    parts = conclusion.parts or [""] * len(estimates)
    if estimates and len(parts) != len(estimates):
        raise InputError(
            f"The conclusion {conclusion.id} names {wording.counted(len(parts), 'part')}, "
            f"and the chapter gave it {wording.counted(len(estimates), 'estimate')}."
        )
    copied = ("id", "statement", "where", "own", "test", "evidence", "scale", "side", "bar")
    digits = 2 if conclusion.scale == "ratio" else 3
    numbers = [wording.number(estimate, digits, null=conclusion.bar) for estimate in estimates]
    return {
        **{name: getattr(conclusion, name) for name in copied},
        "grade": "untested" if lacking else conclusion.judge(estimates),
        "reason": lacking,
        "condition": conclusion.condition,
        "estimates": [estimate._asdict() for estimate in estimates],
        "shown": {
            "estimates": [
                f"{part}: {text}" if part else text
                for part, text in zip(parts, numbers, strict=False)
            ]
        },
    }
