# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown] own_title="Comparing groups in your cohort"
# # Do these groups differ? A worked example

# %% [markdown] tags=["paper-data"]
# This chapter follows no paper. It gives the tables and figures of a clinical study, and without a file it runs on a public trial. To make them for your patients:
#
# ```bash
# survutil run compare -p data patients.csv -p time months -p event died -p group arm -p predictors age,stage
# ```

# %%
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

# %% tags=["parameters"]
# The cohort: the example, or your own file.
data: Literal["auto", "pbc"] | Path = "auto"
# The column of follow-up times.
time: str | None = None
# The column that says whether the event happened.
event: str | None = None
# The values of that column that mean the event; not needed for 0/1 or true/false.
event_value: list[str] | None = None
# The column of the groups to compare. Without one, the whole cohort is described.
group: str | None = None
# The columns to adjust for. Your own file must name them, or a group, or both.
predictors: list[str] | None = None
# True if the group and every predictor are known when a row's follow-up starts, or a list of those that are.
known_at_baseline: bool | list[str] = False
# Times by which risks are given. The restricted mean runs to the last. The default suits the follow-up.
horizons: list[Annotated[float, Field(gt=0)]] | None = None
# Numbers that enter the model as a logarithm or a spline.
transform: dict[str, Literal["log", "spline"]] = {}
# The number of units that a predictor's hazard ratio is quoted for. The default is a power of ten that suits its spread.
per: dict[str, Annotated[float, Field(gt=0)]] = {}
# Categories whose levels each get their own baseline hazard in the adjusted models.
strata: list[str] = []
# Columns within whose levels the group's effect is estimated. Your own file has none unless you name them.
subgroups: list[str] | None = None
# Seeds the imputation of gaps. Nothing else involves chance.
seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
# How to read your file.
reading: dict = {}
# Changes nothing here: this chapter has no repeats.
quick: bool = False

# %%
import numpy as np

import survutil as su
from survutil import number, p_value
from survutil.data.comparison import load_comparison
from survutil.data.outcome import clusters
from survutil.datasets.trials import PBC
from survutil.evaluation.contrasts import asked_terms
from survutil.evaluation.group_outcomes import changes
from survutil.evaluation.incidence import Censoring
from survutil.report.asides import Advice, Aside
from survutil.report.methods.forms import working_title
from survutil.report.views.cohort import landmark_sentence
from survutil.report.views.hazard_ratios import fit_cautions
from survutil.report.views.ratio_tables import effect_sentence

su.use_style()
results = su.Results("compare", globals())

# %%
example = data in ("auto", "pbc")
if example and not group and not predictors:
    group, transform = "trt", transform or {"bili": "spline", "copper": "log"}
    subgroups, per = ["sex", "stage", "age"] if subgroups is None else subgroups, per or {"age": 10}

columns = {"time": time, "event": event, "event_value": event_value, "predictors": predictors}
design = {"strata": strata, "subgroups": subgroups or []}
cohort, compared, strata_columns = load_comparison(data, PBC, columns, reading, group, **design)
results.use(cohort)
results["known_at_baseline"] = timing = su.timing(cohort, known_at_baseline)
times = su.choose_horizons(horizons, cohort)

# %%
groups = su.levels(cohort, compared) if compared else None
results["group"] = group_label = cohort.label(compared) if compared else None
group_words = su.spoken(cohort, compared) if compared else None
working_title(
    f"Time to {cohort.event_name}{f' by {group_words}' if compared else ''} in {cohort.patients:,} patients"
)
encoder, steps = asked_terms(cohort, transform, per)
competing, late = cohort.y["competing"].any(), cohort.entry is not None
clustered = clusters(cohort.y, cohort.groups, cohort.entry) is not None
moving = bool(compared) and changes(cohort, groups)

# %%
sections = {
    "group": compared,
    "no-group": not compared,
    "adjusted": compared and len(cohort.predictors) > 1,
    "entry": late,
    "no-entry": not late,
    "competing": competing,
    "one-cause": not competing,
    "gaps": cohort.X.drop(columns=strata_columns).isna().any(axis=None),
    "splines": encoder.splines,
    "subgroups": subgroups,
}
for section, applies in sections.items():
    if not applies:
        results.leave_out(section)

# %% [markdown] journal_title="Patients"
# (compare-data)=
# ## The patients

# %% [markdown] tags=["paper-data"]
# The example is the Mayo Clinic's trial of D-penicillamine against placebo in primary biliary cholangitis, a disease of the liver {cite:p}`therneau2000`.
# A liver transplant ends a patient's follow-up. `-p competing transplanted` treats it as a competing event instead.

# %% tags=["main-figure"]
su.say(su.in_words(cohort))
su.show_flow(cohort, None if moving else groups)

# %% tags=["no-group", "main-table"]
su.show_baseline(cohort)

# %% [markdown] tags=["adjusted"]
# A standardised difference is the gap between two groups, in standard deviations. Unlike a p-value it does not change with the size of the study.
# One over 0.1 is commonly taken to be worth adjusting for. In a small trial, chance alone gives several.

# %% tags=["adjusted", "main-table"]
results["balance"] = balance = su.balance(cohort, compared)
su.show(balance)
su.say(su.in_words(balance))

# %% [markdown] tags=["entry"]
# Each row counts only from its `entry`, so nobody is credited with time before they came under observation. The curves therefore describe those who
# were free of the event at the earliest entry, and assume that when a patient enters says nothing of their risk.

# %% tags=["entry", "group"]
if moving:
    su.say(
        "Some patients moved between the groups, and counted in each group while they were in it.",
        Aside(
            "A group's curve, median and mean then describe someone who stays in that group throughout, which no real patient need have done. Rely on the hazard ratio."
        ),
    )

# %% [markdown] journal_title="Outcomes"
# (compare-curves)=
# ## What happened to them

# %% tags=["no-entry"]
results["follow_up"] = follow_up = Censoring(cohort.y).median()
if np.isfinite(follow_up):
    su.say(
        f"The median follow-up, by reverse Kaplan-Meier, was {number(follow_up, 1)} {cohort.time_unit}."
    )

# %% [markdown] tags=["one-cause"]
# The curves are {term}`Kaplan-Meier`'s. The median is the time at which a curve crosses one half, and its limits are where the band does.

# %% [markdown] tags=["competing"]
# A {term}`competing event` can come first, so the curves are the {term}`cumulative incidence`. The median is the time at which a curve reaches one half, and its limits are where the band does.

# %% tags=["main-figure"]
su.show(
    *su.survival_curves(cohort, groups, group_label or "", width=5.5),
    caption=f"{'Cumulative incidence of' if competing else 'Time to'} {cohort.event_name}"
    + (f" by {group_words}" if compared else "")
    + ", with 95% confidence bands and the numbers at risk."
    + (" The bands treat a patient's rows as independent." if clustered else ""),
    alt="Step curves of the outcome over time.",
)

# %% tags=["main-table"]
results["incidence" if competing else "km"] = medians = su.medians(cohort, groups, times)
su.show(medians)
su.say(su.in_words(medians))

# %% [markdown] tags=["group"]
# The log-rank test sets each group's events against the number expected if all had one {term}`hazard`. It adjusts for nothing, and it can miss curves that cross.

# %% tags=["group"]
results["log_rank"] = log_rank = su.log_rank(cohort.y, groups, cohort.groups, cohort.entry)
differ = "differed" if log_rank.p < 0.05 else "did not clearly differ"
tests = [
    f"The hazard of {cohort.event_name} {differ} by {group_words} (log-rank test, {p_value(log_rank.p)})."
]
su.say(*tests)

# %% [markdown] tags=["group", "competing"]
# Gray's test {cite:p}`gray1988` compares the cumulative incidence itself. The two tests can disagree, because a group with more competing events has fewer patients left to have this one.

# %% tags=["group", "competing"]
if late or clustered:
    reason = "every patient to be followed from time 0" if late else "independent rows"
    su.say(f"Gray's test was not made, because it needs {reason}.")
else:
    results["gray"] = gray = su.gray_test(cohort.y, groups)
    differ = "differed" if gray.p < 0.05 else "did not clearly differ"
    tests.append(f"Its cumulative incidence {differ} (Gray's test, {p_value(gray.p)}).")
    su.say(tests[-1])

# %% [markdown] journal_title=""
# (compare-mean)=
# ### The restricted mean
#
# The area under a curve, up to a {term}`horizon`, is a mean time. It needs no assumption about hazards, and it exists even when the median is not reached.

# %% [markdown] tags=["competing"]
# Under a curve of cumulative incidence, it is the time lost to the event, so less is better.

# %%
results["horizon"] = last = times[-1]
results["time_lost" if competing else "rmst"] = means = su.restricted_means(cohort, last, groups)
su.show(means)
su.say(su.in_words(means))

# %% [markdown]
# (compare-cox)=
# ## Hazard ratios
#
# An unadjusted {term}`hazard ratio` comes from a Cox model with one predictor, and an adjusted one from the model with them all.
# Adjustment allows only for what was measured: unless a predictor was assigned at random, its ratio is an association and not an effect.

# %% tags=["main-table"]
cox = su.Cox(strata=strata_columns, encoder=encoder, random_state=seed)
cox.fit(cohort.X, cohort.y, cohort.groups, cohort.entry)
results["cox"] = ratios = su.hazard_ratios(cox, cohort, per=steps)
results["cox.strata"] = [cohort.label(name) for name in strata_columns]

table = su.ratio_table(cox, cohort, per=steps)
results["crude"], results["cox.factor"] = table.findings("crude"), table.tests["adjusted"]
su.show(table)
su.say(
    effect_sentence(table, compared) if compared else "", su.in_words(table), *fit_cautions(ratios)
)

# %% [markdown] journal_title="The complete cases" tags=["gaps", "supplement"]
# (compare-gaps)=
# ### Gaps
#
# Gaps are filled by {term}`multiple imputation` from the other predictors and the outcome {cite:p}`bartlett2015`, which assumes that whether a value is missing depends only on what was observed.
# The complete cases rest on another assumption, so it is reassuring if the two agree.

# %% tags=["gaps"]
if ratios.complete is None:
    su.say("The complete cases had too few events for a model to set beside this one.")
else:
    results["complete"] = ratios.complete
    su.show(
        ratios,
        caption="Adjusted hazard ratios after imputation, beside those of the complete cases.",
    )

# %% [markdown] journal_title="" tags=["splines"]
# (compare-splines)=
# ### Numbers that bend
#
# A {term}`spline` has no single hazard ratio. The table compares its upper quartile with its lower, and the curve shows the rest, short of the extreme values.

# %% tags=["splines"]
results["splines"] = curves = su.spline_curves(cox, cohort)
su.show(curves)
su.say(su.in_words(curves) or "No predictor had enough distinct values for a spline.")

# %% [markdown] journal_title="Competing risks" tags=["competing"]
# (compare-competing)=
# ## The competing event
#
# The ratios above are cause-specific: they compare rates among those who have had neither event. A predictor can also change the risk of one event by changing the rate of the other.

# %% tags=["competing"]
results["competing_cox"] = other = su.ratio_table(cox, cohort, per=steps, competing=True)
su.show(other)
su.say(su.in_words(other))

# %% [markdown] journal_title="" tags=["competing"]
# ### Fine and Gray's model
#
# This model {cite:p}`fine1999` joins the two routes. A subdistribution hazard ratio over 1 means a higher cumulative incidence, by whichever route.
# It is not a ratio of risks. Where follow-up clearly depends on the predictors, enough to move a ratio, its weights come from groups that were followed alike.

# %% tags=["competing", "main-table"]
if late:
    su.say(
        "Fine and Gray's model was not fitted, because its weights need every patient to be followed from time 0."
    )
else:
    results["fine_gray"] = subdistribution = su.fine_gray(cox, cohort, per=steps)
    results["fine_gray.censored_by"] = censored_by = [
        cohort.label(name) for name in subdistribution.censored_by
    ]
    su.show(subdistribution)
    has_effect = compared and not subdistribution.empty
    su.say(
        effect_sentence(subdistribution, compared) if has_effect else "",
        su.in_words(subdistribution),
    )
    if censored_by:
        su.say(
            f"The model's weights allowed for follow-up that varied with {su.spoken(cohort, censored_by)}."
        )

# %% [markdown] journal_title="Subgroups" tags=["subgroups"]
# (compare-subgroups)=
# ## Within subgroups
#
# Among several subgroups, chance will often make one interval exclude 1 and another not. That is no evidence that they differ.
# The test of interaction asks the right question, though it takes many events to find anything. A number with many values is cut at its median.

# %% tags=["subgroups", "main-figure"]
results["subgroups"] = within = su.subgroup_effects(cox, cohort, compared, subgroups)
su.show(within)
su.say(su.in_words(within))

# %% [markdown] journal_title="Model assumptions"
# (compare-checks)=
# ## Does the model fit?
#
# The Cox model assumes {term}`proportional hazards`: that each ratio is constant over time {cite:p}`grambsch1994`. If the group's is not, prefer the restricted mean.
# Another category that breaks the assumption can be moved into `strata`.

# %%
results["cox"] = drift = su.proportional_hazards(cox, cohort)
su.show(drift)
su.say(su.in_words(drift))

# %% [markdown]
# It also assumes that each number acts in a straight line on the log hazard. One that does not is only partly adjusted for, and `transform` can give it a `log` or a `spline`.

# %%
results["cox"] = bends = su.linearity(cox, cohort)
su.show(bends)
su.say(su.in_words(bends))

# %% [markdown]
# ## Our choices
#
# - **Curves** have log-log bands. Risks, medians, restricted means and their tests are not adjusted.
# - **Cox models** use Efron's ties, and Fine and Gray's uses Breslow's, as R's do. A spline is a restricted cubic with up to four knots.
# - **A whole predictor, or an interaction,** has Wald's test; or the likelihood ratio's, where a level has no events.
# - **A row with no group** is left out, and never imputed.

# %% [markdown] tags=["summary"]
# ## In short

# %% tags=["summary"]
if compared:
    tables = [table, subdistribution] if competing and not late else [table]
    findings = [" ".join(tests), *(effect_sentence(each, compared) for each in tables)]
else:
    findings = [su.in_words(table)]
doubts = list(dict.fromkeys(drift.drifting + bends.bent))
unsure = group_label in timing.unconfirmed and not late and not example
su.say(
    landmark_sentence(cohort),
    *findings,
    *fit_cautions(ratios),
    "" if moving else su.in_words(medians),
    "" if moving else su.in_words(means),
    su.in_words(within) if subgroups else "",
    f"The Cox model's assumptions were in doubt for {su.spoken(cohort, doubts)}." if doubts else "",
    Advice(
        f"Nobody has confirmed that {group_words} is known when follow-up starts. If patients join a group later, the wait flatters that group unless the file has entry times or a landmark is set."
    )
    if unsure
    else "",
    bullets=True,
)

# %%
results.publish()
