"""`verify`: run chapters again with no cache, and hold them to earlier results."""

from collections.abc import Sequence
from pathlib import Path

from survutil.errors import InputError
from survutil.folders import WHEEL_BOOK
from survutil.pipeline.comparing import differences
from survutil.pipeline.output import write_files
from survutil.pipeline.parameters.declarations import declared_parameters
from survutil.pipeline.parameters.settings import Settings, chapter_settings
from survutil.pipeline.results_file import ResultsFile, as_json, read_folder
from survutil.pipeline.running.job import Job, make_job
from survutil.pipeline.running.runner import run_chapters
from survutil.pipeline.sources import Book


def verify(book: Book, folder: Path | None, files: Sequence[Sequence[str]]) -> bool:
    """Whether a new run agrees with the folder's results, or else with `book/expected`."""
    folder = folder or book.expected
    recorded = read_folder(folder)
    needed = {name for results in recorded for name in _recorded_files(results)}
    if unneeded := [name for name, _ in files if name not in needed]:
        raise InputError(
            f"verify takes the parameters from {folder}, where {unneeded[0]} is not a file of "
            "yours. Use -p only to give such a file again."
        )
    if differences.is_expected(folder):
        fresh = _run(_default_jobs(book))
        return _conclude(differences.against_expected(recorded, fresh), folder)
    jobs = [make_job(book, _settings(book, results, files)) for results in recorded]
    if not all(map(_same_files, jobs, recorded)):
        return _conclude(False, folder)
    both = zip(recorded, _run(jobs), strict=True)
    pairs = [(old, _with_recorded_names(new, old)) for old, new in both]
    return _conclude(differences.report(pairs), folder)


def update_expected(book: Book, folder: Path | None) -> None:
    """Write the expected results for the data sources in use, and keep those for the others."""
    if book.root == WHEEL_BOOK:
        raise InputError("The installed book is not changed. Copy it out with `survutil init DIR`.")
    found = read_folder(folder) if folder else _run(_default_jobs(book))
    for results in found:
        if results["parameters"] != chapter_settings(book, results["chapter"]).published:
            raise InputError(
                f"{results['chapter']} in {folder} was not run at its default settings, "
                "so it cannot be the expected result."
            )
    write_files(book.expected, {differences.expected_name(each): as_json(each) for each in found})
    print(f"Wrote to {book.expected}: {', '.join(map(differences.expected_name, found))}")


def _default_jobs(book: Book) -> list[Job]:
    return [make_job(book, chapter_settings(book, chapter)) for chapter in book.chapters]


def _run(jobs: list[Job]) -> list[ResultsFile]:
    if len({job.chapter for job in jobs}) < len(jobs):
        raise InputError("That folder holds two results of one chapter. Name one of its files.")
    return [outcome["results"] for outcome in run_chapters(jobs, cached=False).values()]


def _recorded_files(results: ResultsFile) -> dict[str, list[str]]:
    return results["environment"].get("files", {})


def _settings(book: Book, results: ResultsFile, files: Sequence[Sequence[str]]) -> Settings:
    """The recorded parameters and source, with each of the user's files where it is now."""
    chapter, own = results["chapter"], _recorded_files(results)
    declared = declared_parameters(book.notebook(chapter))
    if missing := own.keys() - {name for name, _ in files}:
        again = " ".join(f"-p {name} PATH/{results['parameters'].get(name)}" for name in missing)
        raise InputError(f"{chapter} ran on your own file, whose path is not kept. Add: {again}")
    defaults = {name: each.default for name, each in declared.items() if not each.reading}
    pairs = [
        (name, value)
        for name, value in results["parameters"].items()
        if name not in own and (name not in defaults or value != defaults[name])
    ]
    given_again = [pair for pair in files if pair[0] in own]
    return chapter_settings(book, chapter, [*pairs, *given_again]).pinned(results)


def _same_files(job: Job, results: ResultsFile) -> bool:
    now, then = job.fingerprints()["files"], _recorded_files(results)
    for name in then:
        if now.get(name) != then[name]:
            print(
                f"{job.chapter}: DIFFERS, the data changed. The file given as {name} has not the "
                f"SHA-256 hash of {results['parameters'].get(name)}, so nothing was run."
            )
    return now == then


def _with_recorded_names(new: ResultsFile, old: ResultsFile) -> ResultsFile:
    """A file with the recorded hash is the same file under any name, and `auto` stays `auto`."""
    renamed = {"data", *_recorded_files(old)}
    names = {name: value for name, value in old["parameters"].items() if name in renamed}
    by_hash = {each["sha256"]: each["name"] for each in old["data"] if each["kind"] == "user"}
    data = [each | {"name": by_hash.get(each["sha256"], each["name"])} for each in new["data"]]
    return new | {"parameters": new["parameters"] | names, "data": data}


def _conclude(agreed: bool, folder: Path) -> bool:
    print(f"Verified against {folder}." if agreed else f"Not verified: {folder} differs.")
    return agreed
