"""From a job to its outcome: cell outputs fit to publish, and the results taken out of them."""

import json
import re
import sys
from collections.abc import Callable
from pathlib import Path
from threading import Event
from typing import Any, TypedDict

from nbformat import NotebookNode, v4

from survutil.errors import BuildError, InputError
from survutil.folders import PACKAGE, cache_folder, data_folder
from survutil.pipeline import fingerprints
from survutil.pipeline.results_file import ResultsFile, fault
from survutil.pipeline.running.job import Job
from survutil.report.cells import tags
from survutil.report.channel import FORMAT, MANUSCRIPT_VARIABLE, MEDIA_TYPE, PIECE_TYPE

Outputs = list[dict[str, Any]]
_START_WORKERS = "from survutil.parallel import start_workers; start_workers()"
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")


class Outcome(TypedDict):
    """Plain JSON with no paths. `outputs` has one list for each code cell of the job.

    `left_out` has the tags that the chapter left out as it ran. `pieces` has each code cell's
    tables, figures and sentences as data, if the job is for a manuscript.
    """

    outputs: list[Outputs]
    results: ResultsFile
    files: dict[str, Any]
    left_out: list[str]
    pieces: list[list[dict[str, Any]]]


def execute(
    job: Job,
    *,
    workers: int,
    stop: Event,
    on_cell: Callable[[], object] = lambda: None,
    downloads: Path | None = None,
) -> Outcome:
    """Run the job's code cells. `downloads` stands in for the folder of fetched data."""
    environment = fingerprints.versions() | job.fingerprints()
    downloads = downloads or data_folder()
    variables = {
        "SURVUTIL_BOOK": str(job.book.root),
        "SURVUTIL_DATA": str(downloads),
        "SURVUTIL_CACHE": str(cache_folder()),
        "LOKY_MAX_CPU_COUNT": str(workers),
        MANUSCRIPT_VARIABLE: "1" if job.manuscript else "",
    }
    first = _START_WORKERS if workers > 1 and job.spreads_work else ""
    cells = _executed_cells(job, variables, first, on_cell, stop)
    outputs = _without_paths([cell.outputs for cell in cells], job, downloads)
    recorded = _recorded(job, outputs)
    results = {
        "format": FORMAT,
        "chapter": job.chapter,
        "parameters": job.settings.published,
        "data": recorded.get("data", []),
        "values": recorded.get("values", {}),
        "claims": recorded.get("claims", []),
        "conclusions": recorded.get("conclusions", []),
        "environment": environment,
    }
    files = recorded.get("files", {})
    if problem := fault(results, files):
        raise BuildError(f"Chapter {job.chapter} recorded results of the wrong form: {problem}.")
    return Outcome(
        pieces=[_of_type(each, PIECE_TYPE) for each in outputs],
        outputs=[_publishable(each) for each in outputs],
        results=results,
        files=files,
        left_out=recorded.get("left_out", []),
    )


def _executed_cells(
    job: Job, variables: dict[str, str], first: str, on_cell: Callable[[], object], stop: Event
) -> list[NotebookNode]:
    # A build that is served from the cache need not wait for these imports.
    from papermill import PapermillExecutionError

    from survutil.pipeline.running.kernel import run_notebook

    cells = [
        v4.new_code_cell(cell.source, metadata={"tags": tags(cell)}) for cell in job.code_cells
    ]
    try:
        executed = run_notebook(
            v4.new_notebook(cells=cells),
            job.settings.for_notebook(paths=True),
            folder=job.book.root,
            variables=variables,
            first=first,
            on_cell=on_cell,
            stop=stop,
        )
    except PapermillExecutionError as error:
        refusal = InputError(error.evalue)
        if error.traceback == refusal._render_traceback_():
            raise refusal from None
        raise BuildError(_cell_failure(job, error)) from None
    except RuntimeError as error:
        message = f"Chapter {job.chapter} lost its kernel, perhaps for lack of memory: {error}"
        raise BuildError(message) from None
    done = [cell for cell in executed.cells if "injected-parameters" not in tags(cell)]
    return [cell for cell in done if cell.cell_type == "code"]


def _cell_failure(job: Job, error: Any) -> str:
    sources = [cell.source for cell in job.code_cells]
    cell = f"code cell {sources.index(error.source) + 1}" if error.source in sources else "a cell"
    before, found, _ = job.script.partition(error.source)
    line = f", line {len(before.splitlines()) + 1}" if found else ""
    traceback = _COLOUR_CODE.sub("", "\n".join(error.traceback[1:]))
    return (
        f"Chapter {job.chapter} failed in {cell} (notebooks/{job.chapter}.py{line}): "
        f"{error.ename}: {error.evalue}\n\n{traceback}"
    )


def _of_type(outputs: Outputs, media_type: str) -> list[Any]:
    return [each["data"][media_type] for each in outputs if media_type in each.get("data", {})]


def _recorded(job: Job, outputs: list[Outputs]) -> dict[str, Any]:
    found = [each for cell in outputs for each in _of_type(cell, MEDIA_TYPE)]
    if len(found) != 1:
        raise BuildError(
            f"Chapter {job.chapter} must display its results once, in its last code cell, "
            f"and did so {len(found)} times."
        )
    return found[0]


def _publishable(outputs: Outputs) -> Outputs:
    """The outputs without warnings and the raw data, and with printed text in one piece."""
    kept: Outputs = []
    for output in outputs:
        data = output.get("data", {})
        raw = [data.pop(each) for each in (MEDIA_TYPE, PIECE_TYPE) if each in data]
        if output.get("name") == "stderr" or (raw and "text/html" not in data):
            continue
        if kept and output["output_type"] == kept[-1]["output_type"] == "stream":
            kept[-1]["text"] += output["text"]
        else:
            kept.append(output)
    return kept


def _without_paths(outputs: Any, job: Job, downloads: Path) -> list[Outputs]:
    """Cut this machine's folders from the front of every path, which leaves a file its name."""
    files = job.settings.files.values()
    folders = {job.book.root, PACKAGE.parent, downloads, cache_folder(), Path(sys.prefix)}
    folders |= {Path.home(), *(path.parent for path in files)}
    folders |= {path.resolve().parent for path in files}
    named = sorted((str(each) for each in folders if each.name), key=len, reverse=True)
    prefixes = "|".join(re.escape(json.dumps(each)[1:-1]) for each in named)
    # The look-behind spares base64, closing tags and web addresses; \\n is a line break in JSON.
    pattern = rf"(?:(?<![\w+/<])|(?<=\\[nt]))(?:{prefixes})(?:/|\\\\|(?![\w+.-]))"
    text = json.dumps(outputs)
    if any(json.dumps(each)[1:-1] in text for each in named):
        text = re.sub(pattern, "", text)
    return json.loads(text)
