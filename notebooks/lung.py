# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # {% if own_data %}A forest selects, Cox explains: your cohort{% else %}Lung cancer: a forest selects, Cox explains{% endif %}
#
# {% include "opening.md" %}
#
# (lung-verdict)=
# ## Verdict
#
# {% from "parts.md" import compared %}
# {% if own_data %}
# The method lets a random survival forest hunt for the key variables, and fits a Cox model to them. On your cohort it chose {{ listed("chosen") }}.
# {% else %}
# The paper {cite:p}`lungpaper` lets a random survival forest hunt for the key variables in advanced lung cancer, finds sex and the ECOG performance score, and fits a Cox model to them.
# {% endif %}
# {% if v("as_in_paper") %}
# On all patients, the hazard ratio is {{ ci("full.hr.sex", 2) }} for women and {{ ci("full.hr.ph.ecog", 2) }} for each ECOG point.
# {% endif %}
#
# Repeated on fresh splits, hunting chose {{ "that pair" if v("as_in_paper") else "exactly " ~ listed("chosen") }} in {{ v("audit.real.found") }} of {{ v("audit.hunts") }} hunts, and in {{ v("audit.shuffled.found") }} of {{ v("audit.hunts") }} when the outcomes were shuffled.
# Scored on patients it had not seen, the whole procedure has a {term}`C-index` of {{ ci("cv.hunted.harrell_c", 2) }}.
# That is {{ compared("cv.hunted.gain") }} plain Cox on every predictor, at {{ ci("cv.cox.harrell_c", 2) }}.
#
# {% include "verdict.md" %}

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
import numpy as np
import pandas as pd
import seaborn as sns

from survutil.data.cohort import Cohort
from survutil.data.load import load_cohort
from survutil.datasets.embedded import NCCTG
from survutil.evaluation.explain import sample_rows, shapley, typical_profile
from survutil.evaluation.groups import log_rank, risk_groups, subgroup_masks
from survutil.evaluation.horizons import choose_horizons
from survutil.evaluation.imputation import imputed_cox
from survutil.evaluation.intervals import Estimate, middle
from survutil.evaluation.metrics import auc, roc, status_at
from survutil.evaluation.resampling import cross_validate, optimism, require_events
from survutil.models.concordance import harrell_c
from survutil.models.encoding import Encoder
from survutil.models.forest import ForestModel
from survutil.models.hazard import HazardModel
from survutil.models.hunting import BlindCox, Hunt, HuntedCox, Hunting, hunt
from survutil.models.linear import Lasso, RankingSVM
from survutil.models.splits import random_split
from survutil.parallel import parallel_map, seeds
from survutil.report import plots
from survutil.report.attribution import profile_panel, show_attribution
from survutil.report.checklist import record_sample_size, record_timing
from survutil.report.cox_summary import CoxSummary, cox_statistics
from survutil.report.curves import survival_curves
from survutil.report.describe import show_baseline, show_flow
from survutil.report.display import output, show, table
from survutil.report.model_file import calculator_html, export
from survutil.report.performance import Performance
from survutil.report.results import Results
from survutil.report.style import dashed, model_name, panel, wrap

results = Results("lung", globals())
columns = {"time": time, "event": event, "event_value": event_value, "predictors": predictors}
cohort = load_cohort(data, [NCCTG], **columns, reading=reading)
require_events(cohort, 20)
results.use(cohort)
record_timing(results, cohort, known_at_baseline)

times = choose_horizons(horizons, cohort.time_unit, cohort.y)
as_in_paper = cohort.source.kind == "paper" and not any(columns.values()) and not reading
results["as_in_paper"] = as_in_paper
if quick:
    splits, hunts, bootstraps, imputations, repeats = (
        min(splits, 100),
        2,
        min(bootstraps, 200),
        min(imputations, 5),
        1,
    )

# %% [markdown]
# (lung-data)=
# ## Data
#
# {% if not own_data %}
# These are the paper's own data: the North Central Cancer Treatment Group's patients with advanced lung cancer, which ship with R's `survival` package and with lifelines.
# The ECOG score runs from 0, fully active, upwards as a patient weakens. The Karnofsky scores run the other way, down from 100.
# {% endif %}
# {% include "notes.md" %}

# %%
show_flow(cohort)
show_baseline(cohort, caption="The variables.")

# %% [markdown]
# ## As published
#
# (lung-correlations)=
# ### Correlations
#
# The method opens with a heat map of Pearson correlations. It includes follow-up time, and so treats a censored time as if it were an event.

# %%
encoder = Encoder().fit(cohort.X)
numbers = pd.DataFrame(encoder.transform(cohort.X), columns=encoder.terms_)
numbers = numbers.mask(cohort.X[encoder.owners_].isna().to_numpy()).iloc[:, :12]
numbers.insert(0, "Follow-up time", cohort.y["time"], allow_duplicates=True)
filled, pairwise = numbers.fillna(numbers.mean()).corr(), numbers.corr()

axes = panel(size=(5.2, 4.8))
names = [wrap(cohort.label(name), 18) for name in filled.columns]
sns.heatmap(
    filled,
    vmin=-1,
    vmax=1,
    cmap="RdBu_r",
    annot=True,
    fmt="z.2f",
    annot_kws={"size": 8},
    cbar=False,
    xticklabels=names,
    yticklabels=names,
    ax=axes,
)
axes.tick_params(length=0, labelsize=8.5)
show(
    axes,
    caption="Pearson correlations, with gaps filled by each column's mean."
    + " The first twelve terms are shown." * (len(encoder.terms_) > 12),
    alt="Heat map of the correlations among follow-up time and the predictors.",
)

# %% tags=["paper-data"]
pairs = {
    "ecog_karno": ("ph.ecog", "ph.karno"),
    "karno_patkarno": ("ph.karno", "pat.karno"),
    "wtloss_sex": ("wt.loss", "sex"),
}
if as_in_paper:
    for name, pair in pairs.items():
        results[f"corr.{name}"] = {"filled": filled.loc[pair], "pairwise": pairwise.loc[pair]}
        results.claim(f"corr.{name}", filled.loc[pair], without=pairwise.loc[pair])
    results["corr.ecog_time"] = filled.loc["ph.ecog", "Follow-up time"]

# %% [markdown] tags=["paper-data"]
# {% from "parts.md" import printed %}
# {% if v("as_in_paper") %}
# The paper does not say how it handled gaps. We fill them with means **because that gives its figures**, so those verdicts carry that condition.
# The two Karnofsky scores then correlate at {{ num("corr.karno_patkarno.filled", 3) }}, where it prints {{ printed("corr.karno_patkarno") }}; using only the observed pairs gives {{ num("corr.karno_patkarno.pairwise", 3) }}.
# It calls the link between ECOG and time fairly strong. We find a correlation of {{ num("corr.ecog_time") }}.
# {% endif %}

# %% [markdown]
# ### A random split, and a forest tuned by grid search
#
# We put {{ count("split.train") }} rows into training, at random, and hold back {{ count("split.test") }}.
# A random survival forest grows $B$ trees on resampled patients. Each node takes the cut that best separates survival, by the log-rank statistic,
# and each leaf holds a cumulative hazard $\hat H_b$. The forest averages them:
#
# $$\hat H(t \mid x) = \frac{1}{B} \sum_{b=1}^{B} \hat H_b(t \mid x).$$
#
# The paper tunes three settings by grid search, and gives neither grid nor result. We score each by the patients that a tree did not see.

# %%
split = random_split(cohort.n, train_fraction, seed, cohort.groups)
training, test = cohort.take(split.train), cohort.take(split.test)
results["split"] = {"train": training.n, "test": test.n}

grid = {
    "n_estimators": [50, 150],
    "max_features": list(range(1, min(3, len(encoder.terms_)) + 1)),
    "min_samples_leaf": [3, 10, 25],
}
forest = ForestModel(grid=grid, max_rows=1000, seed=seed).fit(training.X, training.y)
best = forest.search_.loc[forest.search_["c"].idxmax()]
results["forest"] = {
    **best,
    "worst": forest.search_["c"].min(),
    "test_c": harrell_c(test.y, forest.predict(test.X)),
}

scores = forest.search_.pivot(
    index=["n_estimators", "max_features"], columns="min_samples_leaf", values="c"
)
scores.index = pd.Index(
    [f"{trees} trees, {tried} tried at each node" for trees, tried in scores.index], name="Forest"
)
table(scores.add_prefix("Leaf of "), "Out-of-bag C of each forest in the grid.")

# %% [markdown]
# The grid runs from a C of {{ num("forest.worst", 3) }} to {{ num("forest.c", 3) }}. The winner, with {{ count("forest.n_estimators") }} trees and leaves of at least {{ count("forest.min_samples_leaf") }},
# scores {{ num("forest.test_c", 3) }} on the held-back rows.
#
# (lung-hunting)=
# ### Variable hunting
#
# Hunting is the `vh.vimp` method of R's randomForestSRC. It works on complete rows, and repeats this {{ parameters.hunt_repeats }} times:
#
# 1. Hold out a fifth of the rows, and draw {{ parameters.hunt_variables }} variables at random, with replacement.
# 2. Grow {{ parameters.hunt_trees }} trees on them. A variable is important if sending patients the wrong way at its splits raises the error.
# 3. Keep the top-ranked variables for as long as their joint importance rises, or else the best one.
# 4. Grow a forest on those, and record its error on the held-out rows, as $100 \times (1 - C)$.
#
# The variables kept most often win. As many are taken as the mean number kept, rounded up.

# %%
settings = Hunting(repeats=hunt_repeats, trees=hunt_trees, drawn=hunt_variables)


def hunt_summary(found: Hunt) -> dict[str, float]:
    sizes, errors = pd.Series(found.sizes), pd.Series(found.errors)
    return {
        "size": sizes.mean(),
        "size_sd": sizes.std(),
        "error": errors.mean(),
        "error_sd": errors.std(),
    }


our_hunt = hunt(training.X, training.y, settings, seed)
picked = [cohort.label(name) for name in our_hunt.selected]
results["hunt"] = {
    **hunt_summary(our_hunt),
    "rows": our_hunt.rows,
    "selected": picked,
    "frequency": our_hunt.frequency,
}
results["hunt"] = {
    "capped": our_hunt.rows == settings.max_rows,
    "unscored": int(np.isnan(our_hunt.errors).sum()),
}
show(
    plots.bars(
        our_hunt.frequency.rename(cohort.label),
        "Repeats that kept the variable (%)",
        marked=picked,
        width=4.5,
    ),
    caption="One hunt on our training rows. The selected variables are in blue.",
    alt=f"Bar chart of selection frequency. Selected: {', '.join(picked)}.",
)

# %%
chosen = ["sex", "ph.ecog"] if as_in_paper else our_hunt.selected
results["chosen"] = [cohort.label(name) for name in chosen]
results["hunt.agrees"] = set(chosen) == set(our_hunt.selected)

# %% [markdown]
# On {{ count("hunt.rows") }} complete rows{% if v("hunt.capped") %}, a random sample to keep the run short{% endif %}, our hunt selects {{ listed("hunt.selected") }}.
# It keeps {{ num("hunt.size") }} ± {{ num("hunt.size_sd") }} variables a repeat, with an error of {{ num("hunt.error", 1) }} ± {{ num("hunt.error_sd", 1) }}, where a coin scores 50.
# {% if v("hunt.unscored") %}
# {{ v("hunt.unscored") }} repeats held out no comparable pair, and have no error.
# {% endif %}
# {% if v("as_in_paper") %}
# {% if v("hunt.agrees") %}That is the paper's pair.{% else %}That is not the paper's pair. So that its tables can be compared, we go on with its choice: sex and ECOG.{% endif %}
# {% endif %}
#
# ### LASSO
#
# The paper also describes the {term}`LASSO`, with the formula for least squares and no result. For censored times the counterpart penalises
# Cox's log partial likelihood $\ell$, on standardised predictors:
#
# $$\hat\beta = \arg\min_\beta \Big( -\frac{\ell(\beta)}{n} + \lambda \sum_j |\beta_j| \Big).$$

# %%
lasso = HazardModel(Lasso(seed=seed), Encoder(standardise=True)).fit(training.X, training.y)
path = pd.DataFrame(lasso.learner_.path_, lasso.learner_.penalties_, lasso.encoder_.terms_).rename(
    columns=cohort.label
)
kept = path.columns[lasso.learner_.coef_ != 0]
results["lasso"] = {"penalty": lasso.learner_.penalty_, "kept": list(kept)}

leading = path.iloc[-1].abs().nlargest(8).index
axes = plots.lines(
    dict(path[leading].items()), "Penalty (log scale)", "Standardised coefficient", width=4.5
)
plots.log_axis(axes)
dashed(axes, x=lasso.learner_.penalty_)
show(
    axes,
    caption="The LASSO path, for at most eight terms. The dashed line is the penalty that cross-validation chose.",
    alt="Coefficients shrinking to zero as the penalty grows.",
)

# %% [markdown]
# At the chosen penalty the LASSO keeps {{ listed("lasso.kept") if v("lasso.kept") else "no variable at all" }}.
#
# (lung-cox)=
# ### Cox regression
#
# Next comes a Cox model, $h(t \mid x) = h_0(t) \exp(x^\top \beta)$, of {{ listed("chosen") }} on the training rows.


# %%
def fit_chosen(part: Cohort) -> tuple[HazardModel, Cohort]:
    complete = part.select(chosen).complete_cases()
    return HazardModel().fit(complete.X, complete.y), complete


model, fitted_on = fit_chosen(training)
summary = CoxSummary(results, "cox", model, fitted_on)
summary.show_table("Cox regression on our training rows.")
summary.show_tests("Three tests that every coefficient is zero.")

# %% [markdown]
# The concordance is {{ num("cox.concordance", 3) }}, with a standard error of {{ num("cox.concordance_se", 3) }}. It is measured on the rows that the model was fitted to.
# {% if v("as_in_paper") %}
# These are the paper's Tables 3 and 4, for our split. Its own split is unpublished, so the [audit](#lung-splits) sets its figures among many.
# Its hazard ratios, limits and p-values follow from its coefficients and statistics, and are checked as arithmetic.
# {% endif %}
#
# (lung-roc)=
# ### Risk groups and the ROC curve
#
# We cut the model's score at its training median, and draw the two groups among the held-back patients. Then we trace the ROC curve,
# which shows at every cut how many of the events are caught, against how many other patients are flagged.

# %%
cut = np.median(model.predict(fitted_on.X))
risk = model.predict(test.X)
groups = risk_groups(risk, [cut], ["Low risk", "High risk"])
results["groups.log_rank"] = log_rank(test.y, groups)

statuses = {f"By {horizon:g} {cohort.time_unit}": status_at(test.y, horizon) for horizon in times}
results["roc"] = {"auc": auc(status_at(test.y, times[-1]), risk), "horizon": times[-1]}
curves = {
    f"{name}: AUC {auc(status, risk):.2f}": roc(status, risk) for name, status in statuses.items()
}
show(
    *survival_curves(test, groups, "Risk groups"),
    plots.roc_curves(curves, "ROC", cohort.min_cell),
    caption="The model on the held-back patients: its two risk groups with 95% bands, and its ROC curves, weighted for censoring.",
    alt="Held-back patients' outcomes against the model's score.",
)

# %% [markdown]
# {% if v("groups.log_rank.df") %}
# The groups {{ "differ" if v("groups.log_rank.p") < 0.05 else "do not clearly differ" }} (log-rank test, {{ pval("groups.log_rank.p") }}).
# {% else %}
# Every held-back patient falls into one group, so there is nothing to test.
# {% endif %}
# The {term}`AUC` by {{ "%g" | format(v("roc.horizon")) }} {{ v("time_unit") }} is {{ num("roc.auc") }}.
# {% if v("as_in_paper") %}
# The paper names neither a horizon nor the rows behind its AUC. We grade it against each reading: training or held-back rows, at either horizon or with time ignored.
# {% endif %}
#
# (lung-bootstrap)=
# ### Bootstrap
#
# The {term}`bootstrap` refits the model to {{ count("bootstrap.draws") }} resamples of the training rows. The bias is the mean refit less the original, and the standard error is their spread.


# %%
def bootstrap_summary(model: HazardModel, draw: int) -> pd.DataFrame:
    refits = pd.DataFrame(model.learner_.bootstrap(bootstraps, draw), columns=model.encoder_.terms_)
    return pd.DataFrame({"bias": refits.mean() - model.learner_.coef_, "se": refits.std()})


resampled = bootstrap_summary(model, seed)
results["bootstrap"] = {**resampled, "draws": bootstraps}
original = {"Coefficient": model.learner_.coef_, "Model's standard error": model.learner_.se_}
shown = resampled.rename(columns={"bias": "Bias", "se": "Bootstrap standard error"}).assign(
    **original
)
shown.loc[~model.learner_.estimable_] = np.nan
table(
    shown.iloc[:, [2, 0, 1, 3]].rename(cohort.label).rename_axis("Term"),
    "The bootstrap of the Cox coefficients.",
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
background, profile = sample_rows(fitted_on.X, 200, seed), typical_profile(fitted_on.X)
if as_in_paper:
    profile = pd.DataFrame({"sex": [1.0], "ph.ecog": [1.0]})
one = shapley(model.log_hazard, profile, background, seed=seed)
results["shapley"] = {"profile": one.frame().iloc[0], "prediction": model.log_hazard(profile)[0]}
show(
    profile_panel(one, cohort, "Contribution to the log hazard"),
    caption="Shapley values for one made-up profile. They add up to its distance from the average prediction.",
    alt="Bar chart of each variable's contribution to one prediction.",
)
show_attribution(
    results,
    "shapley",
    shapley(model.log_hazard, background, background, seed=seed),
    cohort,
    "the log hazard",
)

# %% [markdown]
# The profile's log hazard is {{ num("shapley.prediction") }}, where the training average is 0. Over the patients, {{ v("shapley.ranked")[0] }} moves the prediction most.
# {% if v("as_in_paper") %}
# The paper does not describe its patient. We took a man with ECOG 1 because that fits its figures. Any other profile gives other values, as the summary shows.
# {% endif %}
#
# ## Audit
#
# (lung-splits)=
# ### One split is one draw
#
# A single split leaves out many patients, and its answer depends on which. We repeat the Cox fit on {{ count("audit.splits") }} splits, and fit it once on all rows.


# %%
def analyse_split(draw: int) -> dict:
    rows = random_split(cohort.n, train_fraction, draw, cohort.groups)
    model, part = fit_chosen(cohort.take(rows.train))
    found, held = cox_statistics(model, part), cohort.take(rows.test)
    found |= {name: each.statistic for name, each in found.pop("test").items()}
    found |= {
        "test_c": harrell_c(held.y, model.predict(held.X)),
        "rows": cohort.X.iloc[rows.train].dropna().shape[0],
    }
    if as_in_paper:
        scored = {"train": (part.y, model.predict(part.X)), "test": (held.y, model.predict(held.X))}
        found["auc"] = {
            f"{name}.{at}": auc(status_at(y, at), risk)
            for name, (y, risk) in scored.items()
            for at in [*times, None]
        }
        found["shapley"] = dict((profile.iloc[0] - part.X.mean()) * model.learner_.coef_)
    return found


draws = seeds(seed, "splits", splits)
audit = pd.json_normalize(parallel_map(analyse_split, draws))
full = CoxSummary(results, "full", *fit_chosen(cohort))

# %%
terms, panels = model.encoder_.terms_[:6], []
for term in terms:
    marks = {"All rows": results[f"full.coef.{term}"] or np.nan}
    marks |= {"The paper": results.printed(f"cox.coef.{term}")} if as_in_paper else {}
    panels.append(
        plots.histogram({"Splits": audit[f"coef.{term}"]}, marks, "Coefficient", cohort.label(term))
    )
    results[f"audit.coef.{term}"] = middle(audit[f"coef.{term}"])
    results[f"audit.missed.{term}"] = (~(audit[f"p.{term}"] < 0.05)).mean()
results["audit"] = {
    "splits": splits,
    "terms": terms,
    "labels": [cohort.label(term) for term in terms],
}
results["audit.not_estimable"] = int(audit.filter(regex=r"^coef\.").isna().any(axis=1).sum())
show(
    *panels,
    caption=f"Each coefficient over {splits:,} random splits.",
    alt="Histogram of a coefficient across splits.",
)
full.show_table("The same Cox model on all rows.")

# %% [markdown]
# {% for term in v("audit.terms") %}
# {% if v("full.coef." ~ term) is none or v("audit.coef." ~ term) is none %}
# - **{{ v("audit.labels")[loop.index0] }}** cannot be estimated, for want of events.
# {% continue %}
# {% endif %}
# - **{{ v("audit.labels")[loop.index0] }}**: the middle 95% of splits give {{ num("audit.coef." ~ term ~ ".low") }} to {{ num("audit.coef." ~ term ~ ".high") }}, and {{ pct("audit.missed." ~ term) }} of them miss significance at 5%.
#   On all rows the coefficient is {{ num("full.coef." ~ term) }} ({{ pval("full.p." ~ term) }}).
# {% endfor %}
#
# {% if v("audit.not_estimable") %}
# In {{ count("audit.not_estimable") }} splits a coefficient could not be estimated; they count as misses.
# {% endif %}
# {% if v("as_in_paper") %}
# The paper reads its p-value for sex as weak evidence. {% if v("full.p.sex") < 0.05 %}The weakness comes from setting patients aside, not from the data.{% endif %}
# It also says that the variables were standardised. Its coefficients are on the scale of the raw codes, as ours are.
# {% else %}
# These variables were chosen on some of the same rows, so the p-values are too small.
# {% endif %}
#
# (lung-lottery)=
# ### How often does hunting find the same variables?
#
# Each repeat sees only the few variables that it draws, and must keep at least one. So a variable's frequency mostly counts how often it was drawn.
# To measure how much signal is left, we run {{ v("audit.hunts") }} whole hunts, each on a fresh split. Then we shuffle the outcomes, so that no variable matters, and run as many again.


# %%
def hunt_split(task: tuple[int, bool]) -> dict:
    draw, shuffled = task
    part = cohort.take(random_split(cohort.n, train_fraction, draw, cohort.groups).train)
    y = np.random.default_rng(draw).permutation(part.y) if shuffled else part.y
    found = hunt(part.X, y, settings, draw)
    return {
        **hunt_summary(found),
        "found": set(found.selected) == set(chosen),
        "top": found.frequency.max(),
        "frequency": dict(found.frequency),
        "picked": {name: name in found.selected for name in cohort.predictors},
    }


tasks = [(draw, shuffled) for shuffled in (False, True) for draw in seeds(seed, "hunts", hunts)]
hunted = pd.json_normalize(parallel_map(hunt_split, tasks))
real, shuffled = hunted[:hunts], hunted[hunts:]

results["audit.hunts"], panels = hunts, []
for name, runs in {"real": real, "shuffled": shuffled}.items():
    results[f"audit.{name}"] = {
        "found": runs["found"].sum(),
        "error": runs["error"].mean(),
        "top": runs["top"].mean(),
    }
    wins = pd.Series(
        {cohort.label(each): runs[f"picked.{each}"].sum() for each in cohort.predictors}
    )
    panels.append(
        plots.bars(
            wins, "Hunts that selected it", f"{name.capitalize()} outcomes", results["chosen"]
        )
    )
    panels[-1].set(xlim=(0, hunts), xticks=np.unique(np.linspace(0, hunts, 5).round()))
show(
    *panels,
    caption="What each hunt selected. The variables of the Cox model above are in blue.",
    alt="Bar chart of how many hunts selected each variable.",
)

# %% [markdown]
# Hunting returned exactly {{ listed("chosen") }} in {{ v("audit.real.found") }} of {{ v("audit.hunts") }} hunts on the real outcomes, and in {{ v("audit.shuffled.found") }} on shuffled ones.
# The winning variable is kept in {{ num("audit.real.top", 0) }}% of repeats on average, against {{ num("audit.shuffled.top", 0) }}% when there is nothing to find.
# The mean error is {{ num("audit.real.error", 1) }}, against {{ num("audit.shuffled.error", 1) }}.
#
# (lung-training)=
# ### Training against test performance

# %%
results["audit"] = {"train_c": middle(audit["concordance"]), "test_c": middle(audit["test_c"])}
results["audit.gap"] = (audit["concordance"] - audit["test_c"]).mean()
results["audit.forest_train_c"] = harrell_c(training.y, forest.predict(training.X))
marks = {"The paper": results.printed("cox.concordance")} if as_in_paper else {}
show(
    plots.histogram(
        {"Training rows": audit["concordance"], "Held-back rows": audit["test_c"]},
        marks,
        "Harrell's C",
    ),
    caption="The Cox model's concordance over the same splits.",
    alt="Two overlapping histograms of concordance.",
)

# %% [markdown]
# The Cox model averages {{ num("audit.train_c", 3) }} on its training rows and {{ num("audit.test_c", 3) }} on the held-back ones, where the middle 95% of splits give {{ num("audit.test_c.low") }} to {{ num("audit.test_c.high") }}.
# Both take the choice of variables as given, which flatters them. The tuned forest above scores {{ num("audit.forest_train_c", 3) }} on its own rows and {{ num("forest.test_c", 3) }} on new ones.

# %% tags=["paper-data"]
if as_in_paper:
    for name in [
        "concordance",
        "concordance_se",
        *(f"{kind}.{term}" for kind in ("coef", "se") for term in terms),
    ]:
        results.claim(
            f"cox.{name}", results[f"cox.{name}"], audit[name], without=results[f"full.{name}"]
        )
    for name in ("likelihood_ratio", "wald", "score"):
        ours, on_all_rows = (results[f"{key}.test.{name}.statistic"] for key in ("cox", "full"))
        results.claim(f"cox.{name}", ours, audit[name], without=on_all_rows)
    readings = [audit[name] for name in audit.filter(regex=r"^auc\.")]
    everyone = auc(status_at(full.cohort.y, times[-1]), full.model.predict(full.cohort.X))
    results.claim("roc.auc", results["roc.auc"], *readings, without=everyone)

    whole_hunt = hunt(cohort.X, cohort.y, settings, seed)
    results.claim("hunt.variables", len(cohort.predictors))
    results.claim("hunt.rows", our_hunt.rows, audit["rows"], without=whole_hunt.rows)
    for name, value in hunt_summary(whole_hunt).items():
        results.claim(f"hunt.{name}", results[f"hunt.{name}"], real[name], without=value)

    def bootstrap_split(draw: int) -> pd.DataFrame:
        return bootstrap_summary(
            fit_chosen(cohort.take(random_split(cohort.n, train_fraction, draw).train))[0], draw
        )

    resamples, whole = (
        parallel_map(bootstrap_split, draws[:200]),
        bootstrap_summary(full.model, seed),
    )
    shares = (profile.iloc[0] - full.cohort.X.mean()) * full.model.learner_.coef_
    for term in terms:
        results.claim(
            f"hunt.frequency.{term}",
            our_hunt.frequency[term],
            real[f"frequency.{term}"],
            without=whole_hunt.frequency[term],
        )
        results.claim(
            f"shapley.{term}",
            results[f"shapley.profile.{term}"],
            audit[f"shapley.{term}"],
            without=shares[term],
        )
        for kind in ("bias", "se"):
            spread_of = [each.loc[term, kind] for each in resamples]
            results.claim(
                f"bootstrap.{kind}.{term}",
                resampled.loc[term, kind],
                spread_of,
                without=whole.loc[term, kind],
            )
    results.claim(
        "shapley.prediction",
        results["shapley.prediction"],
        audit.filter(regex=r"^shapley\.").sum(axis=1),
        without=shares.sum(),
    )

# %% [markdown]
# ## Done properly
#
# The paper closes by proposing multiple imputation, cross-validation, a comparison with other models, and use at the bedside. This part does those.
#
# (lung-size)=
# ### Is the sample large enough?
#
# {% from "performance.md" import sample_size %}
# {{ sample_size() }}
#
# (lung-imputation)=
# ### Every patient, every predictor
#
# Dropping each row with a gap wastes patients. {term}`Multiple imputation <multiple imputation>` draws each gap {{ v("imputed.sets") }} times, from the other predictors,
# the event and the Nelson-Aalen hazard {cite:p}`white2009`. Rubin's rules pool the $m$ fits, adding the variance between them to that within:
#
# $$T = \bar W + \Big(1 + \frac{1}{m}\Big) B.$$
#
# No variable is selected here, so the intervals are not flattered by selection. They assume that the gaps depend only on what was observed, and this way of imputing pulls a strong effect slightly towards none.

# %%
record_sample_size(results, cohort, times[-1])
complete = cohort.complete_cases()
all_predictors = CoxSummary(
    results, "complete", HazardModel().fit(complete.X, complete.y), complete
)
pooled = imputed_cox(cohort, imputations, seed)
results["imputed"] = {"sets": imputations, "coef": pooled}

ratios = {
    label: Estimate(*np.exp(np.array(pooled[term]) * weights.sum()))
    for term, label, weights in all_predictors.contrasts
}
results["imputed.clear"] = [
    label for label, ratio in ratios.items() if ratio.low > 1 or ratio.high < 1
]
both = {
    f"Complete cases (n = {complete.n:,})": pd.Series(all_predictors.ratios),
    f"Imputed (n = {cohort.n:,})": pd.Series(ratios),
}
table(
    pd.DataFrame(both).rename_axis("Predictor"),
    "Hazard ratios with 95% intervals, each adjusted for all the others.",
    digits=2,
)

# %% [markdown]
# {% if v("imputed.clear") %}
# After imputation, the interval excludes 1 for {{ listed("imputed.clear") }}.
# {% else %}
# After imputation, every interval includes 1.
# {% endif %}
#
# (lung-discrimination)=
# ### Which model ranks patients best?
#
# {% from "performance.md" import scheme %}
# {{ scheme("cv") }}
# Gaps are filled with the training fold's median or commonest level, since imputing from outcomes would leak them.
# "Hunting + Cox" is the paper's whole procedure, and "Random pick + Cox" is what it has to beat.

# %%
scaled = Encoder(standardise=True)
models = {
    "cox": HazardModel(),
    "hunted": HuntedCox(settings),
    "blind": BlindCox(settings),
    "lasso": HazardModel(Lasso(), scaled),
    "forest": ForestModel(grid={"min_samples_leaf": [5, 15, 30]}, max_rows=1000),
    "survival_svm": HazardModel(RankingSVM(), scaled),
}
evaluation = cross_validate(models, cohort, times, folds=folds, repeats=repeats, seed=seed)
performance = Performance(results, "cv", evaluation, cohort, reference="cox")
performance.show_discrimination()
results["hunting_gain"] = hunting_gain = evaluation.difference("hunted", "blind", "harrell_c")

# %% [markdown]
# {% from "performance.md" import discrimination %}
# {% from "parts.md" import compared %}
# {{ discrimination("cv") }}
# Hunting's C is {{ compared("hunting_gain") }} that of a random pick: the difference is {{ ci("hunting_gain") }}.
#
# ### Optimism
#
# The bootstrap offers a second check that uses every row. Refit the model to a resample, and see how much better it scores there than on the original patients.
# Subtract the mean of that {term}`optimism` from the apparent score.

# %%
corrected = {
    name: optimism(models[name], cohort, bootstraps // 5, seed) for name in ("cox", "lasso")
}
results["optimism"] = corrected
frame = pd.DataFrame(corrected.values(), map(model_name, corrected)).rename(columns=str.capitalize)
table(
    frame.rename_axis("Model"),
    f"Harrell's C on all rows, corrected with {bootstraps // 5} bootstrap refits.",
)

# %% [markdown]
# Cox on every predictor falls from {{ num("optimism.cox.apparent", 3) }} to {{ num("optimism.cox.corrected", 3) }}. Cross-validation, which trains on fewer rows, gave {{ num("cv.cox.harrell_c", 3) }}.
#
# (lung-calibration)=
# ### Are the predicted risks right?

# %%
performance.show_calibration()

# %% [markdown]
# {% from "performance.md" import calibration %}
# {{ calibration("cv") }}
#
# (lung-benefit)=
# ### Would it help a decision?

# %%
performance.show_net_benefit()

# %% [markdown]
# {% from "performance.md" import net_benefit %}
# {{ net_benefit("cv") }}
#
# (lung-subgroups)=
# ### Does it work for everyone?

# %%
performance.show_subgroups("cox", subgroup_masks(cohort, cohort.predictors[:3]))

# %% [markdown]
# {% from "performance.md" import subgroups %}
# {{ subgroups("cv") }}
#
# (lung-model)=
# ### Risk calculator
#
# This is the Cox model with every predictor, fitted to all rows.
#
# {% include "calculator.md" %}

# %%
results.files["model"] = export(HazardModel().fit(cohort.X, cohort.y), cohort, times)
output("result-calculator", calculator_html(results.files["model"]))

# %% tags=["paper-data"]
if as_in_paper:
    women = pooled["sex"]
    results.conclude("ecog_matters", pooled["ph.ecog"])
    results.conclude("women_live_longer", Estimate(-women.value, -women.high, -women.low))
    results.conclude("separates_risk", evaluation.estimate("hunted", "harrell_c"))
    results.conclude("hunting_selects", hunting_gain)

# %% [markdown]
# {% include "checklist.md" %}
#
# ## Record
#
# The paper leaves these choices open. Ours were:
#
# - **The split.** {{ parameters.train_fraction | pct }} of rows train, unstratified.{% if v("as_in_paper") %} We inferred 60% from the paper's standard errors and its count of complete rows; where a verdict says "otherwise", the figure is from all rows.{% endif %}
# - **Gaps.** Means for the heat map; complete rows for hunting and for the Cox tables; training medians for every prediction.
# - **The forest.** Our own grid. Times are put into 64 quantile bins, a number keeps at most 100 distinct values, and a tree sees at most 1,000 rows.
# - **Hunting.** Categories enter as codes, and a hunt sees at most 300 rows.
# - **The LASSO.** Five-fold cross-validated partial likelihood chooses the penalty.
# - **Risk groups and ROC.** A cut at the training median, judged on held-back rows, at horizons that the follow-up supports.
# - **The bootstrap.** {{ count("bootstrap.draws") }} resamples.{% if v("as_in_paper") %} Its figures are graded against the first 200 splits.{% endif %}
#
# {% include "record.md" %}

# %%
results.publish()
