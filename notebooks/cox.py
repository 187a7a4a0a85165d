# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The Cox model, step by step
#
# {% include "opening.md" %}
#
# Cox regression asks how much each predictor multiplies the rate of an event, without saying what that rate is.
# This chapter builds the model from the ground up, fits it, and checks it.
# {% if not own_data %}
# It follows a Korean blog tutorial, adds the confidence bands that the tutorial's author wished for, and corrects two of its remarks.
# {% endif %}
#
# **What the fit shows.**
# {% if v("cox.raises") %}
# The hazard of {{ v("event_name") }} is clearly higher with {{ listed("cox.raises") }}.
# {% endif %}
# {% if v("cox.lowers") %}
# The hazard is clearly lower with {{ listed("cox.lowers") }}.
# {% endif %}
# {% if not v("cox.raises") and not v("cox.lowers") %}
# No predictor's interval excludes a hazard ratio of 1.
# {% endif %}
# The model puts {{ pct("cox.concordance") }} of comparable pairs of people in the right order, on the rows it was fitted to.
# {% if v("cox.ph.drifting") %}
# Its central assumption is in doubt for {{ listed("cox.ph.drifting") }}.
# {% else %}
# No single predictor clearly breaks its central assumption.
# {% endif %}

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
import numpy as np
import pandas as pd
from lifelines import CoxPHFitter, KaplanMeierFitter

from survutil.data.load import load_cohort
from survutil.data.outcome import outcome
from survutil.datasets.embedded import ROSSI
from survutil.evaluation.cox_checks import predicted_curve, proportional_hazards
from survutil.evaluation.explain import typical_profile
from survutil.evaluation.groups import levels, log_rank
from survutil.evaluation.incidence import Censoring, Curve
from survutil.evaluation.intervals import around
from survutil.models.cox import Cox
from survutil.models.hazard import HazardModel
from survutil.models.likelihood import RiskSets
from survutil.report import plots
from survutil.report.cox_summary import CoxSummary
from survutil.report.curves import curve_panel, survival_curves, time_points
from survutil.report.describe import show_baseline, show_flow
from survutil.report.display import rounded, show, table
from survutil.report.results import Results
from survutil.report.style import dashed, panel

results = Results("cox", globals())
columns = {"time": time, "event": event, "event_value": event_value, "predictors": predictors}
cohort = load_cohort(data, [ROSSI], **columns, reading=reading)
results.use(cohort)
complete = cohort.complete_cases()

# %%
tutorial = [name for name in ("race", "prio") if name in cohort.X and cohort.source.kind == "paper"]
focused = cohort.find("focus", focus or tutorial or cohort.predictors[:2])
results["focus"] = [cohort.label(name) for name in focused]

# %% [markdown]
# (cox-data)=
# ## The data
#
# {% if not own_data %}
# The Rossi study followed men released from prison for a year, and recorded the week of each man's first arrest.
# Half of them were given financial aid, at random. Nothing else here was randomised, so the other effects are associations.
# {% endif %}
# {% include "notes.md" %}

# %%
show_flow(cohort)
show_baseline(cohort)

# %% [markdown]
# ## Censoring: times that are only partly known
#
# For {{ pct("censored") }} of these people, follow-up ended without {{ v("event_name") }}. Their time is {term}`censored <censoring>`:
# we know only that it is longer than the time observed. Dropping them would keep just those who did badly.
# Counting their last day as an event would invent events.

# %%
results["censored"] = 1 - cohort.y["event"].mean()
toy = outcome([2, 3, 3, 5, 6, 8], [True, False, True, True, False, True])
axes = panel("Time", "Made-up person", size=(3.5, 2.4))
for row, (happened, length, _) in enumerate(toy, start=1):
    axes.plot([0, length], [row, row], c="C0")
    axes.plot(
        length,
        row,
        "X" if happened else "o",
        c="C1" if happened else "C0",
        mfc=None if happened else "w",
        ms=8,
    )
axes.set(yticks=range(1, 7), xlim=(0, 9), ylim=(6.6, 0.4))
show(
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
results["km.median"] = kaplan_meier.median_survival_time_
results["follow_up"] = Censoring(cohort.y).median()

groups = levels(cohort, focused[0])
results["log_rank"] = log_rank(cohort.y, groups)
show(
    *survival_curves(cohort, title="Everyone"),
    *survival_curves(cohort, groups, cohort.label(focused[0])),
    caption="Observed curves with 95% bands. The numbers beneath count those still followed at each tick.",
    alt="Curves of the outcome over time.",
)

# %% [markdown]
# {% if v("competing") %}
# These data have {term}`competing events <competing event>`, so the figure shows {term}`cumulative incidence` in place of Kaplan-Meier, and every hazard below is the hazard of {{ v("event_name") }} alone.
# {% elif v("km.median") is none %}
# The curve never falls to one half, so the median time to {{ v("event_name") }} is not reached.
# {% else %}
# The median time to {{ v("event_name") }} is {{ num("km.median", 1) }} {{ v("time_unit") }}.
# {% endif %}
# Split by {{ v("focus")[0] }}, the groups {{ "differ" if (v("log_rank.p") or 0) < 0.05 and v("log_rank.df") else "do not clearly differ" }} (log-rank test, {{ pval("log_rank.p") }}).
# But a split cannot hold the other predictors fixed. For that we need a model.
#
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

# %%
model = HazardModel(Cox(ties="efron")).fit(complete.X, complete.y)
fit, terms = model.learner_, model.encoder_.terms_
Z = model.encoder_.transform(complete.X)

first = int(np.argmax(fit.estimable_))
slopes = fit.coef_[first] + fit.se_[first] * np.linspace(-3, 3, 41)
risk_sets = RiskSets(complete.y, "efron")
heights = [
    risk_sets.evaluate(Z @ fit.coef_ + Z[:, first] * (slope - fit.coef_[first])).value
    for slope in slopes
]
axes = panel(f"Coefficient of {cohort.label(terms[first])}", "Log partial likelihood")
axes.plot(slopes, heights)
dashed(axes, x=fit.coef_[first])
show(
    axes,
    caption="The log partial likelihood as one coefficient moves and the others stay put. The fit is the top of the hill.",
    alt="A smooth hill with a dashed line at its peak.",
)

# %% [markdown]
# When several events share a time, their order is unknown. Breslow's method lets each of them face the full risk set.
# Efron's takes the tied people out bit by bit, which is closer to the truth.

# %%
event_times = pd.Series(complete.y["time"][complete.y["event"]])
breslow = Cox(ties="breslow").fit(Z, complete.y)
shifts = np.abs(breslow.coef_ - fit.coef_) / fit.se_
results["ties"] = {
    "share": event_times.duplicated(keep=False).mean(),
    "shift": shifts[fit.estimable_].max(),
}

# %% [markdown]
# Here {{ pct("ties.share") }} of the events share their time with another. Changing the method moves no coefficient by more than
# {{ num("ties.shift", 3) }} of its standard error. We use Efron's, as R and lifelines do; scikit-survival defaults to Breslow's.
#
# (cox-fit)=
# ## The fit

# %%
summary = CoxSummary(results, "cox", model, complete)
summary.show_table(f"Cox regression for {cohort.event_name}.")
summary.show_plot()

# %% [markdown]
# A ratio of 1.25 means a quarter more hazard at every moment, with the other predictors held fixed.
# {% if v("cox.not_estimable") %}
# The ratio for {{ listed("cox.not_estimable") }} cannot be estimated: such a group has no events, or no complete cases. No penalty was applied.
# {% endif %}
# Taken together, the predictors {{ "do better than" if v("cox.test.likelihood_ratio.p") < 0.05 else "do not clearly improve on" }} no model
# (likelihood ratio {{ num("cox.test.likelihood_ratio.statistic", 1) }} on {{ v("cox.test.likelihood_ratio.df") }} degrees of freedom, {{ pval("cox.test.likelihood_ratio.p") }}).
# The {term}`C-index` is {{ num("cox.concordance", 3) }}, with a standard error of {{ num("cox.concordance_se", 3) }}.
#
# The book fits Cox models with its own small routine, because later chapters fit them by the hundred thousand.
# Here is the same model from lifelines.

# %%
results["lifelines_gap"] = None
if fit.estimable_.all():
    frame = (
        pd.DataFrame(Z).add_prefix("x").assign(time=complete.y["time"], event=complete.y["event"])
    )
    stock = CoxPHFitter().fit(frame, duration_col="time", event_col="event")
    results["lifelines_gap"] = np.max(np.abs(stock.params_.to_numpy() - fit.coef_) / fit.se_)

# %% [markdown]
# {% if v("lifelines_gap") is none %}
# That comparison is skipped on these data, since a ratio that cannot be estimated has no value to agree on.
# {% else %}
# The largest gap between the two, in standard errors, is {{ "under 0.001" if v("lifelines_gap") < 0.001 else num("lifelines_gap", 3) }}.
# {% endif %}
#
# (cox-effects)=
# ## Partial effects, with their uncertainty
#
# To draw a curve we need the baseline after all. Once $\beta$ is known, each event adds one over the total relative hazard at risk to the
# cumulative baseline $H_0(t)$, and $S(t \mid x) = \exp\big({-H_0(t)}\, e^{x^\top \beta}\big)$.
# Below, one predictor changes while the others stay at a typical value.

# %%
profile, times, panels = typical_profile(complete.X), time_points(complete), []
for name in focused:
    column, curves = complete.X[name], {}
    numeric = column.dtype != "category"
    values = (
        np.unique(column.quantile([0.1, 0.9], interpolation="nearest"))
        if numeric
        else column.value_counts().index[:4]
    )
    for value in column.unique() if column.nunique() == 2 else values:
        value = float(f"{value:.3g}") if numeric and column.nunique() > 2 else value
        person = profile.assign(**{name: value}).astype(profile.dtypes.to_dict())
        if results["competing"]:
            curve = Curve(times, model.predict_incidence(person, times)[0], np.zeros(len(times)))
        else:
            curve = predicted_curve(model, person, times)
        label = levels(complete, name, person[name])[0] if column.nunique() == 2 else value
        curves[label if isinstance(label, str) else rounded(label)] = curve
    panels.append(
        curve_panel(
            cohort,
            dict(sorted(curves.items(), key=lambda item: item[1].risk[-1])),
            cohort.label(name),
            results["competing"],
        )
    )
show(
    *panels,
    caption="Predicted curves for a made-up person who is typical in every other way"
    + ("." if results["competing"] else ", with pointwise 95% bands."),
    alt="Predicted curves at different values of one predictor.",
)

# %% [markdown]
# {% if v("competing") %}
# These curves combine a model of {{ v("event_name") }} with one of the competing event. They are drawn without bands.
# {% else %}
# The bands carry the uncertainty of both the coefficients and the baseline. Two bands can overlap even when the effect is clear,
# because the curves share a baseline and err together. Judge the effect by its hazard ratio's interval, and use the bands to see how well one person's outlook is known.
# {% endif %}
#
# (cox-assumption)=
# ## Are the hazards proportional?
#
# At each event, compare the predictor of the person who had it with the average among those at risk. That gap is a Schoenfeld residual.
# If an effect is constant, the residuals show no trend in time. The test below looks for one {cite:p}`grambsch1994`.

# %%
summary.show_proportional_hazards()
summary.show_residuals()

# %% [markdown]
# Over all predictors together, there is {{ "evidence" if v("cox.ph.overall.p") < 0.05 else "no clear evidence" }} that effects change with time ({{ pval("cox.ph.overall.p") }}).
# {% if v("cox.ph.drifting") %}
# Singly, the test flags {{ listed("cox.ph.drifting") }}. A hazard ratio for such a predictor is an average over this follow-up, and would differ over a longer one.
# {% endif %}
# Each row is its own test, so one small p among many is weak evidence.
#
# ## Stratification
#
# A predictor that breaks the assumption can be moved out of the exponent. Each of its levels $s$ then gets its own baseline,
# $h(t \mid x) = h_s(t) \exp(x^\top \beta)$, and people are compared only within a level. The price is that it gets no hazard ratio.

# %%
tests = proportional_hazards(model).by_predictor
[layer] = cohort.find("stratify", [stratify or min(tests, key=lambda name: tests[name].p)])
results["stratified.by"] = cohort.label(layer)
if len(cohort.predictors) > 1:
    layered = complete.with_column(layer, levels(complete, layer).remove_unused_categories())
    stratified = CoxSummary(
        results, "stratified", HazardModel(strata=[layer]).fit(layered.X, layered.y), layered
    )
    both = {label: (summary.ratios[label], ratio) for label, ratio in stratified.ratios.items()}
    table(
        pd.DataFrame.from_dict(both, "index", columns=["Plain model", "Stratified"]).rename_axis(
            "Predictor"
        ),
        f"Hazard ratios with 95% intervals, before and after stratifying by {cohort.label(layer)}.",
        digits=2,
    )
    results["stratified.ph"] = proportional_hazards(stratified.model).overall

# %% [markdown]
# {% if has("stratified.ph.p") %}
# We stratified by {{ v("stratified.by") }}{% if not parameters.stratify %}, which had the smallest p in the test above{% endif %}; a number with many values is first cut at its median.
# The overall test on the remaining predictors gives {{ pval("stratified.ph.p") }}{% if v("stratified.ph.p") < 0.05 %}, so this alone does not settle the matter{% endif %}.
# {% else %}
# This model has one predictor, so stratifying by it would leave nothing to estimate.
# {% endif %}
#
# (cox-remarks)=
# ## Two things that the model does not say
#
# {% if own_data %}Both are easy to misread from the formula.{% else %}The tutorial makes both of these remarks, and both are easy to misread from the formula.{% endif %}
# We test them on simulated people, whose truth we know.
#
# **"As a predictor grows, its coefficient grows."** It does not. The coefficient $\beta$ is one fixed number; it is the product $x\beta$ that grows.
# Below, the true coefficient is {{ num("remark.truth", 1) }}, and we estimate it apart in each quarter of the predictor's range.

# %%
rng, people, truth = np.random.default_rng(seed), 8000, 0.5
x = rng.uniform(0, 8, people)
simulated = outcome(rng.exponential(np.exp(-truth * x)), np.ones(people, bool))

by_quarter = {}
for low in range(0, 8, 2):
    rows = (low <= x) & (x < low + 2)
    part = Cox().fit(x[rows, None], simulated[rows])
    by_quarter[f"x from {low} to {low + 2}"] = around(part.coef_[0], part.se_[0])
estimates = [each.value for each in by_quarter.values()]
results["remark"] = {
    "truth": truth,
    "lowest": min(estimates),
    "highest": max(estimates),
    "growth": np.exp(truth * 6),
}
show(
    plots.intervals(by_quarter, "Estimated coefficient", null=truth),
    caption="Simulated data. The coefficient in four ranges of the predictor, with 95% intervals. The dashed line is the truth.",
    alt="Four intervals around the true coefficient.",
)

# %% [markdown]
# From the first quarter to the last, the hazard grows {{ num("remark.growth", 0) }}-fold. The estimates stay between {{ num("remark.lowest") }} and {{ num("remark.highest") }}.
#
# **"The baseline hazard rises with time."** It need not. The *cumulative* hazard can only rise, since it is a running total, but the hazard itself may do anything.
# Below are three simulated cohorts with the same coefficient, whose baselines fall, stay level and rise.

# %%
edges, baselines = np.linspace(0.1, 1.3, 7), {}
x = pd.DataFrame({"x": rng.normal(size=people)})
for name, shape in {"Falling": 0.5, "Level": 1.0, "Rising": 2.0}.items():
    weibull = rng.exponential(np.exp(-truth * x["x"])) ** (1 / shape)
    simulated_model = HazardModel().fit(x, outcome(weibull, np.ones(people, bool)))
    cumulative = -np.log(simulated_model.predict_survival(pd.DataFrame({"x": [0.0]}), edges)[0])
    baselines[name] = pd.Series(np.diff(cumulative) / np.diff(edges), (edges[1:] + edges[:-1]) / 2)
    results[f"remark.{name.lower()}"] = simulated_model.learner_.coef_[0]
show(
    plots.lines(baselines, "Time", "Estimated baseline hazard", marker="o"),
    caption="Simulated data. The baseline hazard that Cox's model recovers from each cohort.",
    alt="Three lines: one falling, one level and one rising.",
)

# %% [markdown]
# The estimated coefficients are {{ num("remark.falling") }}, {{ num("remark.level") }} and {{ num("remark.rising") }}.
# The model was told nothing of the baseline's shape, and did not need to be. That freedom is the point of Cox's method.
#
# ## Record
#
# The Cox tables use complete cases. A typical person has each number at its median and each category at its commonest level.
#
# {% include "record.md" %}

# %%
results.publish()
