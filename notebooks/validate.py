# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown] own_title="A published model in your cohort"
# # Testing a published model: a worked example

# %% [markdown] tags=["paper-data"]
# Does a model that was fitted elsewhere work in these patients? This chapter takes a saved model, or one typed from a paper, and tests it unchanged. For your own:
#
# ```bash
# survutil run validate -p model model.yml -p data patients.csv -p time years -p event died
# ```

# %%
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

# %% tags=["parameters"]
# The model: the example, a saved model file, or a model typed in YAML.
model: Literal["mayo"] | Path = "mayo"
# The cohort: the example, or your own file. It needs each column that the model names.
data: Literal["auto", "pbc"] | Path = "auto"
# The column of follow-up times.
time: str | None = None
# The column that says whether the event happened.
event: str | None = None
# The values of that column that mean the event; not needed for 0/1 or true/false.
event_value: list[str] | None = None
# True if every predictor is known when follow-up starts, or a list of those that are.
known_at_baseline: bool | list[str] = False
# Times by which risks are judged. The default is each of the model's own that follow-up reaches.
horizons: list[Annotated[float, Field(gt=0)]] | None = None
# The risk at which one would act, for net benefit. The default is the overall risk by each horizon.
threshold: Annotated[float, Field(gt=0, lt=1)] | None = None
# Columns that define subgroups. The default is the model's first three predictors.
subgroups: list[str] | None = None
# The update to save. The default is none, or baseline for a model that has no baseline.
update: Literal["none", "baseline", "slope", "refit"] | None = None
# Cross-validation folds, for the updates.
folds: Annotated[int, Field(ge=3, le=20)] = 5
# Repeats of cross-validation. The default falls from 10 to 1 as the cohort grows.
repeats: Annotated[int, Field(ge=1, le=100)] | None = None
# Seeds every fold and resample.
seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
# How to read your file.
reading: dict = {}
# Fewer repeats.
quick: bool = False

# %%
import numpy as np

import survutil as su
from survutil import number, percent
from survutil.data.model_cohort import load_for_model
from survutil.datasets.outside_trial import OUTSIDE_TRIAL
from survutil.evaluation import published as checks
from survutil.evaluation.defaults import suited_repeats
from survutil.evaluation.risk_groups import THIRDS
from survutil.folders import find_book
from survutil.report import privacy
from survutil.report.asides import Advice, Aside, Passage
from survutil.report.follow_up_limits import limit_sentences
from survutil.report.methods.forms import working_title
from survutil.report.model_file import landmark_note
from survutil.report.model_input import load_model
from survutil.report.published import Published
from survutil.report.views.calibration import calibration_figures, observed_risks, verdict_sentences
from survutil.report.views.cohort import landmark_sentence
from survutil.report.views.published import UPDATE_WORDS, gaps_filled
from survutil.report.views.scores import left_out
from survutil.report.wording import by_horizon, by_horizons

su.use_style()
results = su.Results("validate", globals())

# %%
given = load_model(find_book() / "book/data/mayo.yml" if model == "mayo" else model)
columns = {"time": time, "event": event, "event_value": event_value}
published = Published(
    given, load_for_model(given, data, [OUTSIDE_TRIAL], columns, reading, subgroups)
)
cohort, unit = published.cohort, published.cohort.time_unit
su.require_events(cohort)
results.use(cohort)
results["model"] = {"name": published.name, "typed": published.typed}
working_title(f"External validation of a model to predict {cohort.event_name}")
results["timing"] = timing = su.timing(cohort, known_at_baseline)
results["horizons"] = times = checks.shared_horizons(published.horizons, horizons, cohort)

# %%
gives_risks, competing = bool(published.horizons), cohort.y["competing"].any()
chosen = update or ("none" if gives_risks else "baseline")
sections = {
    "mayo": model == "mayo",
    "risks": gives_risks,
    "ranks-only": not gives_risks,
    "ignores-competing": gives_risks and competing and not published.allows_for_competing,
    "update": chosen != "none",
    "no-update": chosen == "none",
}
for section, applies in sections.items():
    if not applies:
        results.leave_out(section)

# %% [markdown]
# (validate-data)=
# ## The model and the patients

# %% [markdown] tags=["mayo"]
# The Mayo score {cite:p}`dickson1989` predicts death in primary biliary cholangitis:
#
# > 0.871 ln bilirubin − 2.53 ln albumin + 0.039 age + 2.38 ln prothrombin time + 0.859 oedema
#
# Oedema counts 0 if there is none, 0.5 if it is untreated or controlled by diuretics, and 1 if it persists despite them. The score is typed here with no baseline.

# %% [markdown] tags=["paper-data"]
# The patients were followed at the Mayo Clinic beside a trial in that disease, but took no part in it. A liver transplant counts as {term}`censoring` unless `competing` names it.

# %% tags=["main-figure", "main-table"]
gives = f"gives the risk of {given['event']}{by_horizons(published.horizons or [None], given['time_unit'])}"
unchecked = [] if horizons else [each for each in published.horizons if each not in times]
su.say(
    f"The model, “{published.name}”, {gives if gives_risks else 'only ranks patients'}.",
    f"This cohort had too little follow-up, or no event, to check its risk{by_horizons(unchecked, unit, 'or')}."
    if unchecked
    else "",
    landmark_note(given),
    *limit_sentences(given),
    su.in_words(cohort),
)
su.show_flow(cohort)
su.show_baseline(cohort)

# %% [markdown] journal_title=""
# (validate-units)=
# ### Are the units right?
#
# A wrong unit is the usual mistake, and nothing in a file shows it. So we set each predictor beside the model's centre: the typical value among the patients that it was fitted on.

# %%
results["units"] = mix = checks.case_mix(cohort, published.centres, published.units)
su.show(mix)
su.say(su.in_words(mix))

# %% [markdown] journal_title=""
# (validate-size)=
# ### Are there enough events?
#
# A validation needs at least 100 events, and ideally 200 {cite:p}`collins2016`. With fewer, the intervals are wide, and finding no fault is weak evidence that there is none.

# %%
results["size.events"] = enough = {each: checks.enough_events(cohort, each) for each in times}
short = [each for each in times if not enough[each]]
results["size.enough"] = not short
size_verdict = (
    f"There were too few events for a firm answer: fewer than {checks.ENOUGH}{by_horizons(short, unit)}."
    if short
    else f"There were enough events: at least {checks.ENOUGH}{by_horizon(times[0], unit)}."
)
su.say(size_verdict)

# %% [markdown] journal_title="Discrimination"
# (validate-discrimination)=
# ## Does it rank these patients?
#
# Nothing is fitted here, so the whole cohort is a test set, and the intervals of the {term}`C-index` and the {term}`AUC` come from a {term}`bootstrap` of its patients.
# That holds only if none of them helped to develop the model.

# %% tags=["main-table"]
prediction = published.prediction(times)
tested = checks.judge_fixed(prediction, cohort, times, seed)
results["validation"] = ranking = su.discrimination(tested)
results["published"] = ranking.loc["published"].filter(regex="^(harrell_c|uno_c|auc)")
su.show(ranking, figures=False)

# %% tags=["main-figure"]
thirds = su.cut_scores(prediction.risk, np.quantile(prediction.risk, [1 / 3, 2 / 3]), THIRDS)
su.show(
    *su.survival_curves(cohort, thirds.remove_unused_categories()),
    caption="The outcome in each third of the model's ranking, with 95% bands.",
    alt="Curves for the patients whom the model ranks low, middle and high.",
)
su.say(su.in_words(ranking))

# %% [markdown] journal_title=""
# ### Are its effects the right size?
#
# We put the model's score into a Cox model of its own. A slope of 1 means that its effects hold here; under 1 they are too strong, and over 1 too weak.

# %%
results["published.score_slope"] = slope = checks.score_slope(
    cohort, published.score, published.strata
)
slope_verdict = f"Over all follow-up, the slope on the model's score was {number(slope, null=1)}, which was {su.compared(slope, 'above', 'below', null=1)} 1."
su.say(slope_verdict)

# %% tags=["ranks-only"]
results["published.slope"] = slopes = {
    each: checks.score_slope(cohort.until(each), published.score) for each in times
}
cut = [f"{number(slopes[each], null=1)}{by_horizon(each, unit)}" for each in times]
su.say(f"With follow-up cut at each horizon, it was {su.listed(cut)}.")

# %% [markdown] journal_title=""
# (validate-gaps)=
# ### Do gaps matter?
#
# A gap is predicted from the patient's other predictors, never from their outcome. A saved model brings its own rule for that. A typed one has none, so the rule is learnt from this cohort.

# %%
complete, gap_verdict = cohort.X.notna().all(axis=1).to_numpy(), ""
if complete.all():
    su.say(Aside("There was no gap to fill."))
elif not privacy.part_size(cohort, complete):
    su.say("The rows with a gap, or those without, were too few to be scored apart.")
else:
    whole = tested.within(complete)
    results["complete.harrell_c"] = complete_c = whole.estimate("published", "harrell_c")
    gap_verdict = f"{gaps_filled(cohort)} Among the others, the C-index was {number(complete_c, 3)}"
    if gives_risks:
        ratio = su.calibration(whole).estimates(f"observed_over_expected.{times[-1]:g}")[
            "published"
        ]
        results["complete.observed_over_expected"] = {times[-1]: ratio}
        gap_verdict += (
            f", and observed over expected{by_horizon(times[-1], unit)} was {number(ratio, null=1)}"
        )
    gap_verdict += "."
    su.say(gap_verdict)

# %% [markdown] journal_title="Calibration"
# (validate-calibration)=
# ## Are its risks right?

# %% [markdown] tags=["ranks-only"]
# That cannot be judged. With no baseline the model gives no risk, and so has no {term}`calibration`, {term}`Brier score` or {term}`net benefit`.
# A baseline fitted to these patients would be right on average by construction: it is an update, and is tested as one below.

# %% [markdown] tags=["risks"]
# A model can rank well and still misjudge the risk. The {term}`Brier score` measures the error of each risk, against giving everyone this cohort's overall risk.
# {term}`Calibration <calibration>` asks whether those who were given one chance in five had the event one time in five. Its slope is that of observed on predicted log odds at a horizon.
# Where a {term}`competing event` can come first, the observed risk is the {term}`cumulative incidence`.

# %%
results["risk.observed"] = {each: tested.observed(each) for each in times}

# %% tags=["risks", "main-table"]
results["validation"] = calibration = su.calibration(tested)
results["published"] = calibration.loc["published"]
results["risk.predicted"] = predicted = {
    each: tested.predicted("published", each) for each in times
}
su.show(calibration, figures=False)
su.say(su.in_words(calibration), calibration_figures(calibration, "published"))

# %% tags=["risks", "main-figure"]
at_horizons = su.horizon_curves(tested, "published")
su.show(at_horizons)
su.say(su.in_words(at_horizons))

# %% [markdown] journal_title="" tags=["ignores-competing"]
# ### The cost of ignoring competing events
#
# This model has no term for a competing event. If it was fitted with such events as censoring, it estimates 1 − {term}`Kaplan-Meier`: the risk in a world where nothing else comes first.
# That is always higher than the real risk. Judging the model against both separates this fault from any other.

# %% tags=["ignores-competing"]
results["ignoring"] = overstated = checks.overstatement(tested)
results["risk.kaplan_meier"] = overstated.estimates("kaplan_meier")
su.show(overstated)
su.say(su.in_words(overstated))

# %% [markdown] journal_title="" tags=["risks"]
# (validate-benefit)=
# ### Would it help a decision?
#
# {term}`Net benefit <net benefit>` asks whether acting on the model would do more good than acting on everyone or on no one.
# The right `threshold` is a clinical choice. Without one, we test one near the overall risk, where a model has the most room to help.

# %% tags=["risks"]
at_each = {
    each: checks.judge_fixed(published.prediction([each]), cohort, [each], seed) for each in times
}
for horizon, scores in at_each.items():
    results[f"by.{horizon:g}"] = results["validation"] = benefit = su.net_benefit(scores, threshold)
    su.show(benefit)
    su.say(su.in_words(benefit))

# %% [markdown] journal_title="Performance in subgroups" tags=["supplement"]
# (validate-subgroups)=
# ## Does it work for everyone?
#
# A subgroup's C-index tends to be lower than the whole cohort's, because its patients are more alike.

# %%
for horizon, scores in (at_each if gives_risks else {times[-1]: tested}).items():
    by_subgroup = su.subgroup_scores(scores, "published", subgroups)
    results[f"by.{horizon:g}"] = results["validation"] = by_subgroup
    su.show(by_subgroup)
su.say(su.in_words(by_subgroup))

# %% [markdown] journal_title="Model updating"
# (validate-update)=
# ## Would an update help?
#
# There are three updates, each changing more than the last.
#
# - **A new baseline** keeps every coefficient, and mends risks that are too high or too low overall.
# - **A new slope** also multiplies all the coefficients by one factor.
# - **A refit** keeps the model's terms, and estimates each coefficient afresh.
#
# The more an update learns from these patients, the more it flatters itself on them. So each is judged by {term}`cross-validation`, on the same folds.

# %%
updates = published.updates(seed)
scheme = {"folds": folds, "repeats": 1 if quick else repeats or suited_repeats(cohort.n)}
results["update"] = gains = checks.compare_updates(
    updates, prediction, cohort, times, **scheme, seed=seed
)
thin = published.thin_terms()
no_refit = f"There was no refit: too few patients here had some level or value of {su.spoken(cohort, thin)}."
su.show(gains)
su.say(su.in_words(gains), no_refit if thin else "")

# %% tags=["no-update"]
su.say(
    Aside(
        "To save one of these, with its calculator, set the parameter “update” to baseline, slope or refit."
    )
)

# %% [markdown] journal_title="" tags=["update"]
# (validate-model)=
# ### The updated model
#
# This is the update that `update` names, fitted to all these patients. The calculator runs in your browser and sends nothing anywhere.
# `survutil predict` scores a file of new patients with the same model, which is saved beside the results.
#
# **For research only.** This model has not been tried on a separate cohort, or shown to improve anyone's care. Do not use it to make decisions about a patient.

# %%
results["update.saved"] = chosen
key = {"baseline": "new_baseline", "slope": "new_slope"}.get(chosen, chosen)

# %% tags=["update"]
if key not in gains.index:
    raise su.InputError(f"update: {gains.failed.get(key, no_refit)} Choose another update.")
updated = su.fit_all({key: updates[key]}, cohort, seed)[key]
results.files["model"] = saved = su.export_model(updated, cohort, times)
su.say(f"The saved model is the published one after {UPDATE_WORDS[key]}.")
su.say(*limit_sentences(saved))
su.show_calculator(saved)

# %% [markdown]
# ## Our choices
#
# - **Horizons.** A model is judged only at its own horizons, and its risk is never interpolated between them. An update has a baseline of its own at every time.
# - **Ranking.** Patients are ranked by the model's score. A saved model with strata or a competing event ranks them by its risk at its last horizon.
# - **Competing events** get a hazard in every update. A new baseline keeps any effects that the model has on them, and otherwise gives everyone the same. A new slope fits a second slope for them, and a refit a second set of coefficients, where they are enough for that.
# - **Censoring** may depend on the predictors. Where it clearly does, scores are weighted within groups that were followed alike.

# %% [markdown] tags=["summary"]
# ## In short

# %% tags=["summary"]
c_index = number(ranking.estimates("harrell_c")["published"], 3, null=0.5)
su.say(
    landmark_sentence(cohort),
    su.in_words(mix) if mix.marked("far") else "",
    f"Over all follow-up in this cohort, “{published.name}” had a C-index of {c_index}.",
    slope_verdict,
    ""
    if gives_risks
    else "It has no baseline, so whether its risks are right could not be judged.",
    Aside(left_out(tested, times)),
    bullets=True,
)

# %% tags=["summary", "risks"]
means = su.listed(percent(each, 1) for each in predicted.values())
su.say(
    f"The {'cumulative incidence' if competing else 'risk'} of {cohort.event_name} was {observed_risks(calibration)}. On average, the model predicted {means}.",
    Passage(
        [
            *verdict_sentences(calibration, summary=True),
            calibration_figures(calibration, "published"),
        ]
    ),
    Advice(
        "The model allows for a competing event, and this cohort records none. If there were any, name them as “competing”, or its risks will look too low."
    )
    if published.allows_for_competing and not competing
    else "",
    bullets=True,
)

# %% tags=["summary", "ignores-competing"]
su.say(su.in_words(overstated), bullets=True)

# %% tags=["summary"]
su.say(
    su.in_words(gains),
    "" if chosen == "none" else f"The saved model is the published one after {UPDATE_WORDS[key]}.",
    gap_verdict,
    size_verdict,
    ""
    if timing.confirmed
    else Advice(
        "Nobody has confirmed that every predictor is known when follow-up starts. If one is not, every score here is too good."
    ),
    bullets=True,
)

# %%
results.publish()
