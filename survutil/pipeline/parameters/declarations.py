"""The parameters that a notebook declares, read from its source without running it."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import Field

from survutil.data.options import Reading
from survutil.errors import InputError
from survutil.pipeline.sources import read_text

READING = "reading"
_CELL = re.compile(
    r"""^# %%[^\n]*tags=[^\n]*["']parameters["'].*?\n(.*?)(?=^# %%|\Z)""", re.M | re.S
)
_ANNOTATION_NAMES = {"Annotated": Annotated, "Field": Field, "Literal": Literal, "Path": Path}
_TYPE_WORDS = {int: "integer", float: "number", bool: "true or false", str: "text", Path: "file"}
_BOUND_WORDS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}


@dataclass(frozen=True)
class Parameter:
    """One declared name. A `reading` parameter reaches the notebook inside that mapping."""

    name: str
    annotation: Any
    default: Any
    help: str
    reading: bool = False

    @property
    def type(self) -> str:
        return describe(self.annotation)

    def names_file(self, value: Any) -> bool:
        """Whether the value is a path: the type allows one, and it is no listed choice."""
        allowed = Path in members(self.annotation)
        return allowed and isinstance(value, str) and value not in choices(self.annotation)


def declared_parameters(notebook: Path) -> dict[str, Parameter]:
    """A chapter's parameters by their flat names, the reading options last."""
    cell = _CELL.search(read_text(notebook))
    if not cell:
        raise InputError(f"{notebook.name} has no cell tagged `parameters`.")
    try:
        declared = {parameter.name: parameter for parameter in _declarations(cell[1])}
    except (SyntaxError, ValueError, NameError, TypeError) as error:
        raise InputError(f"The parameters cell of {notebook.name} is unusable: {error}") from None
    if declared.pop(READING, None):
        declared |= {name: each for name, each in reading_options().items() if name not in declared}
    return declared


def reading_options() -> dict[str, Parameter]:
    return {
        name: Parameter(
            name,
            field.rebuild_annotation(),
            field.get_default(call_default_factory=True),
            field.description or "",
            reading=True,
        )
        for name, field in Reading.model_fields.items()
    }


def with_defaults(cell: str, values: dict[str, Any]) -> str:
    """The source of a parameters cell, with the given values in place of its defaults."""
    lines = cell.encode().splitlines(keepends=True)
    for name, _, default in reversed(list(_assignments(cell))):
        if name in values:
            first, last = default.lineno - 1, default.end_lineno or default.lineno
            before, after = lines[first][: default.col_offset], lines[last - 1]
            new = repr(values[name]).encode()
            lines[first:last] = [before + new + after[default.end_col_offset :]]
    return b"".join(lines).decode()


def members(annotation: Any) -> list[Any]:
    """The alternatives of a type, without their constraints."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return members(arguments[0])
    if origin in (Union, UnionType):
        return [member for argument in arguments for member in members(argument)]
    return [annotation]


def choices(annotation: Any) -> list[Any]:
    literals = [member for member in members(annotation) if get_origin(member) is Literal]
    return [choice for literal in literals for choice in get_args(literal)]


def describe(annotation: Any) -> str:
    """A type in words, such as "list of number > 0"."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return f"{describe(arguments[0])} {' and '.join(_bounds(arguments[1:]))}".strip()
    if origin in (Union, UnionType):
        return " | ".join(describe(argument) for argument in arguments if argument is not NoneType)
    if origin is Literal:
        return " | ".join(map(str, arguments))
    if origin is list:
        return f"list of {describe(arguments[0])}"
    if origin is dict:
        keys = " or ".join(map(str, choices(arguments[0]))) or "name"
        return f"mapping of {keys} to {describe(arguments[1])}"
    return _TYPE_WORDS.get(annotation) or getattr(annotation, "__name__", str(annotation))


def _bounds(constraints: Any) -> Iterator[str]:
    for constraint in constraints:
        yield from _bounds(getattr(constraint, "metadata", ()))
        for name, sign in _BOUND_WORDS.items():
            if hasattr(constraint, name):
                yield f"{sign} {getattr(constraint, name)}"


def _assignments(cell: str) -> Iterator[tuple[str, ast.AnnAssign, ast.expr]]:
    for node in ast.parse(cell).body:
        if not (isinstance(node, ast.AnnAssign) and node.value):
            raise ValueError(f"`{ast.unparse(node)}` is not of the form `name: type = default`.")
        yield ast.unparse(node.target), node, node.value


def _declarations(cell: str) -> Iterator[Parameter]:
    lines = cell.splitlines()
    for name, node, default in _assignments(cell):
        above = takewhile(lambda line: line.startswith("#"), reversed(lines[: node.lineno - 1]))
        meaning = " ".join(line.lstrip("#").strip() for line in reversed(list(above)))
        annotation = eval(ast.unparse(node.annotation), dict(_ANNOTATION_NAMES))
        try:
            value = ast.literal_eval(default)
        except ValueError:
            raise ValueError(f"the default of `{name}` must be a literal.") from None
        yield Parameter(name, annotation, value, meaning)
