"""Predictors and their levels as a sentence names them. A user's own columns stand as written."""

import re
from collections.abc import Iterable

from survutil.data.cohort import Cohort
from survutil.datasets.phrases import LEVELS, PHRASES, Phrase
from survutil.report.wording import listed

SUBJECTS = {"cox": "the Cox model", "cox_spline": "the spline Cox model", "lasso": "the LASSO"}
_BRACKETS = re.compile(r"(?<=\S) \([^()]*\)$")
_COMMON = re.findall(
    r"\w+",
    """
    adjuvant age albumin alcohol alkaline anaemia arm ascites atrial bicarbonate bilirubin blood
    body calcium cancer cardiovascular cause centre chemotherapy cholesterol chronic clinical
    comorbidity creatinine current depth diabetes diagnosis dialysis diastolic disease distant dose
    duration edema education ejection ethnicity extent family female gender glucose grade group
    haemoglobin heart height hemoglobin histologic histological histology hormonal hospital
    hypertension income kidney liver local lung lymph male marital menopausal metastases metastasis
    nodal node nodes number oedema performance phosphate platelet platelets positive potassium
    previous primary prior proteinuria prothrombin race radiotherapy region renal residual serum sex
    site size smoker smoking sodium stage stroke surgery surgical systolic therapy time total
    transplant treatment triglycerides tumor tumour type urea urinary urine vascular weight white
    year
    """,
)
_COMMON_ENDING = re.compile(
    r"(tion|sion|ity|ment|ness|logy|ical|ive|ism|itis|emia|osis|pathy|tomy)$"
)
_PLURAL = re.compile(r"\b(cells|lesions|metastases|nodes|platelets|symptoms|triglycerides)$")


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
    if _is_ours(cohort):
        return PHRASES.get(label, Phrase(label))
    given = list(cohort.labels.values()) if cohort else []
    return Phrase(_mid_sentence(label, given) if label in given else label)


def _mid_sentence(label: str, labels: list[str]) -> str:
    """A label that was written to head a row: "Age (years)" becomes "age".

    Its brackets stay if they tell it from another. So does its capital, unless the word is a common
    one, since it may be someone's name.
    """
    bare = _BRACKETS.sub("", label)
    if sum(_BRACKETS.sub("", each).lower() == bare.lower() for each in labels) > 1:
        bare = label
    first = re.split(r"\W", bare)[0]
    common = first.lower() in _COMMON or _COMMON_ENDING.search(first)
    return bare[0].lower() + bare[1:] if first.istitle() and common else bare


def was(noun: str) -> str:
    """The verb that agrees with a predictor's name."""
    return "were" if _PLURAL.search(noun) and " of " not in noun else "was"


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
    noun = spoken(cohort, label)
    return f"where {noun} {was(noun)} {level}"


def _is_ours(cohort: Cohort | None) -> bool:
    return cohort is not None and cohort.source.kind != "user"
