"""A model typed from a paper, and its translation into the saved form.

`docs/validating-a-model.md` describes the fields.
"""

import math
from itertools import pairwise
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from survutil.data.options import Unit
from survutil.data.reading.limits import MAX_TERMS
from survutil.data.reading.model_levels import implied_reference
from survutil.data.reading.units import NO_UNIT
from survutil.data.reading.words import level_key, name_key, quote
from survutil.report.model_file import FORMAT

MOST_LOG = 100


def _plain_minus(value: Any) -> Any:
    """A number pasted from a paper has a typesetter's minus sign."""
    return value.replace("−", "-").replace("–", "-") if isinstance(value, str) else value


Pasted = Annotated[float, BeforeValidator(_plain_minus)]
Positive = Annotated[float, Field(gt=0)]
Text = Annotated[str, Field(min_length=1, max_length=300)]


class _Typed(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, str_strip_whitespace=True)


class Term(_Typed):
    """Its part of the score is `effect` × (x − `centre`).

    x is the value over `divide_by`, or the logarithm of that, or 1 for a `level` and else 0.
    """

    column: Text
    level: Text | None = None
    unit: Text | None = None
    log: bool = False
    divide_by: Positive = 1.0
    centre: Pasted | None = None
    coefficient: Pasted | None = None
    hazard_ratio: Positive | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.coefficient is None) == (self.hazard_ratio is None):
            raise ValueError("give either `coefficient` or `hazard_ratio`")
        if self.level and (self.log or self.divide_by != 1):
            raise ValueError("a `level` takes neither `log` nor `divide_by`")
        if self.level and not 0 <= (self.centre or 0) <= 1:
            raise ValueError("the `centre` of a `level` is a share, from 0 to 1")
        if self.log and abs(self.origin) > MOST_LOG:
            raise ValueError("with `log`, the `centre` is a logarithm too")
        return self

    @property
    def effect(self) -> float:
        return math.log(self.hazard_ratio) if self.hazard_ratio else self.coefficient or 0.0

    @property
    def per_unit(self) -> float:
        """The coefficient of the saved form, which has no `divide_by`."""
        return self.effect if self.log else self.effect / self.divide_by

    @property
    def origin(self) -> float:
        """The centre of the saved form."""
        centre = self.centre or 0.0
        return centre + math.log(self.divide_by) if self.log else centre * self.divide_by

    @property
    def name(self) -> str:
        return f"{self.column}={self.level}" if self.level else self.column


class TypedModel(_Typed):
    name: Text | None = None
    event: Text = "the event"
    time_unit: Unit | None = None
    terms: Annotated[list[Term], Field(min_length=1, max_length=MAX_TERMS)]
    baseline_survival: dict[Positive, Annotated[float, Field(gt=0, lt=1)]] = {}
    mean_score: Annotated[Pasted, Field(ge=-MOST_LOG, le=MOST_LOG)] = 0.0

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.baseline_survival and not self.time_unit:
            raise ValueError("`baseline_survival` needs `time_unit`")
        survival = [each for _, each in sorted(self.baseline_survival.items())]
        if any(later > earlier for earlier, later in pairwise(survival)):
            raise ValueError("`baseline_survival` rises with time. Give survival, not risk")
        for terms in self._by_column():
            levels = {level_key(term.level) for term in terms if term.level}
            if len(terms) > 1 and len(levels) < len(terms):
                raise ValueError(
                    f"{quote(terms[0].column)} may have one term as a number, or one for each level"
                )
            if levels and not any(term.effect for term in terms):
                raise ValueError(f"no level of {quote(terms[0].column)} has an effect")
        return self

    def saved(self) -> dict[str, Any]:
        """The saved form, with no time but the horizons, no `range` and no `fill`.

        `centres` holds each centre that was given, in its column's own unit.
        """
        columns = [_predictor(terms) for terms in self._by_column()]
        terms = [term for _, own in columns for term in own]
        horizons, scale = sorted(self.baseline_survival), math.exp(-self.mean_score)
        hazards = [-math.log(self.baseline_survival[each]) * scale for each in horizons]
        cause = {
            "coefficients": [term.per_unit for term in terms],
            "centre": [term.origin for term in terms],
            "baseline": [[0.0, *hazards]],
        }
        return {
            "format": FORMAT,
            "name": self.name,
            "event": self.event,
            "time_unit": self.time_unit or NO_UNIT,
            "horizons": horizons,
            "times": [0.0, *horizons],
            "predictors": [described for described, _ in columns],
            "strata": [],
            "terms": [term.name for term in terms],
            "causes": [cause],
            "centres": {
                term.name: math.exp(term.origin) if term.log else term.origin
                for term in terms
                if term.centre is not None
            },
        }

    def _by_column(self) -> list[list[Term]]:
        """Each column's terms, all under its first spelling."""
        columns: dict[str, list[Term]] = {}
        for term in self.terms:
            own = columns.setdefault(name_key(term.column), [])
            own.append(term.model_copy(update={"column": own[0].column}) if own else term)
        return list(columns.values())


def _predictor(terms: list[Term]) -> tuple[dict[str, Any], list[Term]]:
    """A column as the saved form describes it, and the terms that have a coefficient there."""
    first = terms[0]
    described: dict[str, Any] = {"name": first.column, "label": first.column, "fill": None}
    if not first.level:
        shape: dict[str, Any] = {
            "log_shift": 0.0 if first.log else None,
            "knots": [],
            "unit": first.unit,
        }
        return described | shape | {"type": "number"}, terms
    reference = next((term for term in terms if not term.effect), None)
    rest = [term for term in terms if term is not reference]
    named = [term.level for term in rest if term.level]
    levels = [reference.level if reference else implied_reference(named), *named]
    return described | {"type": "category", "levels": levels}, rest
