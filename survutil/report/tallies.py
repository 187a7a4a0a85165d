"""Counting verdicts and grades, with arithmetic and our own questions always kept apart.

The pipeline imports this module, so it needs no statistics library.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from markupsafe import Markup

from survutil.report import wording

Entry = Mapping[str, Any]
OUTCOMES = (
    *("reproduced", "consistent", "differs"),
    *("supported", "inconclusive", "contradicted"),
    "untested",
)
_ARITHMETIC_WORDS = {"reproduced": "adds up", "differs": "does not add up"}
_ANSWERS = {"supported": "yes", "contradicted": "no"}
_PLURALS = {"differs": "differ", "adds up": "add up"}


def rerun_figures(claims: Sequence[Entry]) -> list[Entry]:
    """The printed figures that only a run on patients can check."""
    return [claim for claim in claims if claim.get("rule") != "arithmetic"]


def arithmetic_figures(claims: Sequence[Entry]) -> list[Entry]:
    """The printed figures that are checked against the paper's other figures."""
    return [claim for claim in claims if claim.get("rule") == "arithmetic"]


def paper_conclusions(conclusions: Sequence[Entry]) -> list[Entry]:
    return [each for each in conclusions if not each.get("own")]


def own_questions(conclusions: Sequence[Entry]) -> list[Entry]:
    """What we asked and the paper did not. They count neither for nor against it."""
    return [each for each in conclusions if each.get("own")]


def slips(claims: Sequence[Entry]) -> int:
    """How many slips lie behind the arithmetic that fails. Figures that name one share it."""
    wrong = [each.get("slip") for each in arithmetic_figures(claims) if outcome(each) == "differs"]
    return len({slip or position for position, slip in enumerate(wrong)})


def outcome(entry: Entry) -> str:
    """A claim's verdict or a conclusion's grade, as the results file has it."""
    return entry.get("verdict") or entry["grade"]


def verdict_word(entry: Entry) -> str:
    """The same for a reader. Arithmetic and our own questions have words of their own."""
    found = outcome(entry)
    if entry.get("rule") == "arithmetic":
        return _ARITHMETIC_WORDS.get(found, found)
    return _ANSWERS.get(found, found) if entry.get("own") else found


def badge(word: str, kind: str = "") -> Markup:
    return Markup('<span class="verdict verdict-{}">{}</span>').format(kind or word, word)


def tally(entries: Sequence[Entry]) -> Markup:
    """How many claims have each verdict, or how many conclusions each grade."""
    kinds = {
        "": paper_conclusions(rerun_figures(entries)),
        "in the arithmetic, ": arithmetic_figures(entries),
        "of our own questions, ": own_questions(entries),
    }
    present = {opening: found for opening, found in kinds.items() if found}
    if len(present) < 2:
        return _counts(entries)
    return Markup("; ").join(opening + _counts(found) for opening, found in present.items())


def _counts(entries: Sequence[Entry]) -> Markup:
    groups = [[entry for entry in entries if outcome(entry) == each] for each in OUTCOMES]
    return Markup(wording.listed(_count(group) for group in groups if group))


def _count(alike: Sequence[Entry]) -> Markup:
    kind, word = outcome(alike[0]), verdict_word(alike[0])
    if behind := slips(alike):
        words = badge(wording.counted(behind, "slip"), kind)
        return words + f" (in {len(alike)} figures)" if behind < len(alike) else words
    words = badge(f"{len(alike)} {_PLURALS.get(word, word) if len(alike) > 1 else word}", kind)
    hedged = sum(bool(entry.get("condition")) for entry in alike)
    if hedged and kind != "untested":
        words += f" ({'all' if hedged == len(alike) > 1 else hedged} on a stated condition)"
    return words
