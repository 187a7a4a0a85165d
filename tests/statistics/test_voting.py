"""The weighted vote and its wrapper, against slower ways to the same numbers."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import scale

from survutil.models.ensemble import vote_weights
from survutil.models.logistic import fit_logistic, with_intercept
from survutil.models.selection import las_vegas
from survutil.models.splits import k_folds


def patients(n, seed):
    """Skewed, whole-number, yes/no and constant columns among five."""
    rng = np.random.default_rng(seed)
    Z = rng.normal(size=(n, 5))
    Z[:, 1], Z[:, 2], Z[:, 3], Z[:, 4] = np.exp(Z[:, 1] / 2), Z[:, 2].round(), Z[:, 3] > 0, 1
    return Z, rng.random(n) < expit(2 * Z[:, 0] + Z[:, 2] * Z[:, 3] - Z[:, 1])


def test_votes_are_weighted_by_the_librarys_auc():
    Z, case = patients(200, 0)
    skill = np.array([max(roc_auc_score(case, vote) - 0.5, 1e-9) for vote in Z.T])
    assert_allclose(vote_weights(pd.DataFrame(Z), case.astype(int)), skill / skill.sum())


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
