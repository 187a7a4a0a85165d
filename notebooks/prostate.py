# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # {% if own_data %}A neural network against Cox: your cohort{% else %}Prostate cancer: a neural network against Cox{% endif %}
#
# {% include "opening.md" %}
#
# (prostate-verdict)=
# ## Verdict
#
# {% from "parts.md" import compared, printed %}
# {% if own_data %}
# The method sets DeepSurv, a neural network for survival times, against Cox regression.
# With the search for its settings kept away from the patients who score it, its {term}`C-index` on your cohort is {{ ci("cv.deepsurv.harrell_c") }}.
# That is {{ compared("cv.deepsurv.gain") }} Cox's {{ ci("cv.cox.harrell_c") }}: the paired difference is {{ ci("cv.deepsurv.gain") }}.
# {% else %}
# {cite:t}`xu2024` report that DeepSurv, a neural network, predicts survival in non-metastatic prostate cancer better than Cox, with a {term}`C-index` of {{ printed("c_index.deepsurv") }} against {{ printed("c_index.cox") }}.
# Their SEER records need a data-use agreement, so **we cannot test those scores**, and our values beside them come from simulated men. With an export of your own, this chapter runs on it.
#
# Three things can be said without the records.
#
# - **Its Brier scores look wrong.** At one year they are {{ printed("brier.deepsurv.12") }} and {{ printed("brier.cox.12") }}. Saying "fifty-fifty" to everyone scores {{ num("coin.brier") }}, and lower is better.
# - **Its network was chosen on the test set.** In simulations where Cox is the true model, that and chance gave a gain as large as the paper's in {{ pct("luck.least", 1) }} to {{ pct("luck.most", 1) }} of test sets, depending on the events and the search.
# - **On other real patients**, DeepSurv's C is {{ compared("blood.gain") }} Cox's after prostatectomy. In breast cancer it is {{ compared("gbsg.gain") }} Cox's, at {{ num("gbsg.c_index.deepsurv", 3) }} against {{ num("gbsg.c_index.cox", 3) }}; Cox with splines scores {{ num("gbsg.c_index.cox_spline", 3) }}.
# {% endif %}
#
# {% include "verdict.md" %}

# %%
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

# %% tags=["parameters"]
# The cohort: the simulator, a SEER*Stat export, or any file whose columns you name.
data: Literal["auto", "simulated"] | Path = "auto"
# The column of follow-up times. Leave the columns unnamed for a SEER*Stat export.
time: str | None = None
# The column that says whether the event happened.
event: str | None = None
# The values of that column that mean the event; not needed for 0/1 or true/false.
event_value: list[str] | None = None
# The predictor columns. A file that is no export must name them.
predictors: list[str] | None = None
# For an export, real or simulated: any death, or death from the cancer with other deaths competing.
endpoint: Literal["any", "prostate"] = "any"
# How far the simulator's true risk departs from a linear Cox model; 0 is not at all.
nonlinearity: Annotated[float, Field(ge=0, le=3)] = 1.0
# True if every predictor is known when follow-up starts, or a list of those that are.
known_at_baseline: bool | list[str] = False
# Times by which risks are judged. The default is 12 and 36 months for an export, and otherwise suits the follow-up.
horizons: list[Annotated[float, Field(gt=0)]] | None = None
# The share of rows that train.
train_fraction: Annotated[float, Field(ge=0.3, le=0.9)] = 0.8
# Networks in the published random search, and in each search on the real checks.
trials: Annotated[int, Field(ge=2, le=1000)] = 20
# Networks in each search that is repeated, within folds or simulations.
inner_trials: Annotated[int, Field(ge=2, le=1000)] = 8
# The most epochs that a network trains for.
epochs: Annotated[int, Field(ge=5, le=10_000)] = 200
# Simulated test sets for each event count in the audit.
test_sets: Annotated[int, Field(ge=20, le=100_000)] = 400
# Cross-validation folds.
folds: Annotated[int, Field(ge=3, le=20)] = 5
# Repeats of cross-validation.
repeats: Annotated[int, Field(ge=1, le=100)] = 2
# Seeds the simulator and every split, search and network.
seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
# How to read your file.
reading: dict = {}
# Fewer repeats.
quick: bool = False

# %%
import numpy as np
import pandas as pd
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from survutil.data.load import load_cohort, load_validation
from survutil.data.outcome import outcome
from survutil.datasets.embedded import BLOOD_STORAGE, GBSG, ROTTERDAM
from survutil.datasets.prostate import load_prostate, simulate_seer
from survutil.datasets.prostate_truth import draw_men, multiplier_for, true_incidence
from survutil.datasets.seer_simulator import ASSUMPTIONS
from survutil.evaluation.comparison import NULL, Prediction
from survutil.evaluation.groups import subgroup_masks
from survutil.evaluation.horizons import choose_horizons
from survutil.evaluation.incidence import cumulative_incidence
from survutil.evaluation.metrics import brier, roc, status_at
from survutil.evaluation.resampling import (
    cross_validate,
    fit_all,
    require_events,
    reseeded,
    validate,
)
from survutil.models.concordance import harrell_c
from survutil.models.deepsurv import Committee, DeepSurv
from survutil.models.encoding import Encoder
from survutil.models.hazard import HazardModel
from survutil.models.search import Tuned, random_settings
from survutil.models.splits import random_split
from survutil.parallel import parallel_map, seeds
from survutil.report import plots
from survutil.report.checklist import record_sample_size, record_timing
from survutil.report.curves import curve_panel, survival_curves, time_points
from survutil.report.describe import show_baseline, show_flow
from survutil.report.display import cell_text, percent, show, table
from survutil.report.performance import Performance
from survutil.report.results import Results
from survutil.report.style import dashed, model_name

results = Results("prostate", globals())
columns = {"time": time, "event": event, "event_value": event_value, "predictors": predictors}
cohort = load_prostate(
    data, seed=seed, nonlinearity=nonlinearity, endpoint=endpoint, **columns, reading=reading
)
require_events(cohort, 20)
results.use(cohort)
record_timing(results, cohort, known_at_baseline)

simulated = cohort.source.kind == "simulated"
results["is_export"] = is_export = cohort.extra is not None and "has_ajcc7" in cohort.extra
usual = [12, 36] if is_export and (cohort.y["time"] > 36).sum() >= 50 else None
times = choose_horizons(horizons or usual, cohort.time_unit, cohort.y)
results["assumptions"] = ASSUMPTIONS if simulated else []
if quick:
    trials, inner_trials, epochs, test_sets, folds, repeats = (
        min(trials, 3),
        2,
        min(epochs, 40),
        min(test_sets, 40),
        3,
        1,
    )

# %% [markdown]
# (prostate-data)=
# ## Data
#
# {% if not own_data %}
# A simulator writes a file in the format of a SEER\*Stat case listing, and it goes through the same reader as a real one. To use a real export, run `survutil run prostate -p data export.txt`.
# {% endif %}
# {% if v("is_export") %}
# The paper's criteria are applied in its order.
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
rows = random_split(cohort.n, train_fraction, seed, cohort.groups)
training, test = cohort.take(rows.train), cohort.take(rows.test)
results["split"] = {"train": training.n, "test": test.n}
show_flow(cohort)
show_baseline(cohort, {"All": cohort, "Training": training, "Test": test})
show(
    *survival_curves(cohort),
    caption="The whole cohort, with a 95% band.",
    alt="A curve of the outcome over time.",
)

# %% [markdown]
# ## As published
#
# ### The network
#
# DeepSurv {cite:p}`katzman2018` keeps Cox's model, $h(t \mid x) = h_0(t)\, e^{g(x)}$, and lets a neural network $g$ replace the weighted sum.
# It learns by lowering the negative log partial likelihood, where $R_i$ holds everyone still at risk at event $i$:
#
# $$\mathcal{L} = -\frac{1}{d} \sum_{i:\ \text{event}} \Big[ g(x_i) - \log \sum_{j \in R_i} e^{g(x_j)} \Big].$$
#
# So it can bend an effect, or let one predictor change another's. It still assumes {term}`proportional hazards`.
# The published network has three layers of 30 rectified units. It is trained by Adam, with a fifth of its units dropped at random in each epoch.


# %%
def network(**settings: float | str) -> HazardModel:
    return HazardModel(DeepSurv(epochs=epochs, **settings), Encoder(standardise=True))


published = network(
    depth=3,
    width=30,
    activation="relu",
    optimiser="adam",
    learning_rate=0.01,
    dropout=0.2,
    momentum=0.889,
    seed=seed,
)
fitted = {
    "cox": HazardModel().fit(training.X, training.y),
    "deepsurv": published.fit(training.X, training.y),
}

learner = fitted["deepsurv"].learner_
results["training"] = {"kept": learner.epochs_, "ran": len(learner.losses_["training"])}
panels = []
for name, losses in learner.losses_.items():
    panels.append(
        plots.lines(
            {"deepsurv": pd.Series(losses, range(1, len(losses) + 1))},
            "Epoch",
            "Loss per event",
            name.capitalize(),
        )
    )
    dashed(panels[-1], x=learner.epochs_)
show(
    *panels,
    caption="Training curves. The dashed line is the epoch that was kept. The two losses have different levels, because their risk sets differ in size.",
    alt="The network's loss against the epoch.",
)

# %% [markdown]
# A fifth of the training rows watches for overfitting. Training ran for {{ v("training.ran") }} epochs, and we kept epoch {{ v("training.kept") }}, where the loss on those rows was lowest.
#
# (prostate-search)=
# ### The random search
#
# The method draws settings at random, trains a network with each, and keeps the one with the best C **on the test set**. We do the same, {{ v("search.trials") }} times.

# %%
space = {
    "depth": IntDistribution(1, 4),
    "width": IntDistribution(8, 64, log=True),
    "activation": CategoricalDistribution(["relu", "selu", "tanh"]),
    "optimiser": CategoricalDistribution(["adam", "sgd"]),
    "learning_rate": FloatDistribution(0.003, 0.1, log=True),
    "dropout": FloatDistribution(0, 0.5),
    "momentum": FloatDistribution(0.8, 0.95),
}


def try_settings(settings: dict) -> dict:
    model = network(**settings, seed=seed).fit(training.X, training.y)
    return {
        **settings,
        "test_c": harrell_c(test.y, model.predict(test.X)),
        "loss": min(model.learner_.losses_["validation"]),
    }


tried = pd.DataFrame(parallel_map(try_settings, random_settings(space, trials, seed))).sort_values(
    "test_c", ascending=False, kind="stable"
)
results["search"] = {
    **tried.iloc[0],
    "trials": trials,
    "median_c": tried["test_c"].median(),
    "fair_c": tried.loc[tried["loss"].idxmin(), "test_c"],
}

headings = {
    "depth": "Layers",
    "width": "Nodes",
    "activation": "Activation",
    "optimiser": "Optimiser",
    "learning_rate": "Rate",
    "dropout": "Dropout",
    "momentum": "Momentum",
    "test_c": "Test C",
}
leaders = tried.head(5)[list(headings)].rename(columns=headings)
table(
    leaders.set_axis(pd.RangeIndex(1, len(leaders) + 1, name="Rank")),
    "The best networks of the search.",
)

# %% [markdown]
# (prostate-results)=
# ### C-index, Brier score and ROC
#
# Here is the published network beside Cox, on the {{ count("split.test") }} test rows. The {term}`Brier score` and the {term}`AUC` weight each patient by the inverse chance of having been followed that long.

# %%
on_test = validate(fitted, training, test, times, seed)
measures = {"C-index": ("c_index.{}", "harrell_c", None)}
for horizon in times:
    when = f"{horizon:g} {cohort.time_unit}"
    measures |= {
        f"Brier score, {when}": (f"brier.{{}}.{horizon:g}", "brier", horizon),
        f"AUC, {when}": (f"auc.{{}}.{horizon:g}", "auc", horizon),
    }

shown = {}
for label, (key, metric, horizon) in measures.items():
    estimates = {name: on_test.estimate(name, metric, horizon) for name in ("deepsurv", "cox")}
    estimates["gain"] = on_test.difference("deepsurv", "cox", metric, horizon)
    shown[label] = [cell_text(each, 4 if metric == "brier" else 3) for each in estimates.values()]
    for name, estimate in estimates.items():
        results[key.format(name)] = estimate
results["test_unscored"] = on_test.unscored()
table(
    pd.DataFrame.from_dict(shown, "index", columns=["DeepSurv", "Cox", "Difference"]).rename_axis(
        "Measure"
    ),
    "Scores on the test rows, with 95% bootstrap intervals.",
)

show(
    *(
        plots.roc_curves(
            {name: roc(status_at(test.y, at), on_test.stacked(name, at)[1]) for name in fitted},
            f"By {at:g} {cohort.time_unit}",
            cohort.min_cell,
        )
        for at in times
    ),
    caption="ROC curves on the test rows.",
    alt="ROC curves of DeepSurv and Cox.",
)

# %% [markdown]
# {% from "parts.md" import compared %}
# On this split the network's C is {{ compared("c_index.gain") }} Cox's: the difference is {{ ci("c_index.gain") }}.
# {% if v("test_unscored") %}
# Up to {{ v("test_unscored") }} bootstrap draws had too few events for a score, and are left out of it.
# {% endif %}
# {% if not own_data %}
# Whatever it is, it depends on the non-linearity that we put into the simulator, and says nothing of SEER. (The paper's formula for specificity is in fact the false-positive rate, which is what its ROC curve needs.)
# {% endif %}

# %% tags=["paper-data"]
for name in results.claims:
    if results.values.get(name) is not None:
        results.claim(name, results[name])

# %% [markdown]
# ## Audit
#
# (prostate-brier)=
# ### A Brier score needs a yardstick
#
# Two predictions need no model at all. One gives everyone a 50% chance, as a coin would. The other gives everyone the training rows' overall risk.

# %%
yardsticks = {}
for horizon in times:
    scores = {"A coin": brier(status_at(test.y, horizon), np.full(test.n, 0.5))}
    scores |= {
        model_name(name): on_test.estimate(name, "brier", horizon).value
        for name in (NULL, "cox", "deepsurv")
    }
    for name in fitted if simulated and horizon in (12, 36) else []:
        scores[f"{model_name(name)}, as printed"] = results.printed(f"brier.{name}.{horizon:g}")
    yardsticks[f"By {horizon:g} {cohort.time_unit}"] = {
        name: cell_text(value, 4) for name, value in scores.items()
    }
    results["coin"] = {
        "brier": scores["A coin"],
        "null": scores[model_name(NULL)],
        "deepsurv": scores["DeepSurv"],
        "horizon": horizon,
    }
table(
    pd.DataFrame(yardsticks).fillna("–").rename_axis("Prediction"),
    "Brier scores on the test rows. Lower is better.",
)

# %% [markdown]
# {% from "parts.md" import printed %}
# The coin scores {{ num("coin.brier") }} on any data, since each of its errors is one half. By {{ "%g" | format(v("coin.horizon")) }} {{ v("time_unit") }}, the overall risk scores {{ num("coin.null", 4) }} and the network {{ num("coin.deepsurv", 4) }}.
# {% if not own_data %}
# The paper's scores run from {{ printed("brier.deepsurv.36") }} to {{ printed("brier.cox.12") }}. With no predictors, a risk $r$ scores $r(1 - r)$, so scores like those need a risk near one half, and none above the coin's is of any use.
# In a disease that most men survive for many years, they point to a fault in the calculation rather than to a difference between the models.
# {% endif %}
#
# (prostate-luck)=
# ### Choosing on the test set
#
# The best of many test scores is partly the luckiest. In our search, the network chosen by its test score has a test C of {{ num("search.test_c", 3) }}.
# The one chosen by its validation loss, which never saw the test rows, has {{ num("search.fair_c", 3) }}, and the median network has {{ num("search.median_c", 3) }}.

# %% [markdown] tags=["paper-data"]
# Could that, with chance, explain the paper's gain of {{ num("luck.gain", 3) }}? To find out, we simulate a world in which Cox is the true model, so that no network can really be better.
# The paper gives neither its number of events nor the size of its search, so we try several. For each event count we train Cox and {{ v("luck.networks") }} networks on {{ v("luck.trainings") }} training sets of the paper's size,
# and then pick the best network afresh on each of {{ count("luck.test_sets") }} test sets in all.

# %% tags=["paper-data"]
train_size, test_size = int(results.printed("counts.train")), int(results.printed("counts.test"))
paper_gain, trainings = (
    results.printed("c_index.deepsurv") - results.printed("c_index.cox"),
    1 if quick else 2,
)


def linear_world(task: tuple[int, int]) -> pd.DataFrame:
    test_events, draw = task
    multiplier, size = multiplier_for(test_events, test_size), test_sets // trainings
    X, y, _ = draw_men(train_size, draw, 0, multiplier)
    models = [
        HazardModel(),
        *(
            network(**settings, seed=draw)
            for settings in random_settings(space, inner_trials, draw)
        ),
    ]
    # Test sets are drawn from one large population, in which each model's true C is known closely.
    population = draw_men(30_000 if quick else 100_000, draw + 1, 0, multiplier)
    risks = [model.fit(X, y).predict(population.X) for model in models]
    true_c = np.array([harrell_c(population.y, risk) for risk in risks])
    picks = np.random.default_rng(draw).integers(len(population.y), size=(size, test_size))
    seen = np.array([[harrell_c(population.y[at], risk[at]) for risk in risks] for at in picks])
    found = []
    for searched in sorted({1, max(inner_trials // 2, 1), inner_trials}):
        winner = 1 + seen[:, 1 : searched + 1].argmax(axis=1)
        gain = seen[np.arange(size), winner] - seen[:, 0]
        found.append(
            pd.DataFrame(
                {
                    "events": test_events,
                    "networks": searched,
                    "gain": gain,
                    "inflation": gain - (true_c[winner] - true_c[0]),
                }
            )
        )
    return pd.concat(found)


tasks = [
    (events, draw) for events in (15, 50, 150) for draw in seeds(seed, f"luck {events}", trainings)
]
worlds = pd.concat(parallel_map(linear_world, tasks)).dropna()
luck = (
    worlds.assign(reached=worlds["gain"] >= paper_gain)
    .groupby(["events", "networks"])
    .agg(inflation=("inflation", "mean"), spread=("gain", "std"), reached=("reached", "mean"))
)
results["luck"] = {
    "gain": paper_gain,
    "networks": inner_trials,
    "trainings": trainings,
    "test_sets": test_sets // trainings * trainings,
}
results["luck"] = {
    "least": luck["reached"].min(),
    "most": luck["reached"].max(),
    "widest": {f"{events}": luck.loc[events, inner_trials] for events in (15, 50, 150)},
}
table(
    pd.DataFrame(
        {
            "Networks tried": luck.index.get_level_values("networks"),
            "Inflation of C": luck["inflation"],
            "SD of the gain": luck["spread"],
            f"Gain of {paper_gain:.3f} or more": luck["reached"].map(
                lambda share: percent(share, 1)
            ),
        }
    )
    .droplevel("networks")
    .rename_axis("Events in the test set"),
    "Simulated data in which Cox is true. Inflation is the chosen network's gain over Cox on the test set, less its true gain.",
)

# %% [markdown] tags=["paper-data"]
# With {{ v("luck.networks") }} networks, choosing on the test set inflates C by {{ num("luck.widest.15.inflation", 3) }} at 15 test events, and by {{ num("luck.widest.150.inflation", 3) }} at 150.
# A gain as large as the paper's then turns up in {{ pct("luck.widest.15.reached", 1) }} of test sets at 15 events, {{ pct("luck.widest.50.reached", 1) }} at 50, and {{ pct("luck.widest.150.reached", 1) }} at 150.
# So how much the paper's gain means depends on a count that it does not give. A larger search would inflate C further.

# %%
if is_export:
    results["staging.lost"] = 1 - cohort.extra["has_ajcc7"].astype(float).mean()
    results["staging.men"] = round(results["staging.lost"] * cohort.n)
    results["staging.paper_share"] = results.printed("counts.spread") / results.printed(
        "counts.eligible"
    )

# %% [markdown]
# {% if v("is_export") %}
# (prostate-staging)=
# ### Three staging systems
#
# The paper excludes {{ pct("staging.paper_share") }} of its men as metastatic or node-positive, where US registries find about 16% with regional or distant disease (MMWR 69(41)).
# It names only the seventh edition of the AJCC system, whose columns in SEER are blank after 2015. We take each man's stage from the system of his year.
# Testing only the AJCC 7 columns would lose {{ count("staging.men") if not 0 < v("staging.men") < v("min_cell") else "a few" }} of these {{ "simulated " if not own_data else "" }}men, or {{ pct("staging.lost") }}. That may be what happened, but only the authors' export could show it.
# {% endif %}
#
# ## Done properly
#
# (prostate-size)=
# ### Is the sample large enough?
#
# {% from "performance.md" import sample_size, scheme %}
# {{ sample_size() }}
#
# (prostate-discrimination)=
# ### Searching on validation data
#
# Now each search of {{ v("inner_trials") }} networks is judged on a quarter of its own training rows. Cox with {term}`splines <spline>` joins in, since it can bend an effect without a network.
# {{ scheme("cv") }}


# %%
def contenders(count: int) -> dict:
    searched = Tuned(
        network(), {f"learner__{name}": each for name, each in space.items()}, count, "random"
    )
    return {
        "cox": HazardModel(),
        "cox_spline": HazardModel(encoder=Encoder(splines=True)),
        "deepsurv": searched,
    }


known = {}
if simulated:
    true_risks = np.column_stack([true_incidence(cohort.extra, horizon) for horizon in times])
    known["truth"] = Prediction(true_risks[:, -1], true_risks)
results["inner_trials"] = inner_trials
record_sample_size(results, cohort, times[-1])
evaluation = cross_validate(
    contenders(inner_trials), cohort, times, folds=folds, repeats=repeats, seed=seed, fixed=known
)
performance = Performance(results, "cv", evaluation, cohort, reference="cox")
performance.show_discrimination()
results["against_splines"] = evaluation.difference("deepsurv", "cox_spline", "harrell_c")

# %% [markdown]
# {% from "performance.md" import discrimination %}
# {% from "parts.md" import compared %}
# {{ discrimination("cv") }}
# The network's C is {{ compared("against_splines") }} that of Cox with splines: the difference is {{ ci("against_splines") }}.
#
# (prostate-calibration)=
# ### Are the predicted risks right?

# %%
performance.show_calibration()

# %% [markdown]
# {% from "performance.md" import calibration %}
# {{ calibration("cv") }}
# {% if not own_data %}
# The true risk is right by construction, so any fault found in it shows what chance alone can do.
# {% endif %}
#
# (prostate-benefit)=
# ### Would it help a decision?

# %%
performance.show_net_benefit()

# %% [markdown]
# {% from "performance.md" import net_benefit %}
# {{ net_benefit("cv") }}
#
# (prostate-subgroups)=
# ### Does it work for everyone?

# %%
performance.show_subgroups("deepsurv", subgroup_masks(cohort, cohort.predictors[:3]))

# %% [markdown]
# {% from "performance.md" import subgroups %}
# {{ subgroups("cv") }}
#
# ### Other events that get in the way

# %%
by_cause = (
    simulate_seer(seed, nonlinearity, "prostate") if simulated and endpoint == "any" else cohort
)
results["causes.known"] = bool(by_cause.y["competing"].any())
if results["causes.known"]:
    ignoring = outcome(by_cause.y["time"], by_cause.y["event"])
    curves = {
        "Cumulative incidence": cumulative_incidence(by_cause.y),
        "1 − Kaplan-Meier": cumulative_incidence(ignoring),
    }
    incidence, naive = (curve.at(times).risk[-1] for curve in curves.values())
    results["causes"] = {"event": by_cause.event_name, "incidence": incidence, "naive": naive}
    show(
        curve_panel(
            by_cause,
            {name: curve.at(time_points(by_cause)) for name, curve in curves.items()},
            rising=True,
        ),
        caption=f"{'Simulated data. ' * simulated}The risk of {by_cause.event_name}, allowing for competing events and ignoring them, with 95% bands.",
        alt="Two rising curves; one minus Kaplan-Meier is never the lower.",
    )

# %% [markdown]
# {% if v("causes.known") %}
# Someone who has a {term}`competing event` can no longer have the event of interest. Kaplan-Meier treats them as censored, as if they still could.
# The risk of {{ v("causes.event") }}{{ v("cv.when") }} is {{ pct("causes.incidence", 2) }} by {term}`cumulative incidence`, and {{ pct("causes.naive", 2) }} by 1 − Kaplan-Meier. The gap widens as competing events grow commoner.
# {% if v("competing") %}
# Every absolute risk in this chapter combines one model for each cause.
# {% endif %}
# {% else %}
# No {term}`competing event` is marked in this run, so 1 − Kaplan-Meier is the {term}`cumulative incidence`. If something can rule the event out, mark it with {% if v("is_export") %}`endpoint`{% else %}`competing`{% endif %}.
# {% endif %}

# %% [markdown] tags=["paper-data"]
# (prostate-keep)=
# ### When does the network earn its keep?
#
# The simulator can be made more or less linear. At each level we train on a cohort of the paper's size, and score on a far larger one, beside the true risk.


# %% tags=["paper-data"]
def at_level(task: tuple[float, int]) -> dict[str, float]:
    level, draw = task
    multiplier = multiplier_for(500, train_size, level)
    (X, y, _), fresh = (
        draw_men(train_size, draw, level, multiplier),
        draw_men(20_000 if quick else 100_000, draw + 1, level, multiplier),
    )
    scores = {
        name: harrell_c(fresh.y, reseeded(model, draw).fit(X, y).predict(fresh.X))
        for name, model in contenders(inner_trials).items()
    }
    return scores | {"truth": harrell_c(fresh.y, fresh.true_risk)}


steps = [0.0, 0.5, 1.0, 2.0]
by_level = pd.DataFrame(
    parallel_map(at_level, zip(steps, seeds(seed, "levels", len(steps)), strict=True)), steps
)
shortfall = by_level.drop(columns="truth").sub(by_level["truth"], axis=0)
results["keep"] = dict(shortfall.items())
results["keep.lead"] = by_level["deepsurv"] - by_level["cox_spline"]
panels = [plots.lines(dict(by_level.items()), "Non-linearity", "Harrell's C", "Each model", "o")]
panels.append(
    plots.lines(
        dict(shortfall.items()), "Non-linearity", "C less that of the true risk", "Shortfall", "o"
    )
)
dashed(panels[-1], y=0)
show(
    *panels,
    caption="Simulated data, with about 500 training events. One training set at each level.",
    alt="C of three models and of the truth as non-linearity rises.",
)

# %% [markdown] tags=["paper-data"]
# With a linear truth, Cox's C differs from the truth's by {{ num("keep.cox.0", 3) }}, and the network's by {{ num("keep.deepsurv.0", 3) }}.
# At the highest level the gaps are {{ num("keep.cox.2", 3) }} for Cox, {{ num("keep.cox_spline.2", 3) }} with splines, and {{ num("keep.deepsurv.2", 3) }} for the network.
# From the lowest level to the highest, the network's C less that of the splines is {{ [v("keep.lead.0"), v("keep.lead.0.5"), v("keep.lead.1"), v("keep.lead.2")] | map("num", 3) | listed }}.
# Splines can follow the simulator's bends but not its interactions, which is where a network has room. How much of either real cohorts hold is a question for real data.
#
# (prostate-real)=
# ### On real patients
#
# Two public cohorts allow a real comparison. One is {{ count("blood.n") }} men followed for biochemical recurrence after prostatectomy, with {{ count("blood.events") }} events, which we cross-validate.
# The other is DeepSurv's own benchmark: train on {{ count("rotterdam.n") }} node-positive breast-cancer patients from Rotterdam, and test on {{ count("gbsg.n") }} from the German Breast Cancer Study Group (GBSG).
# There we search on Rotterdam alone and average five networks with the winning settings. GBSG is used once, for the score.

# %% tags=["paper-data"]
blood = load_cohort("auto", [BLOOD_STORAGE])
results.use(blood, "blood")
on_blood = cross_validate(
    contenders(inner_trials),
    blood,
    choose_horizons(None, "months", blood.y),
    folds=5,
    repeats=1 if quick else 4,
    seed=seed,
)

benchmark = {
    "time": "time_all_deaths",
    "event": "event_all_deaths",
    "predictors": ["hormon", "size", "meno", "age", "nodes", "pgr", "er"],
}
rotterdam = load_cohort("auto", [ROTTERDAM], **benchmark)
rotterdam = rotterdam.exclude(rotterdam.X["nodes"] == 0, "Node-negative").until(7)
gbsg = load_validation("auto", [GBSG], rotterdam, **benchmark)
results.use(rotterdam, "rotterdam")
results.use(gbsg, "gbsg")

developed = fit_all(
    {name: reseeded(model, seed) for name, model in contenders(trials).items()}, rotterdam
)
winner = developed["deepsurv"].model_.learner
developed["deepsurv"] = HazardModel(Committee(winner), Encoder(standardise=True)).fit(
    rotterdam.X, rotterdam.y
)
on_gbsg = validate(developed, rotterdam, gbsg, [5.0], seed)

# %% tags=["paper-data"]
panels, shown = [], {}
for key, title, each in [
    ("blood", "Prostatectomy", on_blood),
    ("gbsg", "Rotterdam to GBSG", on_gbsg),
]:
    scores = {name: each.estimate(name, "harrell_c") for name in developed}
    gains = {name: each.difference(name, "cox", "harrell_c") for name in ("cox_spline", "deepsurv")}
    results[key] = {
        "c_index": scores,
        "gain": gains["deepsurv"],
        "spline_gain": gains["cox_spline"],
        "unscored": each.unscored(),
    }
    shown[title] = pd.Series(scores).rename(model_name)
    panels.append(plots.model_intervals(gains, "Gain in C over Cox", title, null=0))
table(pd.DataFrame(shown).rename_axis("Model"), "Harrell's C on real patients, with 95% intervals.")
show(
    *panels,
    caption="Paired gains over Cox on real patients, with 95% intervals.",
    alt="Dots and intervals of the gain in C over Cox.",
)
results.conclude(
    "deepsurv_beats_cox_elsewhere", on_blood.difference("deepsurv", "cox", "harrell_c")
)
results["gbsg.reported"] = 0.668  # Katzman et al. (2018), seen second-hand.

# %% [markdown] tags=["paper-data"]
# After prostatectomy the network's gain over Cox is {{ ci("blood.gain") }}.{% if v("blood.unscored") %} {{ v("blood.unscored") }} folds had no pair to score.{% endif %}
# On GBSG it is {{ ci("gbsg.gain") }}, and the gain from splines is {{ ci("gbsg.spline_gain") }}.
# The network's {{ num("gbsg.c_index.deepsurv", 3) }} there {{ "reaches" if v("gbsg.c_index.deepsurv") | round(3) >= v("gbsg.reported") else "falls short of" }} the {{ num("gbsg.reported", 3) }} reported for DeepSurv, a figure that we have seen only second-hand.

# %% [markdown]
# {% include "checklist.md" %}
#
# ## Record
#
# The paper leaves these choices open. Ours were:
#
# {% if v("is_export") %}
# - **The endpoint.** The paper names none. This run uses {{ v("event_name") }}.
# {% endif %}
# - **Training.** Each epoch is one step on all training rows, so the risk sets are exact, with Breslow's ties. Training stops after 20 epochs without gain. Gradients are clipped.
# - **Momentum.** Adam has no such setting, so we use the printed value as its first decay rate.
# - **The search.** The ranges are ours: 1 to 4 layers, 8 to 64 nodes, three activations, two optimisers, and the learning rate, dropout and momentum shown in the code.
# - **Predictors.** Numbers enter as numbers and are standardised for the network. Gaps take the training median or commonest level.
#
# {% include "record.md" %}

# %%
results.publish()
