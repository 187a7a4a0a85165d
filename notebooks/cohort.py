# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # {% if own_data %}A prediction model for your cohort{% else %}Your own cohort: a worked example{% endif %}
#
# {% include "opening.md" %}
#
# {% if not own_data %}
# This chapter follows no paper. It is the report that any file of patients gets, shown here on a public cohort. To make one for yours:
#
# ```bash
# survutil check patients.csv
# survutil run cohort -p data patients.csv -p time months -p event died -p predictors age,stage
# ```
#
# {% endif %}
# ## In short
#
# {% from "parts.md" import compared %}
# {% set best = v("cv.best") %}
# - The risk of {{ v("event_name") }}{{ v("cv.when") }} is {{ ci("risk.observed" ~ v("cv.at"), 1, percent=true) }}{% if v("competing") %}, allowing for competing events{% endif %}.
# - On patients it has not seen, the Cox model has a {term}`C-index` of {{ ci("cv.cox.harrell_c", 2) }}.
#   {% if v("cv.better") %}Clearly better: {{ listed("cv.better") }}; the best scores {{ num("cv." ~ best ~ ".harrell_c") }}.{% elif v("cv.compared") %}No other model is clearly better.{% endif %}
# - Its predicted risks {{ "clearly beat" if "Cox" in v("cv.beat_null") else "do not clearly beat" }} giving everyone the same risk. The calibration slope is {{ ci("cv.cox.slope" ~ v("cv.at"), 2) }}, where 1 is ideal.
# {% if has("validation.n") %}
# - In {{ count("validation.n") }} other patients, its C is {{ ci("validation.cox.harrell_c", 2) }}, and observed over expected events is {{ ci("validation.cox.observed_over_expected" ~ v("cv.at"), 2) }}.
# {% else %}
# - It has not been tried on a separate cohort.
# {% endif %}
# {% if has("score.n") %}
# - Its C is {{ compared("score.cox.gain") }} that of the existing score, which is {{ ci("score.score.harrell_c", 2) }}.
# {% endif %}
# - The sample is **{{ "large enough" if v("n") >= v("size.needed") else "too small" }}** for {{ v("size.parameters") }} coefficients: Riley's criteria ask for {{ count("size.needed") }} patients.
# {% if v("cox.ph.drifting") or v("cox.bent") %}
# - The Cox model's [assumptions](#cohort-checks) are in doubt for {{ (v("cox.ph.drifting") + v("cox.bent")) | unique | list | listed }}.
# {% endif %}
# {% if not v("timing.confirmed") %}
# - Nobody has confirmed that every predictor is known when follow-up starts. If one is not, every score here is too good.
# {% endif %}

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
# The predictor columns. Your own file must name them.
predictors: list[str] | None = None
# True if every predictor is known when follow-up starts, or a list of those that are.
known_at_baseline: bool | list[str] = False
# Times by which risks are predicted and judged. The default suits the follow-up.
horizons: list[Annotated[float, Field(gt=0)]] | None = None
# The models to compare. Cox always runs, as the reference.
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
# Categories whose levels each get their own baseline hazard in the Cox models.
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

from survutil.data.cohort import Cohort
from survutil.data.outcome import outcome
from survutil.data.study import load_study
from survutil.datasets.embedded import GBSG, ROTTERDAM
from survutil.evaluation.comparison import Evaluation, Prediction
from survutil.evaluation.cox_checks import linearity
from survutil.evaluation.explain import sample_rows, shapley
from survutil.evaluation.groups import risk_groups, subgroup_masks
from survutil.evaluation.horizons import choose_horizons
from survutil.evaluation.incidence import Censoring, observed_risk
from survutil.evaluation.resampling import (
    bootstrap_refits,
    cross_validate,
    fit_all,
    require_events,
    reseeded,
    validate,
)
from survutil.models.boosting import TreeBoosting
from survutil.models.concordance import harrell_c
from survutil.models.cox import Cox
from survutil.models.deepsurv import Committee, DeepSurv
from survutil.models.encoding import Encoder, log_shifts
from survutil.models.forest import ForestModel
from survutil.models.hazard import HazardModel
from survutil.models.linear import Lasso
from survutil.report.attribution import show_attribution
from survutil.report.checklist import record_sample_size, record_timing
from survutil.report.cox_summary import CoxSummary, show_chi_squares
from survutil.report.curves import survival_curves
from survutil.report.describe import show_baseline, show_flow
from survutil.report.display import count, output, percent, show, table
from survutil.report.model_file import calculator_html, export
from survutil.report.performance import Performance
from survutil.report.results import Results
from survutil.report.stability import show_stability
from survutil.report.style import model_name

results = Results("cohort", globals())
columns = {"time": time, "event": event, "event_value": event_value, "predictors": predictors}
design = {
    "strata": strata,
    "validation": validation,
    "validate_by": validate_by,
    "validate_on": validate_on,
    "score": score,
    "subgroups": subgroups,
}
cohort, external, layers = load_study(data, [ROTTERDAM], [GBSG], columns, reading, **design)
require_events(cohort)
results.use(cohort)
record_timing(results, cohort, known_at_baseline)

everyone = [cohort, external] if external else [cohort]
times = choose_horizons(horizons, cohort.time_unit, *(each.y for each in everyone))
repeats = 1 if quick else repeats or int(np.clip(12_000 // cohort.n, 1 + (cohort.n < 50_000), 10))

# %% [markdown]
# (cohort-data)=
# ## The patients
#
# {% if not own_data %}
# The example is the Rotterdam tumour bank: women who had surgery for primary breast cancer.
# {% endif %}
# {% include "notes.md" %}
# {% if v("incomplete") %}
# The Cox table uses complete cases. The prediction models fill each gap with the training median or commonest level.
# {% endif %}

# %%
show_flow(cohort)
show_baseline(cohort, {"Development": cohort, "Validation": external} if external else None)

# %% [markdown]
# ### Follow-up and outcome

# %%
results["km.median"] = (
    KaplanMeierFitter().fit(cohort.y["time"], cohort.y["event"]).median_survival_time_
)
results["follow_up"] = Censoring(cohort.y).median()
results["risk.observed"] = {horizon: observed_risk(cohort.y, horizon) for horizon in times}
ignoring = outcome(cohort.y["time"], cohort.y["event"])
results["risk.kaplan_meier"] = {horizon: observed_risk(ignoring, horizon) for horizon in times}
show(
    *survival_curves(cohort),
    caption="The whole cohort, with a 95% band and the numbers at risk.",
    alt="A curve of the outcome over time.",
)

# %% [markdown]
# {% if v("follow_up") is not none %}
# The median follow-up, by reverse Kaplan-Meier, is {{ num("follow_up", 1) }} {{ v("time_unit") }}.
# {% endif %}
# {% if v("competing") %}
# Some patients had a {term}`competing event` first. The risk{{ v("cv.when") }} is {{ pct("risk.observed" ~ v("cv.at"), 1) }} by {term}`cumulative incidence`. Treating them as censored, 1 − Kaplan-Meier would give {{ pct("risk.kaplan_meier" ~ v("cv.at"), 1) }}.
# Every absolute risk on this page is a cumulative incidence, from one model for each cause.
# {% elif v("km.median") is none %}
# The {term}`Kaplan-Meier` curve never falls to one half, so the median time to {{ v("event_name") }} is not reached.
# {% else %}
# The median time to {{ v("event_name") }}, by {term}`Kaplan-Meier`, is {{ num("km.median", 1) }} {{ v("time_unit") }}.
# {% endif %}
#
# (cohort-size)=
# ### Is the sample large enough?
#
# {% from "performance.md" import sample_size %}
# {{ sample_size() }}
#
# (cohort-cox)=
# ## The Cox model

# %%
shapes = dict(
    zip(cohort.find("transform", transform, numbers=True), transform.values(), strict=True)
)
units = dict(zip(cohort.find("per", per, numbers=True), per.values(), strict=True))
logs = log_shifts(
    [name for name in shapes if shapes[name] == "log"], *(each.X for each in everyone)
)
splines = [name for name in shapes if shapes[name] == "spline"]
cox = HazardModel(Cox(), Encoder(logs, splines), strata=layers)

complete = cohort.complete_cases()
summary = CoxSummary(
    results, "cox", reseeded(cox, seed).fit(complete.X, complete.y), complete, units
)
record_sample_size(results, cohort, times[-1], summary.model.encoder_)
results["cox.strata"] = [cohort.label(name) for name in layers]
summary.show_table(
    f"{'Cause-specific hazard' if results['competing'] else 'Hazard'} ratios for {cohort.event_name}, each adjusted for the others."
)
summary.show_plot()

# %% [markdown]
# {% if v("cox.raises") %}
# Clearly more hazard: {{ v("cox.raises") | join("; ") }}.
# {% endif %}
# {% if v("cox.lowers") %}
# Clearly less: {{ v("cox.lowers") | join("; ") }}.
# {% endif %}
# {% if not v("cox.raises") and not v("cox.lowers") %}
# Every interval includes 1.
# {% endif %}
# {% if v("cox.not_estimable") %}
# Not estimable, because a group has no events or no complete cases: {{ v("cox.not_estimable") | join("; ") }}. No penalty was applied.
# {% endif %}
# {% if v("cox.strata") %}
# Each level of {{ listed("cox.strata") }} has its own baseline, and so no hazard ratio.
# {% endif %}
# These are associations, not effects of treatment. On its own rows the model's C is {{ num("cox.concordance", 3) }}.
#
# (cohort-checks)=
# ### Its two assumptions
#
# The model assumes that each {term}`hazard ratio` is constant over time, and that each number acts in a straight line on the log hazard.

# %%
summary.show_proportional_hazards()
summary.show_residuals()
bends = linearity(summary.model, complete)
results["cox.linearity"], results["cox.bent"] = (
    bends,
    [cohort.label(name) for name, test in bends.items() if test.p < 0.05],
)
if bends:
    show_chi_squares(
        {cohort.label(name): test for name, test in bends.items()},
        "Predictor",
        "Is each effect a straight line? A small p says that a spline fits better.",
    )

# %% [markdown]
# {% if v("cox.ph.drifting") %}
# There is evidence of change over time for {{ listed("cox.ph.drifting") }}. A category can be moved into `strata`; otherwise read its ratio as an average over the follow-up.
# {% else %}
# No effect clearly changes with time.
# {% endif %}
#
# {% if v("cox.bent") %}
# A straight line fits poorly for {{ listed("cox.bent") }}. `transform` can give each a `log` or a `spline`.
# {% else %}
# No number clearly needs a curve.
# {% endif %}
# With many events these tests notice departures too small to matter, so check whether mending one improves the predictions below.
#
# (cohort-discrimination)=
# ## Which model predicts best?
#
# {% from "performance.md" import scheme %}
# {{ scheme("cv") }}
# {% if v("n") > v("most_rows") %}
# With this many patients, each tree of the forest and of boosting grows on a random {{ count("most_rows") }} rows.
# {% endif %}

# %%
results["most_rows"] = most_rows = 10_000
choices = {
    "cox": cox,
    "cox_spline": HazardModel(Cox(), Encoder(logs, splines=True), strata=layers),
    "lasso": HazardModel(Lasso(), Encoder(logs, splines, standardise=True)),
    "forest": ForestModel(30 if quick else 150, min_samples_leaf=15, max_rows=most_rows),
    "boosting": HazardModel(
        TreeBoosting(
            60 if quick else 400,
            learning_rate=0.2,
            min_samples_leaf=15,
            max_features=0.5,
            max_rows=most_rows,
            patience=20,
        )
    ),
    "deepsurv": HazardModel(Committee(DeepSurv(), members=3), Encoder(logs, standardise=True)),
}
compared = {name: choices[name] for name in ["cox", *models]}


def existing(cohort: Cohort) -> dict[str, Prediction]:
    return {"score": Prediction(cohort.extra[score].to_numpy())} if score else {}


evaluation = cross_validate(
    compared, cohort, times, folds=folds, repeats=repeats, seed=seed, fixed=existing(cohort)
)
performance = Performance(results, "cv", evaluation, cohort, reference="cox", models=list(compared))
performance.show_discrimination()

# %% [markdown]
# {% from "performance.md" import discrimination %}
# {{ discrimination("cv") }}
# {% if has("score.n") %}
#
# ### Against the existing score
#
# The score is used as it stands, with higher meaning worse, on the {{ count("score.n") }} patients who have one.
# {% endif %}


# %%
def against_score(key: str, evaluation: Evaluation, cohort: Cohort) -> None:
    scored = cohort.extra[score].notna().to_numpy()
    results[f"{key}.n"] = int(scored.sum())
    Performance(
        results, key, evaluation.within(scored), cohort, reference="score"
    ).show_discrimination()


if score:
    against_score("score", evaluation, cohort)
    results["cv.score.harrell_c"] = results["score.score.harrell_c"]

# %% [markdown]
# {% from "performance.md" import discrimination %}
# {% if has("score.n") %}
# {{ discrimination("score") }}
# {% if side("score.score.harrell_c", 0.5) < 0 %}
# The score ranks patients backwards. If a higher value means a better outlook, give its negative: we never flip a score ourselves.
# {% endif %}
# {% endif %}
#
# (cohort-calibration)=
# ### Are the predicted risks right?

# %%
performance.show_calibration()

# %% [markdown]
# {% from "performance.md" import calibration %}
# {{ calibration("cv") }}
#
# (cohort-benefit)=
# ### Would it help a decision?

# %%
performance.show_net_benefit()

# %% [markdown]
# {% from "performance.md" import net_benefit %}
# {{ net_benefit("cv") }}
#
# ### Risk groups
#
# Patients are put into thirds by the risk that Cox predicted for them while they were held out.

# %%
held_out = evaluation.mean_prediction("cox")
groups = risk_groups(held_out, np.quantile(held_out, [1 / 3, 2 / 3]), ["Low", "Middle", "High"])
rows = {
    name: (
        count(int(mask.sum()), cohort.min_cell),
        percent(held_out[mask].mean(), 1),
        percent(observed_risk(cohort.y[mask], times[-1]), 1),
    )
    for name in groups.categories
    if (mask := groups == name).sum() >= max(cohort.min_cell, 1)
}
show(
    *survival_curves(cohort, groups),
    caption="The outcome in each third of predicted risk, with 95% bands.",
    alt="Curves for the low, middle and high risk groups.",
)
table(
    pd.DataFrame.from_dict(
        rows, "index", columns=["Patients", "Predicted", "Observed (95% interval)"]
    ).rename_axis("Risk group"),
    f"Risk{results['cv.when']} in each group.",
)

# %% [markdown]
# (cohort-subgroups)=
# ### Does it work for everyone?

# %%
performance.show_subgroups("cox", subgroup_masks(cohort, subgroups or cohort.predictors[:3]))

# %% [markdown]
# {% from "performance.md" import subgroups %}
# {{ subgroups("cv") }}
#
# (cohort-shap)=
# ### What drives the predictions

# %%
final = fit_all(
    {
        name: reseeded(model, seed)
        for name, model in compared.items()
        if external or name in ("cox", results["cv.best"])
    },
    cohort,
)
best = final[results["cv.best"]]
gives_risks = evaluation.gives_risks(results["cv.best"])
patients, background = (
    sample_rows(cohort.X, 30 if quick else 120, seed),
    sample_rows(cohort.X, 25, seed + 1),
)
attribution = shapley(
    (lambda X: best.predict_incidence(X, times[-1:])) if gives_risks else best.predict,
    patients,
    background,
    seed=seed,
)
scale = f"the risk{results['cv.when']}" if gives_risks else "the score"
show_attribution(
    results, "shap", attribution, cohort, f"{scale} from {model_name(results['cv.best'])}"
)

# %% [markdown]
# By {term}`Shapley value`, the model with the highest C leans most on {{ v("shap.ranked")[:3] | listed }}.
#
# (cohort-stability)=
# ### How far could one patient's risk move?
#
# Another sample of the same size would give another model. To see how different, we refit Cox to {{ v("stability.draws") }} {term}`bootstrap` resamples, and follow the predictions for {{ count("stability.patients") }} patients.

# %%
watched = sample_rows(cohort.X, 1000, seed)
draws = 20 if quick else 200 if cohort.n <= 20_000 else 50
refits = bootstrap_refits(
    cox, cohort, lambda model, _: model.predict_incidence(watched, times)[:, -1], draws, seed
)
show_stability(
    results,
    final["cox"].predict_incidence(watched, times)[:, -1],
    refits,
    cohort,
    results["cv.when"],
)

# %% [markdown]
# A patient's risk moves by {{ (100 * v("stability.mean_shift")) | num(1) }} percentage points on average. For the middle patient, 95% of refits fall within a span of {{ (100 * v("stability.median_span")) | num(1) }} points.
#
# (cohort-validation)=
# ## Validation in other patients
#
# {% if has("validation.n") %}
# The models are now fitted to all {{ count("n") }} development patients and left unchanged. They are scored on {{ count("validation.n") }} others, with {{ count("validation.events") }} events{% if data | length > 1 %}, from {{ data[1].name }}{% endif %}.
# {% for note in v("validation.notes") if note not in v("notes") %}
# {{ note }}
# {% endfor %}
# {% else %}
# Cross-validation shows how a model does in patients like these. Another hospital, or a later year, is a harder test. Give a second file as `validation`, or split this one with `validate_by`.
# {% endif %}

# %%
if external:
    results.use(external, "validation")
    if external.source != cohort.source:
        show_flow(external)
    validated = validate(final, cohort, external, times, seed, fixed=existing(external))
    outside = Performance(
        results, "validation", validated, external, reference="cox", models=list(compared)
    )
    outside.show_discrimination()
    outside.show_calibration()
    outside.show_net_benefit()
    if score:
        against_score("validation_score", validated, external)

# %% [markdown]
# {% from "performance.md" import calibration, discrimination, net_benefit %}
# {% if has("validation.n") %}
# {{ discrimination("validation") }}
# {{ calibration("validation") }}
# {{ net_benefit("validation") }}
# {% if has("validation_score.n") %}
# Among the {{ count("validation_score.n") }} with the existing score: {{ discrimination("validation_score") }}
# {% endif %}
# {% endif %}


# %% tags=["paper-data"]
def five_year_scores(development: Cohort, external: Cohort, encoder: Encoder) -> dict:
    model = HazardModel(encoder=encoder).fit(development.X, development.y)
    scored, early = validate({"cox": model}, development, external, [5.0], seed), external.until(5)
    return {
        "harrell_c": harrell_c(early.y, model.predict(external.X)),
        **{metric: scored.estimate("cox", metric).value for metric in ("uno_c", "auc", "brier")},
        "observed_over_expected": scored.observed_over_expected("cox").value,
        "slope": Cox().fit(model.predict(external.X)[:, None], early.y).coef_[0],
    }


def their_predictors(each: Cohort) -> Cohort:
    return each.with_column("grade", (each.X["grade"] == 3).astype(float)).select(
        ["size", "nodes", "grade"]
    )


results["example"] = example = (
    cohort.source.kind != "user"
    and not any(columns.values())
    and not reading
    and not strata
    and bool(external)
    and external.source.name == GBSG.title
)
if example:
    # As reported by the companion code to McLernon et al. (2023).
    reported = {
        "harrell_c": 0.65,
        "uno_c": 0.64,
        "auc": 0.68,
        "brier": 0.22,
        "observed_over_expected": 1.02,
        "slope": 1.06,
    }
    few = [their_predictors(each) for each in everyone]
    steps = {
        "ours": five_year_scores(cohort, external, Encoder()),
        "three": five_year_scores(*few, Encoder()),
        "bent": five_year_scores(*few, Encoder(splines=["nodes"])),
        "cut": five_year_scores(few[0].until(5), few[1], Encoder(splines=["nodes"])),
        "reported": reported,
    }
    results["mclernon"] = steps
    frame = pd.DataFrame(
        steps.values(),
        [
            "All our predictors, linear",
            "Only size, nodes and grade",
            "With a spline for nodes",
            "With follow-up cut at five years",
            "McLernon et al.",
        ],
    )
    frame.columns = ["Harrell's C", "Uno's C", "AUC", "Brier", "Observed / expected", "Slope"]
    results["mclernon.gaps"] = [
        name for name in frame if abs(frame[name].iloc[-2] - frame[name].iloc[-1]) > 0.005
    ]

# %% [markdown] tags=["paper-data"]
# {% if v("example") %}
# ### Beside a published validation
#
# {cite:t}`mclernon2023` develop a Cox model on the same two cohorts. In their companion code it uses only size, nodes and grade, does not treat nodes as linear, and stops follow-up at five years.
# To explain the gap, we move from our model towards theirs one choice at a time. For this table, Harrell's C stops at five years and the slope comes from a Cox model on the score, which is not the slope shown above.
# {% endif %}

# %% tags=["paper-data"]
if example:
    table(
        frame.rename_axis("Cox model"),
        "Five-year scores in the validation cohort. Each row keeps the changes above it.",
        digits=2,
    )

# %% [markdown] tags=["paper-data"]
# {% if v("example") %}
# Observed over expected goes from {{ num("mclernon.ours.observed_over_expected") }} to {{ num("mclernon.cut.observed_over_expected") }}, beside their {{ num("mclernon.reported.observed_over_expected") }}, and the slope from {{ num("mclernon.ours.slope") }} to {{ num("mclernon.cut.slope") }}, beside their {{ num("mclernon.reported.slope") }}.
# {% if v("mclernon.gaps") %}
# At two decimals a gap remains in these columns: {{ listed("mclernon.gaps") }}. Our curve for nodes, and our rule for deaths after the last check for recurrence, may differ from theirs. We have not tuned either.
# {% else %}
# With those choices, all six figures agree to two decimals.
# {% endif %}
# {% endif %}

# %% [markdown]
# (cohort-model)=
# ## Risk calculator
#
# This is the Cox model, fitted to all {{ count("n") }} patients. Its mean predicted risk{{ v("cv.when") }} is {{ pct("risk.predicted" ~ v("cv.at"), 1) }}, against {{ pct("risk.observed" ~ v("cv.at"), 1) }} observed.
#
# {% include "calculator.md" %}

# %%
results["risk.predicted"] = dict(
    zip(times, final["cox"].predict_incidence(cohort.X, times).mean(axis=0), strict=True)
)
results.files["model"] = export(final["cox"], cohort, times, units)
output("result-calculator", calculator_html(results.files["model"]))

# %% [markdown]
# {% include "checklist.md" %}
#
# ## Record
#
# - **Cox models** use Efron's ties. A spline is a restricted cubic with up to four knots, placed on the training rows. A column with zeros enters a logarithm as log(1 + x).
# - **The LASSO** chooses its penalty, and **boosting** and **DeepSurv** their stopping points, inside each training fold.
# - **The forest** has leaves of at least 15 patients, puts time into 64 quantile bins, and trains on at most 100 distinct values of each number.
# - **Censoring** is assumed not to depend on the predictors when scores are weighted for it.
#
# {% include "record.md" %}

# %%
results.publish()
