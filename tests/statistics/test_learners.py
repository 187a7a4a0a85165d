"""The learners that we implement, against the stock libraries and against their own definitions."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sksurv.ensemble import (
    ComponentwiseGradientBoostingSurvivalAnalysis,
)

from survutil.data.outcome import outcome, single_cause
from survutil.errors import InputError
from survutil.models.boosting import ComponentwiseBoosting
from survutil.models.cox import Cox
from survutil.models.deepsurv import DeepSurv
from survutil.models.encoding import Encoder, log_shifts
from survutil.models.selection import las_vegas


def test_componentwise_boosting_predicts_as_scikit_survival_does(simulate):
    cohort = simulate(300, 0)
    Z = cohort.X.to_numpy() + np.array([0, 3, -1, 0])
    stock = ComponentwiseGradientBoostingSurvivalAnalysis(n_estimators=150)
    theirs = stock.fit(Z, single_cause(cohort.y)).predict(Z)
    assert_allclose(ComponentwiseBoosting(150).fit(Z, cohort.y).predict(Z), theirs, 0, 1e-9)


@pytest.mark.parametrize("optimiser", ["adam", "sgd"])
def test_a_network_with_no_hidden_layer_is_cox(simulate, optimiser):
    cohort = simulate(300, 0)
    Z = Encoder(standardise=True).fit_transform(cohort.X)
    network = DeepSurv(0, optimiser=optimiser, learning_rate=0.02, epochs=600, patience=None)
    ours = network.fit(Z, cohort.y).learner_.members[0].network.parameters[:-1]
    assert_allclose(ours, Cox("breslow").fit(Z, cohort.y).coef_, atol=1e-3)


def test_deepsurv_ignores_row_order(simulate):
    cohort = simulate(200, 0)
    Z, order = cohort.X.to_numpy(), np.random.default_rng(0).permutation(200)
    one, other = (DeepSurv(epochs=30).fit(Z[at], cohort.y[at]) for at in (slice(None), order))
    assert_allclose(one.predict(Z), other.predict(Z), rtol=0, atol=1e-8)  # Sums are rounded.


def test_deepsurv_stays_finite_at_a_wild_rate_and_refuses_too_few_events(simulate):
    cohort = simulate(200, 0)
    wild = DeepSurv(4, optimiser="sgd", learning_rate=1.0, patience=None, epochs=60)
    (trained,) = wild.fit(cohort.X, cohort.y).learner_.members
    assert np.isfinite(trained.losses["training"]).all()
    with pytest.raises(InputError, match="events"):
        DeepSurv().fit(cohort.X.to_numpy(), outcome(cohort.y["time"], np.arange(200) < 2))


def test_gaps_are_filled_from_the_training_rows_alone():
    def table(numbers, levels):
        return pd.DataFrame({"a": numbers, "b": pd.Categorical(levels, ["x", "y", "z"])})

    encoder = Encoder().fit(table([1, 2, 9, np.nan], ["y", "y", "x", None]))
    assert encoder.terms_ == ["a", "b=y", "b=z"]
    assert_array_equal(
        encoder.transform(table([np.nan, 100], [None, "z"])), [[2, 1, 0], [100, 0, 1]]
    )


def test_logarithms_allow_zeros_and_refuse_negatives():
    X = pd.DataFrame({"a": [0.0, 1], "b": [2.0, 3], "c": [-1.0, 1]})
    assert log_shifts(["a", "b"], X) == {"a": 1, "b": 0}
    with pytest.raises(InputError, match="'c' has negative"):
        log_shifts(["c"], X)


def test_incidence_of_the_two_causes_never_passes_one(simulate):
    cohort = simulate(300, 0, competing=0.6)
    X, y = cohort.X * 10, cohort.y
    swapped = outcome(y["time"], y["competing"], y["event"])
    both = [Cox().fit(cohort.X, each).predict_incidence(X, [1, 2]) for each in (y, swapped)]
    assert (sum(both) <= 1 + 1e-12).all()
    assert (np.diff(both[0]) >= 0).all()


def test_the_wrapper_finds_the_informative_features_and_obeys_its_stopping_rule(simulate):
    X = simulate(400, 0, columns=6).X
    case = (X["x1"] + X["x4"] + np.random.default_rng(1).normal(size=400) > 0).to_numpy()
    selected, errors = las_vegas(X, case, keep=2, patience=80, seed=0)
    assert selected == ["x1", "x4"]
    assert errors.count(errors[-1]) == 81
