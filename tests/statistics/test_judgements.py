"""The report's judgements: by hand, by their definitions, and against simulated truth."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

import survutil as su
from survutil.data.cohort import Source
from survutil.datasets import scenarios
from survutil.evaluation import metrics
from survutil.evaluation.calibration import calibration_curve
from survutil.evaluation.comparison import NULL, Evaluation, Fold, Prediction
from survutil.evaluation.defaults import regressions
from survutil.evaluation.error_rates import Finding, Trial, error_rates, run_trial
from survutil.evaluation.horizons import reaches
from survutil.evaluation.incidence import Censoring, cumulative_incidence, risk_influence
from survutil.evaluation.intervals import Z95, over_folds
from survutil.evaluation.short_follow_up import short_follow_up
from survutil.report.entries import entries


def judge(cohort, chances, horizons):
    """Ready-made risks, of shape (n, horizons), with the cohort as one test set."""
    made = Prediction(chances[:, -1], chances)
    null = Prediction(np.zeros(cohort.n), np.tile(chances.mean(axis=0), (cohort.n, 1)))
    scores = Evaluation(cohort, [Fold(np.arange(cohort.n), {"cox": made, NULL: null})], horizons)
    scores.draws = 10
    return scores


def test_weights_within_centres_by_hand():
    # A loses no one. B loses two of the four at risk at time 2, so the other two count double.
    # C follows no one to time 3. Each pattern of five is there twenty times.
    time = [1, 4, 4, 4, 4, 1, 2, 2, 2.5, 4, 1, 1.5, 1.5, 1.5, 1.5]
    event = np.array([1, 0, 0, 0, 0, 1, 0, 0, 1, 0, 1, 0, 0, 0, 0], bool)
    X = pd.DataFrame({"centre": pd.Categorical(np.repeat(list("ABC"), 100))})
    y = su.outcome(np.repeat(time, 20), np.repeat(event, 20))
    cohort = su.Cohort(X, y, Source("Made up", "simulated", "", 300))
    scores = judge(cohort, np.repeat([0.2, 0.6, 0.9], 100)[:, None], [3.0])
    weights = [1, 1, 1, 1, 1, 1, 0, 0, 2, 2, 0, 0, 0, 0, 0]
    assert_allclose(scores.follow_up().status.weight, np.repeat(weights, 20))
    assert scores.observed().value == pytest.approx((1 / 5 + 3 / 5) / 2)
    assert scores.estimate("cox", "brier").value == pytest.approx((0.2 * 0.8 + 0.6 * 0.4) / 2)
    # Cases weigh 1 in A and 3 in B, and non-cases 4 and 2.
    assert scores.estimate("cox", "auc").value == pytest.approx((3 * 4 + (4 + 6) / 2) / 24)
    assert scores.observed_over_expected("cox").value == pytest.approx(1)
    assert scores.slope("cox").value == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_unos_c_weights_each_of_a_pair_by_its_own_group(simulate, seed):
    cohort = simulate(80, seed, competing=0.3 * (seed % 2))
    y, risk, group = cohort.y, cohort.X["x0"].round().to_numpy(), np.arange(80) * 3 // 80 - 1
    curves, right, weights = [Censoring(y[group == code]) for code in (0, 1)], [], []
    for i in np.flatnonzero(y["event"] & (y["time"] <= 0.5) & (group >= 0)):
        for j in np.flatnonzero(group >= 0):
            first, second = y["time"][[i, j]]
            if second > first or (second == first and not y["event"][j]) or y["competing"][j]:
                both = curves[group[i]].before(first) * curves[group[j]].before(min(first, second))
                right.append((np.sign(risk[i] - risk[j]) + 1) / 2)
                weights.append(1 / both)
    ours = metrics.grouped_uno_c(y, risk, 0.5, group, curves)
    assert ours == pytest.approx(np.average(right, weights=weights))


def test_rows_move_the_risk_by_as_much_as_rs_standard_error_says(cohorts, r):
    for time, se in zip(r["mgus"]["times"], r["mgus"]["incidence_se"], strict=True):
        risk, moves = risk_influence(cohorts["mgus"].y, time)
        assert risk == pytest.approx(cumulative_incidence(cohorts["mgus"].y).at([time]).risk[0])
        assert np.linalg.norm(moves) == pytest.approx(se, abs=1e-8)


def test_a_copy_of_each_row_does_not_narrow_the_observed_risk(cohorts):
    y = cohorts["lung"].y
    twice = su.observed_risk(np.repeat(y, 2), 365, groups=np.arange(2 * len(y)) // 2)
    assert_allclose(twice, su.observed_risk(y, 365))


def sick_leave_early(n, rng):
    patients = scenarios.ordinary(n, rng)
    return replace(patients, leaves=rng.exponential(8 * np.exp(-0.8 * patients.X["a"].to_numpy())))


@pytest.mark.parametrize("make", [scenarios.registry, scenarios.late_centre, sick_leave_early])
def test_true_risks_are_judged_right_when_censoring_depends_on_the_predictors(make):
    patients = make(40_000, np.random.default_rng(0))
    cohort, chances = patients.cohort(), patients.risks([5.0])
    scores, chance = judge(cohort, chances, [5.0]), chances[:, 0]
    follow_up = scores.follow_up()
    judged, whole = follow_up.judged, patients.uncensored()[follow_up.judged]
    assert judged[patients.closes >= 5].mean() > 0.9
    assert not judged[patients.closes < 4.5].any()
    # About three standard errors each.
    assert scores.slope("cox").value == pytest.approx(1, abs=0.07)
    assert scores.observed_over_expected("cox").value == pytest.approx(1, abs=0.035)
    truth = metrics.status_at(whole, 5.0)
    for name, score in {"brier": metrics.brier, "auc": metrics.auc}.items():
        ours = scores.estimate("cox", name).value
        assert ours == pytest.approx(score(truth, chance[judged]), abs=0.007)
    uno = metrics.uno_c(whole, chance[judged], 5.0)
    assert scores.estimate("cox", "uno_c").value == pytest.approx(uno, abs=0.007)

    groups = su.risk_groups(scores, "cox")
    assert_allclose(groups["observed"], groups["predicted"], atol=0.025)
    dots, smooth = calibration_curve(follow_up, *scores.stacked("cox"), min_cell=0)
    assert_allclose(dots["value"], dots["predicted"], atol=0.045)
    assert_allclose(smooth, smooth.index, atol=0.025)


def test_censoring_that_depends_on_nothing_keeps_the_usual_weights():
    plain = []
    for seed in range(40):
        patients = scenarios.clean(400, np.random.default_rng(seed))
        cohort = patients.cohort()
        weight = judge(cohort, patients.risks([5.0]), [5.0]).follow_up().status.weight
        plain.append(np.array_equal(weight, metrics.status_at(cohort.y, 5.0).weight))
    assert np.mean(plain) >= 0.9


@pytest.mark.parametrize("strata", [[], ["late"]])
def test_a_late_centre_gets_no_ratio_past_its_follow_up(strata):
    cohort = scenarios.late_centre(900, np.random.default_rng(0)).cohort()
    cohort = cohort.with_column("late", su.levels(cohort, "late"))
    scores = su.cross_validate({"cox": su.Cox(strata=strata)}, cohort, [2, 5], repeats=1)
    assert scores.follow_up(2).judged.all()
    assert_array_equal(scores.follow_up(5).judged, cohort.X["late"] == "0")
    table = su.subgroup_scores(scores, "cox", ["late"])
    assert table["observed_over_expected"].isna().tolist() == [False, True]
    assert "too short to check the risks by 5 years where late was 1" in su.in_words(table)
    assert su.export_model(su.Cox(strata=["late"]).fit(cohort.X, cohort.y), cohort, [2, 5])[
        "follow_up"
    ] == [5, 2]


def test_a_stratum_with_short_follow_up_is_not_judged_in_a_cohort_that_has_more():
    rng = np.random.default_rng(0)
    early, later = scenarios.late_centre(600, rng), scenarios.late_centre(600, rng)
    later = replace(later, leaves=np.full(600, 9.0), closes=np.full(600, np.inf))
    development, test = (
        each.with_column("late", su.levels(each, "late"))
        for each in (early.cohort(), later.cohort())
    )
    fitted = {"cox": su.Cox(strata=["late"]).fit(development.X, development.y)}
    scores = su.validate(fitted, development, test, [2.0, 5.0])
    assert_array_equal(scores.follow_up(5.0).judged, test.X["late"] == "0")
    watched = su.stability(fitted["cox"], development, [5.0], draws=2).refits.shape[1]
    assert watched == (development.X["late"] == "0").sum()
    with pytest.raises(su.InputError, match="too few followed to 5 years"):
        su.validate(fitted, development, test.take(test.X["late"] == "1"), [2.0, 5.0])


@pytest.mark.parametrize(("low", "high", "limited"), [(0.8, 1, True), (0.4, 0.6, False)])
def test_only_the_end_of_a_measurement_loses_its_risk_for_short_follow_up(low, high, limited):
    rng = np.random.default_rng(0)
    x, happens = rng.random(1000), rng.exponential(10, 1000)
    leaves = np.where((low < x) & (x < high), rng.uniform(1, 2, 1000), 8)
    y = su.outcome(np.minimum(happens, leaves), happens < leaves)
    cohort = su.Cohort(pd.DataFrame({"x": x}), y, Source("Simulated", "simulated", "", 1000))
    assert bool(list(short_follow_up(cohort, [5.0], np.zeros((1000, 1), bool)))) == limited


@pytest.mark.parametrize("beyond", [0, 2])
def test_follow_up_that_ends_at_the_horizon_is_enough(beyond):
    time = [*range(1, 13), *[12] * 18, *[12.1] * beyond]
    y = su.outcome(time, np.arange(len(time)) < 12)
    case, weight = metrics.status_at(y, 12)
    assert case.sum() == 12
    assert_array_equal(weight, 1)
    assert reaches(y, 12)
    assert not reaches(y, 12.05)


def test_a_group_in_which_nearly_all_had_the_event_still_has_a_risk():
    assert reaches(su.outcome([*np.linspace(0.1, 4, 39), 6], np.arange(40) < 39), 5)


def test_repeats_that_disagree_widen_the_interval_by_hand():
    # Two repeats of two folds have a variance of 2 within each, and so 1 for a repeat's mean. The
    # means are 2 and 4: half their variance is unseen, and half is the luck of two divisions.
    found = over_folds(np.array([1.0, 3, 3, 5]), 1.0, np.array([0, 0, 1, 1]))
    assert found.high == pytest.approx(3 + 4.302653 * np.sqrt(1 + 1 + 1))


def test_a_fault_at_an_early_horizon_is_said_and_recorded():
    patients = scenarios.ordinary(4000, np.random.default_rng(0))
    chances = patients.risks([2.0, 5.0]) * [0.5, 1]
    table = su.calibration(judge(patients.cohort(), chances, [2.0, 5.0]))
    words, values = su.in_words(table), entries("test", table)
    assert words.startswith("The observed risk in the held-out validation cohort")
    assert "The risks by 2 years from Cox were too low overall" in words
    assert "For the risk by 5 years, neither the calibration slope" in words
    assert values["test.too_low"] == values["test.too_low.2"] == ["Cox"]


def test_both_assumptions_share_one_allowance_for_chance():
    cohort = scenarios.clean(300, np.random.default_rng(0)).cohort()
    cox = su.Cox().fit(cohort.X, cohort.y)
    drifts, bends = su.proportional_hazards(cox, cohort), su.linearity(cox, cohort)
    assert drifts.level == bends.level == 0.05 / (8 + 7)


@pytest.mark.parametrize(
    ("estimate", "null", "text"),
    [
        ((0.02, 0.00004, 0.04), 0, "0.020 (0.00004 to 0.040)"),
        ((1.2, 0.998, 1.4), 1, "1.200 (0.998 to 1.400)"),
        ((1.2, 1.0, 1.4), 1, "1.20 (1.00 to 1.40)"),
        ((1.2, np.nan, np.nan), 1, "1.20"),
    ],
)
def test_a_limit_never_reads_as_the_null_that_it_misses(estimate, null, text):
    assert su.number(su.Estimate(*estimate), null=null) == text


@pytest.mark.parametrize(("gaps", "imputations"), [(0, 2), (10, 2), (20, 3), (40, 5), (90, 5)])
def test_a_fold_has_more_imputations_the_more_rows_have_gaps(simulate, gaps, imputations):
    cohort = simulate(100, 0)
    cohort = cohort.with_column("x0", cohort.X["x0"].mask(np.arange(100) < gaps))
    assert regressions(su.Cox(encoder=su.Encoder()), cohort)["cox"].imputations == imputations


def test_the_gaps_scenario_loses_two_values_in_five():
    X = scenarios.gaps(20_000, np.random.default_rng(0)).cohort().X
    assert X["a"].isna().mean() == pytest.approx(0.4, abs=0.01)
    assert X["a"].isna().corr(expit(X["b"])) > 0.3


def test_each_warning_fires_on_a_cohort_that_deserves_it():
    findings = [each for seed in range(3) for each in run_trial(Trial("deserving", seed))]
    fired = pd.DataFrame(findings).groupby("what")["hit"].mean()
    assert len(fired) == 8
    assert fired.min() > 0


def test_error_rates_count_misses_and_widths():
    def found(seed):
        yield Finding("interval", "slope", seed >= 10, error=(-1) ** seed, width=4 * Z95)
        yield Finding("false_alarm", "bent", seed < 10)
        yield Finding("deserved", "bent", seed < 80)

    rates = error_rates((Trial("noise", seed), list(found(seed))) for seed in range(100))
    assert rates.misses == [("slope", "noise", 0.9)]
    assert rates.width.loc["slope", "noise"] == pytest.approx(2)
    assert rates.deserved["bent"] == 0.8
    assert "Calibration slope (noise, 90.0%)" in su.in_words(rates)


def test_a_yes_or_no_outcome_is_judged_with_no_horizon():
    patients = scenarios.ordinary(1000, np.random.default_rng(0))
    cohort = replace(patients.cohort(), y=su.outcome(np.nan, patients.happens <= 5))
    scores = judge(cohort, patients.risks([5.0]), [None])
    assert scores.observed().value == pytest.approx(cohort.events / 1000)
    words = su.in_words(su.calibration(scores))
    assert "Cox clearly beat giving everyone the same risk." in words
    assert su.subgroup_scores(scores, "cox", ["treated"])["judged"].sum() == 1000
    assert len(su.plot_calibration(scores).axes) == 1
