"""Predictors' names in sentences and in plots."""

import numpy as np
import pandas as pd
import pytest

import survutil as su
from survutil.datasets.embedded import NCCTG, ROTTERDAM
from survutil.report import plots
from survutil.report.names import subgroup_words
from survutil.report.style import wrap
from survutil.report.wording import rounded, shared_decimals

LONG = (
    "Highest serum creatinine in the first {} days after the operation, by the central laboratory"
)
CHINESE = "手术后第一周内由中心实验室测定的血清肌酐最高值以及是否接受过辅助化疗或者放射治疗的记录{}"


def read_out(cohort):
    return su.in_words(su.hazard_ratios(su.Cox().fit(cohort.X, cohort.y), cohort))


def test_the_books_predictors_are_spoken_of_plainly():
    breast = su.load_cohort("auto", [ROTTERDAM], predictors=["age", "size", "nodes"])
    assert read_out(breast.take(np.arange(0, breast.n, 2))).endswith(
        "more positive nodes. It was also clearly higher when tumour size was 20 to 50 mm or "
        "over 50 mm rather than 20 mm or less."
    )
    lung = su.load_cohort("auto", [NCCTG], predictors=["sex", "ph.ecog"]).complete_cases()
    assert read_out(lung) == (
        "The hazard of death was clearly higher with a worse ECOG score. "
        "It was clearly lower with female sex."
    )
    assert subgroup_words(lung, "Sex (1 male, 2 female): 2") == "where sex was female"


def test_a_users_columns_stand_as_written():
    age = np.random.default_rng(0).normal(60, 10, 100)
    frame = pd.DataFrame({"Age (years)": age, "t": 200 - age + np.arange(100) % 20, "died": 1})
    cohort = su.read_cohort(frame, time="t", event="died", predictors=["Age (years)"])
    assert su.spoken(cohort, "Age (years)") == "Age (years)"
    assert "clearly higher at higher values of Age (years)." in read_out(cohort)


def test_a_label_for_a_table_is_fitted_to_a_sentence():
    labels = {
        "a": "Age (years)",
        "b": "Karnofsky score",
        "c": "eGFR (ml/min)",
        "d": "Blood pressure (systolic)",
        "e": "Blood pressure (diastolic)",
        "f": "Differentiation",
    }
    frame = pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (50, 7)), columns=[*labels, "t"])
    cohort = su.read_cohort(
        frame.assign(died=1), time="t", event="died", predictors=list(labels), labels=labels
    )
    assert su.spoken(cohort, labels) == (
        "age, Karnofsky score, eGFR, blood pressure (systolic), blood pressure (diastolic) and "
        "differentiation"
    )


@pytest.mark.filterwarnings("ignore:Glyph .* missing")
@pytest.mark.parametrize("pattern", [LONG, CHINESE])
def test_long_names_are_whole_and_leave_the_plot_its_width(pattern):
    names = [pattern.format(days) for days in (7, 30)]
    axes = plots.intervals(dict.fromkeys(names, su.Estimate(1.5, 1.1, 2.0)), "Ratio", width=4.5)
    axes.figure.draw_without_rendering()
    assert axes.get_position().width > 0.8
    drawn = ["".join(text.get_text().split()) for text in axes.texts]
    assert drawn == ["".join(name.split()) for name in names]


def test_a_cut_title_keeps_its_end_and_its_width():
    lines = wrap(CHINESE.format(30), 20).splitlines()
    assert lines[-1].startswith("…")
    assert lines[-1].endswith("30")
    assert [len(line) for line in lines[:-1]] == [10, 10]


@pytest.mark.parametrize(
    ("values", "written"),
    [((63.5, 56.25, 71), "63.5 (56.2 to 71.0)"), ((21, 9.63, 39.1), "21.0 (9.6 to 39.1)")],
)
def test_numbers_side_by_side_share_their_decimals(values, written):
    assert rounded(values, shared_decimals(values)) == written
