# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown] own_title="Four tuned models, four risk groups: your cohort"
# # TCGA: four tuned models, four risk groups

# %% [markdown] tags=["paper-data"]
# {cite:t}`yin2024` compare Cox regression with a survival forest and two kinds of boosting across the cancers of The Cancer Genome Atlas,
# and cut the trees' scores into four risk groups. We re-run each step, ask where the trees' lead comes from, and then make the comparison a fair one.

# %% [markdown] tags=["own-data"]
# The method compares Cox regression with a survival forest and two kinds of boosting, and cuts the trees' scores into four risk groups.

# %%
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

# %% tags=["parameters"]
# The cohort: the fetched workbook (cdr), the packaged tables, or your own file.
data: Literal["auto", "cdr", "packaged"] | Path = "auto"
# The column of follow-up times.
time: str | None = None
# The column that says whether the event happened.
event: str | None = None
# The values of that column that mean the event; not needed for 0/1 or true/false.
event_value: list[str] | None = None
# The predictor columns. Your own file must name them.
predictors: list[str] | None = None
# For the named sources: overall survival, or the progression-free, disease-specific or disease-free endpoint.
endpoint: Literal["OS", "PFI", "DSS", "DFI"] = "OS"
# For the named sources: keep only these types, by their study codes.
cancer_types: list[str] | None = None
# For the named sources: types to leave out. The default was chosen because it matches the paper's curves.
leave_out: list[str] = ["SKCM"]
# Predictors recorded only after follow-up starts. The audit measures them, and the last part drops them.
after_baseline: list[str] | None = None
# True if every other predictor is known when follow-up starts, or a list of those that are.
known_at_baseline: bool | list[str] = False
# Times by which risks are judged. The default suits the follow-up.
horizons: list[Annotated[float, Field(gt=0)]] | None = None
# The share of rows that train. The paper does not say.
train_fraction: Annotated[float, Field(ge=0.3, le=0.9)] = 0.8
# Trials in each model's Bayesian search.
trials: Annotated[int, Field(ge=2, le=1000)] = 30
# Whole searches, each on its own split. The default is 20 on the paper's cohort, as grading its best settings needs, and otherwise 1.
searches: Annotated[int, Field(ge=1, le=200)] | None = None
# Random splits in the audit.
splits: Annotated[int, Field(ge=3, le=1000)] = 30
# Cross-validation folds.
folds: Annotated[int, Field(ge=3, le=20)] = 5
# Repeats of cross-validation.
repeats: Annotated[int, Field(ge=1, le=100)] = 2
# Seeds every split, search and model.
seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
# How to read your file.
reading: dict = {}
# Fewer repeats.
quick: bool = False

# %%
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import optuna
import pandas as pd
from lifelines import CoxPHFitter
from sklearn.pipeline import make_pipeline
from sksurv import ensemble

import survutil as su
from survutil import listed, model_name, number, percent
from survutil.data.outcome import single_cause
from survutil.datasets.tcga import tcga_datasets, tcga_table
from survutil.evaluation import groups, incidence, intervals, metrics
from survutil.evaluation.cox_statistics import cox_statistics
from survutil.models.base import reseeded
from survutil.models.concordance import harrell_se
from survutil.models.splits import Split, at_most, event_split, random_split
from survutil.parallel import parallel_map, seeds
from survutil.report import curves, plots, privacy, style, wording

su.use_style()
results = su.Results("tcga", globals())

# %%
named = data in ("auto", "cdr", "packaged")
if not named and (cancer_types or endpoint != "OS"):
    raise su.InputError(
        "`endpoint` and `cancer_types` apply to the named sources. For a file, give `time` and `event`."
    )

columns = {"time": time, "event": event, "event_value": event_value, "predictors": predictors}
sources = tcga_datasets(endpoint, cancer_types, leave_out)
second_endpoint = ["PFI", "PFI.time"] if named and endpoint == "OS" and not (time or event) else []
cohort = su.load_cohort(data, sources, **columns, reading=reading, extra=second_endpoint)
su.require_events(cohort, 20)
times = su.choose_horizons(horizons, cohort)
results.use(cohort)

# %%
late = cohort.find("after_baseline", after_baseline or [])
if named and "tumor_status" in cohort.X and "tumor_status" not in late:
    late.append("tumor_status")
if set(late) == set(cohort.predictors):
    raise su.InputError("At least one predictor must be known when follow-up starts.")

baseline = cohort.select([name for name in cohort.predictors if name not in late])
results["timing"] = su.timing(baseline, known_at_baseline)
results["late"] = late_labels = [cohort.label(name) for name in late]
results.leave_out("no-late-predictors" if late else "late-predictors")

# %%
approximated = cohort.source.kind == "stand-in" and "tumor_status" in cohort.X
paper_cohort = bool(second_endpoint) and not (any(columns.values()) or cancer_types or reading)
results["approximated"], results["paper_cohort"] = approximated, paper_cohort
if not paper_cohort:
    results.leave_out("paper-cohort")

searches = searches or (20 if paper_cohort and cohort.source.kind == "paper" else 1)
if quick:
    trials, splits, folds, repeats, searches = min(trials, 4), min(splits, 3), 3, 1, 1

# %% [markdown]
# (tcga-data)=
# ## Data

# %% [markdown] tags=["paper-data"]
# The patients come from the TCGA Clinical Data Resource {cite:p}`liu2018`. The paper does not give its rules for cleaning.
# We require an age, the endpoint, a stage from I to IV and, where the source has it, a tumour status.
#
# :::{dropdown} What the codes for cancer types mean
# ACC adrenal cortex, BLCA bladder, BRCA breast, CHOL bile duct, COAD colon, ESCA oesophagus, HNSC head and neck, KICH chromophobe kidney, KIRC clear-cell kidney, KIRP papillary kidney, LIHC liver,
# LUAD lung adenocarcinoma, LUSC squamous lung, MESO mesothelioma, PAAD pancreas, READ rectum, SKCM skin melanoma, STAD stomach, TGCT testis, THCA thyroid, UVM melanoma of the eye.
# :::

# %% tags=["paper-data"]
source = tcga_table("cdr" if cohort.source.kind == "paper" else "packaged")
if "SKCM" in map(str.upper, leave_out) and not cancer_types:
    su.say(
        "We also leave out melanoma (SKCM), whose samples are mostly metastases.",
        "We chose that because the curves then match the paper's, so a verdict that depends on it says so.",
    )
if cohort.source.kind != "paper":
    su.say(
        "This run uses the copy of the resource that ships in a Python package.",
        'The command "survutil fetch" brings the full workbook, which the paper\'s figures need.',
    )

# %%
su.say(su.in_words(cohort))
su.show_flow(cohort)
su.show_baseline(cohort)

# %% [markdown]
# ## As published
#
# (tcga-curves)=
# ### Survival by each predictor
#
# The method begins with {term}`Kaplan-Meier` curves; where events compete, we draw {term}`cumulative incidence` instead.
# A curve fades where fewer than ten patients remain: its far end rests on very few people.

# %%
plotted = (cohort.categorical if named else cohort.predictors)[:8]
outcomes = {name: {cohort.label(name): cohort} for name in plotted}


# %% tags=["paper-data"]
def progression(patients: su.Cohort) -> su.Cohort:
    known = patients.take(patients.extra.notna().all(axis=1))
    y = su.outcome(known.extra["PFI.time"], known.extra["PFI"] == 1)
    return replace(known, y=y, event_name="progression")


# Progression by a status that was made from progression would be circular.
drawn_twice = {"sex"} if approximated else {"sex", "tumor_status"}
if second_endpoint:
    for name in drawn_twice.intersection(plotted):
        both = cohort, progression(cohort)
        outcomes[name] = {f"{cohort.label(name)}: {each.event_name}": each for each in both}

# %%
log_ranks = {}
for name, titled in outcomes.items():
    panels = []
    for title, patients in titled.items():
        panels += su.survival_curves(patients, su.levels(patients, name), title)
        log_ranks[title] = su.log_rank(patients.y, su.levels(patients, name))
    su.show(
        *panels,
        caption=f"Outcome by {su.spoken(cohort, name)}, with 95% bands and the numbers at risk beneath. The horizontal axis counts {cohort.time_unit}.",
        alt=f"Curves of the outcome over time by {su.spoken(cohort, name)}.",
    )
results["log_rank"] = log_ranks
su.show(log_ranks, caption="Log-rank tests of the curves above.")

# %% tags=["paper-cohort"]
followed = source.dropna(subset=["OS", "OS.time"])
survival = su.outcome(followed["OS.time"], followed["OS"] == 1)
uncleaned = replace(cohort, X=followed[["stage"]], y=survival, extra=None)
stages = su.levels(uncleaned, "stage")
results["log_rank.six_stages"] = by_stage = su.log_rank(uncleaned.y, stages)
su.show(
    *su.survival_curves(uncleaned, stages, "Stage, before cleaning"),
    caption=f"Everyone with follow-up, by our reading of the paper's stage groups (log-rank χ² {number(by_stage.statistic, 0)} on {by_stage.df} degrees of freedom).",
    alt="Survival curves for stages I to IV and for patients with another stage or none.",
)


# %% tags=["paper-cohort"]
def surviving(patients: su.Cohort, column: str, level: str, day: float = np.inf) -> float:
    curve = incidence.cumulative_incidence(patients.y[patients.X[column] == level])
    return 1 - curve.at([day]).risk[0]


su.say(
    f"The tumour-free curve ends at {number(surviving(cohort, 'tumor_status', 'Tumour free'))},",
    f"where the paper reads {results.as_printed('km.floor.tumor_free')}.",
    f"With tumour, it says that survival is {results.as_printed('km.floor.with_tumor')} after day 2,000.",
    f"Ours is {number(surviving(cohort, 'tumor_status', 'With tumour', 2000))} on that day,",
    f"and goes on to end at {number(surviving(cohort, 'tumor_status', 'With tumour'))}, which we set beside the paper's figure.",
)

# %% [markdown] tags=["paper-data"]
# (tcga-sex-and-stage)=
# ### What the curves say of sex and stage
#
# The paper judges these by eye. We put a {term}`hazard ratio` on each gap, adjusted for nothing, as the curves are.


# %%
def steps_up(membership: pd.Categorical, patients: su.Cohort) -> list[su.Estimate]:
    """The log hazard ratio of each group against the one below it."""
    above = membership.codes[:, None] > np.arange(len(membership.categories) - 1)
    cox = su.Cox().fit(above.astype(float), single_cause(patients.y), patients.groups)
    return list(cox_statistics(cox).intervals.values())


# %% tags=["paper-cohort"]
def ratio_for_men(patients: su.Cohort, strata: tuple[str, ...] = ()) -> su.Estimate:
    cox = su.Cox(strata=strata).fit(patients.X[[*strata, "sex"]], patients.y)
    return cox_statistics(cox).intervals["sex=Male"].exp()


results["men"] = men = {
    "death": ratio_for_men(cohort),
    "progression": ratio_for_men(progression(cohort)),
    "within_type": ratio_for_men(cohort, strata=("cancer_type",)),
}
stage_steps = steps_up(su.levels(cohort, "stage").remove_unused_categories(), cohort)
results.conclude("men_fare_worse", men["death"], men["progression"])
results.conclude("stage_orders_survival", *(step.exp() for step in stage_steps))
su.say(
    "The paper notes that men fare worse, and more so for progression.",
    f"Their crude hazard ratio is {number(men['death'])} for death and {number(men['progression'])} for progression.",
    f"Compared within one cancer type, the ratio for death is {number(men['within_type'])}.",
)


# %% tags=["paper-cohort"]
def widening(patients: su.Cohort) -> float:
    """The log of men's ratio for progression over their ratio for death."""
    return np.log(ratio_for_men(progression(patients)).value / ratio_for_men(patients).value)


resamples = np.random.default_rng(seed).integers(cohort.n, size=(20 if quick else 200, cohort.n))
redrawn = parallel_map(lambda rows: widening(cohort.take(rows)), resamples)
wider = intervals.around(widening(cohort), np.std(redrawn, ddof=1), len(redrawn) - 1)
results.conclude("more_so_for_progression", wider.exp())

# %% [markdown]
# ### Four models
#
# Categories are numbered 0, 1, 2 and so on, and numbers are standardised. All four models give a score where higher is worse.
#
# - **Cox** takes a weighted sum of the columns.
# - **The forest** averages the cumulative hazards of trees that split by the log-rank statistic.
# - **Boosting** builds the log hazard $f$ in small steps. Each step fits a tree $g_m$ to the gradient of Cox's log partial likelihood, which is each patient's observed less expected events:
#
#   $$r_i = \delta_i - e^{f(x_i)} \hat H_0(t_i), \qquad f_m = f_{m-1} + \nu\, g_m.$$
#
# - **Componentwise boosting** does the same with a straight line in one column as its step. Run long enough, it becomes Cox.

# %%
FOREST = {"n_estimators": 21, "min_samples_leaf": 3, "min_samples_split": 16, "max_features": 1}
BOOSTING = {"n_estimators": 188, "min_samples_leaf": 9, "min_samples_split": 11}
ROUNDS = 493


def numbering(patients: su.Cohort) -> su.Encoder:
    numbers = [name for name in patients.predictors if name not in patients.categorical]
    return su.Encoder(ordinal=True, standardise=numbers, predict_gaps=False)


def published_models(patients: su.Cohort) -> dict:
    encoder, features = numbering(patients), min(2, len(patients.predictors))
    return {
        "cox": su.Cox(encoder=encoder, imputations=0),
        "rsf": su.Forest(**FOREST, encoder=encoder),
        "gbm": su.Boosting(**BOOSTING, max_features=features, encoder=encoder),
        "cwgb": su.ComponentwiseBoosting(ROUNDS, encoder=encoder),
    }


# %%
training, test = su.split(cohort, train_fraction, seed)
published = published_models(cohort)
fitted = su.fit_all(published, training, seed)
results["split"] = {"train": training.n, "test": test.n}
su.say(
    f"We fit all four at the published settings to {training.n:,} patients, drawn at random, and hold back {test.n:,} to test them."
)

# %% [markdown]
# ### The same models from the field's libraries
#
# This chapter refits its models many times, so it uses the book's faster versions. Here each is set beside the original:
# lifelines' Cox on all the training rows, and scikit-survival's forest on at most 5,000 of them.

# %%
cox = fitted["cox"]
finite = cox.learner_.estimable_ & ~cox.learner_.separated_
terms = pd.DataFrame(cox.encoder_.transform(training.X)).loc[:, finite]
stock_cox = CoxPHFitter().fit(
    terms.assign(time=training.y["time"], event=training.y["event"]), "time", "event"
)
stock_risk = stock_cox.predict_log_partial_hazard(pd.DataFrame(cox.encoder_.transform(test.X)))
agreement = {"cox": (training.n, stock_risk.to_numpy(), cox.predict(test.X))}


# %%
def beside_ours(name: str, stock: Any, sample: su.Cohort) -> tuple[int, np.ndarray, np.ndarray]:
    """The sample's size, and the test rows' scores from the library's model and from ours."""
    theirs = make_pipeline(numbering(sample), stock).fit(sample.X, single_cause(sample.y))
    ours = reseeded(published[name], seed).fit(sample.X, sample.y)
    return sample.n, theirs.predict(test.X), ours.predict(test.X)


forest = ensemble.RandomSurvivalForest(**FOREST, low_memory=True, random_state=seed)
agreement["rsf"] = beside_ours("rsf", forest, training.take(at_most(training.n, 5000, seed)))

# %% [markdown]
# scikit-survival's boosting visits every pair of patients in every round, so both kinds get at most 300 patients with the event and 300 without.

# %%
had_event = pd.Series(training.y["event"]).sample(frac=1, random_state=seed)
sample = training.take(had_event.groupby(had_event).head(300).index)

boosting = ensemble.GradientBoostingSurvivalAnalysis(
    **BOOSTING, max_features=published["gbm"].max_features, random_state=seed
)
componentwise = ensemble.ComponentwiseGradientBoostingSurvivalAnalysis(n_estimators=ROUNDS)
agreement["gbm"] = beside_ours("gbm", boosting, sample)
agreement["cwgb"] = beside_ours("cwgb", componentwise, sample)

# %%
rows = {
    name: (size, su.harrell_c(test.y, theirs), su.harrell_c(test.y, ours))
    for name, (size, theirs, ours) in agreement.items()
}
table = pd.DataFrame.from_dict(rows, "index", columns=["Training rows", "The library's", "Ours"])
gaps = table["The library's"] - table["Ours"]
results["audit.binning"] = gaps["rsf"]
su.show(table.rename(model_name).rename_axis("Model"), caption="Harrell's C on the test rows.")
su.say(
    f"Our trees bin many-valued numbers and make their own random draws, and the forest bins time as well. With the library's forest the test C changes by {number(gaps['rsf'], 3)}.",
    f"For the other three models the largest gap is {number(gaps.drop('rsf').abs().max(), 3)}.",
)

# %% [markdown]
# (tcga-tuning)=
# ### Bayesian optimisation
#
# A Bayesian search proposes each setting in the light of the scores so far. Optuna searches the published ranges,
# and scores each trial on a quarter of the training rows. Cox has nothing to tune.

# %%
tree_ranges = {
    "min_samples_leaf": (1, 25),
    "min_samples_split": (2, 25),
    "max_features": (1, min(5, len(cohort.predictors))),
}
ranges = {
    "gbm": tree_ranges | {"n_estimators": (10, 200)},
    "rsf": tree_ranges | {"n_estimators": (5, 50)},
    "cwgb": {"n_estimators": (10, 500)},
}


# %%
def search(name: str, patients: su.Cohort, draw: int) -> pd.DataFrame:
    """A row for each trial on one split's training rows: its settings, and its score `c`."""
    training, _ = su.split(patients, train_fraction, draw)
    inner = event_split(training.y["event"], 0.75, draw, training.groups)
    fitting, validation = map(training.take, inner)
    model = reseeded(published[name], draw)
    if name == "cwgb":  # Fewer rounds are the first steps of one path, so one fit serves them all.
        model.set_params(n_estimators=ranges[name]["n_estimators"][1]).fit(fitting.X, fitting.y)

    def objective(trial: optuna.Trial) -> float:
        # Whole numbers would tie, and numpy orders ties differently from one processor to the next.
        settings = {
            setting: round(trial.suggest_float(setting, low - 0.499, high + 0.499))
            for setting, (low, high) in ranges[name].items()
        }
        if name == "cwgb":
            tried = model.stopped(settings["n_estimators"], fitting.X, fitting.y)
        else:
            tried = model.set_params(**settings).fit(fitting.X, fitting.y)
        return float(np.nan_to_num(tried.score(validation.X, validation.y), nan=0.5))

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=draw))
    study.optimize(objective, n_trials=trials)
    tried = pd.DataFrame(trial.params for trial in study.trials).round().astype(int)
    return tried.assign(c=[trial.value for trial in study.trials])


# %%
def best_settings(tried: pd.DataFrame) -> dict[str, int]:
    return tried.drop(columns="c").loc[tried["c"].idxmax()].to_dict()


searched = dict(
    zip(ranges, parallel_map(lambda name: search(name, cohort, seed), ranges), strict=True)
)
best = {name: best_settings(tried) for name, tried in searched.items()}
at_best = {name: reseeded(published[name], seed).set_params(**best[name]) for name in best}
tuned = su.fit_all(at_best, training, seed)

results["tuning"] = {"trials": trials, "searches": searches}
for name, tried in searched.items():
    results[f"tuning.{name}"] = {**tried.loc[tried["c"].idxmax()], "median_c": tried["c"].median()}

# %%
SETTINGS = {
    "min_samples_leaf": "Smallest leaf",
    "min_samples_split": "Smallest node to split",
    "max_features": "Features tried",
    "n_estimators": "Trees or rounds",
}
for name, tried in searched.items():
    panels = []
    for setting, value in best[name].items():
        axes = su.panel(SETTINGS[setting], "Validation C", size=(3.5, 2.1))
        axes.plot(tried[setting], tried["c"], "o", c=style.colour(name), ms=4, alpha=0.6)
        axes.plot(value, tried["c"].max(), "*", c="k", ms=11)
        axes.xaxis.get_major_locator().set_params(integer=True)
        panels.append(axes)
    su.show(
        *panels,
        caption=f"{model_name(name)}: C against each setting, one dot a trial. The star is the best.",
        alt=f"Search trials for {model_name(name)}.",
    )

# %%
lead = {name: tried["c"].max() - tried["c"].median() for name, tried in searched.items()}
results["test_se"] = test_se = harrell_se(test.y, fitted["gbm"].rank(test.X))
su.say(
    f"Of {trials} trials a model, the best beats the median one by {number(lead['rsf'], 3)} for the forest and {number(lead['gbm'], 3)} for boosting.",
    f"For scale, the standard error of C on the test rows is {number(test_se, 3)}.",
)

# %% [markdown]
# Another split may favour other settings. With `searches` above 1, the whole search is repeated on fresh splits to see how far they move.


# %%
def searches_on_split(patients: su.Cohort, draw: int) -> dict[str, pd.DataFrame]:
    return {name: search(name, patients, draw) for name in ranges}


search_seeds = seeds(seed, "searches", searches - 1)
every_search = [searched, *parallel_map(lambda at: searches_on_split(cohort, at), search_seeds)]
winners = {
    (name, setting): np.array([best_settings(each[name])[setting] for each in every_search])
    for name in ranges
    for setting in ranges[name]
}

# %%
if searches > 1:
    rows = {
        f"{model_name(name)}: {SETTINGS[setting].lower()}": {
            "Searched": "{} to {}".format(*ranges[name][setting]),
            "Winners": f"{values.min()} to {values.max()}",
        }
        for (name, setting), values in winners.items()
    }
    table = pd.DataFrame.from_dict(rows, "index").rename_axis("Setting")
    su.show(table, caption=f"The best settings of {searches} searches, each on its own split.")

# %% tags=["paper-cohort"]
anywhere = []
if searches >= 20:
    for (name, setting), values in winners.items():
        claim, reached = (
            results.claims[f"tuning.{name}.{setting}"],
            intervals.prediction_range(values),
        )
        anywhere.append(claim.rules_out_nothing(reached, ranges[name][setting]))
    su.say(
        f"For {sum(anywhere)} of the {len(anywhere)} settings, the winners vary so much that no value in the searched range",
        "could be ruled out. A test that cannot fail gives no verdict.",
    )
results["tuning"] = {"anywhere": sum(anywhere), "settings": len(anywhere)}

# %% [markdown] tags=["paper-data"]
# Grading the paper's best settings takes its cohort at the default split, and at least 20 `searches`.

# %% [markdown]
# (tcga-test)=
# ### Test C-index and time-dependent AUC
#
# The {term}`C-index` asks how often a model ranks two patients in the right order. The {term}`AUC` asks the same of those
# who have and have not had the event by a given time.


# %%
def test_c(model: Any) -> su.Estimate:
    risk = model.rank(test.X)
    return intervals.around(su.harrell_c(test.y, risk), harrell_se(test.y, risk))


published_c = {name: test_c(model) for name, model in fitted.items()}
tuned_c = {name: test_c(model) for name, model in tuned.items()}
results["c_index"] = c_index = {name: each.value for name, each in published_c.items()}
results["tuned.c_index"] = {name: each.value for name, each in tuned_c.items()}

table = pd.Series(published_c, name="Published settings").to_frame()
table["Our search's settings"] = [tuned_c.get(name, "–") for name in fitted]
su.show(
    table.rename(model_name).rename_axis("Model"),
    caption="Harrell's C on the test rows, with 95% intervals.",
)


# %%
def event_quantiles(y: np.ndarray) -> np.ndarray:
    return np.quantile(y["time"][y["event"]], np.linspace(0.05, 0.95, 19))


grid = event_quantiles(test.y)
aucs = {name: metrics.auc_over_time(test.y, fitted[name].rank(test.X), grid) for name in fitted}
results["auc.mean"] = mean_auc = {name: auc.mean for name, auc in aucs.items()}

# %%
# A quantile can be one patient's time, so a user's data is drawn on an even grid.
shown = np.linspace(grid[0], grid[-1], 19) if cohort.min_cell > 1 else grid
lines = {name: pd.Series(np.interp(shown, grid, auc.by_time), shown) for name, auc in aucs.items()}
su.show(
    plots.lines(lines, curves.time_label(cohort), "AUC", width=4.5),
    caption="The AUC through time on the test rows, at the published settings. Cox and componentwise boosting may overlap.",
    alt="Four lines of AUC against time.",
)
su.say(
    f"At the published settings the test C is {number(c_index['rsf'], 3)} for the forest, {number(c_index['gbm'], 3)} for boosting,",
    f"{number(c_index['cox'], 3)} for Cox and {number(c_index['cwgb'], 3)} for componentwise boosting.",
    f"The mean AUC is {listed(number(mean_auc[name]) for name in ('rsf', 'gbm', 'cox', 'cwgb'))}.",
)

# %% [markdown]
# (tcga-groups)=
# ### Four risk groups
#
# Every patient, training rows included, gets a score scaled from 0 to 100, and the scores are cut at their quartiles.

# %%
TREES = ["rsf", "gbm"]
GROUPS = ["Low", "Medium-low", "Medium-high", "High"]


def scaled(risk: np.ndarray) -> np.ndarray:
    return 100 * (risk - risk.min()) / (np.ptp(risk) or 1)


risks = {name: model.rank(cohort.X) for name, model in fitted.items()}
results["cuts"] = cuts = {name: np.percentile(scaled(risks[name]), [25, 50, 75]) for name in TREES}
grouped = {name: su.cut_scores(scaled(risks[name]), cuts[name], GROUPS) for name in TREES}

# %%
table, panels = pd.DataFrame(index=pd.Index(GROUPS, name="Risk group")), []
for name, membership in grouped.items():
    edges = [number(edge, 1) for edge in [0, *cuts[name], 100]]
    sizes = list(membership.value_counts())
    table[f"{model_name(name)}: scores"] = [f"{low} to {high}" for low, high in pairwise(edges)]
    table[f"{model_name(name)}: patients"] = privacy.shown_counts(sizes, cohort.min_cell)
    panels += su.survival_curves(cohort, membership, model_name(name))
su.show(table, caption="The risk groups' scores and sizes.")
su.show(
    *panels,
    caption="The four risk groups among all patients, with 95% bands.",
    alt="Four curves, one for each risk group.",
)

# %%
neighbours = {
    f"{model_name(name)}: {low} vs {high}": su.log_rank(
        cohort.y, membership.set_categories([low, high])
    )
    for name, membership in grouped.items()
    for low, high in pairwise(GROUPS)
}
results["groups.significant"] = significant = sum(each.p < 0.05 for each in neighbours.values())
su.show(neighbours, caption="Log-rank tests between neighbouring groups.")
su.say(f"The difference is significant at the 5% level for {significant} of the 6 pairs.")

# %% [markdown]
# But the patients who trained the models are among these, so the tests are too kind. The [audit](#tcga-held-out-groups) repeats them fairly.

# %%
many_levels = [name for name in cohort.categorical if cohort.X[name].nunique() > 8]
described = [name for name in cohort.predictors if name not in many_levels]
compact = cohort.select(described or cohort.predictors)
for name, membership in grouped.items():
    parts = {group: compact.take(membership == group) for group in GROUPS}
    su.show_baseline(compact, parts, caption=f"{model_name(name)}: who is in each risk group.")

# %% [markdown]
# ## Audit
#
# (tcga-splits)=
# ### The C-indices over many splits
#
# One split is one draw. We refit all four models at the published settings on many splits, and keep the score that each gives to every patient.


# %%
class Refit(NamedTuple):
    rows: Split
    risks: dict[str, np.ndarray]
    componentwise: su.ComponentwiseBoosting


def refit(patients: su.Cohort, draw: int) -> Refit:
    rows = random_split(patients.n, train_fraction, draw, patients.groups)
    fitted = su.fit_all(published_models(patients), patients.take(rows.train), draw)
    risks = {name: model.rank(patients.X) for name, model in fitted.items()}
    return Refit(rows, risks, fitted["cwgb"])


split_seeds = seeds(seed, "splits", splits)
refits = parallel_map(lambda draw: refit(cohort, draw), split_seeds)

# %% [markdown]
# Each refit is then judged twice: on its test rows, and on its own training rows.


# %%
def concordances(risks: dict[str, np.ndarray], rows: np.ndarray) -> dict[str, float]:
    return {name: su.harrell_c(cohort.y[rows], risk[rows]) for name, risk in risks.items()}


on_test = pd.DataFrame(concordances(each.risks, each.rows.test) for each in refits)
on_training = pd.DataFrame(concordances(each.risks, each.rows.train) for each in refits)
test_mean, training_mean, highest = on_test.mean(), on_training.mean(), on_test.max()
results["audit"] = {"splits": splits, "test": test_mean, "train": training_mean, "highest": highest}

# %%
panels = []
for name in fitted:
    both = {"Training rows": on_training[name], "Test rows": on_test[name]}
    mark = {"The paper": results.printed(f"c_index.{name}")} if paper_cohort else {}
    panels.append(plots.histogram(both, mark, "Harrell's C", model_name(name)))
limits = [limit for axes in panels for limit in axes.get_xlim()]
for axes in panels:
    axes.set_xlim(min(limits), max(limits))
su.show(
    *panels,
    caption=f"Harrell's C over {splits:,} splits.",
    alt="Histograms of C on training and on test rows.",
)
su.say(
    f"The forest's test C never exceeds {number(highest['rsf'], 3)}, and boosting's never exceeds {number(highest['gbm'], 3)}.",
    f"On their own training rows they average {number(training_mean['rsf'], 3)} and {number(training_mean['gbm'], 3)}.",
)

# %% tags=["paper-cohort"]
printed = {name: results.printed(f"c_index.{name}") for name in TREES}
out_of_reach = [
    f"For {words}, that is {number(printed[name] - test_mean[name], 3)} above our mean on test rows, "
    f"and {number(abs(printed[name] - training_mean[name]), 3)} from our mean on training rows."
    for name, words in {"rsf": "the forest", "gbm": "boosting"}.items()
    if printed[name] - 0.005 > highest[name]
]
if out_of_reach:
    out_of_reach.append(
        "Scoring training rows would raise a figure in this way, but we cannot know what was done."
    )
su.say(
    f"The paper prints {listed(results.as_printed(f'c_index.{name}') for name in TREES)}.",
    *out_of_reach,
)

# %% [markdown]
# (tcga-leak)=
# ### What is known only after follow-up

# %% [markdown] tags=["no-late-predictors"]
# No predictor in this run is marked as recorded after follow-up starts. If one was, name it in `after_baseline`, and this section will measure what it adds.

# %% [markdown] tags=["late-predictors"]
# Whatever a model gains from a predictor that is recorded after follow-up starts is {term}`leakage`: no split can remove it, and it would vanish in use.
# To measure it, we refit the models without such predictors on up to ten of the same splits, and fit Cox to them alone.

# %% tags=["paper-data", "late-predictors"]
if "tumor_status" in late:
    su.say(
        "Tumour status is recorded at the last contact. For many patients it says, in effect, that they died with their cancer,",
        "so no doctor could know it at diagnosis.",
        "Here it is approximated from the progression flag, so this section is an illustration."
        if approximated
        else "",
    )


# %%
def cox_on_splits(patients: su.Cohort, draws: list[int]) -> pd.Series:
    """The test C, on each split, of Cox with an indicator for each level."""

    def score(draw: int) -> float:
        training, test = su.split(patients, train_fraction, draw)
        return su.Cox(imputations=0).fit(training.X, training.y).score(test.X, test.y)

    return pd.Series(parallel_map(score, draws))


def over_splits(differences: pd.Series) -> su.Estimate:
    """Their mean, with an interval that allows for the rows that splits share."""
    return intervals.over_folds(differences.to_numpy(), (1 - train_fraction) / train_fraction)


# %% tags=["late-predictors"]
first_seeds = split_seeds[:10]
early_refits = parallel_map(lambda draw: refit(baseline, draw), first_seeds)
without_late = pd.DataFrame(concordances(each.risks, each.rows.test) for each in early_refits)
with_late = on_test.head(len(first_seeds))
late_alone = cox_on_splits(cohort.select(late), first_seeds)

leak = {name: over_splits(with_late[name] - without_late[name]) for name in fitted}
results["leak"] = {"gain": leak, "alone": late_alone.mean(), "splits": late_alone.count()}

# %% tags=["late-predictors"]
table = pd.DataFrame({"With": with_late.mean(), "Without": without_late.mean()})
table["Gain (95% interval)"] = pd.Series(leak)
su.show(
    table.rename(model_name).rename_axis("Model"),
    caption=f"Mean test C with and without {su.spoken(cohort, late_labels)}, over the first {len(first_seeds)} splits.",
)
su.say(
    f"Given only {su.spoken(cohort, late_labels)}, Cox scores a C of {number(late_alone.mean())}.",
    f"The leak adds {number(leak['rsf'], 3)} to the forest and {number(leak['cox'], 3)} to Cox.",
)

# %% [markdown]
# ### Numbering the categories
#
# Numbering a category's levels tells a linear model that risk moves in even steps through them. Trees can cut such a code apart; Cox cannot.
# So on the same splits we give Cox an indicator for each level.

# %%
with_indicators = cox_on_splits(cohort, split_seeds)
coding_cost = over_splits(with_indicators - on_test["cox"])
numbered = [cohort.label(name) for name in cohort.categorical if cohort.X[name].nunique() > 2]
results["coding"] = {"cost": coding_cost, "levels": with_indicators.mean(), "columns": numbered}

# %%
if numbered:
    alphabetical = named and "Cancer type" in numbered
    su.say(
        f"That changes the coding of {su.spoken(cohort, numbered)}.",
        "Cancer types had been numbered alphabetically." if alphabetical else "",
        f"Cox's mean test C goes from {number(test_mean['cox'], 3)} to {number(with_indicators.mean(), 3)}, a change of {number(coding_cost, 3)}.",
        f"The forest averages {number(test_mean['rsf'], 3)}, and boosting {number(test_mean['gbm'], 3)}.",
    )
else:
    su.say("No category has more than two levels, so numbering them costs Cox nothing here.")

# %% [markdown] tags=["paper-data"]
# (tcga-own-terms)=
# ### The risk groups and their features, on the paper's terms
#
# The paper's models use tumour status, so the tests of its conclusions do too. On each of the audit's splits, we cut the scores at their training quartiles,
# and compare neighbouring groups among the test rows.


# %% tags=["paper-cohort"]
def steps_on_split(run: Refit) -> list[float]:
    found, test = [], cohort.take(run.rows.test)
    for risk in (run.risks[name] for name in TREES):
        quartiles = np.percentile(risk[run.rows.train], [25, 50, 75])
        found += steps_up(su.cut_scores(risk[run.rows.test], quartiles, GROUPS), test)
    return [step.value for step in found]


by_split = pd.DataFrame(parallel_map(steps_on_split, refits))
results.conclude("groups_differ", *(over_splits(by_split[step]).exp() for step in by_split))

# %% [markdown] tags=["paper-data"]
# The paper's Table 3 describes those groups by sex, age and tumour status, one at a time, and it ranks the three: status first, and then age.
# So we give Cox one of them at a time. The ranking says nothing of stage and cancer type, whose part is [measured later](#tcga-shap).

# %% tags=["paper-cohort"]
features = ["tumor_status", "age", "sex"]
alone = pd.DataFrame({name: cox_on_splits(cohort.select([name]), split_seeds) for name in features})
results["alone"] = alone_c = alone.mean()
leads = [over_splits(alone["tumor_status"] - alone[name]) for name in ("age", "sex")]
results.conclude("status_matters_most", *leads)
results.conclude("age_comes_next", over_splits(alone["age"] - alone["sex"]))
su.say(
    f"Alone, {'the approximated ' if approximated else ''}tumour status scores a test C of {number(alone_c['tumor_status'], 3)},",
    f"age {number(alone_c['age'], 3)} and sex {number(alone_c['sex'], 3)}.",
)

# %% [markdown] tags=["paper-data"]
# (tcga-counts)=
# ### The counts

# %% tags=["paper-data"]
with_follow_up = source[["age", "OS", "OS.time"]].notna().all(axis=1)
with_status = with_follow_up & source["tumor_status"].notna()
staged = with_status & source["stage"].isin(["I", "II", "III", "IV"])
kept = {
    "Everyone": len(source),
    "With age and overall survival": with_follow_up.sum(),
    "And a tumour status": with_status.sum(),
    "And a stage from I to IV": staged.sum(),
    "And not melanoma": (staged & (source["cancer_type"] != "SKCM")).sum(),
}
table = pd.Series(kept, name="Patients").rename_axis("Rule").to_frame()
su.show(table, caption="How many patients each plain rule keeps.")

# %% tags=["paper-data"]
brain = source["cancer_type"].isin(["GBM", "LGG"])
results["counts"] = {"brain": brain.sum(), "brain_staged": (brain & staged).sum()}
su.say(
    f"The paper draws lessons for brain tumours. Of the {brain.sum():,} such patients in the source,",
    f"{(brain & staged).sum():,} have the stage that its models use.",
)

# %% [markdown] tags=["paper-data"]
# (tcga-arithmetic)=
# ### The paper's sums, and its "quartiles"

# %% tags=["paper-data"]
printed_sizes = np.array([results.printed(f"size.rsf.{group}") for group in (1, 2, 3, 4)])
total = printed_sizes.sum()
percentiles = 100 * printed_sizes.cumsum()[:3] / total
results["counts"] = {"total": total, "percentiles": percentiles, "staged": staged.sum()}
su.say(
    f"The paper goes from {results.as_printed('counts.patients')} patients to {results.as_printed('counts.cleaned')}.",
    f"Its own risk groups add up to {number(total, 0)}, which suggests two swapped digits.",
    "Since we cannot rebuild its cohort exactly, a count of patients in a group can differ for that reason alone.",
)
su.say(
    f"Its groups are said to be quartiles, but their sizes put the cuts at percentiles {listed(number(each, 0) for each in percentiles)}.",
    "We grade the third cut under both readings.",
)

# %% [markdown] tags=["paper-data"]
# Boosting's low-risk group misses a quarter by only a few patients, which tied scores could explain. In the paper's Table 3, the women and men do not add up to their groups.

# %% [markdown]
# (tcga-held-out-groups)=
# ### Risk groups, judged on other patients
#
# Now the cuts come from the training rows and the curves from the test rows, and the models use nothing that is marked as recorded after follow-up starts.

# %%
early = fitted
if late:
    early = su.fit_all(published_models(baseline), training.select(baseline.predictors), seed)
results["baseline_only.c_index"] = {name: early[name].score(test.X, test.y) for name in early}

held_out, panels = {}, []
for name in TREES:
    quartiles = np.percentile(early[name].rank(training.X), [25, 50, 75])
    held_out[name] = su.cut_scores(early[name].rank(test.X), quartiles, GROUPS)
    panels += su.survival_curves(test, held_out[name], model_name(name))
su.show(
    *panels,
    caption="Risk groups cut on the training rows, among the test rows, with 95% bands.",
    alt="Four curves, one for each risk group.",
)

# %%
steps = {name: steps_up(membership, test) for name, membership in held_out.items()}
results["held_out"] = clear = {name: sum(step.low > 0 for step in steps[name]) for name in steps}

# %%
ratios = {model_name(name): [step.exp() for step in steps[name]] for name in steps}
pairs = pd.Index([f"{high} vs {low}" for low, high in pairwise(GROUPS)], name="Neighbours")
su.show(
    pd.DataFrame(ratios, pairs),
    caption="Hazard ratios between neighbouring groups, with 95% intervals.",
    digits=2,
)
su.say(
    f"The hazard clearly rises at {clear['rsf']} of the 3 steps between the forest's groups, and at {clear['gbm']} of boosting's."
)

# %% [markdown]
# ## Done properly

# %%
results["baseline_only.predictors"] = labels = [cohort.label(name) for name in baseline.predictors]
su.say(f"From here on the models are given {su.spoken(cohort, labels)}.")

# %% [markdown]
# (tcga-size)=
# ### Is the sample large enough?
#
# Riley's criteria {cite:p}`riley2019` are applied to a model that explains 15% of what any could. A stronger one needs fewer patients,
# and machine-learning models need more.

# %%
results["size"] = size = su.sample_size(baseline, times[-1])
su.say(su.in_words(size))

# %% [markdown]
# (tcga-discrimination)=
# ### Can the published models be beaten?
#
# The four run at their published settings. Against them stand Cox with an indicator for each level, the same with splines, and retuned trees.
# The published settings were tuned for other predictors, so for a fair contest the trees get those indicators too: a forest that chooses its size of leaf, and boosting that chooses its number of trees.
# Every step that learns from data, from filling gaps to tuning, is repeated inside each {term}`cross-validation` fold, and never sees
# the patients it is then scored on. All models share the same folds, and the intervals allow for the overlap between training sets {cite:p}`nadeau2003,bayle2020`.

# %%
challengers = {
    "cox_levels": su.Cox(imputations=5),
    "cox_spline": su.Cox(encoder=su.Encoder(splines=True), imputations=5),
    "rsf_tuned": su.Forest(
        30 if quick else 150, grid={"min_samples_leaf": [5, 15, 30]}, max_rows=10_000
    ),
    "gbm_tuned": su.Boosting(
        400, learning_rate=0.3, min_samples_leaf=20, max_features=0.3, patience=30
    ),
}
models = published_models(baseline) | challengers

# %% [markdown]
# Cox also runs on the same folds with each predictor left out in turn, to measure [what each adds](#tcga-shap).

# %%
droppable = baseline.predictors if len(baseline.predictors) > 1 else []
reduced = {}
for name in droppable:
    others = [other for other in droppable if other != name]
    reduced[f"without {name}"] = su.Cox(encoder=su.Encoder(columns=others), imputations=5)

scores = su.cross_validate(
    models | reduced, baseline, times, folds=folds, repeats=repeats, seed=seed
).only(list(models))

# %%
results["cv"] = ranking = su.discrimination(scores, reference="cox")
su.show(ranking)
su.say(su.in_words(ranking))

# %%
leader = ranking.loc[list(published), "harrell_c"].fillna(0).idxmax()
margins = {name: scores.difference(name, leader, "harrell_c") for name in challengers}
results["challenge"] = {"leader": model_name(leader), **margins}
results["fair"] = {name: scores.difference(name, "cox_levels", "harrell_c") for name in TREES}
results["retuned"] = retuned = {
    name: scores.difference(f"{name}_tuned", "cox_levels", "harrell_c") for name in TREES
}

verbs = {"above": "does better", "below": "does worse", "unclear": "is not clearly different"}
findings = [
    f"{model_name(name)} {su.compared(margin, **verbs)}: {number(margin, 3, null=0)}."
    for name, margin in margins.items()
]
su.say(f"The best of the published four is {model_name(leader)}. Against it:")
su.say(*findings, bullets=True)
su.say(
    f"With the same columns on both sides, the retuned forest's C is {su.compared(retuned['rsf'])} Cox's: the difference is {number(retuned['rsf'], 3, null=0)}.",
    f"For retuned boosting it is {number(retuned['gbm'], 3, null=0)}.",
)

# %% [markdown]
# (tcga-subgroups)=
# ### Within each group
#
# A model earns part of its pooled score by telling broad groups apart. Within one, the score tends to be lower, because its patients are more alike.

# %%
column = max(baseline.predictors, key=lambda name: len(su.levels(baseline, name).categories))
if named and column == "cancer_type":
    su.say(
        "No oncologist needs to be told which cancers are deadlier. What matters is how a model ranks patients who have the same one."
    )
else:
    su.say(f"Here a model has to rank patients within each group of {su.spoken(cohort, column)}.")
results["cv"] = by_subgroup = su.subgroup_scores(scores, ranking.best, [column])
su.show(by_subgroup)
su.say(su.in_words(by_subgroup))

# %%
parts = [scores.within(mask) for mask in groups.subgroup_masks(baseline, [column]).values()]
events = pd.Series([part.cohort.events for part in parts], dtype=float)
inside = pd.DataFrame(
    {name: [part.estimate(name, "harrell_c").value for part in parts] for name in models}
)
within = inside.mul(events, axis=0).sum() / inside.notna().mul(events, axis=0).sum()
results["within"] = {"column": cohort.label(column), "mean": within}

# %%
table = pd.DataFrame({"Pooled": ranking["harrell_c"], "Within groups": within})
su.show(
    table.rename(model_name).rename_axis("Model"),
    caption=f"Harrell's C over everyone, and its mean within {su.spoken(cohort, column)}, weighted by events.",
)
su.say(
    f"{model_name(ranking.best)} scores {number(table.loc[ranking.best, 'Pooled'], 3)} pooled,",
    f"and {number(within[ranking.best], 3)} within groups.",
)

# %% [markdown]
# (tcga-calibration)=
# ### Are the predicted risks right?
#
# A model can rank well and still misjudge the risk. The {term}`Brier score` measures the error of each risk, and {term}`calibration`
# asks whether those who were given one chance in five had the event one time in five.

# %%
results["cv"] = calibration = su.calibration(scores)
su.show(calibration)
su.say(su.in_words(calibration))

# %% [markdown]
# (tcga-benefit)=
# ### Would it help a decision?
#
# {term}`Net benefit <net benefit>` asks whether acting on a model would do more good than acting on everyone or on no one.
# The right threshold is a clinical choice. We test one near the overall risk, where a model has the most room to help.

# %%
results["cv"] = benefit = su.net_benefit(scores)
su.show(benefit)
su.say(su.in_words(benefit))

# %% [markdown]
# ### Are the hazards proportional?
#
# Every model here but the forest assumes {term}`proportional hazards`. We test that on Cox with indicators.

# %%
cox = su.Cox(random_state=seed).fit(baseline.X, baseline.y, baseline.groups)
results["cox"] = su.hazard_ratios(cox, baseline)
results["cox"] = drift = su.proportional_hazards(cox, baseline)
su.show(drift)
su.say(su.in_words(drift))

# %% [markdown]
# (tcga-shap)=
# ### What drives the predictions, and when
#
# {term}`Shapley values <Shapley value>` share out a predicted risk among the predictors. One value covers all the levels of a category.
# We work them out for the risk by several times, up to the last horizon.

# %%
earlier = np.geomspace(times[-1] / 12, times[-1], 6)[:-1]
moments = np.unique([*(float(f"{moment:.2g}") for moment in earlier), times[-1]])
explained = ranking.loc[scores.with_risks, "harrell_c"].fillna(0).idxmax()
chosen = {name: models[name] for name in (explained, "rsf") if name in scores.with_risks}

attributions = {
    name: su.shapley(
        lambda X, model=model: model.predict_incidence(X, moments),
        baseline,
        rows=40 if quick else 200,
        background=30,
        seed=seed,
    )
    for name, model in su.fit_all(chosen, baseline, seed).items()
}

# %%
results["shap"] = shapley = attributions[explained]
results["shap"] = {"model": model_name(explained), "is_best": explained == ranking.best}
by_horizon = wording.by_horizon(times[-1], cohort.time_unit)
among = "" if explained == ranking.best else " that gives absolute risks"
su.say(f"We explain {model_name(explained)}, the best model{among}.", su.in_words(shapley))
su.show(shapley, caption=f"Shapley contributions to the risk{by_horizon}.")

# %% [markdown]
# A predictor's share of the contributions can change with time. Under proportional hazards it can move only because risk levels off; a forest's shares are free to move.

# %%
leading, shares = shapley.importance().index[:6], {}
for name, attribution in attributions.items():
    sizes = pd.DataFrame(map(attribution.importance, range(len(moments))), moments)
    shares[name] = sizes.div(sizes.sum(axis=1), axis=0)[leading].rename(columns=cohort.label)
first, last = shares[explained].iloc[[0, -1], 0]
results["shap.share"] = {"first": first, "last": last, "from": moments[0]}

# %%
axis_labels = curves.time_label(cohort), "Share of all contributions (%)"
panels = [plots.lines(100 * shares[name], *axis_labels, model_name(name), "o") for name in shares]
for axes in panels:
    axes.set_ylim(0, None)
su.show(
    *panels,
    caption="Each predictor's share of the Shapley contributions to the risk by each time.",
    alt="Lines of each predictor's share against time.",
)
su.say(
    f"The share of {su.spoken(cohort, leading[0])} is {percent(first)} for the risk{wording.by_horizon(moments[0], cohort.time_unit)},",
    f"and {percent(last)} for the risk{by_horizon}.",
)

# %%
results["dropped"] = losses = {
    name: scores.difference("cox_levels", f"without {name}", "harrell_c") for name in droppable
}
if losses:
    su.show(
        pd.Series(losses).rename(cohort.label).rename_axis("Predictor dropped").to_frame("C lost"),
        caption="What Cox with indicators loses without each predictor, cross-validated, with 95% intervals.",
    )

# %% [markdown]
# (tcga-gaps)=
# ## Our choices
#
# The paper leaves these open.
#
# - **The split** is unstratified, with `train_fraction` of the rows in training.
# - **The search.** Optuna's tree-structured Parzen estimator. The ranges for the number of trees are ours: 5 to 50 for the forest, 10 to 200 for boosting, and 10 to 500 componentwise rounds.
# - **Boosting.** scikit-survival's algorithms and defaults: a learning rate of 0.1 and trees of depth 3. The paper describes componentwise boosting with stability selection, but tunes only the rounds, so we use the plain kind.
# - **Trees.** Each number is cut between at most 128 bins, and the forest chooses its splits on at most 64 bins of time.
# - **Encoding.** A category with two levels gets one indicator, and in the paper's four models gaps take the training median or commonest level. Our own models fill them from the other predictors.
# - **The mean AUC** is taken at 19 quantiles of the event times, weighted by events.

# %% [markdown] tags=["paper-cohort"]
# ### How the printed figures are graded
#
# The cohort follows the rules under Data, and the six stage groups are our reading. Where a verdict says "otherwise", the figure includes melanoma.
# A figure that depends on the split takes its value from our split, and its range from the audit's refits.
# The lowest and highest C in tuning are those of each search's trials: the forest's and boosting's together, and each apart.
# The mean AUC is also graded on an even grid from the first event, and unweighted.
# Componentwise boosting's C counts as level once it stays within half a hundredth of its last value.


# %% tags=["paper-cohort"]
def curve_figures(patients: su.Cohort) -> dict[str, float]:
    found = {f"floor.stage_{n}": surviving(patients, "stage", "I" * n) for n in (1, 2, 3)}
    found["day_2000.stage_4"] = surviving(patients, "stage", "IV", 2000)
    endpoints = {"": patients} if approximated else {"": patients, ".pfi": progression(patients)}
    for suffix, each in endpoints.items():
        found[f"floor.tumor_free{suffix}"] = surviving(each, "tumor_status", "Tumour free")
        found[f"floor.with_tumor{suffix}"] = surviving(each, "tumor_status", "With tumour")
        found[f"day_2000.with_tumor{suffix}"] = surviving(each, "tumor_status", "With tumour", 2000)
    return found


with_melanoma = su.load_cohort(data, tcga_datasets(), extra=second_endpoint)
results["km"] = figures = curve_figures(cohort)
for name, otherwise in curve_figures(with_melanoma).items():
    if f"km.{name}" in results.claims:
        results.claim(f"km.{name}", figures[name], without=otherwise)


# %% tags=["paper-cohort"]
def ranking_figures(y: np.ndarray, risks: dict[str, np.ndarray]) -> dict[str, list]:
    """Each figure under each way of reading the paper, with our own way first."""
    found = {f"c_index.{name}": [su.harrell_c(y, risk)] for name, risk in risks.items()}
    even = np.linspace(y["time"][y["event"]].min(), np.quantile(y["time"], 0.9), 20)
    grids = event_quantiles(y), even
    for name, key in {"rsf": "trees", "gbm": "trees", "cox": "cox"}.items():
        aucs = [metrics.auc_over_time(y, risks[name], grid) for grid in grids]
        means = [auc.mean for auc in aucs] + [np.nanmean(auc.by_time) for auc in aucs]
        found.setdefault(f"auc.mean.{key}", []).extend(means)
        if name == "cox":
            found["auc.lowest.cox"] = [np.nanmin(auc.by_time) for auc in aucs]
            reached = [np.argmax(auc.by_time >= auc.mean) for auc in aucs]
            found["auc.reaches_mean.cox"] = [grids[0][reached[0]], grids[1][reached[1]]]
    return found


# %% tags=["paper-cohort"]
def level_from(model: su.ComponentwiseBoosting, test: su.Cohort) -> int:
    """The round from which the test C stays level, looking at every twentieth."""
    terms, backwards = model.encoder_.transform(test.X), model.learner_.path.iloc[::-20]
    c = np.array([su.harrell_c(test.y, (terms * row).sum(axis=1)) for row in backwards.to_numpy()])
    return backwards.index[np.cumprod(np.abs(c - c[0]) < 0.005).sum() - 1]


# %% tags=["paper-cohort"]
def group_figures(X: pd.DataFrame, risks: dict[str, np.ndarray]) -> dict[str, list]:
    """The cuts, and who is in the forest's lowest group and in boosting's highest."""
    found = {}
    for name in TREES:
        score = scaled(risks[name])
        first, middle, *third = np.percentile(score, [25, 50, 75, 70])
        found |= {f"cut.{name}.1": [first], f"cut.{name}.2": [middle], f"cut.{name}.3": third}
        members = [X[score <= first]] if name == "rsf" else [X[score > cut] for cut in third]
        found[f"group.{name}.men"] = [(each["sex"] == "Male").sum() for each in members]
        found[f"group.{name}.age"] = [each["age"].mean() for each in members]
    return found


# %% tags=["paper-cohort"]
def split_figures(patients: su.Cohort, run: Refit) -> dict[str, list]:
    test = patients.take(run.rows.test)
    test_risks = {name: risk[run.rows.test] for name, risk in run.risks.items()}
    level = {"tuning.cwgb.level": [level_from(run.componentwise, test)]}
    return ranking_figures(test.y, test_risks) | level | group_figures(patients.X, run.risks)


our_rows = random_split(cohort.n, train_fraction, seed, cohort.groups)
figures = split_figures(cohort, Refit(our_rows, risks, fitted["cwgb"]))
repeated = parallel_map(lambda run: split_figures(cohort, run), refits)
otherwise = split_figures(with_melanoma, refit(with_melanoma, seed))
for name, values in figures.items():
    readings = np.transpose([each[name] for each in repeated])
    results.claim(name, values[0], *readings, without=otherwise[name][0], bounds=(0, np.inf))

# %% tags=["paper-cohort"]
other_searches = parallel_map(lambda name: search(name, with_melanoma, seed), ranges)
other_search = dict(zip(ranges, other_searches, strict=True))
for (name, setting), values in winners.items():
    otherwise, bounds = best_settings(other_search[name])[setting], ranges[name][setting]
    results.claim(f"tuning.{name}.{setting}", values[0], values, without=otherwise, bounds=bounds)

# %% tags=["paper-cohort"]
for end, extreme in {"low": np.min, "high": np.max}.items():
    apart = [[extreme(each[name]["c"]) for each in every_search] for name in TREES]
    together = extreme(apart, axis=0)
    otherwise = extreme([other_search[name]["c"] for name in TREES])
    results.claim(f"tuning.c.{end}", together[0], together, *apart, without=otherwise)

# %% tags=["paper-data"]
results.claim("counts.patients", len(source))
results.claim("counts.types", source["cancer_type"].nunique())
results.claim("counts.cleaned", cohort.n, without=staged.sum())

# %% tags=["paper-data"]
gains = [on_test[name] - on_test[linear] for name in TREES for linear in ("cox", "cwgb")]
results.conclude("trees_beat_cox", *map(over_splits, gains))
at_diagnosis = [scores.difference(name, "cox", "harrell_c") for name in TREES]
results.conclude("trees_beat_cox_at_diagnosis", *at_diagnosis)
results.conclude("trees_beat_fair_cox", *retuned.values())
results.conclude("groups_differ_at_diagnosis", *(step for each in ratios.values() for step in each))

# %% [markdown] tags=["summary"]
# (tcga-verdict)=
# ## Verdict

# %% tags=["summary", "paper-data"]
su.say(
    f"The paper reports a test C-index of {results.as_printed('c_index.rsf')} for the forest and {results.as_printed('c_index.gbm')} for boosting,",
    f"against {results.as_printed('c_index.cox')} for Cox.",
)

# %% tags=["summary"]
su.say(
    f"At the published settings, over {splits:,} splits, the forest's C-index averages {number(test_mean['rsf'])} on test rows",
    f"and never passes {number(highest['rsf'])}; on its own training rows it averages {number(training_mean['rsf'])}.",
    f"Boosting averages {number(test_mean['gbm'])} on test rows, and Cox {number(test_mean['cox'])}.",
)

# %% tags=["summary"]
opening = "Under cross-validation,"
if late:
    verb, pronoun = ("is", "it") if len(late) == 1 else ("are", "them")
    caveat = " (and the status is only approximated here, so they are an illustration)"
    opening = (
        f"Those scores use {su.spoken(cohort, late_labels)}, which {verb} not known when follow-up starts"
        f"{caveat if approximated else ''}. Without {pronoun},"
    )
validated = ranking.estimates("harrell_c")
su.say(
    f"{opening} the forest scores {number(validated['rsf'], 3)} as published, and {number(validated['rsf_tuned'], 3)}",
    "when it is retuned, with an indicator for each level.",
    f"The second is {su.compared(retuned['rsf'])} Cox on the same columns, at {number(validated['cox_levels'], 3)}.",
)

# %%
results.publish()
