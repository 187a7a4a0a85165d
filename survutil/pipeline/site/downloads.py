"""The files that a page offers: which of the book's they are, and how they are written."""

import json
from collections.abc import Mapping
from pathlib import Path

from survutil.pipeline.output import write_files
from survutil.pipeline.running.job import Job
from survutil.pipeline.sources import read_text


def evidence_files(job: Job) -> dict[str, str]:
    """The claims file, and those of R's answers that the chapter reads, with their scripts.

    Nothing else in `book/data` is published, since it may hold patients.
    """
    files = job.book.inputs(job.chapter)
    claims = [path for path in files if path == job.book.claims(job.chapter)]
    answers = [path for path in files if path.match("r_*.json") and path.name in job.script]
    scripts = [
        path
        for path in files
        if path.suffix == ".R" and any(answer.name in read_text(path) for answer in answers)
    ]
    return {path.name: read_text(path) for path in [*claims, *answers, *scripts]}


def write_downloads(html: Path, files: Mapping[str, str]) -> None:
    """Each file, and a copy as a script for `book.js`: a page on disk can load nothing else."""
    copies = {
        f"{name}.js": f"saveDownload({json.dumps(name)}, {json.dumps(text)});\n"
        for name, text in files.items()
    }
    write_files(html / "downloads", {**files, **copies})
