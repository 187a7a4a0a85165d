# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown] own_title="Ten classifiers vote: your cohort"
# # Kidney failure: ten classifiers vote on dialysis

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

import numpy as np
import pandas as pd
from scipy.stats import binomtest
from sklearn import ensemble, metrics, naive_bayes, neighbors, neural_network, svm, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression

import survutil as su
from survutil import compared, number, percent
from survutil.datasets import analytes, clinic, esrd
from survutil.evaluation.comparison import NULL, Evaluation, Prediction
from survutil.evaluation.intervals import over_folds
from survutil.evaluation.resampling import evaluate_splits, repeated_folds
from survutil.models.ensemble import Ensemble, vote_weights
from survutil.models.selection import las_vegas, loading_weights
from survutil.models.splits import Split, at_most, groups_of, random_split
from survutil.parallel import parallel_map, seeds
from survutil.report import plots, privacy, style, wording

su.use_style()
results = su.Results("esrd", globals())

# %%
if quick:
    splits, folds, repeats, patience = 2, 3, 1, min(patience, 30)

columns = {"event": event, "event_value": event_value, "predictors": predictors}
cohort = su.load_cohort(data, esrd.esrd_datasets(seed), **columns, reading=reading, binary=True)
results.use(cohort)
results["timing"] = su.timing(cohort, known_at_baseline)

# %%
simulated = cohort.source.kind == "simulated"
results["assumptions"] = clinic.ASSUMPTIONS if simulated else []
results["laboratory"] = laboratory = cohort.source.kind != "user" and "creatinine" in cohort.X
usual_marker = ["creatinine"] if laboratory else []
markers = cohort.find("marker", [marker]) if marker else usual_marker

results.leave_out("other-features" if laboratory else "laboratory")
for kind in {"stand-in", "simulated"} - {cohort.source.kind}:
    results.leave_out(kind)

# %% [markdown]
# (esrd-data)=
# ## Data

# %% [markdown] tags=["stand-in"]
# The paper's patients came from one hospital's kidney department. Ours are adults in a US national survey who had been told that they have weak kidneys.
# Fewer of them are on dialysis, so accuracy is not comparable with the paper's.

# %% [markdown] tags=["simulated"]
# This clinic is simulated in the shape of the paper's. `survutil fetch` brings real people from the NHANES survey in its place.

# %%
if time:
    su.say(
        "This method takes a yes/no outcome, so follow-up time is not used: “yes” means that the event was recorded at all.",
        "If follow-up varies, a survival model suits these data better.",
    )

# %%
MOST_ROWS = 10_000
results["sampled"] = MOST_ROWS if cohort.n > MOST_ROWS else 0
if cohort.n > MOST_ROWS:
    sampled = np.isin(np.arange(cohort.n), at_most(cohort.n, MOST_ROWS, seed))
    cohort = cohort.exclude(~sampled, "Not in the random sample")
    su.say(
        f"The classifiers are slow on large tables, so everything below uses a random {MOST_ROWS:,} rows."
    )
su.require_events(cohort, 30, non_events=30)
X, case = cohort.X, cohort.y["event"]

# %%
su.say(su.in_words(cohort))
su.show_flow(cohort)
parts = {"Yes": cohort.take(case), "No": cohort.take(~case)}
su.show_baseline(cohort, parts, caption=f"The predictors, by {cohort.event_name}.")

# %% [markdown] tags=["simulated"]
# ### What the simulator assumes

# %% tags=["simulated"]
su.say(*clinic.ASSUMPTIONS, bullets=True)

# %% [markdown]
# ## As published
#
# ### Principal components
#
# Principal component analysis finds the directions in which the features vary most. We weight feature $j$ by its loadings $v_{kj}$ and each component's share of the variance $\lambda_k$,
# as $w_j = \sum_k \lambda_k |v_{kj}|$, and show it as a percentage of the largest. The features are left in their own units, and the outcome plays no part.


# %%
def weigh(features: pd.DataFrame, standardise: bool = False) -> pd.Series:
    numbers = su.Encoder(ordinal=True, standardise=standardise, predict_gaps=False).fit_transform(
        features
    )
    pca = PCA().fit(pd.DataFrame(numbers, columns=features.columns))
    return loading_weights(pca)


weights = weigh(X)
top = cohort.label(weights.index[0])
results["pca"] = {"top": top, "weight": weights}

# %%
su.show(
    plots.bars(weights.head(12).rename(cohort.label), "Weight (% of the top feature)", width=4.5),
    caption="The leading features by unscaled PCA weight.",
    alt=f"Bar chart of PCA weights, led by {top}.",
)
su.say(f"The top feature is {su.spoken(cohort, top)}.")

# %% [markdown]
# (esrd-wrapper)=
# ### The Las Vegas wrapper
#
# The wrapper draws a random set of features, scores it by cross-validation, and keeps it if it beats the best so far.
# It stops after a long run of failures. The paper describes no split before this step, so here it sees every row.

# %%
selected, errors = las_vegas(X, case, keep, patience, seed)
selected_labels = [cohort.label(name) for name in selected]
results["selected"] = {"features": selected_labels, "draws": len(errors), "patience": patience}

# %%
progress = pd.Series(errors, range(1, len(errors) + 1))
su.show(
    plots.lines({"Best so far": progress}, "Draw", "Cross-validated log loss"),
    caption=f"The wrapper's progress, with {wording.counted(len(selected), 'feature')} in each draw.",
    alt="A falling staircase of error against the number of draws.",
)
su.say(
    f"It stops after {len(errors):,} draws, when {patience:,} in a row have failed, and keeps {su.spoken(cohort, selected_labels)}."
)

# %% [markdown]
# ### Ten classifiers and a weighted vote
#
# Each classifier $m$ gives a probability $p_m$, and the ensemble takes their weighted mean. The paper says only that a better classifier gets more weight. We use how far its {term}`AUC` lies above a coin's:
#
# $$p = \sum_m w_m\, p_m, \qquad w_m \propto \mathrm{AUC}_m - \tfrac{1}{2}.$$

# %%
members = {
    "random_forest": ensemble.RandomForestClassifier(),
    "adaboost": ensemble.AdaBoostClassifier(),
    "gradient_boosting": ensemble.GradientBoostingClassifier(),
    "svm": CalibratedClassifierCV(svm.SVC(), cv=3, ensemble=False),
    "knn": neighbors.KNeighborsClassifier(),
    "naive_bayes": naive_bayes.GaussianNB(),
    "decision_tree": tree.DecisionTreeClassifier(),
    "mlp": neural_network.MLPClassifier(),
    "extra_trees": ensemble.ExtraTreesClassifier(),
    "logistic": LogisticRegression(),
}

# %% [markdown]
# The classifiers are fitted once, to three quarters of the training rows, and the weights come from the last quarter.
# We repeat that on random splits, and on the folds of a {term}`cross-validation`.


# %%
def fit_published(task: tuple[Split, int]) -> tuple[pd.DataFrame, pd.Series]:
    (train, test), draw = task
    vote = Ensemble(members, selected, random_state=draw).fit(
        X.iloc[train], cohort.y[train], groups_of(cohort.groups, train)
    )
    chances = vote.predict_all(X.iloc[test])
    # For the audit: the same votes, weighted by how each member does on every row.
    chances["all_rows"] = chances[list(members)] @ vote_weights(vote.votes(X), case)
    return chances, vote.weights_


def evaluate(divisions: list[Split], chances: list[pd.DataFrame]) -> Evaluation:
    predictions = [
        {name: Prediction(each[name].to_numpy(), each[[name]].to_numpy()) for name in each}
        for each in chances
    ]
    return evaluate_splits(cohort, divisions, predictions, horizons=[None])


# %%
draws = seeds(seed, "splits", splits)
random_splits = [random_split(cohort.n, train_fraction, draw, cohort.groups) for draw in draws]
tasks = zip(random_splits, seeds(seed, "split fits", splits), strict=True)
split_chances, split_weights = zip(*parallel_map(fit_published, tasks), strict=True)
on_splits = evaluate(random_splits, split_chances)

# %%
first_folds = repeated_folds(cohort, folds, 1, seed)
tasks = zip(first_folds, seeds(seed, "fits", folds), strict=True)
fold_chances, fold_weights = zip(*parallel_map(fit_published, tasks), strict=True)
on_folds = evaluate(first_folds, fold_chances)

# %%
shares = pd.DataFrame([*split_weights, *fold_weights]).mean().sort_values(ascending=False)
results["splits"] = {"count": splits, "folds": folds}
results["weights"] = shares
su.show(
    plots.bars(100 * shares.rename(su.model_name), "Mean weight (%)", width=4.5),
    caption=f"Each classifier's weight in the vote, over {splits} random splits and {folds} folds.",
    alt="Bar chart of the ten weights.",
)

# %% [markdown]
# (esrd-test)=
# ### The SVM, the ROC curve and the confusion matrix
#
# The paper calls the support vector machine its core, and also reports on it separately. Precision is the share of an answer that is right; recall is the share of a class that is found.


# %%
def class_report(truth: np.ndarray, chance: np.ndarray) -> pd.DataFrame:
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        truth, chance > 0.5, labels=[False, True], zero_division=np.nan
    )
    return pd.DataFrame({"precision": precision, "recall": recall, "f1": f1}, ["No", "Yes"])


truths = [case[rows.test] for rows in random_splits]
reports = list(map(class_report, truths, [chances["svm"] for chances in split_chances]))
report = pd.concat(reports).groupby(level=0).mean()
silent = sum(each.isna().any(axis=None) for each in reports)
results["svm"] = {**report.loc["Yes"], "silent": silent}

# %%
su.show(
    report.rename(columns=str.capitalize).rename_axis("Class"),
    caption=f"The SVM on test rows: means over {splits} splits.",
)

# %%
truth, first = truths[0], split_chances[0]
matrix = metrics.confusion_matrix(truth, first["ensemble"] > 0.5, labels=[False, True])
counts = [privacy.shown_counts(row, cohort.min_cell) for row in matrix.tolist()]
su.show(
    pd.DataFrame(counts, ["No", "Yes"], ["Predicted no", "Predicted yes"]).rename_axis("Truth"),
    caption="The weighted vote's confusion matrix on the first split's test rows.",
)

# %%
curves = {name: metrics.roc_curve(truth, first[name])[:2] for name in ("ensemble", "svm")}
su.show(
    plots.roc_curves(curves, "", cohort.min_cell),
    caption="ROC curves on the first split's test rows.",
    alt="ROC curves of the weighted vote and the SVM.",
)

# %%
published = {metric: on_splits.estimate("ensemble", metric) for metric in ("auc", "accuracy")}
results["published"] = published | {"unscored": on_splits.unscored()}
lacking = max(silent, on_splits.unscored())
su.say(
    f"Over the splits, the vote has an AUC of {number(published['auc'], 3)} and an accuracy of {percent(published['accuracy'], 1)}.",
    f"The SVM finds {percent(report.loc['Yes', 'recall'])} of the “yes” cases.",
    f"In {wording.counted(lacking, 'split')} a class was absent or never predicted, and the scores that need it leave those out."
    if lacking
    else "",
)

# %% [markdown]
# (esrd-table)=
# ### Each learner's accuracy

# %%
table = {}
for scheme, scored in {"Folds": on_folds, "Splits": on_splits}.items():
    each = pd.DataFrame({name: scored.scores(name, "accuracy") for name in ["ensemble", *members]})
    table |= {f"{scheme}: mean": each.mean(), f"{scheme}: SD": each.std()}
table = pd.DataFrame(table).sort_values("Folds: mean", ascending=False, kind="stable")

means, spread = table["Folds: mean"], table.loc["ensemble", "Folds: SD"]
rank, span = (means > means["ensemble"] + 1e-12).sum() + 1, means.max() - means.min()
results["table"] = {"rank": rank, "range": span, "sd": spread}

# %%
su.show(
    table.rename(su.model_name).rename_axis("Learner"),
    caption=f"Accuracy over {folds} folds and {splits} random splits.",
)
su.say(
    f"By mean accuracy over the folds, the vote ranks {rank} of {len(table)}.",
    f"The whole table spans {number(span, 3)}, and the vote's own SD is {number(spread, 3)}.",
)

# %% [markdown]
# ## Audit
#
# (esrd-units)=
# ### PCA ranks units, not importance
#
# Unscaled PCA favours whatever has the largest numbers: any feature could be put on top by recording it in a small enough unit.
# So we rank the same features again on other scales. The patients are the same each time.

# %%
rankings = {"As recorded": weights}
feature_labels = {name: cohort.label(name) for name in X}

# %% tags=["laboratory"]
converted = {name: X[name] * factor for name, factor in analytes.TO_SI.items() if name in X}
rankings = {"US units": weights, "SI units": weigh(X.assign(**converted))}
feature_labels = {name: label.rsplit(" (", 1)[0] for name, label in feature_labels.items()}

# %%
rankings["Standardised"] = weigh(X, standardise=True)
ranks = pd.DataFrame(
    {scale: each.rank(ascending=False, method="first") for scale, each in rankings.items()}
).astype(int)
results["units.top"] = tops = [cohort.label(each.index[0]) for each in rankings.values()]

# %%
leading = ranks[(ranks <= 3).any(axis=1) | ranks.index.isin(markers)].sort_values(ranks.columns[0])
su.show(
    leading.rename(feature_labels).rename_axis("Feature"),
    caption="The PCA rank of each feature that reaches the top three, and of any marker tested below.",
)

# %% tags=["laboratory"]
results["units.creatinine"] = in_us, in_si, standardised = list(ranks.loc["creatinine"])
su.say(
    f"Creatinine ranks {in_us} in mg/dL, {in_si} in µmol/L, and {standardised} once standardised.",
    "The paper finds it dominant and its surviving text gives no units, so that finding may say more about µmol/L than about kidneys.",
)

# %% tags=["other-features"]
first_recorded, first_standardised = (su.spoken(cohort, label) for label in tops[:2])
su.say(
    f"The top feature is {first_recorded} as recorded, and {first_standardised} once standardised."
)

# %% [markdown]
# (esrd-nesting)=
# ### Choosing on all rows
#
# Features chosen on every row have already seen the test rows, and so have weights. We repeat the same folds with both choices made inside each training set.
# Each fold also fits a logistic regression to one marker alone, as a rival for later.


# %%
def logistic_chances(features: list[str], rows: Split, labels: np.ndarray) -> np.ndarray:
    encoder = su.Encoder(standardise=True, columns=features, predict_gaps=False)
    model = LogisticRegression().fit(encoder.fit_transform(X.iloc[rows.train]), labels[rows.train])
    return model.predict_proba(encoder.transform(X.iloc[rows.test]))[:, 1]


def fit_nested(task: tuple[Split, int]) -> tuple[pd.DataFrame, list[str]]:
    rows, draw = task
    training = cohort.take(rows.train)
    vote = Ensemble(members, keep=keep, patience=patience, random_state=draw)
    chances = vote.fit(training.X, training.y, training.groups).predict_all(X.iloc[rows.test])
    alone = markers or las_vegas(training.X, case[rows.train], 1, 5 * X.shape[1], draw).selected
    return chances.assign(marker=logistic_chances(alone, rows, case)), vote.features_


# %%
all_folds = repeated_folds(cohort, folds, repeats, seed)
tasks = zip(all_folds, seeds(seed, "fits", len(all_folds)), strict=True)
nested_chances, nested_features = zip(*parallel_map(fit_nested, tasks), strict=True)
nested = evaluate(all_folds, nested_chances)

# %%
side_by_side = [
    inside.assign(features=outside["ensemble"], both=outside["all_rows"])
    for inside, outside in zip(nested_chances[:folds], fold_chances, strict=True)
]
paired = evaluate(first_folds, side_by_side)
leaks = {name: paired.difference(name, "ensemble", "auc") for name in ("features", "both")}
results["nesting.gain"] = leaks["both"]

# %%
ways = {
    "ensemble": "Both inside the folds",
    "features": "Features on all rows",
    "both": "Features and weights on all rows",
}
table = {
    words: [paired.estimate(name, "auc"), leaks.get(name, "–")] for name, words in ways.items()
}
su.show(
    pd.DataFrame(table, ["AUC", "Gain from the leak"]).T.rename_axis("Chosen"),
    caption=f"The weighted vote on the first {folds} folds alone, with 95% intervals. Later tables use every repeat.",
)
su.say(f"Here the leak changes the AUC by {number(leaks['both'], 3)}.")

# %% [markdown]
# A leak matters most when the signal is weak. So we shuffle the labels, which leaves no signal at all, and a true AUC of one half.


# %%
def on_noise(draw: int) -> pd.Series:
    shuffled = replace(cohort, y=np.random.default_rng(draw).permutation(cohort.y))
    labels, divisions = shuffled.y["event"], repeated_folds(shuffled, 5, 1, draw)
    peeked, areas = las_vegas(X, labels, keep, patience, draw).selected, []
    for rows in divisions:
        fair = las_vegas(X.iloc[rows.train], labels[rows.train], keep, patience, draw).selected
        chances = [logistic_chances(features, rows, labels) for features in (peeked, fair)]
        areas.append([metrics.roc_auc_score(labels[rows.test], each) for each in chances])
    return pd.DataFrame(areas, columns=["leaky", "nested"]).mean()


# %%
shuffles = 2 if quick else 10
noise = pd.DataFrame(parallel_map(on_noise, seeds(seed, "noise", shuffles))).mean()
results["noise"] = {**noise, "shuffles": shuffles}
su.say(
    f"Over {shuffles} shuffles, logistic regression on features chosen from all rows scores {number(noise['leaky'], 3)}.",
    f"With the choice inside the folds it scores {number(noise['nested'], 3)}.",
)

# %% [markdown]
# (esrd-rivals)=
# ### Is the ensemble worth ten models?
#
# We set the nested vote against four simpler answers, on the same folds. The best member is whichever had the most weight in that fold, so it too is chosen without peeking.

# %%
auc, accuracy = (
    {name: nested.estimate(name, metric) for name in [*nested.models, NULL]}
    for metric in ("auc", "accuracy")
)
rivals = {
    name: {metric: nested.difference("ensemble", name, metric) for metric in ("auc", "accuracy")}
    for name in ("best_member", "logistic", "marker", NULL)
}
results["auc"] = dict.fromkeys(markers, auc["marker"]) | auc
results["accuracy"] = accuracy
results["rival"] = rivals | {"folds": len(all_folds)}

# %%
results["marker"] = alone = cohort.label(markers[0]) if markers else "the best single predictor"
results["commoner"] = commoner = "yes" if case.mean() > 0.5 else "no"
names = {"marker": f"{alone[0].upper()}{alone[1:]} alone", NULL: f"Always “{commoner}”"}
table = pd.DataFrame(rivals).T.rename(lambda name: names.get(name, su.model_name(name)))
table = table.map(number, digits=3, null=0)
table.columns = ["Gain in AUC", "Gain in accuracy"]
su.show(
    table.rename_axis("The vote against"),
    caption=f"Paired differences over {len(all_folds)} folds, with 95% intervals that allow for their overlap. Above 0, the vote is better.",
)
su.say(
    f"The vote's AUC is {compared(rivals['best_member']['auc'])} its best member's, and {compared(rivals['marker']['auc'])} that of {su.spoken(cohort, alone)} alone.",
    f"Its accuracy is {compared(rivals['marker']['accuracy'])} that marker's, and {compared(rivals[NULL]['accuracy'])} that of always answering “{commoner}”.",
)

# %% tags=["paper-data"]
by_fold = pd.DataFrame({name: nested.scores(name, "accuracy") for name in ["ensemble", *members]})
strays = (by_fold - by_fold.mean()).abs()
of_members, of_vote = strays[list(members)].mean(axis=1), strays["ensemble"]
steadier = over_folds((of_members - of_vote).to_numpy(), nested.test_to_train)
results.conclude("ensemble_is_steadier", steadier)
su.say(
    f"The paper also finds the vote steadier. From fold to fold, its accuracy lies {number(of_vote.mean(), 4)} from its mean,",
    f"and the average member's {number(of_members.mean(), 4)}.",
)

# %% [markdown] tags=["paper-data"]
# ### How sure is the paper's error rate?


# %% tags=["paper-data"]
def wilson(count: int, total: int) -> su.Estimate:
    return su.Estimate(count / total, *binomtest(count, total).proportion_ci(method="wilson"))


wrong, tested = int(results.printed("errors.ensemble")), int(results.printed("counts.test"))
results["five_errors"] = error_rate = wilson(wrong, tested)
su.say(
    f"The paper counts {wrong} errors in {tested}. That is an error rate of {percent(error_rate, 1)}, by Wilson's interval.",
)

# %% [markdown] tags=["paper-data"]
# (esrd-timing)=
# ### Who is on dialysis is not when to start
#
# The label records a decision that doctors have already made, largely from creatinine and its relatives. A model that predicts it has learnt their habit.

# %% tags=["laboratory"]
band_names = ["0 to 1", "1 to 1.5", "1.5 to 2", "2 to 3", "3 to 5", "over 5"]
bands = pd.cut(X["creatinine"].to_numpy(), [0, 1, 1.5, 2, 3, 5, np.inf], labels=band_names)
by_band = pd.Series(case).groupby(bands, observed=True)
on_dialysis = {band: wilson(cases.sum(), len(cases)) for band, cases in by_band}
lowest, *_, highest = on_dialysis.values()
results["bands"] = {"lowest": lowest, "highest": highest}

# %% tags=["laboratory"]
axes = plots.intervals(on_dialysis, "On dialysis", "By creatinine (mg/dL)")
style.percent_axis(axes.xaxis)
su.show(
    axes,
    caption="The share on dialysis in each band of creatinine, with 95% intervals.",
    alt="The share on dialysis in six bands of creatinine.",
)
su.say(
    f"In the lowest band {percent(lowest.value, 1)} are on dialysis, and in the highest {percent(highest.value)}."
)

# %% [markdown] tags=["paper-data"]
# Dialysis also changes the very values that predict it. To learn when to start, one needs values from before the decision, and what then happened to similar patients who started earlier or later.
# No score on this label, however high, can supply that.

# %% [markdown]
# ## Done properly
#
# (esrd-size)=
# ### Is the sample large enough?
#
# Riley's criteria {cite:p}`riley2019` are applied to a model that explains 15% of what any could. A stronger one needs fewer patients,
# and machine-learning models need more.

# %%
results["size"] = size = su.sample_size(cohort, None)
su.say(su.in_words(size))

# %% [markdown]
# (esrd-discrimination)=
# ### Three ways to combine
#
# Besides the weighted vote, we try an equal vote, and stacking: a logistic regression on the members' log odds. All three reuse the same fitted members.
# Every step that learns from data, from filling gaps to choosing features, is repeated inside each fold, and never sees
# the patients it is then scored on. All models share the same folds, and the intervals allow for the overlap between training sets {cite:p}`nadeau2003,bayle2020`.

# %%
scores = nested.only(["ensemble", "equal_vote", "stacking", "best_member", "logistic", "marker"])
results["cv"] = ranking = su.discrimination(scores, reference="logistic")
su.show(ranking, caption="Discrimination, cross-validated, with 95% intervals.")
su.say(f"“One marker alone” is {su.spoken(cohort, alone)}.", su.in_words(ranking))

# %%
su.show(
    plots.model_intervals({name: auc[name] for name in members}, "AUC"),
    caption="The ten members' nested AUC, with 95% intervals.",
    alt="Dots and intervals of each member's AUC.",
)

# %% [markdown]
# ### Precision and recall
#
# Accuracy flatters any model when one answer is common. Precision asks how many of those flagged are true cases, at each share of the cases found.

# %%
steps, curves, at_half = np.linspace(0.05, 1, 20), {}, {}
for name in ("ensemble", "stacking", "logistic", "marker"):
    held_out, chance = nested.stacked(name)
    precision, recall, _ = map(np.flip, metrics.precision_recall_curve(case[held_out], chance))
    curves[name] = pd.Series(precision[np.searchsorted(recall, steps - 1e-9)], steps)
    at_half[name] = class_report(case[held_out], chance).loc["Yes"]
at_half = pd.DataFrame(at_half)
results["precision"], results["recall"] = at_half.loc["precision"], at_half.loc["recall"]

# %%
axes = plots.lines(curves, "Recall", "Precision")
axes.set_ylim(0, 1.02)
su.show(
    axes,
    caption="Precision against recall, over all held-out predictions.",
    alt="Precision-recall curves of four models.",
)
su.say(
    f"Answering yes above a chance of one half, the weighted vote finds {percent(at_half.loc['recall', 'ensemble'])} of the cases,",
    f"and the share of its alarms that are true is {percent(at_half.loc['precision', 'ensemble'])}.",
)

# %% [markdown]
# (esrd-calibration)=
# ### Are the predicted chances right?
#
# A model can rank well and still misjudge the risk. The {term}`Brier score` measures the error of each risk, and {term}`calibration`
# asks whether those who were given one chance in five had the event one time in five.

# %%
results["cv"] = calibration = su.calibration(scores)
su.show(calibration)
su.say(su.in_words(calibration))

# %% [markdown]
# (esrd-benefit)=
# ### Would it help a decision?
#
# {term}`Net benefit <net benefit>` asks whether acting on a model would do more good than acting on everyone or on no one.
# The right threshold is a clinical choice. We test one near the overall risk, where a model has the most room to help.

# %%
results["cv"] = benefit = su.net_benefit(scores)
su.show(benefit, caption="Net benefit of acting on the predicted risk.")
su.say(su.in_words(benefit))

# %% [markdown]
# (esrd-subgroups)=
# ### Does it work for everyone?
#
# A subgroup's score tends to be lower than the whole cohort's, because its patients are more alike.

# %%
results["cv"] = by_subgroup = su.subgroup_scores(scores, "ensemble")
su.show(
    by_subgroup,
    caption="The weighted vote within subgroups that have at least ten events, cross-validated, with 95% intervals.",
)
su.say(su.in_words(by_subgroup))

# %% [markdown]
# ### Are the selected features stable?

# %%
kept = pd.DataFrame([X.columns.isin(features) for features in nested_features], columns=X.columns)
frequency, sets = (
    kept.mean().sort_values(ascending=False, kind="stable"),
    len(kept.drop_duplicates()),
)
steady = [cohort.label(name) for name in frequency.index[frequency >= 0.8]]
results["stability"] = {"frequency": frequency, "sets": sets, "steady": steady}

# %%
leading = 100 * frequency.head(12).rename(cohort.label)
su.show(
    plots.bars(leading, "Folds that kept it (%)", marked=selected_labels, width=4.5),
    caption="How often the wrapper kept each of the leading features. Those chosen on all rows are in blue.",
    alt="Bar chart of selection frequency.",
)
su.say(
    f"The {len(kept)} folds chose {f'{sets} different sets' if sets > 1 else 'the same set'} of features.",
    f"At least four folds in five keep {su.spoken(cohort, steady)}."
    if steady
    else "No feature was kept in four folds of five.",
)

# %% [markdown]
# ### What drives the vote
#
# A {term}`Shapley value` is one feature's share in one prediction. We work them out for the vote on the selected features, fitted to all rows.

# %%
final = Ensemble(members, selected, random_state=seed).fit(X, cohort.y, cohort.groups)
results["shap"] = attribution = su.shapley(
    final.predict, cohort.select(selected), rows=30 if quick else 150, background=40, seed=seed
)
su.show(attribution, caption="Shapley contributions to the weighted vote's chance.")
su.say(su.in_words(attribution))

# %% [markdown]
# (esrd-gaps)=
# ## Our choices
#
# The paper leaves these open.
#
# - **PCA weights.** The formula above, on unscaled features in the units that they were recorded in.
# - **The wrapper.** It draws sets of one fixed size, and scores each by the three-fold log loss of a logistic regression, on at most 5,000 rows.
# - **The classifiers.** scikit-learn's defaults on standardised features, with gaps at the training median or commonest level. The SVM's probabilities come from Platt scaling.
# - **The vote.** Weights from the AUC on a quarter of the training rows, and "yes" above one half.
# - **The splits.** Random and unstratified.

# %% [markdown] tags=["laboratory"]
# The PCA weight that stands beside the paper's is in US units.

# %% tags=["laboratory"]
named = {"creatinine", "cystatin_c", "clearance", "urea_nitrogen", "phosphorus"}
results.claim("selected.named", len(named & set(selected)))
results.claim("pca.creatinine", weights["creatinine"])

# %% tags=["paper-data"]
results.claim("counts.dialysis", case.sum())
results.claim("counts.other", (~case).sum())
results.claim("counts.features", X.shape[1])
results.claim("auc.ensemble", auc["ensemble"].value)
results.claim("errors.ensemble", tested * (1 - published["accuracy"].value))
results.claim("rank.ensemble", rank)
results.conclude("ensemble_beats_members", *rivals["best_member"].values())
results.conclude("predicts_dialysis", auc["ensemble"])
results.conclude("ensemble_beats_marker", rivals["marker"]["auc"])

# %% [markdown] tags=["summary"]
# (esrd-verdict)=
# ## Verdict

# %% [markdown] tags=["summary", "own-data"]
# The method picks a few features and lets ten classifiers vote on a yes/no outcome.

# %% [markdown] tags=["summary", "paper-data"]
# {cite:t}`xiong` pick five of 25 laboratory values and let ten classifiers vote on who is on dialysis. They offer the model as a guide to when dialysis should start.
# Their hospital's records are private, so **we cannot test their scores**.

# %% tags=["summary", "paper-data"]
others = (
    "simulated patients, as an illustration" if simulated else "other people with kidney disease"
)
su.say(
    f"They report an AUC of {results.as_printed('auc.ensemble')}. We can run the method on {others}."
)

# %% tags=["summary"]
right = {name: percent(each.value, 1) for name, each in accuracy.items()}
su.say(
    f"With every choice made inside the folds, the weighted vote has an AUC of {number(auc['ensemble'], 3)}.",
    f"That is {compared(rivals['marker']['auc'])} the {number(auc['marker'], 3)} of {su.spoken(cohort, alone)} alone.",
    f"The vote is right {right['ensemble']} of the time and that one marker {right['marker']};",
    f"always answering “{commoner}” is right {right[NULL]} of the time.",
)

# %%
results.publish()
