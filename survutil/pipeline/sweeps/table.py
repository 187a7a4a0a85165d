"""The runs of a sweep, and their one tidy table."""

import csv
import io
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from survutil.pipeline.results_file import ResultsFile
from survutil.report.spreadsheet import spreadsheet_text

_COLUMNS = ("kind", "name", "value", "verdict")


@dataclass(frozen=True)
class Run:
    """One point of the grid: its position and value on each axis, and its results or its error."""

    number: int
    point: dict[str, int]
    parameters: dict[str, Any]
    results: ResultsFile | None = None
    error: str | None = None


def tidy_csv(runs: list[Run]) -> str:
    """One row for each value, claim and conclusion of each run, or for its error."""
    axes = [f"parameter.{n}" if n in ("run", *_COLUMNS) else n for n in runs[0].parameters]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["run", *axes, *_COLUMNS])
    for run in runs:
        start = (run.number, *run.parameters.values())
        writer.writerows(map(_cell, (*start, *row)) for row in _rows(run))
    return text.getvalue()


def _rows(run: Run) -> Iterator[tuple[str, str | None, Any, str | None]]:
    if not run.results:
        yield "error", None, run.error, None
        return
    for name, value in run.results["values"].items():
        yield "value", name, value, None
    for claim in run.results["claims"]:
        yield "claim", claim["id"], claim["value"], claim["verdict"]
    for conclusion in run.results["conclusions"]:
        yield "conclusion", conclusion["id"], None, conclusion["grade"]


def _cell(value: Any) -> Any:
    if isinstance(value, list | dict | bool):
        return json.dumps(value, ensure_ascii=False)
    return spreadsheet_text(value) if isinstance(value, str) else value
