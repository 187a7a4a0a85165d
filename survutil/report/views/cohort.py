"""What is said of a cohort before any model: its gaps, how it was read, and its size."""

from collections.abc import Iterator
from typing import Any

from survutil.data.cohort import Cohort
from survutil.evaluation.sample_size import SampleSize
from survutil.report import privacy
from survutil.report.views.forms import recorded, sentences
from survutil.report.wording import count, counted, percent


@sentences.register
def _cohort_sentences(cohort: Cohort) -> Iterator[str]:
    incomplete = cohort.X.isna().any(axis=1)
    if incomplete.any():
        if privacy.complete_size(cohort) is None:
            yield "Some predictors have missing values."
        else:
            share = "a few" if incomplete.mean() < 0.005 else percent(incomplete.mean())
            yield f"Some predictors have missing values: {share} of the rows lack at least one."
    else:
        yield "No predictor has a missing value."
    yield from cohort.notes


@sentences.register
def _size_sentences(size: SampleSize) -> Iterator[str]:
    yield (
        f"Riley's criteria ask for {count(size.needed)} patients to fit "
        f"{counted(size.parameters, 'coefficient')}: {count(size.shrinkage)} to keep overfitting "
        f"under 10%, {count(size.optimism)} to keep the apparent fit honest, and "
        f"{count(size.precision)} to know the overall risk within five percentage points."
    )
    verdict = "large enough" if size.large_enough else "too small"
    yield f"With {count(size.available)}, this cohort is {verdict} by that standard."


@recorded.register
def _size_recorded(size: SampleSize) -> dict[str, Any]:
    return {name: value for name, value in size._asdict().items() if name != "available"}
