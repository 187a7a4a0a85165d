"""Running chapters side by side, with progress bars and the cache."""

import math
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

from tqdm import tqdm

from survutil.errors import BuildError, InputError
from survutil.pipeline import cache
from survutil.pipeline.results_file import data_used
from survutil.pipeline.running.execution import Outcome, execute
from survutil.pipeline.running.job import Job
from survutil.pipeline.running.leftovers import remove_abandoned_folders

_BAR = "{desc:<12}{percentage:3.0f}% |{bar:30}| {n_fmt}/{total_fmt} {unit} [{elapsed}]"


def run_chapters(jobs: list[Job], *, cached: bool = True) -> dict[str, Outcome]:
    """Each job's outcome by chapter. One failure lets the others finish and reach the cache."""
    remove_abandoned_folders()
    outcomes = {}
    for job in jobs if cached else []:
        if outcome := cache.load("chapters", job.key()):
            outcomes[job.chapter] = outcome
            tell(f"{job.chapter}: unchanged, from the cache. Data: {data_used(outcome['results'])}")
    if waiting := [job for job in jobs if job.chapter not in outcomes]:
        outcomes |= _run_side_by_side(waiting, cached)
    return {job.chapter: outcomes[job.chapter] for job in jobs}


def cores() -> int:
    """The cores that this process may use; `LOKY_MAX_CPU_COUNT` lowers it."""
    from joblib import cpu_count

    return cpu_count()


def tell(message: str) -> None:
    """Print a line without tearing a progress bar."""
    tqdm.write(message)
    sys.stdout.flush()


def progress(name: str, total: int, unit: str) -> tqdm:
    """A bar on a terminal, and nothing in a log."""
    return tqdm(desc=name, total=total, unit=unit, bar_format=_BAR, leave=False, disable=None)


@contextmanager
def kernel_pool(size: int) -> Iterator[tuple[ThreadPoolExecutor, Event]]:
    """Threads that each wait on one kernel. Leaving the block early stops them all."""
    pool, stop = ThreadPoolExecutor(size), Event()
    try:
        yield pool, stop
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def _run_side_by_side(jobs: list[Job], cached: bool) -> dict[str, Outcome]:
    at_once = min(cores(), len(jobs))
    # Twice a fair share, so that cores do not idle while another chapter is in a serial step.
    workers = min(cores(), math.ceil(2 * cores() / at_once))
    if len(jobs) > 2 * cores():
        workers = 1  # The chapters fill the cores, and each worker would import everything again.
    with kernel_pool(at_once) as (pool, stop):
        futures = {
            job.chapter: pool.submit(_run, job, workers, stop, cached)
            for job in sorted(jobs, key=_expected_length, reverse=True)
        }
        errors = [error for future in futures.values() if (error := future.exception())]
    if len(errors) > 1 and all(isinstance(error, InputError | BuildError) for error in errors):
        kind = InputError if all(isinstance(error, InputError) for error in errors) else BuildError
        raise kind("\n\n".join(dict.fromkeys(map(str, errors))))
    return {chapter: future.result() for chapter, future in futures.items()}


def _run(job: Job, workers: int, stop: Event, cached: bool) -> Outcome:
    key, start = job.key(), time.monotonic()
    total = len(job.code_cells) + bool(job.settings.changed)
    with progress(job.chapter, total, "cells") as bar:
        if bar.disable:
            tell(f"{job.chapter}: running {total} cells")
        outcome = execute(job, workers=workers, stop=stop, on_cell=bar.update)
    seconds = time.monotonic() - start
    if cached and job.key() == key:  # Otherwise an input changed during the run.
        cache.store("chapters", key, outcome)
        cache.store("durations", _duration_key(job), seconds)
    tell(f"{job.chapter}: done in {seconds:.0f} s. Data: {data_used(outcome['results'])}")
    return outcome


def _expected_length(job: Job) -> tuple[float, int]:
    """How long the chapter took last time; one never timed goes first, by its amount of code."""
    seconds = cache.load("durations", _duration_key(job)) or math.inf
    return seconds, sum(len(cell.source) for cell in job.code_cells)


def _duration_key(job: Job) -> str:
    return f"{job.chapter}-{'quick' if job.settings.quick else 'full'}"
