"""The three forms of a value. Each module beside this one registers them for its own kind."""

from collections.abc import Iterable
from functools import singledispatch
from typing import Any

from survutil.evaluation.intervals import Estimate
from survutil.report.exhibits import Exhibit


@singledispatch
def exhibits(value: Any, caption: str) -> Iterable[Exhibit]:
    """Its tables and figures. A `caption` replaces the first sentence of the first one's."""
    raise TypeError(f"`show` has no table or figure for a {type(value).__name__}.")


@singledispatch
def sentences(value: Any) -> Iterable[str]:
    raise TypeError(f"`in_words` has no words for a {type(value).__name__}.")


@singledispatch
def recorded(value: Any) -> Any:
    """What the results file keeps of it."""
    if hasattr(value, "_asdict") and not isinstance(value, Estimate):
        return value._asdict()
    return value
