"""The forest, boosting and hunting trees, against scikit-survival and against simulated truth."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sksurv.ensemble import GradientBoostingSurvivalAnalysis
from sksurv.nonparametric import cumulative_incidence_competing_risks
from sksurv.tree import SurvivalTree

from survutil.data.outcome import other_cause, outcome, single_cause
from survutil.models import forest as forest_module
from survutil.models.boosting import Boosting, ComponentwiseBoosting
from survutil.models.concordance import harrell_c
from survutil.models.cox import Cox
from survutil.models.forest import Forest, bootstrap_bags
from survutil.models.hunting import Hunting, hunt, mean_error, subsample_bags
from survutil.models.trees.binning import BINS, bin_ends, bin_rows, event_steps
from survutil.models.trees.growing import checked_rules, log_rank_trees
from survutil.models.trees.splitting import Rules
from survutil.models.trees.walking import add_values, out_of_bag


def few_values(cohort):
    """Unevenly spaced, and exact in the single precision that scikit-survival uses."""
    return (cohort.X.to_numpy() * 4).round() ** 3 / 8


def binned(Z, y):
    return bin_rows(Z, event_steps(y), y["event"])


def two_causes(n, seed):
    """Constant hazards. x1 acts on the competing cause alone, and x2 on censoring."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, 4))).add_prefix("x")
    own, other = 0.3 * np.exp(0.6 * X["x0"].to_numpy()), 0.5 * np.exp(1.2 * X["x1"].to_numpy())
    fails, leaves = rng.exponential(1 / (own + other)), rng.exponential(4 * np.exp(X["x2"] / 2))
    seen, is_own = fails <= leaves, rng.random(n) < own / (own + other)
    y = outcome(np.minimum(fails, leaves), seen & is_own, seen & ~is_own)
    return X, y, lambda time: own / (own + other) * -np.expm1(-(own + other) * time)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "settings",
    [
        {"min_samples_leaf": 15},
        {"min_samples_leaf": 3, "min_samples_split": 70},
        {"min_samples_leaf": 8, "max_depth": 3},
    ],
)
def test_a_tree_of_the_forest_is_scikit_survivals(simulate, settings, seed):
    cohort, fresh = simulate(500, seed), few_values(simulate(200, seed + 9))
    Z, y = few_values(cohort), cohort.y
    ours = Forest(1, max_features=None, random_state=seed, **settings).fit(Z, y)
    drawn = bootstrap_bags(np.arange(500), 1, 1, np.random.default_rng(seed))[0]
    stock = SurvivalTree(**settings).fit(Z, single_cause(y), sample_weight=drawn)
    assert_allclose(ours.predict(fresh), stock.predict(fresh), rtol=1e-9)
    assert_allclose(
        ours.predict_incidence(fresh, stock.unique_times_),
        1 - stock.predict_survival_function(fresh, return_array=True),
        atol=1e-12,
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "settings",
    [
        {"min_samples_leaf": 9, "min_samples_split": 11},
        {"min_samples_leaf": 2, "min_samples_split": 60, "max_depth": 2, "learning_rate": 0.5},
        {"min_samples_leaf": 12, "max_depth": None},
    ],
)
def test_boosting_is_scikit_survivals(simulate, settings, seed):
    cohort = simulate(400, seed)
    Z = few_values(cohort)
    stock = GradientBoostingSurvivalAnalysis(n_estimators=25, **settings)
    theirs = stock.fit(Z, single_cause(cohort.y)).predict(Z)
    assert_allclose(Boosting(25, **settings).fit(Z, cohort.y).predict(Z), theirs, 0, 1e-9)


@pytest.mark.parametrize(
    ("setting", "count"), [("sqrt", 4), ("log2", 4), (None, 20), (0.33, 6), (0.01, 1), (1, 1)]
)
def test_max_features_counts_as_in_scikit_survival(setting, count):
    assert checked_rules(20, setting, 1, 2).max_features == count


@pytest.mark.parametrize("tried", [1, 2, 3])
def test_the_best_column_wins_as_often_as_it_is_drawn(simulate, tried):
    cohort = simulate(200, 0, coef=(3,))
    rules, bags = Rules(tried, max_depth=1), np.ones((1000, 200))
    data = binned(cohort.X.to_numpy(), cohort.y)
    trees, _ = log_rank_trees(data, bags, rules, np.random.default_rng(0))
    assert (trees.nodes["column"][trees.roots] == 0).mean() == pytest.approx(tried / 4, abs=0.05)


@pytest.mark.parametrize("model", [Forest, Boosting])
@pytest.mark.parametrize(
    "setting",
    [
        {"n_estimators": 0},
        {"min_samples_leaf": 0},
        {"min_samples_split": 1},
        {"max_depth": 0},
        {"max_features": 5},
        {"max_features": 1.5},
        {"max_features": "all"},
    ],
)
def test_an_impossible_setting_is_named(simulate, model, setting):
    cohort = simulate(50, 0)
    with pytest.raises(ValueError, match=next(iter(setting))):
        model(**setting).fit(cohort.X, cohort.y)


@pytest.mark.parametrize("model", [Forest(20), Boosting(30)])
@pytest.mark.parametrize("unit", [1e-9, 1e-300, 1e40])
def test_units_do_not_matter(simulate, model, unit):
    cohort, fresh = simulate(600, 0), simulate(200, 1).X.round({"x1": 1})
    X, units = cohort.X.round({"x1": 1}), [unit, unit, 1, 1]
    plain = model.fit(X, cohort.y).predict(fresh)
    assert_array_equal(model.fit(X * units, cohort.y).predict(fresh * units), plain)


@pytest.mark.parametrize("zeros", [0, 5000, 200_000])
def test_bins_keep_their_order_and_a_rare_tail(zeros):
    tail = np.random.default_rng(zeros).lognormal(size=600) + 1
    low, high = bin_ends(np.append(np.zeros(zeros), tail), BINS)
    assert (low <= high).all()
    assert (high[:-1] < low[1:]).all()
    assert 20 < len(low) <= BINS
    assert high[0] == 0 or not zeros
    assert_array_equal(bin_ends(tail.round(), BINS), [np.unique(tail.round())] * 2)


def test_a_leaf_gives_the_aalen_johansen_estimate(simulate):
    y = simulate(300, 0, competing=0.4).y
    X = np.zeros((300, 1))
    drawn = y.repeat(bootstrap_bags(np.arange(300), 1, 1, np.random.default_rng(0))[0])
    cause = drawn["event"] + 2 * drawn["competing"]
    times, curves = cumulative_incidence_competing_risks(cause, drawn["time"])
    for each, curve in [(y, curves[1]), (other_cause(y), curves[2])]:
        ours = Forest(1).fit(X, each).predict_incidence(X[:1], times[::-1])
        assert_allclose(ours[0], curve[::-1], atol=1e-12)


@pytest.mark.parametrize("seed", range(2))
def test_with_competing_events_the_forest_is_calibrated_and_ranks_nearly_as_cox_does(seed):
    """Cox is the true model here, and a ranking by the event's own hazard would ignore x1."""
    (X, y, _), (fresh, fresh_y, truth) = two_causes(4000, seed), two_causes(4000, seed + 9)
    forest = Forest(60, min_samples_leaf=40).fit(X, y)
    for time, risk in zip([0.5, 2], forest.predict_incidence(fresh, [0.5, 2]).T, strict=True):
        fifths = np.argsort(risk).reshape(5, -1)
        assert_allclose(risk[fifths].mean(axis=1), truth(time)[fifths].mean(axis=1), atol=0.04)
    cox = Cox().fit(X, y)
    assert forest.score(fresh, fresh_y) > cox.score(fresh, fresh_y) - 0.015
    assert forest.score(fresh, fresh_y) > harrell_c(fresh_y, cox.predict(fresh)) + 0.03


def test_a_forest_grown_in_several_groves_predicts_the_overall_risk(monkeypatch):
    X, y, truth = two_causes(3000, 0)
    monkeypatch.setattr(forest_module, "ROWS_TIMES_TREES", 7 * 3000)
    forest = Forest(30, max_rows=1500).fit(X, y)
    assert [len(grove.trees.roots) for grove in forest.groves_] == [7, 7, 7, 7, 2]
    risks = forest.predict_incidence(X, [0.3, 1.0]).mean(axis=0)
    assert_allclose(risks, [truth(0.3).mean(), truth(1.0).mean()], atol=0.02)


def test_boosting_stops_early_on_noise_and_keeps_its_best_round(simulate):
    noise, signal = simulate(400, 0, coef=()), simulate(400, 0)
    assert Boosting(300, patience=10).fit(noise.X, noise.y).learner_.rounds < 100
    stopped = Boosting(300, patience=10).fit(signal.X, signal.y)
    assert 10 < stopped.learner_.rounds < 290
    capped = Boosting(stopped.learner_.rounds, patience=300).fit(signal.X, signal.y)
    assert_array_equal(capped.predict(signal.X), stopped.predict(signal.X))


@pytest.mark.parametrize("competing", [0, 0.02, 0.4])
def test_componentwise_boosting_stopped_early_is_the_shorter_fit(simulate, competing):
    cohort = simulate(200, 0, competing=competing)
    X, y = cohort.X, cohort.y
    long, short = ComponentwiseBoosting(60).fit(X, y), ComponentwiseBoosting(7).fit(X, y)
    stopped = long.stopped(7, X, y)
    assert_array_equal(stopped.rank(X), short.rank(X))
    assert_array_equal(stopped.predict_incidence(X, [1, 3]), short.predict_incidence(X, [1, 3]))
    assert not np.allclose(long.predict(X), short.predict(X))


def test_a_patients_rows_stay_together_in_tuning_and_early_stopping(simulate):
    """On noise, a model can only seem to learn by meeting a patient's other rows."""
    cohort, patient = simulate(300, 0, coef=()), np.arange(300).repeat(4)
    X, y = cohort.X.iloc[patient], cohort.y[patient]
    forest, boosting = Forest(30, grid={"min_samples_leaf": [4]}), Boosting(200, patience=10)
    assert forest.fit(X, y).search_["c"][0] > 0.7
    assert forest.fit(X, y, groups=patient).search_["c"][0] < 0.58
    assert boosting.fit(X, y).learner_.rounds > 150
    assert boosting.fit(X, y, groups=patient).learner_.rounds < 50


def test_a_patients_rows_stay_together_in_hunting(simulate):
    cohort, patient = simulate(60, 0, coef=(), columns=20), np.arange(60).repeat(5)
    X, y, settings = cohort.X.iloc[patient], cohort.y[patient], Hunting(repeats=20, trees=20)
    assert hunt(X, y, settings, 0).errors.mean() < 35
    assert hunt(X, y, settings, 0, groups=patient).errors.mean() > 42


def test_boosting_stays_finite_at_a_wild_rate(simulate):
    cohort = simulate(100, 0, coef=(5,))
    wild = Boosting(300, learning_rate=50, max_depth=None)
    assert np.isfinite(wild._learn(cohort.X.to_numpy(), cohort.y, None).predict(cohort.X)).all()


def test_random_cuts_are_drawn_evenly_from_the_observed_values(simulate):
    y, Z = simulate(60, 0).y, np.arange(60.0)[:, None] % 6
    rules = Rules(1, max_depth=1, random_cuts=1)
    trees, _ = log_rank_trees(binned(Z, y), np.ones((2000, 60)), rules, np.random.default_rng(0))
    cuts, counts = np.unique(trees.nodes["threshold"][trees.roots], return_counts=True)
    assert_array_equal(cuts, range(5))
    assert_allclose(counts / 2000, 0.2, atol=0.03)


def test_a_forest_with_one_random_cut_does_not_seek_the_best(simulate):
    cohort = simulate(300, 0, coef=(3,), columns=1)

    def spread(cuts):
        trees = Forest(max_depth=1, random_cuts=cuts).fit(cohort.X, cohort.y).groves_[0].trees
        return trees.nodes["threshold"][trees.roots].std()

    assert spread(1) > 1.5 * spread(0)
    with pytest.raises(ValueError, match="random_cuts"):
        spread(-1)


def test_out_of_bag_values_and_their_error(simulate):
    cohort, rng = simulate(80, 1), np.random.default_rng(0)
    data, bags = binned(cohort.X.to_numpy(), cohort.y), subsample_bags(np.arange(80), 12, rng)
    Z, y = cohort.X.to_numpy()[data.order], cohort.y[data.order]
    assert (bags.sum(axis=1) == 51).all()
    trees, _ = log_rank_trees(data, bags, Rules(2, random_cuts=10), rng)
    values = out_of_bag(trees, Z, bags, block=1)
    assert_allclose(out_of_bag(trees, Z, bags, block=5), np.add.reduceat(values, [0, 5, 10]))
    assert_array_equal(values, [add_values(tree, Z) for tree in trees.each()] * ~bags)
    errors = [1 - harrell_c(y[~bag], each[~bag]) for each, bag in zip(values, bags, strict=True)]
    error = mean_error(np.where(bags, np.nan, values), data.step, data.event)
    assert error == pytest.approx(np.mean(errors))


def test_hunting_finds_a_strong_variable(simulate):
    cohort = simulate(200, 0, coef=(0, 0, 2), columns=5)
    settings = Hunting(repeats=30, trees=50, drawn=10)
    found = hunt(cohort.X, cohort.y, settings, seed=0)
    assert found.selected[0] == "x2"
    assert hunt(cohort.X, cohort.y, settings, seed=0, scored=False).selected[0] == "x2"
    assert found.errors.mean() < 35
