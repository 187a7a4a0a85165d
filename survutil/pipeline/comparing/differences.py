"""What differs between two sets of results."""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from survutil.pipeline.results_file import ResultsFile, data_used, read_folder
from survutil.report import wording
from survutil.report.tallies import outcome, verdict_word
from survutil.report.wording import counted

Pair = tuple[ResultsFile, ResultsFile]
Shown = dict[str, tuple[Any, Any]]  # Each entry in full, and as a page shows it.
RELATIVE, ABSOLUTE = 1e-6, 1e-9
TOLERANCE = (
    f"Tolerance: numbers agree within {RELATIVE:g} of their size, or within {ABSOLUTE:g}. "
    "Counts, text and verdicts must be equal."
)
SHOWN_DECIMALS, MOST_FIGURES = 3, 10
_ABSENT = object()
_COMPARED_TEXT = ("printed", "value", "verdict", "grade", "statement")
_CODE = {
    "notebook": "the notebook's code",
    "package": "survutil's code",
    "book files": "the claims file or book/data",
}


@dataclass(frozen=True)
class Comparison:
    """One line for each change. Those of `code` and `versions` are no difference by themselves."""

    parameters: list[str]
    data: list[str]
    moved: list[str]
    code: list[str]
    versions: list[str]

    @property
    def same(self) -> bool:
        return not (self.parameters or self.data or self.moved)

    @property
    def cause(self) -> str:
        inputs = {
            "the parameters": self.parameters,
            "the data": self.data,
            "the code": self.code,
            "the versions": self.versions,
        }
        if changed := [name for name, lines in inputs.items() if lines]:
            same = ", ".join(name for name in inputs if name not in changed) or "nothing"
            return f"Changed: {', '.join(changed)}. The same: {same}."
        return (
            "Parameters, data, code and versions are the same, so a results file was edited, "
            "the processors round differently, or the chapter does not repeat itself."
        )


def compare(old: ResultsFile, new: ResultsFile) -> Comparison:
    before, after = old["environment"].get("code", {}), new["environment"].get("code", {})
    data = list(_changes("data", _sources(old), _sources(new)))
    first, second = old["parameters"], new["parameters"]
    if not data and "auto" in (first.get("data"), second.get("data")):
        second = second | {"data": first.get("data")}  # Two names for the same patients.
    return Comparison(
        parameters=list(_changes("parameter", first, second, exact=True)),
        data=data,
        moved=[
            *_changes("value", old["values"], new["values"]),
            *_changes("claim", _graded(old["claims"]), _graded(new["claims"])),
            *_changes("conclusion", _graded(old["conclusions"]), _graded(new["conclusions"])),
        ],
        code=[words for part, words in _CODE.items() if before.get(part) != after.get(part)],
        versions=list(_changes("version of", _versions(old), _versions(new))),
    )


def _report(old: ResultsFile, new: ResultsFile) -> bool:
    """Print the comparison of one chapter, and say whether the two agree."""
    found = compare(old, new)
    counts = ", ".join(f"{part} {len(new[part])}" for part in ("values", "claims", "conclusions"))
    lines = [*found.parameters, *found.data, *found.moved]
    lines += [f"note: {words} changed" for words in found.code]
    lines += [f"note: {line}" for line in found.versions]
    print(f"{new['chapter']}: {f'the same ({counts})' if found.same else 'DIFFERS'}")
    if not found.same:
        lines.append(found.cause)
    for line in lines:
        print(f"  {line}")
    return found.same


def report(pairs: Sequence[Pair], faults: Sequence[str] = ()) -> bool:
    """Print what a reader would notice, then every difference, and say whether all agree.

    `faults` has a line for each chapter that should have been compared and could not be.
    """
    for fault in faults:
        print(fault)
    if pairs:
        print(*_noticeable(pairs), "", TOLERANCE, sep="\n")
    agreed = [_report(old, new) for old, new in pairs]
    return all(agreed) and not faults


def diff(first: Path, second: Path) -> bool:
    """Print how the second folder departs from the first, and say whether they agree."""
    old, new = read_folder(first), read_folder(second)
    print(f"From {first} to {second}.")
    if is_expected(first) != is_expected(second):
        if is_expected(first):
            return against_expected(old, new)
        return against_expected(new, old, expected_first=False)
    key = expected_name if is_expected(first) else lambda results: results["chapter"]
    before, after = ({key(each): each for each in side} for side in (old, new))
    pairs = [(before[name], after[name]) for name in before if name in after]
    alone = sorted(before.keys() ^ after.keys())
    if pairs and min(len(before), len(after)) == 1:
        return _report_part(pairs, [], uncompared=alone)
    sides = {name: first if name in before else second for name in alone}
    return report(pairs, [f"{name}: DIFFERS, it is only in {sides[name]}" for name in alone])


def against_expected(
    expected: list[ResultsFile], found: list[ResultsFile], *, expected_first: bool = True
) -> bool:
    """Hold each chapter to the expected results for the kind of data that it used."""
    by_name, pairs, faults = {expected_name(each): each for each in expected}, [], []
    for results in found:
        if match := by_name.get(expected_name(results)):
            pairs.append((match, results) if expected_first else (results, match))
        else:
            chapter = results["chapter"]
            faults.append(f"{chapter}: DIFFERS, nothing is expected on {data_used(results)}")
    absent = {each["chapter"] for each in expected} - {each["chapter"] for each in found}
    return _report_part(pairs, faults, uncompared=sorted(absent))


def is_expected(folder: Path) -> bool:
    return folder.resolve().name == "expected" and not (folder / "results").is_dir()


def expected_name(results: ResultsFile) -> str:
    """The file in `book/expected` for this chapter and the kind of its main cohort."""
    kind = [source["kind"] for source in results["data"][:1]]
    return f"{'-'.join([results['chapter'], *kind])}.json"


def _report_part(pairs: list[Pair], faults: list[str], uncompared: list[str]) -> bool:
    agreed = report(pairs, faults)
    if uncompared:
        print(f"Not in this run, so not compared: {', '.join(uncompared)}")
    return agreed


def _noticeable(pairs: Sequence[Pair]) -> list[str]:
    """Whether any verdict changed, or any figure as it is shown, and then which."""
    verdicts, unmatched_verdicts = _visibly_changed(pairs, _verdicts)
    figures, unmatched_figures = _visibly_changed(pairs, _as_shown)
    lead = "No verdict changed, and no figure as it is shown."
    if verdicts or figures:
        lead = f"{counted(len(verdicts), 'verdict')} changed, and "
        lead += f"{counted(len(figures), 'figure')} as shown:"
    lines = [*verdicts, *figures[:MOST_FIGURES]]
    if rest := figures[MOST_FIGURES:]:
        lines.append(f"and {len(rest)} more, below")
    if unmatched_verdicts or unmatched_figures:
        unmatched = counted(unmatched_verdicts, "verdict"), counted(unmatched_figures, "figure")
        lines.append(f"On one side only: {wording.listed(unmatched)}.")
    return [lead, *(f"  {line}" for line in lines)]


def _visibly_changed(
    pairs: Sequence[Pair], part: Callable[[ResultsFile], Shown]
) -> tuple[list[str], int]:
    """A line for each entry that moved and looks different, and how many only one side has."""
    lines, unmatched = [], 0
    for old, new in pairs:
        before, after = part(old), part(new)
        unmatched += len(before.keys() ^ after.keys())
        for name, (full, shown) in before.items():
            now_full, now_shown = after.get(name, (full, shown))
            if shown != now_shown and not _agree(full, now_full):
                lines.append(f"{new['chapter']} {name}: {_shown(shown)} -> {_shown(now_shown)}")
    return lines, unmatched


def _verdicts(results: ResultsFile) -> Shown:
    return {
        f"{words} {each['id']}": (outcome(each), verdict_word(each))
        for part, words in (("claims", "verdict on"), ("conclusions", "grade of"))
        for each in results[part]
    }


def _as_shown(results: ResultsFile) -> Shown:
    figures = {name: (value, _rounded(value)) for name, value in results["values"].items()}
    for claim in results["claims"]:
        shown = claim.get("shown", {}).get("value") or _rounded(claim["value"])
        figures[f"claim {claim['id']}"] = claim["value"], shown
    return figures


def _rounded(value: Any) -> Any:
    if isinstance(value, list):
        return [_rounded(each) for each in value]
    return round(value, SHOWN_DECIMALS) if isinstance(value, float) else value


def _changes(what: str, old: dict, new: dict, *, exact: bool = False) -> Iterator[str]:
    for name in old | new:
        before, after = old.get(name, _ABSENT), new.get(name, _ABSENT)
        if not (before == after if exact else _agree(before, after)):
            yield f"{what} {name}: {_shown(before)} -> {_shown(after)}"


def _agree(old: Any, new: Any) -> bool:
    types = {type(old), type(new)}
    if types == {list}:
        return len(old) == len(new) and all(map(_agree, old, new))
    if types == {dict}:
        return old.keys() == new.keys() and all(_agree(old[key], new[key]) for key in old)
    if types in ({float}, {float, int}):
        return math.isclose(old, new, rel_tol=RELATIVE, abs_tol=ABSOLUTE)
    return len(types) == 1 and old == new


def _shown(value: Any) -> str:
    if isinstance(value, float):
        # Nine decimals show any difference above the absolute tolerance.
        return wording.number(value, 9).rstrip("0").removesuffix(".")
    return "(absent)" if value is _ABSENT else json.dumps(value, ensure_ascii=False)


def _sources(results: ResultsFile) -> dict[str, Any]:
    return {
        f"{number} {field}": source[field]
        for number, source in enumerate(results["data"], start=1)
        for field in ("name", "kind", "sha256", "rows")
    }


def _graded(items: list[dict[str, Any]]) -> dict[str, Any]:
    """The fields of claims or conclusions, without the words that only describe them."""
    return {
        f"{item['id']} {field}": value
        for item in items
        for field, value in item.items()
        if field in _COMPARED_TEXT or not (isinstance(value, str) or field == "shown")
    }


def _versions(results: ResultsFile) -> dict[str, Any]:
    environment = results["environment"]
    machine = {name: environment.get(name) for name in ("python", "system")}
    return machine | environment.get("packages", {})
