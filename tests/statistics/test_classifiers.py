"""The compiled classifiers, against scikit-learn's."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn import ensemble
from sklearn.metrics import roc_auc_score
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import scale
from sklearn.tree import DecisionTreeRegressor

from survutil.models.base import reseeded
from survutil.models.classifiers import compiled
from survutil.models.ensemble import vote_weights
from survutil.models.exact_trees import grow, leaves, sorted_columns
from survutil.models.logistic import fit_logistic, with_intercept
from survutil.models.selection import las_vegas
from survutil.models.splits import k_folds


def patients(n, seed):
    """Skewed, whole-number, yes/no and constant columns among five."""
    rng = np.random.default_rng(seed)
    Z = rng.normal(size=(n, 5))
    Z[:, 1], Z[:, 2], Z[:, 3], Z[:, 4] = np.exp(Z[:, 1] / 2), Z[:, 2].round(), Z[:, 3] > 0, 1
    return Z, rng.random(n) < expit(2 * Z[:, 0] + Z[:, 2] * Z[:, 3] - Z[:, 1])


def both(stock, Z, case, new, seed=0):
    twin = compiled({"it": stock})["it"]
    assert twin is not stock
    return [reseeded(each, seed).fit(Z, case).predict_proba(new) for each in (twin, stock)]


@pytest.mark.parametrize("seed", range(4))
def test_a_weighted_tree_is_the_librarys(seed):
    rng, (Z, case) = np.random.default_rng(seed), patients(300, seed)
    target, weight, columns = case + rng.normal(size=300), rng.poisson(1, 300), sorted_columns(Z)
    tree = grow(columns, target, weight * 1.0, rng, depth=seed + 2)
    stock = DecisionTreeRegressor(max_depth=seed + 2).fit(Z, target, weight).predict(Z)
    assert_allclose(tree["value"][leaves(tree, columns.values)][weight > 0], stock[weight > 0])


@pytest.mark.filterwarnings("ignore:Stochastic Optimizer")
@pytest.mark.parametrize("separable", [False, True])
@pytest.mark.parametrize("stock", [MLPClassifier(), ensemble.AdaBoostClassifier()])
def test_the_network_and_adaboost_give_the_librarys_chances(stock, separable):
    Z, case = patients(450, 0)
    assert_allclose(*both(stock, Z, Z[:, 3] > 0 if separable else case, Z + 0.1), atol=1e-9)


def test_gradient_boosting_gives_the_librarys_chances():
    """On the training rows, where cuts that tie because they part the same rows agree."""
    Z, case = patients(450, 0)
    assert_allclose(*both(ensemble.GradientBoostingClassifier(), Z, case, Z), atol=1e-9)


@pytest.mark.parametrize("kind", [ensemble.RandomForestClassifier, ensemble.ExtraTreesClassifier])
def test_a_forest_is_as_near_the_librarys_as_another_seed_is(kind):
    training, new = patients(200, 0), patients(1000, 1)[0]
    twins, stocks = np.swapaxes([both(kind(), *training, new, seed) for seed in range(8)], 0, 1)
    chance = stocks.var(axis=0, ddof=1).mean() * 2 / 8
    assert np.square(twins.mean(axis=0) - stocks.mean(axis=0)).mean() < 1.5 * chance


def test_a_classifier_with_settings_of_its_own_is_left_alone():
    members = {"forest": ensemble.RandomForestClassifier(max_depth=3)}
    assert compiled(members) == members


def test_votes_are_weighted_by_the_librarys_auc():
    Z, case = patients(200, 0)
    skill = np.array([max(roc_auc_score(case, vote) - 0.5, 1e-9) for vote in Z.T])
    assert_allclose(vote_weights(pd.DataFrame(Z), case), skill / skill.sum())


@pytest.mark.parametrize("seed", range(12))
def test_the_wrappers_error_is_that_of_separate_fits_where_classes_nearly_part(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.lognormal(sigma=1.5, size=(90, 3)), columns=list("abc"))
    case, Z = ((X["a"] > 3) ^ (np.arange(90) < seed % 3)).to_numpy(), scale(X)
    design, error = with_intercept(Z), 0.0
    for train, test in k_folds(90, 3, seed):
        coef, _ = fit_logistic(design[train], case[train], np.ones(60), ridge=0.1)
        error += np.logaddexp(0, np.where(case[test], -1, 1) * (design[test] @ coef)).sum() / 90
    assert las_vegas(X, case, 3, 1, seed).errors == pytest.approx([error, error], rel=1e-3)
