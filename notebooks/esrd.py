# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # {% if own_data %}Ten classifiers vote: your cohort{% else %}Kidney failure: ten classifiers vote on dialysis{% endif %}
#
# {% include "opening.md" %}
#
# (esrd-verdict)=
# ## Verdict
#
# {% from "parts.md" import compared, printed %}
# {% if own_data %}
# The method picks a few features and lets ten classifiers vote on a yes/no outcome.
# {% else %}
# {cite:t}`xiong` pick five of 25 laboratory values and let ten classifiers vote on who is on dialysis. They report an {term}`AUC` of {{ printed("auc.ensemble") }}, and offer the model as a guide to when dialysis should start.
# Their hospital's records are private, so **we cannot test those scores**. We can run the method on {{ "simulated patients, as an illustration" if data[0].kind == "simulated" else "other people with kidney disease" }}.
# {% endif %}
#
# With every choice made inside the folds, the weighted vote has an AUC of {{ ci("auc.ensemble") }}.
# That is {{ compared("rival.marker.auc") }} the {{ ci("auc.marker") }} of {{ v("marker") }} alone.
# The vote is right {{ pct("accuracy.ensemble", 1) }} of the time and that one marker {{ pct("accuracy.marker", 1) }}; always answering "{{ v("commoner") }}" is right {{ pct("accuracy.null", 1) }} of the time.
#
# {% include "verdict.md" %}

# %%
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

# %% tags=["parameters"]
# The cohort: the fetched survey (nhanes), the simulated clinic, or your own file.
data: Literal["auto", "nhanes", "simulated"] | Path = "auto"
# Not used: the outcome here is yes or no. It is accepted so that one parameter file serves every chapter.
time: str | None = None
# The column with the yes/no outcome.
event: str | None = None
# The values of that column that mean yes; not needed for 0/1 or true/false.
event_value: list[str] | None = None
# The predictor columns. Your own file must name them.
predictors: list[str] | None = None
# True if every predictor is known before the outcome, or a list of those that are.
known_at_baseline: bool | list[str] = False
# The one predictor that the ensemble must beat. For your own file, the default is the best in each training fold.
marker: str | None = None
# Features that the wrapper keeps.
keep: Annotated[int, Field(ge=1, le=100)] = 5
# The wrapper stops after this many draws in a row bring no gain.
patience: Annotated[int, Field(ge=1, le=100_000)] = 200
# The share of rows that train in each random split.
train_fraction: Annotated[float, Field(ge=0.5, le=0.9)] = 0.8
# Random splits.
splits: Annotated[int, Field(ge=2, le=1000)] = 10
# Cross-validation folds.
folds: Annotated[int, Field(ge=3, le=20)] = 10
# Repeats of the nested cross-validation.
repeats: Annotated[int, Field(ge=1, le=100)] = 5
# Seeds the simulator and every split, draw and classifier.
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
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from survutil.data.load import load_cohort
from survutil.datasets.analytes import TO_SI
from survutil.datasets.clinic import ASSUMPTIONS
from survutil.datasets.esrd import esrd_datasets
from survutil.evaluation.comparison import NULL, Evaluation, Prediction
from survutil.evaluation.explain import sample_rows, shapley
from survutil.evaluation.groups import subgroup_masks
from survutil.evaluation.intervals import wilson
from survutil.evaluation.metrics import auc, precision_recall, roc, status_at
from survutil.evaluation.resampling import evaluate_splits, repeated_folds, require_events
from survutil.models.encoding import Encoder
from survutil.models.ensemble import Ensemble, classifiers, vote_weights
from survutil.models.selection import las_vegas, pca_weights
from survutil.models.splits import Split, at_most, random_split
from survutil.parallel import parallel_map, seeds
from survutil.report import plots
from survutil.report.attribution import show_attribution
from survutil.report.checklist import record_sample_size, record_timing
from survutil.report.describe import show_baseline, show_flow
from survutil.report.display import hidden_counts, show, table
from survutil.report.performance import Performance
from survutil.report.results import Results
from survutil.report.style import model_name, percent_axis

results = Results("esrd", globals())
columns = {"event": event, "event_value": event_value, "predictors": predictors}
cohort = load_cohort(data, esrd_datasets(seed), **columns, reading=reading, binary=True)
results.use(cohort)
record_timing(results, cohort, known_at_baseline)

# Support vector machines cannot be fitted to very many rows in any reasonable time.
MOST_ROWS = 10_000
results["sampled"] = MOST_ROWS if cohort.n > MOST_ROWS else 0
if results["sampled"]:
    cohort = cohort.exclude(
        ~np.isin(np.arange(cohort.n), at_most(cohort.n, MOST_ROWS, seed)),
        "Not in the random sample",
    )
require_events(cohort, 30, non_events=30)

laboratory = cohort.source.kind != "user" and "creatinine" in cohort.X
markers = cohort.find("marker", [marker] if marker else ["creatinine"] * laboratory)
results["marker"] = cohort.label(markers[0]) if markers else "the best single predictor"
results["laboratory"], results["assumptions"] = (
    laboratory,
    ASSUMPTIONS if cohort.source.kind == "simulated" else [],
)
X, case = cohort.X, cohort.y["event"]
results["commoner"] = "yes" if case.mean() > 0.5 else "no"
if quick:
    splits, folds, repeats, patience = 2, 3, 1, min(patience, 30)

# %% [markdown]
# (esrd-data)=
# ## Data
#
# {% if data[0].kind == "stand-in" %}
# The paper's patients came from one hospital's kidney department. Ours are adults in a US national survey who had been told that they have weak kidneys. Fewer of them are on dialysis, so accuracy is not comparable with the paper's.
# {% elif data[0].kind == "simulated" %}
# This clinic is simulated in the shape of the paper's. `survutil fetch` brings real people from the NHANES survey in its place.
# {% endif %}
# {% if parameters.time %}
# This method takes a yes/no outcome, so follow-up time is **not used**: "yes" means that the event was recorded at all. If follow-up varies, a survival model suits these data better.
# {% endif %}
# {% if v("sampled") %}
# The classifiers are slow on large tables, so everything below uses a random {{ count("sampled") }} rows.
# {% endif %}
# {% include "notes.md" %}
# {% if v("assumptions") %}
#
# :::{dropdown} What the simulator assumes
# {% for sentence in v("assumptions") %}
# - {{ sentence }}
# {% endfor %}
# :::
# {% endif %}

# %%
show_flow(cohort)
show_baseline(
    cohort,
    {"Yes": cohort.take(case), "No": cohort.take(~case)},
    f"The predictors, by {cohort.event_name}.",
)

# %% [markdown]
# ## As published
#
# ### Principal components
#
# Principal component analysis finds the directions in which the features vary most. We weight feature $j$ by its loadings $v_{kj}$ and each component's share of the variance $\lambda_k$,
# as $w_j = \sum_k \lambda_k |v_{kj}|$, and show it as a percentage of the largest. The features are left in their own units.

# %%
weights = pca_weights(X)
results["pca"] = {"top": cohort.label(weights.index[0]), "weight": weights}
show(
    plots.bars(weights.head(12).rename(cohort.label), "Weight (% of the top feature)", width=4.5),
    caption="The leading features by unscaled PCA weight.",
    alt=f"Bar chart of PCA weights, led by {cohort.label(weights.index[0])}.",
)

# %% [markdown]
# The top feature is {{ v("pca.top") }}. This step never looks at the outcome.
#
# (esrd-wrapper)=
# ### The Las Vegas wrapper
#
# The wrapper draws a random set of {{ v("selected.features") | length }} features, scores it by cross-validation, and keeps it if it beats the best so far.
# It stops once {{ v("selected.patience") }} draws in a row have failed. The paper describes no split before this step, so here it sees every row.

# %%
wrapped = las_vegas(X, case, keep, patience, seed)
results["selected"] = {
    "features": [cohort.label(name) for name in wrapped.selected],
    "draws": len(wrapped.errors),
    "patience": patience,
}
progress = pd.Series(wrapped.errors, range(1, len(wrapped.errors) + 1))
show(
    plots.lines({"Best so far": progress}, "Draw", "Cross-validated log loss"),
    caption="The wrapper's progress.",
    alt="A falling staircase of error against the number of draws.",
)

# %% [markdown]
# After {{ count("selected.draws") }} draws it keeps {{ listed("selected.features") }}.
#
# ### Ten classifiers and a weighted vote
#
# Each classifier $m$ gives a probability $p_m$, and the ensemble takes their weighted mean. The paper says only that a better classifier gets more weight. We use how far its AUC lies above a coin's:
#
# $$p = \sum_m w_m\, p_m, \qquad w_m \propto \mathrm{AUC}_m - \tfrac{1}{2}.$$
#
# The classifiers are fitted once, to three quarters of the training rows, and the weights come from the last quarter.
# We repeat that on {{ v("splits.count") }} random splits, and on the folds of a {{ v("splits.folds") }}-fold cross-validation.


# %%
def fit_published(task: tuple[Split, int]) -> tuple[pd.DataFrame, pd.Series]:
    (train, test), draw = task
    ensemble = Ensemble(features=wrapped.selected, seed=draw).fit(X.iloc[train], cohort.y[train])
    chances = ensemble.predict_all(X.iloc[test])
    # For the audit: the same votes, weighted by how each member does on every row.
    chances["all_rows"] = chances[list(ensemble.members_)] @ vote_weights(ensemble.votes(X), case)
    return chances, ensemble.weights_


def evaluate(divisions: list[Split], chances: list[pd.DataFrame]) -> Evaluation:
    made = [
        {name: Prediction(each[name].to_numpy(), each[[name]].to_numpy()) for name in each}
        for each in chances
    ]
    return evaluate_splits(cohort, divisions, made, [None])


random_splits = [
    random_split(cohort.n, train_fraction, draw, cohort.groups)
    for draw in seeds(seed, "splits", splits)
]
all_folds = repeated_folds(cohort, folds, repeats, seed)
fold_seeds = seeds(seed, "fits", len(all_folds))
tasks = [
    *zip(random_splits, seeds(seed, "split fits", splits), strict=True),
    *zip(all_folds[:folds], fold_seeds, strict=False),
]
chances, vote_shares = zip(*parallel_map(fit_published, tasks), strict=True)
on_splits, on_folds = (
    evaluate(random_splits, chances[:splits]),
    evaluate(all_folds[:folds], chances[splits:]),
)

members = list(classifiers(seed))
shares = pd.DataFrame(vote_shares).mean().sort_values(ascending=False)
results["splits"], results["weights"] = {"count": splits, "folds": folds}, shares
show(
    plots.bars(100 * shares.rename(model_name), "Mean weight (%)", width=4.5),
    caption="Each classifier's weight in the vote.",
    alt="Bar chart of the ten weights.",
)

# %% [markdown]
# (esrd-test)=
# ### The SVM, the ROC curve and the confusion matrix
#
# The paper calls the support vector machine its core, and reports on it alone. Precision is the share of an answer that is right; recall is the share of a class that is found.

# %%
reports = [
    precision_recall_fscore_support(
        case[rows.test], each["svm"] > 0.5, labels=[False, True], zero_division=np.nan
    )[:3]
    for rows, each in zip(random_splits, chances, strict=False)
]
report = pd.DataFrame(
    np.ma.masked_invalid(reports).mean(axis=0).filled(np.nan).T,
    ["No", "Yes"],
    ["Precision", "Recall", "F1"],
)
results["svm"] = {name.lower(): report.loc["Yes", name] for name in report} | {
    "silent": int(np.isnan(reports).any(axis=(1, 2)).sum())
}
table(report.rename_axis("Class"), f"The SVM on test rows: means over {splits} splits.")

truth, first = case[random_splits[0].test], chances[0]
matrix = confusion_matrix(truth, first["ensemble"] > 0.5, labels=[False, True])
cells = pd.DataFrame(
    [hidden_counts(row, cohort.min_cell) for row in matrix],
    ["No", "Yes"],
    ["Predicted no", "Predicted yes"],
)
table(
    cells.rename_axis("Truth"),
    "The weighted vote's confusion matrix on the first split's test rows.",
)

status = status_at(cohort.y[random_splits[0].test], None)
show(
    plots.roc_curves(
        {name: roc(status, first[name].to_numpy()) for name in ("ensemble", "svm")},
        "",
        cohort.min_cell,
    ),
    caption="ROC curves on the first split's test rows.",
    alt="ROC curves of the weighted vote and the SVM.",
)
results["published"] = {
    "auc": on_splits.estimate("ensemble", "auc"),
    "accuracy": on_splits.estimate("ensemble", "accuracy"),
    "unscored": on_splits.unscored(),
}

# %% [markdown]
# Over the splits, the vote has an AUC of {{ ci("published.auc") }} and an accuracy of {{ ci("published.accuracy", 1, percent=true) }}. The SVM finds {{ pct("svm.recall") }} of the "yes" cases.
# {% if v("svm.silent") or v("published.unscored") %}
# In {{ [v("svm.silent"), v("published.unscored")] | max }} splits a class was absent or never predicted, and the scores that need it leave those out.
# {% endif %}
#
# (esrd-table)=
# ### Each learner's accuracy

# %%
accuracy = pd.DataFrame(
    {
        (scheme, statistic): {
            name: getattr(pd.Series(each.scores(name, "accuracy")), statistic)()
            for name in ["ensemble", *members]
        }
        for scheme, each in {"Folds": on_folds, "Splits": on_splits}.items()
        for statistic in ("mean", "std")
    }
).sort_values(("Folds", "mean"), ascending=False, kind="stable")
means = accuracy["Folds", "mean"]
results["table"] = {
    "rank": int((means > means["ensemble"] + 1e-12).sum() + 1),
    "range": means.iloc[0] - means.iloc[-1],
    "sd": accuracy.loc["ensemble", ("Folds", "std")],
}
accuracy.columns = ["Folds: mean", "Folds: SD", "Splits: mean", "Splits: SD"]
table(
    accuracy.rename(model_name).rename_axis("Learner"),
    f"Accuracy over {folds} folds and {splits} random splits.",
)

# %% [markdown]
# By mean accuracy over the folds, the vote ranks {{ v("table.rank") }} of 11. The whole table spans {{ num("table.range", 3) }}, and the vote's own SD is {{ num("table.sd", 3) }}.
#
# ## Audit
#
# (esrd-units)=
# ### PCA ranks units, not importance
#
# Unscaled PCA favours whatever has the largest numbers. So we rank the same features again{% if v("laboratory") %} in SI units, and{% endif %} after standardising them.

# %%
rankings = {"As recorded": weights, "Standardised": pca_weights(X, standardise=True)}
if laboratory:
    converted = X.assign(**{name: X[name] * factor for name, factor in TO_SI.items() if name in X})
    rankings = {
        "US units": weights,
        "SI units": pca_weights(converted),
        "Standardised": rankings["Standardised"],
    }
ranks = pd.DataFrame(
    {
        name: each.rank(ascending=False, method="first").astype(int)
        for name, each in rankings.items()
    }
)
results["units.top"] = [cohort.label(each.index[0]) for each in rankings.values()]
if laboratory:
    results["units.creatinine"] = list(ranks.loc["creatinine"])
leading = ranks[(ranks <= 3).any(axis=1) | ranks.index.isin(markers)].sort_values(ranks.columns[0])
plain_names = leading.rename(
    lambda name: cohort.label(name).rsplit(" (", 1)[0] if laboratory else cohort.label(name)
)
table(
    plain_names.rename_axis("Feature"), "The PCA rank of each feature that reaches the top three."
)

# %% [markdown]
# {% if v("laboratory") %}
# Creatinine ranks {{ v("units.creatinine")[0] }} in mg/dL, {{ v("units.creatinine")[1] }} in µmol/L, and {{ v("units.creatinine")[2] }} once standardised. The patients are the same each time.
# The paper finds it dominant and its surviving text gives no units, so that finding may say more about µmol/L than about kidneys.
# {% else %}
# The top feature is {{ v("units.top")[0] }} as recorded, and {{ v("units.top")[1] }} once standardised. Any feature could be put on top by recording it in a small enough unit.
# {% endif %}
#
# (esrd-nesting)=
# ### Choosing on all rows
#
# Features chosen on every row have already seen the test rows, and so have weights. We repeat the same folds with both choices made inside each training set.


# %%
def logistic_chances(
    features: list[str], train: np.ndarray, test: np.ndarray, case: np.ndarray
) -> np.ndarray:
    encoder = Encoder(standardise=True, columns=features)
    model = LogisticRegression().fit(encoder.fit_transform(X.iloc[train]), case[train])
    return model.predict_proba(encoder.transform(X.iloc[test]))[:, 1]


def fit_nested(task: tuple[Split, int]) -> tuple[pd.DataFrame, list[str]]:
    (train, test), draw = task
    ensemble = Ensemble(keep=keep, patience=patience, seed=draw).fit(X.iloc[train], cohort.y[train])
    alone = markers or las_vegas(X.iloc[train], case[train], 1, 5 * X.shape[1], draw).selected
    return ensemble.predict_all(X.iloc[test]).assign(
        marker=logistic_chances(alone, train, test, case)
    ), ensemble.features_


nested_chances, nested_features = zip(
    *parallel_map(fit_nested, zip(all_folds, fold_seeds, strict=True)), strict=True
)
evaluation = evaluate(all_folds, nested_chances)

paired = evaluate(
    all_folds[:folds],
    [
        inside.assign(features=outside["ensemble"], both=outside["all_rows"])
        for inside, outside in zip(nested_chances, chances[splits:], strict=False)
    ],
)
ways = {
    "ensemble": "Both inside the folds",
    "features": "Features on all rows",
    "both": "Features and weights on all rows",
}
rows = {
    words: (
        paired.estimate(name, "auc"),
        paired.difference(name, "ensemble", "auc") if name != "ensemble" else "–",
    )
    for name, words in ways.items()
}
results["nesting.gain"] = paired.difference("both", "ensemble", "auc")
table(
    pd.DataFrame.from_dict(rows, "index", columns=["AUC", "Gain from the leak"]).rename_axis(
        "Chosen"
    ),
    "The weighted vote on the same folds, with 95% intervals.",
)


# %%
def on_noise(draw: int) -> pd.Series:
    shuffled = replace(cohort, y=np.random.default_rng(draw).permutation(cohort.y))
    labels, found = shuffled.y["event"], []
    peeked = las_vegas(X, labels, keep, patience, draw).selected
    for train, test in repeated_folds(shuffled, 5, 1, draw):
        sets = {
            "leaky": peeked,
            "nested": las_vegas(X.iloc[train], labels[train], keep, patience, draw).selected,
        }
        status = status_at(shuffled.y[test], None)
        found.append(
            {
                name: auc(status, logistic_chances(features, train, test, labels))
                for name, features in sets.items()
            }
        )
    return pd.DataFrame(found).mean()


shuffles = 2 if quick else 10
results["noise"] = {
    **pd.DataFrame(parallel_map(on_noise, seeds(seed, "noise", shuffles))).mean(),
    "shuffles": shuffles,
}

# %% [markdown]
# Here the leak changes the AUC by {{ ci("nesting.gain") }}. A leak matters most when the signal is weak. With the labels shuffled, so that there is none,
# logistic regression on features chosen from all rows scores {{ num("noise.leaky", 3) }} over {{ v("noise.shuffles") }} shuffles. With the choice inside the folds it scores {{ num("noise.nested", 3) }}, where the truth is one half.
#
# (esrd-rivals)=
# ### Is the ensemble worth ten models?
#
# We set the nested vote against four simpler answers, on the same {{ v("rival.folds") }} folds. The best member is whichever had the most weight in that fold, so it too is chosen without peeking.

# %%
rivals = {
    name: {
        metric: evaluation.difference("ensemble", name, metric) for metric in ("auc", "accuracy")
    }
    for name in ("best_member", "logistic", "marker", NULL)
}
results["rival"] = rivals | {"folds": len(all_folds)}
for metric in ("auc", "accuracy"):
    results[metric] = {
        name: evaluation.estimate(name, metric) for name in [*evaluation.models, NULL]
    }
results["auc"] = {
    name: evaluation.estimate("marker", "auc")
    for name in markers
    if f"auc.{name}" not in results.values
}

names = {name: model_name(name) for name in rivals} | {
    "marker": f"{results['marker'][0].upper()}{results['marker'][1:]} alone",
    NULL: f'Always "{results["commoner"]}"',
}
frame = pd.DataFrame.from_dict(
    {names[name]: tuple(each.values()) for name, each in rivals.items()},
    "index",
    columns=["Gain in AUC", "Gain in accuracy"],
)
table(
    frame.rename_axis("The vote against"),
    "Paired differences, with 95% intervals that allow for overlapping folds. Above 0, the vote is better.",
)

# %% [markdown]
# {% from "parts.md" import compared %}
# The vote's AUC is {{ compared("rival.best_member.auc") }} its best member's, and {{ compared("rival.marker.auc") }} that of {{ v("marker") }} alone.
# Its accuracy is {{ compared("rival.marker.accuracy") }} that marker's, and {{ compared("rival.null.accuracy") }} that of always answering "{{ v("commoner") }}".

# %% tags=["paper-data"]
errors, tested = int(results.printed("errors.ensemble")), int(results.printed("counts.test"))
results["five_errors"] = wilson(errors, tested)
if laboratory:
    edges = [0, 1, 1.5, 2, 3, 5, np.inf]
    bands = pd.cut(
        X["creatinine"],
        edges,
        labels=[
            *(f"{low:g} to {high:g}" for low, high in pairwise(edges[:-1])),
            "over 5",
        ],
    )
    by_band = pd.Series(case).groupby(bands, observed=True).agg(["sum", "size"])
    on_dialysis = {band: wilson(*row) for band, row in by_band.iterrows()}
    results["bands"] = {
        "lowest": next(iter(on_dialysis.values())),
        "highest": list(on_dialysis.values())[-1],
    }

    named = {"creatinine", "cystatin_c", "clearance", "urea_nitrogen", "phosphorus"}
    results.claim("selected.named", len(named & set(wrapped.selected)))
    results.claim("pca.creatinine", weights["creatinine"])
for name, value in {"dialysis": case.sum(), "other": (~case).sum(), "features": X.shape[1]}.items():
    results.claim(f"counts.{name}", value)
results.claim("auc.ensemble", results["published.auc"])
results.claim("errors.ensemble", tested * (1 - results["published.accuracy"]))
results.claim("rank.ensemble", results["table.rank"])
results.conclude("ensemble_beats_members", *rivals["best_member"].values())

# %% [markdown] tags=["paper-data"]
# {% from "parts.md" import printed %}
# ### How sure is "{{ printed("errors.ensemble") }} errors in {{ printed("counts.test") }}"?
#
# That is an error rate of {{ ci("five_errors", 1, percent=true) }}, by Wilson's interval. One test set of that size cannot separate learners whose accuracies differ by a point or two.
#
# (esrd-timing)=
# ### Who is on dialysis is not when to start
#
# The label records a decision that doctors have already made, largely from creatinine and its relatives. A model that predicts it has learnt their habit.

# %% tags=["paper-data"]
if laboratory:
    axes = plots.intervals(on_dialysis, "On dialysis", "By creatinine (mg/dL)")
    percent_axis(axes.xaxis)
    show(
        axes,
        caption="The share on dialysis in each band of creatinine, with 95% intervals.",
        alt="The share on dialysis in six bands of creatinine.",
    )

# %% [markdown] tags=["paper-data"]
# {% if v("laboratory") %}
# In the lowest band {{ pct("bands.lowest", 1) }} are on dialysis, and in the highest {{ pct("bands.highest") }}.
# {% endif %}
# Dialysis also changes the very values that predict it. To learn when to start, one needs values from before the decision, and what then happened to similar patients who started earlier or later.
# No score on this label, however high, can supply that.

# %% [markdown]
# ## Done properly
#
# (esrd-size)=
# ### Is the sample large enough?
#
# {% from "performance.md" import sample_size, scheme %}
# {{ sample_size() }}
#
# (esrd-discrimination)=
# ### Three ways to combine
#
# Besides the weighted vote, we try an equal vote, and stacking: a logistic regression on the members' log odds. All three reuse the same fitted members. "One marker alone" is {{ v("marker") }}.
# {{ scheme("cv") }}

# %%
record_sample_size(results, cohort, None)
compared = ["ensemble", "equal_vote", "stacking", "best_member", "logistic", "marker"]
performance = Performance(results, "cv", evaluation, cohort, reference="logistic", models=compared)
performance.show_discrimination()
show(
    plots.model_intervals({name: evaluation.estimate(name, "auc") for name in members}, "AUC"),
    caption="The ten members' nested AUC, with 95% intervals.",
    alt="Dots and intervals of each member's AUC.",
)

# %% [markdown]
# {% from "performance.md" import discrimination %}
# {{ discrimination("cv") }}
#
# ### Precision and recall
#
# Accuracy flatters any model when one answer is common. Precision asks how many of those flagged are true cases, at each share of the cases found.

# %%
everyone, recalls, curves = status_at(cohort.y, None), np.linspace(0.05, 1, 20), {}
for name in ("ensemble", "stacking", "logistic", "marker"):
    held_out, chance = evaluation.stacked(name)
    curve = precision_recall(everyone.take(held_out), chance)
    curves[name] = pd.Series(
        curve.precision[np.searchsorted(curve.recall, recalls - 1e-9)], recalls
    )
    scores = precision_recall_fscore_support(
        case[held_out], chance > 0.5, average="binary", zero_division=np.nan
    )
    results["precision"], results["recall"] = {name: scores[0]}, {name: scores[1]}
axes = plots.lines(curves, "Recall", "Precision")
axes.set_ylim(0, 1.02)
show(
    axes,
    caption="Precision against recall, over all held-out predictions.",
    alt="Precision-recall curves of four models.",
)

# %% [markdown]
# Answering yes above a chance of one half, the weighted vote finds {{ pct("recall.ensemble") }} of the cases, and the share of its alarms that are true is {{ pct("precision.ensemble") }}.
#
# (esrd-calibration)=
# ### Are the predicted chances right?

# %%
performance.show_calibration()

# %% [markdown]
# {% from "performance.md" import calibration %}
# {{ calibration("cv") }}
#
# (esrd-benefit)=
# ### Would it help a decision?

# %%
performance.show_net_benefit()

# %% [markdown]
# {% from "performance.md" import net_benefit %}
# {{ net_benefit("cv") }}
#
# (esrd-subgroups)=
# ### Does it work for everyone?

# %%
performance.show_subgroups("ensemble", subgroup_masks(cohort, cohort.predictors[:3]))

# %% [markdown]
# {% from "performance.md" import subgroups %}
# {{ subgroups("cv") }}
#
# ### Are the selected features stable?

# %%
kept = pd.DataFrame([X.columns.isin(features) for features in nested_features], columns=X.columns)
frequency = kept.mean().sort_values(ascending=False, kind="stable")
results["stability"] = {
    "frequency": frequency,
    "sets": len(kept.drop_duplicates()),
    "steady": [cohort.label(name) for name in frequency.index[frequency >= 0.8]],
}
show(
    plots.bars(
        100 * frequency.head(12).rename(cohort.label),
        "Folds that kept it (%)",
        marked=results["selected.features"],
        width=4.5,
    ),
    caption="How often the wrapper kept each of the leading features. Those chosen on all rows are in blue.",
    alt="Bar chart of selection frequency.",
)

# %% [markdown]
# The {{ v("rival.folds") }} folds chose {{ v("stability.sets") }} different {{ "set" if v("stability.sets") == 1 else "sets" }} of features.
# {% if v("stability.steady") %}
# Kept in at least four folds of five: {{ listed("stability.steady") }}.
# {% else %}
# No feature was kept in four folds of five.
# {% endif %}
#
# ### What drives the vote

# %%
final = Ensemble(features=wrapped.selected, seed=seed).fit(X, cohort.y)
patients, background = (
    sample_rows(X[wrapped.selected], 30 if quick else 150, seed),
    sample_rows(X[wrapped.selected], 40, seed + 1),
)
show_attribution(
    results,
    "shap",
    shapley(final.predict, patients, background, seed=seed),
    cohort,
    "the weighted vote's chance",
)

# %% [markdown]
# By {term}`Shapley value`, the vote leans most on {{ v("shap.ranked")[0] }}.
#
# {% include "checklist.md" %}
#
# ## Record
#
# The paper leaves these choices open. Ours were:
#
# - **PCA weights.** The formula above, on unscaled features.{% if v("laboratory") %} The value beside the paper's is in US units, as recorded.{% endif %}
# - **The wrapper.** It draws sets of one fixed size, and scores each by the three-fold log loss of a logistic regression, on at most 5,000 rows.
# - **The classifiers.** scikit-learn's defaults on standardised features, with gaps at the training median or commonest level. The SVM's probabilities come from Platt scaling.
# - **The vote.** Weights from the AUC on a quarter of the training rows, and "yes" above one half.
# - **The splits.** Random and unstratified.
#
# {% include "record.md" %}

# %%
results.publish()
