"""Running jobs on Dask workers that share no disk with the client."""

import io
import json
import logging
import warnings
from collections.abc import Generator
from concurrent.futures import CancelledError
from pathlib import Path
from threading import Event
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from survutil.errors import BuildError, InputError
from survutil.folders import data_folder
from survutil.pipeline import fingerprints
from survutil.pipeline.parameters.declarations import declared_parameters
from survutil.pipeline.parameters.settings import Settings, companions
from survutil.pipeline.results_file import ResultsFile
from survutil.pipeline.running.execution import execute
from survutil.pipeline.running.job import Job, make_job
from survutil.pipeline.running.leftovers import scratch_folder
from survutil.pipeline.running.runner import tell
from survutil.pipeline.sources import Book

_CONNECT_SECONDS = 10


def run_on_cluster(
    jobs: dict[int, Job], address: str
) -> Generator[tuple[int, ResultsFile | BaseException], None, None]:
    """Each job's number with its results or its error, as they finish. All are of one chapter."""
    with _connect(address) as client:
        from distributed import as_completed

        workers = len(client.nthreads())
        tell(f"The cluster has {workers} workers." if workers else "Waiting for a worker to join.")
        files = list({path: None for job in jobs.values() for path in job.settings.files.values()})
        with warnings.catch_warnings():
            # As a task, and not scattered, the parcel outlives the loss of any worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            parcel = client.submit(bytes, _parcel(next(iter(jobs.values())), files), pure=False)
        source = fingerprints.package_digest()
        numbers = {
            client.submit(run_parcel, parcel, _order(job, files, source), pure=False): number
            for number, job in jobs.items()
        }
        for future in as_completed(numbers, loop=client.loop):
            try:
                yield numbers[future], future.result()
            except CancelledError:
                raise BuildError(f"Lost {address}. Run the same command to resume.") from None
            except Exception as error:
                yield numbers[future], error


def run_parcel(parcel: bytes, order: str) -> ResultsFile:
    """On a worker: unpack into a private folder, run, and leave nothing behind."""
    chapter, given, files, source = json.loads(order)
    if source != fingerprints.package_digest():
        raise BuildError("The worker's survutil is not the client's. Install the same on both.")
    with scratch_folder() as folder:
        ZipFile(io.BytesIO(parcel)).extractall(folder)
        book = Book(folder / "book")
        given |= {parameter: folder / path for parameter, path in files.items()}
        job = make_job(book, Settings(chapter, declared_parameters(book.notebook(chapter)), given))
        return execute(job, workers=1, stop=Event(), downloads=folder / "fetched")["results"]


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            '--scheduler needs Dask. Install it with: pip install "dask[distributed]"'
        ) from None
    # It logs a traceback for a lost connection, which we report in a sentence.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None


def _parcel(job: Job, files: list[Path]) -> bytes:
    """A zip archive of the notebook and all that it may read."""
    root, packed = job.book.root, io.BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
        archive.writestr(f"book/notebooks/{job.chapter}.py", job.script)
        for path in [root / "_toc.yml", *job.book.inputs(job.chapter)]:
            archive.write(path, "book" / path.relative_to(root))
        for path in job.fetched:
            archive.write(path, "fetched" / path.relative_to(data_folder()))
        for file in files:
            for path in companions(file):
                archive.write(path, f"files/{files.index(file)}/{path.name}")
    return packed.getvalue()


def _order(job: Job, files: list[Path], source: str) -> str:
    own = job.settings.files
    packed = {name: f"files/{files.index(path)}/{path.name}" for name, path in own.items()}
    return json.dumps([job.chapter, job.settings.changed, packed, source])
