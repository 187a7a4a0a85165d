"""Every statistic that R also computes, against the answers recorded in book/data."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from survutil.data.outcome import outcome
from survutil.evaluation import metrics
from survutil.evaluation.cox_checks import predicted_curve, proportional_hazards
from survutil.evaluation.groups import levels, log_rank
from survutil.evaluation.incidence import at_risk, cumulative_incidence
from survutil.models.concordance import harrell_c, harrell_se
from survutil.models.cox import Cox
from survutil.models.encoding import Encoder
from survutil.models.linear import lasso_path

FITS = [("lung", "cox_sex_ecog"), ("lung", "cox_all_seven"), ("rossi", "cox_all_seven")]


def close(ours, theirs, tolerance=1e-6):
    theirs = list(theirs.values()) if isinstance(theirs, dict) else theirs
    assert_allclose(ours, theirs, rtol=0, atol=tolerance)


@pytest.mark.parametrize("name", ["lung", "rossi"])
def test_kaplan_meier(cohorts, r, name):
    theirs, y = r[name]["km"], cohorts[name].y
    curve = cumulative_incidence(y).at(theirs["times"])
    close(1 - curve.risk, theirs["survival"])
    close(curve.se, theirs["greenwood_se"])
    close(1 - curve.band()[1], theirs["ci95_loglog"]["lower"])
    close(at_risk(y, curve.times), theirs["at_risk"])


@pytest.mark.parametrize(("name", "by"), [("lung", "sex"), ("lung", "ph.ecog"), ("rossi", "fin")])
def test_log_rank(cohorts, r, name, by):
    theirs = r[name][f"logrank_{by.replace('.', '_')}"]
    ours = log_rank(cohorts[name].y, levels(cohorts[name], by))
    close([*ours, ours.p], [theirs["chisq"], theirs["df"], theirs["p"]])


@pytest.mark.parametrize("ties", ["efron", "breslow"])
@pytest.mark.parametrize(("name", "block"), FITS)
def test_cox(cohorts, r, name, block, ties):
    theirs = r[name][block][ties]
    cohort = cohorts[name].select(list(theirs["coef"])).complete_cases()
    model = Cox(ties).fit(cohort.X, cohort.y)
    close(model.learner_.coef_, theirs["coef"])
    close(model.learner_.se_, theirs["se"])
    close(model.learner_.log_likelihood_, theirs["loglik"])
    for test, ours in model.learner_.tests().items():
        close([*ours, ours.p], theirs[test])
    risk = model.predict(cohort.X)
    close(harrell_c(cohort.y, risk), theirs["concordance"]["c"])
    close(harrell_se(cohort.y, risk), theirs["concordance"]["se"])
    check = proportional_hazards(model, cohort)
    close(
        [each.p for each in (*check.by_predictor.values(), check.overall)],
        theirs["cox_zph"]["km"]["p"],
    )
    for expected in theirs["predicted_survival"]:
        profile = pd.DataFrame([expected["profile"]], dtype=float)
        close(1 - model.predict_incidence(profile, expected["times"])[0], expected["survival"])
        close(predicted_curve(model, profile, expected["times"]).se, expected["se"])


@pytest.mark.parametrize(("name", "block"), FITS)
def test_metrics(cohorts, r, name, block):
    theirs = r[name][block.replace("cox", "metrics")]
    cohort, times = cohorts[name].select(theirs["covariates"]).complete_cases(), theirs["times"]
    model = Cox().fit(cohort.X, cohort.y)
    risk, chances = model.predict(cohort.X), model.predict_incidence(cohort.X, times).T
    statuses = [metrics.status_at(cohort.y, time) for time in times]
    close([metrics.uno_c(cohort.y, risk, t) for t in times], theirs["uno_c_truncated_at_times"])
    close([metrics.auc(status, risk) for status in statuses], theirs["ipcw_auc"])
    close(list(map(metrics.brier, statuses, chances)), theirs["ipcw_brier"])


@pytest.mark.parametrize("name", ["lung", "rossi"])
def test_lasso(cohorts, r, name):
    fits, cohort = r[name]["lasso_all_seven"]["fits"], cohorts[name].complete_cases()
    Z = Encoder(standardise=True).fit_transform(cohort.X)
    path = lasso_path(Z, cohort.y, np.array([fit["lambda"] for fit in fits]), tolerance=1e-14)
    for ours, fit in zip(path, fits, strict=True):
        close(ours, fit["coef_standardized"])


def test_competing_risks(cohorts, r):
    theirs, cohort = r["mgus"], cohorts["mgus"]
    times, profiles = theirs["times"], pd.DataFrame(theirs["profiles"], dtype=float)
    curve = cumulative_incidence(cohort.y).at(times)
    close([curve.risk, curve.se], [theirs["incidence"], theirs["incidence_se"]])
    model = Cox("breslow").fit(cohort.X, cohort.y)
    close(model.predict_incidence(profiles, times), theirs["multistate_risk"])
    # riskRegression takes a product where we take an exponential.
    model = Cox().fit(cohort.X, cohort.y)
    close(model.predict_incidence(profiles, times), theirs["risk_regression_risk"], 1e-3)
    score = expit(-4 + 0.02 * cohort.X["age"] - 0.1 * cohort.X["male"]).to_numpy()
    statuses = [metrics.status_at(cohort.y, time) for time in times]
    close([metrics.auc(status, score) for status in statuses], theirs["auc"])
    close([metrics.brier(status, score) for status in statuses], theirs["brier"])
    close(harrell_c(cohort.y, score), theirs["concordance"])


def test_strata(cohorts, r):
    theirs, cohort = r["mgus"]["strata"], cohorts["mgus"]
    cohort = replace(cohort, y=outcome(cohort.y["time"], cohort.y["competing"]))
    cohort = cohort.with_column("male", levels(cohort, "male"))
    model = Cox(strata=["male"]).fit(cohort.X, cohort.y)
    close(model.learner_.coef_[0], theirs["coef"])
    profiles = pd.DataFrame({"age": 70.0, "male": ["no", "yes"]})
    close(1 - model.predict_incidence(profiles, r["mgus"]["times"]), theirs["survival_at_70"])
