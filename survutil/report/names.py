"""Predictors and their levels as a sentence names them. A user's own words stand as written."""

from collections.abc import Iterable

from survutil.data.cohort import Cohort
from survutil.datasets.phrases import LEVELS, PHRASES, Phrase
from survutil.report.wording import listed

SUBJECTS = {"cox": "the Cox model", "cox_spline": "the spline Cox model", "lasso": "the LASSO"}


def spoken(cohort: Cohort, names: str | Iterable[str]) -> str:
    """One predictor or several, by name or by label, as words for the middle of a sentence.

    >>> from survutil.datasets.embedded import NCCTG
    >>> su.spoken(su.load_cohort("auto", [NCCTG]), ["sex", "wt.loss"])
    'sex and weight loss'
    """
    each = [names] if isinstance(names, str) else names
    return listed(phrase(cohort, name).noun for name in each)


def phrase(cohort: Cohort | None, name: str) -> Phrase:
    label = cohort.label(name) if cohort else name
    return PHRASES.get(label, Phrase(label)) if _is_ours(cohort) else Phrase(label)


def level_words(cohort: Cohort | None, name: str, level: str) -> str:
    if cohort and _is_ours(cohort):
        return LEVELS.get(cohort.label(name), {}).get(level, level)
    return level


def subgroup_words(cohort: Cohort, subgroup: str) -> str:
    """The table's "Age (years): over 63" becomes "where age is over 63"."""
    labels = [cohort.label(name) for name in [*cohort.X, *getattr(cohort.extra, "columns", ())]]
    label = max((each for each in labels if subgroup.startswith(f"{each}: ")), key=len, default="")
    if not label:
        return f'in "{subgroup}"'
    level = level_words(cohort, label, subgroup.removeprefix(f"{label}: "))
    if _is_ours(cohort) and level in ("yes", "no"):
        words = phrase(cohort, label)
        return f"{'with' if level == 'yes' else 'without'} {words.more or words.noun}"
    return f"where {spoken(cohort, label)} is {level}"


def _is_ours(cohort: Cohort | None) -> bool:
    return cohort is not None and cohort.source.kind != "user"
