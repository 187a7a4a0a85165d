"""The LASSO against glmnet and simulated truth, and the choice of a report's final model."""

import json
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import ndtri

import survutil as su
from survutil.models.lasso_solver import LassoSolver
from survutil.models.likelihood import RiskSets
from survutil.models.terms import MANY_NUMBERS
from survutil.report.model_file import risks

GLMNET = json.loads(Path(__file__).with_name("r_lasso.json").read_bytes())
REAL = (0.6, -0.6, 0.6, -0.6, 0.6)


@pytest.mark.parametrize(
    ("case", "free", "strata"), [("plain", 0, 1), ("free", 2, 1), ("strata", 2, 2)]
)
def test_more_columns_than_rows_against_glmnet(case, free, strata):
    n, p, modulus = 60, 150, 2**31 - 1
    states = accumulate(range(n * (p + 2)), lambda last, _: last * 48271 % modulus, initial=1)
    u = np.reshape(list(states)[1:], (p + 2, n)).T / modulus
    Z = ndtri(u[:, :p])
    y = su.outcome(np.ceil(-10 * np.log(u[:, p]) / np.exp(Z[:, 2] - Z[:, 3])), u[:, p + 1] < 0.75)
    solver = LassoSolver(Z, y, np.arange(n) % strata, np.arange(p) < free, tolerance=1e-14)
    for penalty, theirs in zip(GLMNET["penalties"], GLMNET[case], strict=True):
        solver.advance(penalty)
        assert_allclose(solver.coef, theirs, atol=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_a_long_jump_among_correlated_columns_still_reaches_the_optimum(simulate, seed):
    cohort, penalty = simulate(80, seed, columns=400), 0.05
    Z = cohort.X.to_numpy() + 2 * cohort.X[["x0"]].to_numpy()
    Z[:, -1], Z[:, -2] = 0, Z[:, 1]
    solver = LassoSolver(Z, cohort.y, np.zeros(80, int), np.zeros(400, bool), tolerance=1e-12)
    solver.advance(penalty)
    slope, kept = RiskSets(cohort.y).gradient(Z @ solver.coef)[1] @ Z / 80, solver.coef != 0
    assert_allclose(slope[kept], penalty * np.sign(solver.coef[kept]), atol=1e-5)
    assert np.abs(slope[~kept]).max() < penalty + 1e-5


def test_real_genes_are_found_among_two_thousand(simulate):
    cohorts = [simulate(200, seed, REAL, columns=2000) for seed in range(4)]
    kept = [set(su.Signature().fit(each.X, each.y).selected_) for each in cohorts]
    assert np.mean([len(each & {"x0", "x1", "x2", "x3", "x4"}) for each in kept]) >= 4
    assert np.mean(list(map(len, kept))) < 40


def test_with_no_real_gene_the_held_out_c_is_near_a_half(simulate):
    noise = simulate(200, 0, coef=(), columns=2000)
    scores = su.cross_validate({"lasso": su.Signature()}, noise, [1.0], repeats=1)
    assert scores.estimate("lasso", "harrell_c").value == pytest.approx(0.5, abs=0.05)


def test_unpenalised_predictors_alone_give_the_cox_fit(simulate):
    cohort = simulate(150, 0)
    X = cohort.X.assign(site=pd.Categorical(np.resize(list("abc"), 150)))
    ours = su.Signature(always=list(cohort.X), strata=["site"]).fit(X, cohort.y)
    assert_allclose(ours.coef_, su.Cox("breslow", ["site"]).fit(X, cohort.y).coef_, atol=1e-5)


def test_an_unpenalised_group_with_no_events_keeps_a_risk_and_is_marked(simulate):
    cohort = simulate(200, 0)
    spared = ~cohort.y["event"] & (np.arange(200) % 3 == 0)
    cohort = cohort.with_column("spared", spared.astype(float))
    model = su.Signature(always=["spared", "x3"]).fit(cohort.X, cohort.y)
    table = su.kept_ratios(model, cohort)
    assert table.marked("separated") == ["spared"]
    assert 0.005 < table.loc["spared", "ratio"] < 0.2


@pytest.mark.parametrize("competing", [0, 0.2])
def test_the_saved_signature_holds_only_what_was_kept_and_gives_its_risks(simulate, competing):
    cohort = simulate(200, 1, columns=60, competing=competing)
    whole = su.Lasso(always=["x9"]).fit(cohort.X, cohort.y)
    model = su.Signature(always=["x9"]).fit(cohort.X, cohort.y)
    expected = whole.predict_incidence(cohort.X, [0.5, 1])
    assert_allclose(model.predict_incidence(cohort.X, [0.5, 1]), expected)
    saved = json.loads(json.dumps(su.export_model(model, replace(cohort, min_cell=1), [0.5, 1])))
    assert [each["name"] for each in saved["predictors"]] == model.selected_
    assert {"x0", "x9"} <= set(model.selected_) < set(cohort.X)
    new = cohort.X[model.selected_].assign(x0=cohort.X["x0"].where(np.arange(200) % 4 > 0))
    assert_allclose(risks(saved, new), model.predict_incidence(new, [0.5, 1]))


def test_many_numbers_are_encoded_as_each_would_be_alone(simulate):
    X = simulate(41, 0, columns=MANY_NUMBERS + 5).X
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.1).assign(x2=np.nan)
    X.insert(5, "site", pd.Categorical(np.resize(list("abc"), 41)))
    alone = [
        su.Encoder(splines=name == "x7", predict_gaps=False).fit_transform(X[[name]]) for name in X
    ]
    together = su.Encoder(splines=["x7"], predict_gaps=False).fit_transform(X)
    assert np.array_equal(together, np.hstack(alone))


def test_refits_keep_a_real_predictor_more_often_than_noise(simulate):
    found = su.stability(su.Signature(always=["x5"]), simulate(150, 0, columns=40), [1], draws=10)
    assert found.kept["x0"] == 1 > found.kept.median()
    assert "x5" not in found.kept


def test_the_optimism_of_the_refits_is_harrells(simulate):
    cohort = simulate(80, 0, coef=(), columns=8)
    refits, alone = su.stability(su.Cox(), cohort, [1], 15), su.optimism(su.Cox(), cohort, 15)
    assert refits.optimism == pytest.approx(alone.optimism)
    assert refits.optimism > 0.02


@pytest.mark.parametrize(
    ("terms", "events", "model"),
    [(10, 20, "cox"), (10, 19, "lasso"), (20, 40, "cox"), (21, 104, "lasso"), (21, 105, "cox")],
)
def test_the_default_follows_the_stated_rule(simulate, terms, events, model):
    cohort = simulate(200, 0, columns=terms)
    cohort = replace(cohort, y=su.outcome(cohort.y["time"], np.arange(200) < events))
    choice = su.choose_final(cohort, models=["forest"])
    assert choice.compared == [model, "forest"]


def test_what_cannot_be_fitted_is_refused_by_name(simulate):
    cohort = simulate(60, 0, columns=1001)
    with pytest.raises(su.InputError, match="1,001 coefficients"):
        su.choose_final(cohort, "cox")
    with pytest.raises(su.InputError, match="`always` makes 40"):
        su.choose_final(cohort, always=cohort.predictors[:40])
