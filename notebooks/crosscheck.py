# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Cross-checks: is our own arithmetic right?
#
# A book that grades other people's numbers has to show its own. Each statistic that this project computes itself is set here beside an independent answer:
# R's, a second Python library's, one worked out by hand, or a simulated truth.

# %%
from typing import Annotated

from pydantic import Field

# %% tags=["parameters"]
# Simulated cohorts for each check of coverage.
simulations: Annotated[int, Field(ge=20, le=100_000)] = 300
# Simulated cohorts of each kind on which a whole report is judged.
cohorts: Annotated[int, Field(ge=1, le=10_000)] = 3
# Seeds the simulations.
seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
# Fewer repeats.
quick: bool = False

# %%
import json
from dataclasses import replace

import lifelines
import numpy as np
import pandas as pd
import sklearn.metrics
import sksurv.ensemble
import sksurv.metrics
from scipy.special import expit, logit
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.tree import SurvivalTree

# %%
import survutil as su
from survutil import number, percent
from survutil.data.cohort import Source
from survutil.data.outcome import other_cause, single_cause
from survutil.datasets.embedded import MGUS, NCCTG
from survutil.datasets.trials import HEART, MYELOMA, PBC_IN_MONTHS
from survutil.evaluation import (
    calibration,
    cox_checks,
    incidence,
    intervals,
    metrics,
)
from survutil.evaluation.agreement import Agreement, Checks, Coverage, agree, covers
from survutil.evaluation.cox_statistics import cox_statistics
from survutil.evaluation.error_rates import error_rates, run_trial, trials
from survutil.evaluation.follow_up import FollowUp
from survutil.evaluation.sample_size import riley
from survutil.evaluation.spline_curves import ratios_along
from survutil.folders import find_book
from survutil.models import (
    effects,
    ensemble,
    linear,
    selection,
)
from survutil.models.forest import bootstrap_bags
from survutil.models.trees import binning, growing, splitting, walking
from survutil.parallel import parallel_map, seeds

results = su.Results("crosscheck", globals())

# %%
if quick:
    simulations, cohorts = min(simulations, 20), 1

lung, mgus = su.load_cohort("auto", [NCCTG]), su.load_cohort("auto", [MGUS])
results.use(lung)
results.use(mgus, "mgus")

# %%
passed = set()


def report(caption: str, **checks: Agreement | Coverage) -> None:
    """Record and show some checks. One that fails never gets here: `agree` and `covers` raise."""
    results["checks"] = table = Checks(checks)
    passed.update((type(check), key) for key, check in checks.items())
    su.show(table, caption=caption)


# %% [markdown]
# ## Against R
#
# R's `survival` package is the field's reference. Its answers are recorded in `book/data`, beside the scripts that made them.
# A row may compare many numbers: it shows the first of them, and the largest gap among all.
#
# ### Survival curves
#
# These checks, and those up to the competing risks, use the lung-cancer data.

# %%
r_lung = json.loads((find_book() / "book/data/r_survival.json").read_bytes())["lung"]
r_mgus = json.loads((find_book() / "book/data/r_competing.json").read_bytes())

# %%
r_curve = r_lung["km"]
curve = incidence.cumulative_incidence(lung.y).at(r_curve["times"])
r_limits = [r_curve["ci95_loglog"][side] for side in ("upper", "lower")]
at_risk = incidence.at_risk(lung.y, curve.times)
report(
    "The Kaplan-Meier curve.",
    km=agree("Kaplan-Meier", "survfit", 1 - curve.risk, r_curve["survival"]),
    km_se=agree("Greenwood's error", "survfit", curve.se, r_curve["greenwood_se"]),
    km_band=agree("Log-log limits", "survfit", 1 - np.array(curve.band()), r_limits),
    at_risk=agree("Numbers at risk", "survfit", at_risk, r_curve["at_risk"]),
)

# %%
hazard = [incidence.nelson_aalen(lung.y)[lung.y["time"] <= time].max() for time in curve.times]
by_ecog = su.log_rank(lung.y, su.levels(lung, "ph.ecog")).statistic
report(
    "The cumulative hazard, and the test between ECOG scores.",
    nelson_aalen=agree("Nelson-Aalen", "survfit", hazard, r_curve["nelson_aalen_cumhaz"]),
    log_rank=agree("Log-rank test", "survdiff", by_ecog, r_lung["logrank_ph_ecog"]["chisq"]),
)

# %% [markdown]
# ### Cox regression

# %%
pair = lung.select(["sex", "ph.ecog"]).complete_cases()


def check_cox(ties: str) -> Agreement:
    fitted, r_fit = su.Cox(ties).fit(pair.X, pair.y), r_lung["cox_sex_ecog"][ties]
    theirs = [*r_fit["coef"].values(), *r_fit["se"].values()]
    return agree(f"Cox, {ties.capitalize()}'s ties", "coxph", [*fitted.coef_, *fitted.se_], theirs)


report(
    "Coefficients and standard errors, for sex and ECOG.",
    cox_breslow=check_cox("breslow"),
    cox_efron=check_cox("efron"),
)

# %%
cox, r_cox = su.Cox().fit(pair.X, pair.y), r_lung["cox_sex_ecog"]["efron"]
fit, drift = su.hazard_ratios(cox, pair).fit, su.proportional_hazards(cox, pair)
tests = [test.statistic for test in fit.test.values()]
drifts = [test.statistic for test in (*drift.by_predictor.values(), drift.overall)]
report(
    "That model's likelihood-ratio, Wald and score tests, and the test of its assumption.",
    cox_tests=agree("Its three tests", "coxph", tests, [r_cox[name]["chisq"] for name in fit.test]),
    ph=agree("Proportional hazards", "cox.zph", drifts, r_cox["cox_zph"]["km"]["chisq"]),
)

# %%
r_predicted = r_cox["predicted_survival"][0]
profile = pd.DataFrame([r_predicted["profile"]], dtype=float)
predicted = cox_checks.predicted_curve(cox, profile, r_predicted["times"])
ours, theirs = [1 - predicted.risk, predicted.se], [r_predicted["survival"], r_predicted["se"]]
report(
    "One patient's curve under that model.",
    predicted=agree("Predicted survival and its error", "survfit.coxph", ours, theirs),
)

# %%
complete, r_fits = lung.complete_cases(), r_lung["lasso_all_seven"]["fits"]
standardised = su.Encoder(standardise=True).fit_transform(complete.X)
penalties = np.array([each["lambda"] for each in r_fits])
path = linear.lasso_path(standardised, complete.y, penalties, tolerance=1e-14)
r_path = [list(each["coef_standardized"].values()) for each in r_fits]
report(
    "The LASSO path over all seven predictors.",
    lasso=agree("LASSO coefficients", "glmnet", path[::-1], r_path[::-1]),
)

# %% [markdown]
# ### Scores of a model

# %%
r_scores, risk = r_lung["metrics_sex_ecog"], cox.predict(pair.X)
horizons = r_scores["times"]
harrell = [fit.concordance, fit.concordance_se]
r_harrell = [r_cox["concordance"][name] for name in ("c", "se")]
uno = [metrics.uno_c(pair.y, risk, horizon) for horizon in horizons]
report(
    "The concordance of the model with sex and ECOG.",
    harrell=agree("Harrell's C and its error", "concordance", harrell, r_harrell),
    uno=agree("Uno's C", "concordance", uno, r_scores["uno_c_truncated_at_times"]),
)

# %%
statuses = [metrics.status_at(pair.y, horizon) for horizon in horizons]
chances = cox.predict_incidence(pair.X, horizons)
auc = [metrics.auc(status, risk) for status in statuses]
brier = list(map(metrics.brier, statuses, chances.T))
report(
    "Its scores at fixed horizons, weighted for censoring.",
    auc=agree("Time-dependent AUC", "Score", auc, r_scores["ipcw_auc"]),
    brier=agree("Brier score", "Score", brier, r_scores["ipcw_brier"]),
)

# %% [markdown]
# ### Competing risks
#
# Competing risks are checked on R's `mgus2` cohort, where death competes with progression to a blood cancer.

# %%
months = r_mgus["times"]
curve = incidence.cumulative_incidence(mgus.y).at(months)
report(
    "The observed risk of progression.",
    incidence=agree("Cumulative incidence", "cuminc", curve.risk, r_mgus["incidence"]),
    incidence_se=agree("Its standard error", "survfit", curve.se, r_mgus["incidence_se"]),
)

# %%
by_cause, profiles = su.Cox().fit(mgus.X, mgus.y), pd.DataFrame(r_mgus["profiles"], dtype=float)
ours, theirs = [cause.learner.coef_ for cause in by_cause.causes_], list(r_mgus["coef"].values())
by_breslow = su.Cox("breslow").fit(mgus.X, mgus.y).predict_incidence(profiles, months)
by_efron, r_product = by_cause.predict_incidence(profiles, months), r_mgus["risk_regression_risk"]
again = agree("Absolute risk, again", "predict.CSC", by_efron, r_product, tolerance=1e-3)
report(
    "A Cox model for each cause, and the risks that the two give together.",
    causes=agree("Cause-specific coefficients", "CSC", ours, theirs),
    multistate=agree("Absolute risk", "survfit.coxphms", by_breslow, r_mgus["multistate_risk"]),
    risk_regression=again,
)

# %%
su.say(
    "One gap is real. riskRegression combines the causes by a product over event times, and we, like R's survival package, by an exponential.",
    f"Each step differs by about the square of its hazard, which here adds up to {number(again.gap, 4)}.",
)

# %%
fixed = expit(-4 + 0.02 * mgus.X["age"] - 0.1 * mgus.X["male"]).to_numpy()
statuses = [metrics.status_at(mgus.y, month) for month in months]
areas = [metrics.auc(status, fixed) for status in statuses]
errors = [metrics.brier(status, fixed) for status in statuses]
harrell = su.harrell_c(mgus.y, fixed)
report(
    "The scores of a fixed formula, with death as a competing event.",
    competing_auc=agree("AUC", "Score", areas, r_mgus["auc"]),
    competing_brier=agree("Brier score", "Score", errors, r_mgus["brier"]),
    competing_c=agree("Harrell's C", "concordance", harrell, r_mgus["concordance"]),
)

# %% [markdown]
# ### Strata, splines and imputation
#
# These models are of death in the same cohort.

# %%
deaths = replace(mgus, y=su.outcome(mgus.y["time"], other_cause(mgus.y)["event"]))
layered = deaths.with_column("male", su.levels(deaths, "male"))
stratified = su.Cox(strata=["male"]).fit(layered.X, layered.y)
overall = su.proportional_hazards(stratified, layered).overall
ours = [*stratified.coef_, *stratified.se_, overall.statistic]
theirs = [r_mgus["strata"][name] for name in ("coef", "se", "ph")]
report(
    "A model stratified by sex.",
    strata=agree("Stratified Cox and its check", "coxph", ours, theirs),
)

# %%
straight, r_spline = su.Cox().fit(deaths.X, deaths.y), r_mgus["spline"]
bent = su.Cox(encoder=su.Encoder(splines=["age"])).fit(deaths.X, deaths.y)
bend = su.linearity(straight, deaths).by_predictor["age"].statistic
spread, r_spread = cox_checks.effect_over_time(straight).std(), r_mgus["schoenfeld"]["sd"]
report(
    "A spline for age, and two checks of the model without it.",
    spline=agree("Spline coefficients", "rcspline.eval", bent.coef_, r_spline["coef"]),
    linearity=agree("Test of linearity", "coxph", bend, r_spline["likelihood_ratio"]),
    schoenfeld=agree("Spread of Schoenfeld residuals", "cox.zph", spread, r_spread),
)

# %%
r_pool = r_mgus["rubin"]
pooled = effects.rubin(np.array(r_pool["estimates"]), np.array(r_pool["variances"]))
report(
    "One interval from several estimates, as after multiple imputation.",
    rubin=agree("Rubin's rules", "pool.scalar", pooled[:3], r_pool["interval"]),
)

# %% [markdown]
# ### Comparing groups
#
# These checks use the PBC trial, with follow-up rounded up to whole months so that many times are tied. A transplant is censored in the first table, and competes with death after that.

# %%
r_groups = json.loads((find_book() / "book/data/r_groups.json").read_bytes())
r_pbc, deaths = r_groups["pbc"], su.load_cohort("auto", [PBC_IN_MONTHS])
pbc = su.load_cohort("auto", [PBC_IN_MONTHS], reading={"competing": ["transplanted"]})
results.use(pbc, "pbc")


def with_errors(terms: dict | pd.DataFrame, value: str = "coef", se: str = "se") -> list[float]:
    return [*np.ravel(terms[value]), *np.ravel(terms[se])]


# %%
arms, r_arms = su.levels(deaths, "placebo"), r_pbc["arms"]
medians = list(su.medians(deaths, arms).estimates("median").values())
means = with_errors(su.restricted_means(deaths, 120, arms), "mean")
gaps = su.balance(deaths, "placebo").differences[["age", "female", "stage"]]
report(
    "The two arms, with no model. Medians include their limits, and means their standard errors.",
    median=agree("Median", "survfit", medians, r_arms["median"]),
    rmst=agree("Restricted mean", "survfit", means, with_errors(r_arms, "mean", "mean_se")),
    smd=agree("Standardised difference", "its formula in R", gaps, r_pbc["standardised"]),
)

# %%
three = pbc.select(["placebo", "age", "edema"])
adjusted = su.Cox().fit(three.X, three.y)
table, within = su.ratio_table(adjusted, three), r_pbc["subgroups"]
crude, r_crude = with_errors(table.terms["crude"]), with_errors(r_pbc["death"]["crude"])
whole = [table.tests[side]["edema"].statistic for side in ("crude", "adjusted")]
effects = su.subgroup_effects(adjusted, three, "placebo", ["edema"])
interaction = effects.tests["edema"].statistic
report(
    "Table 2 for treatment, age and oedema, and the treatment within levels of oedema.",
    crude=agree("Unadjusted coefficients", "coxph", crude, r_crude),
    factor=agree("Test of a whole category", "coxph", whole, r_pbc["edema"]),
    subgroups=agree("Effects in subgroups", "coxph", np.log(effects["ratio"]), within["coef"]),
    interaction=agree("Test of interaction", "coxph", interaction, within["interaction"]),
)

# %%
two, r_spline = pbc.select(["placebo", "bili"]), r_pbc["spline"]
curved = su.Cox(encoder=su.Encoder(splines=["bili"])).fit(two.X, two.y)
along = ratios_along(curved, curved.encoder_.rules_[1], r_spline["at"], two.X["bili"].median())
bend = su.spline_curves(curved, two).bends["bili"].statistic
report(
    "A spline for bilirubin.",
    spline_curve=agree("Its curve", "coxph", np.log(along["ratio"]), r_spline["log_ratio"]),
    spline_bend=agree("Test of its bends", "coxph", bend, r_spline["bends"]),
)

# %%
gray = [su.gray_test(pbc.y, su.levels(pbc, name)).statistic for name in ("placebo", "stage")]
lost = with_errors(su.restricted_means(pbc, 120, su.levels(pbc, "placebo")), "mean")
fine_gray = with_errors(su.fine_gray(adjusted, three).terms["adjusted"])
report(
    "With a transplant as a competing event. The last two rows include standard errors.",
    gray=agree("Gray's test", "cuminc", gray, r_pbc["gray"]),
    time_lost=agree("Mean time lost", "survfit", lost, with_errors(r_pbc["lost"], "mean")),
    fine_gray=agree("Fine and Gray's model", "crr", fine_gray, with_errors(r_pbc["fine_gray"])),
)

# %% [markdown]
# ### Delayed entry
#
# In R's `myeloma` cohort, many patients were referred long after diagnosis. In `heart`, a patient has one row before a transplant and another after it.

# %%
myeloma, heart = (su.load_cohort("auto", [each], intervals=True) for each in (MYELOMA, HEART))
results.use(myeloma, "myeloma")
results.use(heart, "heart")
r_late = r_groups["myeloma"]
curve = incidence.cumulative_incidence(myeloma.y, myeloma.entry).at(r_late["times"])
ours, theirs = [1 - curve.risk, curve.se], with_errors(r_late, "survival")
median = su.medians(myeloma).estimates("median")["All"]
report(
    "Myeloma, with each patient at risk from their referral.",
    entry_km=agree("Kaplan-Meier, with errors", "survfit", ours, theirs),
    entry_median=agree("Median, with limits", "survfit", median, r_late["median"]),
)

# %%
changing, r_heart = su.Cox().fit(heart.X, heart.y, heart.groups, heart.entry), r_groups["heart"]
drifts = su.proportional_hazards(changing, heart)
tests = [test.statistic for test in (*drifts.by_predictor.values(), drifts.overall)]
by_transplant = su.log_rank(heart.y, heart.X["transplant"], heart.groups, heart.entry).statistic
report(
    "Heart transplants, as a predictor that changes.",
    entry_cox=agree("Cox", "coxph", [*changing.coef_, *changing.se_], with_errors(r_heart)),
    entry_ph=agree("Proportional hazards", "cox.zph", tests, r_heart["ph"]),
    entry_log_rank=agree("Log-rank test", "coxph", by_transplant, r_heart["log_rank"]),
)

# %% [markdown]
# ## Against a second library
#
# ### Learners
#
# Our trees exist to be faster, and to add competing events and the options of variable hunting. Where they bin nothing and draw nothing of their own,
# they must give the stock library's answers. So here, on the lung-cancer data, every node tries every column.


# %%
def same_predictions(what: str, ours: np.ndarray, theirs: np.ndarray) -> Agreement:
    return agree(what, "scikit-survival", ours, theirs, tolerance=1e-9)


X, y = standardised, single_cause(complete.y)

# %%
settings = {"n_estimators": 60, "min_samples_leaf": 9, "min_samples_split": 11}
trees = su.Boosting(**settings, random_state=seed).fit(X, y)
stock = sksurv.ensemble.GradientBoostingSurvivalAnalysis(**settings, random_state=seed).fit(X, y)
lines = su.ComponentwiseBoosting(n_estimators=200).fit(X, y)
stock_lines = sksurv.ensemble.ComponentwiseGradientBoostingSurvivalAnalysis(n_estimators=200)
report(
    "Each patient's score from boosting.",
    boosting=same_predictions("Tree boosting", trees.predict(X), stock.predict(X)),
    componentwise=same_predictions(
        "Componentwise boosting", lines.predict(X), stock_lines.fit(X, y).predict(X)
    ),
)

# %%
by_month = su.outcome(np.ceil(y["time"] / 30), y["event"])
forest = su.Forest(n_estimators=1, max_features=None, random_state=seed).fit(X, by_month)
(drawn,) = bootstrap_bags(np.arange(len(y)), count=1, share=1, rng=np.random.default_rng(seed))
stock = SurvivalTree(min_samples_leaf=forest.min_samples_leaf, random_state=seed)
stock.fit(X, single_cause(by_month), sample_weight=drawn)
in_bag = X[drawn > 0]
ours = [forest.predict(in_bag), forest.predict_incidence(in_bag, [12])[:, 0]]
theirs = [
    stock.predict(in_bag),
    [1 - curve(12) for curve in stock.predict_survival_function(in_bag)],
]
report(
    "Each patient's score and one-year risk from one bootstrap sample, with times in whole months.",
    forest=same_predictions("A tree of the forest", ours, theirs),
)

# %%
binned = binning.bin_rows(X, binning.event_steps(y), y["event"])
every_cut = splitting.Rules(max_features=X.shape[1], min_samples_split=40, random_cuts=len(y))
every_row, generator = np.ones((1, len(y))), np.random.default_rng(seed)
tree, _ = growing.log_rank_trees(binned, every_row, every_cut, generator)
stock = SurvivalTree(min_samples_split=40, min_samples_leaf=1, random_state=seed).fit(X, y)
ours, theirs = walking.add_values(tree, X), stock.predict(X)
report(
    "Each patient's score from one tree.",
    hunting_tree=same_predictions("A hunting tree, trying every cut", ours, theirs),
)

# %%
descent = {"optimiser": "sgd", "learning_rate": 0.1, "epochs": 1500, "patience": None}
shallow = su.DeepSurv(depth=0, dropout=0, **descent, random_state=seed).fit(X, y)
weights = shallow.learner_.members[0].network.parameters[:-1]
theirs = CoxPHSurvivalAnalysis().fit(X, y).coef_
report(
    "The simplest network's weights, against Cox's coefficients.",
    deepsurv=agree("DeepSurv with no hidden layer", "scikit-survival", weights, theirs, 1e-4),
)

# %% [markdown]
# ### Scores and summaries

# %%
status, chance = metrics.status_at(pair.y, 365), cox.predict_incidence(pair.X, [365])[:, 0]
case, weighted = status.case, {"sample_weight": status.weight}
area = metrics.auc(status, chance), sklearn.metrics.roc_auc_score(case, chance, **weighted)
precision = (
    metrics.average_precision(status, chance),
    sklearn.metrics.average_precision_score(case, chance, **weighted),
)
accuracy = (
    metrics.accuracy(status, chance),
    sklearn.metrics.accuracy_score(case, chance > 0.5, **weighted),
)
report(
    "Death within a year, scored as a weighted yes or no.",
    binary_auc=agree("Weighted AUC", "scikit-learn", *area),
    precision=agree("Average precision", "scikit-learn", *precision),
    accuracy=agree("Accuracy", "scikit-learn", *accuracy),
)

# %%
rows = np.arange(pair.n)
slope = calibration.slope(FollowUp(pair.y, 365), [calibration.HeldOut(rows, chance)]).value
stock = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12)
stock.fit(logit(chance)[:, None], case, **weighted)
report(
    "The calibration of those risks.",
    slope=agree("Calibration slope", "scikit-learn", slope, stock.coef_),
)

# %%
untied = su.outcome(pair.y["time"] + np.arange(pair.n) * 1e-4, pair.y["event"])
days, y = [100.5, 200.5, 400.5], single_cause(untied)
over_time = metrics.auc_over_time(untied, risk, days)
by_time, mean = sksurv.metrics.cumulative_dynamic_auc(y, y, risk, days)
ours, theirs = [over_time.mean, *over_time.by_time], [mean, *by_time]
report(
    "The AUC over time. Ties are broken first, so that the two libraries' conventions coincide.",
    mean_auc=agree("Mean AUC over time, no ties", "scikit-survival", ours, theirs),
)

# %%
events_first = lung.y["time"] - 1e-9 * lung.y["event"]
reverse = lifelines.KaplanMeierFitter().fit(events_first, ~lung.y["event"])
ours, theirs = incidence.Censoring(lung.y).median(), reverse.median_survival_time_
report(
    "The reverse Kaplan-Meier estimate.",
    follow_up=agree("Median follow-up", "lifelines", ours, theirs),
)

# %%
sample = pair.take(np.arange(0, pair.n, 4))
explained = su.shapley(cox.predict, sample, rows=5, background=sample.n)
exact = (explained.X - sample.X.mean()) * cox.coef_
report(
    "Each predictor's share of five patients' scores.",
    shapley=agree("Shapley values of a linear score", "the formula", explained.frame(), exact),
)

# %% [markdown]
# ### Where the libraries really differ
#
# Run the same data through the Python libraries and some answers move. None of these is a bug: each is a convention. The book follows R.

# %%
y = single_cause(pair.y)
their_uno = [sksurv.metrics.concordance_index_ipcw(y, y, risk, tau=each)[0] for each in horizons]
stock = lifelines.CoxPHFitter().fit(pair.frame(), "time", "event")
their_curve = stock.predict_survival_function(profile, r_predicted["times"]).squeeze()
differences = {
    "ties": CoxPHSurvivalAnalysis().fit(pair.X, y).coef_ - cox.coef_,
    "survival": their_curve - r_predicted["survival"],
    "auc": sksurv.metrics.cumulative_dynamic_auc(y, y, risk, horizons)[0] - auc,
    "brier": sksurv.metrics.brier_score(y, y, 1 - chances, horizons)[1] - brier,
    "uno": np.subtract(their_uno, uno),
}
results["differ"] = gaps = {name: np.abs(each).max() for name, each in differences.items()}

# %%
their_test = lifelines.statistics.proportional_hazard_test(stock, pair.frame(), "km")
their_p, our_p = their_test.summary["p"]["sex"], drift.by_predictor["sex"].p
results["differ"] = {"ph_lifelines": their_p, "ph_ours": our_p}

# %%
su.say(
    f"scikit-survival's Cox coefficients differ by up to {number(gaps['ties'], 4)}. It defaults to Breslow's ties. R, lifelines and our Cox tables use Efron's.",
    f"lifelines' predicted survival differs by up to {number(gaps['survival'], 4)}. It pairs Efron's coefficients with Breslow's baseline. R corrects the baseline for ties too.",
    f"scikit-survival's AUC and Brier score differ by up to {number(gaps['auc'], 4)} and {number(gaps['brier'], 4)}. It weights an event by the chance of being followed past its time. R uses the chance just before.",
    f"scikit-survival's Uno's C differs by up to {number(gaps['uno'], 4)}. It leaves out events at exactly the horizon. R counts them.",
    f"lifelines' test of proportional hazards gives {su.p_value(their_p)} for sex, against our {number(our_p, 3)}. It uses an older approximation. R has used the exact score test since version 3 of its survival package.",
    bullets=True,
)

# %% [markdown]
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
five = su.outcome([3, 1, 2, 2, 4], [True, True, True, False, False])
guess = np.array([0.5, 0.9, 0.4, 0.4, 0.6])
status = metrics.status_at(five, 3)
squared_error = (1.5 * 0.5**2 + 0.1**2 + 0.6**2 + 1.5 * 0.6**2) / 5
ratio = calibration.observed_over_expected(FollowUp(five, 3), guess).value
report(
    "The five made-up patients.",
    hand_km=agree("Kaplan-Meier", "by hand", 1 - su.observed_risk(five, 3).value, 3 / 10),
    hand_c=agree("Harrell's C", "by hand", su.harrell_c(five, guess), 4.5 / 8),
    hand_brier=agree("Brier score", "by hand", metrics.brier(status, guess), squared_error),
    hand_benefit=agree("Net benefit", "by hand", metrics.net_benefit(status, guess, 0.5), 1 / 5),
    hand_uno=agree("Uno's C", "by hand", metrics.uno_c(five, guess, 3), 4.5 / 9.25),
    hand_ratio=agree("Observed over expected", "by hand", ratio, 0.7 / 0.56),
)

# %% [markdown]
# Four more small cases have known answers.
#
# - **Folds.** Scores of 1, 2 and 3 have variance 1, and Student's t on 2 degrees of freedom is 4.302653.
# - **PCA.** Two uncorrelated columns have variances, and so weights, in the ratio 4 to 1.
# - **The vote.** Two voters with AUCs of 1 and 0.75 beat a coin by margins in the ratio 2 to 1.
# - **Sample size.** This answer comes from the tests of R's pmsampsize.

# %%
upper = intervals.over_folds(np.array([1.0, 2, 3]), test_to_train=0.5).high
two_columns = pd.DataFrame({"a": [2.0, 2, -2, -2], "b": [1.0, -1, 1, -1]})
by_variance = selection.loading_weights(PCA().fit(two_columns))
votes = pd.DataFrame({"a": [1, 2, 3, 4], "b": [1, 3, 2, 4]})
by_skill = ensemble.vote_weights(votes, case=np.array([0, 0, 1, 1]))
needed = riley(lung.y, parameters=25, horizon=365, r_squared=0.051).shrinkage
report(
    "An interval, two sets of weights and a sample size.",
    hand_folds=agree(
        "Interval over three folds", "by hand", upper, 2 + 4.302653 * np.sqrt(1 / 3 + 1 / 2)
    ),
    hand_pca=agree("PCA weights", "by hand", by_variance[::-1], [25, 100]),
    hand_vote=agree("Weights in the vote", "by hand", by_skill, [2 / 3, 1 / 3]),
    riley=agree("Riley's size for 25 terms", "pmsampsize", needed, 4286),
)

# %% [markdown]
# ## Against simulated truth
#
# An interval that claims 95% should hold the truth 95 times in 100. We simulate cohorts of 300 people with two predictors that matter and one that does not, and count.
# The truth comes from the simulator's formulas, or from a population of 50,000. A check fails if coverage falls more than four standard errors short.

# %%
TRUE_COEF, HORIZON = pd.Series({"a": 0.7, "b": 0.4, "noise": 0.0}), 0.6


def simulate(size: int, draw: int) -> su.Cohort:
    generator = np.random.default_rng(draw)
    X = pd.DataFrame(generator.normal(size=(size, 3)), columns=TRUE_COEF.index)
    happens = generator.exponential(np.exp(-X @ TRUE_COEF))
    leaves = generator.uniform(0, 2.5, size)
    y = su.outcome(np.minimum(happens, leaves), happens <= leaves)
    return su.Cohort(X, y, Source("Simulated", "simulated", "", size))


def true_risk(X: pd.DataFrame) -> float:
    return np.mean(1 - np.exp(-HORIZON * np.exp(X @ TRUE_COEF)))


# %%
population, draws = simulate(50_000, seed), seeds(seed, "coverage", simulations)


def holds(estimate: su.Estimate, truth: float) -> bool:
    return estimate.low <= truth <= estimate.high


# %% [markdown]
# ### Risks and coefficients
#
# For the imputation, the second predictor goes missing more often where the first is high.


# %%
def one_fit(draw: int) -> dict[str, bool]:
    cohort, person = simulate(300, draw), pd.DataFrame({"a": [1.0], "b": 0.0, "noise": 0.0})
    fitted = su.Cox().fit(cohort.X, cohort.y)
    coefficient, resampled = fitted.coef_["a"], fitted.bootstrap(100, draw)["a"]
    [low], [high] = cox_checks.predicted_curve(fitted, person, [HORIZON]).band()
    missing = np.random.default_rng(draw + 1).random(cohort.n) < expit(cohort.X["a"] - 1)
    with_gaps = cohort.with_column("b", cohort.X["b"].mask(missing))
    imputed = su.Cox(random_state=draw).fit(with_gaps.X, with_gaps.y)
    return {
        "observed": holds(su.observed_risk(cohort.y, HORIZON), true_risk(population.X)),
        "coefficient": holds(intervals.around(coefficient, fitted.se_["a"]), TRUE_COEF["a"]),
        "bootstrap": holds(intervals.around(coefficient, resampled.std()), TRUE_COEF["a"]),
        "curve": low <= true_risk(person) <= high,
        "imputed": holds(cox_statistics(imputed).intervals["b"], TRUE_COEF["b"]),
    }


# %%
of_fits = pd.DataFrame(parallel_map(one_fit, draws))
report(
    "Simulated data. How often each interval from one cohort held the truth.",
    observed=covers("Observed risk", of_fits["observed"]),
    coefficient=covers("Cox coefficient", of_fits["coefficient"]),
    bootstrap=covers("The same, by bootstrap", of_fits["bootstrap"]),
    curve=covers("Band of a predicted curve", of_fits["curve"]),
    imputed=covers("Coefficient after multiple imputation", of_fits["imputed"]),
)

# %% [markdown]
# ### Cross-validation
#
# The cross-validated intervals are judged against the true C of the model fitted to the whole cohort, which is what a reader takes them to mean. They are approximate, and may be wider than they need be.


# %%
def one_cross_validation(draw: int) -> dict[str, bool]:
    models = {"all": su.Cox(), "one": su.Cox(encoder=su.Encoder(columns=["a"]))}
    cohort = simulate(300, draw)
    scores = su.cross_validate(models, cohort, [HORIZON], folds=5, repeats=2, seed=draw)
    true_c = {
        name: model.fit(cohort.X, cohort.y).score(population.X, population.y)
        for name, model in models.items()
    }
    gain = scores.difference("all", "one", "harrell_c")
    return {
        "folds": holds(scores.estimate("all", "harrell_c"), true_c["all"]),
        "paired": holds(gain, true_c["all"] - true_c["one"]),
    }


# %%
of_folds = pd.DataFrame(parallel_map(one_cross_validation, draws))
report(
    "Simulated data. How often each cross-validated interval held the truth.",
    folds=covers("Cross-validated C", of_folds["folds"]),
    paired=covers("Cross-validated difference in C", of_folds["paired"]),
)

# %% [markdown]
# ### A test set
#
# One model is fitted once, and each simulated cohort tests it. Its true scores are those in the population.

# %%
development = simulate(300, seed + 1)
fixed_model = su.fit_all({"cox": su.Cox()}, development)


def scores_on(cohort: su.Cohort, draw: int, resamples: int = 200) -> dict[str, su.Estimate]:
    tested = su.validate(fixed_model, development, cohort, [HORIZON], draw)
    tested.draws = resamples
    scores = {name: tested.estimate("cox", name) for name in ("harrell_c", "auc", "brier")}
    return scores | {"slope": tested.slope("cox"), "ratio": tested.observed_over_expected("cox")}


# %%
true_scores = scores_on(population, seed, resamples=2)


def one_test_set(draw: int) -> dict[str, bool]:
    scores = scores_on(simulate(300, draw), draw)
    return {name: holds(scores[name], truth.value) for name, truth in true_scores.items()}


# %%
of_tests = pd.DataFrame(parallel_map(one_test_set, draws))
report(
    "Simulated data. How often each interval from a test set held the truth.",
    harrell_c=covers("C on a test set", of_tests["harrell_c"]),
    auc=covers("AUC on a test set", of_tests["auc"]),
    brier=covers("Brier score on a test set", of_tests["brier"]),
    slope=covers("Calibration slope", of_tests["slope"]),
    ratio=covers("Observed over expected", of_tests["ratio"]),
)

# %% [markdown]
# ### A verdict's range
#
# A printed figure that depends on chance is graded against the range in which one more repeat should fall 99 times in 100.

# %%
generator, inside = np.random.default_rng(seed), {}
for size, draw_from in {30: generator.normal, 1000: generator.exponential}.items():
    low, high = np.transpose(
        [intervals.prediction_range(draw_from(size=size)) for _ in range(5000)]
    )
    fresh = draw_from(size=5000)
    inside[size] = (low <= fresh) & (fresh <= high)
report(
    "Simulated data. How often the range held one more repeat.",
    range_30=covers("A verdict's range, from 30 repeats", inside[30], claimed=0.99),
    range_1000=covers("A verdict's range, from 1,000 repeats", inside[1000], claimed=0.99),
)

# %% [markdown]
# ### Optimism
#
# Last, the correction for {term}`optimism`. We fit ten predictors that are pure noise, so that the true C is one half.


# %%
def optimism_on_noise(draw: int) -> tuple[float, float, float]:
    noise = pd.DataFrame(np.random.default_rng(draw + 1).normal(size=(100, 10))).add_prefix("x")
    return su.optimism(su.Cox(), replace(simulate(100, draw), X=noise), draws=30, seed=draw)


runs = parallel_map(optimism_on_noise, seeds(seed, "optimism", simulations // 5))
results["optimism"] = on_noise = pd.DataFrame(runs).mean()

# %%
apparent, corrected = on_noise["apparent"], on_noise["corrected"]
report(
    "Simulated data. The correction must remove at least half of the optimism.",
    optimism=agree("Corrected C on noise", "the truth", corrected, 0.5, (apparent - 0.5) / 2),
)
su.say(
    f"The apparent C averages {number(apparent, 3)}, and the corrected one {number(corrected, 3)}."
)

# %% [markdown]
# The bootstrap tends to remove only part of the optimism when a model is this overfitted, which is why the book's verdicts rest on cross-validation.

# %% [markdown]
# (crosscheck-judgements)=
# ## How often is the report wrong?
#
# Right arithmetic can still lead to a wrong sentence. So we put simulated cohorts of 600 rows through the `cohort` chapter's own calls, at its defaults,
# and hold what it would say of its Cox model against the truth. The model has the right form in all eight kinds of cohort:
#
# | Scenario | What is awkward |
# |---|---|
# | Clean | Nothing, but eight predictors make for many tests |
# | Gaps | 40% of one predictor is missing, more often where another is high |
# | Registry | The outlook improves over ten years of entry, and follow-up has one closing date |
# | Late centre | A third of the patients are followed for three years at most |
# | Two rows | Each patient has two rows, whose outcomes go together |
# | Rare flag | Six patients have a flag that trebles the hazard |
# | Competing | Another event can come first |
# | Noise | No predictor has any effect |
#
# The true scores of each fitted model come from 20,000 new patients. Horizons are two and five years, and a warning at either counts.
# A width of 1 is just what an interval needs. The warnings "in validation" are about each patient's true risk. Each warning is also tried on a cohort made to deserve it.
#
# A whole report is slow to repeat, so this page runs only a few. `make error-rates` runs 1,000 of each kind, and the manual's Methods page has its results.

# %%
planned = trials(cohorts, seed)
results["judgements"] = rates = error_rates(
    zip(planned, parallel_map(run_trial, planned), strict=True)
)
su.show(rates)
su.say(su.in_words(rates))

# %% [markdown] tags=["summary"]
# ## In short

# %% tags=["summary"]
covered = pd.concat([of_fits, of_folds, of_tests], axis="columns").mean()
results["coverage"] = {"lowest": covered.min(), "highest": covered.max()}
results["checks.count"] = len(passed)
su.say(
    f"All {len(passed)} checks pass. They ran when this page was built, and a single disagreement would have stopped the build.",
    f"Our 95% intervals covered the simulated truth in {percent(covered.min(), 1)} to {percent(covered.max(), 1)} of runs.",
)

# %%
results.publish()
