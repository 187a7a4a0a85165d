# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # {% if own_data %}Four tuned models, four risk groups: your cohort{% else %}TCGA: four tuned models, four risk groups{% endif %}
#
# {% include "opening.md" %}
#
# (tcga-verdict)=
# ## Verdict
#
# {% from "parts.md" import compared, printed %}
# {% if own_data %}
# The method compares Cox regression with a survival forest and two kinds of boosting, and cuts the trees' scores into four risk groups.
# {% else %}
# {cite:t}`yin2024` compare Cox regression with a survival forest and two kinds of boosting across the cancers of The Cancer Genome Atlas. They report a test {term}`C-index` of {{ printed("c_index.rsf") }} for the forest and {{ printed("c_index.gbm") }} for boosting, against {{ printed("c_index.cox") }} for Cox.
# {% endif %}
#
# At the published settings, over {{ v("audit.splits") }} splits, the forest averages {{ num("audit.test.rsf") }} on test rows and never passes {{ num("audit.highest.rsf") }}; on its own training rows it averages {{ num("audit.train.rsf") }}.
# Boosting averages {{ num("audit.test.gbm") }} on test rows, and Cox {{ num("audit.test.cox") }}.
#
# {% if v("late") %}
# Those scores use {{ listed("late") }}, which is not known when follow-up starts{% if v("approximated") %} (and is only approximated here, so they are an illustration){% endif %}. Without it,
# {% else %}
# Under cross-validation,
# {% endif %}
# the forest scores {{ ci("cv.rsf.harrell_c") }}. That is {{ compared("fair.rsf") }} Cox with an indicator for each level, at {{ ci("cv.cox_levels.harrell_c") }}.
#
# {% include "verdict.md" %}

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

import numpy as np
import pandas as pd
from optuna.distributions import IntDistribution
from sksurv.ensemble import RandomSurvivalForest

from survutil.data.cohort import Cohort
from survutil.data.load import load_cohort
from survutil.data.outcome import outcome, single_cause
from survutil.datasets.tcga import tcga_datasets, tcga_table
from survutil.errors import InputError
from survutil.evaluation.explain import Attribution, sample_rows, shapley
from survutil.evaluation.groups import levels, log_rank, risk_groups, subgroup_masks
from survutil.evaluation.horizons import choose_horizons
from survutil.evaluation.incidence import cumulative_incidence
from survutil.evaluation.intervals import Estimate, around, over_folds, prediction_range
from survutil.evaluation.metrics import auc_over_time
from survutil.evaluation.resampling import cross_validate, require_events, reseeded
from survutil.models.boosting import ComponentwiseBoosting, TreeBoosting
from survutil.models.concordance import harrell_c, harrell_se
from survutil.models.cox import Cox
from survutil.models.encoding import Encoder
from survutil.models.forest import ForestModel
from survutil.models.hazard import HazardModel
from survutil.models.search import Tuned
from survutil.models.splits import at_most, random_split
from survutil.parallel import parallel_map, seeds
from survutil.report import plots
from survutil.report.attribution import show_attribution
from survutil.report.checklist import record_sample_size, record_timing
from survutil.report.cox_summary import CoxSummary, show_chi_squares
from survutil.report.curves import survival_curves, time_label
from survutil.report.describe import show_baseline, show_flow
from survutil.report.display import hidden_counts, show, table
from survutil.report.performance import Performance
from survutil.report.results import Results
from survutil.report.style import colour, model_name, panel

results = Results("tcga", globals())
named = data in ("auto", "cdr", "packaged")
if not named and (cancer_types or endpoint != "OS"):
    raise InputError(
        "`endpoint` and `cancer_types` apply to the named sources. For a file, give `time` and `event`."
    )
columns = {"time": time, "event": event, "event_value": event_value, "predictors": predictors}
second = ["PFI", "PFI.time"] if named and endpoint == "OS" and not time and not event else []
cohort = load_cohort(
    data, tcga_datasets(endpoint, cancer_types, leave_out), **columns, reading=reading, extra=second
)
require_events(cohort, 20)
results.use(cohort)

late = cohort.find("after_baseline", after_baseline or [])
late += [name for name in ["tumor_status"] if named and name in cohort.X and name not in late]
if not set(cohort.predictors) - set(late):
    raise InputError("At least one predictor must be known when follow-up starts.")
baseline = cohort.select([name for name in cohort.predictors if name not in late])
record_timing(results, baseline, known_at_baseline)
times = choose_horizons(horizons, cohort.time_unit, cohort.y)

approximated = cohort.source.kind == "stand-in" and "tumor_status" in cohort.X
paper_cohort = bool(second) and not any(columns.values()) and not cancer_types and not reading
results["late"], results["approximated"] = [cohort.label(name) for name in late], approximated
results["paper_cohort"] = paper_cohort
searches = searches or (20 if paper_cohort and cohort.source.kind == "paper" else 1)
if quick:
    trials, splits, folds, repeats, searches = min(trials, 4), min(splits, 3), 3, 1, 1

# %% [markdown]
# (tcga-data)=
# ## Data
#
# {% if not own_data %}
# {% if data[0].kind == "paper" %}
# The patients come from the TCGA Clinical Data Resource {cite:p}`liu2018`.
# {% else %}
# This run uses the copy of the TCGA Clinical Data Resource {cite:p}`liu2018` that ships in a Python package. `survutil fetch` brings the full workbook, which the paper's figures need.
# {% endif %}
# The paper does not give its rules for cleaning. We require an age, the endpoint, a stage from I to IV and, where the source has it, a tumour status.
# {% if "SKCM" in parameters.leave_out and not parameters.cancer_types %}
# We also leave out melanoma (SKCM), whose samples are mostly metastases. **We chose that because the curves then match the paper's**, so the verdicts that rest on it say so.
# {% endif %}
# {% endif %}
# {% include "notes.md" %}
# {% if not own_data %}
#
# :::{dropdown} What the codes for cancer types mean
# ACC adrenal cortex, BLCA bladder, BRCA breast, CHOL bile duct, COAD colon, ESCA oesophagus, HNSC head and neck, KICH chromophobe kidney, KIRC clear-cell kidney, KIRP papillary kidney, LIHC liver,
# LUAD lung adenocarcinoma, LUSC squamous lung, MESO mesothelioma, PAAD pancreas, READ rectum, SKCM skin melanoma, STAD stomach, TGCT testis, THCA thyroid, UVM melanoma of the eye.
# :::
# {% endif %}

# %%
show_flow(cohort)
show_baseline(cohort)

# %% [markdown]
# ## As published
#
# (tcga-curves)=
# ### Survival by each predictor
#
# The method begins with {term}`Kaplan-Meier` curves{% if v("competing") %}, which we replace by {term}`cumulative incidence` since events compete here{% endif %}.
# A curve fades where fewer than ten patients remain: its far end rests on very few people.


# %%
def progression(cohort: Cohort) -> Cohort:
    known = cohort.take(cohort.extra.notna().all(axis=1))
    return replace(
        known, y=outcome(known.extra["PFI.time"], known.extra["PFI"] == 1), event_name="progression"
    )


tests = {}
for name in [name for name in cohort.predictors if not named or name in cohort.categorical][:8]:
    # Progression by a status that was made from progression would be circular.
    both = second and (name == "sex" or (name == "tumor_status" and not approximated))
    panels = []
    for each in [cohort, progression(cohort)] if both else [cohort]:
        title = cohort.label(name) + f": {each.event_name}" * bool(both)
        panels += survival_curves(each, levels(each, name), title)
        tests[title] = log_rank(each.y, levels(each, name))
    show(
        *panels,
        caption=f"Outcome by {cohort.label(name)}, with 95% bands and the numbers at risk beneath. The horizontal axis counts {cohort.time_unit}.",
        alt=f"Curves of the outcome over time by {cohort.label(name)}.",
    )
results["log_rank"] = tests
show_chi_squares(tests, "Groups", "Log-rank tests of the curves above.")


# %% tags=["paper-data"]
def curve_readings(cohort: Cohort) -> dict[str, float]:
    def survival(each: Cohort, column: str, level: str) -> np.ndarray:
        return 1 - cumulative_incidence(each.y[each.X[column] == level]).at([2000, np.inf]).risk

    found = {
        f"floor.stage_{number}": survival(cohort, "stage", "I" * number)[1] for number in (1, 2, 3)
    }
    found["day_2000.stage_4"] = survival(cohort, "stage", "IV")[0]
    for suffix, each in {"": cohort, ".pfi": progression(cohort)}.items():
        if not (suffix and approximated):
            found[f"floor.tumor_free{suffix}"] = survival(each, "tumor_status", "Tumour free")[1]
            found[f"day_2000.with_tumor{suffix}"] = survival(each, "tumor_status", "With tumour")[0]
    return found


source = tcga_table("cdr" if cohort.source.kind == "paper" else "packaged")
if paper_cohort:
    with_melanoma = load_cohort(data, tcga_datasets(), extra=second)
    results["km"], unconditional = curve_readings(cohort), curve_readings(with_melanoma)
    for name, value in unconditional.items():
        results.claim(f"km.{name}", results[f"km.{name}"], without=value)

    for name, each in {"death": cohort, "progression": progression(cohort)}.items():
        men = Cox().fit((each.X[["sex"]] == "Male").to_numpy(float), each.y)
        results[f"men.{name}"] = np.exp(men.coef_[0])
    within = HazardModel(strata=["cancer_type"]).fit(cohort.X[["cancer_type", "sex"]], cohort.y)
    results["men.within_type"] = np.exp(within.learner_.coef_[0])

    followed = source.dropna(subset=["OS", "OS.time"]).reset_index(drop=True)
    uncleaned = replace(
        cohort,
        X=followed[["stage"]],
        y=outcome(followed["OS.time"], followed["OS"] == 1),
        extra=None,
    )
    results["log_rank.six_stages"] = six = log_rank(uncleaned.y, levels(uncleaned, "stage"))
    show(
        *survival_curves(uncleaned, levels(uncleaned, "stage"), "Stage, before cleaning"),
        caption=f"Everyone with follow-up, by our reading of the paper's stage groups (log-rank χ² {six.statistic:,.0f} on {six.df} degrees of freedom).",
        alt="Survival curves for stages I to IV and for patients with another stage or none.",
    )

# %% [markdown] tags=["paper-data"]
# {% from "parts.md" import printed %}
# {% if v("paper_cohort") %}
# The tumour-free curve ends at {{ num("km.floor.tumor_free") }}, where the paper reads {{ printed("km.floor.tumor_free") }}. With tumour, survival at day 2,000 is {{ num("km.day_2000.with_tumor") }}, where it says {{ printed("km.day_2000.with_tumor") }}.
# It notes that men fare worse, and more so for progression. Their crude hazard ratio is {{ num("men.death") }} for death and {{ num("men.progression") }} for progression.
# Compared within one cancer type, the ratio for death is {{ num("men.within_type") }}.
# {% endif %}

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
def published_models(cohort: Cohort) -> dict:
    numbers, width = (
        [name for name in cohort.predictors if name not in cohort.categorical],
        len(cohort.predictors),
    )
    coded = Encoder(ordinal=True, standardise=numbers)
    trees = TreeBoosting(
        188, min_samples_leaf=9, min_samples_split=11, max_features=min(2, width), max_rows=10_000
    )
    return {
        "cox": HazardModel(encoder=coded),
        "rsf": ForestModel(
            21,
            min_samples_leaf=3,
            min_samples_split=16,
            max_features=1,
            max_rows=10_000,
            encoder=coded,
        ),
        "gbm": HazardModel(trees, coded),
        "cwgb": HazardModel(ComponentwiseBoosting(493), coded),
    }


def divide(cohort: Cohort, draw: int) -> tuple[Cohort, Cohort]:
    rows = random_split(cohort.n, train_fraction, draw, cohort.groups)
    return cohort.take(rows.train), cohort.take(rows.test)


def fit_published(training: Cohort, draw: int) -> dict:
    return {
        name: reseeded(model, draw).fit(training.X, training.y)
        for name, model in published_models(training).items()
    }


def concordances(models: dict, cohort: Cohort) -> dict[str, float]:
    return {name: harrell_c(cohort.y, model.predict(cohort.X)) for name, model in models.items()}


training, test = divide(cohort, seed)
fitted = fit_published(training, seed)
results["split"] = {"train": training.n, "test": test.n}

# %% [markdown]
# (tcga-tuning)=
# ### Bayesian optimisation
#
# Of the patients, {{ count("split.train") }} train and {{ count("split.test") }} test. A Bayesian search proposes each setting in the light of the scores so far.
# Optuna runs {{ v("tuning.trials") }} trials a model over the published ranges, and scores them on a quarter of the training rows. Cox has nothing to tune.

# %%
tree_ranges = {
    "min_samples_leaf": IntDistribution(1, 25),
    "min_samples_split": IntDistribution(2, 25),
    "max_features": IntDistribution(1, min(5, len(cohort.predictors))),
}
ranges = {
    "gbm": {
        f"learner__{name}": each
        for name, each in (tree_ranges | {"n_estimators": IntDistribution(10, 200)}).items()
    },
    "rsf": tree_ranges | {"n_estimators": IntDistribution(5, 50)},
    "cwgb": {"learner__n_estimators": IntDistribution(10, 500)},
}


def search(task: tuple[str, int], patients: Cohort = cohort) -> tuple[dict, Tuned | None]:
    name, draw = task
    part = divide(patients, draw)[0]
    tuned = reseeded(Tuned(published_models(part)[name], ranges[name], trials), draw).fit(
        part.X, part.y
    )
    winner = {key.removeprefix("learner__"): value for key, value in tuned.settings_.items()}
    return winner, tuned if draw == seed else None


tasks = [(name, draw) for draw in [seed, *seeds(seed, "searches", searches - 1)] for name in ranges]
searched = parallel_map(search, tasks)
tuned = {name: model for name, (_, model) in zip(ranges, searched, strict=False)}

# %%
words = {
    "min_samples_leaf": "Smallest leaf",
    "min_samples_split": "Smallest node to split",
    "max_features": "Features tried",
    "n_estimators": "Trees or rounds",
}
results["tuning.trials"], results["tuning.searches"] = trials, searches
for name, model in tuned.items():
    tried, panels = model.trials_.rename(columns=lambda key: key.removeprefix("learner__")), []
    best = tried.loc[tried["c"].idxmax()]
    results[f"tuning.{name}"] = {**best, "median_c": tried["c"].median()}
    for setting in tried.columns.drop("c"):
        panels.append(panel(words[setting], "Validation C", size=(3.5, 2.1)))
        panels[-1].plot(tried[setting], tried["c"], "o", c=colour(name), ms=4, alpha=0.6)
        panels[-1].plot(best[setting], best["c"], "*", c="k", ms=11)
        panels[-1].xaxis.get_major_locator().set_params(integer=True)
    show(
        *panels,
        caption=f"{model_name(name)}: C against each setting, one dot a trial. The star is the best.",
        alt=f"Search trials for {model_name(name)}.",
    )

# %% [markdown]
# The best trial beats the median one by {{ (v("tuning.rsf.c") - v("tuning.rsf.median_c")) | num(3) }} for the forest and {{ (v("tuning.gbm.c") - v("tuning.gbm.median_c")) | num(3) }} for boosting.
# For scale, the standard error of C on the test rows is {{ num("test_se", 3) }}.
# {% if (claims | selectattr("id", "eq", "tuning.rsf.max_features") | first).verdict != "untested" %}
# To grade the paper's best settings, we repeat the whole search on {{ v("tuning.searches") }} splits.
# For {{ v("tuning.anywhere") }} of the {{ v("tuning.settings") }} settings, the winners vary so much that any value in the searched range would be called consistent, so that verdict says nothing.
# {% elif not own_data %}
# Grading the paper's best settings takes its cohort at the default split, and at least 20 `searches`.
# {% endif %}
#
# (tcga-test)=
# ### Test C-index and time-dependent AUC

# %%
results["c_index"], results["tuned.c_index"] = concordances(fitted, test), concordances(tuned, test)
results["test_se"] = harrell_se(test.y, fitted["gbm"].predict(test.X))


def with_interval(risk: np.ndarray) -> Estimate:
    return around(harrell_c(test.y, risk), harrell_se(test.y, risk))


scores = {
    model_name(name): (
        with_interval(model.predict(test.X)),
        with_interval(tuned[name].predict(test.X)) if name in tuned else "–",
    )
    for name, model in fitted.items()
}
table(
    pd.DataFrame.from_dict(
        scores, "index", columns=["Published settings", "Our search's settings"]
    ).rename_axis("Model"),
    "Harrell's C on the test rows, with 95% intervals.",
)


def auc_times(y: np.ndarray) -> dict[str, np.ndarray]:
    event_times = y["time"][y["event"]]
    by_events = np.quantile(event_times, np.linspace(0.05, 0.95, 19))
    return {
        "events": by_events,
        "even": np.linspace(event_times.min(), np.quantile(y["time"], 0.9), 20),
    }


grid = auc_times(test.y)["events"]
curves = {
    name: auc_over_time(test.y, model.predict(test.X), grid) for name, model in fitted.items()
}
results["auc.mean"] = {name: curve.mean for name, curve in curves.items()}
shown = np.linspace(grid[0], grid[-1], 19) if cohort.min_cell else grid
series = {
    name: pd.Series(np.interp(shown, grid, curve.by_time), shown) for name, curve in curves.items()
}
show(
    plots.lines(series, time_label(cohort), "AUC", width=4.5),
    caption="The AUC through time on the test rows, at the published settings. Cox and componentwise boosting may overlap.",
    alt="Four lines of AUC against time.",
)

# %% [markdown]
# At the published settings the test C is {{ num("c_index.rsf", 3) }} for the forest, {{ num("c_index.gbm", 3) }} for boosting, {{ num("c_index.cox", 3) }} for Cox and {{ num("c_index.cwgb", 3) }} for componentwise boosting.
# The mean {term}`AUC` is {{ num("auc.mean.rsf") }}, {{ num("auc.mean.gbm") }}, {{ num("auc.mean.cox") }} and {{ num("auc.mean.cwgb") }}.
#
# (tcga-groups)=
# ### Four risk groups
#
# Every patient, training rows included, gets a score scaled from 0 to 100, and the scores are cut at their quartiles.

# %%
GROUPS = ["Low", "Medium-low", "Medium-high", "High"]


def scaled_scores(risk: np.ndarray) -> np.ndarray:
    return 100 * (risk - risk.min()) / (np.ptp(risk) or 1)


def neighbour_tests(y: np.ndarray, groups: pd.Categorical) -> dict:
    return {
        f"{low} vs {high}": log_rank(y, groups.set_categories([low, high]))
        for low, high in pairwise(GROUPS)
    }


grouped, sizes, tests = {}, {}, {}
for name in ("rsf", "gbm"):
    score = scaled_scores(fitted[name].predict(cohort.X))
    cuts = np.percentile(score, [25, 50, 75])
    grouped[name] = risk_groups(score, cuts, GROUPS)
    sizes[f"{model_name(name)}: scores"] = [
        f"{low:.1f} to {high:.1f}" for low, high in pairwise([0, *cuts, 100])
    ]
    sizes[f"{model_name(name)}: patients"] = hidden_counts(
        list(grouped[name].value_counts()), cohort.min_cell
    )
    tests |= {
        f"{model_name(name)}: {pair}": each
        for pair, each in neighbour_tests(cohort.y, grouped[name]).items()
    }
    results[f"cuts.{name}"] = cuts
results["groups.significant"] = sum(each.p < 0.05 for each in tests.values())

table(pd.DataFrame(sizes, GROUPS).rename_axis("Risk group"), "The risk groups' scores and sizes.")
show(
    *(
        axes
        for name, groups in grouped.items()
        for axes in survival_curves(cohort, groups, model_name(name))
    ),
    caption="The four risk groups among all patients, with 95% bands.",
    alt="Four curves, one for each risk group.",
)
show_chi_squares(tests, "Neighbours", "Log-rank tests between neighbouring groups.")

# %%
compact = cohort.select(
    [
        name
        for name in cohort.predictors
        if name not in cohort.categorical or cohort.X[name].nunique() <= 8
    ]
    or cohort.predictors
)
for name, groups in grouped.items():
    show_baseline(
        compact,
        {group: compact.take(groups == group) for group in GROUPS},
        f"{model_name(name)}: who is in each risk group.",
    )

# %% [markdown]
# Of the six neighbouring pairs, {{ v("groups.significant") }} differ at the 5% level. But most of these patients trained the models, so the tests are too kind. The [audit](#tcga-held-out-groups) repeats them fairly.
#
# ## Audit
#
# (tcga-splits)=
# ### The C-indices over many splits
#
# We refit all four models at the published settings on {{ v("audit.splits") }} splits, and score each on its test rows and on its own training rows.


# %%
def paper_readings(models: dict, cohort: Cohort, held: Cohort) -> dict[str, list]:
    """Each printed figure that depends on the split, under each way of reading the paper."""
    found = {f"c_index.{name}": [value] for name, value in concordances(models, held).items()}
    found["tuning.c.low"] = found["tuning.c.high"] = found["c_index.rsf"] + found["c_index.gbm"]
    for name in ("cox", "rsf", "gbm"):
        curves = [
            auc_over_time(held.y, models[name].predict(held.X), grid)
            for grid in auc_times(held.y).values()
        ]
        found[f"auc.mean.{name}"] = [each.mean for each in curves] + [
            np.nanmean(each.by_time) for each in curves
        ]
        found |= (
            {"auc.lowest.cox": [np.nanmin(each.by_time) for each in curves]}
            if name == "cox"
            else {}
        )
    Z, path = models["cwgb"].encoder_.transform(held.X), models["cwgb"].learner_.path_
    by_round = np.array([harrell_c(held.y, (Z * coef).sum(axis=1)) for coef in path[::-1][::20]])
    found["tuning.cwgb.level"] = [
        len(path) - 20 * (np.cumprod(np.abs(by_round - by_round[0]) < 0.005).sum() - 1)
    ]
    for name in ("rsf", "gbm"):
        score = scaled_scores(models[name].predict(cohort.X))
        first, middle, *third = np.percentile(score, [25, 50, 75, 70])
        found |= {f"cut.{name}.1": [first], f"cut.{name}.2": [middle], f"cut.{name}.3": third}
        members = (
            [cohort.X[score <= first]]
            if name == "rsf"
            else [cohort.X[score > cut] for cut in third]
        )
        found[f"group.{name}.men"] = [(each["sex"] == "Male").sum() for each in members]
        found[f"group.{name}.age"] = [each["age"].mean() for each in members]
    return found


def analyse_split(task: tuple[int, int]) -> tuple[dict, dict]:
    number, draw = task
    part, held = divide(cohort, draw)
    models = fit_published(part, draw)
    found = {"train": concordances(models, part), "test": concordances(models, held)}
    found["test"] |= concordances({"cox_levels": HazardModel().fit(part.X, part.y)}, held)
    if late and number < 10:
        early = {
            **fit_published(part.select(baseline.predictors), draw),
            "late": HazardModel().fit(part.X[late], part.y),
        }
        found["early"] = concordances(early, held)
    return found, paper_readings(models, cohort, held) if paper_cohort else {}


outcomes, readings = zip(
    *parallel_map(analyse_split, enumerate(seeds(seed, "splits", splits))), strict=True
)
audit, overlap = pd.json_normalize(outcomes), (1 - train_fraction) / train_fraction

# %%
panels = []
for name in fitted:
    on_test, on_training = audit[f"test.{name}"], audit[f"train.{name}"]
    results["audit"] = {
        "splits": splits,
        f"test.{name}": on_test.mean(),
        f"train.{name}": on_training.mean(),
        f"highest.{name}": on_test.max(),
    }
    marks = {"The paper": results.printed(f"c_index.{name}")} if paper_cohort else {}
    panels.append(
        plots.histogram(
            {"Training rows": on_training, "Test rows": on_test},
            marks,
            "Harrell's C",
            model_name(name),
        )
    )
limits = [limit for axes in panels for limit in axes.get_xlim()]
for axes in panels:
    axes.set_xlim(min(limits), max(limits))
show(
    *panels,
    caption=f"Harrell's C over {splits} splits.",
    alt="Histograms of C on training and on test rows.",
)

# The book's forests bin time. This is the same forest on the exact times.
sample = training.take(at_most(training.n, 5000, seed))
binned = reseeded(published_models(sample)["rsf"], seed).fit(sample.X, sample.y)
exact = RandomSurvivalForest(
    21,
    min_samples_leaf=3,
    min_samples_split=16,
    max_features=1,
    low_memory=True,
    random_state=seed,
    n_jobs=1,
)
exact.fit(binned.encoder_.transform(sample.X), single_cause(sample.y))
results["audit.binning"] = harrell_c(
    test.y, exact.predict(binned.encoder_.transform(test.X))
) - harrell_c(test.y, binned.predict(test.X))

# %% [markdown]
# {% from "parts.md" import printed %}
# The forest's test C never exceeds {{ num("audit.highest.rsf", 3) }}, and boosting's never exceeds {{ num("audit.highest.gbm", 3) }}. On their own training rows they average {{ num("audit.train.rsf", 3) }} and {{ num("audit.train.gbm", 3) }}.
# {% if v("paper_cohort") %}
# The paper prints {{ printed("c_index.rsf") }} and {{ printed("c_index.gbm") }}.
# {% for model, words in {"rsf": "the forest", "gbm": "boosting"}.items() %}
# {% set target = (claims | selectattr("id", "eq", "c_index." ~ model) | first).printed %}
# {% if target - 0.005 > v("audit.highest." ~ model) %}
# For {{ words }}, that is {{ (target - v("audit.test." ~ model)) | num(3) }} above our mean on test rows, and {{ (target - v("audit.train." ~ model)) | abs | num(3) }} from our mean on training rows.
# {% endif %}
# {% endfor %}
# Scoring training rows would raise a figure in this way, but we cannot know what was done.
# {% endif %}
# Our forests bin times and many-valued numbers, for speed. On the exact data the forest's test C changes by {{ num("audit.binning", 3) }}.

# %% tags=["paper-data"]
if paper_cohort:
    other_training, other_test = divide(with_melanoma, seed)
    unconditional = paper_readings(fit_published(other_training, seed), with_melanoma, other_test)
    for name, ours in paper_readings(fitted, cohort, test).items():
        results.claim(
            name,
            ours[0],
            *np.transpose([each[name] for each in readings]),
            without=unconditional[name][0],
        )
    anywhere = []
    other_searches = parallel_map(lambda name: search((name, seed), with_melanoma)[0], ranges)
    for (name, space), other in zip(ranges.items(), other_searches, strict=True):
        limits = {
            key.removeprefix("learner__"): (each.low, each.high) for key, each in space.items()
        }
        winners = pd.DataFrame(
            [
                winner
                for (model, _), (winner, _) in zip(tasks, searched, strict=True)
                if model == name
            ]
        )
        for setting, values in winners.items():
            results.claim(
                f"tuning.{name}.{setting}",
                values[0],
                values,
                without=other[setting],
                bounds=limits[setting],
            )
            if searches >= 20:
                (low, high), (first, last) = prediction_range(values.to_numpy()), limits[setting]
                anywhere.append(low - 0.5 <= first and last <= high + 0.5)
    results["tuning.anywhere"], results["tuning.settings"] = sum(anywhere), len(anywhere)

# %% [markdown]
# (tcga-leak)=
# ### What is known only after follow-up

# %%
early_fits = fit_published(training.select(baseline.predictors), seed) if late else fitted
results["baseline_only.c_index"] = concordances(early_fits, test)
if late:
    gains = {
        name: over_folds((audit[f"test.{name}"] - audit[f"early.{name}"]).to_numpy(), overlap)
        for name in fitted
    }
    results["leak"] = {
        "gain": gains,
        "alone": audit["early.late"].mean(),
        "splits": audit["early.late"].count(),
    }
    paired = audit.dropna(subset="early.late")
    rows = {
        model_name(name): (paired[f"test.{name}"].mean(), paired[f"early.{name}"].mean(), gain)
        for name, gain in gains.items()
    }
    frame = pd.DataFrame.from_dict(
        rows, "index", columns=["With", "Without", "Gain (95% interval)"]
    ).rename_axis("Model")
    table(
        frame,
        f"Mean test C with and without {', '.join(results['late'])}, over the first {len(paired)} splits.",
    )

# %% [markdown]
# {% if v("late") %}
# {% if not own_data %}
# Tumour status is recorded at the last contact. For many patients it says, in effect, that they died with their cancer, so no doctor could know it at diagnosis.
# {% if v("approximated") %}Here it is approximated from the progression flag, so this section is an illustration.{% endif %}
# {% endif %}
# On its own, {{ listed("late") }} scores a C of {{ num("leak.alone") }}. It adds {{ ci("leak.gain.rsf") }} to the forest and {{ ci("leak.gain.cox") }} to Cox.
# That gain is {term}`leakage`: no split can remove it, and it would vanish in use.
# {% else %}
# No predictor in this run is marked as recorded after follow-up starts. If one was, name it in `after_baseline`, and this section will measure what it adds.
# {% endif %}
#
# ### Numbering the categories

# %%
results["coding"] = {
    "cost": over_folds((audit["test.cox_levels"] - audit["test.cox"]).to_numpy(), overlap),
    "levels": audit["test.cox_levels"].mean(),
}
results["coding.columns"] = [
    cohort.label(name) for name in cohort.categorical if cohort.X[name].nunique() > 2
]

# %% [markdown]
# {% if v("coding.columns") %}
# Numbering the levels of {{ listed("coding.columns") }} tells a linear model that risk moves in even steps through them{% if not own_data and "Cancer type" in v("coding.columns") %}, and cancer types are numbered alphabetically{% endif %}. Trees can cut such a code apart; Cox cannot.
# With an indicator for each level, Cox's mean test C goes from {{ num("audit.test.cox", 3) }} to {{ num("coding.levels", 3) }}, a change of {{ ci("coding.cost") }}.
# The forest averages {{ num("audit.test.rsf", 3) }}, and boosting {{ num("audit.test.gbm", 3) }}.
# {% else %}
# No predictor has more than two levels, so numbering them costs Cox nothing here.
# {% endif %}

# %% [markdown] tags=["paper-data"]
# (tcga-counts)=
# ### The counts, and the "quartiles"

# %% tags=["paper-data"]
followed = source[["age", "OS", "OS.time"]].notna().all(axis=1)
with_status = followed & source["tumor_status"].notna()
staged = with_status & source["stage"].isin(["I", "II", "III", "IV"])
rules = {
    "Everyone": source.index >= 0,
    "With age and overall survival": followed,
    "And a tumour status": with_status,
    "And a stage from I to IV": staged,
    "And not melanoma": staged & (source["cancer_type"] != "SKCM"),
}
table(
    pd.DataFrame(
        {"Patients": {rule: f"{mask.sum():,}" for rule, mask in rules.items()}}
    ).rename_axis("Rule"),
    "How many patients each plain rule keeps.",
)

printed_sizes = np.array([results.printed(f"size.rsf.{number}") for number in (1, 2, 3, 4)])
brain = source["cancer_type"].isin(["GBM", "LGG"])
results["counts"] = {
    "total": printed_sizes.sum(),
    "percentiles": 100 * printed_sizes.cumsum()[:3] / printed_sizes.sum(),
}
results["counts"] = {
    "brain": brain.sum(),
    "brain_staged": (brain & staged).sum(),
    "staged": staged.sum(),
}
results.claim("counts.patients", len(source))
results.claim("counts.types", source["cancer_type"].nunique())
results.claim("counts.cleaned", cohort.n, without=staged.sum())

# %% [markdown] tags=["paper-data"]
# {% from "parts.md" import printed %}
# The paper goes from {{ printed("counts.patients") }} patients to {{ printed("counts.cleaned") }}. Its own risk groups add up to {{ count("counts.total") }}, which suggests two swapped digits.
# Since we cannot rebuild its cohort exactly, a count of patients in a group can differ for that reason alone.
#
# Its groups are said to be quartiles, but their sizes put the cuts at percentiles {{ v("counts.percentiles") | map("num", 0) | listed }}. We grade the third cut under both readings.
# Boosting's low-risk group misses a quarter by only a few patients, which tied scores could explain. In its Table 3, the women and men do not add up to their groups.
#
# The paper draws lessons for brain tumours. Of the {{ count("counts.brain") }} such patients in the source, {{ count("counts.brain_staged") }} have the stage that its models use.

# %% [markdown]
# (tcga-held-out-groups)=
# ### Risk groups, judged on other patients
#
# Now the cuts come from the training rows and the curves from the test rows{% if v("late") %}, and the models do without {{ listed("late") }}{% endif %}.

# %%
panels, steps = [], {}
for name in ("rsf", "gbm"):
    model = early_fits[name]
    groups = risk_groups(
        model.predict(test.X), np.percentile(model.predict(training.X), [25, 50, 75]), GROUPS
    )
    panels += survival_curves(test, groups, model_name(name))
    cox = Cox().fit((groups.codes[:, None] > np.arange(3)).astype(float), test.y)
    steps[name] = [
        around(coef, se) if known else around(np.nan, np.nan)
        for coef, se, known in zip(cox.coef_, cox.se_, cox.estimable_, strict=True)
    ]
    results[f"held_out.{name}"] = sum(step.low > 0 for step in steps[name])
show(
    *panels,
    caption="Risk groups cut on the training rows, among the test rows, with 95% bands.",
    alt="Four curves, one for each risk group.",
)
ratios = {model_name(name): [step.exp() for step in each] for name, each in steps.items()}
table(
    pd.DataFrame(ratios, [f"{high} vs {low}" for low, high in pairwise(GROUPS)]).rename_axis(
        "Neighbours"
    ),
    "Hazard ratios between neighbouring groups, with 95% intervals.",
    digits=2,
)

# %% [markdown]
# Of the three steps, {{ v("held_out.rsf") }} clearly raise the hazard for the forest's groups, and {{ v("held_out.gbm") }} for boosting's.
#
# ## Done properly
#
# From here on the predictors are {{ listed("baseline_only.predictors") }}.
#
# (tcga-size)=
# ### Is the sample large enough?
#
# {% from "performance.md" import sample_size, scheme %}
# {{ sample_size() }}
#
# (tcga-discrimination)=
# ### Can the published models be beaten?
#
# The four run at their published settings. Against them stand Cox with an indicator for each level, the same with splines, and boosting on indicators that chooses its number of trees within each fold.
# {{ scheme("cv") }}

# %%
results["baseline_only.predictors"] = [cohort.label(name) for name in baseline.predictors]
record_sample_size(results, baseline, times[-1])
retuned = TreeBoosting(
    400, learning_rate=0.3, min_samples_leaf=20, max_features=0.3, max_rows=10_000, patience=30
)
challengers = {
    "cox_levels": HazardModel(),
    "cox_spline": HazardModel(encoder=Encoder(splines=True)),
    "gbm_tuned": HazardModel(retuned),
}
models = published_models(baseline) | challengers
droppable = baseline.predictors if len(baseline.predictors) > 1 else []
reduced = {
    f"without {name}": HazardModel(
        encoder=Encoder(columns=[other for other in droppable if other != name])
    )
    for name in droppable
}

evaluation = cross_validate(
    models | reduced, baseline, times, folds=folds, repeats=repeats, seed=seed
)
performance = Performance(results, "cv", evaluation, baseline, reference="cox", models=list(models))
performance.show_discrimination()

leader = max(fitted, key=lambda name: evaluation.estimate(name, "harrell_c").value)
margins = {name: evaluation.difference(name, leader, "harrell_c") for name in challengers}
fair = {name: evaluation.difference(name, "cox_levels", "harrell_c") for name in ("rsf", "gbm")}
results["fair"], results["challenge"] = fair, {"leader": model_name(leader), **margins}

# %% [markdown]
# {% from "performance.md" import discrimination %}
# {% from "parts.md" import compared %}
# {{ discrimination("cv") }}
# The best of the published four is {{ v("challenge.leader") }}. Against it:
#
# {% for model in ["cox_levels", "cox_spline", "gbm_tuned"] %}
# - {{ v("cv.names." ~ model) }} {{ compared("challenge." ~ model, "does better", "does worse", "is not clearly different") }}: {{ ci("challenge." ~ model) }}.
# {% endfor %}
#
# (tcga-subgroups)=
# ### Within each group
#
# {% if v("within.column") == "Cancer type" %}
# A model earns much of its pooled score by knowing which cancers are deadlier, which no oncologist needs to be told. What matters is how it ranks patients who have the same one.
# {% else %}
# A model earns part of its pooled score by telling broad groups apart. Here it has to rank patients who share a value of {{ v("within.column") }}.
# {% endif %}

# %%
best = results["cv.best"]
column = max(baseline.predictors, key=lambda name: len(levels(baseline, name).categories))
masks = subgroup_masks(baseline, [column])
performance.show_subgroups(best, masks)

parts = {label: evaluation.within(mask) for label, mask in masks.items()}
weights = pd.Series({label: part.y["event"].sum() for label, part in parts.items()}, dtype=float)
inside = pd.DataFrame(
    {
        name: {label: part.estimate(name, "harrell_c").value for label, part in parts.items()}
        for name in models
    },
    dtype=float,
)
means = inside.mul(weights, axis=0).sum() / inside.notna().mul(weights, axis=0).sum()
results["within"] = {"column": cohort.label(column), "mean": means}
frame = pd.DataFrame(
    {"Pooled": {name: results[f"cv.{name}.harrell_c"] for name in models}, "Within groups": means}
)
table(
    frame.rename(model_name).rename_axis("Model"),
    f"Harrell's C over everyone, and its mean within {cohort.label(column)}, weighted by events.",
)

# %% [markdown]
# {% from "performance.md" import subgroups %}
# {% set best = v("cv.best") %}
# {{ v("cv.names." ~ best) }} scores {{ num("cv." ~ best ~ ".harrell_c", 3) }} pooled, and {{ num("within.mean." ~ best, 3) }} within groups.
# {{ subgroups("cv") }}
#
# (tcga-calibration)=
# ### Are the predicted risks right?

# %%
performance.show_calibration()

# %% [markdown]
# {% from "performance.md" import calibration %}
# {{ calibration("cv") }}
#
# (tcga-benefit)=
# ### Would it help a decision?

# %%
performance.show_net_benefit()

# %% [markdown]
# {% from "performance.md" import net_benefit %}
# {{ net_benefit("cv") }}
#
# ### Are the hazards proportional?
#
# Every model here but the forest assumes {term}`proportional hazards`. We test that on Cox with indicators.

# %%
complete = baseline.complete_cases()
CoxSummary(
    results, "cox", HazardModel().fit(complete.X, complete.y), complete
).show_proportional_hazards()

# %% [markdown]
# {% if v("cox.ph.drifting") %}
# The effects of {{ listed("cox.ph.drifting") }} change with time, so a single hazard ratio is only their average.
# {% else %}
# No predictor's effect clearly changes with time.
# {% endif %}
#
# (tcga-shap)=
# ### What drives the predictions, and when
#
# We explain {{ v("shap.model") }}, {{ "the best model" if v("shap.is_best") else "the best model that gives absolute risks" }}, by {term}`Shapley values <Shapley value>` of its predicted risk. One value covers all the levels of a category.

# %%
explained = max(
    performance.with_risks, key=lambda name: evaluation.estimate(name, "harrell_c").value
)
moments = np.unique(
    [float(f"{moment:.2g}") for moment in np.geomspace(times[-1] / 12, times[-1], 6)[:-1]]
    + [times[-1]]
)
patients, background = (
    sample_rows(baseline.X, 40 if quick else 200, seed),
    sample_rows(baseline.X, 30, seed + 1),
)


def explain(name: str) -> Attribution:
    model = reseeded(models[name], seed).fit(baseline.X, baseline.y)
    return shapley(lambda X: model.predict_incidence(X, moments), patients, background, seed=seed)


attributions = {
    name: explain(name)
    for name in dict.fromkeys([explained, "rsf"])
    if name in performance.with_risks
}
results["shap"] = {"model": model_name(explained), "is_best": explained == best}
show_attribution(
    results,
    "shap",
    attributions[explained],
    cohort,
    f"the risk by {times[-1]:,g} {cohort.time_unit}",
)

# %%
panels, leading = [], attributions[explained].importance().index[:6]
for name, attribution in attributions.items():
    sizes = pd.DataFrame(
        [attribution.importance(position) for position in range(len(moments))], moments
    )
    shares = 100 * sizes.div(sizes.sum(axis=1), axis=0)[leading]
    panels.append(
        plots.lines(
            dict(shares.rename(columns=cohort.label).items()),
            time_label(cohort),
            "Share of all contributions (%)",
            model_name(name),
            "o",
        )
    )
    panels[-1].set_ylim(0, None)
    if name == explained:
        results["shap.share"] = {
            "first": shares.iloc[0, 0] / 100,
            "last": shares.iloc[-1, 0] / 100,
            "from": moments[0],
        }
show(
    *panels,
    caption="Each predictor's share of the Shapley contributions to the risk by each time.",
    alt="Lines of each predictor's share against time.",
)

losses = {
    name: evaluation.difference("cox_levels", f"without {name}", "harrell_c") for name in droppable
}
results["dropped"] = losses
if losses:
    table(
        pd.Series(losses).rename(cohort.label).rename_axis("Predictor dropped").to_frame("C lost"),
        "What Cox with indicators loses without each predictor, cross-validated, with 95% intervals.",
    )

# %% [markdown]
# The largest contributions come from {{ v("shap.ranked")[:3] | listed }}, in that order.
# The leader's share is {{ pct("shap.share.first") }} for the risk by {{ "%g" | format(v("shap.share.from")) }} {{ v("time_unit") }}, and {{ pct("shap.share.last") }} for the risk{{ v("cv.when") }}.
# Under proportional hazards the shares can move only because risk levels off; a forest's are free to move.

# %% tags=["paper-data"]
results.conclude(
    "trees_beat_cox", *(evaluation.difference(name, "cox", "harrell_c") for name in fair)
)
results.conclude("trees_beat_fair_cox", *fair.values())
results.conclude("groups_differ", *steps["rsf"])
if paper_cohort:
    results.conclude(
        "age_comes_next",
        *(
            evaluation.difference(f"without {name}", "without age", "harrell_c")
            for name in ("cancer_type", "stage")
        ),
    )

# %% [markdown]
# {% include "checklist.md" %}
#
# ## Record
#
# The paper leaves these choices open. Ours were:
#
# {% if not own_data %}
# - **The cohort.** The rules under Data. Where a verdict says "otherwise", the figure includes melanoma. The six stage groups are our reading.
# {% endif %}
# - **The split.** {{ parameters.train_fraction | pct }} of rows train, unstratified.
# - **The search.** Optuna's tree-structured Parzen estimator. The ranges for the number of trees are ours: 5 to 50 for the forest, 10 to 200 for boosting, and 10 to 500 componentwise rounds.
# - **Boosting.** scikit-survival's algorithms and defaults: a learning rate of 0.1 and trees of depth 3. The paper describes componentwise boosting with stability selection, but tunes only the rounds, so we use the plain kind. Its C counts as level once it stays within half a hundredth of its last value.
# - **Trees.** The forest puts time into 64 quantile bins, and trains on at most 100 distinct values of each number. No tree sees more than 10,000 rows.
# - **Encoding.** A category with two levels gets one indicator, and gaps take the training median or commonest level.
# - **The mean AUC.** Shown at 19 quantiles of the event times, weighted by events.{% if not own_data %} It is also graded on an even grid from the first event, and unweighted.{% endif %}
#
# {% include "record.md" %}

# %%
results.publish()
