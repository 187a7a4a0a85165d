"""The shared evaluation: brute-force definitions, seeded properties, and freedom from leaks."""

from dataclasses import replace

import numpy as np
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from survutil.data.outcome import outcome
from survutil.errors import InputError
from survutil.evaluation import metrics
from survutil.evaluation.horizons import choose_horizons
from survutil.evaluation.incidence import Censoring, observed_risk
from survutil.evaluation.resampling import cross_validate, repeated_folds, validate
from survutil.evaluation.sample_size import riley
from survutil.models import ensemble
from survutil.models.boosting import Boosting
from survutil.models.concordance import harrell_c
from survutil.models.cox import Cox
from survutil.models.forest import Forest
from survutil.models.linear import Lasso, RankingSVM
from survutil.parallel import parallel_map, seeds

SEEDS = range(8)


@pytest.mark.parametrize("events", [0, 30])
def test_a_risk_of_none_or_all_gets_the_exact_binomial_interval(events):
    exact = binomtest(events, 30).proportion_ci(method="exact")
    happened = np.arange(30) < events
    assert_allclose(observed_risk(outcome(np.nan, happened), None), [events / 30, *exact])
    # One more row is lost before anything happens, and so tells nothing.
    y = outcome([0.5, *np.where(happened, np.linspace(1, 4, 30), 9)], [False, *happened])
    assert_allclose(observed_risk(y, 5), [events / 30, *exact])


@pytest.mark.parametrize("seed", SEEDS)
def test_concordance_counts_the_pairs_that_its_definition_names(simulate, seed):
    cohort = simulate(40, seed, competing=0.3 * (seed % 2))
    y, risk = cohort.y, cohort.X["x0"].round().to_numpy()
    followed = Censoring(y).before(y["time"])
    plain, weighted = [], []
    for i in np.flatnonzero(y["event"]):
        for j in range(40):
            tied = y["time"][j] == y["time"][i] and not y["event"][j]
            later = y["time"][j] > y["time"][i] or tied
            if later or y["competing"][j]:
                plain.append((np.sign(risk[i] - risk[j]) + 1) / 2)
                weighted.append((y["time"][i] <= 1) / followed[i] / followed[i if later else j])
    assert harrell_c(y, risk) == pytest.approx(np.mean(plain))
    assert metrics.uno_c(y, risk, 1) == pytest.approx(np.average(plain, weights=weighted))
    assert harrell_c(y, -risk) == pytest.approx(1 - np.mean(plain))


@pytest.mark.parametrize("seed", SEEDS)
def test_censoring_weights_recover_the_cumulative_incidence(simulate, seed):
    y = simulate(80, seed, competing=0.4).y
    case, weight = metrics.status_at(y, 1.0)
    assert weight.sum() == pytest.approx(80)
    assert weight @ case / 80 == pytest.approx(observed_risk(y, 1.0).value)


@pytest.mark.parametrize("seed", SEEDS)
def test_cox_ignores_row_order_and_units(simulate, seed):
    cohort = simulate(60, seed, competing=0.3)
    shuffled = cohort.take(np.random.default_rng(seed).permutation(60))
    one = Cox().fit(cohort.X, cohort.y).predict_incidence(cohort.X, [1])
    other = Cox().fit(shuffled.X * 1e4 + 7e6, shuffled.y)
    assert_allclose(other.predict_incidence(cohort.X * 1e4 + 7e6, [1]), one, atol=1e-8)


@pytest.mark.parametrize("seed", SEEDS)
def test_folds_hold_each_row_out_once_and_keep_a_patient_together(simulate, seed):
    groups = np.random.default_rng(seed).integers(30, size=90)
    splits = repeated_folds(replace(simulate(90, seed), groups=groups), 5, 1, seed)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(90))
    assert all(not set(groups[train]) & set(groups[test]) for train, test in splits)


def learners():
    return {
        "cox": Cox(),
        "lasso": Lasso(),
        "svm": RankingSVM(),
        "forest": Forest(10, grid={"min_samples_leaf": [3, 10]}),
        "boosting": Boosting(30, patience=5),
    }


def test_on_noise_every_model_scores_near_a_coin(simulate):
    cohort = simulate(600, 0, coef=(), columns=25)
    with parallel_config("sequential"):
        evaluation = cross_validate(learners(), cohort, [1.0], folds=5, repeats=1, seed=0)
    for name in evaluation.models:
        assert evaluation.estimate(name, "harrell_c").value == pytest.approx(0.5, abs=0.05)


def test_held_out_outcomes_never_reach_their_own_predictions(simulate):
    cohort = simulate(150, 0)
    cohort.X.loc[::4, "x0"] = np.nan
    test = repeated_folds(cohort, 3, 1, 0)[0].test
    altered = replace(cohort, y=cohort.y.copy())
    altered.y[test] = altered.y[test[::-1]]
    with parallel_config("sequential"):
        runs = [
            cross_validate(learners(), c, [1.0], folds=3, repeats=1, seed=0)
            for c in (cohort, altered)
        ]
    for name, prediction in runs[0].folds[0].predictions.items():
        assert_array_equal(prediction.incidence, runs[1].folds[0].predictions[name].incidence)


def test_results_do_not_depend_on_the_workers(simulate, monkeypatch):
    cohort, models, scores = simulate(120, 0), {"forest": Forest(5)}, []
    for workers in ("1", "2"):
        monkeypatch.setenv("LOKY_MAX_CPU_COUNT", workers)
        evaluation = cross_validate(models, cohort, [1.0], folds=3, repeats=2, seed=3)
        scores.append(evaluation.scores("forest", "brier"))
        assert parallel_map(abs, [-2, 1, -3]) == [2, 1, 3]
    assert_array_equal(*scores)
    assert seeds(3, "a", 5)[:2] == seeds(3, "a", 2) != seeds(3, "b", 2)


def test_calibration_tells_a_true_model_from_an_overconfident_one(simulate):
    development, test = simulate(5000, 0), simulate(5000, 1)
    fitted = {"cox": Cox().fit(development.X, development.y)}
    fair = validate(fitted, development, test, [1.0], 0)
    assert fair.slope("cox").value == pytest.approx(1, abs=0.1)
    assert fair.observed_over_expected("cox").value == pytest.approx(1, abs=0.05)
    assert fair.difference("null", "cox", "brier").low > 0
    assert fair.net_benefit_gain("cox", 0.6).low > 0
    stretched = validate(fitted, development, replace(test, X=test.X * 2), [1.0], 0)
    assert stretched.slope("cox").high < 0.7


def test_horizons_are_those_the_data_support(cohorts):
    assert choose_horizons(None, cohorts["lung"]) == [180, 365]
    assert choose_horizons([26, 13], cohorts["rossi"]) == [13, 26]
    assert choose_horizons([52], cohorts["rossi"]) == [52]
    with pytest.raises(InputError, match="followed to 53 weeks"):
        choose_horizons([53], cohorts["rossi"])
    with pytest.raises(InputError, match="no event happens"):
        choose_horizons([0.5], cohorts["rossi"])


def test_rileys_criteria_by_hand():
    # Half have the outcome, so R² can reach 0.75, and the standard error is 0.05.
    size = riley(outcome(np.nan, np.arange(100) < 50), 10, None, r_squared=0.2)
    assert (size.shrinkage, size.optimism, size.precision) == (398, 234, 385)


def test_on_shuffled_labels_the_nested_ensemble_is_a_coin(simulate):
    cohort = simulate(500, 0, columns=25)
    labels = np.random.default_rng(1).permutation((cohort.X["x0"] > 0).to_numpy())
    y, areas = outcome(np.nan, labels), []
    members = {"logistic": LogisticRegression(), "tree": DecisionTreeClassifier()}
    for train, test in repeated_folds(cohort, 4, 1, 0):
        model = ensemble.Ensemble(members, patience=60).fit(cohort.X.iloc[train], y[train])
        areas.append(
            metrics.auc(metrics.status_at(y[test], None), model.predict(cohort.X.iloc[test]))
        )
    assert np.mean(areas) == pytest.approx(0.5, abs=0.07)


def test_each_member_is_fitted_once_and_the_rules_share_its_votes(simulate):
    fits = []

    class Counted(LogisticRegression):
        def fit(self, Z, case):
            fits.append(self.C)
            return super().fit(Z, case)

    members = {"a": Counted(C=1), "b": Counted(C=0.01)}
    cohort = simulate(200, 0)
    model = ensemble.Ensemble(members, features=["x0"]).fit(cohort.X, cohort.y)
    chances = model.predict_all(cohort.X)
    assert fits == [1, 0.01]
    assert_allclose(chances["equal_vote"], (chances["a"] + chances["b"]) / 2)
    assert_allclose(chances["ensemble"], chances[["a", "b"]] @ model.weights_)
