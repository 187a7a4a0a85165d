"""The page of a sweep: how each conclusion, claim and value moves along each axis."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean, median
from typing import Any

from survutil.pipeline.parameters.notation import as_typed
from survutil.pipeline.results_file import ResultsFile, data_used
from survutil.pipeline.site.templates import Prose
from survutil.pipeline.sweeps.axes import Grid
from survutil.pipeline.sweeps.table import Run
from survutil.report import tallies, wording

WIDTH, HEIGHT, MARGIN = 120, 40, 4


@dataclass(frozen=True)
class Mark:
    """What one run found."""

    point: dict[str, int]
    value: Any = None
    verdict: str = ""
    reason: str = ""


@dataclass(frozen=True)
class Series:
    """One conclusion, claim or value over the runs.

    `sizes` is the length of each axis, and `entry` the claim or conclusion as the first run has it.
    """

    label: str
    sizes: dict[str, int]
    entry: dict[str, Any]
    marks: list[Mark] = field(default_factory=list)

    @property
    def verdicts(self) -> list[tuple[str, str, int]]:
        """Each verdict, its word for a reader, and its number of runs. `untested` is none."""
        found = Counter(mark.verdict for mark in self.marks if mark.verdict != "untested")
        return [
            (verdict, tallies.verdict_word(self.entry | {"verdict": verdict}), runs)
            for verdict, runs in found.most_common()
        ]

    @property
    def untested(self) -> list[tuple[str, int]]:
        """Each reason for giving no verdict, with its number of runs."""
        reasons = (mark.reason for mark in self.marks if mark.verdict == "untested")
        return Counter(reasons).most_common()

    @property
    def could_change(self) -> bool:
        return sum(runs for *_, runs in self.verdicts) > 1

    @property
    def changes(self) -> bool:
        return len(self.verdicts) > 1

    @property
    def answers(self) -> list[tuple[str, int]]:
        """Each value that occurs, in words, with its number of runs."""
        return Counter(_words(mark.value) for mark in self.marks).most_common()

    @property
    def moves(self) -> bool:
        return any(mark.value != self.marks[0].value for mark in self.marks)

    @property
    def numeric(self) -> list[Mark]:
        return [mark for mark in self.marks if type(mark.value) in (int, float)]

    @property
    def median_and_range(self) -> list[str]:
        values = [mark.value for mark in self.numeric]
        return [_words(each(values)) for each in (median, min, max)]

    @property
    def printed(self) -> str:
        return self.entry.get("shown", {}).get("printed") or as_typed(self.entry["printed"])

    @property
    def printed_height(self) -> float | None:
        printed = _as_number(self.entry.get("printed"))
        return None if printed is None else self._scale()(printed)

    def dots(self, axis: str) -> dict[str, str]:
        """An SVG path for each verdict, with a dot for each run."""
        paths: dict[str, str] = defaultdict(str)
        height = self._scale()
        for mark in self.numeric:
            paths[mark.verdict] += f"M{self._x(axis, mark.point[axis])} {height(mark.value)}h0"
        return paths

    def means(self, axis: str) -> str:
        """The points of an SVG line through the mean at each position."""
        height, groups = self._scale(), _by_position(self.numeric, axis)
        means = {at: fmean(mark.value for mark in marks) for at, marks in groups.items()}
        return " ".join(f"{self._x(axis, at)},{height(mean)}" for at, mean in means.items())

    def bars(self, axis: str) -> dict[str, str]:
        """An SVG path for each verdict, with its share of the runs at each position."""
        paths: dict[str, str] = defaultdict(str)
        width = 0.85 * WIDTH / self.sizes[axis]
        for at, marks in _by_position(self.marks, axis).items():
            left, top = self._x(axis, at) - width / 2, float(MARGIN)
            for verdict, runs in sorted(Counter(mark.verdict for mark in marks).items()):
                share = (HEIGHT - 2 * MARGIN) * runs / len(marks)
                paths[verdict] += f"M{left:.1f} {top:.1f}h{width:.2f}v{share:.1f}h-{width:.2f}z"
                top += share
        return paths

    def _x(self, axis: str, at: int) -> float:
        return round(WIDTH * (at + 0.5) / self.sizes[axis], 1)

    def _scale(self) -> Callable[[float], float]:
        """From a value to its height. The scale spans the runs and the printed number."""
        printed = _as_number(self.entry.get("printed"))
        values = [mark.value for mark in self.numeric] + ([] if printed is None else [printed])
        middle, span = (min(values) + max(values)) / 2, (max(values) - min(values)) or 1
        return lambda value: round(HEIGHT / 2 - (HEIGHT - 2 * MARGIN) * (value - middle) / span, 1)


def sweep_page(grid: Grid, runs: list[Run]) -> str:
    finished = [(run.point, run.results) for run in runs if run.results]
    axes = {
        name: [as_typed(grid.published({name: at})[name]) for at in range(len(values))]
        for name, values in grid.axes.items()
    }
    context = {
        "chapter": grid.base.chapter,
        "axes": axes,
        "fixed": {name: as_typed(v) for name, v in grid.base.changed.items() if name not in axes},
        "quick": grid.base.quick,
        "data": list(dict.fromkeys(data_used(results) for _, results in finished)),
        "runs": runs,
        "finished": len(finished),
        "width": WIDTH,
        "height": HEIGHT,
        "words": _words,
        **_all_series(finished, {name: len(values) for name, values in axes.items()}),
    }
    return Prose(Path(__file__).parent, context).include("page.md")


def _all_series(
    finished: list[tuple[dict[str, int], ResultsFile]], sizes: dict[str, int]
) -> dict[str, list[Series]]:
    kinds = ("conclusions", "questions", "figures", "arithmetic", "values")
    found: dict[str, dict[str, Series]] = {kind: {} for kind in kinds}

    def add(kind: str, name: str, label: str, mark: Mark, entry: dict[str, Any]) -> None:
        found[kind].setdefault(name, Series(label, sizes, entry)).marks.append(mark)

    for point, results in finished:
        for kind, entries in _graded(results).items():
            for each in entries:
                label = each.get("statement") or each.get("what", each["id"])
                mark = Mark(point, each.get("value"), tallies.outcome(each), each.get("reason", ""))
                add(kind, each["id"], label, mark, dict(each))
        for name, value in results["values"].items():
            estimate, _, end = name.rpartition(".")
            if not (end in ("low", "high") and estimate in results["values"]):
                add("values", name, name, Mark(point, value), {})
    return {kind: list(series.values()) for kind, series in found.items()}


def _graded(results: ResultsFile) -> dict[str, list[tallies.Entry]]:
    return {
        "conclusions": tallies.paper_conclusions(results["conclusions"]),
        "questions": tallies.own_questions(results["conclusions"]),
        "figures": tallies.rerun_figures(results["claims"]),
        "arithmetic": tallies.arithmetic_figures(results["claims"]),
    }


def _by_position(marks: Iterable[Mark], axis: str) -> dict[int, list[Mark]]:
    groups = defaultdict(list)
    for mark in marks:
        groups[mark.point[axis]].append(mark)
    return dict(sorted(groups.items()))


def _as_number(printed: Any) -> float | None:
    try:
        return None if isinstance(printed, bool) else float(printed)
    except (TypeError, ValueError):
        return None


def _words(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_words, value)) or "none"
    if type(value) in (int, float):
        return wording.scientific(value) if 0 < abs(value) < 1e-4 else wording.rounded(value)
    return wording.NOT_ESTIMABLE if value is None else as_typed(value)
