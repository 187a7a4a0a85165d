"""Table 1 by group, with standardised differences."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from survutil.evaluation.balance import UNEVEN, Balance
from survutil.report.baseline import Baseline, baseline
from survutil.report.exhibits import Exhibit
from survutil.report.names import spoken
from survutil.report.privacy import HIDDEN
from survutil.report.views.forms import exhibits, recorded, sentences
from survutil.report.wording import number


@exhibits.register
def _exhibits(found: Balance, caption: str) -> Iterator[Exhibit]:
    if found.differences.empty:
        return
    table, owners = _baseline(found, caption)
    texts = {name: _text(value) for name, value in _shown(found).items()}
    frame = table.frame.assign(**{"Standardised difference": [texts.pop(n, "") for n in owners]})
    notes = [table.caption]
    if len(found.parts) > 2:
        notes.append("Each difference is the largest between any two groups.")
    if found.overlap:
        notes.append("A patient is described on first entering each group.")
    yield replace(table, frame=frame, caption=" ".join(notes))


@sentences.register
def _sentences(found: Balance) -> Iterator[str]:
    if found.uneven:
        uneven = spoken(found.cohort, found.uneven)
        yield f"The groups had a standardised difference over {UNEVEN} in {uneven}."
    elif found.differences.notna().any():
        yield f"No standardised difference was over {UNEVEN}."


@recorded.register
def _recorded(found: Balance) -> dict[str, Any]:
    return {"smd": _shown(found), "uneven": [found.cohort.label(name) for name in found.uneven]}


def _baseline(found: Balance, caption: str = "") -> Baseline:
    everyone = {} if found.overlap else {"All patients": found.cohort}
    lead = caption or f"Characteristics of the patients, by {spoken(found.cohort, found.group)}."
    return baseline(found.cohort, everyone | found.parts, lead)


def _shown(found: Balance) -> dict[str, float | None]:
    """None where the predictor's own cells are hidden, since the difference is made from them."""
    if found.differences.empty:
        return {}
    table, owners = _baseline(found)
    counted = [not label.endswith(": missing") for label in table.frame.index]
    hidden = set(np.array(owners)[table.frame.eq(HIDDEN).any(axis=1).to_numpy() & counted])
    return {name: None if name in hidden else value for name, value in found.differences.items()}


def _text(value: float | None) -> str:
    if value is None:
        return HIDDEN
    return "no overlap" if np.isinf(value) else number(value)
