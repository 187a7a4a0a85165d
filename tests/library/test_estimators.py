"""Our estimators among scikit-learn's tools, and scikit-survival's among ours."""

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv.ensemble import RandomSurvivalForest
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.metrics import concordance_index_censored
from sksurv.svm import FastSurvivalSVM
from sksurv.util import Surv

import survutil as su

SEARCHES = [
    (su.Cox(), {"ties": ["efron", "breslow"]}),
    (su.Lasso(), {"penalties": [5, 10]}),
    (su.RankingSVM(), {"alpha": [0.1, 1]}),
    (su.Forest(10), {"min_samples_leaf": [5, 20]}),
    (su.Boosting(10), {"max_depth": [1, 2]}),
    (su.ComponentwiseBoosting(), {"n_estimators": [10, 50]}),
    (su.DeepSurv(epochs=30), {"width": [4, 8]}),
]


@pytest.fixture(autouse=True)
def one_worker():
    with parallel_config("sequential"):
        yield


@pytest.fixture(scope="module")
def frame():
    """Simulated patients under their own identifiers. Age and stage raise the hazard."""
    rng, n = np.random.default_rng(0), 300
    age, stage = rng.normal(60, 10, n), rng.choice(["I", "II", "III"], n)
    happens = rng.exponential(80 * np.exp(-0.08 * (age - 60) - (stage == "III")))
    leaves = rng.uniform(20, 120, n)
    columns = {"months": np.minimum(happens, leaves), "died": happens <= leaves}
    return pd.DataFrame({**columns, "age": age, "stage": stage}, [f"P{i}" for i in range(n)])


@pytest.fixture(scope="module")
def cohort(frame):
    return su.read_cohort(frame, time="months", event="died", predictors=["age", "stage"])


def test_the_five_line_script(cohort):
    models = {"cox": su.Cox(), "forest": RandomSurvivalForest(20)}
    scores = su.cross_validate(models, cohort, horizons=[60])
    table = su.discrimination(scores)
    assert isinstance(table, pd.DataFrame) and list(table.index) == ["cox", "forest"]
    assert (table["harrell_c"] > 0.6).all()
    assert isinstance(figure := su.plot_calibration(scores), Figure) and len(figure.axes) == 2


def test_predictions_join_back_to_their_patients(frame, cohort):
    model = su.Cox().fit(cohort.X, cohort.y)
    joined = frame.assign(risk=pd.Series(model.predict(cohort.X), cohort.X.index))
    assert_allclose(joined["risk"], model.predict(frame))


@pytest.mark.parametrize(("model", "grid"), SEARCHES)
def test_an_estimator_works_in_a_searched_pipeline(frame, model, grid):
    X, y = frame[["age", "stage"]], Surv.from_dataframe("died", "months", frame)
    with pytest.raises(NotFittedError):
        model.predict(X)
    pipeline = make_pipeline(su.Encoder(), StandardScaler(), model)
    grid = {f"{pipeline.steps[-1][0]}__{name}": values for name, values in grid.items()}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(X, y)
    stock_c = concordance_index_censored(y["died"], y["months"], search.predict(X))[0]
    assert search.score(X, y) == pytest.approx(stock_c) and stock_c > 0.6


def test_random_state_decides_a_fit(cohort):
    one, again, other = (
        su.Forest(5, random_state=state).fit(cohort.X, cohort.y).predict(cohort.X)
        for state in (1, 1, np.random.RandomState(2))
    )
    assert_array_equal(one, again)
    assert not np.allclose(one, other)


def test_predict_is_the_log_hazard_with_strata_and_competing_events_too(cohort):
    y = su.outcome(cohort.y["time"], cohort.y["event"], np.arange(cohort.n) % 2)
    model = su.Cox(strata=["stage"]).fit(cohort.X, y)
    assert_allclose(
        model.predict(cohort.X.assign(age=cohort.X["age"] + 1)) - model.predict(cohort.X),
        model.coef_["age"],
    )


def test_stock_estimators_are_scored_as_ours_are(cohort):
    models = {
        "ours": su.Cox("breslow"),
        "stock": CoxPHSurvivalAnalysis(),
        "piped": make_pipeline(su.Encoder(), StandardScaler(), CoxPHSurvivalAnalysis()),
        "searched": GridSearchCV(su.Cox(), {"ties": ["breslow"]}, cv=2),
        "time": make_pipeline(su.Encoder(standardise=True), FastSurvivalSVM(rank_ratio=0)),
    }
    scores = su.cross_validate(models, cohort, horizons=[60], repeats=1)
    assert scores.with_risks == ["ours", "stock", "piped", "searched"]
    for name in scores.with_risks:
        assert_allclose(scores.stacked(name)[1], scores.stacked("ours")[1], atol=1e-5)
    assert scores.estimate("time", "harrell_c").value > 0.6


def test_hazard_ratios_from_lifelines_are_ours(cohort):
    from lifelines import CoxPHFitter

    theirs = su.hazard_ratios(CoxPHFitter().fit(cohort.frame(), "time", "event"), cohort)
    ours = su.hazard_ratios(su.Cox().fit(cohort.X, cohort.y), cohort)
    pd.testing.assert_frame_equal(theirs, ours, atol=1e-4, check_exact=False)
    assert theirs.marked("raises") == ["age", "stage=III"]


def test_lifelines_clustered_errors_are_kept(cohort):
    from lifelines import CoxPHFitter

    rows = pd.concat([cohort.frame().assign(id=np.arange(cohort.n))] * 2, ignore_index=True)
    stock = CoxPHFitter().fit(rows, "time", "event", cluster_col="id")
    assert_allclose(su.hazard_ratios(stock)[["se", "p"]], stock.summary[["se(coef)", "p"]])


def test_untyped_and_sparse_predictors_give_the_same_fit(cohort):
    usual = su.Cox().fit(cohort.X, cohort.y).predict(cohort.X)
    for X in (cohort.X.astype(object), cohort.X.to_numpy(), csr_array(cohort.frame().iloc[:, :3])):
        assert_allclose(su.Cox().fit(X, cohort.y).predict(X), usual)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda c, _: su.outcome(c.y["time"], c.y["event"] + 1), "true or false"),
        (lambda c, _: su.outcome([1, 2], [0, np.nan]), "no gaps"),
        (lambda c, _: su.Cox().fit(c.X, su.outcome(np.nan, c.y["event"])), "finite"),
        (lambda c, _: su.Cox("Efron").fit(c.X, c.y), "ties must be"),
        (lambda c, _: su.Encoder(splines=["Age"]).fit(c.X), "'Age'"),
        (lambda c, _: su.hazard_ratios(su.Cox().fit(c.X, c.y), c, per={"Age": 5}), "'Age'"),
        (lambda c, f: su.Cox().fit(c.X, c.y).predict(f.assign(stage=2)), "holds 2"),
        (lambda c, f: c.exclude(f["age"] > 70, "Old"), "cohort's order"),
        (lambda c, f: su.survival_curves(c, f["stage"]), "cohort's order"),
    ],
)
def test_a_slip_that_would_change_the_answer_is_refused(cohort, frame, mistake, words):
    with pytest.raises(ValueError, match=words):
        mistake(cohort, frame)


def test_scikit_survivals_outcome_serves_the_plain_statistics(frame):
    theirs, ours = (
        Surv.from_dataframe("died", "months", frame),
        su.outcome(frame.months, frame.died),
    )
    assert su.log_rank(theirs, frame["stage"]) == su.log_rank(ours, frame["stage"])
    assert su.observed_risk(theirs, 60) == su.observed_risk(ours, 60)
    assert np.isnan(su.harrell_c(theirs, frame["age"].mask(frame["age"] > 70)))
