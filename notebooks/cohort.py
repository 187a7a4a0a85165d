# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown] own_title="A prediction model for your cohort"
# # Your own cohort: a worked example

# %% [markdown] tags=["paper-data"]
# This chapter follows no paper. It is the report that any file of patients gets, and without one it runs on a public cohort. To make one for yours:
#
# ```bash
# survutil check patients.csv
# survutil run cohort -p data patients.csv -p time months -p event died -p predictors age,stage
# ```

# %%
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

# %% tags=["parameters"]
# The cohort: the example, or your own file.
data: Literal["auto", "rotterdam"] | Path = "auto"
# The column of follow-up times.
time: str | None = None
# The column that says whether the event happened.
event: str | None = None
# The values of that column that mean the event; not needed for 0/1 or true/false.
event_value: list[str] | None = None
# The predictor columns, or patterns such as ENSG*. Your own file must name them.
predictors: list[str] | None = None
# True if every predictor is known when follow-up starts, or a list of those that are.
known_at_baseline: bool | list[str] = False
# Times by which risks are predicted and judged. The default suits the follow-up.
horizons: list[Annotated[float, Field(gt=0)]] | None = None
# The model that the report describes and saves. The default is cox, or lasso if the events are too few for that.
final: Literal["cox", "cox_spline", "lasso"] | None = None
# Predictors that the LASSO does not penalise, and so always keeps.
always: list[str] = []
# The models to compare with the final one. Cox is among them wherever the events allow.
models: list[Literal["cox", "cox_spline", "lasso", "forest", "boosting", "deepsurv"]] = [
    "cox",
    "cox_spline",
    "lasso",
    "forest",
    "boosting",
]
# Numbers that enter the Cox and LASSO models as a logarithm or a spline.
transform: dict[str, Literal["log", "spline"]] = {}
# The number of units that a predictor's hazard ratio is quoted for. The default is a power of ten that suits its spread.
per: dict[str, Annotated[float, Field(gt=0)]] = {}
# Categories whose levels each get their own baseline hazard in the Cox models and a final LASSO.
strata: list[str] = []
# A second cohort, with the same columns, on which to score the models. The default gives the example its own.
validation: Literal["auto", "none", "gbsg"] | Path = "auto"
# A column of dates, years or centres. About the last quarter of the rows by it are held out for validation.
validate_by: str | None = None
# With `validate_by`: the centres to hold out, or the first year or date (YYYY-MM-DD) to hold out.
validate_on: list[str] | None = None
# A column that holds an existing risk score, higher meaning worse. It is compared, never refitted.
score: str | None = None
# Columns that define subgroups. The default is the first three predictors.
subgroups: list[str] | None = None
# Cross-validation folds.
folds: Annotated[int, Field(ge=3, le=20)] = 5
# Repeats of cross-validation. The default falls from 10 to 1 as the cohort grows.
repeats: Annotated[int, Field(ge=1, le=100)] | None = None
# Seeds every fold, resample and model.
seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
# How to read your file.
reading: dict = {}
# Fewer repeats.
quick: bool = False

# %%
import numpy as np
import pandas as pd
from lifelines import KaplanMeierFitter

import survutil as su
from survutil import listed, number, percent
from survutil.data.study import exclude_from_validation, load_study
from survutil.datasets.embedded import GBSG, ROTTERDAM
from survutil.evaluation.comparison import Evaluation
from survutil.evaluation.defaults import regressions
from survutil.evaluation.horizons import past_follow_up
from survutil.evaluation.incidence import Censoring
from survutil.evaluation.signature import on_its_score
from survutil.models.encoding import log_shifts, without_logarithm
from survutil.report import privacy
from survutil.report.asides import Advice, Aside, Passage
from survutil.report.follow_up_limits import limit_sentences
from survutil.report.methods.forms import working_title
from survutil.report.names import SUBJECTS
from survutil.report.views.calibration import calibration_figures, observed_risks, verdict_sentences
from survutil.report.views.cohort import landmark_sentence, size_verdict
from survutil.report.views.hazard_ratios import fit_cautions
from survutil.report.views.scores import among, left_out, where
from survutil.report.views.signature import added_value, kept_sentence, signature_cautions
from survutil.report.wording import by_horizon, counted

su.use_style()
results = su.Results("cohort", globals())

# %%
columns = {"time": time, "event": event, "event_value": event_value, "predictors": predictors}
design = {"strata": strata, "score": score, "subgroups": subgroups}
held_out = {"validation": validation, "validate_by": validate_by, "validate_on": validate_on}
cohort, external, strata_columns = load_study(
    data, [ROTTERDAM], [GBSG], columns, reading, **design, **held_out, wide=True
)
su.require_events(cohort)

# %%
shapes = dict(
    zip(cohort.find("transform", transform, numbers=True), transform.values(), strict=True)
)
steps = dict(zip(cohort.find("per", per, numbers=True), per.values(), strict=True))
splines = [name for name in shapes if shapes[name] == "spline"]
logs = log_shifts([name for name in shapes if shapes[name] == "log"], cohort.X)
encoder = su.Encoder(logs, splines)
if external:
    too_low, reason = (
        without_logarithm(logs, external.X),
        "A value is too low for the model's logarithm",
    )
    cohort, external = exclude_from_validation(cohort, external, too_low, reason)

# %%
results.use(cohort)
results["timing"] = timing = su.timing(cohort, known_at_baseline)

cohorts = [cohort, external] if external else [cohort]
times = su.choose_horizons(horizons, *cohorts)
last, when = times[-1], by_horizon(times[-1], cohort.time_unit)

# %%
unpenalised = cohort.find("always", always)
results["final"] = choice = su.choose_final(
    cohort, final, models, encoder, unpenalised, strata_columns
)
plain = su.Cox(strata=strata_columns, encoder=encoder, random_state=seed)
regression = regressions(plain, cohort, choice.model, unpenalised)
subject = SUBJECTS[choice.model]
working_title(
    f"Development and {'' if external else 'internal '}validation of a model to predict {cohort.event_name}"
)

# %%
default_example = cohort.source.kind != "user" and not any([*columns.values(), reading, strata])
competing = cohort.y["competing"].any()
example = default_example and bool(external) and external.source.name == GBSG.title
sections = {
    "validation": external,
    "no-validation": not external,
    "score": score,
    "example": example,
    "cox": choice.model != "lasso",
    "competing": competing,
    "lasso": choice.model == "lasso",
    "always": "always" in regression,
    "shapley": not choice.cut_down,
}
for section, applies in sections.items():
    if not applies:
        results.leave_out(section)

# %% [markdown] journal_title="Patients"
# (cohort-data)=
# ## The patients

# %% tags=["paper-data"]
su.say("The example is the Rotterdam tumour bank: women who had surgery for primary breast cancer.")

# %% tags=["main-figure", "main-table"]
su.say(su.in_words(cohort))
su.show_flow(cohort)
described = [each.select(choice.described) for each in cohorts]
parts = dict(zip(["Development", "Validation"], described, strict=True)) if external else None
lead = (
    f"{len(choice.described)} of the {len(cohort.predictors):,} predictors."
    if choice.cut_down
    else ""
)
su.show_baseline(described[0], parts, caption=lead)

# %% [markdown] journal_title=""
# ### Follow-up and outcome
#
# The curve is {term}`Kaplan-Meier`'s or, where a {term}`competing event` can come first, the {term}`cumulative incidence`.

# %%
median_time = KaplanMeierFitter().fit(cohort.y["time"], cohort.y["event"]).median_survival_time_
follow_up = Censoring(cohort.y).median()
one_cause = su.outcome(cohort.y["time"], cohort.y["event"])
observed = {horizon: su.observed_risk(cohort.y, horizon, cohort.groups) for horizon in times}
kaplan_meier = {horizon: su.observed_risk(one_cause, horizon, cohort.groups) for horizon in times}
results["km.median"], results["follow_up"] = median_time, follow_up
results["risk"] = {"observed": observed, "kaplan_meier": kaplan_meier}

# %%
if np.isfinite(follow_up):
    su.say(
        f"The median follow-up, by reverse Kaplan-Meier, was {number(follow_up, 1)} {cohort.time_unit}."
    )
su.show(
    *su.survival_curves(cohort),
    caption=f"Time to {cohort.event_name} in the development cohort, with a 95% confidence band and the numbers at risk.",
    alt="A curve of the outcome over time.",
)

# %%
if competing:
    su.say(
        f"In the development cohort, the cumulative incidence of {cohort.event_name}{when} was {percent(observed[last].value, 1)}.",
        f"With competing events censored, 1 − Kaplan-Meier would have given {percent(kaplan_meier[last].value, 1)}.",
        Aside("Every absolute risk here is a cumulative incidence."),
    )
elif np.isfinite(median_time):
    su.say(
        f"The median time to {cohort.event_name} was {number(median_time, 1)} {cohort.time_unit}."
    )
else:
    su.say(
        f"The curve never fell to one half, so the median time to {cohort.event_name} was not reached."
    )

# %% [markdown] journal_title="Model development"
# (cohort-cox)=
# (cohort-gaps)=
# ## The model
#
# Each predictor multiplies the hazard: $h(t \mid x) = h_0(t) \exp(x^\top \beta)$. The ratios are associations, not effects of treatment.
# One fit to all the rows gives the table, the checks, the nomogram, the calculator and the saved model.
#
# Unless `final` names it, that fit is Cox's where there are 2 events for each coefficient, or 5 if the coefficients are over 20.
# With fewer events, or over 1,000 coefficients, it is the {term}`LASSO`. The rule is fixed in advance: picking whichever model scores best would flatter that score.

# %%
su.say(su.in_words(choice))

# %% [markdown] journal_title="" tags=["cox"]
# ### Hazard ratios
#
# Any gaps are filled by {term}`multiple imputation` from the
# other predictors and the outcome {cite:p}`bartlett2015`, which assumes that whether a value is missing depends only on what was observed.

# %% tags=["cox"]
cox = su.Cox(
    strata=strata_columns,
    encoder=su.Encoder(logs, choice.model == "cox_spline" or splines),
    random_state=seed,
)
fitted = cox.fit(cohort.X, cohort.y, cohort.groups)
results["final.selected"] = [name for name in cohort.predictors if name not in strata_columns]
checked, terms = (cox, cohort), len(cox.coef_)

# %% tags=["cox"]
results["cox"] = ratios = su.hazard_ratios(cox, cohort, per=steps)
results["complete"] = ratios.complete if ratios.fitting.incomplete else ratios
cautions = list(fit_cautions(ratios))
kind = "Cause-specific hazard" if competing else "Hazard"
su.show(ratios, caption=f"{kind} ratios for {cohort.event_name}, each adjusted for the others.")

# %% [markdown] tags=["cox"]
# Journals usually ask for those ratios beside the unadjusted ones, with the patients and events at each level.

# %% tags=["cox", "main-table"]
table_two = su.ratio_table(cox, cohort, per=steps)
results["crude"], results["cox.factor"] = table_two.findings("crude"), table_two.tests["adjusted"]
su.show(table_two)
su.say(su.in_words(ratios))

# %% tags=["cox"]
curves = su.spline_curves(cox, cohort)
su.show(curves)
su.say(su.in_words(curves))

# %% [markdown] tags=["cox", "competing"]
# Every risk also depends on the model of the competing event, since a patient who has that first cannot have this one.

# %% tags=["cox", "competing"]
results["competing_cox"] = other = su.ratio_table(cox, cohort, per=steps, competing=True)
if not other.empty:
    su.show(other, figures=False)
    su.say(su.in_words(other))

# %% [markdown] journal_title="" tags=["lasso"]
# ### What the LASSO keeps
#
# The LASSO takes $\lambda \sum_j |\beta_j|$ from the log likelihood, with each term standardised, and so sets most coefficients to zero.
# Predictors in `always` are not in that sum. Cross-validation chooses $\lambda$, and nothing is screened beforehand. Any gap is filled without the outcome.
# Expect some predictors to be kept by chance: the penalty is chosen to predict well, not to find causes.

# %% tags=["lasso", "main-table"]
fitted = su.fit_all({"lasso": regression["lasso"]}, cohort, seed)["lasso"]
results["final"] = kept = su.kept_ratios(fitted, cohort, per=steps)
su.show(kept)
su.say(su.in_words(kept))

# %% tags=["lasso"]
cautions, terms, doubts = list(signature_cautions(kept)), choice.terms, []
if fitted.coef_.any():
    checked = on_its_score(fitted, cohort)
else:
    results.leave_out("checks")

# %%
results["cox.strata"] = strata_labels = [cohort.label(name) for name in strata_columns]
if strata_labels:
    su.say(
        f"Each level of {su.spoken(cohort, strata_labels)} had its own baseline, and so no hazard ratio."
    )

# %% [markdown] journal_title="Sample size" tags=["supplement"]
# (cohort-size)=
# ### Is the sample large enough?
#
# Riley's criteria {cite:p}`riley2019` are applied to a model that explains 15% of what any could. A stronger one needs fewer patients,
# and machine-learning models need more. Every candidate coefficient counts, whether or not it is kept.

# %%
results["size"] = size = su.sample_size(cohort, last, terms=terms)
su.say(su.in_words(size))

# %% [markdown] journal_title="" tags=["checks"]
# (cohort-checks)=
# ### Its two assumptions
#
# The model assumes that each {term}`hazard ratio` is constant over time. A category that breaks this can be moved into `strata`.

# %% [markdown] tags=["checks", "lasso"]
# A shrunken coefficient has no test of its own, so both checks are of the LASSO's score as a whole. That score was fitted to these rows, so they raise more false alarms than their p-values suggest.

# %% tags=["checks"]
results["cox"] = drift = su.proportional_hazards(*checked)
su.show(drift)
su.say(su.in_words(drift))

# %% [markdown] tags=["checks"]
# It also assumes that each number acts in a straight line on the log hazard. `transform` can give one that does not a `log` or a `spline`.
# With many events these tests notice departures too small to matter, so check whether mending one improves the predictions below.

# %% tags=["checks"]
results["cox"] = bends = su.linearity(*checked)
doubts = [cohort.label(name) for name in dict.fromkeys(drift.drifting + bends.bent)]
su.show(bends)
su.say(su.in_words(bends))

# %% [markdown] journal_title="Model performance"
# (cohort-discrimination)=
# ## Which model predicts best?
#
# Every step that learns from data, from filling gaps to tuning, is repeated inside each {term}`cross-validation` fold, and never sees
# the patients it is then scored on. All models share the same folds, and the intervals allow for the overlap between training sets {cite:p}`nadeau2003,bayle2020`.
# The {term}`C-index` is the share of pairs of patients that a model puts in the right order.

# %%
results["most_rows"] = most_rows = 30_000
choices = regression | {
    "forest": su.Forest(30 if quick else 150, min_samples_leaf=15, max_rows=most_rows),
    "boosting": su.Boosting(
        60 if quick else 400, learning_rate=0.2, min_samples_leaf=15, max_features=0.5, patience=20
    ),
    "deepsurv": su.DeepSurv(members=3, encoder=su.Encoder(logs)),
}
compared = {name: choices[name] for name in choice.compared}
baseline = {name: each for name, each in regression.items() if name == "always"}


# %%
def existing_score(patients: su.Cohort) -> dict[str, pd.Series]:
    return {"score": patients.extra[score]} if score else {}


rounds = 1 if quick else repeats or choice.repeats
scheme = {"folds": folds, "repeats": rounds, "seed": seed}
all_scores = su.cross_validate(
    compared | baseline, cohort, times, **scheme, fixed=existing_score(cohort)
)
all_scores = all_scores.describing(choice.described)
scores = all_scores.only(compared)
several = len(scores.models) > 1

# %%
results["cv"] = ranking = su.discrimination(scores)
su.show(ranking, figures=several)
su.say(Aside(f"There were {len(scores.folds)} folds in all."), su.in_words(ranking))

# %% [markdown] journal_title="" tags=["always"]
# ### Does the signature add anything?
#
# A signature can predict well and still only repeat what was already known. So we set it beside a model of the `always` predictors alone, in the same folds.

# %% tags=["always"]
results["added"] = added = su.discrimination(all_scores.only(["always", "lasso"]))
su.show(added, caption="The LASSO beside its unpenalised predictors alone, with 95% intervals.")
su.say(added_value(added))

# %% [markdown] journal_title="" tags=["score"]
# ### Against the existing score
#
# The score is used as it stands, with higher meaning worse, on the patients who have one.

# %% tags=["score"]
has_score = cohort.extra[score].notna().to_numpy()
scored, scored_n = all_scores.within(has_score), privacy.part_size(cohort, has_score)
results["score"] = against_score = su.discrimination(scored, reference="score")
score_c = against_score.estimates("harrell_c")["score"]
results["score.n"], results["cv.score.harrell_c"] = scored_n, score_c.value
su.show(against_score)
backwards = (
    Advice(
        "The score ranks patients backwards. If a higher value means a better outlook, give its negative: we never flip a score ourselves."
    )
    if score_c.high < 0.5
    else ""
)
su.say(
    f"In all, {scored_n:,} {cohort.row_noun} had the existing score." if scored_n else "",
    su.in_words(against_score),
)
su.say(backwards)

# %% [markdown] journal_title=""
# (cohort-calibration)=
# ### Are the predicted risks right?
#
# A model can rank well and still misjudge the risk. The {term}`Brier score` measures the error of each risk, and {term}`calibration`
# asks whether those who were given one chance in five had the event one time in five.

# %%
results["cv"] = calibration = su.calibration(scores)
su.show(calibration, figures=several)
su.say(su.in_words(calibration), calibration_figures(calibration, choice.model))

# %% [markdown] journal_title=""
# (cohort-benefit)=
# ### Would it help a decision?
#
# {term}`Net benefit <net benefit>` asks whether acting on a model would do more good than acting on everyone or on no one.
# The right threshold is a clinical choice. We test one near the overall risk, where a model has the most room to help.

# %%
results["cv"] = benefit = su.net_benefit(scores)
su.show(benefit, figures=several)
su.say(su.in_words(benefit))

# %% [markdown] journal_title=""
# ### The final model at each horizon
#
# The ROC curve shows, for every cut-off, the share of those who had the event that it catches, against the share of the others that it flags.

# %% tags=["main-figure"]
at_horizons = su.horizon_curves(scores, choice.model)
su.show(at_horizons)
su.say(su.in_words(at_horizons))

# %% [markdown] tags=["supplement"]
# ### Risk groups
#
# Patients are put into thirds by the risk that the final model predicted for them while they were held out.

# %%
thirds = su.risk_groups(scores, choice.model)
su.show(thirds)
su.say(su.in_words(thirds))

# %% [markdown] journal_title="Performance in subgroups" tags=["supplement"]
# (cohort-subgroups)=
# ### Does it work for everyone?
#
# A subgroup's score tends to be lower than the whole cohort's, because its patients are more alike.

# %%
results["cv"] = by_subgroup = su.subgroup_scores(scores, choice.model, subgroups)
su.show(by_subgroup)
su.say(su.in_words(by_subgroup))

# %%
needed = [*scores.models, *baseline] if external else [ranking.best]
rivals = {name: choices[name] for name in needed if name != choice.model}
on_everyone = {choice.model: fitted, **su.fit_all(rivals, cohort, seed)}

# %% [markdown] journal_title="Contributions of the predictors" tags=["shapley", "supplement"]
# (cohort-shap)=
# ### What drives the predictions
#
# We fit the models to every patient, and explain the one with the highest C by its {term}`Shapley values <Shapley value>`.

# %% tags=["shapley"]
best = on_everyone[ranking.best]
if ranking.best in scores.with_risks:
    explained, scale = lambda X: best.predict_incidence(X, [last]), f"the risk{when}"
else:
    explained, scale = best.predict, "the score"

with_risk = cohort.take(~past_follow_up([best], cohort, cohort.X, times)[:, -1])
results["shap"] = shapley = su.shapley(explained, with_risk, rows=30 if quick else 120, seed=seed)
su.show(shapley, caption=f"Shapley contributions to {scale} from {su.model_name(ranking.best)}.")
su.say(su.in_words(shapley))

# %% [markdown] journal_title="Stability of the predictions" tags=["supplement"]
# (cohort-stability)=
# ### How far could one patient's risk move?
#
# Another sample of the same size would give another model. To see how different, we refit the final model to {term}`bootstrap` resamples, and follow each patient's prediction.

# %%
draws = 20 if quick else choice.draws
results["stability"] = stability = su.stability(
    compared[choice.model], cohort, times, draws, seed, among=scores.follow_up().judged
)
su.show(stability)
su.say(su.in_words(stability))

# %% [markdown] journal_title=""
# ### How far does the model flatter itself?
#
# A model tends to do best on the rows that it was fitted to. Its {term}`optimism` is how much better each of those refits does on its own resample than on the cohort,
# and the corrected C is the apparent one less that. A resample shares most of its patients with the cohort, so the correction falls short where
# predictors far outnumber events. Cross-validation shares none.

# %%
results["final.c"] = overfit = su.overfitting(fitted, stability, scores, choice.model)
su.show(overfit)
su.say(su.in_words(overfit))

# %% [markdown] journal_title="Validation"
# (cohort-validation)=
# ## Validation in other patients
#
# Cross-validation shows how a model does in patients like these. Another hospital, or a later year, is a harder test.
# It takes a second file as `validation`, or a column to split this one by as `validate_by`.

# %% tags=["no-validation"]
su.say("The models were not validated in a separate cohort.")

# %% tags=["validation"]
results.use(external, "validation")
all_validated = su.validate(
    on_everyone, cohort, external, times, seed, fixed=existing_score(external)
)
all_validated = all_validated.describing(choice.described)
validated, own_file = all_validated.only(scores.models), external.source != cohort.source
if own_file:
    su.show_flow(external)
su.say(
    f"The models were fitted to all {cohort.n:,} development {cohort.row_noun} and left unchanged.",
    f"They were scored on {external.n:,} others, with {external.events:,} events{f', from {external.source.name}' if own_file else ''}.",
    *(Aside(note) for note in external.notes if note not in cohort.notes),
)

# %% tags=["validation"]
results["validation"] = beyond = su.extrapolation(cohort.select(choice.described), external)
su.say(su.in_words(beyond))

# %% tags=["validation"]
for judge in (su.discrimination, su.calibration, su.net_benefit):
    results["validation"] = findings = judge(validated)
    su.show(findings, figures=several)
    figures = calibration_figures(findings, choice.model) if judge is su.calibration else ""
    su.say(su.in_words(findings), figures)

# %% tags=["validation", "main-figure"]
at_horizons = su.horizon_curves(validated, choice.model)
su.show(at_horizons)
su.say(su.in_words(at_horizons))

# %% tags=["validation", "always"]
results["validation_added"] = findings = su.discrimination(all_validated.only(["always", "lasso"]))
su.say(added_value(findings))

# %% tags=["validation", "score"]
has_score = external.extra[score].notna().to_numpy()
scored, scored_n = all_validated.within(has_score), privacy.part_size(external, has_score)
results["validation_score"] = findings = su.discrimination(scored, reference="score")
results["validation_score.n"] = scored_n
su.show(findings, caption="Discrimination against the existing score, in the validation cohort.")
su.say(
    f"Of the validation {external.row_noun}, {scored_n:,} had the existing score."
    if scored_n
    else "",
    su.in_words(findings),
)

# %% tags=["paper-data"]
results["example"] = example

# %% [markdown] journal_title="The comparison with a published validation" tags=["example", "supplement"]
# ### Beside a published validation
#
# {cite:t}`mclernon2023` develop a Cox model on the example's two cohorts. In their companion code it uses only size, nodes and grade, does not treat nodes as linear,
# and stops follow-up at five years. To explain the gap, we move from our model towards theirs one choice at a time. For this table, Harrell's C stops at five years
# and the slope comes from a Cox model on the score, which is not the slope shown above.


# %% tags=["example"]
def five_year_scores(
    development: su.Cohort, test: su.Cohort, splines: list[str]
) -> dict[str, float]:
    model = su.Cox(encoder=su.Encoder(splines=splines)).fit(development.X, development.y)
    tested, risk, early = (
        su.validate({"cox": model}, development, test, [5.0], seed),
        model.predict(test.X),
        test.until(5),
    )
    return {
        "harrell_c": su.harrell_c(early.y, risk),
        **{metric: tested.estimate("cox", metric).value for metric in ("uno_c", "auc", "brier")},
        "observed_over_expected": tested.observed_over_expected("cox").value,
        "slope": su.Cox().fit(risk[:, None], early.y).coef_.item(),
    }


def their_predictors(patients: su.Cohort) -> su.Cohort:
    high_grade = (patients.X["grade"] == 3).to_numpy(float)
    return patients.with_column("grade", high_grade).select(["size", "nodes", "grade"])


# %% tags=["example"]
rotterdam, gbsg = their_predictors(cohort), their_predictors(external)
results["mclernon"] = stages = {
    "ours": five_year_scores(cohort, external, splines=[]),
    "three": five_year_scores(rotterdam, gbsg, splines=[]),
    "bent": five_year_scores(rotterdam, gbsg, splines=["nodes"]),
    "cut": five_year_scores(rotterdam.until(5), gbsg, splines=["nodes"]),
    # As reported by the companion code to McLernon et al. (2023).
    "reported": {
        "harrell_c": 0.65,
        "uno_c": 0.64,
        "auc": 0.68,
        "brier": 0.22,
        "observed_over_expected": 1.02,
        "slope": 1.06,
    },
}

# %% tags=["example"]
table = pd.DataFrame(stages).T
table.columns = ["Harrell's C", "Uno's C", "AUC", "Brier", "Observed / expected", "Slope"]
results["mclernon.gaps"] = gaps = list(
    table.columns[(table.loc["cut"] - table.loc["reported"]).abs() > 0.005]
)
ratio, slope = table["Observed / expected"].map(number), table["Slope"].map(number)
table.index = [
    "All our predictors, linear",
    "Only size, nodes and grade",
    "With a spline for nodes",
    "With follow-up cut at five years",
    "McLernon et al.",
]
su.show(
    table.rename_axis("Cox model"),
    caption="Five-year scores in the validation cohort. Each row keeps the changes above it.",
    digits=2,
)
su.say(
    f"Observed over expected went from {ratio['ours']} to {ratio['cut']}, beside their {ratio['reported']},",
    f"and the slope from {slope['ours']} to {slope['cut']}, beside their {slope['reported']}.",
    f"At two decimals a gap remained in these columns: {listed(gaps)}. Our curve for nodes, and our rule for deaths after the last check for recurrence, may differ from theirs. We have not tuned either."
    if gaps
    else "With those choices, all six figures agreed to two decimals.",
)

# %% [markdown] journal_title="Final model"
# (cohort-model)=
# ## Risk calculator and nomogram
#
# This is the final model, fitted to all the development patients. Set a profile to see its curve; the calculator runs in your browser
# and sends nothing anywhere. `survutil predict` scores a file of new patients with the same model, which is saved beside the results.
#
# **For research only.** This model has not been shown to improve anyone's care. Do not use it to make decisions about a patient.

# %%
fitted_risks = zip(times, fitted.predict_incidence(cohort.X, times).T, strict=True)
predicted = {horizon: scores.follow_up(horizon).mean(risks) for horizon, risks in fitted_risks}
results["risk.predicted"] = predicted
results.files["model"] = saved = su.export_model(fitted, cohort, times, steps)
su.say(
    f"In the development cohort, the final model's mean predicted risk{when}{among(scores)} was {percent(predicted[last], 1)}, against {percent(scores.observed().value, 1)} observed."
)
su.say(*limit_sentences(saved))
su.show_calculator(saved)

# %% tags=["main-figure"]
from_landmark = ""
if cohort.landmark:
    from_landmark = f"The risk of {cohort.event_name}. {landmark_sentence(cohort)}"
results["nomogram"] = on_paper = su.nomogram(saved)
su.show(on_paper, caption=from_landmark)
su.say(
    su.in_words(on_paper),
    Aside("The limits of follow-up that are stated above the calculator hold here too.")
    if saved["short_follow_up"]
    else "",
)

# %% [markdown]
# ## Our choices
#
# - **Cox models** use Efron's ties, and the LASSO Breslow's. A spline is a restricted cubic with up to four knots, placed on the training rows. A column with zeros among the development patients enters a logarithm as log(1 + x).
# - **Gaps.** A patient who is being scored has each gap predicted from their other predictors, never from their outcome. So do the training rows of every model but Cox, which imputes them two to five times in each fold and resample. With over 300 terms, the median or the commonest level serves.
# - **The LASSO** chooses its penalty, and **boosting** and **DeepSurv** their stopping points, inside each training fold.
# - **Trees** have leaves of at least 15 patients, and cut each number between at most 128 bins. The forest chooses its splits on at most 64 bins of time, and draws at most about 30,000 rows for a tree.
# - **Censoring** may depend on the predictors. Where it clearly does, scores are weighted within groups that were followed alike. It is assumed to say nothing more about a patient's outlook than the predictors do.


# %%
def summarise(judged: Evaluation) -> None:
    """Say how the final model did in one cohort, at every horizon."""
    table, accuracy = su.discrimination(judged), su.calibration(judged.only([choice.model]))
    better = [su.model_name(name) for name in table.marked("better")]
    rivals = (
        f"; {listed(better or ['no other model'])} did clearly better" if len(table) > 1 else ""
    )
    c_index = number(table.estimates("harrell_c")[choice.model], 3, null=0.5)
    place, trial = where(judged), "In that cohort"
    if judged is scores:
        place, trial = "in the development cohort", "In cross-validation"
    findings = [
        f"{trial}, {subject} had a C-index of {c_index} over all follow-up{rivals}.",
        *verdict_sentences(accuracy, summary=True),
        calibration_figures(accuracy, choice.model),
    ]
    su.say(
        f"The {'cumulative incidence' if competing else 'risk'} of {cohort.event_name} {place} was {observed_risks(accuracy)}.",
        Passage(findings),
        Aside(left_out(judged, times)),
        bullets=True,
    )


# %% [markdown] tags=["summary"]
# ## In short

# %% tags=["summary"]
su.say(landmark_sentence(cohort), bullets=True)
summarise(scores)

# %% tags=["summary", "lasso"]
su.say(
    f"{kept_sentence(kept)} On its own rows its C-index was {number(overfit.apparent, 3)}, which says little about new patients.",
    added_value(added) if baseline else "",
    bullets=True,
)

# %% tags=["summary", "score"]
gain, final_c = (against_score.estimates(name)[choice.model] for name in ("gain", "harrell_c"))
su.say(
    Passage(
        [
            f"Among the development patients who had the existing score, {subject}'s cross-validated C-index over all follow-up was {su.compared(gain)} the score's: "
            f"{number(final_c, 3)} against {number(score_c, 3)}.",
            backwards,
        ]
    ),
    bullets=True,
)

# %% tags=["summary", "validation"]
summarise(validated)
su.say(su.in_words(beyond), bullets=True)

# %% tags=["summary"]
enough = f"The sample was {size_verdict(size)} for {counted(size.parameters, 'coefficient')}: Riley's criteria asked for {size.needed:,} patients."
su.say(
    "" if external else "The model was not tried on a separate cohort.",
    *cautions,
    Aside(enough) if size.large_enough else enough,
    f"In the development cohort, {subject}'s assumptions were in doubt for {su.spoken(cohort, doubts)}."
    if doubts
    else "",
    ""
    if timing.confirmed
    else Advice(
        "Nobody has confirmed that every predictor is known when follow-up starts. If one is not, every score here is too good."
    ),
    bullets=True,
)

# %%
results.publish()
