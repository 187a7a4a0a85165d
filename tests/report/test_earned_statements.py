"""What the report says of awkward simulated cohorts, and what it declines to say."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import survutil as su
from survutil.data.cohort import Cohort, Source
from survutil.data.study import exclude_from_validation, load_study
from survutil.evaluation.comparison import NULL, Evaluation, Fold, Prediction
from survutil.report import privacy
from survutil.report.asides import Passage, for_manuscript
from survutil.report.model_file import risks
from survutil.report.predict import predict_file
from survutil.report.views.calibration import calibration_figures, verdict_sentences
from survutil.report.views.scores import left_out


def simulate(n=400, ends=8.0, competing=0, **columns):
    rng = np.random.default_rng(0)
    x = rng.normal(size=n)
    time, other = rng.exponential(5 * np.exp(-x)), np.arange(n) < competing
    time[other] = np.linspace(0.5, 4, competing)
    y = su.outcome(np.minimum(time, ends), (time < ends) & ~other, other)
    source = Source("mine.csv", "user", "", n)
    return Cohort(pd.DataFrame({"x": x, **columns}), y, source, time_unit="years", min_cell=5)


def judge(cohort, horizons, effect=1.0, scale=1.0):
    """The true risks, unless `effect` or `scale` spoils them."""
    hazard = scale * np.exp(effect * cohort.X["x"].to_numpy()) / 5
    chances = -np.expm1(-np.outer(hazard, horizons))
    overall = [su.observed_risk(cohort.y, each).value for each in horizons]
    null = Prediction(np.zeros(cohort.n), np.tile(overall, (cohort.n, 1)))
    made = {"cox": Prediction(hazard, chances), NULL: null}
    scores = Evaluation(cohort, [Fold(np.arange(cohort.n), made)], horizons)
    scores.draws = 20
    return scores


def time_of_event(cohort, number):
    return float(np.sort(cohort.y["time"][cohort.y["event"]])[number - 1])


def centres(**sizes):
    return pd.Categorical(np.repeat(list(sizes), list(sizes.values())), list(sizes))


@pytest.mark.parametrize(("events", "scored"), [(1, False), (9, False), (10, True)])
def test_a_horizon_is_scored_only_with_ten_events(events, scored):
    cohort = simulate()
    early = time_of_event(cohort, events)
    scores = judge(cohort, [early, 5.0])
    table = su.calibration(scores).join(su.discrimination(scores))
    for name in ("slope", "brier_gain", "auc"):
        assert np.isfinite(table.loc["cox", f"{name}.{early:g}"]) == scored
        assert np.isfinite(table.loc["cox", f"{name}.5"])
    assert ("could not be scored" in su.in_words(su.calibration(scores))) != scored
    assert ("could not be scored" in su.in_words(su.net_benefit(judge(cohort, [early])))) != scored


def test_a_few_events_where_many_were_predicted_show_that_risks_are_too_high():
    cohort = simulate()
    words = su.in_words(su.calibration(judge(cohort, [time_of_event(cohort, 3)], scale=30)))
    assert "too high overall" in words
    assert "Brier" not in words


def test_a_backwards_model_is_called_backwards_and_harmful():
    words = su.in_words(su.calibration(judge(simulate(), [5.0], effect=-1)))
    assert "Cox did clearly worse than giving everyone the same risk by 5 years" in words
    assert "the wrong way round" in words
    assert "too extreme" not in words
    assert "does not clearly beat" not in words


def test_an_abstract_gives_its_verdicts_at_every_horizon():
    scores = judge(simulate(), [2.0, 5.0])
    scores.folds[0].predictions["cox"].incidence[:, 0] = 0.9 + scores.cohort.X["x"] / 100
    table = su.calibration(scores)
    summary = Passage([*verdict_sentences(table, summary=True), calibration_figures(table, "cox")])
    words = " ".join(each["text"] for each in for_manuscript(summary))
    assert "clearly beat giving everyone the same risk by 5 years, but did clearly worse" in words
    assert "risks by 2 years from Cox were too high" in words
    assert "For the risk by 5 years, Cox had a calibration slope of" in words


def test_a_risk_that_leaves_patients_out_is_set_beside_the_whole_curve():
    cohort = simulate(ends=np.repeat([8, 2], [300, 100]), centre=centres(old=300, late=100))
    whole = su.percent(su.observed_risk(cohort.y, 5).value, 1)
    assert f"nobody out, gave {whole} by 5 years" in su.in_words(
        su.calibration(judge(cohort, [5.0]))
    )


@pytest.mark.parametrize(("competing", "said"), [(3, "fewer than 5"), (12, "12")])
def test_competing_events_are_named_and_counted(competing, said):
    cohort = replace(simulate(competing=competing), competing_name="death")
    assert f"event (death) came first in {said} of the patients" in su.in_words(cohort)


def test_a_part_of_a_cohort_gives_no_count_to_subtract_from_the_whole():
    cohort = simulate(ends=np.repeat([8, 2], [300, 100]), centre=centres(old=300, late=100))
    scores = judge(cohort, [5.0])
    assert "of 400 rows in the held-out validation cohort, 100 by" in left_out(scores, [5.0])
    assert "of the rows in the held-out validation cohort, some by 5 years" in left_out(
        scores.within(np.arange(400) < 399), [5.0]
    )


def test_a_weighted_risk_says_what_follow_up_depends_on():
    ends = np.append(np.full(200, 8), np.linspace(0.1, 10, 200))
    scores = judge(simulate(ends=ends, centre=centres(near=200, far=200)), [5.0])
    assert "seemed to depend on centre" in su.in_words(su.calibration(scores))


def test_riley_does_not_count_a_patient_twice():
    cohort = simulate()
    needed = su.sample_size(cohort, 5).needed
    assert 200 < needed <= 400
    assert "was large enough" in su.in_words(su.sample_size(cohort, 5))
    paired = su.sample_size(replace(cohort, groups=np.arange(400) // 2), 5)
    assert "200 patients in 400 rows, the cohort was not clearly large" in su.in_words(paired)


def test_rows_left_out_of_a_held_out_cohort_do_not_follow_from_the_flow(tmp_path):
    cohort = simulate()
    frame = cohort.frame().assign(centre=centres(a=300, b=100))
    frame.to_csv(tmp_path / "mine.csv", index=False)
    columns = {"time": "time", "event": "event", "event_value": None, "predictors": ["x"]}
    study = load_study(tmp_path / "mine.csv", [], [], columns, {}, validate_by="centre")
    development, external = exclude_from_validation(*study[:2], np.arange(100) < 2, "Too low")
    assert [step.removed for step in development.exclusions] == [2, 98]
    assert external.n == 98
    assert privacy.source_rows(development) is None


@pytest.mark.parametrize("competing", [1, 3, 4])
def test_a_few_competing_events_cannot_be_counted_from_the_model_file(competing):
    cohort = simulate(competing=competing, site=centres(a=100, b=150, c=150))
    model = su.Cox(strata=["site"]).fit(cohort.X, cohort.y)
    assert len({tuple(each) for each in model.causes_[1].hazards}) == 1
    saved = su.export_model(model, cohort, [2, 5])
    exposure = np.minimum(cohort.y["time"], 5).sum()
    for baseline in saved["causes"][1]["baseline"]:
        np.testing.assert_allclose(baseline, 2.5 / exposure * np.array(saved["times"]))
    fitted = model.predict_incidence(cohort.X, [2, 5])
    np.testing.assert_allclose(risks(saved, cohort.X), fitted, atol=0.01)


def test_a_validation_cohort_in_other_units_is_named_and_a_like_one_is_not():
    development, external = su.split(simulate(), 0.5)
    assert su.in_words(su.extrapolation(development, external)) == ""
    mixed = external.with_column("x", np.where(np.arange(200) < 60, 88.0, 0.0))
    words = su.in_words(su.extrapolation(development, mixed))
    assert "In 60 of the 200 validation patients, x was outside the range" in words


def test_stability_counts_only_the_rows_that_have_a_risk():
    cohort = simulate(ends=np.repeat([8, 2], [300, 100]), centre=centres(old=300, late=100))
    found = su.stability(su.Cox(strata=["centre"]), cohort, [5], draws=2)
    assert "and 300 patients" in su.in_words(found)
    paired = replace(cohort, groups=np.arange(400) // 2)
    found = su.stability(su.Cox(), paired, [5], draws=2, among=np.arange(400) < 300)
    assert "and 300 rows" in su.in_words(found)


@pytest.mark.parametrize("late", [15, 100])
def test_a_late_centre_gets_no_late_risk_though_it_is_no_stratum(late, tmp_path):
    sizes = {"old": 400 - late, "late": late}
    cohort = simulate(ends=np.repeat([8, 2.5], list(sizes.values())), centre=centres(**sizes))
    model = su.Cox().fit(cohort.X, cohort.y)
    saved = su.export_model(model, cohort, [2, 5])
    expected = model.predict_incidence(cohort.X, [2, 5])
    expected[-late:, 1] = np.nan
    np.testing.assert_allclose(risks(saved, cohort.X), expected)
    file, new, out = (tmp_path / name for name in ("model.json", "new.csv", "risks.csv"))
    file.write_text(json.dumps(saved))
    new.write_text("x,centre\n0,late\n0,old\n")
    assert "no risk by 5 years where centre is late" in predict_file(file, new, out, {})
    assert pd.read_csv(out)["risk_5"].isna().tolist() == [True, False]


def test_a_registry_gives_each_year_the_risks_that_its_closing_date_allows():
    year = np.repeat(np.arange(2011.0, 2021), 60)
    cohort = simulate(600, ends=2020.5 - year, year=year)
    saved = su.export_model(su.Cox().fit(cohort.X, cohort.y), cohort, [1, 5])
    np.testing.assert_array_equal(np.isnan(risks(saved, cohort.X)), 2020.5 - year[:, None] < [1, 5])
