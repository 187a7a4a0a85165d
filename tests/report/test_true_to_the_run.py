"""Sentences, captions and cells say no more than the run found. All patients are simulated."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import survutil as su
from survutil.datasets.trials import HEART
from survutil.evaluation.joint_tests import JointTest
from survutil.pipeline.manuscript import word
from survutil.pipeline.manuscript.exhibits import add_exhibits
from survutil.report.methods import methods
from survutil.report.views import exhibits
from survutil.report.views.cohort import landmark_sentence


def patients(time, event, **reading):
    frame = pd.DataFrame({"t": time, "e": event, "age": np.linspace(80, 40, len(time))})
    return su.read_cohort(frame, time="t", event="e", predictors=["age"], min_cell=1, **reading)


def said(value):
    return " ".join(each["text"] for each in methods(value))


def first(value):
    return next(iter(exhibits(value, "")))


@pytest.mark.parametrize("entry", [None, np.zeros(40)])
def test_a_risk_and_a_mean_need_five_at_risk(entry):
    cohort = replace(patients(np.arange(1, 41), np.ones(40, int)), entry=entry)
    for horizon, given in ((36, True), (37, False), (50, True)):
        risk = su.medians(cohort, horizons=[horizon])[f"risk.{horizon}"].item()
        mean = su.restricted_means(cohort, horizon)["mean"].item()
        assert np.isfinite([risk, mean]).tolist() == [given, given]


def test_the_methods_name_what_changes_during_follow_up():
    heart = su.load_cohort("auto", [HEART], intervals=True)
    assert "Simon and Makuch" in said(su.medians(heart, su.levels(heart, "transplant")))
    assert "Simon and Makuch" not in said(su.medians(heart, su.levels(heart, "surgery")))
    cox = su.Cox().fit(heart.X, heart.y, heart.groups, heart.entry)
    assert f"time-dependent in {su.spoken(heart, 'transplant')}:" in said(
        su.hazard_ratios(cox, heart)
    )


def test_a_spline_is_clear_only_if_its_whole_test_is():
    times = np.random.default_rng(0).exponential(np.geomspace(1, 20, 200))
    cohort = patients(times, np.ones(200, int))
    cox = su.Cox(encoder=su.Encoder(splines=["age"])).fit(cohort.X, cohort.y)
    table, ratios = su.ratio_table(cox, cohort), su.hazard_ratios(cox, cohort)
    assert ratios.spline_tests() == table.tests["adjusted"]
    assert "clearly higher" in su.in_words(table) and "clearly higher" in su.in_words(ratios)
    table.tests["adjusted"]["age"] = JointTest(6.8, 3, 0.078)
    assert "clearly" not in su.in_words(table) and "p = 0.078" in su.in_words(table)
    curves = su.spline_curves(cox, cohort)
    assert su.p_value(curves.bends["age"].p) in first(curves).caption


def test_a_landmark_is_stated():
    given = np.arange(1, 41), np.ones(40, int)
    assert "at 2 years" in landmark_sentence(patients(*given, landmark=2, time_unit="years"))
    assert not landmark_sentence(patients(*given))


def test_a_median_keeps_its_half_and_its_lower_limit():
    halfway = su.medians(patients(np.arange(101, 141), np.ones(40, int)))
    assert first(halfway).frame.iloc[0, -1].startswith("120.5 (")
    short = su.medians(patients(np.arange(101, 141), (np.arange(40) < 18).astype(int)))
    assert f"not reached (lower limit {short['median.low'].item():.0f}" in su.in_words(short)


def test_only_a_limit_that_would_mislead_takes_many_decimals():
    assert su.number((1.01945, 0.99999, 1.03929), null=1) == "1.019 (0.99999 to 1.039)"
    assert su.number((0.05, 0.003, 0.37), null=1) == "0.05 (0.003 to 0.37)"


@pytest.mark.parametrize(("columns", "turned"), [(3, [False]), (8, [False, True, False])])
def test_a_wide_table_gets_a_landscape_page(columns, turned):
    rows = [["", *["Observation"] * columns], ["submucosa", *["0.75 (0.50 to 1.20)"] * columns]]
    document = word.new_document("Title")
    table = {"kind": "Table", "number": 1, "caption": "Ratios.", "rows": rows}
    add_exhibits(document, [table, table, table | {"rows": [["", "n"], ["all", "9"]]}])
    assert [page.page_width > page.page_height for page in document.sections] == turned
    assert min(column.width.pt for column in document.tables[0].columns) > 60


def test_the_rule_for_the_final_model_promises_no_unpenalised_fit():
    choice = su.choose_final(patients(np.arange(1, 41), 1))
    assert "Cox needed at least 2 events for 1 coefficient, failing which" in said(choice)


def test_a_parameter_is_quoted_in_word_and_a_users_text_is_not_touched():
    paragraph = word.new_document("Title").add_paragraph()
    word.add_sentences(paragraph, [{"text": "Set `landmark`.", "gap": True}, {"text": "`arm`"}])
    assert paragraph.text == "[Author: Set “landmark”.] `arm`"
