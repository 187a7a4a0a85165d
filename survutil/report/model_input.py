"""The one way in for a model, saved or typed. The file is data: nothing in it is evaluated."""

import json
from codecs import BOM_UTF8
from math import prod
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from survutil.data.yaml_file import read_yaml
from survutil.errors import InputError
from survutil.report.model_file import FORMAT, saved_rule
from survutil.report.typed_model import TypedModel

# A saved model's `filling` has a number for each pair of terms, so it may be far larger than YAML.
MOST_SAVED_BYTES = 100_000_000


class _Saved(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class _Category(_Saved):
    name: str
    label: str
    type: Literal["category"]
    fill: str
    levels: list[str]
    codes: dict[str, str] = {}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.fill not in self.levels or len(set(self.levels)) < len(self.levels):
            raise ValueError("`levels` must be distinct, and hold `fill`")
        if not set(self.codes.values()) <= set(self.levels):
            raise ValueError("each of `codes` must stand for one of `levels`")
        return self


class _Number(_Saved):
    name: str
    label: str
    type: Literal["number"]
    fill: float
    log_shift: float | None
    knots: list[float]
    range: tuple[float, float]
    accepts: tuple[float, float] = (-np.inf, np.inf)
    choices: list[tuple[str, float]] = []


class _Cause(_Saved):
    coefficients: list[float]
    centre: list[float]
    baseline: list[list[Annotated[float, Field(ge=0)]]]


class _Filling(_Saved):
    mean: list[float]
    weights: list[list[float]]


class _Condition(_Saved):
    levels: list[str] = []
    above: float = -np.inf
    at_most: float = np.inf


class _Limit(_Saved):
    horizon: float
    where: Annotated[dict[str, _Condition], Field(min_length=1)]


class SavedModel(_Saved):
    """What `docs/model-format.md` describes, as far as a risk depends on it."""

    event: str
    time_unit: str
    landmark: Annotated[float, Field(ge=0)] | None = None
    horizons: Annotated[list[float], Field(min_length=1)]
    times: list[float]
    predictors: list[Annotated[_Number | _Category, Field(discriminator="type")]]
    strata: list[_Category]
    follow_up: list[float] | None = None
    short_follow_up: list[_Limit] = []
    filling: _Filling | None = None
    penalised: dict[str, list[str | float] | None] = {}
    causes: Annotated[list[_Cause], Field(min_length=1, max_length=2)]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        rising = [self.times, self.horizons, *(getattr(p, "knots", []) for p in self.predictors)]
        if any((np.diff(each) <= 0).any() for each in rising):
            raise ValueError("`times`, `horizons` and `knots` must rise")
        if not set(self.horizons) <= set(self.times):
            raise ValueError("`times` must hold each horizon")
        named = {*self.penalised, *(name for each in self.short_follow_up for name in each.where)}
        if not named <= {*(p.name for p in self.predictors), *(s.name for s in self.strata)}:
            raise ValueError("`penalised` and `short_follow_up` must name the model's columns")
        for name, values, size in self._sizes():
            if len(values) != size:
                raise ValueError(f"`{name}` has {len(values)} entries where it needs {size}")
        return self

    def _sizes(self) -> list[tuple[str, list[Any], int]]:
        terms = sum(len(saved_rule(each.model_dump()).terms) for each in self.predictors)
        layers = prod(len(each.levels) for each in self.strata)
        sizes: list[tuple[str, list[Any], int]] = []
        for cause in self.causes:
            sizes += [("coefficients", cause.coefficients, terms), ("centre", cause.centre, terms)]
            sizes += [("baseline", cause.baseline, layers)]
            sizes += [("baseline", each, len(self.times)) for each in cause.baseline]
        if self.follow_up is not None:
            sizes += [("follow_up", self.follow_up, layers)]
        if filling := self.filling:
            rows: list[list[Any]] = [filling.mean, filling.weights, *filling.weights]
            sizes += [("filling", each, terms) for each in rows]
        return sizes


def load_model(path: str | Path) -> dict[str, Any]:
    """A saved model file, or a model typed in YAML, checked and in the saved form.

    `file` is added, and holds the file's name.
    """
    path = Path(path).expanduser()
    try:
        with path.open("rb") as file:
            content = file.read(MOST_SAVED_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    suffix, braced = path.suffix.lower(), content.removeprefix(BOM_UTF8).lstrip().startswith(b"{")
    try:
        if suffix == ".json" or (braced and suffix not in (".yml", ".yaml")):
            saved = _saved(path.name, content)
        else:
            saved = TypedModel.model_validate(read_yaml(path, "model file")).saved()
    except ValidationError as error:
        raise InputError(f"{path.name} is not a usable model: {_fault(error)}.") from None
    return saved | {"file": path.name}


def _saved(name: str, content: bytes) -> dict[str, Any]:
    if len(content) > MOST_SAVED_BYTES:
        raise InputError(f"{name} is not a saved model: it is over {MOST_SAVED_BYTES // 10**6} MB.")
    try:
        saved = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not a saved model: {error}") from None
    if not isinstance(saved, dict) or saved.get("format") != FORMAT or "causes" not in saved:
        raise InputError(f"{name} is not a saved model in format {FORMAT}.")
    checked = SavedModel.model_validate(saved).model_dump(exclude_unset=True)
    return {field: value for field, value in checked.items() if value is not None}


def _fault(error: ValidationError) -> str:
    """The first fault, with its place. A misspelt field comes before the gap that it leaves."""
    fault = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    place = ", ".join(
        f"item {step + 1}" if isinstance(step, int) else f"`{step:.60}`"
        for step in fault["loc"]
        if step != "[key]"
    )
    words = {"extra_forbidden": "there is no such field", "missing": "it must be given"}
    text = words.get(fault["type"]) or fault["msg"].removeprefix("Value error, ")
    text = text.replace("Input", "it", 1).split(", unable to")[0].split(" or instance of")[0]
    return f"at {place}, {text}" if place else text
