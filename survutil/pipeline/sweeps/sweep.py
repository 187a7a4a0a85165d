"""`sweep`: run a grid here or on a cluster, and resume it from the cache."""

from collections.abc import Generator
from concurrent.futures import as_completed
from contextlib import closing
from pathlib import Path

from survutil.errors import BuildError, InputError
from survutil.pipeline import cache, fingerprints
from survutil.pipeline.output import check_replaceable, replacing, write_files
from survutil.pipeline.parameters.notation import as_typed
from survutil.pipeline.results_file import ResultsFile, data_used, result_files
from survutil.pipeline.running.execution import execute
from survutil.pipeline.running.job import Job, make_job
from survutil.pipeline.running.runner import cores, kernel_pool, progress, tell
from survutil.pipeline.site import render, staging
from survutil.pipeline.site.downloads import write_downloads
from survutil.pipeline.sources import Book
from survutil.pipeline.sweeps.axes import Grid
from survutil.pipeline.sweeps.cluster import run_on_cluster
from survutil.pipeline.sweeps.page import sweep_page
from survutil.pipeline.sweeps.table import Run, tidy_csv

Ending = ResultsFile | BaseException


def sweep(book: Book, grid: Grid, out: Path, scheduler: str | None = None) -> bool:
    """Write the table, the page and each run's results, and say whether every run finished."""
    check_replaceable(out)
    points = dict(enumerate(grid.points, start=1))
    jobs = {number: make_job(book, grid.settings(point)) for number, point in points.items()}
    labels = {number: _label(grid, point) for number, point in points.items()}
    endings = _finish(jobs, labels, scheduler)
    errors = [ending for ending in endings.values() if isinstance(ending, BaseException)]
    if len(errors) == len(jobs):
        kind = InputError if isinstance(errors[0], InputError) else BuildError
        raise kind(f"Every run failed. The first: {errors[0]}")
    runs = [_run(number, grid, points[number], jobs[number], endings[number]) for number in jobs]
    _write(book, grid, runs, out)
    for used in dict.fromkeys(data_used(run.results) for run in runs if run.results):
        tell(f"Data: {used}")
    tell(f"{len(runs) - len(errors)} of {len(runs)} runs finished.")
    tell(f"Wrote {out / 'sweep.csv'} and {out / 'html' / 'index.html'}")
    return not errors


def _finish(
    jobs: dict[int, Job], labels: dict[int, str], scheduler: str | None
) -> dict[int, Ending]:
    def key(job: Job) -> str:
        """A cluster's results never stand in for local ones: its libraries may differ."""
        return fingerprints.digest([job.key(), bool(scheduler)])

    keys = {number: key(job) for number, job in jobs.items()}
    endings = {number: found for number in jobs if (found := cache.load("sweeps", keys[number]))}
    waiting = {number: job for number, job in jobs.items() if number not in endings}
    tell(f"{len(jobs)} runs: {len(endings)} from the cache, {len(waiting)} to do.")
    if not waiting:
        return endings
    finishing = run_on_cluster(waiting, scheduler) if scheduler else _run_here(waiting)
    with closing(finishing), progress("sweep", len(waiting), "runs") as bar:
        for number, ending in finishing:
            endings[number] = ending
            bar.update()
            if isinstance(ending, BaseException):
                tell(f"Run {number} ({labels[number]}) failed: {_first_line(ending)}")
                continue
            if key(jobs[number]) == keys[number]:
                cache.store("sweeps", keys[number], ending)
            if bar.disable:
                tell(f"Run {number} ({labels[number]}) done")
    return endings


def _run_here(jobs: dict[int, Job]) -> Generator[tuple[int, Ending], None, None]:
    with kernel_pool(cores()) as (pool, stop):
        numbers = {
            pool.submit(lambda job: execute(job, workers=1, stop=stop)["results"], job): number
            for number, job in jobs.items()
        }
        for future in as_completed(numbers):
            yield numbers[future], future.exception() or future.result()


def _run(number: int, grid: Grid, point: dict[str, int], job: Job, ending: Ending) -> Run:
    if not isinstance(ending, BaseException):
        return Run(number, point, grid.published(point), results=ending)
    # An error may quote a patient's cell or a path, and this text is published.
    error = _first_line(ending)
    if job.settings.files or "/" in error.replace("notebooks/", "") or "\\" in error:
        error = "The message was printed in the terminal; it may quote a file, so it is not kept."
    return Run(number, point, grid.published(point), error=error)


def _write(book: Book, grid: Grid, runs: list[Run], out: Path) -> None:
    table = {"sweep.csv": tidy_csv(runs)}
    with replacing(out) as folder:
        render.render_once(staging.page_sources(book, sweep_page(grid, runs)), folder / "html")
        write_files(folder, table)
        write_downloads(folder / "html", table)
        for run in runs:
            if run.results:
                write_files(folder / "runs" / str(run.number), result_files(run.results, {}))


def _label(grid: Grid, point: dict[str, int]) -> str:
    return ", ".join(f"{name} {as_typed(value)}" for name, value in grid.published(point).items())


def _first_line(error: BaseException) -> str:
    return str(error).partition("\n")[0] or type(error).__name__
