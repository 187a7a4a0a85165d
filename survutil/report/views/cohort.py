"""What is said of a cohort before any model: its gaps, how it was read, and its size."""

from collections.abc import Iterator
from typing import Any

from survutil.data.cohort import Cohort
from survutil.evaluation.extrapolation import Extrapolation
from survutil.evaluation.sample_size import SampleSize
from survutil.report import privacy
from survutil.report.asides import Advice, Aside
from survutil.report.names import spoken
from survutil.report.views.forms import recorded, sentences
from survutil.report.wording import count, counted, duration, percent


@sentences.register
def _cohort_sentences(cohort: Cohort) -> Iterator[str]:
    if competing := int(cohort.y["competing"].sum()):
        name = (
            "" if cohort.competing_name == Cohort.competing_name else f" ({cohort.competing_name})"
        )
        size = privacy.shown_count(competing, cohort.min_cell).replace("<", "fewer than ")
        yield f"A competing event{name} came first in {size} of the {cohort.row_noun}."
    incomplete = cohort.X.isna().any(axis=1)
    if incomplete.any():
        if privacy.complete_size(cohort) is None:
            yield "Some predictors had missing values."
        else:
            share = "a few" if incomplete.mean() < 0.005 else percent(incomplete.mean())
            yield f"Some predictors had missing values: {share} of the rows lacked at least one."
    else:
        yield "No predictor had a missing value."
    yield from map(Aside, cohort.notes)


@sentences.register
def _extrapolation_sentences(found: Extrapolation) -> Iterator[str]:
    cohort = found.cohort
    for name, rows in found.outside.items():
        size = privacy.part_size(cohort, rows)
        yield (
            f"In {'some' if size is None else count(size)} of the {count(cohort.n)} validation "
            f"{cohort.row_noun}, {spoken(cohort, name)} was outside the range that the model was "
            "fitted on."
        )
    if found.outside:
        yield "Their risks were extrapolated."
        yield Advice("Check the units before blaming the model.")


@recorded.register
def _extrapolation_recorded(found: Extrapolation) -> dict[str, Any]:
    return {"outside_range": [found.cohort.label(name) for name in found.outside]}


@sentences.register
def _size_sentences(size: SampleSize) -> Iterator[str]:
    yield (
        f"Riley's criteria asked for {count(size.needed)} patients to fit "
        f"{counted(size.parameters, 'coefficient')}: {count(size.shrinkage)} to keep overfitting "
        f"under 10%, {count(size.optimism)} to limit the optimism of the apparent fit, and "
        f"{count(size.precision)} to estimate the overall risk within five percentage points."
    )
    has = count(size.patients)
    if size.patients != size.available:
        has += f" patients in {count(size.available)} rows"
        yield "A patient's rows are worth at least one patient, and at most one each."
    yield f"With {has}, the cohort was {size_verdict(size)} by that standard."


def size_verdict(size: SampleSize) -> str:
    if size.too_small:
        return "too small"
    return "large enough" if size.large_enough else "not clearly large enough"


@recorded.register
def _size_recorded(size: SampleSize) -> dict[str, Any]:
    own = ("available", "patients")
    return {name: value for name, value in size._asdict().items() if name not in own}


def landmark_sentence(cohort: Cohort) -> str:
    """For a summary or a figure, which is read without the notes on how the file was read."""
    if not cohort.landmark:
        return ""
    landmark = duration(cohort.landmark, cohort.time_unit)
    return f"Times were counted from a landmark at {landmark}, among patients then still at risk."
