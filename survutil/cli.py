"""The `survutil` command: arguments in, exit code out.

Each command imports what it needs when it is called, so that help and refusals come at once.
"""

import argparse
import io
import os
import re
import signal
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from survutil.errors import BuildError, InputError
from survutil.startup import hurry

if TYPE_CHECKING:
    from survutil.pipeline.sources import Book

_OPTION = re.compile(r"-[pgfh]|--[a-z].*")
_OUTCOME_NAMES = ("time", "event", "event_value", "predictors")


def main(arguments: Sequence[str] | None = None) -> int:
    """0: done. 1: a chapter failed, or a comparison found a difference. 2: bad input."""
    if arguments is None:
        hurry()
        arguments = sys.argv[1:]
    options = _parser().parse_args(_shield_values(arguments))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # What `check` prints is a parameter file.
    # A kill or a closed terminal tidies up as Ctrl-C does, unless nohup has the signal ignored.
    stops = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]
    stops = [each for each in stops if signal.getsignal(each) == signal.SIG_DFL]
    for each in stops:
        signal.signal(each, signal.default_int_handler)
    try:
        return options.action(options) or 0
    except BrokenPipeError:
        return 1
    except (InputError, BuildError, OSError) as error:
        print(f"survutil: {error}", file=sys.stderr)
        return 1 if isinstance(error, BuildError) else 2
    except KeyboardInterrupt:
        print("survutil: interrupted. Finished runs are in the cache.", file=sys.stderr)
        return 130
    finally:
        for each in stops:
            signal.signal(each, signal.SIG_DFL)


def _build(options: Namespace) -> None:
    from survutil.pipeline.assemble import build_book

    build_book(_book(), options.out, quick=options.quick)


def _run(options: Namespace) -> None:
    from survutil.pipeline.parameters.settings import chapter_settings

    book = _book()
    settings = chapter_settings(book, options.chapter, options.p, options.f, quick=options.quick)

    from survutil.pipeline.assemble import run_chapter
    from survutil.pipeline.output import new_run_folder

    out = options.out or new_run_folder(options.chapter)
    run_chapter(book, settings, out, html=not options.no_html, manuscript=options.manuscript)


def _params(options: Namespace) -> None:
    from survutil.pipeline.parameters.reference import chapter_list, parameter_list

    print(parameter_list(_book(), options.chapter) if options.chapter else chapter_list(_book()))


def _check(options: Namespace) -> None:
    file, given, reading = _file_and_reading(options, _OUTCOME_NAMES)

    from survutil.data.check import check_file

    outcome = {name: given.get(name) for name in _OUTCOME_NAMES}
    print(check_file(file, **outcome, reading=reading, as_json=options.json))


def _predict(options: Namespace) -> None:
    file, _, reading = _file_and_reading(options, ())
    if "skip_lines" not in dict(options.p):
        reading.pop("skip_lines", None)  # A parameter file counts the lines of the training file.

    from survutil.pipeline.cache import numba_folder
    from survutil.pipeline.running.leftovers import scratch_folder

    with (
        scratch_folder() as scratch,
        numba_folder(scratch) as numba,
        _variable("NUMBA_CACHE_DIR", numba),
    ):
        from survutil.report.predict import predict_file

        print(predict_file(options.folder, file, options.out, reading))


def _fetch(_: Namespace) -> None:
    from survutil.datasets.fetch import fetch

    fetch()


def _verify(options: Namespace) -> int:
    from survutil.pipeline.comparing.verify import update_expected, verify

    if not options.update:
        return 0 if verify(_book(), options.folder, options.p) else 1
    if options.p:
        raise InputError("--update records the default settings, so it takes no -p.")
    update_expected(_book(), options.folder)
    return 0


def _diff(options: Namespace) -> int:
    from survutil.pipeline.comparing.differences import diff

    return 0 if diff(options.first, options.second) else 1


def _sweep(options: Namespace) -> int:
    from survutil.pipeline.sweeps.axes import make_grid

    book = _book()
    grid = make_grid(book, options.chapter, options.g, options.p, options.f, quick=options.quick)

    from survutil.pipeline.output import new_run_folder
    from survutil.pipeline.sweeps.sweep import sweep

    out = options.out or new_run_folder(f"{options.chapter}-sweep")
    return 0 if sweep(book, grid, out, options.scheduler) else 1


def _init(options: Namespace) -> None:
    from survutil.pipeline.starter import copy_sources

    copy_sources(options.folder)
    print(f"Copied the book's sources to {options.folder}. Run `survutil build` there.")


@contextmanager
def _variable(name: str, value: str) -> Iterator[None]:
    before = os.environ.get(name, "")
    os.environ[name] = value
    try:
        yield
    finally:
        os.environ[name] = before


def _book() -> "Book":
    from survutil.folders import find_book
    from survutil.pipeline.sources import Book

    return Book(find_book())


def _file_and_reading(
    options: Namespace, names: Sequence[str]
) -> tuple[Path, dict[str, Any], dict[str, Any]]:
    """A cohort file, its checked parameters, and the reading options among them.

    Any chapter's other parameters are let through, so that one parameter file serves `run` too.
    """
    from survutil.pipeline.parameters.declarations import (
        Parameter,
        declared_parameters,
        reading_options,
    )
    from survutil.pipeline.parameters.settings import checked, existing_file

    book, reading = _book(), reading_options()
    types = {"time": str | None, "event": str | None}
    own = {name: Parameter(name, types.get(name, list[str] | None), None, "") for name in names}
    others = {name for each in book.chapters for name in declared_parameters(book.notebook(each))}
    given = checked(own | reading, options.p, options.f, ignored=sorted(others))
    return existing_file(options.file), given, {key: given[key] for key in given if key in reading}


def _shield_values(arguments: Sequence[str]) -> list[str]:
    """Put a space before a value such as -1e-3 or --, which argparse would take for an option."""
    return [
        f" {word}"
        if at > 1 and arguments[at - 2] in ("-p", "-g") and not _OPTION.fullmatch(word)
        else word
        for at, word in enumerate(arguments)
    ]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="survutil",
        description="Build a book that re-runs published survival studies, or run one of its "
        "chapters with other parameters or on your own cohort.",
        epilog="Exit codes: 0 done; 1 a chapter failed or a comparison differs; 2 bad input.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(action: Callable[[Namespace], Any], summary: str, *arguments: Any) -> None:
        name = action.__name__.lstrip("_")
        own = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        own.set_defaults(action=action)
        for flag, meaning, details in arguments:
            own.add_argument(flag, help=meaning, **details)

    switch = {"action": "store_true"}
    folder = {"type": Path, "metavar": "DIR"}
    repeated = {"action": "append", "type": str.strip, "metavar": ("NAME", "VALUE")}
    chapter = ("chapter", "a name from `survutil params`", {"metavar": "CHAPTER"})
    file = ("file", "a table with one patient in each row", {"type": Path, "metavar": "FILE"})
    quick = ("--quick", "fewer repeats and trials; no section is skipped", switch)
    pair = ("-p", "set a parameter; a list is a,b,c", repeated | {"nargs": 2, "default": []})
    settings = pair, ("-f", "parameters in YAML; -p wins", {"type": Path, "metavar": "FILE.yml"})
    out = ("--out", "where to write (default: a new folder under runs/)", folder)

    command(
        _build,
        "build the whole book",
        quick,
        ("--out", "where to write (default: _build)", folder | {"default": Path("_build")}),
    )
    no_html = ("--no-html", "write the notebook and the results only", switch)
    manuscript = ("--manuscript", "add a Word draft, with its tables and figures as files", switch)
    command(_run, "run one chapter", chapter, *settings, quick, no_html, manuscript, out)
    optional = (*chapter[:2], chapter[2] | {"nargs": "?"})
    command(_params, "list the chapters, or one chapter's parameters", optional)
    as_json = ("--json", "print JSON", switch)
    command(_check, "show how a cohort file is understood", file, *settings, as_json)
    command(
        _predict,
        "score new patients with the model that a run saved",
        ("folder", "the output folder of a run, or a model file, saved or typed", folder),
        file,
        ("--out", "the CSV to write", {"type": Path, "metavar": "FILE.csv", "required": True}),
        *settings,
    )
    command(_fetch, "download the original data into SURVUTIL_DATA")
    command(
        _verify,
        "run again with no cache, and compare the results",
        ("folder", "an output folder (default: book/expected)", folder | {"nargs": "?"}),
        ("-p", "give your file again, as in -p data FILE", pair[2]),
        ("--update", "write book/expected, from a new run or else from DIR", switch),
    )
    command(
        _diff,
        "show the parameters, data, values and verdicts that differ",
        ("first", "an output folder, or book/expected", folder),
        ("second", "another", folder),
    )
    command(
        _sweep,
        "run a grid of parameters, and show how the results move",
        chapter,
        ("-g", "an axis: a,b,c or a b c or 1..20", repeated | {"nargs": "+", "required": True}),
        *settings,
        quick,
        ("--scheduler", "run on a Dask cluster; the data travels to it", {"metavar": "ADDRESS"}),
        out,
    )
    command(_init, "copy out the book's sources for editing", ("folder", "a new folder", folder))
    return parser
