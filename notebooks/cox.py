# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The Cox model, step by step
#
# Cox regression asks how much each predictor multiplies the rate of an event, without saying what that rate is.
# This chapter builds the model from the ground up, fits it, and checks it.

# %% [markdown] tags=["paper-data"]
# It follows a Korean blog tutorial {cite:p}`coxtutorial`, adds the confidence bands that the tutorial's author wished for, and corrects two of its remarks.

# %%
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

# %% tags=["parameters"]
# The cohort: a named source, or your own file.
data: Literal["auto", "rossi"] | Path = "auto"
# The column of follow-up times.
time: str | None = None
# The column that says whether the event happened.
event: str | None = None
# The values of that column that mean the event; not needed for 0/1 or true/false.
event_value: list[str] | None = None
# The predictor columns. Your own file must name them.
predictors: list[str] | None = None
# The predictors whose partial effects are drawn. The default follows the tutorial, or takes the first.
focus: list[str] | None = None
# The predictor to stratify by. The default is the one that departs most from proportional hazards.
stratify: str | None = None
# Seeds the two simulated demonstrations. The fit itself involves no chance.
seed: Annotated[int, Field(ge=0)] = 0
# How to read your file.
reading: dict = {}
# Fewer repeats.
quick: bool = False

# %%
from dataclasses import replace

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter, CoxTimeVaryingFitter, KaplanMeierFitter

import survutil as su
from survutil import number, p_value, percent
from survutil.datasets.embedded import ROSSI
from survutil.datasets.trials import HEART
from survutil.evaluation import cox_checks, explain, incidence, intervals
from survutil.models.likelihood import RiskSets
from survutil.report import curves, plots, privacy, wording
from survutil.report.views.hazard_ratios import labelled_ratios

su.use_style()
results = su.Results("cox", globals())

# %%
columns = {"time": time, "event": event, "event_value": event_value, "predictors": predictors}
cohort = su.load_cohort(data, [ROSSI], **columns, reading=reading)
complete = cohort.complete_cases()
if complete.n < cohort.n and complete.events <= len(su.Encoder().fit(cohort.X).terms_):
    raise su.FitError(
        "This chapter uses only the rows that have every predictor, and they hold no more events than the model has coefficients. "
        "The `cohort` chapter imputes the gaps and uses every row."
    )
results.use(cohort)
results.leave_out("one-cause" if cohort.y["competing"].any() else "competing")
results.leave_out("one-predictor" if len(cohort.predictors) > 1 else "several-predictors")

# %%
tutorial = [name for name in ("race", "prio") if name in cohort.X and cohort.source.kind == "paper"]
focused = cohort.find("focus", focus or tutorial or cohort.predictors[:2])
results["focus"] = [cohort.label(name) for name in focused]

# %% [markdown]
# (cox-data)=
# ## The data

# %% [markdown] tags=["paper-data"]
# The Rossi study followed men released from prison for a year, and recorded the week of each man's first arrest.
# Half of them were given financial aid, at random. Nothing else here was randomised, so the other effects are associations.

# %%
su.say(su.in_words(cohort))
su.show_flow(cohort)
su.show_baseline(cohort)

# %% [markdown]
# ## Censoring: times that are only partly known
#
# When follow-up ends without the event, a person's time is {term}`censored <censoring>`: we know only that it is longer than the time observed.
# Dropping such people would keep just those who did badly. Counting their last day as an event would invent events.

# %%
results["censored"] = censored = 1 - cohort.y["event"].mean()
su.say(f"For {percent(censored)} of this cohort, follow-up ended without {cohort.event_name}.")

# %%
people = pd.DataFrame({"time": [2, 3, 3, 5, 6, 8], "event": [1, 0, 1, 1, 0, 1]}, range(1, 7))
ended, stopped = people.query("event == 1"), people.query("event == 0")
axes = su.panel("Time", "Made-up person", size=(3.5, 2.4))
axes.hlines(people.index, 0, people["time"], color="C0")
axes.plot(ended["time"], ended.index, "X", color="C1", markersize=8)
axes.plot(stopped["time"], stopped.index, "o", color="C0", markerfacecolor="white", markersize=8)
axes.set(yticks=people.index, xlim=(0, 9), ylim=(6.6, 0.4))
su.show(
    axes,
    caption="Six made-up people. A cross is an event; an open circle is where follow-up stopped.",
    alt="Six horizontal lines of follow-up, four ending in an event and two censored.",
)

# %% [markdown]
# ## Kaplan-Meier: survival with no model
#
# At each event time $t_k$, let $n_k$ people be at risk and $d_k$ have the event. The chance of getting past $t_k$, having reached it,
# is $1 - d_k/n_k$. Multiplying these gives the {term}`Kaplan-Meier` estimate:
#
# $$\hat S(t) = \prod_{t_k \le t} \left(1 - \frac{d_k}{n_k}\right).$$
#
# A censored person counts in $n_k$ while followed, and then leaves quietly. That is fair if leaving says nothing about their risk.

# %%
kaplan_meier = KaplanMeierFitter().fit(cohort.y["time"], cohort.y["event"])
results["km.median"] = median = kaplan_meier.median_survival_time_
results["follow_up"] = incidence.Censoring(cohort.y).median()

groups, split_by = su.levels(cohort, focused[0]), cohort.label(focused[0])
su.show(
    *su.survival_curves(cohort, title="Everyone"),
    *su.survival_curves(cohort, groups, split_by),
    caption="Observed curves with 95% bands. The numbers beneath count those still followed at each tick.",
    alt="Curves of the outcome over time.",
)

# %% tags=["one-cause"]
to_event = f"median time to {cohort.event_name}"
if np.isfinite(median):
    su.say(f"The {to_event} is {number(median, 1)} {cohort.time_unit}.")
else:
    su.say(f"The curve never falls to one half, so the {to_event} is not reached.")

# %% [markdown] tags=["competing"]
# These data have {term}`competing events <competing event>`, so the figure shows {term}`cumulative incidence` in place of Kaplan-Meier,
# and every hazard below is that of the event of interest alone.

# %%
results["log_rank"] = log_rank = su.log_rank(cohort.y, groups, cohort.groups)
differ = "differ" if log_rank.p < 0.05 else "do not clearly differ"
su.say(
    f"Split by {su.spoken(cohort, split_by)}, the groups {differ} (log-rank test, {p_value(log_rank.p)}).",
    "But a split cannot hold the other predictors fixed. For that we need a model.",
)

# %% [markdown]
# ## The model, and why the baseline cancels
#
# The {term}`hazard` $h(t)$ is the rate of the event at time $t$ among those who have not had it. {cite:t}`cox1972` wrote it as a product:
#
# $$h(t \mid x) = h_0(t)\, \exp(x^\top \beta).$$
#
# The baseline $h_0(t)$ depends on time alone and may take any shape. The second factor depends on the person alone.
# Divide the hazards of two people, $a$ and $b$, and the baseline cancels:
#
# $$\frac{h(t \mid x_a)}{h(t \mid x_b)} = \exp\big((x_a - x_b)^\top \beta\big).$$
#
# No $t$ is left, so the ratio is the same at all times. This is the assumption of {term}`proportional hazards`.
# If the two differ by one unit of predictor $j$ and in nothing else, their {term}`hazard ratio` is $e^{\beta_j}$.
#
# ## Partial likelihood, and ties
#
# Suppose one event happens at time $t_i$. Of everyone then at risk, the set $R_i$, what was the chance that it happened to person $i$?
# It is their share of the total hazard, and the baseline cancels again. The partial likelihood multiplies these shares over all events:
#
# $$L(\beta) = \prod_{i:\ \text{event}} \frac{\exp(x_i^\top \beta)}{\sum_{j \in R_i} \exp(x_j^\top \beta)}.$$
#
# Only the order of the events matters. The fit is the $\beta$ that makes $L$ largest.
# We find it here with the book's own routine, `su.Cox`, and then move one coefficient away from it.

# %%
model = su.Cox(ties="efron").fit(complete.X, complete.y, complete.groups)
term = model.coef_.notna().idxmax()
best, score = model.coef_[term], model.predict(complete.X)
values = model.encoder_.transform(complete.X)[:, model.coef_.index.get_loc(term)]

moves = model.se_[term] * np.linspace(-3, 3, 41)
risk_sets = RiskSets(complete.y, "efron")
heights = [risk_sets.evaluate(score + move * values).value for move in moves]

# %%
axes = su.panel(f"Coefficient of {cohort.label(term)}", "Log partial likelihood")
axes.plot(best + moves, heights)
plots.dashed(axes, x=best)
summit = "The fit is the top of the hill."
if model.learner_.penalised_:
    summit = (
        "On these data the likelihood has no top, and Firth's penalty decides where the fit stops."
    )
su.show(
    axes,
    caption=f"The log partial likelihood as one coefficient moves and the others stay put. {summit}",
    alt="A smooth curve with a dashed line at the fit.",
)

# %% [markdown]
# When several events share a time, their order is unknown. Breslow's method lets each of them face the full risk set.
# Efron's takes the tied people out bit by bit, which is closer to the truth. We use Efron's, as R and lifelines do; scikit-survival defaults to Breslow's.

# %%
tied = pd.Series(complete.y["time"][complete.y["event"]]).duplicated(keep=False).mean()
breslow = su.Cox(ties="breslow").fit(complete.X, complete.y)
shift = ((breslow.coef_ - model.coef_).abs() / model.se_).max()
results["ties"] = {"share": privacy.blurred_share(tied, cohort.min_cell), "shift": shift}
su.say(
    f"Here {percent(tied)} of the events share their time with another.",
    f"Changing the method moves no coefficient by more than {number(shift, 3)} of its standard error.",
)

# %% [markdown]
# (cox-fit)=
# ## The fit
#
# A hazard ratio of 1.25 means a quarter more hazard at every moment, with the other predictors held fixed.

# %%
results["cox"] = ratios = su.hazard_ratios(model, complete)
results.leave_out("no-finite-fit" if model.ordinary_ else "finite-fit")

# %% [markdown] tags=["finite-fit"]
# In lifelines the whole fit is one line. It takes a table of the complete cases, and the names of its time and event columns.

# %% tags=["finite-fit"]
cox = CoxPHFitter().fit(cohort.frame(), "time", "event")
su.show(
    su.hazard_ratios(cox, complete),
    caption=f"Cox regression for {cohort.event_name}, from lifelines, with ties by Efron's method.",
)

# %% [markdown] tags=["finite-fit"]
# The book has its own small routine because later chapters fit Cox models by the hundred thousand, and it also copes where a ratio has no finite estimate.
# The rest of this page uses it, so the two had better agree.

# %% tags=["finite-fit"]
both = pd.DataFrame({"lifelines": cox.params_.to_numpy(), "su.Cox": model.coef_})
results["lifelines_gap"] = gap = ((both["lifelines"] - both["su.Cox"]).abs() / model.se_).max()
su.show(
    both.rename(cohort.label).rename_axis("Term"),
    caption="The coefficients from both routines, for one unit of each term.",
    digits=5,
)
largest = "under 0.001" if gap < 0.001 else number(gap, 3)
su.say(f"The largest gap between the two, in standard errors, is {largest}.")

# %% [markdown] tags=["no-finite-fit"]
# In lifelines the whole fit is one line, `CoxPHFitter().fit(cohort.frame(), "time", "event")`. These data need more than that,
# because a ratio has no finite estimate or a patient has several rows. The table comes from `su.Cox`, and says what it did.

# %% tags=["no-finite-fit"]
results["lifelines_gap"] = None
su.show(ratios, caption=f"Cox regression for {cohort.event_name}, with ties by Efron's method.")

# %%
su.show(
    su.plot_hazard_ratios(ratios),
    caption="Hazard ratios with 95% intervals. Right of the dashed line means more hazard.",
    alt="Forest plot of the model's hazard ratios.",
)
su.say(su.in_words(ratios))

# %% [markdown]
# Two figures judge the model as a whole. The likelihood ratio sets it against a model with no predictors,
# and the {term}`C-index` is the share of comparable pairs of people that it puts in the right order.

# %%
fit, test = ratios.fit, ratios.fit.test["likelihood_ratio"]
su.say(
    f"Taken together, the predictors {'do better than' if test.p < 0.05 else 'do not clearly improve on'} no model",
    f"(likelihood ratio {number(test.statistic, 1)} on {wording.counted(test.df, 'degree')} of freedom, {p_value(test.p)}).",
    f"The C-index is {number(fit.concordance, 3)}, with a standard error of {number(fit.concordance_se, 3)}.",
)

# %% [markdown]
# (cox-effects)=
# ## Partial effects, with their uncertainty
#
# To draw a curve we need the baseline after all. Once $\beta$ is known, each event adds one over the total relative hazard at risk to the
# cumulative baseline $H_0(t)$, and $S(t \mid x) = \exp\big({-H_0(t)}\, e^{x^\top \beta}\big)$.
# Below, one predictor changes while the others stay at a typical value.


# %%
def values_to_draw(name: str) -> dict[str, float | str]:
    """Both values of a pair, the four commonest levels, or a low and a high number."""
    column = complete.X[name]
    if column.nunique() == 2:
        pair = column.drop_duplicates().sort_values()
        return dict(zip(su.levels(complete, name, pair), pair, strict=True))
    if name in cohort.categorical:
        return {level: level for level in column.value_counts().index[:4]}
    low_and_high = column.quantile([0.1, 0.9], interpolation="nearest")
    return {wording.rounded(value): float(f"{value:.3g}") for value in low_and_high}


# %%
typical, times = explain.typical_profile(complete.X), curves.time_points(complete)
profiles = {
    name: {
        label: typical.assign(**{name: value}).astype(typical.dtypes)
        for label, value in values_to_draw(name).items()
    }
    for name in focused
}

# %% tags=["one-cause"]
panels = []
for name, people in profiles.items():
    drawn = {label: cox_checks.predicted_curve(model, row, times) for label, row in people.items()}
    panels.append(curves.curve_panel(complete, drawn, cohort.label(name)))
su.show(
    *panels,
    caption="Predicted curves for a made-up person who is typical in every other way, with pointwise 95% bands.",
    alt="Predicted curves at different values of one predictor.",
)

# %% [markdown] tags=["one-cause"]
# The bands carry the uncertainty of both the coefficients and the baseline. Two bands can overlap even when the effect is clear,
# because the curves share a baseline and err together. Judge the effect by its hazard ratio's interval, and use the bands to see how well one person's outlook is known.

# %% tags=["competing"]
panels = []
for name, people in profiles.items():
    risks = {label: model.predict_incidence(row, times)[0] for label, row in people.items()}
    drawn = {
        label: incidence.Curve(times, risk, se=np.zeros(len(times)))
        for label, risk in risks.items()
    }
    panels.append(curves.curve_panel(complete, drawn, cohort.label(name), rising=True))
su.show(
    *panels,
    caption="Predicted curves for a made-up person who is typical in every other way.",
    alt="Predicted curves at different values of one predictor.",
)

# %% [markdown] tags=["competing"]
# These curves combine a model of the event with one of the competing event. They are drawn without bands.

# %% [markdown]
# (cox-assumption)=
# ## Are the hazards proportional?
#
# At each event, compare the predictor of the person who had it with the average among those at risk. That gap is a Schoenfeld residual.
# If an effect is constant, the residuals show no trend in time. The test below looks for one {cite:p}`grambsch1994`.

# %%
results["cox"] = drift = su.proportional_hazards(model, complete)
evidence = "evidence" if drift.overall.p < 0.05 else "no clear evidence"
drifting = su.spoken(cohort, drift.drifting)
su.show(drift)
su.say(
    f"Over all predictors together, there is {evidence} that effects change with time ({p_value(drift.overall.p)}).",
    f"Singly, the test flags {drifting}.",
)

# %% [markdown]
# Where an effect changes, its hazard ratio is an average over this follow-up, and would differ over a longer one.
# But each row is its own test, so one small p among many is weak evidence.
#
# ## Stratification
#
# A predictor that breaks the assumption can be moved out of the exponent. Each of its levels $s$ then gets its own baseline,
# $h(t \mid x) = h_s(t) \exp(x^\top \beta)$, and people are compared only within a level. The price is that it gets no hazard ratio.
# A number with many values is first cut at its median.

# %%
least_constant = min(drift.by_predictor, key=lambda name: drift.by_predictor[name].p)
[layer] = cohort.find("stratify", [stratify or least_constant])
results["stratified.by"] = layer_label = cohort.label(layer)

# %% tags=["several-predictors"]
layered = complete.with_column(layer, su.levels(complete, layer).remove_unused_categories())
stratified = su.Cox(strata=[layer]).fit(layered.X, layered.y, layered.groups)
results["stratified"] = within_layers = su.hazard_ratios(stratified, layered)

before, after = pd.Series(labelled_ratios(ratios)), pd.Series(labelled_ratios(within_layers))
su.show(
    pd.DataFrame({"Plain model": before, "Stratified": after}, after.index.rename("Predictor")),
    caption=f"Hazard ratios with 95% intervals, before and after stratifying by {su.spoken(cohort, layer_label)}.",
    digits=2,
)

# %% tags=["several-predictors"]
results["stratified.ph"] = remaining = su.proportional_hazards(stratified, layered).overall
why = "" if stratify else ", which had the smallest p in the test above"
doubt = ", so this alone does not settle the matter" if remaining.p < 0.05 else ""
su.say(
    f"We stratified by {su.spoken(cohort, layer_label)}{why}.",
    f"The overall test on the remaining predictors gives {p_value(remaining.p)}{doubt}.",
)

# %% [markdown] tags=["one-predictor"]
# This model has one predictor, so stratifying by it would leave nothing to estimate.

# %% [markdown] tags=["paper-data"]
# (cox-immortal)=
# ## A predictor that changes: immortal time
#
# Did heart transplants prolong life at Stanford {cite:p}`crowley1977`? Patients were followed from the day that they joined the waiting list.
# It is tempting to compare those who ever had a transplant with those who never did.

# %% tags=["paper-data"]
heart = su.load_cohort("auto", [HEART], intervals=True)
results.use(heart, "heart")
last_rows = ~pd.Index(heart.groups).duplicated(keep="last")  # Rows are in order of time.
ever = replace(heart.take(last_rows), entry=None, groups=None)
tempting = CoxPHFitter().fit(ever.frame(), "time", "event")

# %% [markdown] tags=["paper-data"]
# But to have a transplant, a patient had to live until a heart was found. That wait is *immortal time*: it is credited to the transplant, and nobody can die in it,
# since whoever does is put in the other group. The remedy is to give such a patient two rows, one for the wait and one that enters on the day of the operation.
# At each death, everyone is then compared as they were on that day.

# %% tags=["paper-data"]
rows = heart.frame().assign(patient=heart.groups)
proper = CoxTimeVaryingFitter().fit(rows, "event", "entry", "time", id_col="patient")
results["immortal"] = transplant = {
    name: intervals.around(
        fitted.params_["transplant"], fitted.standard_errors_["transplant"]
    ).exp()
    for name, fitted in {"ever": tempting, "changing": proper}.items()
}

# %% tags=["paper-data"]
su.show(
    *su.survival_curves(ever.until(1000), su.levels(ever, "transplant"), "Ever transplanted"),
    *su.survival_curves(heart.until(1000), su.levels(heart, "transplant"), "Transplanted so far"),
    caption="The same patients, grouped by what was going to happen to them and by what had happened so far. In the second panel, patients move between the groups.",
    alt="Two panels of survival curves. The curves are far apart in the first, and close in the second.",
)
su.say(
    f"Adjusted for age, year and earlier surgery, ever having a transplant has a hazard ratio of {number(transplant['ever'], 3)}.",
    f"Counted from the day that it happened, a transplant has a ratio of {number(transplant['changing'], 3)},",
    f"which is {su.compared(transplant['changing'], null=1)} 1.",
)

# %% [markdown] tags=["paper-data"]
# The same trap awaits any group that is settled after follow-up starts: those who responded, finished their treatment, or were later prescribed a drug.
# The `compare` chapter takes such rows through `entry`. A `landmark` is the other remedy: it starts the clock later, among those still at risk, and groups them as they were then.

# %% [markdown]
# (cox-remarks)=
# ## Two things that the model does not say
#
# Both are easy to misread from the formula. We test them on simulated people, whose truth we know.

# %% [markdown] tags=["paper-data"]
# The tutorial makes both of these remarks.

# %% [markdown]
# **"As a predictor grows, its coefficient grows."** It does not. The coefficient $\beta$ is one fixed number; it is the product $x\beta$ that grows.
# Below, we estimate it apart in each quarter of the predictor's range.

# %%
generator, size, truth = np.random.default_rng(seed), 8000, 0.5
everyone = np.ones(size, bool)
X = pd.DataFrame({"x": generator.uniform(0, 8, size)})
y = su.outcome(generator.exponential(np.exp(-truth * X["x"])), everyone)

by_quarter = {}
for low in range(0, 8, 2):
    rows = X["x"].between(low, low + 2, inclusive="left")
    part = su.Cox().fit(X[rows], y[rows])
    by_quarter[f"x from {low} to {low + 2}"] = intervals.around(part.coef_["x"], part.se_["x"])

# %%
lowest, *_, highest = sorted(estimate.value for estimate in by_quarter.values())
growth = np.exp(truth * 6)
results["remark"] = {"truth": truth, "lowest": lowest, "highest": highest, "growth": growth}
su.show(
    plots.intervals(by_quarter, "Estimated coefficient", null=truth),
    caption="Simulated data. The coefficient in four ranges of the predictor, with 95% intervals. The dashed line is the truth.",
    alt="Four intervals around the true coefficient.",
)
su.say(
    f"The true coefficient is {number(truth, 1)}, so from the first quarter to the last the hazard grows {number(growth, 0)}-fold.",
    f"The estimates stay between {number(lowest)} and {number(highest)}.",
)

# %% [markdown]
# **"The baseline hazard rises with time."** It need not. The *cumulative* hazard can only rise, since it is a running total, but the hazard itself may do anything.
# Below are three simulated cohorts with the same coefficient, whose baselines fall, stay level and rise.

# %%
X = pd.DataFrame({"x": generator.normal(size=size)})
by_shape = {}
for name, shape in {"falling": 0.5, "level": 1.0, "rising": 2.0}.items():
    weibull = generator.exponential(np.exp(-truth * X["x"])) ** (1 / shape)
    by_shape[name] = su.Cox().fit(X, su.outcome(weibull, everyone))

# %%
edges, at_zero, baselines = np.linspace(0.1, 1.3, 7), pd.DataFrame({"x": [0.0]}), {}
for name, fitted in by_shape.items():
    cumulative = -np.log(1 - fitted.predict_incidence(at_zero, edges)[0])
    hazard = np.diff(cumulative) / np.diff(edges)
    baselines[name.capitalize()] = pd.Series(hazard, (edges[1:] + edges[:-1]) / 2)
su.show(
    plots.lines(baselines, "Time", "Estimated baseline hazard", marker="o"),
    caption="Simulated data. The baseline hazard that Cox's model recovers from each cohort.",
    alt="Three lines: one falling, one level and one rising.",
)

# %%
results["remark"] = coefficients = {name: fitted.coef_["x"] for name, fitted in by_shape.items()}
su.say(
    f"The estimated coefficients are {su.listed(map(number, coefficients.values()))}.",
    "The model was told nothing of the baseline's shape, and did not need to be. That freedom is the point of Cox's method.",
)

# %% [markdown]
# ## Our choices
#
# The Cox tables use complete cases. A typical person has each number at its median and each category at its commonest level.

# %% [markdown] tags=["summary"]
# ## What the fit shows

# %% tags=["summary"]
su.say(
    su.in_words(ratios),
    f"The model put {percent(fit.concordance)} of comparable pairs of people in the right order, on the rows it was fitted to.",
    f"Its central assumption was in doubt for {drifting}."
    if drift.drifting
    else "No single predictor clearly broke its central assumption.",
)

# %%
results.publish()
