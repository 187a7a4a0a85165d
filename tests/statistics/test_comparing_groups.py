"""The statistics that compare groups, against R's recorded answers and against simulated truth."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import survutil as su
from survutil.data.cohort import Source
from survutil.data.outcome import clusters, other_cause
from survutil.datasets.trials import HEART, MYELOMA, PBC_IN_MONTHS
from survutil.evaluation.incidence import at_risk, cumulative_incidence
from survutil.evaluation.spline_curves import ratios_along
from survutil.evaluation.subdistribution import FineGrayFit, layers_of
from survutil.folders import find_book

R = json.loads((find_book() / "book/data/r_groups.json").read_bytes())
PBC, THREE = R["pbc"], ["placebo", "age", "edema"]
SIMULATED = Source("Simulated", "simulated", "", 0)


def close(ours, theirs):
    assert_allclose(np.ravel(ours), np.ravel(np.array(theirs, float)), rtol=1e-6, atol=1e-7)


def fitted(cohort, predictors, **options):
    part = cohort.select(predictors)
    return su.Cox(**options).fit(part.X, part.y, part.groups, part.entry), part


def same_terms(terms, theirs):
    close([terms["coef"], terms["se"]], [theirs["coef"], theirs["se"]])


@pytest.fixture(scope="module")
def pbc():
    return su.load_cohort("auto", [PBC_IN_MONTHS], reading={"competing": ["transplanted"]})


@pytest.fixture(scope="module")
def heart():
    return su.load_cohort("auto", [HEART], intervals=True)


@pytest.mark.parametrize(("column", "key"), [("placebo", "arms"), ("stage", "stages")])
def test_medians_and_restricted_means(column, key):
    deaths = su.load_cohort("auto", [PBC_IN_MONTHS])
    groups = su.levels(deaths, column)
    close(list(su.medians(deaths, groups).estimates("median").values()), PBC[key]["median"])
    means = su.restricted_means(deaths, 120, groups)
    close([means["mean"], means["se"]], [PBC[key]["mean"], PBC[key]["mean_se"]])
    gap, se = np.diff(PBC[key]["mean"])[0], np.hypot(*PBC[key]["mean_se"][:2])
    close(means.iloc[1][["difference", "difference.high"]].tolist(), [gap, gap + 1.959964 * se])


def test_a_median_is_the_middle_of_a_stretch_at_one_half(simulate):
    four = replace(simulate(4, 0), y=su.outcome([1, 2, 4, 9], [1, 1, 1, 1]))
    assert su.medians(four)["median"].item() == 3
    assert su.restricted_means(four, 20)["mean"].item() == pytest.approx(4)


def test_a_group_that_is_not_followed_to_the_horizon_has_no_mean(simulate):
    four = replace(simulate(4, 0), y=su.outcome([1, 2, 4, 9], [1, 0, 1, 0]))
    assert su.restricted_means(four, 5, list("aabb"))["mean"].isna().tolist() == [True, False]
    assert su.medians(four, list("aabb"), [5])["risk.5"].isna().tolist() == [True, False]


def test_time_lost_and_grays_test(pbc):
    lost = su.restricted_means(pbc, 120, su.levels(pbc, "placebo"))
    close([lost["mean"], lost["se"]], [PBC["lost"]["mean"], PBC["lost"]["se"]])
    tests = [su.gray_test(pbc.y, su.levels(pbc, name)) for name in ("placebo", "stage")]
    close([test.statistic for test in tests], PBC["gray"])


def test_standardised_differences(pbc):
    close(su.balance(pbc, "placebo").differences[["age", "female", "stage"]], PBC["standardised"])
    copied = pbc.with_column("twin", pbc.X["placebo"])
    assert su.balance(copied, "placebo").differences["twin"] == np.inf


def test_table_two(pbc):
    death = su.ratio_table(*fitted(pbc, THREE))
    other = su.ratio_table(*fitted(pbc, THREE[:2]), competing=True)
    for side in ("crude", "adjusted"):
        same_terms(death.terms[side], PBC["death"][side])
        same_terms(other.terms[side], PBC["transplant"][side])
        close(np.log(death[side].iloc[2:]), PBC["death"][side]["coef"][2:])
    close([death.tests[side]["edema"].statistic for side in ("crude", "adjusted")], PBC["edema"])


def test_a_level_with_no_events_is_tested_by_likelihood_ratio(pbc):
    other = su.ratio_table(*fitted(pbc, THREE), competing=True)
    assert other["adjusted.separated"].tolist() == [False, False, False, True]
    close(other.tests["adjusted"]["edema"].statistic, PBC["edema_separated"])
    transplants = replace(pbc, y=other_cause(pbc.y))
    unpenalised = su.fine_gray(*fitted(transplants, THREE))
    assert unpenalised["adjusted"].isna().tolist() == [False, False, False, True]
    assert np.isnan(unpenalised.tests["adjusted"]["edema"].p)


def test_crude_ratios_use_every_patient_and_the_imputed_values(simulate):
    cohort = simulate(1500, 0, coef=(0.8, 0), columns=2)
    truth = su.ratio_table(*fitted(cohort, ["x0", "x1"])).terms["crude"]
    # Gaps that depend on the outcome, so that the complete cases are biased.
    gaps = cohort.y["event"] & (cohort.X["x1"] > 0)
    gappy = cohort.with_column("x0", cohort.X["x0"].mask(gaps))
    found = su.ratio_table(*fitted(gappy, ["x0", "x1"], imputations=10)).terms["crude"]
    close(found.loc["x1"], truth.loc["x1"])
    assert abs(found.loc["x0", "coef"] - truth.loc["x0", "coef"]) < 2 * found.loc["x0", "se"]
    assert found.loc["x0", "se"] > truth.loc["x0", "se"]


def test_fine_and_gray(pbc):
    table = su.fine_gray(*fitted(pbc, THREE))
    same_terms(table.terms["adjusted"], PBC["fine_gray"])
    same_terms(table.terms["crude"].iloc[0], PBC["fine_gray_crude"])


def test_fine_and_gray_with_a_curve_of_censoring_for_each_stage(pbc):
    Z, stage = su.Encoder().fit_transform(pbc.X[THREE]), pd.factorize(pbc.X["stage"])[0]
    fit = FineGrayFit(Z, layers_of(pbc.y, np.zeros(pbc.n, int), stage))
    close(fit.coef_, PBC["fine_gray_by_stage"]["coef"])
    # In crr's errors, each curve moves every group's weights. In ours it moves only its own.
    assert_allclose(fit.se_, PBC["fine_gray_by_stage"]["se"], rtol=0.005)
    twice, one = np.tile(np.arange(pbc.n), 2), np.zeros(2 * pbc.n, int)
    doubled = FineGrayFit(Z[twice], layers_of(pbc.y[twice], one, np.repeat([0, 1], pbc.n)))
    close(doubled.se_ * 2**0.5, PBC["fine_gray"]["se"])


def test_fine_and_gray_finds_no_effect_of_an_era_that_is_only_followed_less():
    found, late = [], np.arange(1000) < 500
    for seed in range(20):
        rng = np.random.default_rng(seed)
        happens, other = rng.exponential([[4], [1.7]], (2, 1000))
        leaves = np.where(late, rng.uniform(0.3, 2, 1000), rng.uniform(5, 10, 1000))
        time = np.minimum.reduce([happens, other, leaves])
        y = su.outcome(time, time == happens, time == other)
        cohort = su.Cohort(pd.DataFrame({"late": late * 1.0}), y, SIMULATED)
        table = su.fine_gray(*fitted(cohort, ["late"]))
        assert table.censored_by == ["late"]
        found.append(table.terms["adjusted"].loc["late"])
    coef, se = np.transpose(found)
    assert abs(coef.mean()) < 3 * se.mean() / np.sqrt(20)
    assert 0.6 < coef.std() / se.mean() < 1.4


def test_a_subgroup_with_no_events_in_either_arm_has_no_ratio(simulate):
    cohort = simulate(400, 0, columns=2)
    spared = ~cohort.y["event"] & (np.arange(400) % 3 == 0)
    kind = pd.Categorical(np.where(spared, "c", np.tile(list("aabb"), 100)))
    cohort = cohort.with_column("kind", kind).with_column("arm", np.arange(400) % 2 * 1.0)
    table = su.subgroup_effects(*fitted(cohort, ["arm", "kind"]), "arm", ["kind"])
    assert table["ratio"].isna().tolist() == [False, False, True]
    assert table.tests["kind"].df == 1


def test_a_death_among_the_first_to_enter_does_not_set_the_median():
    # Two enter at 50, and one dies at 53.7. A hundred enter at 55, and die one by one until 95.
    entry = np.array([50, 50, *[55] * 100], float)
    y = su.outcome([53.7, 96, *np.linspace(55.4, 95, 100)], np.ones(102, bool))
    cohort = su.Cohort(pd.DataFrame(index=range(102)), y, SIMULATED, time_unit="years", entry=entry)
    table, means = su.medians(cohort), su.restricted_means(cohort, 80)
    assert (table.start, table["median"].item()) == (54, pytest.approx(75.4))
    assert "in those still free of the event at 54 years" in su.in_words(table)
    assert "at 54 years" in su.in_words(means)
    assert su.medians(cohort.take(np.arange(1, 102))).start == 50


def test_fine_and_gray_with_strata_clusters_and_a_level_with_no_events(simulate):
    cohort, twice = simulate(300, 1, competing=0.4), np.tile(np.arange(300), 2)
    Z, y, one = cohort.X.to_numpy(), cohort.y, np.zeros(300, int)
    plain = FineGrayFit(Z, layers_of(y, one))
    later = su.outcome(y["time"] + 0.35, y["event"], y["competing"])
    layered = FineGrayFit(Z[twice], layers_of(np.append(y, later), np.repeat([0, 1], 300)))
    close([layered.coef_, layered.se_ * 2**0.5], [plain.coef_, plain.se_])
    clustered = FineGrayFit(Z[twice], layers_of(y[twice], one[twice]), groups=twice)
    close([clustered.coef_, clustered.se_], [plain.coef_, plain.se_])
    spared = ~y["event"] & (np.arange(300) % 5 == 0)
    fit = FineGrayFit(np.column_stack([Z, spared, 2 * Z[:, 0], one]), layers_of(y, one))
    assert fit.estimable_.tolist() == [False, True, True, True, False, False, False]


def test_without_competing_events_or_ties_fine_and_gray_is_cox_even_with_gaps(simulate):
    cohort = simulate(200, 5, columns=2)
    untied = su.outcome(cohort.y["time"] + np.arange(200) / 1e4, cohort.y["event"])
    cohort = replace(cohort.with_column("x0", cohort.X["x0"].mask(cohort.X["x1"] > 1)), y=untied)
    model, _ = fitted(cohort, cohort.predictors, imputations=3)
    ours, cox = su.fine_gray(model, cohort).terms, su.ratio_table(model, cohort).terms
    for side in ours:
        close(ours[side]["coef"], cox[side]["coef"])


def test_a_spline_curve(pbc):
    model, part = fitted(pbc, ["placebo", "bili"], encoder=su.Encoder(splines=["bili"]))
    found, theirs = su.spline_curves(model, part), PBC["spline"]
    at = (np.array(theirs["at"]), found.references["bili"])
    curve = np.log(ratios_along(model, model.encoder_.rules_[1], *at))
    close(curve["ratio"], theirs["log_ratio"])
    close((curve["high"] - curve["ratio"]) / 1.959964, theirs["se"])
    close(found.bends["bili"].statistic, theirs["bends"])
    assert found.curves["bili"].loc[at[1]].tolist() == [1, 1, 1]


def test_effects_within_subgroups(pbc):
    table = su.subgroup_effects(*fitted(pbc, THREE), "placebo", ["edema"])
    close(np.log(table["ratio"]), PBC["subgroups"]["coef"])
    close(np.log(table["ratio.high"] / table["ratio"]) / 1.959964, PBC["subgroups"]["se"])
    close(table.tests["edema"].statistic, PBC["subgroups"]["interaction"])


def test_only_a_true_interaction_is_flagged(simulate):
    cohort, rng = simulate(1200, 2), np.random.default_rng(3)
    treated = cohort.X["x0"] > 0
    time = rng.exponential(np.exp(1.0 * (treated & (cohort.X["x1"] > 0))))
    trial = replace(cohort.with_column("x0", treated * 1.0), y=su.outcome(time, time > 0))
    trial = trial.with_column("x2", trial.X["x2"].mask(np.arange(1200) < 30))
    model, _ = fitted(trial, trial.predictors)
    assert su.subgroup_effects(model, trial, "x0", ["x1", "x2", "x3"]).differing == ["x1"]


def test_changing_predictors(heart):
    model, _ = fitted(heart, heart.predictors)
    same_terms({"coef": model.coef_, "se": model.se_}, R["heart"])
    ratios = su.hazard_ratios(model, heart)
    assert su.number(ratios.estimates("ratio")["transplant"], 3) == "0.990 (0.535 to 1.831)"
    assert (ratios.fit.n, ratios.fit.events) == (172, 75)
    assert np.isnan(ratios.fit.concordance)
    drift = su.proportional_hazards(model, heart)
    close([t.statistic for t in (*drift.by_predictor.values(), drift.overall)], R["heart"]["ph"])
    close(su.linearity(model, heart).by_predictor["age"].statistic, R["heart"]["linearity"])
    test = su.log_rank(heart.y, heart.X["transplant"], heart.groups, heart.entry)
    close(test.statistic, R["heart"]["log_rank"])
    with pytest.raises(su.InputError, match="from time 0"):
        su.fine_gray(model, heart)


def test_table_one_counts_a_patient_once_in_each_group(heart):
    changing, fixed = su.balance(heart, "transplant"), su.balance(heart, "surgery")
    assert [part.n for part in changing.parts.values()] == [103, 69]
    assert [part.n for part in fixed.parts.values()] == [87, 16]
    assert changing.overlap and not fixed.overlap


def test_delayed_entry():
    myeloma, theirs = su.load_cohort("auto", [MYELOMA], intervals=True), R["myeloma"]
    curve = cumulative_incidence(myeloma.y, myeloma.entry).at(theirs["times"])
    close([1 - curve.risk, curve.se], [theirs["survival"], theirs["se"]])
    close(at_risk(myeloma.y, curve.times, myeloma.entry), theirs["at_risk"])
    close(su.medians(myeloma).estimates("median")["All"], theirs["median"])
    mean = su.restricted_means(myeloma, 1825)
    close([mean["mean"], mean["se"]], [theirs["mean"], theirs["mean_se"]])
    assert su.medians(replace(myeloma, entry=None))["median"].item() == 1004


def test_cutting_follow_up_into_intervals_changes_nothing(simulate):
    whole = simulate(300, 4, competing=0.3)
    whole = whole.take(whole.y["time"] > 0)
    long = np.flatnonzero(whole.y["time"] > 0.5)
    rows = np.append(np.arange(whole.n), long)
    y, entry = whole.y[rows], np.where(np.arange(len(rows)) < whole.n, 0, 0.5)
    y[long] = su.outcome(0.5, np.zeros(len(long), bool))
    cut = replace(whole.take(rows), y=y, entry=entry, groups=rows)
    assert clusters(y, rows, entry) is None
    assert clusters(y, rows, 0 * entry) is rows

    def found(cohort):
        model, groups = fitted(cohort, cohort.predictors)[0], cohort.X["x0"] > 0
        return [
            su.ratio_table(model, cohort, competing=True),
            su.medians(cohort, groups, [1]),
            su.restricted_means(cohort, 1, groups),
            pd.DataFrame([su.log_rank(cohort.y, groups, cohort.groups, cohort.entry)]),
            pd.DataFrame([su.proportional_hazards(model, cohort).overall]),
            pd.DataFrame(model.predict_incidence(whole.X[:3], [1])),
        ]

    for ours, theirs in zip(found(cut), found(whole), strict=True):
        close(ours.to_numpy(float), theirs.to_numpy(float))
