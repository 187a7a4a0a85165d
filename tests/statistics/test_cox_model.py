"""The Cox model on awkward simulated cohorts: gaps, separation, wild values and repeated rows."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.model_selection import GridSearchCV
from sksurv.linear_model import CoxPHSurvivalAnalysis

import survutil as su
from survutil.models.encoding import log_shifts, without_logarithm
from survutil.models.splits import event_split
from survutil.models.stock import as_model
from survutil.report.model_file import on_penalty, risks


def cohort_of(X, hazard, rng, competing=0.0):
    times = np.array([rng.exponential(1 / hazard), rng.uniform(0, 3, len(X))])
    if np.any(competing):
        times = np.vstack([times, rng.exponential(1 / competing)])
    frame = X.assign(time=times.min(axis=0), event=np.array([1, 0, 2])[times.argmin(axis=0)])
    empty = su.read_cohort(
        frame.assign(event=frame["event"] == 1), time="time", event="event", predictors=list(X)
    )
    y = su.outcome(frame["time"], frame["event"] == 1, frame["event"] == 2)
    return replace(empty, X=X, y=y, min_cell=0)


def with_gaps(n, seed):
    """`a` has a log ratio of 1 and `b` of -0.3. About 40% of `a` is missing, given `b`."""
    rng = np.random.default_rng(seed)
    b = rng.normal(size=n)
    a = 0.8 * b + 0.6 * rng.normal(size=n)
    X = pd.DataFrame({"a": np.where(rng.random(n) < expit(1.5 * b - 0.6), np.nan, a), "b": b})
    return cohort_of(X, np.exp(a - 0.3 * b), rng)


def ratios_of(cohort, **settings):
    return su.hazard_ratios(su.Cox(**settings).fit(cohort.X, cohort.y, cohort.groups), cohort)


def test_intervals_cover_the_truth_despite_gaps():
    covered = []
    for seed in range(60):
        cohort = with_gaps(300, seed)
        fit = su.Cox(imputations=5, random_state=seed).fit(cohort.X, cohort.y).learner_
        effects = zip(map(fit.effect, np.eye(2)), [1, -0.3], strict=True)
        covered.append([each.low < truth < each.high for each, truth in effects])
    # True coverage of 95% falls below this in about one run of 350.
    assert (np.sum(covered, axis=0) >= 52).all()


def test_categories_are_imputed_within_strata_and_with_competing_events():
    rng, n = np.random.default_rng(0), 6000
    x, site = rng.normal(size=n), rng.integers(2, size=n)
    stage = np.digitize(x + site + rng.logistic(size=n), [0, 1.5])
    names = pd.Series(pd.Categorical.from_codes(stage, ["I", "II", "III"]))
    X = pd.DataFrame({"x": x, "stage": names, "site": pd.Categorical(site.astype(str))})
    whole = cohort_of(X, np.exp(0.7 * stage - site - 0.5), rng, competing=np.exp(-0.8 * stage))
    gappy = X.assign(stage=names.mask(rng.random(n) < expit(x - 0.5)))
    full, imputed = (
        su.Cox(strata=["site"], imputations=5).fit(each, whole.y) for each in (X, gappy)
    )
    for ours, theirs in zip(imputed.causes_, full.causes_, strict=True):
        assert (np.abs(ours.learner.coef_ - theirs.learner.coef_) < 2 * ours.learner.se_).all()
        assert (ours.learner.se_ > theirs.learner.se_).all()
    assert_allclose(imputed.predict_incidence(X, [1]), full.predict_incidence(X, [1]), atol=0.05)


def test_the_table_and_the_saved_file_are_one_model():
    cohort = with_gaps(2000, 0)
    model = su.Cox().fit(cohort.X, cohort.y)
    ratios, saved = su.hazard_ratios(model, cohort), su.export_model(model, cohort, [1.0])
    saved = json.loads(json.dumps(saved))
    assert_allclose(saved["causes"][0]["coefficients"], ratios["log_ratio"])
    assert ratios["lowers"].tolist() == [False, True]
    assert (ratios.fit.n, ratios.complete.fit.n) == (2000, cohort.X["a"].count())
    new = pd.DataFrame({"a": [np.nan, 1, np.nan], "b": [2, np.nan, np.nan]})
    assert_allclose(risks(saved, new), model.predict_incidence(new, [1.0]))
    assert_allclose(model.encoder_.transform(new), [[1.6, 2], [1, 0.8], [0, 0]], atol=0.12)


def test_a_model_comes_from_all_rows_when_none_is_complete(simulate):
    cohort, odd = simulate(400, 0), np.arange(400) % 2 == 1
    cohort = replace(
        cohort, X=cohort.X.assign(x0=cohort.X["x0"].mask(odd), x1=cohort.X["x1"].mask(~odd))
    )
    ratios = ratios_of(cohort)
    assert ratios.complete is None
    assert ratios.loc["x0", "raises"]
    assert ratios.loc["x1", "lowers"]


def test_a_rare_value_is_not_given_away_by_the_filler(simulate):
    X = simulate(300, 0).X.assign(rare=np.arange(300) < 3).astype(float)
    filler = su.Encoder().fit(X).filler_
    assert not np.any([filler.mean[-1], *filler.weights[-1], *filler.weights[:, -1]])


@pytest.mark.parametrize("spared", ["a", "c"])
def test_a_level_with_no_events_is_penalised_and_marked(simulate, spared):
    cohort = simulate(300, 0)
    site = np.where(np.arange(300) % 3, "b", "c" if spared == "a" else "a")
    site[np.flatnonzero(~cohort.y["event"])[:12]] = spared
    cohort = cohort.with_column("site", pd.Categorical(site))
    model = su.Cox().fit(cohort.X, cohort.y)
    ratios, saved = su.hazard_ratios(model, cohort), su.export_model(model, cohort, [1.0])
    assert ratios.marked("separated") == (["site=b", "site=c"] if spared == "a" else ["site=c"])
    assert "Firth" in su.in_words(ratios)
    assert risks(saved, cohort.X).min() > 1e-3
    assert on_penalty(saved, cohort.X)["site"].tolist() == list(site == spared)


def test_the_reason_for_no_estimate_is_the_true_one(simulate):
    cohort = simulate(200, 0)
    ratios = ratios_of(cohort.with_column("twice", 2 * cohort.X["x3"]).with_column("same", 1.0))
    assert ratios["reason"].tolist() == ["", "", "", "redundant", "redundant", "constant"]


@pytest.mark.parametrize("transform", [{}, {"logs": {"flag": 0}}, {"standardise": True}])
def test_two_values_are_set_against_each_other(simulate, transform):
    cohort, rare = simulate(500, 0), np.arange(500) < 5
    plain = su.Cox().fit(cohort.X.assign(flag=rare * 1.0), cohort.y).coef_["flag"]
    ratios = ratios_of(cohort.with_column("flag", 2 + 5.0 * rare), encoder=su.Encoder(**transform))
    assert ratios.loc["flag", "log_ratio"] == pytest.approx(plain)
    assert ratios.contrasts["flag"][3:] == ("7", "2")


@pytest.mark.parametrize(("time", "sways"), [(2.0, True), (0.0, False)])
def test_a_wild_value_is_named(simulate, time, sways):
    cohort = simulate(300, 0)
    assert not ratios_of(cohort).deciding
    cohort.y["time"] += 1
    cohort.y[0], cohort.X.loc[0, "x0"] = (True, time, False), 999999
    (found,) = ratios_of(cohort).deciding
    assert found[:4] == ("x0", 999999, True, sways)
    assert found.without.low < np.exp(0.8) < found.without.high


def test_one_competing_event_gets_no_coefficients(simulate):
    cohort = simulate(300, 0)
    cohort.y["competing"][np.flatnonzero(~cohort.y["event"])[0]] = True
    saved = su.export_model(su.Cox().fit(cohort.X, cohort.y), cohort, [3.0])
    assert not any(saved["causes"][1]["coefficients"])
    assert saved["causes"][1]["baseline"][0][-1] > 0


def test_a_failed_fit_is_never_ranked(simulate):
    cohort = simulate(60, 0, columns=50)
    few = su.Cox(encoder=su.Encoder(columns=["x0"]))
    with pytest.raises(su.FitError, match="50 coefficients"):
        su.Cox().fit(cohort.X, cohort.y)
    with parallel_config("sequential"):
        scores = su.cross_validate({"few": few, "all": su.Cox()}, cohort, [0.5], folds=3, repeats=1)
        with pytest.raises(su.FitError, match="'all' fails"):
            su.cross_validate({"all": su.Cox(), "few": few}, cohort, [0.5], folds=3, repeats=1)
    ranking = su.discrimination(scores.only(["few", "all"]))
    assert list(ranking.index) == ["few"]
    assert np.isnan(scores.difference("few", "all", "harrell_c")).all()
    assert "left out" in su.in_words(ranking)


def test_copies_of_a_patient_add_no_certainty(simulate):
    once = replace(simulate(300, 0), groups=np.arange(300))
    thrice = once.take(np.repeat(np.arange(300), 3))
    found = []
    for cohort in (once, thrice):
        model = su.Cox("breslow", encoder=su.Encoder(columns=["x0", "x1"]))
        model.fit(cohort.X, cohort.y, cohort.groups)
        tests = [su.proportional_hazards(model, cohort).overall, *model.learner_.tests().values()]
        bend = su.linearity(model, cohort).by_predictor["x0"].statistic
        found.append(
            (model.se_, [each.statistic for each in tests], bend, model.bootstrap(20).std())
        )
    for part, tolerance in enumerate([1e-6, 1e-6, 0.05, 1e-6]):
        assert_allclose(found[1][part], found[0][part], rtol=tolerance)


@pytest.mark.parametrize("awkward", ["gaps", "groups"])
def test_the_checks_still_notice_a_curve_and_a_drift(awkward):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"curved": rng.normal(size=1000), "early": rng.integers(2, size=1000) * 1.0})
    cohort = cohort_of(X, np.exp(0.5 * X["curved"] ** 2), rng)
    cohort.y["time"] **= 1 + X["early"].to_numpy()
    if awkward == "gaps":
        cohort = replace(cohort, X=X.mask(rng.random(X.shape) < 0.2))
    else:
        cohort = replace(cohort, groups=np.arange(1000) // 2)
    model = su.Cox().fit(cohort.X, cohort.y, cohort.groups)
    assert "early" in su.proportional_hazards(model, cohort).drifting
    assert su.linearity(model, cohort).bent == ["curved"]


def test_inner_splits_keep_a_patient_together(simulate):
    cohort, groups = simulate(90, 0), np.arange(90) // 3
    train, test = event_split(cohort.y["event"], 0.75, 0, groups)
    assert len(test)
    assert not set(groups[train]) & set(groups[test])
    search = GridSearchCV(CoxPHSurvivalAnalysis(), {"alpha": [1]}, cv=3)
    assert "Group" in repr(as_model(search).fit(cohort.X, cohort.y, groups).estimator_[-1].cv)


def test_the_lasso_is_not_fooled_by_copies_of_a_patient(simulate):
    noise, copies = simulate(60, 0, coef=(), columns=20), np.repeat(np.arange(60), 6)
    X, y = noise.X.iloc[copies], noise.y[copies]
    grouped, fooled = (su.Lasso().fit(X, y, each).learner_.chosen for each in (copies, None))
    assert grouped > 3 * fooled


@pytest.mark.parametrize("model", [su.Cox(), su.Lasso(), su.RankingSVM(), su.DeepSurv(epochs=5)])
def test_units_do_not_matter_with_gaps(model):
    cohort = with_gaps(200, 0)
    scores = [model.fit(X, cohort.y).predict(X) for X in (cohort.X, cohort.X * [1e-15, 1e9])]
    assert_allclose(*scores, atol=1e-3)


def test_a_zero_among_new_patients_does_not_change_the_logarithm():
    logs, new = log_shifts(["x"], pd.DataFrame({"x": [1.0, 5]})), pd.DataFrame({"x": [0, 2, None]})
    assert without_logarithm(logs, new).tolist() == [True, False, False]
    with pytest.raises(su.InputError, match="logarithm"):
        su.Encoder(logs).fit(new[1:]).transform(new)


@pytest.mark.parametrize(
    ("values", "words"),
    [(np.arange(2015, 2022), "up to 2018"), ([1, 2, 3, 4, 5, *[9] * 9], "up to 5")],
)
def test_a_median_split_has_two_sides(simulate, values, words):
    cohort = simulate(len(values), 0).with_column("x", np.array(values, float))
    assert su.levels(cohort, "x").categories[0] == words
