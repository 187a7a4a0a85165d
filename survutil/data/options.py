"""The options for reading a cohort file, declared once for every chapter and command."""

import io
from collections.abc import Iterable, Mapping
from datetime import date
from difflib import get_close_matches
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator

from survutil.errors import InputError
from survutil.lists import split_list

Unit = Literal["days", "weeks", "months", "years"]


def as_list(value: Any) -> list[str]:
    """A list of text, from a list or from the bare number or string that papermill may inject.

    A string is split at the commas that lie outside brackets.
    """
    if value is None:
        return []
    if isinstance(value, str):
        value = split_list(value)
    items = value if isinstance(value, Iterable) else [value]
    return [str(_bracketed(item)).strip() for item in items]


def _bracketed(value: Any) -> Any:
    """YAML takes the item `[Not Available]` for a list."""
    return f"[{', '.join(map(str, value))}]" if isinstance(value, list) else value


class Reading(BaseModel):
    """Users give these by their flat names; a notebook gets them as its `reading` mapping."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    sheet: str | None = Field(None, description="The sheet of a workbook that has several.")
    encoding: str = Field("utf-8", description="Text encoding, such as gb18030 or windows-1252.")
    delimiter: Literal["comma", "semicolon", "tab", "pipe", "space"] | None = Field(
        None, description="What separates the cells of a text file, if it is not found."
    )
    decimal: Literal["point", "comma"] | None = Field(
        None, description="The decimal mark, which settles numbers such as 1,234 and 1.234."
    )
    date_order: Literal["day-first", "month-first", "year-first"] | None = Field(
        None, description="The order that settles dates such as 01/02/2020."
    )
    skip_lines: list[int] = Field(
        [], description="Numbers of lines that are not patients, such as units or totals."
    )
    missing: list[Annotated[str, BeforeValidator(_bracketed)]] = Field(
        [], description="Further values that mean missing: `unknown`, or `age=999` for one column."
    )
    start: str | None = Field(None, description="Column with the date that follow-up starts.")
    end: str | None = Field(None, description="Column with the date that follow-up ends.")
    event_time: str | None = Field(
        None, description="Column with the time or date of the event, if that is kept apart."
    )
    closing_date: str | None = Field(
        None, description="The date, as YYYY-MM-DD, that ends follow-up where there is no end date."
    )
    missing_time: Literal["exclude"] | None = Field(
        None, description="Leave out those with no time, even if most of them share an outcome."
    )
    entry: str | None = Field(
        None, description="Column with the time or date at which a row comes under observation."
    )
    landmark: float | None = Field(
        None, ge=0, description="Keep those at risk at this time, and count follow-up from it."
    )
    time_unit: Unit | None = Field(
        None, description="The unit of `time`, or the unit to turn `start` and `end` into."
    )
    show_time_in: Unit | None = Field(
        None, description="The unit to convert follow-up to. Horizons and `landmark` are in it."
    )
    blank_event: Literal["censored", "missing"] | None = Field(
        None, description="What a blank in the event column means."
    )
    competing: list[str] = Field(
        [], description="A column that marks a competing event, or event values that compete."
    )
    censored: list[str] = Field(
        [], description="Event values that mean censored, where the column has more than two."
    )
    categorical: list[str] = Field([], description="Predictors whose numbers are codes.")
    reference: dict[str, str] = Field({}, description="The reference level of a category.")
    id: str | None = Field(
        None, description="Column that identifies a patient, or `none` if no patient is repeated."
    )
    repeated: Literal["first", "visits", "clustered"] | None = Field(
        None,
        description="Where a patient's rows disagree: keep the first, join visits, or cluster.",
    )
    where: dict[str, list[str] | dict[Literal["min", "max"], str]] = Field(
        {}, description="Keep patients by level or range: `{trt: [1, 2], age: {min: 18}}`."
    )
    labels: dict[str, str] = Field({}, description="Words to show for columns: `trt=Treatment`.")
    levels: dict[str, dict[str, str]] = Field(
        {}, description="Names for the codes of a category: `{trt: {1: Drug, 2: Placebo}}`."
    )
    event_name: str | None = Field(None, description="The event as a noun, such as `death`.")
    competing_name: str | None = Field(None, description="The competing event as a noun.")
    min_cell: int = Field(5, ge=1, description="Smaller counts in your data are hidden.")

    @property
    def patient(self) -> str | None:
        """The column that identifies a patient, if there is one."""
        return None if (self.id or "").casefold() == "none" else self.id

    @property
    def columns(self) -> list[str]:
        """The columns that the options name, apart from those of the outcome."""
        return [*filter(None, [self.patient]), *self.coded, *self.where, *self.labels]

    @property
    def coded(self) -> list[str]:
        """The columns that are categories, even if they hold numbers."""
        return [*self.categorical, *self.reference, *self.levels]

    @field_validator("where", mode="before")
    @classmethod
    def _conditions(cls, value: Any) -> Any:
        if not isinstance(value, Mapping):
            return value
        conditions: dict[str, Any] = {}
        for name, each in value.items():
            if not isinstance(each, Mapping):
                conditions[name] = as_list([each] if isinstance(each, str) else each)
            elif set(each) <= {"min", "max"}:
                conditions[name] = {side: str(bound) for side, bound in each.items()}
            if not conditions.get(name):
                raise ValueError(f"give {name} a list of levels, or a range with min or max")
        return conditions

    @field_validator("closing_date", mode="before")
    @classmethod
    def _a_date(cls, value: Any) -> str | None:
        try:
            return value and str(date.fromisoformat(str(value).removesuffix(" 00:00:00")))
        except ValueError:
            raise ValueError("write it as YYYY-MM-DD, such as 2020-12-31") from None

    @field_validator("skip_lines", "missing", "competing", "censored", "categorical", mode="before")
    @classmethod
    def _listed(cls, value: Any) -> list[str]:
        return as_list(value)

    @field_validator("reference", mode="before")
    @classmethod
    def _levels_as_text(cls, value: Any) -> Any:
        """YAML turns the level `no` into a boolean."""
        if not isinstance(value, Mapping):
            return value
        return {str(column): str(level) for column, level in value.items()}

    @field_validator("levels", mode="before")
    @classmethod
    def _codes_as_text(cls, value: Any) -> Any:
        if not isinstance(value, Mapping):
            return value
        return {column: cls._levels_as_text(names) for column, names in value.items()}

    @field_validator("encoding")
    @classmethod
    def _known(cls, name: str) -> str:
        try:
            io.TextIOWrapper(io.BytesIO(), name)
        except LookupError:
            raise ValueError(f"{name!r} is not an encoding; try gb18030 or windows-1252") from None
        return name

    @classmethod
    def of(cls, options: "Mapping[str, Any] | Reading | None") -> Self:
        """Check a mapping of options, with a message that a user can act on."""
        try:
            return cls.model_validate(dict(options or {}))
        except ValidationError as error:
            fault = error.errors()[0]
        name = str(fault["loc"][0])
        if name in cls.model_fields:
            raise InputError(f"`{name}`: {fault['msg'].removeprefix('Value error, ')}.")
        nearest = get_close_matches(name, cls.model_fields, n=1, cutoff=0)[0]
        raise InputError(f"`{name}` is not an option for reading a file. Did you mean `{nearest}`?")
