"""What a run showed, parted into a main text and a supplement, and numbered as it is cited."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from survutil.pipeline.running.execution import Outcome
from survutil.pipeline.running.job import Job
from survutil.report.cells import tags

Piece = dict[str, Any]
# The tag that puts a cell's last exhibit of each kind in the main text.
MAIN_TAGS = {"Table": "main-table", "Figure": "main-figure"}
_FENCE_OR_HEADING = re.compile(
    r"^(?P<fence>[`:~]{3,}).*?^(?P=fence) *$"
    r"|(?P<labels>(?:^\([^()\s]+\)=\s*\n)*)^(?P<marks>#{2,6}) +(?P<title>[^\n]+)",
    re.M | re.S,
)


@dataclass
class Section:
    """`level` is the number of marks before its heading on the page.

    One with no `title` runs on under the heading before it.
    """

    title: str
    level: int
    labels: list[str] = field(default_factory=list)
    supplementary: bool = False
    pieces: list[Piece] = field(default_factory=list)


@dataclass
class Outline:
    """Each table and figure has a `number`, and is `main` or not.

    `summary` is what the page lifts to its top. The `supplement`'s sections take their sentences
    with them, while the `results` keep theirs and cite the supplement.
    """

    summary: list[Piece]
    results: list[Section]
    supplement: list[Section]
    methods: list[Piece]

    def exhibits(self) -> list[Piece]:
        shown = [piece for each in self.results + self.supplement for piece in each.pieces]
        return exhibits_among(self.summary + shown)

    def headed(self) -> Iterator[tuple[str, Section]]:
        """Each section, after the heading that it stands under."""
        heading = ""
        for section in self.results + self.supplement:
            heading = section.title or heading
            yield heading, section


def make_outline(job: Job, outcome: Outcome) -> Outline:
    summary: list[Piece] = []
    methods: list[Piece] = []
    sections, pieces = [Section("", 2)], iter(outcome["pieces"])
    for cell in job.cells:
        own = [dict(piece) for piece in next(pieces)] if cell.cell_type == "code" else []
        if not set(outcome["left_out"]).isdisjoint(tags(cell)):
            continue
        methods += [piece for piece in own if piece["kind"] == "Method"]
        shown = [piece for piece in own if piece["kind"] != "Method" and piece.get("items", True)]
        _mark_main(shown, tags(cell))
        if "summary" in tags(cell):
            summary += shown
        elif cell.cell_type == "markdown":
            sections += _sections(cell)
        else:
            sections[-1].pieces += shown
    results = _without_empty([each for each in sections if not each.supplementary])
    supplement = [each for each in sections if each.supplementary and each.pieces]
    outline = Outline(summary, results, supplement, methods)
    _number(outline)
    return outline


def exhibits_among(pieces: Sequence[Piece]) -> list[Piece]:
    return [piece for piece in pieces if piece["kind"] in MAIN_TAGS]


def name_of(exhibit: Piece) -> str:
    return f"{exhibit['kind']} {exhibit['number']}"


def _mark_main(shown: Sequence[Piece], own_tags: Sequence[str]) -> None:
    last = {each["kind"]: each for each in exhibits_among(shown)}
    for each in exhibits_among(shown):
        each["main"] = each is last[each["kind"]] and MAIN_TAGS[each["kind"]] in own_tags


def _number(outline: Outline) -> None:
    """A chapter that marks no exhibit has them all in its main text."""
    unmarked = not any(each["main"] for each in outline.exhibits())
    apart = [id(piece) for section in outline.supplement for piece in section.pieces]
    so_far = Counter[tuple[str, bool]]()
    for each in outline.exhibits():
        each["main"] = (each["main"] or unmarked) and id(each) not in apart
        so_far[series := (each["kind"], each["main"])] += 1
        each["number"] = f"{'' if each['main'] else 'S'}{so_far[series]}"


def _sections(cell: Any) -> list[Section]:
    """A cell's `journal_title` takes the place of its first heading."""
    sections = [
        Section(
            title=found["title"],
            level=len(found["marks"]),
            labels=re.findall(r"\((.+)\)=", found["labels"]),
            supplementary="supplement" in tags(cell),
        )
        for found in _FENCE_OR_HEADING.finditer(cell.source)
        if found["marks"]
    ]
    for first in sections[:1]:
        first.title = cell.metadata.get("journal_title", first.title)
    return sections


def _without_empty(sections: list[Section]) -> list[Section]:
    """A heading stays if it, or one under it, shows something."""
    kept: list[Section] = []
    for section in reversed(sections):
        if section.pieces or (kept and kept[0].level > section.level and section.title):
            kept.insert(0, section)
    return kept
