"""Checked parameter values, in the forms that the kernel, the page and the shell need."""

import os
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from pydantic import ConfigDict, TypeAdapter, ValidationError

from survutil.data.options import Reading
from survutil.data.reading.dictionary import seer_dictionary
from survutil.data.yaml_file import read_yaml
from survutil.errors import InputError
from survutil.pipeline.parameters.declarations import (
    READING,
    Parameter,
    choices,
    declared_parameters,
)
from survutil.pipeline.parameters.notation import as_typed, shaped
from survutil.pipeline.sources import Book, suggestion

Declared = dict[str, Parameter]


@dataclass(frozen=True)
class Settings:
    """One chapter's parameters. `given` holds the checked values, with each file as a `Path`."""

    chapter: str
    declared: Declared
    given: dict[str, Any]

    @property
    def files(self) -> dict[str, Path]:
        return {name: value for name, value in self.given.items() if isinstance(value, Path)}

    @property
    def own_data(self) -> bool:
        return "data" in self.files

    @property
    def quick(self) -> bool:
        return bool(self.published.get("quick"))

    @property
    def changed(self) -> dict[str, Any]:
        """What departs from the defaults, with files by name. A given reading option counts."""
        given = self.given | {name: path.name for name, path in self.files.items()}
        return {
            name: given[name]
            for name, each in self.declared.items()
            if name in given and (each.reading or name in self.files or given[name] != each.default)
        }

    @property
    def published(self) -> dict[str, Any]:
        """The effective parameters: flat, with no paths."""
        own = {name: each.default for name, each in self.declared.items() if not each.reading}
        return own | self.changed

    @property
    def command(self) -> str:
        """The shell command that repeats the run."""
        words = ["survutil", "run", self.chapter]
        for name, value in self.changed.items():
            is_quick = (name, value) == ("quick", True)
            words += ["--quick"] if is_quick else ["-p", name, as_typed(value)]
        return shlex.join(words)

    def pinned(self, results: Mapping[str, Any]) -> Self:
        """With the source that a run used in place of `auto`, where `auto` has a choice."""
        if self.own_data or self.published.get("data") != "auto" or not results["data"]:
            return self
        used = results["data"][0].get("dataset")
        others = set(choices(self.declared["data"].annotation)) - {"auto"}
        if used not in others or len(others) == 1:
            return self
        return replace(self, given=self.given | {"data": used})

    def for_notebook(self, *, paths: bool) -> dict[str, Any]:
        """The changed values under the notebook's names, the reading options as one mapping."""
        values = self.changed | {name: str(path) for name, path in self.files.items() if paths}
        reading = {name: values.pop(name) for name in self.changed if self.declared[name].reading}
        return values | ({READING: reading} if reading else {})


def chapter_settings(
    book: Book,
    chapter: str,
    pairs: Iterable[Sequence[Any]] = (),
    file: Path | None = None,
    *,
    quick: bool = False,
) -> Settings:
    declared = declared_parameters(book.notebook(chapter))
    for each in declared.values():
        # As saving in JupyterLab leaves it. The path would be published, and the file not watched.
        if choices(each.annotation) and each.names_file(each.default):
            raise InputError(
                f"The default of {each.name} in notebooks/{chapter}.py names a file. Set it back "
                f'to "{choices(each.annotation)[0]}", and give your file with -p {each.name} FILE.'
            )
    given = checked(declared, pairs, file)
    if quick and "quick" in declared:
        given["quick"] = True
    return Settings(chapter, declared, given)


def checked(
    declared: Declared,
    pairs: Iterable[Sequence[Any]],
    file: Path | None = None,
    ignored: Iterable[str] = (),
) -> dict[str, Any]:
    """The values of a parameter file and of `-p` pairs, which win, each of its declared type."""
    raw = {}
    for name, value in pairs:
        if name in raw:
            raise InputError(f"{name} is given twice. Write a list as one value: a,b,c.")
        raw[name] = (value, Path())
    if file:
        written = read_yaml(file, "parameter file")
        raw = {name: (value, file.parent) for name, value in written.items()} | raw
    known = [*declared, *(name for name in ignored if name not in declared)]
    for name in raw:
        if name not in known:
            raise InputError(f"There is no parameter {name}. {suggestion(name, known)}")
    given = {name: _value(declared[name], *raw[name]) for name in declared if name in raw}
    Reading.of({name: value for name, value in given.items() if declared[name].reading})
    return given


def companions(path: Path) -> list[Path]:
    """A data file, and the SEER*Stat dictionary that lies beside it."""
    dictionary = seer_dictionary(path)
    return [path, dictionary] if dictionary.is_file() else [path]


def existing_file(path: Path, problem: str = "There is no file") -> Path:
    if os.path.isdir(path):  # noqa: PTH112 (unlike pathlib, it accepts any text)
        raise InputError(f"{path} is a folder, not a file.")
    if not os.path.isfile(path):  # noqa: PTH113
        raise InputError(f"{problem} {path}.")
    if not os.access(path, os.R_OK):
        raise InputError(f"You have no permission to read {path}.")
    return path.absolute()


def _value(parameter: Parameter, raw: Any, folder: Path) -> Any:
    try:
        value = shaped(raw, parameter.annotation)
        if not parameter.names_file(value):
            adapter = TypeAdapter(parameter.annotation, config=ConfigDict(allow_inf_nan=False))
            return adapter.validate_python(value)
    except (ValueError, RecursionError) as error:
        typed = as_typed(raw)
        typed = f"{typed[:200]}…" if len(typed) > 200 else typed
        raise InputError(
            f"{parameter.name} cannot be {typed!r}: {_reason(error)}. It takes: {parameter.type}."
        ) from None
    names = ", ".join(map(str, choices(parameter.annotation)))
    problem = f"{parameter.name} must be {f'{names} or ' if names else ''}a file. There is no file"
    return existing_file(folder / os.path.expanduser(value), problem)  # noqa: PTH111


def _reason(error: Exception) -> str:
    text = str(error)
    if isinstance(error, ValidationError):  # Of a type's alternatives, the one that got furthest.
        text = max(error.errors(), key=lambda each: len(each["loc"]))["msg"]
    text = text.removeprefix("Value error, ").replace("Input", "it", 1).rstrip(".")
    return text.split(", unable to")[0]
