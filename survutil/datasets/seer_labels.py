"""The columns of a SEER*Stat case listing, and what their labels mean."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

_UNKNOWN = re.compile(
    r"|\.|na|n/a|blank\(s\)|(not documented|not applicable|test ordered|no needle|unknown).*"
)
# Stands for the number that a pattern's first group captures.
CAPTURED = None


@dataclass(frozen=True)
class Variable:
    """One SEER variable. Patterns match the whole of a header or label, in lower case.

    Attributes:
        title: the header as SEER*Stat writes it.
        rules: label patterns and their values, tried in order. Yes is 1, and unknown is NaN.
        headers: a pattern for the other headers that it goes by.
        hint: what to say when it is missing.
    """

    title: str
    rules: Mapping[str, float | None]
    headers: str | None = None
    hint: str = ""

    def has_header(self, header: str) -> bool:
        header = _plain(header)
        return header == _plain(self.title) or bool(
            self.headers and re.fullmatch(self.headers, header)
        )

    def value(self, label: str) -> float | None:
        """The number that a label stands for, or None if it does not parse."""
        label = _plain(label)
        for pattern, value in self.rules.items():
            if match := re.fullmatch(pattern, label):
                return float(match[1].replace(",", ".")) if value is CAPTURED else value
        return np.nan if _UNKNOWN.fullmatch(label) else None


def _plain(text: str) -> str:
    return " ".join(text.lower().split())


COLUMNS = {
    "male": Variable("Sex", {"male": 1, "female": 0}),
    "prostate": Variable(
        "Primary Site - labeled",
        {r"619|c61\.?9.*": 1, r"\d{1,3}|c\d\d\.?\d.*": 0},
        headers="primary site",
    ),
    "histology": Variable(
        "Diagnostic Confirmation",
        {
            "positive histology": 1,
            "(pos|direct visual|radiography|clinical diagnosis).*": 0,
        },
    ),
    "age": Variable(
        "Age recode with single ages and 85+",
        {r"(\d{1,2}|1[0-2]\d)\+?(?: years?)?": CAPTURED},
        headers=r"age recode with single ages and \d+\+",
        hint="Ages in bands cannot express 40 to 75.",
    ),
    "year": Variable("Year of diagnosis", {r"((?:19|20)\d\d)": CAPTURED}),
    "months": Variable("Survival months", {"9999": np.nan, r"0*(\d{1,3})(?:\.0)?": CAPTURED}),
    "dead": Variable("Vital status recode (study cutoff used)", {"alive": 0, "dead": 1}),
    "of_prostate_cancer": Variable(
        "SEER cause-specific death classification",
        {
            "alive or dead of other cause": 0,
            r"dead \(attributable to this cancer dx\)": 1,
            r"dead \(missing/unknown cod\)|n/a not .*": np.nan,
        },
    ),
    "psa": Variable(
        "PSA Lab Value Recode (2010+)",
        {r"(\d\d?(?:[.,]\d+)?)(?: or less .*| ng/ml or greater)?": CAPTURED},
    ),
    "gleason": Variable(
        "Gleason Score Clinical Recode (2010+)", {"(?:gleason score )?0?([2-9]|10)": CAPTURED}
    ),
    "cores": Variable(
        "Number of Cores Positive Recode (2010+)",
        {
            r"(\d\d?)(?:\.0| cores?(?: positive)?| positive cores?)?": CAPTURED,
            "all .*negative": 0,
            "x1|100( or more.*)?": 100,
            "x[6-9]|.*(number|count) unknown": np.nan,
        },
    ),
}


def _stage_column(title: str, letter: str, headers: str | None = None) -> Variable:
    """T, N or M as its leading digit: `T2a`, `c2A` and `p2` are all 2."""
    prefix = f"[cp]?{letter.lower()}?"
    rules = {rf"{prefix}([0-4])(?![\d/-]).*": CAPTURED, f"{prefix}x|88": np.nan}
    return Variable(title, rules, headers)


AJCC7_YEARS = (2014, 2015)
# The years of diagnosis that each staging system covers, and its T, N and M columns.
STAGING = {
    AJCC7_YEARS: {x: _stage_column(f"Derived AJCC {x}, 7th ed (2010-2015)", x) for x in "TNM"},
    (2016, 2017): {x: _stage_column(f"Derived SEER Combined {x} (2016-2017)", x) for x in "TNM"},
    (2018,): {
        x: _stage_column(
            f"Derived EOD 2018 {x} Recode (2018+)", x, rf"derived eod 2018 {x.lower()} \(2018\+\)"
        )
        for x in "TNM"
    },
}
PATIENT_ID = Variable("Patient ID", {})
