import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter, KaplanMeierFitter
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import OneHotEncoder
from sksurv.nonparametric import cumulative_incidence_competing_risks

from survutil.datasets.prostate import load_prostate, simulate_seer
from survutil.datasets.prostate_truth import draw_men, multiplier_for, true_incidence, truth
from survutil.errors import InputError

STATED = {"age": 0.07, "psa": 0.01, "gleason": 0.25, "t_stage": 0.15, "cores": 0.03}


def cox(X, y):
    return CoxPHFitter().fit(X.assign(time=y["time"], event=y["event"]), "time", "event")


def test_the_default_export_has_the_promised_shape():
    cohort = load_prostate("auto", seed=1, endpoint="prostate")
    assert (cohort.source.kind, cohort.min_cell, cohort.groups) == ("simulated", 0, None)
    assert cohort.n == pytest.approx(11_600, abs=200)
    assert cohort.y["competing"].sum() > cohort.events > 0
    assert set(cohort.y["time"]) == set(range(72))
    assert cohort.extra["has_ajcc7"].mean() == pytest.approx(2 / 5, abs=0.02)
    assert cohort.X.notna().all(axis=None)


def test_the_seed_fixes_the_export():
    first, again, other = (simulate_seer(seed, men=300).source.sha256 for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("endpoint", ["any", "prostate"])
def test_the_truth_stays_with_its_man_through_the_reader(endpoint):
    cohort = simulate_seer(3, nonlinearity=2, endpoint=endpoint)
    fit = cox(cohort.extra[["true_risk"]], cohort.y)
    assert abs(fit.params_.iloc[0] - 1) < 3 * fit.standard_errors_.iloc[0]


def test_cox_recovers_the_stated_coefficients():
    men = draw_men(30_000, seed=4, multiplier=5)
    fit = cox(men.X, men.y)
    assert (abs(fit.params_ - pd.Series(STATED)) < 3.5 * fit.standard_errors_).all()


def test_nonlinearity_adds_bends_and_interactions():
    def unexplained(design, risk):
        return 1 - LinearRegression().fit(design, risk).score(design, risk)

    draws = [draw_men(20_000, seed=5, nonlinearity=level) for level in (0, 1, 2)]
    X = draws[0].X
    any_additive = OneHotEncoder().fit_transform(X)
    linear = [unexplained(X, men.true_risk) for men in draws]
    additive = [unexplained(any_additive, men.true_risk) for men in draws]
    assert linear[0] < 1e-12
    assert linear[1] > additive[1] > 0.01
    assert linear[2] > additive[2] > additive[1]


@pytest.mark.parametrize("horizon", [0, 12, 36.5])
def test_true_incidence_agrees_with_the_estimators(horizon):
    men = draw_men(200_000, seed=6, nonlinearity=1, multiplier=10, endpoint="prostate")
    time, cause = men.y["time"], men.y["event"] + 2 * men.y["competing"]
    times, incidence = cumulative_incidence_competing_risks(cause, time)
    observed = {
        "prostate": incidence[1, times <= horizon][-1],
        "any": 1 - KaplanMeierFitter().fit(time, cause > 0).predict(horizon),
    }
    for endpoint, estimate in observed.items():
        expected = true_incidence(truth(men.X, 1, endpoint, 10), horizon).mean()
        assert estimate == pytest.approx(expected, abs=4 * np.sqrt(expected / len(time)))


@pytest.mark.parametrize(("events", "endpoint"), [(47, "any"), (900, "any"), (100, "prostate")])
def test_the_multiplier_reaches_the_wanted_events(events, endpoint):
    multiplier = multiplier_for(events, 2000, 1, endpoint)
    counts = [draw_men(2000, seed, 1, multiplier, endpoint).y["event"].sum() for seed in range(50)]
    assert np.mean(counts) == pytest.approx(events, abs=4 * np.sqrt(events / 50))


def test_impossible_settings_are_refused():
    with pytest.raises(InputError, match="nonlinearity"):
        draw_men(10, 0, nonlinearity=-1)
    with pytest.raises(InputError, match="events"):
        multiplier_for(500, 100)
