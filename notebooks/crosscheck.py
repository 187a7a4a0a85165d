# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Cross-checks: is our own arithmetic right?
#
# {% if quick %}
# ```{admonition} This is a quick run
# :class: warning
#
# It makes fewer simulations, so its checks of coverage are weak.
# ```
#
# {% endif %}
# A book that grades other people's numbers has to show its own. Each statistic that this project computes itself is set here beside an independent answer:
# R's, a second Python library's, one worked out by hand, or a simulated truth.
#
# **All {{ v("checks.count") }} checks pass.** They ran when this page was built, and a single disagreement would have stopped the build.
# Our 95% intervals covered the simulated truth in {{ pct("coverage.lowest", 1) }} to {{ pct("coverage.highest", 1) }} of runs.

# %%
from typing import Annotated

from pydantic import Field

# %% tags=["parameters"]
# Simulated cohorts for each check of coverage.
simulations: Annotated[int, Field(ge=20, le=100_000)] = 300
# Seeds the simulations.
seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
# Fewer repeats.
quick: bool = False

# %%
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import sksurv.ensemble
import sksurv.metrics
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.statistics import proportional_hazard_test
from scipy.special import expit, logit
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, average_precision_score, roc_auc_score
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.tree import SurvivalTree

from survutil.data.cohort import Cohort, Source
from survutil.data.load import load_cohort
from survutil.data.outcome import other_cause, outcome, single_cause
from survutil.datasets.embedded import MGUS, NCCTG
from survutil.evaluation import calibration, metrics
from survutil.evaluation.cox_checks import (
    effect_over_time,
    linearity,
    predicted_curve,
    proportional_hazards,
)
from survutil.evaluation.explain import shapley
from survutil.evaluation.groups import levels, log_rank
from survutil.evaluation.imputation import imputed_cox, rubin
from survutil.evaluation.incidence import (
    Censoring,
    at_risk,
    cumulative_incidence,
    nelson_aalen,
    observed_risk,
)
from survutil.evaluation.intervals import Estimate, around, over_folds, prediction_range, wilson
from survutil.evaluation.resampling import Optimism, cross_validate, optimism, validate
from survutil.evaluation.sample_size import riley
from survutil.folders import find_book
from survutil.models.boosting import ComponentwiseBoosting, TreeBoosting
from survutil.models.concordance import dense_ranks, harrell_c, harrell_se
from survutil.models.cox import Cox
from survutil.models.deepsurv import DeepSurv
from survutil.models.encoding import Encoder
from survutil.models.ensemble import vote_weights
from survutil.models.forest import ForestModel
from survutil.models.hazard import HazardModel
from survutil.models.hunting import event_steps
from survutil.models.hunting_trees import drop, grow
from survutil.models.linear import lasso_path
from survutil.models.selection import pca_weights
from survutil.parallel import parallel_map, seeds
from survutil.report.agreement import Checks
from survutil.report.results import Results

results = Results("crosscheck", globals())
checks = Checks(results)
r_lung = json.loads((find_book() / "book/data/r_survival.json").read_bytes())["lung"]
r_mgus = json.loads((find_book() / "book/data/r_competing.json").read_bytes())
lung, mgus = load_cohort("auto", [NCCTG]), load_cohort("auto", [MGUS])
results.use(lung)
results.use(mgus, "mgus")
simulations = min(simulations, 20) if quick else simulations

# %% [markdown]
# ## Against R
#
# R's `survival` package is the field's reference. Its answers are recorded in `book/data`, beside the scripts that made them.
# A row may compare many numbers: it shows the first of them, and the largest gap among all.

# %%
theirs, curve = r_lung["km"], cumulative_incidence(lung.y).at(r_lung["km"]["times"])
checks.agree("km", "Kaplan-Meier", "survfit", 1 - curve.risk, theirs["survival"])
checks.agree("km_se", "Greenwood's error", "survfit", curve.se, theirs["greenwood_se"])
checks.agree(
    "km_band",
    "Log-log limits",
    "survfit",
    1 - np.array(curve.band()),
    [theirs["ci95_loglog"][side] for side in ("upper", "lower")],
)
checks.agree(
    "at_risk", "Numbers at risk", "survfit", at_risk(lung.y, curve.times), theirs["at_risk"]
)
checks.agree(
    "nelson_aalen",
    "Nelson-Aalen",
    "survfit",
    [nelson_aalen(lung.y)[lung.y["time"] <= time].max() for time in curve.times],
    theirs["nelson_aalen_cumhaz"],
)
checks.agree(
    "log_rank",
    "Log-rank test",
    "survdiff",
    log_rank(lung.y, levels(lung, "ph.ecog")).statistic,
    r_lung["logrank_ph_ecog"]["chisq"],
)

pair = lung.select(["sex", "ph.ecog"]).complete_cases()
for ties in ("breslow", "efron"):
    theirs, model = r_lung["cox_sex_ecog"][ties], HazardModel(Cox(ties)).fit(pair.X, pair.y)
    ours = [*model.learner_.coef_, *model.learner_.se_]
    checks.agree(
        f"cox_{ties}",
        f"Cox, {ties.capitalize()}'s ties",
        "coxph",
        ours,
        [*theirs["coef"].values(), *theirs["se"].values()],
    )
tests, risk, proportional = (
    model.learner_.tests(),
    model.predict(pair.X),
    proportional_hazards(model),
)
checks.agree(
    "cox_tests",
    "Its three tests",
    "coxph",
    [each.statistic for each in tests.values()],
    [theirs[name]["chisq"] for name in tests],
)
checks.agree(
    "harrell",
    "Harrell's C and its error",
    "concordance",
    [harrell_c(pair.y, risk), harrell_se(pair.y, risk)],
    [theirs["concordance"][name] for name in ("c", "se")],
)
checks.agree(
    "ph",
    "Proportional hazards",
    "cox.zph",
    [each.statistic for each in (*proportional.by_predictor.values(), proportional.overall)],
    theirs["cox_zph"]["km"]["chisq"],
)
r_curve = theirs["predicted_survival"][0]
profile = pd.DataFrame([r_curve["profile"]], dtype=float)
predicted = predicted_curve(model, profile, r_curve["times"])
checks.agree(
    "predicted",
    "Predicted survival and its error",
    "survfit.coxph",
    [*(1 - predicted.risk), *predicted.se],
    r_curve["survival"] + r_curve["se"],
)

theirs = r_lung["metrics_sex_ecog"]
statuses, chances = (
    [metrics.status_at(pair.y, time) for time in theirs["times"]],
    model.predict_incidence(pair.X, theirs["times"]).T,
)
ours = {
    "uno": [metrics.uno_c(pair.y, risk, time) for time in theirs["times"]],
    "auc": [metrics.auc(status, risk) for status in statuses],
    "brier": list(map(metrics.brier, statuses, chances)),
}
checks.agree("uno", "Uno's C", "concordance", ours["uno"], theirs["uno_c_truncated_at_times"])
checks.agree("auc", "Time-dependent AUC", "Score", ours["auc"], theirs["ipcw_auc"])
checks.agree("brier", "Brier score", "Score", ours["brier"], theirs["ipcw_brier"])

complete, fits = lung.complete_cases(), r_lung["lasso_all_seven"]["fits"]
Z = Encoder(standardise=True).fit_transform(complete.X)
path = lasso_path(Z, complete.y, np.array([fit["lambda"] for fit in fits]), tolerance=1e-14)
checks.agree(
    "lasso",
    "LASSO coefficients",
    "glmnet",
    path[::-1],
    [list(fit["coef_standardized"].values()) for fit in fits[::-1]],
)
checks.show("On the lung-cancer data, against R.")

# %% [markdown]
# Competing risks are checked on R's `mgus2` cohort, where death competes with progression to a blood cancer.

# %%
times, profiles, curve = (
    r_mgus["times"],
    pd.DataFrame(r_mgus["profiles"], dtype=float),
    cumulative_incidence(mgus.y).at(r_mgus["times"]),
)
checks.agree("incidence", "Cumulative incidence", "cuminc", curve.risk, r_mgus["incidence"])
checks.agree("incidence_se", "Its standard error", "survfit", curve.se, r_mgus["incidence_se"])
causes = HazardModel().fit(mgus.X, mgus.y)
checks.agree(
    "causes",
    "Cause-specific coefficients",
    "CSC",
    [cause.learner.coef_ for cause in causes.causes_],
    list(r_mgus["coef"].values()),
)
checks.agree(
    "multistate",
    "Absolute risk",
    "survfit.coxphms",
    HazardModel(Cox("breslow")).fit(mgus.X, mgus.y).predict_incidence(profiles, times),
    r_mgus["multistate_risk"],
)
checks.agree(
    "risk_regression",
    "Absolute risk, again",
    "predict.CSC",
    causes.predict_incidence(profiles, times),
    r_mgus["risk_regression_risk"],
    1e-3,
)

fixed = expit(-4 + 0.02 * mgus.X["age"] - 0.1 * mgus.X["male"]).to_numpy()
statuses = [metrics.status_at(mgus.y, time) for time in times]
checks.agree(
    "competing_auc",
    "AUC",
    "Score",
    [metrics.auc(status, fixed) for status in statuses],
    r_mgus["auc"],
)
checks.agree(
    "competing_brier",
    "Brier score",
    "Score",
    [metrics.brier(status, fixed) for status in statuses],
    r_mgus["brier"],
)
checks.agree(
    "competing_c", "Harrell's C", "concordance", harrell_c(mgus.y, fixed), r_mgus["concordance"]
)

deaths = replace(mgus, y=outcome(mgus.y["time"], other_cause(mgus.y)["event"]))
layered = deaths.with_column("male", levels(deaths, "male"))
stratified = HazardModel(strata=["male"]).fit(layered.X, layered.y)
ours_stratified = [
    *stratified.learner_.coef_,
    *stratified.learner_.se_,
    proportional_hazards(stratified).overall.statistic,
]
checks.agree(
    "strata",
    "Stratified Cox and its check",
    "coxph",
    ours_stratified,
    [r_mgus["strata"][name] for name in ("coef", "se", "ph")],
)
plain, bent = (
    HazardModel().fit(deaths.X, deaths.y),
    HazardModel(encoder=Encoder(splines=["age"])).fit(deaths.X, deaths.y),
)
checks.agree(
    "spline", "Spline coefficients", "rcspline.eval", bent.learner_.coef_, r_mgus["spline"]["coef"]
)
checks.agree(
    "linearity",
    "Test of linearity",
    "coxph",
    linearity(plain, deaths)["age"].statistic,
    r_mgus["spline"]["likelihood_ratio"],
)
checks.agree(
    "schoenfeld",
    "Spread of Schoenfeld residuals",
    "cox.zph",
    effect_over_time(plain).std(),
    r_mgus["schoenfeld"]["sd"],
)
checks.agree(
    "rubin",
    "Rubin's rules",
    "pool.scalar",
    rubin(*(np.array(r_mgus["rubin"][name]) for name in ("estimates", "variances"))),
    r_mgus["rubin"]["interval"],
)
checks.show("On the mgus2 data, against R.")

# %% [markdown]
# One gap is real. riskRegression combines the causes by a product over event times, and we, like R's `survival`, by an exponential. Each step differs by about the square of its hazard, which here adds up to {{ num("checks.risk_regression", 4) }}.
#
# ## Against a second library
#
# Our boosting and our hunting trees exist only to be faster, or to add an option. They must give the stock library's answers.

# %%
y = single_cause(complete.y)
settings = {"n_estimators": 60, "min_samples_leaf": 9, "min_samples_split": 11, "max_features": 2}
stock = sksurv.ensemble.GradientBoostingSurvivalAnalysis(**settings, random_state=seed).fit(Z, y)
checks.agree(
    "boosting",
    "Tree boosting",
    "scikit-survival",
    TreeBoosting(**settings, seed=seed).fit(Z, complete.y).predict(Z),
    stock.predict(Z),
    1e-9,
)
stock = sksurv.ensemble.ComponentwiseGradientBoostingSurvivalAnalysis(n_estimators=200).fit(Z, y)
checks.agree(
    "componentwise",
    "Componentwise boosting",
    "scikit-survival",
    ComponentwiseBoosting(200).fit(Z, complete.y).predict(Z),
    stock.predict(Z),
    1e-9,
)

forest = ForestModel(20, seed=seed).fit(complete.X, complete.y)
matrix = forest.encoder_.transform(complete.X)
ours_forest = [
    forest.predict(complete.X),
    forest.predict_incidence(complete.X, forest.forest_.unique_times_[[30]])[:, 0],
]
checks.agree(
    "forest",
    "The forest's quick predictions",
    "scikit-survival",
    ours_forest,
    [
        forest.forest_.predict(matrix),
        1 - forest.forest_.predict_survival_function(matrix, return_array=True)[:, 30],
    ],
    1e-9,
)

order = np.lexsort((y["event"], -y["time"]))
x = np.array([dense_ranks(column) for column in Z[order].T], np.int32)
tree = grow(
    x,
    event_steps(complete.y[order]),
    y["event"][order],
    1,
    complete.n,
    len(x),
    complete.n,
    20,
    np.random.default_rng(seed),
)
stock = SurvivalTree(min_samples_split=40, min_samples_leaf=1, random_state=seed).fit(x.T, y[order])
checks.agree(
    "hunting_tree",
    "A hunting tree, trying every cut",
    "scikit-survival",
    drop(tree, x, ~tree.in_bag, np.zeros(len(x), bool), 1),
    stock.predict(x.T),
    1e-9,
)

shallow = DeepSurv(
    depth=0, dropout=0, optimiser="sgd", learning_rate=0.1, epochs=1500, patience=None, seed=seed
).fit(Z, complete.y)
checks.agree(
    "deepsurv",
    "DeepSurv with no hidden layer",
    "scikit-survival",
    shallow.network_.parameters[:-1],
    CoxPHSurvivalAnalysis().fit(Z, y).coef_,
    1e-4,
)

# %%
status, chance = metrics.status_at(pair.y, 365), chances[1]
weighted = {"sample_weight": status.weight}
checks.agree(
    "binary_auc",
    "Weighted AUC",
    "scikit-learn",
    metrics.auc(status, chance),
    roc_auc_score(status.case, chance, **weighted),
)
checks.agree(
    "precision",
    "Average precision",
    "scikit-learn",
    metrics.average_precision(status, chance),
    average_precision_score(status.case, chance, **weighted),
)
checks.agree(
    "accuracy",
    "Accuracy",
    "scikit-learn",
    metrics.accuracy(status, chance),
    accuracy_score(status.case, chance > 0.5, **weighted),
)
stock = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12).fit(
    logit(chance)[:, None], status.case, **weighted
)
checks.agree(
    "slope",
    "Calibration slope",
    "scikit-learn",
    calibration.slope(status, [(np.arange(pair.n), chance)], np.arange(pair.n)).value,
    stock.coef_,
)
checks.agree(
    "wilson",
    "Wilson's interval",
    "SciPy",
    wilson(5, 268)[1:],
    binomtest(5, 268).proportion_ci(method="wilson"),
)
checks.agree(
    "follow_up",
    "Median follow-up",
    "lifelines",
    Censoring(lung.y).median(),
    KaplanMeierFitter()
    .fit(lung.y["time"] - 1e-9 * lung.y["event"], ~lung.y["event"])
    .median_survival_time_,
)
checks.agree(
    "shapley",
    "Shapley values of a linear score",
    "the formula",
    shapley(model.log_hazard, profile, pair.X[::4]).frame(),
    (profile - pair.X[::4].mean()) * model.learner_.coef_,
)

# Without ties the two libraries' conventions coincide.
untied = outcome(pair.y["time"] + np.arange(pair.n) * 1e-4, pair.y["event"])
grid, both = [100.5, 200.5, 400.5], single_cause(untied)
by_time, mean = sksurv.metrics.cumulative_dynamic_auc(both, both, risk, grid)
checks.agree(
    "mean_auc",
    "Mean AUC over time, no ties",
    "scikit-survival",
    np.hstack(metrics.auc_over_time(untied, risk, grid)[::-1]),
    [mean, *by_time],
)
checks.show("Against other Python libraries.")

# %% [markdown]
# ### Where the libraries really differ
#
# Run the same data through the Python libraries and some answers move. None of these is a bug: each is a convention. The book follows R.

# %%
y, frame = single_cause(pair.y), pair.X.assign(time=pair.y["time"], event=pair.y["event"])
stock, times = CoxPHFitter().fit(frame, "time", "event"), theirs["times"]
results["differ"] = {
    "ties": np.abs(CoxPHSurvivalAnalysis().fit(pair.X, y).coef_ - model.learner_.coef_).max(),
    "survival": np.abs(
        stock.predict_survival_function(profile, r_curve["times"]).to_numpy().ravel()
        - r_curve["survival"]
    ).max(),
    "auc": np.abs(sksurv.metrics.cumulative_dynamic_auc(y, y, risk, times)[0] - ours["auc"]).max(),
    "brier": np.abs(
        sksurv.metrics.brier_score(y, y, 1 - chances.T, times)[1] - ours["brier"]
    ).max(),
    "uno": np.abs(
        [sksurv.metrics.concordance_index_ipcw(y, y, risk, tau=time)[0] for time in times]
        - np.array(ours["uno"])
    ).max(),
    "ph_lifelines": proportional_hazard_test(stock, frame, "km").summary["p"]["sex"],
    "ph_ours": proportional.by_predictor["sex"].p,
}

# %% [markdown]
# | What | How far | Why |
# |---|---:|---|
# | scikit-survival's Cox coefficients | {{ num("differ.ties", 4) }} | It defaults to Breslow's ties. R, lifelines and our Cox tables use Efron's. |
# | lifelines' predicted survival | {{ num("differ.survival", 4) }} | It pairs Efron's coefficients with Breslow's baseline. R corrects the baseline for ties too. |
# | scikit-survival's AUC and Brier score | {{ num("differ.auc", 4) }}, {{ num("differ.brier", 4) }} | It weights an event by the chance of being followed past its time. R uses the chance just before. |
# | scikit-survival's Uno's C | {{ num("differ.uno", 4) }} | It leaves out events at exactly the horizon. R counts them. |
# | lifelines' test of proportional hazards, for sex | p of {{ num("differ.ph_lifelines", 3) }} against {{ num("differ.ph_ours", 3) }} | It uses an older approximation. R has used the exact score test since version 3 of `survival`. |
#
# ## By hand
#
# Five made-up patients, unsorted and with a tie. Their times are 3, 1, 2, 2 and 4. The first three have the event and the last two are censored. Their predicted risks are 0.5, 0.9, 0.4, 0.4 and 0.6.
#
# - **Kaplan-Meier** at time 3 is $\frac45 \cdot \frac34 \cdot \frac12 = \frac{3}{10}$.
# - **Harrell's C.** The event at 1 outranks all four later patients. The event at 2 ties with the patient censored at 2, and loses to the other two. The event at 3 loses to the last. That is $4\frac12$ of 8 pairs.
# - **Weights** at time 3. One of three is censored at 2, so the two who are followed past it each count $\frac32$.
# - **Brier score** at time 3 is $\big(\frac32 \cdot 0.5^2 + 0.1^2 + 0.6^2 + \frac32 \cdot 0.6^2\big)/5$.
# - **Net benefit** at a threshold of one half. Two cases are flagged, with weight $\frac52$, and one non-case, with weight $\frac32$. That is $\frac15$.
# - **Uno's C** to time 3 gives the last pair a weight of $(\frac32)^2$, which makes $4\frac12$ of $9\frac14$.

# %%
toy, guess = (
    outcome([3, 1, 2, 2, 4], [True, True, True, False, False]),
    np.array([0.5, 0.9, 0.4, 0.4, 0.6]),
)
status = metrics.status_at(toy, 3)
checks.agree("hand_km", "Kaplan-Meier", "by hand", 1 - observed_risk(toy, 3).value, 3 / 10)
checks.agree("hand_c", "Harrell's C", "by hand", harrell_c(toy, guess), 4.5 / 8)
checks.agree(
    "hand_brier",
    "Brier score",
    "by hand",
    metrics.brier(status, guess),
    (1.5 * 0.5**2 + 0.1**2 + 0.6**2 + 1.5 * 0.6**2) / 5,
)
checks.agree(
    "hand_benefit", "Net benefit", "by hand", metrics.net_benefit(status, guess, 0.5), 1 / 5
)
checks.agree("hand_uno", "Uno's C", "by hand", metrics.uno_c(toy, guess, 3), 4.5 / 9.25)
checks.agree(
    "hand_ratio",
    "Observed over expected",
    "by hand",
    calibration.observed_over_expected(toy, 3, guess).value,
    0.7 / 0.56,
)

# Scores of 1, 2 and 3 have variance 1, and Student's t on 2 degrees of freedom is 4.302653.
checks.agree(
    "hand_folds",
    "Interval over three folds",
    "by hand",
    over_folds(np.array([1.0, 2, 3]), 0.5).high,
    2 + 4.302653 * np.sqrt(1 / 3 + 1 / 2),
)
# Two uncorrelated columns with variances in the ratio 4 to 1; two voters with AUCs of 1 and 0.75.
checks.agree(
    "hand_pca",
    "PCA weights",
    "by hand",
    pca_weights(pd.DataFrame({"a": [2.0, 2, -2, -2], "b": [1.0, -1, 1, -1]}))[::-1],
    [25, 100],
)
checks.agree(
    "hand_vote",
    "Weights in the vote",
    "by hand",
    vote_weights(pd.DataFrame({"a": [1, 2, 3, 4], "b": [1, 3, 2, 4]}), np.array([0, 0, 1, 1])),
    [2 / 3, 1 / 3],
)
checks.agree(
    "riley",
    "Riley's size for 25 terms",
    "pmsampsize",
    riley(lung.y, 25, 365, r_squared=0.051).shrinkage,
    4286,
)
checks.show("Against answers worked out by hand, and one from the tests of R's pmsampsize.")

# %% [markdown]
# ## Against simulated truth
#
# An interval that claims 95% should hold the truth 95 times in 100. We simulate cohorts of 300 people with two predictors that matter and one that does not, and count.
# The truth comes from the simulator's formulas, or from a population of 50,000. A check fails if coverage falls more than four standard errors short.

# %%
TRUE_COEF, HORIZON = np.array([0.7, 0.4, 0.0]), 0.6


def simulate(n: int, draw: int) -> Cohort:
    rng = np.random.default_rng(draw)
    X = pd.DataFrame(rng.normal(size=(n, 3)), columns=["a", "b", "noise"])
    happens, leaves = rng.exponential(np.exp(-X.to_numpy() @ TRUE_COEF)), rng.uniform(0, 2.5, n)
    return Cohort(
        X,
        outcome(np.minimum(happens, leaves), happens <= leaves),
        Source("Simulated", "simulated", "", n),
    )


def holds(estimate: Estimate, truth: float) -> bool:
    return estimate.low <= truth <= estimate.high


population = simulate(50_000, seed)
true_risk = np.mean(1 - np.exp(-HORIZON * np.exp(population.X.to_numpy() @ TRUE_COEF)))
models = {"all": HazardModel(), "one": HazardModel(encoder=Encoder(columns=["a"]))}

# One fixed model, for the intervals on a test set.
development = simulate(300, seed + 1)
fixed_model = {"all": HazardModel().fit(development.X, development.y)}
in_population = validate(fixed_model, development, population, [HORIZON], seed)
in_population.draws = 2
true_scores = {
    name: in_population.estimate("all", name).value for name in ("harrell_c", "auc", "brier")
}
true_scores |= {
    "slope": in_population.slope("all").value,
    "ratio": in_population.observed_over_expected("all").value,
}


# %%
def one_simulation(draw: int) -> dict[str, bool]:
    cohort, rng = simulate(300, draw), np.random.default_rng(draw + 1)
    fitted = {
        name: HazardModel(encoder=each.encoder).fit(cohort.X, cohort.y)
        for name, each in models.items()
    }
    cox, band = (
        fitted["all"].learner_,
        predicted_curve(
            fitted["all"], pd.DataFrame({"a": [1.0], "b": 0.0, "noise": 0.0}), [HORIZON]
        ).band(),
    )
    true_c = {
        name: harrell_c(population.y, each.predict(population.X)) for name, each in fitted.items()
    }
    folds = cross_validate(models, cohort, [HORIZON], folds=5, repeats=2, seed=draw)
    tested = validate(fixed_model, development, cohort, [HORIZON], draw)
    # The second predictor goes missing more often where the first is high.
    gappy = cohort.with_column(
        "b", cohort.X["b"].mask(rng.random(300) < 1 / (1 + np.exp(1 - cohort.X["a"])))
    )
    return {
        "observed": holds(observed_risk(cohort.y, HORIZON), true_risk),
        "coefficient": holds(around(cox.coef_[0], cox.se_[0]), TRUE_COEF[0]),
        "bootstrap": holds(
            around(cox.coef_[0], cox.bootstrap(100, draw)[:, 0].std(ddof=1)), TRUE_COEF[0]
        ),
        "curve": band[0][0] <= 1 - np.exp(-HORIZON * np.exp(TRUE_COEF[0])) <= band[1][0],
        "imputed": holds(imputed_cox(gappy, 5, draw)["b"], TRUE_COEF[1]),
        "folds": holds(folds.estimate("all", "harrell_c"), true_c["all"]),
        "paired": holds(folds.difference("all", "one", "harrell_c"), true_c["all"] - true_c["one"]),
        **{
            name: holds(tested.estimate("all", name), true_scores[name])
            for name in ("harrell_c", "auc", "brier")
        },
        "slope": holds(tested.slope("all"), true_scores["slope"]),
        "ratio": holds(tested.observed_over_expected("all"), true_scores["ratio"]),
    }


hits = pd.DataFrame(parallel_map(one_simulation, seeds(seed, "coverage", simulations)))
names = {
    "observed": "Observed risk",
    "coefficient": "Cox coefficient",
    "bootstrap": "The same, by bootstrap",
    "curve": "Band of a predicted curve",
    "imputed": "Coefficient after multiple imputation",
    "folds": "Cross-validated C",
    "paired": "Cross-validated difference in C",
    "harrell_c": "C on a test set",
    "auc": "AUC on a test set",
    "brier": "Brier score on a test set",
    "slope": "Calibration slope",
    "ratio": "Observed over expected",
}
for key, what in names.items():
    checks.covers(key, what, hits[key])
results["coverage"] = {"lowest": hits.mean().min(), "highest": hits.mean().max()}

rng = np.random.default_rng(seed)
for size, draws in {30: rng.normal, 1000: rng.exponential}.items():
    ranges = np.array([prediction_range(draws(size=size)) for _ in range(5000)])
    fresh = draws(size=len(ranges))
    checks.covers(
        f"range_{size}",
        f"A verdict's range, from {size:,} repeats",
        (ranges[:, 0] <= fresh) & (fresh <= ranges[:, 1]),
        0.99,
    )
checks.show("Simulated data. How often each interval held the truth.")

# %% [markdown]
# The cross-validated intervals are judged against the true C of the model fitted to the whole cohort, which is what a reader takes them to mean. They are approximate, and may be wider than they need be.
#
# Last, the correction for {term}`optimism`. We fit ten predictors that are pure noise, so that the true C is one half.


# %%
def corrected_on_noise(draw: int) -> Optimism:
    cohort = replace(
        simulate(100, draw),
        X=pd.DataFrame(np.random.default_rng(draw + 1).normal(size=(100, 10))).add_prefix("x"),
    )
    return optimism(HazardModel(), cohort, 30, draw)


on_noise = pd.DataFrame(
    parallel_map(corrected_on_noise, seeds(seed, "optimism", simulations // 5))
).mean()
results["optimism"] = on_noise
checks.agree(
    "optimism",
    "Corrected C on noise",
    "the truth",
    on_noise["corrected"],
    0.5,
    (on_noise["apparent"] - 0.5) / 2,
)
checks.show("Simulated data. The correction must remove at least half of the optimism.")

# %% [markdown]
# The apparent C averages {{ num("optimism.apparent", 3) }}, and the corrected one {{ num("optimism.corrected", 3) }}. The bootstrap removes only part of the optimism when a model is this overfitted, which is why the book's verdicts rest on cross-validation.
#
# ## Record
#
# {% include "record.md" %}

# %%
results.publish()
