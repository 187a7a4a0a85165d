"""What a run showed, in the page's sections and with the page's numbers."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from survutil.pipeline.running.execution import Outcome
from survutil.pipeline.running.job import Job
from survutil.report.cells import tags

Piece = dict[str, Any]
_FENCE_OR_HEADING = re.compile(
    r"^(?P<fence>[`:~]{3,}).*?^(?P=fence) *$"
    r"|(?P<labels>(?:^\([^()\s]+\)=\s*\n)*)^(?P<marks>#{2,6}) +(?P<title>[^\n]+)",
    re.M | re.S,
)


@dataclass
class Section:
    """`level` is the number of marks before its heading on the page."""

    title: str
    level: int
    labels: list[str] = field(default_factory=list)
    pieces: list[Piece] = field(default_factory=list)


@dataclass
class Outline:
    """Each table and figure has a `number`. `summary` is what the page lifts to its top."""

    summary: list[Piece]
    sections: list[Section]
    methods: list[Piece]

    def of_kind(self, *kinds: str) -> list[Piece]:
        shown = [*self.summary, *(piece for each in self.sections for piece in each.pieces)]
        return [piece for piece in shown if piece["kind"] in kinds]


def make_outline(job: Job, outcome: Outcome) -> Outline:
    outline, pieces = Outline([], [Section("", 2)], []), iter(outcome["pieces"])
    for cell in job.cells:
        own = [dict(piece) for piece in next(pieces)] if cell.cell_type == "code" else []
        if not set(outcome["left_out"]).isdisjoint(tags(cell)):
            continue
        outline.methods += [piece for piece in own if piece["kind"] == "Method"]
        shown = [piece for piece in own if piece["kind"] != "Method"]
        if "summary" in tags(cell):
            outline.summary += shown
        elif cell.cell_type == "markdown":
            outline.sections += _sections(cell)
        else:
            outline.sections[-1].pieces += shown
    outline.sections = _without_empty(outline.sections)
    so_far = Counter[str]()
    for piece in outline.of_kind("Table", "Figure"):
        so_far[piece["kind"]] += 1
        piece["number"] = so_far[piece["kind"]]
    return outline


def name_of(exhibit: Piece) -> str:
    return f"{exhibit['kind']} {exhibit['number']}"


def _sections(cell: Any) -> list[Section]:
    """A cell's `journal_title` takes the place of its first heading."""
    sections = [
        Section(found["title"], len(found["marks"]), re.findall(r"\((.+)\)=", found["labels"]))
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
