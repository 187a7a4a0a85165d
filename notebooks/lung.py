# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown] own_title="A forest selects, Cox explains: your cohort"
# # Lung cancer: a forest selects, Cox explains

# %% [markdown] tags=["paper-data"]
# The paper {cite:p}`lungpaper` lets a random survival forest hunt for the key variables in advanced lung cancer,
# finds sex and the ECOG performance score, and fits a Cox model to them. We re-run each step, ask how much of the
# answer was chance, and then do what the paper proposes to do next.

# %%
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

# %% tags=["parameters"]
# The cohort: a named source, or your own file.
data: Literal["auto", "ncctg"] | Path = "auto"
# The column of follow-up times.
time: str | None = None
# The column that says whether the event happened.
event: str | None = None
# The values of that column that mean the event; not needed for 0/1 or true/false.
event_value: list[str] | None = None
# The predictor columns. Your own file must name them.
predictors: list[str] | None = None
# True if every predictor is known when follow-up starts, or a list of those that are.
known_at_baseline: bool | list[str] = False
# Times by which risks are judged. The default suits the follow-up.
horizons: list[Annotated[float, Field(gt=0)]] | None = None
# The share of rows that train. The paper does not say; its standard errors point to this one.
train_fraction: Annotated[float, Field(ge=0.3, le=0.9)] = 0.6
# Repeats within one variable hunt.
hunt_repeats: Annotated[int, Field(ge=2, le=1000)] = 50
# Trees in each of a hunt's forests.
hunt_trees: Annotated[int, Field(ge=10, le=5000)] = 500
# Variables drawn for each repeat of a hunt.
hunt_variables: Annotated[int, Field(ge=1, le=100)] = 2
# Bootstrap resamples of a Cox fit.
bootstraps: Annotated[int, Field(ge=20, le=100_000)] = 1000
# Random splits in the audit.
splits: Annotated[int, Field(ge=10, le=100_000)] = 1000
# Whole hunts in the audit, on real and again on shuffled outcomes.
hunts: Annotated[int, Field(ge=2, le=1000)] = 20
# Imputed data sets.
imputations: Annotated[int, Field(ge=2, le=500)] = 30
# Cross-validation folds.
folds: Annotated[int, Field(ge=3, le=20)] = 5
# Repeats of cross-validation.
repeats: Annotated[int, Field(ge=1, le=100)] = 10
# Seeds every split, forest and resample.
seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
# How to read your file.
reading: dict = {}
# Fewer repeats.
quick: bool = False

# %%
from typing import NamedTuple

import numpy as np
import pandas as pd
import seaborn as sns
import shap
from lifelines import CoxPHFitter
from sksurv.ensemble import RandomSurvivalForest
from sksurv.linear_model import CoxnetSurvivalAnalysis

import survutil as su
from survutil import number, p_value, percent
from survutil.data.outcome import single_cause
from survutil.datasets.embedded import NCCTG
from survutil.evaluation import explain, hazard_ratios, intervals, metrics
from survutil.evaluation.cox_statistics import cox_statistics
from survutil.models.hunting import BlindCox, Hunt, HuntedCox, Hunting, hunt
from survutil.parallel import parallel_map, seeds
from survutil.report import plots, privacy
from survutil.report.views.hazard_ratios import clear_ratios
from survutil.report.wording import scientific

su.use_style()
results = su.Results("lung", globals())

# %%
if quick:
    splits, bootstraps, imputations = min(splits, 100), min(bootstraps, 200), min(imputations, 5)
    hunts, repeats = 2, 1

columns = {"time": time, "event": event, "event_value": event_value, "predictors": predictors}
cohort = su.load_cohort(data, [NCCTG], **columns, reading=reading)
su.require_events(cohort, 20)
times = su.choose_horizons(horizons, cohort)
results.use(cohort)
results["timing"] = su.timing(cohort, known_at_baseline)

as_in_paper = cohort.source.kind == "paper" and not any(columns.values()) and not reading
results["as_in_paper"] = as_in_paper
results.leave_out("other-cohort" if as_in_paper else "paper-cohort")

# %% [markdown]
# (lung-data)=
# ## Data

# %% [markdown] tags=["paper-data"]
# The paper's data are the North Central Cancer Treatment Group's patients with advanced lung cancer, which ship with R's
# `survival` package and with lifelines. The ECOG score runs from 0, fully active, upwards as a patient weakens.
# The Karnofsky scores run the other way, down from 100.

# %%
su.say(su.in_words(cohort))
su.show_flow(cohort)
su.show_baseline(cohort, caption="The variables.")

# %% [markdown]
# ## As published
#
# (lung-correlations)=
# ### Correlations
#
# The method opens with a heat map of Pearson correlations. It includes follow-up time, and so treats a censored time
# as if it were an event. We fill each gap with its column's mean.

# %%
encoder = su.Encoder().fit(cohort.X)
gaps = cohort.X[encoder.owners_].isna().to_numpy()
numbers = pd.DataFrame(encoder.transform(cohort.X), columns=encoder.terms_).mask(gaps).iloc[:, :12]
numbers.insert(0, "Follow-up time", cohort.y["time"], allow_duplicates=True)
correlations = numbers.fillna(numbers.mean()).corr()

# %%
axes = su.panel(size=(5.2, 4.8))
names = [plots.wrap(cohort.label(name), 18) for name in correlations]
labels = {"xticklabels": names, "yticklabels": names, "annot_kws": {"size": 8}, "fmt": "z.2f"}
sns.heatmap(correlations, vmin=-1, vmax=1, cmap="RdBu_r", annot=True, cbar=False, ax=axes, **labels)
axes.tick_params(length=0, labelsize=8.5)
su.show(
    axes,
    caption="Pearson correlations, for at most twelve terms.",
    alt="Heat map of the correlations among follow-up time and the predictors.",
)

# %% [markdown] tags=["paper-cohort"]
# The paper does not say how it handled gaps. We chose means **because that gives its figures**, so a verdict that depends on it says so.

# %% tags=["paper-cohort"]
pairwise, karnofsky = numbers.corr(), ("ph.karno", "pat.karno")
results["corr.ecog_time"] = with_time = correlations.loc["ph.ecog", "Follow-up time"]
su.say(
    f"The two Karnofsky scores then correlate at {number(correlations.loc[karnofsky], 3)}, where it prints",
    f"{results.as_printed('corr.karno_patkarno')}; using only the observed pairs gives {number(pairwise.loc[karnofsky], 3)}.",
    f"It calls the link between ECOG and time fairly strong. We find a correlation of {number(with_time)}.",
)

# %% [markdown]
# ### A random split
#
# Some patients train the models, and the rest are held back to test them.

# %%
training, test = su.split(cohort, train_fraction, seed)
results["split"] = {"train": training.n, "test": test.n}
su.say(f"We put {training.n:,} rows into training, at random, and hold back {test.n:,}.")

# %% [markdown]
# ### A forest tuned by grid search
#
# A random survival forest grows $B$ trees on resampled patients. Each node takes the cut that best separates survival,
# by the log-rank statistic, and each leaf holds a cumulative hazard $\hat H_b$. The forest averages them:
#
# $$\hat H(t \mid x) = \frac{1}{B} \sum_{b=1}^{B} \hat H_b(t \mid x).$$
#
# The paper tunes three settings by grid search, and gives neither grid nor result. We score each forest by the patients
# that a tree did not see.

# %%
grid = {
    "n_estimators": [50, 150],
    "max_features": [1, 2, 3][: len(encoder.terms_)],
    "min_samples_leaf": [3, 10, 25],
}
forest = su.Forest(grid=grid, max_rows=10_000, random_state=seed)
forest.fit(training.X, training.y, training.groups)
tried, forest_c = forest.search_, forest.score(test.X, test.y)
winner = tried.loc[tried["c"].idxmax()]
results["forest"] = {**winner, "worst": tried["c"].min(), "test_c": forest_c}

# %%
by_leaf = tried.pivot(
    index=["n_estimators", "max_features"], columns="min_samples_leaf", values="c"
)
by_leaf.index = [
    f"{trees} trees, {features} tried at each node" for trees, features in by_leaf.index
]
su.show(
    by_leaf.add_prefix("Leaf of ").rename_axis("Forest"),
    caption="Out-of-bag C of each forest in the grid.",
)

# %% [markdown]
# The search uses the book's faster forest. Here is the winner again from scikit-survival, on at most 2,000 training rows.

# %%
sample, _ = su.split(training, min(1, 2000 / training.n), seed)
best_settings = {name: int(winner[name]) for name in grid}
stock = RandomSurvivalForest(**best_settings, low_memory=True, random_state=seed)
stock.fit(forest.encoder_.transform(sample.X), single_cause(sample.y))
stock_c = su.harrell_c(test.y, stock.predict(forest.encoder_.transform(test.X)))
su.say(
    f"The grid runs from a C of {number(tried['c'].min(), 3)} to {number(winner['c'], 3)}.",
    f"The winner, with {stock.n_estimators} trees and leaves of at least {stock.min_samples_leaf},",
    f"scores {number(forest_c, 3)} on the held-back rows, and scikit-survival's {number(stock_c, 3)}.",
)

# %% [markdown]
# (lung-hunting)=
# ### Variable hunting
#
# Hunting is the `vh.vimp` method of R's randomForestSRC. It works on complete rows, and repeats these steps:
#
# 1. Hold out a fifth of the rows, and draw a few variables at random, with replacement.
# 2. Grow a forest on them. A variable is important if sending patients the wrong way at its splits raises the error.
# 3. Keep the top-ranked variables for as long as their joint importance rises, or else the best one.
# 4. Grow a forest on those, and record its error on the held-out rows, as $100 \times (1 - C)$.
#
# The variables kept most often win. As many are taken as the mean number kept, rounded up.

# %%
hunting = Hunting(repeats=hunt_repeats, trees=hunt_trees, drawn=hunt_variables)
our_hunt = hunt(training.X, training.y, hunting, seed, training.groups)
chosen = our_hunt.selected


def hunt_summary(found: Hunt) -> dict[str, float]:
    sizes, errors = pd.Series(found.sizes), pd.Series(found.errors)
    return {
        "size": sizes.mean(),
        "size_sd": sizes.std(),
        "error": errors.mean(),
        "error_sd": errors.std(),
    }


# %%
picked, summary = [cohort.label(name) for name in our_hunt.selected], hunt_summary(our_hunt)
capped, unscored = our_hunt.rows == hunting.max_rows, int(np.isnan(our_hunt.errors).sum())
hunt_rows = our_hunt.rows if capped else privacy.complete_size(training)
results["hunt"] = summary | {"rows": hunt_rows, "frequency": our_hunt.frequency}
results["hunt"] = {"selected": picked, "capped": capped, "unscored": unscored}

frequency = our_hunt.frequency.rename(cohort.label)
su.show(
    plots.bars(frequency, "Repeats that kept the variable (%)", marked=picked, width=4.5),
    caption=f"One hunt of {hunt_repeats} repeats on our training rows, each with {hunt_variables} variables drawn and {hunt_trees} trees. The selected variables are in blue.",
    alt=f"Bar chart of selection frequency. Selected: {su.spoken(cohort, picked)}.",
)
su.say(
    f"On {'a random ' if capped else ''}{f'{hunt_rows:,}' if hunt_rows else 'the'} complete rows, our hunt selects {su.spoken(cohort, picked)}.",
    f"It keeps {number(summary['size'])} ± {number(summary['size_sd'])} variables a repeat, with an error of",
    f"{number(summary['error'], 1)} ± {number(summary['error_sd'], 1)}, where a coin scores 50.",
    f"{unscored} repeats held out no comparable pair, and have no error." if unscored else "",
)

# %% tags=["paper-cohort"]
chosen = ["sex", "ph.ecog"]
if set(chosen) == set(our_hunt.selected):
    su.say("That is the paper's pair.")
else:
    su.say(
        "That is not the paper's pair. So that its tables can be compared, we go on with its choice: sex and ECOG."
    )

# %% [markdown]
# ### LASSO
#
# The paper also describes the {term}`LASSO`, with the formula for least squares and no result. For censored times the
# counterpart penalises Cox's log partial likelihood $\ell$, on standardised predictors:
#
# $$\hat\beta = \arg\min_\beta \Big( -\frac{\ell(\beta)}{n} + \lambda \sum_j |\beta_j| \Big).$$
#
# scikit-survival traces the coefficients as the penalty $\lambda$ falls, and `su.Lasso` repeats that in five folds to choose it.

# %%
standardised = su.Encoder(standardise=True).fit_transform(training.X)
net = CoxnetSurvivalAnalysis(l1_ratio=1.0, alpha_min_ratio=0.005)
net.fit(standardised, single_cause(training.y))
path = pd.DataFrame(net.coef_.T, net.alphas_, encoder.terms_).rename(columns=cohort.label)

lasso = su.Lasso(random_state=seed).fit(training.X, training.y).learner_
kept = list(path.columns[lasso.coef_ != 0])
results["lasso"] = {"penalty": lasso.chosen, "kept": kept}

# %%
leading = path[path.iloc[-1].abs().nlargest(8).index]
axes = plots.lines(leading, "Penalty (log scale)", "Standardised coefficient", width=4.5)
plots.log_axis(axes)
plots.dashed(axes, x=lasso.chosen)
su.show(
    axes,
    caption="The LASSO path, for at most eight terms. The dashed line is the penalty that cross-validation chose.",
    alt="Coefficients shrinking to zero as the penalty grows.",
)
su.say(
    f"At the chosen penalty the LASSO keeps {su.spoken(cohort, kept) if kept else 'no variable at all'}."
)

# %% [markdown]
# (lung-cox)=
# ### Cox regression
#
# A Cox model, $h(t \mid x) = h_0(t) \exp(x^\top \beta)$, is fitted to the chosen variables on the complete training rows.
# The audit repeats this fit many times with the book's faster `su.Cox`, so we make both. Ours also gives the
# score test, and takes over where a ratio has no finite estimate or a patient has several rows.


# %%
def fit_chosen(patients: su.Cohort) -> tuple[su.Cox, su.Cohort]:
    complete = patients.select(chosen).complete_cases()
    return su.Cox().fit(complete.X, complete.y, complete.groups), complete


model, fitted_on = fit_chosen(training)
chosen_labels = [cohort.label(name) for name in chosen]
results["chosen"], results["hunt.agrees"] = chosen_labels, set(chosen) == set(our_hunt.selected)

# %%
cox = CoxPHFitter().fit(training.frame(chosen), "time", "event") if model.ordinary_ else model
results["cox"] = ratios = su.hazard_ratios(cox, fitted_on)
su.show(ratios, caption="Cox regression on our training rows.")

# %%
ours = cox_statistics(model, fitted_on)
results["cox"] = {"test": ours.test, "concordance_se": ours.concordance_se}
gap = (ratios.fit.coef - ours.coef).abs().max()
su.show(ours.test, caption="Three tests that every coefficient is zero.")
su.say(
    f"The concordance is {number(ratios.fit.concordance, 3)}, with a standard error of {number(ours.concordance_se, 3)}.",
    "It is measured on the rows that the model was fitted to.",
    f"The largest gap between our coefficients and lifelines' is {scientific(gap, 0)}."
    if model.ordinary_
    else "",
)

# %% [markdown] tags=["paper-cohort"]
# These are the paper's Tables 3 and 4, for our split. Its own split is unpublished, so the [audit](#lung-splits) sets its figures among many.

# %% [markdown] tags=["paper-data"]
# (lung-arithmetic)=
# ### Does the paper agree with itself?
#
# The paper's hazard ratios, limits and p-values should follow from its own coefficients and statistics. No patient enters these checks,
# so their numbers are the paper's, and differ from those of our split above.

# %% [markdown]
# (lung-roc)=
# ### Risk groups and the ROC curve
#
# We cut the model's score at its training median, and draw the two groups among the held-back patients. Then we trace
# the ROC curve, which shows at every cut how many of the events are caught, against how many other patients are flagged.
# The area under it is the {term}`AUC`.

# %%
risk = model.predict(test.X)
groups = su.cut_scores(risk, [np.median(model.predict(fitted_on.X))], ["Low risk", "High risk"])
results["groups.log_rank"] = log_rank = su.log_rank(test.y, groups, test.groups)

statuses = {horizon: metrics.status_at(test.y, horizon) for horizon in times}
areas = {horizon: metrics.auc(status, risk) for horizon, status in statuses.items()}
results["roc"] = {"auc": areas[times[-1]], "horizon": times[-1]}

# %%
curves = {
    f"By {horizon:g} {cohort.time_unit}: AUC {number(areas[horizon])}": metrics.roc(status, risk)
    for horizon, status in statuses.items()
}
su.show(
    *su.survival_curves(test, groups, "Risk groups"),
    plots.roc_curves(curves, "ROC", cohort.min_cell),
    caption="The model on the held-back patients: its two risk groups with 95% bands, and its ROC curves, weighted for censoring.",
    alt="Held-back patients' outcomes against the model's score.",
)
differ = "differ" if log_rank.p < 0.05 else "do not clearly differ"
su.say(
    f"The groups {differ} (log-rank test, {p_value(log_rank.p)})."
    if log_rank.df
    else "Every held-back patient falls into one group, so there is nothing to test.",
    f"The AUC by {times[-1]:g} {cohort.time_unit} is {number(areas[times[-1]])}.",
)

# %% [markdown] tags=["paper-cohort"]
# The paper names neither a horizon nor the rows behind its AUC. We grade it against each reading: training or held-back rows,
# at either horizon or with time ignored.

# %% [markdown]
# (lung-bootstrap)=
# ### Bootstrap
#
# The {term}`bootstrap` refits the model to resamples of the training rows. The bias is the mean refit less the original,
# and the standard error is their spread.


# %%
def bootstrap_summary(model: su.Cox, draw: int) -> pd.DataFrame:
    refits = model.bootstrap(bootstraps, draw)
    return pd.DataFrame({"bias": refits.mean() - model.coef_, "se": refits.std()})


resampled = bootstrap_summary(model, seed)
results["bootstrap"] = {**resampled, "draws": bootstraps}

# %%
table = {
    "Coefficient": model.coef_,
    "Bias": resampled["bias"],
    "Bootstrap standard error": resampled["se"].where(model.se_.notna()),
    "Model's standard error": model.se_,
}
su.show(
    pd.DataFrame(table).rename(cohort.label).rename_axis("Term"),
    caption=f"The Cox coefficients over {bootstraps:,} resamples.",
    digits=4,
)

# %% [markdown]
# This shows how steady the coefficients are once the variables are fixed. It says nothing of whether the same variables would be chosen again.
#
# (lung-shapley)=
# ### Shapley values
#
# A {term}`Shapley value` averages what predictor $j$ adds to a prediction $v$, over every set $S$ of the $p - 1$ others that could be known first:
#
# $$\phi_j = \sum_{S} \frac{|S|!\,(p - |S| - 1)!}{p!} \big[ v(S \cup j) - v(S) \big].$$
#
# For a linear score it comes to $\beta_j (x_j - \bar x_j)$. So here it restates the coefficients, and is not new evidence for them.

# %%
background = explain.sample_rows(fitted_on.X, 200, seed)
masker = shap.maskers.Independent(model.encoder_.transform(background), max_samples=200)
explainer = shap.LinearExplainer((model.learner_.coef_, 0.0), masker)
profile = explain.typical_profile(fitted_on.X)


def contributions(patients: pd.DataFrame) -> explain.Attribution:
    values = explainer.shap_values(model.encoder_.transform(patients))
    return explain.Attribution.of_terms(cohort, patients, values, model.encoder_.owners_)


# %% tags=["paper-cohort"]
profile = pd.DataFrame({"sex": [1.0], "ph.ecog": [1.0]})
su.say(
    "The paper does not describe its patient. We took a man with ECOG 1 because that fits its figures.",
    "Any other profile gives other values.",
)

# %%
one, everyone, prediction = (
    contributions(profile),
    contributions(background),
    model.predict(profile)[0],
)
results["shapley"] = everyone
results["shapley"] = {"profile": one.frame().iloc[0], "prediction": prediction}
su.show(
    one,
    caption="Shapley values for one made-up profile. They add up to its distance from the average log hazard.",
)
su.show(everyone, caption="Shapley contributions to the log hazard.")
su.say(
    f"The profile's log hazard was {number(prediction)}, where the training average was 0.",
    su.in_words(everyone),
)

# %% [markdown]
# ## Audit
#
# (lung-splits)=
# ### One split is one draw
#
# A single split leaves out many patients, and its answer depends on which. We repeat the Cox fit on many splits, and fit it once on all rows.


# %%
class Refit(NamedTuple):
    training: su.Cohort
    test: su.Cohort
    model: su.Cox
    complete: su.Cohort
    fit: hazard_ratios.CoxStatistics


def refit(training: su.Cohort, test: su.Cohort) -> Refit:
    model, complete = fit_chosen(training)
    return Refit(training, test, model, complete, cox_statistics(model, complete))


# %%
def fit_on_split(draw: int) -> dict:
    run = refit(*su.split(cohort, train_fraction, draw))
    return {
        "coef": run.fit.coef,
        "p": run.fit.p,
        "train_c": run.fit.concordance,
        "test_c": run.model.score(run.test.X, run.test.y),
        # The paper's claims need the whole fit. Another cohort may be too large to keep so often.
        "run": run if as_in_paper else None,
    }


split_seeds = seeds(seed, "splits", splits)
refits = pd.DataFrame(parallel_map(fit_on_split, split_seeds))
coefficients, p_values = pd.DataFrame(list(refits["coef"])), pd.DataFrame(list(refits["p"]))
results["full"] = full = su.hazard_ratios(*fit_chosen(cohort))

# %%
terms = list(coefficients.columns[:6])
ranges = {term: intervals.middle(coefficients[term]) for term in terms}
missed = 1 - (p_values[terms] < 0.05).mean()
failed = int(coefficients.isna().any(axis=1).sum())
results["audit"] = {"splits": splits, "coef": ranges, "missed": missed, "not_estimable": failed}
results["audit"] = {"terms": terms, "labels": [cohort.label(term) for term in terms]}


def paper_mark(claim: str) -> dict[str, float]:
    return {"The paper": results.printed(claim)} if as_in_paper else {}


# %%
panels = [
    plots.histogram(
        {"Splits": coefficients[term]},
        {"All rows": full.fit.coef[term], **paper_mark(f"cox.coef.{term}")},
        "Coefficient",
        cohort.label(term),
    )
    for term in terms
]
su.show(
    *panels,
    caption=f"Each coefficient over {splits:,} random splits.",
    alt="Histogram of a coefficient across splits.",
)
su.show(full, caption="The same Cox model on all rows.")

# %%
findings = [
    f"For {su.spoken(cohort, term)}, the middle 95% of splits give {number(ranges[term].low)} to {number(ranges[term].high)}, "
    f"and {percent(missed[term])} of them miss significance at 5%. "
    f"On all rows the coefficient is {number(full.fit.coef[term])} ({p_value(full.fit.p[term])})."
    for term in full.fit.coef[terms].dropna().index
]
su.say(*findings, bullets=True)
if failed:
    su.say(f"In {failed:,} splits a coefficient could not be estimated; they count as misses.")

# %% tags=["paper-cohort"]
su.say(
    "The paper reads its p-value for sex as weak evidence.",
    "The weakness comes from setting patients aside, not from the data."
    if full.fit.p["sex"] < 0.05
    else "",
    "It also says that the variables were standardised. Its coefficients are on the scale of the raw codes, as ours are.",
)

# %% tags=["other-cohort"]
su.say("These variables were chosen on some of the same rows, so the p-values are too small.")

# %% [markdown]
# (lung-lottery)=
# ### How often does hunting find the same variables?
#
# Each repeat sees only the few variables that it draws, and must keep at least one. So a variable's frequency mostly counts how often it was drawn.
# To measure how much signal is left, we run whole hunts, each on a fresh split. Then we shuffle the outcomes, so that no variable matters, and run as many again.


# %%
def hunt_on_split(draw: int) -> Hunt:
    training, _ = su.split(cohort, train_fraction, draw)
    return hunt(training.X, training.y, hunting, draw, training.groups)


def hunt_on_shuffled(draw: int) -> Hunt:
    training, _ = su.split(cohort, train_fraction, draw)
    return hunt(training.X, np.random.default_rng(draw).permutation(training.y), hunting, draw)


real_hunts = parallel_map(hunt_on_split, seeds(seed, "hunts", hunts))
shuffled_hunts = parallel_map(hunt_on_shuffled, seeds(seed, "hunts", hunts))


# %%
def tally(runs: list[Hunt]) -> dict[str, float]:
    return {
        "found": sum(set(run.selected) == set(chosen) for run in runs),
        "top": np.mean([run.frequency.max() for run in runs]),
        "error": np.mean([np.nanmean(run.errors) for run in runs]),
    }


real, shuffled = tally(real_hunts), tally(shuffled_hunts)
results["audit"] = {"hunts": hunts, "real": real, "shuffled": shuffled}

# %%
panels = []
for title, runs in {"Real outcomes": real_hunts, "Shuffled outcomes": shuffled_hunts}.items():
    wins = {
        cohort.label(name): sum(name in run.selected for run in runs) for name in cohort.predictors
    }
    axes = plots.bars(pd.Series(wins), "Hunts that selected it", title, marked=chosen_labels)
    axes.set(xlim=(0, hunts), xticks=np.unique(np.linspace(0, hunts, 5).round()))
    panels.append(axes)
su.show(
    *panels,
    caption="What each hunt selected. The variables of the Cox model above are in blue.",
    alt="Bar chart of how many hunts selected each variable.",
)
su.say(
    f"Hunting returned exactly {su.spoken(cohort, chosen_labels)} in {real['found']} of {hunts} hunts on the real outcomes, and in {shuffled['found']} on shuffled ones.",
    f"The winning variable is kept in {number(real['top'], 0)}% of repeats on average, against {number(shuffled['top'], 0)}% when there is nothing to find.",
    f"The mean error is {number(real['error'], 1)}, against {number(shuffled['error'], 1)}.",
)

# %% [markdown]
# (lung-training)=
# ### Training against test performance
#
# A model scores the rows that it was fitted to more kindly than new ones. Both figures below take the choice of variables as given, which flatters them.

# %%
on_training, on_test = intervals.middle(refits["train_c"]), intervals.middle(refits["test_c"])
forest_own_c = forest.score(training.X, training.y)
results["audit"] = {"train_c": on_training, "test_c": on_test, "forest_train_c": forest_own_c}
results["audit.gap"] = (refits["train_c"] - refits["test_c"]).mean()

both = {"Training rows": refits["train_c"], "Held-back rows": refits["test_c"]}
su.show(
    plots.histogram(both, paper_mark("cox.concordance"), "Harrell's C"),
    caption="The Cox model's concordance over the same splits.",
    alt="Two overlapping histograms of concordance.",
)
su.say(
    f"The Cox model averages {number(on_training.value, 3)} on its training rows and {number(on_test.value, 3)} on the held-back ones,",
    f"where the middle 95% of splits give {number(on_test.low)} to {number(on_test.high)}.",
    f"The tuned forest above scores {number(forest_own_c, 3)} on its own rows and {number(forest_c, 3)} on new ones.",
)

# %% [markdown] tags=["paper-data"]
# (lung-pair)=
# ### What the paper concludes of its pair
#
# The paper says three things of its model with sex and ECOG. We test each on the paper's own patients and terms.
# First, that these two variables matter most, and tell high risk from low: we cross-validate Cox on them, and on the other five.

# %% tags=["paper-cohort"]
others = [name for name in cohort.predictors if name not in chosen]
sides = {
    side: su.Cox(encoder=su.Encoder(columns=names), imputations=5)
    for side, names in {"pair": chosen, "others": others}.items()
}
contest = su.cross_validate(sides, cohort, times, folds=folds, repeats=repeats, seed=seed)
results["pair.c"] = side_c = {side: contest.estimate(side, "harrell_c") for side in sides}
results.conclude("key_variables", contest.difference("pair", "others", "harrell_c"))
results.conclude("separates_risk", side_c["pair"])
su.say(
    f"Sex and ECOG score a C of {number(side_c['pair'], 3)}, and the other five {number(side_c['others'], 3)}."
)

# %% [markdown] tags=["paper-data"]
# Second, that its high-risk group fares worse. On up to 200 splits, we cut the score at its training median and compare the two groups among the held-back patients.


# %% tags=["paper-cohort"]
def high_against_low(run: Refit) -> float:
    high = run.model.predict(run.test.X) > np.median(run.model.predict(run.complete.X))
    return su.Cox().fit(high[:, None].astype(float), run.test.y).coef_.iloc[0]


runs = list(refits["run"])
log_ratios = np.array([high_against_low(run) for run in runs[:200]])
group_ratio = intervals.over_folds(log_ratios, test.n / training.n).exp()
results.conclude("groups_differ", group_ratio)
su.say(f"The high-risk group's hazard is {number(group_ratio, null=1)} times the low-risk group's.")

# %% [markdown] tags=["paper-data"]
# Third, that the coefficients are stable, since their bootstrap means lie close to them. We repeat its bootstrap on the same splits, and measure the bias in standard errors.


# %% tags=["paper-cohort"]
def bootstrap_figures(model: su.Cox, draw: int) -> dict[str, float]:
    found = bootstrap_summary(model, draw)
    return {f"bootstrap.{kind}.{term}": found.loc[term, kind] for kind in found for term in chosen}


first_fits = zip([run.model for run in runs[:200]], split_seeds[:200], strict=True)
bootstrapped = parallel_map(lambda pair: bootstrap_figures(*pair), first_fits)
by_split = pd.DataFrame(bootstrapped).abs()
bias = [
    intervals.middle(by_split[f"bootstrap.bias.{term}"] / by_split[f"bootstrap.se.{term}"])
    for term in chosen
]
results.conclude("coefficients_are_stable", *bias)
su.say(
    f"The bias is {number(bias[0], null=0.25)} standard errors for sex, and {number(bias[1], null=0.25)} for ECOG."
)

# %% [markdown]
# ## Done properly
#
# The paper closes by proposing multiple imputation, cross-validation, a comparison with other models, and use at the bedside. This part does those.
#
# (lung-size)=
# ### Is the sample large enough?
#
# Riley's criteria {cite:p}`riley2019` are applied to a model that explains 15% of what any could. A stronger one needs fewer patients,
# and machine-learning models need more.

# %%
results["size"] = size = su.sample_size(cohort, times[-1])
su.say(su.in_words(size))

# %% [markdown]
# (lung-gaps)=
# (lung-imputation)=
# ### Every patient, every predictor
#
# Dropping each row with a gap wastes patients. {term}`Multiple imputation <multiple imputation>` draws each gap $m$ times, from the other predictors,
# in proportion to the chance that the Cox model then gives to the patient's outcome {cite:p}`bartlett2015`. Rubin's rules pool the $m$ fits, adding the variance between them to that within:
#
# $$T = \bar W + \Big(1 + \frac{1}{m}\Big) B.$$
#
# No variable is selected here, so the intervals are not flattered by selection. They assume that the gaps depend only on what was observed.

# %%
pooled = su.Cox(imputations=imputations, random_state=seed).fit(cohort.X, cohort.y, cohort.groups)
pooled_ratios = su.hazard_ratios(pooled, cohort)
su.show(pooled_ratios)
su.say(su.in_words(pooled_ratios))

# %%
results["complete"] = pooled_ratios.complete if pooled_ratios.fitting.incomplete else pooled_ratios
pooled_coef = pooled_ratios.fit.intervals
results["imputed"] = {
    "sets": imputations,
    "coef": pooled_coef,
    "clear": clear_ratios(pooled_ratios),
}

# %% [markdown]
# (lung-discrimination)=
# ### Which model ranks patients best?
#
# Every step that learns from data, from filling gaps to tuning, is repeated inside each {term}`cross-validation` fold, and never sees
# the patients it is then scored on. All models share the same folds, and the intervals allow for the overlap between training sets {cite:p}`nadeau2003,bayle2020`.
# "Hunting + Cox" is the paper's whole procedure, and "Random pick + Cox" is what it has to beat.

# %%
models = {
    "cox": su.Cox(imputations=5),
    "hunted": HuntedCox(hunting),
    "blind": BlindCox(hunting),
    "lasso": su.Lasso(),
    "forest": su.Forest(grid={"min_samples_leaf": [5, 15, 30]}, max_rows=10_000),
    "survival_svm": su.RankingSVM(),
}
scores = su.cross_validate(models, cohort, times, folds=folds, repeats=repeats, seed=seed)

# %%
results["cv"] = ranking = su.discrimination(scores)
results["hunting_gain"] = hunting_gain = scores.difference("hunted", "blind", "harrell_c")
su.show(ranking)
su.say(
    su.in_words(ranking),
    f"Hunting's C was {su.compared(hunting_gain)} that of a random pick: the difference was {number(hunting_gain, 3, null=0)}.",
)

# %% [markdown]
# ### Optimism
#
# The bootstrap offers a second check that uses every row. Refit the model to a resample, and see how much better it scores there than on the original patients.
# Subtract the mean of that {term}`optimism` from the apparent score.

# %%
corrected = {
    name: su.optimism(models[name], cohort, bootstraps // 5, seed) for name in ("cox", "lasso")
}
results["optimism"] = corrected
table = (
    pd.DataFrame(corrected.values(), list(corrected))
    .rename(su.model_name)
    .rename(columns=str.capitalize)
)
su.show(
    table.rename_axis("Model"),
    caption=f"Harrell's C on all rows, corrected with {bootstraps // 5} bootstrap refits.",
)
su.say(
    f"Cox on every predictor falls from {number(corrected['cox'].apparent, 3)} to {number(corrected['cox'].corrected, 3)}.",
    f"Cross-validation, which trains on fewer rows, gave {number(ranking.loc['cox', 'harrell_c'], 3)}.",
)

# %% [markdown]
# (lung-calibration)=
# ### Are the predicted risks right?
#
# A model can rank well and still misjudge the risk. The {term}`Brier score` measures the error of each risk, and {term}`calibration`
# asks whether those who were given one chance in five had the event one time in five.

# %%
results["cv"] = calibration = su.calibration(scores)
su.show(calibration)
su.say(su.in_words(calibration))

# %% [markdown]
# (lung-benefit)=
# ### Would it help a decision?
#
# {term}`Net benefit <net benefit>` asks whether acting on a model would do more good than acting on everyone or on no one.
# The right threshold is a clinical choice. We test one near the overall risk, where a model has the most room to help.

# %%
results["cv"] = benefit = su.net_benefit(scores)
su.show(benefit)
su.say(su.in_words(benefit))

# %% [markdown]
# (lung-subgroups)=
# ### Does it work for everyone?
#
# A subgroup's score tends to be lower than the whole cohort's, because its patients are more alike.

# %%
results["cv"] = by_subgroup = su.subgroup_scores(scores, "cox")
su.show(by_subgroup)
su.say(su.in_words(by_subgroup))

# %% [markdown]
# (lung-model)=
# ### Risk calculator
#
# This is the [Cox model with every predictor](#lung-imputation), fitted to all rows. Set a profile to see its curve; the calculator runs in your browser
# and sends nothing anywhere. `survutil predict` scores a file of new patients with the same model, which is saved beside the results.
#
# **For research only.** This model has not been shown to improve anyone's care. Do not use it to make decisions about a patient.

# %%
results.files["model"] = saved = su.export_model(pooled, cohort, times)
su.show_calculator(saved)

# %% [markdown]
# ## Our choices
#
# The paper leaves these open.
#
# - **The split** is unstratified, with `train_fraction` of the rows in training.
# - **Gaps.** Means for the heat map; complete rows for hunting and for the paper's Cox tables; five imputations in each training fold for Cox; otherwise a linear prediction from the other predictors.
# - **The forest.** Our own grid. Splits are chosen on at most 128 bins of each number and 64 of time, and a tree draws at most about 10,000 rows.
# - **Hunting.** Categories enter as codes, and a hunt sees at most 300 rows.
# - **The LASSO.** Five-fold cross-validated partial likelihood chooses the penalty.
# - **Risk groups and ROC.** A cut at the training median, judged on held-back rows, at horizons that the follow-up supports.

# %% [markdown] tags=["paper-cohort"]
# ### How the printed figures are graded
#
# Each figure that depends on the split is worked out three ways: on our split, on the audit's splits, and on all rows. The first is our value,
# the second gives its range, and the third is what a verdict means by "otherwise". We inferred that 60% of rows train from the paper's standard errors
# and its count of complete rows. The bootstrap's figures are graded against the first 200 splits.


# %% tags=["paper-cohort"]
def claim_each(ours: dict, repeats: list[dict], on_all_rows: dict) -> None:
    for name, value in ours.items():
        # A Shapley value's condition is its profile, which has no opposite.
        otherwise = np.nan if name.startswith("shapley.") else on_all_rows[name]
        results.claim(name, value, [each[name] for each in repeats], without=otherwise)


pairs = {
    "ecog_karno": ("ph.ecog", "ph.karno"),
    "karno_patkarno": karnofsky,
    "wtloss_sex": ("wt.loss", "sex"),
}
for name, pair in pairs.items():
    results[f"corr.{name}"] = {"filled": correlations.loc[pair], "pairwise": pairwise.loc[pair]}
    results.claim(f"corr.{name}", correlations.loc[pair], without=pairwise.loc[pair])


# %% tags=["paper-cohort"]
def cox_figures(run: Refit) -> dict[str, float]:
    fit, centre = run.fit, run.complete.X.to_numpy().mean(axis=0)
    shares = (profile.to_numpy()[0] - centre) * fit.coef.to_numpy()
    by_term = {"cox.coef": fit.coef, "cox.se": fit.se, "shapley": shares}
    return {
        **{
            f"{kind}.{term}": value
            for kind, values in by_term.items()
            for term, value in zip(chosen, values, strict=True)
        },
        **{f"cox.{name}": test.statistic for name, test in fit.test.items()},
        "cox.concordance": fit.concordance,
        "cox.concordance_se": fit.concordance_se,
        "shapley.prediction": shares.sum(),
        "hunt.rows": int(run.training.X.notna().to_numpy().all(axis=1).sum()),
    }


our_run, whole = refit(training, test), refit(cohort, cohort)
claim_each(cox_figures(our_run), [cox_figures(run) for run in runs], cox_figures(whole))


# %% tags=["paper-cohort"]
def hunt_figures(found: Hunt) -> dict[str, float]:
    figures = pd.Series(
        hunt_summary(found) | dict(found.frequency[chosen].add_prefix("frequency."))
    )
    return dict(figures.add_prefix("hunt."))


whole_hunt = hunt(cohort.X, cohort.y, hunting, seed, cohort.groups)
claim_each(
    hunt_figures(our_hunt), [hunt_figures(run) for run in real_hunts], hunt_figures(whole_hunt)
)
results.claim("hunt.variables", len(cohort.predictors))
claim_each(bootstrap_figures(model, seed), bootstrapped, bootstrap_figures(whole.model, seed))


# %% tags=["paper-cohort"]
def auc_readings(run: Refit) -> list[float]:
    return [
        metrics.auc(metrics.status_at(rows.y, horizon), risk)
        for rows, risk in [(each, run.model.predict(each.X)) for each in (run.complete, run.test)]
        for horizon in [*times, None]
    ]


status = metrics.status_at(whole.complete.y, times[-1])
whole_auc = metrics.auc(status, whole.model.predict(whole.complete.X))
readings = np.transpose([auc_readings(run) for run in runs])
results.claim("roc.auc", areas[times[-1]], *readings, without=whole_auc)

# %% tags=["paper-cohort"]
results.conclude("ecog_matters", pooled_coef["ph.ecog"].exp())
results.conclude("women_live_longer", pooled_coef["sex"].exp())
results.conclude("procedure_separates_risk", scores.estimate("hunted", "harrell_c"))
results.conclude("hunting_selects", hunting_gain)

# %% [markdown] tags=["summary"]
# (lung-verdict)=
# ## Verdict

# %% tags=["summary", "paper-cohort"]
effect = full.estimates("ratio")
su.say(
    f"On all patients, the hazard ratio is {number(effect['sex'])} for women and {number(effect['ph.ecog'])} for each ECOG point."
)

# %% tags=["summary"]
c_index, gain = ranking.estimates("harrell_c"), ranking.estimates("gain")
su.say(
    f"The Cox model was given {su.spoken(cohort, chosen_labels)}. Repeated on fresh splits, hunting made that choice in {real['found']} of {hunts} hunts,",
    f"and in {shuffled['found']} of {hunts} when the outcomes were shuffled.",
    f"Scored on patients it had not seen, the whole procedure has a C-index of {number(c_index['hunted'])}.",
    f"That is {su.compared(gain['hunted'])} Cox on every predictor, at {number(c_index['cox'])}.",
)

# %%
results.publish()
