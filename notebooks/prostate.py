# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown] own_title="A neural network against Cox: your cohort"
# # Prostate cancer: a neural network against Cox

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
from lifelines import CoxPHFitter
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

import survutil as su
from survutil import compared, listed, number, percent
from survutil.data.load import load_validation
from survutil.datasets import embedded, prostate, prostate_truth, seer_simulator
from survutil.evaluation import incidence, metrics
from survutil.evaluation.comparison import NULL, Prediction
from survutil.models.base import reseeded
from survutil.models.search import random_settings
from survutil.parallel import parallel_map, seeds
from survutil.report import curves, plots, privacy
from survutil.report.wording import counted, duration

su.use_style()
results = su.Results("prostate", globals())

# %%
if quick:
    trials, epochs, test_sets = min(trials, 3), min(epochs, 40), min(test_sets, 40)
    inner_trials, folds, repeats = 2, 3, 1

columns = {"time": time, "event": event, "event_value": event_value, "predictors": predictors}
cohort = prostate.load_prostate(
    data, seed=seed, nonlinearity=nonlinearity, endpoint=endpoint, **columns, reading=reading
)
su.require_events(cohort, 20)
results.use(cohort)
results["timing"] = su.timing(cohort, known_at_baseline)

# %%
simulated = cohort.source.kind == "simulated"
results["assumptions"] = seer_simulator.ASSUMPTIONS if simulated else []
results["is_export"] = is_export = cohort.extra is not None and "has_ajcc7" in cohort.extra
if not is_export:
    results.leave_out("export")

usual = [12, 36] if is_export and (cohort.y["time"] > 36).sum() >= 50 else None
times = su.choose_horizons(horizons or usual, cohort)
when = {horizon: duration(horizon, cohort.time_unit) for horizon in times}

# %% [markdown]
# (prostate-data)=
# ## Data

# %% [markdown] tags=["paper-data"]
# A simulator writes a file in the format of a SEER\*Stat case listing, and it goes through the same reader as a real one.
# To use a real export, run `survutil run prostate -p data export.txt`.

# %% [markdown] tags=["export"]
# The paper's criteria are applied in its order.

# %%
su.say(su.in_words(cohort))
su.show_flow(cohort)

# %% [markdown]
# Some patients, drawn at random, train the models. The rest are held back to test them.

# %%
training, test = su.split(cohort, train_fraction, seed)
results["split"] = {"train": training.n, "test": test.n}
parts = {"All": cohort, "Training": training, "Test": test}
su.show_baseline(cohort, parts, caption="The predictors.")
su.show(
    *su.survival_curves(cohort),
    caption="The whole cohort, with a 95% band.",
    alt="A curve of the outcome over time.",
)

# %% [markdown] tags=["paper-data"]
# ### What the simulator assumes

# %% tags=["paper-data"]
su.say(*seer_simulator.ASSUMPTIONS, bullets=True)

# %% [markdown]
# ## As published
#
# ### Cox regression
#
# The model to beat is Cox's, $h(t \mid x) = h_0(t)\, e^{x^\top \beta}$, fitted to the training rows. Where every hazard ratio has a finite estimate, we fit it with both lifelines and `su.Cox`.
# The scores below come from `su.Cox`, which is quick enough to refit many times, and applies Firth's penalty when a ratio has none.

# %%
cox = su.Cox(imputations=0).fit(training.X, training.y)
no_maximum = cox.coef_.isna() | cox.learner_.separated_
unbounded = [cohort.label(term) for term in cox.coef_.index[no_maximum]]


def terms(patients: su.Cohort) -> pd.DataFrame:
    """The predictors as numbers, with gaps filled as in training, and then the outcome."""
    frame = pd.DataFrame(cox.encoder_.transform(patients.X)).add_prefix("term")
    return frame.assign(time=patients.y["time"], event=patients.y["event"])


# %%
if unbounded:
    su.say(
        f"On these rows the hazard ratio has no finite estimate for {su.spoken(cohort, unbounded)}, so only su.Cox is fitted."
    )
else:
    stock = CoxPHFitter().fit(terms(training), "time", "event")
    stock_c = su.harrell_c(test.y, stock.predict_log_partial_hazard(terms(test)).to_numpy())
    gap = np.abs(stock.params_.to_numpy() - cox.coef_).max()
    su.say(
        f"To four decimals, the largest difference between the two fits' coefficients is {number(gap, 4)}.",
        f"On the test rows, the log hazard from lifelines has a C-index of {number(stock_c, 3)},",
        f"and that from su.Cox {number(su.harrell_c(test.y, cox.predict(test.X)), 3)}.",
    )

# %% [markdown]
# ### The network
#
# DeepSurv {cite:p}`katzman2018` keeps Cox's model, $h(t \mid x) = h_0(t)\, e^{g(x)}$, and lets a neural network $g$ replace the weighted sum.
# It learns by lowering the negative log partial likelihood, where $R_i$ holds everyone still at risk at event $i$:
#
# $$\mathcal{L} = -\frac{1}{d} \sum_{i:\ \text{event}} \Big[ g(x_i) - \log \sum_{j \in R_i} e^{g(x_j)} \Big].$$
#
# So it can bend an effect, or let one predictor change another's. It still assumes {term}`proportional hazards`.
# The published network has three layers of 30 rectified units. It is trained by Adam, with a fifth of its units dropped at random in each epoch.
# A fifth of the training rows watches for overfitting.

# %%
network = su.DeepSurv(
    depth=3,
    width=30,
    activation="relu",
    optimiser="adam",
    learning_rate=0.01,
    dropout=0.2,
    momentum=0.889,
    epochs=epochs,
    random_state=seed,
).fit(training.X, training.y, training.groups)

# %%
trained = network.learner_.members[0]
losses = pd.DataFrame(trained.losses).rename(lambda row: row + 1)
results["training"] = {"kept": trained.epoch, "ran": len(losses)}

panels = []
for rows, loss in losses.items():
    axes = plots.lines({"deepsurv": loss}, "Epoch", "Loss per event", rows.capitalize())
    plots.dashed(axes, x=trained.epoch)
    panels.append(axes)
su.show(
    *panels,
    caption="Training curves. The dashed line is the epoch that was kept. The two losses have different levels, because their risk sets differ in size.",
    alt="The network's loss against the epoch.",
)
su.say(
    f"Training ran for {len(losses)} epochs, and we kept epoch {trained.epoch}, where the validation loss was lowest."
)

# %% [markdown]
# (prostate-search)=
# ### The random search
#
# The method draws settings at random, trains a network with each, and keeps the one with the best C **on the test set**. We do the same.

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


# %%
def try_settings(settings: dict) -> dict:
    model = su.DeepSurv(**settings, epochs=epochs, random_state=seed).fit(
        training.X, training.y, training.groups
    )
    loss = min(model.learner_.members[0].losses["validation"])
    return {**settings, "test_c": su.harrell_c(test.y, model.predict(test.X)), "loss": loss}


tried = pd.DataFrame(parallel_map(try_settings, random_settings(space, trials, seed)))
tried = tried.sort_values("test_c", ascending=False, kind="stable")
winner = tried.iloc[0]
results["search"] = {**winner, "trials": trials}

# %%
leaders = tried.head(5)[[*space, "test_c"]]
settings = ["Layers", "Nodes", "Activation", "Optimiser", "Rate", "Dropout", "Momentum"]
leaders.columns = [*settings, "Test C"]
leaders.index = pd.RangeIndex(1, len(leaders) + 1, name="Rank")
su.show(leaders, caption=f"The best of the {trials} networks in the search.")

# %% [markdown]
# (prostate-results)=
# ### C-index, Brier score and ROC
#
# Here is the published network beside Cox. The {term}`Brier score` and the {term}`AUC` weight each patient by the inverse chance of having been followed that long.

# %%
fitted = {"cox": cox, "deepsurv": network}
on_test = su.validate(fitted, training, test, times, seed)


def side_by_side(metric: str, horizon: float | None = None) -> dict[str, su.Estimate]:
    both = {name: on_test.estimate(name, metric, horizon) for name in ("deepsurv", "cox")}
    return both | {"gain": on_test.difference("deepsurv", "cox", metric, horizon)}


results["c_index"] = test_c = side_by_side("harrell_c")
results["test_unscored"] = unscored = on_test.unscored()

# %%
table = {"C-index": [number(each, 3) for each in test_c.values()]}
for horizon in times:
    for metric, words, digits in [("brier", "Brier score", 4), ("auc", "AUC", 3)]:
        found = side_by_side(metric, horizon)
        results[metric] = {name: {horizon: each} for name, each in found.items()}
        table[f"{words}, {when[horizon]}"] = [number(each, digits) for each in found.values()]
su.show(
    pd.DataFrame(table, ["DeepSurv", "Cox", "Difference"]).T.rename_axis("Measure"),
    caption=f"Scores on the {test.n:,} test rows, with 95% bootstrap intervals.",
)

# %%
panels = []
for horizon in times:
    status = metrics.status_at(test.y, horizon)
    rocs = {name: metrics.roc(status, on_test.stacked(name, horizon)[1]) for name in fitted}
    panels.append(plots.roc_curves(rocs, f"By {when[horizon]}", cohort.min_cell))
su.show(*panels, caption="ROC curves on the test rows.", alt="ROC curves of DeepSurv and Cox.")
su.say(
    f"On this split the network's C was {compared(test_c['gain'])} Cox's: the difference was {number(test_c['gain'], 3)}.",
    f"Up to {unscored} bootstrap draws had too few events for a score, and were left out of it."
    if unscored
    else "",
)

# %% [markdown] tags=["paper-data"]
# Whatever that difference is, it depends on the non-linearity that we put into the simulator, and says nothing of SEER.
# (The paper's formula for specificity is in fact the false-positive rate, which is what its ROC curve needs.)

# %% [markdown]
# ## Audit
#
# (prostate-brier)=
# ### A Brier score needs a yardstick
#
# Two predictions need no model at all. One gives everyone a 50% chance, as a coin would. The other gives everyone the training rows' overall risk.


# %%
def brier_scores(horizon: float) -> dict[str, float]:
    coin = metrics.brier(metrics.status_at(test.y, horizon), np.full(test.n, 0.5))
    others = {name: on_test.estimate(name, "brier", horizon).value for name in (NULL, *fitted)}
    return {"A coin": coin, **others}


yardsticks = {horizon: brier_scores(horizon) for horizon in times}
coin, overall, by_network = (yardsticks[times[-1]][name] for name in ("A coin", NULL, "deepsurv"))
results["coin"] = {"brier": coin, "null": overall, "deepsurv": by_network, "horizon": times[-1]}

# %% tags=["paper-data"]
for horizon in {12, 36} & set(times):
    for name in fitted:
        as_printed = results.as_printed(f"brier.{name}.{horizon:g}")
        yardsticks[horizon][f"{su.model_name(name)}, as the paper prints it"] = as_printed

# %%
table = pd.DataFrame({f"By {when[horizon]}": each for horizon, each in yardsticks.items()})
su.show(
    table.fillna("–").rename(su.model_name).rename_axis("Prediction"),
    caption="Brier scores on the test rows. Lower is better.",
    digits=4,
)
su.say(
    f"The coin scores {number(coin)} on any data, since each of its errors is one half.",
    f"By {when[times[-1]]}, the overall risk scores {number(overall, 4)} and the network {number(by_network, 4)}.",
)

# %% tags=["paper-data"]
su.say(
    f"The paper's scores run from {results.as_printed('brier.deepsurv.36')} to {results.as_printed('brier.cox.12')}."
)

# %% [markdown] tags=["paper-data"]
# With no predictors, a risk $r$ scores $r(1 - r)$, so scores like those need a risk near one half, and none above the coin's is of any use.
# In a disease that most men survive for many years, they point to a fault in the calculation rather than to a difference between the models.

# %% [markdown]
# (prostate-luck)=
# ### Choosing on the test set
#
# The best of many test scores is partly the luckiest.

# %%
fair_c, median_c = tried.loc[tried["loss"].idxmin(), "test_c"], tried["test_c"].median()
results["search"] = {"fair_c": fair_c, "median_c": median_c}
su.say(
    f"In our search, the network chosen by its test score has a test C of {number(winner['test_c'], 3)}.",
    f"The one chosen by its validation loss, which never saw the test rows, has {number(fair_c, 3)},",
    f"and the median network has {number(median_c, 3)}.",
)

# %% [markdown] tags=["paper-data"]
# Could that, with chance, explain the paper's gain? To find out, we simulate a world in which Cox is the true model, so that no network can really be better.
# The paper gives neither its number of events nor the size of its search, so we try several.
#
# First we train Cox and some networks on a cohort of the paper's size. Each then scores one large population, in which its true C is known closely.

# %% tags=["paper-data"]
train_size, test_size = int(results.printed("counts.train")), int(results.printed("counts.test"))
paper_gain = results.printed("c_index.deepsurv") - results.printed("c_index.cox")
trainings, population_size = (1, 30_000) if quick else (2, 100_000)


def linear_world(test_events: int, draw: int) -> tuple[np.ndarray, list[np.ndarray]]:
    """The population's outcomes, and its scores from Cox and then from each network."""
    multiplier = prostate_truth.multiplier_for(test_events, test_size)
    men = prostate_truth.draw_men(train_size, draw, 0, multiplier)
    population = prostate_truth.draw_men(population_size, draw + 1, 0, multiplier)
    networks = [
        su.DeepSurv(**settings, epochs=epochs, random_state=draw)
        for settings in random_settings(space, inner_trials, draw)
    ]
    models = [model.fit(men.X, men.y) for model in [su.Cox(imputations=0), *networks]]
    return population.y, [model.predict(population.X) for model in models]


# %% [markdown] tags=["paper-data"]
# Then we draw test sets of the paper's size from that population, and pick the best network afresh on each.
# Its gain over Cox there, less its true gain, is the inflation.


# %% tags=["paper-data"]
def choose_on_test_sets(task: tuple[int, int]) -> pd.DataFrame:
    test_events, draw = task
    y, risks = linear_world(test_events, draw)
    picks = np.random.default_rng(draw).integers(len(y), size=(test_sets // trainings, test_size))
    true_c = np.array([su.harrell_c(y, risk) for risk in risks])
    seen_c = np.array([[su.harrell_c(y[rows], risk[rows]) for risk in risks] for rows in picks])
    true_gains, seen_gains = true_c[1:] - true_c[0], seen_c[:, 1:] - seen_c[:, :1]

    searches = []
    for networks in sorted({1, inner_trials // 2, inner_trials}):
        gains = seen_gains[:, :networks]
        gain, true_gain = gains.max(axis=1), true_gains[gains.argmax(axis=1)]
        search = {"networks": networks, "gain": gain, "inflation": gain - true_gain}
        searches.append(pd.DataFrame(search).assign(events=test_events))
    return pd.concat(searches)


# %% tags=["paper-data"]
counts = (15, 50, 150)
tasks = [(events, draw) for events in counts for draw in seeds(seed, f"luck {events}", trainings)]
choices = pd.concat(parallel_map(choose_on_test_sets, tasks)).dropna()
choices["reached"] = choices["gain"] >= paper_gain
luck = choices.groupby(["events", "networks"]).agg(
    inflation=("inflation", "mean"), spread=("gain", "std"), reached=("reached", "mean")
)

widest = {events: luck.loc[events, inner_trials] for events in counts}
least, most, drawn = luck["reached"].min(), luck["reached"].max(), test_sets - test_sets % trainings
results["luck"] = {"gain": paper_gain, "least": least, "most": most, "widest": widest}
results["luck"] = {"networks": inner_trials, "trainings": trainings, "test_sets": drawn}

# %% tags=["paper-data"]
table = luck.assign(reached=[percent(share, 1) for share in luck["reached"]])
table = table.reset_index("networks").rename_axis("Events in the test set")
as_large = f"Gain of {number(paper_gain, 3)} or more"
table.columns = ["Networks tried", "Inflation of C", "SD of the gain", as_large]
su.show(
    table,
    caption=f"Simulated data in which Cox is true. Each event count has {counted(trainings, 'training set')}, and {drawn:,} test sets in all.",
)
su.say(
    f"With {inner_trials} networks, choosing on the test set inflates C by {number(widest[15]['inflation'], 3)} at 15 test events,",
    f"and by {number(widest[150]['inflation'], 3)} at 150. A gain as large as the paper's {number(paper_gain, 3)} then turns up in",
    f"{percent(widest[15]['reached'], 1)} of test sets at 15 events, {percent(widest[50]['reached'], 1)} at 50, and {percent(widest[150]['reached'], 1)} at 150.",
)

# %% [markdown] tags=["paper-data"]
# Those are the chances that selection and luck alone would give the paper's gain, in these simulations; the smaller they are, the more its result means.
# The paper gives neither its count of events nor the size of its search, and a larger search would inflate C further.

# %% [markdown] tags=["export"]
# (prostate-staging)=
# ### Three staging systems
#
# The paper names only the seventh edition of the AJCC system, whose columns in SEER are blank after 2015. We take each man's stage from the system of his year.

# %% tags=["export"]
paper_share = results.printed("counts.spread") / results.printed("counts.eligible")
lost_men = privacy.part_size(cohort, cohort.extra["has_ajcc7"].astype(float) == 0)
lost = None if lost_men is None else lost_men / cohort.n
results["staging"] = {"lost": lost, "men": lost_men, "paper_share": paper_share}
su.say(
    f"The paper excludes {percent(paper_share)} of its men as metastatic or node-positive,",
    "where US registries find about 16% with regional or distant disease (MMWR 69(41)).",
    f"Testing only the AJCC 7 columns would lose {lost_men:,} of these {'simulated men' if simulated else 'men'}, or {percent(lost)}."
    if lost is not None
    else "How many of these men the AJCC 7 columns would lose is hidden, as it would give a small count.",
    "That may be what happened, but only the authors' export could show it.",
)

# %% [markdown]
# ## Done properly
#
# (prostate-size)=
# ### Is the sample large enough?
#
# Riley's criteria {cite:p}`riley2019` are applied to a model that explains 15% of what any could. A stronger one needs fewer patients,
# and machine-learning models need more.

# %%
results["size"] = size = su.sample_size(cohort, times[-1])
su.say(su.in_words(size))

# %% [markdown]
# (prostate-discrimination)=
# ### Searching on validation data
#
# Now each search is judged on a quarter of its own training rows. Cox with {term}`splines <spline>` joins in, since it can bend an effect without a network.
# Every step that learns from data, from filling gaps to tuning, is repeated inside each {term}`cross-validation` fold, and never sees
# the patients it is then scored on. All models share the same folds, and the intervals allow for the overlap between training sets {cite:p}`nadeau2003,bayle2020`.


# %%
def contenders(networks: int) -> dict:
    return {
        "cox": su.Cox(imputations=5),
        "cox_spline": su.Cox(encoder=su.Encoder(splines=True), imputations=5),
        "deepsurv": su.Tuned(su.DeepSurv(epochs=epochs), space, networks, sampler="random"),
    }


known = {}

# %% [markdown] tags=["paper-data"]
# The simulator knows each man's true risk, so that is scored too. No model can be expected to beat it.

# %% tags=["paper-data"]
true_risks = np.column_stack([prostate_truth.true_incidence(cohort.extra, at) for at in times])
known["truth"] = Prediction(true_risks[:, -1], true_risks)

# %%
scores = su.cross_validate(
    contenders(inner_trials), cohort, times, folds=folds, repeats=repeats, seed=seed, fixed=known
)
results["inner_trials"] = inner_trials
results["cv"] = ranking = su.discrimination(scores)
results["against_splines"] = lead = scores.difference("deepsurv", "cox_spline", "harrell_c")

# %%
su.show(ranking, caption="Discrimination, cross-validated, with 95% intervals.")
su.say(
    f"Each of the {len(scores.folds)} folds searched {inner_trials} networks.",
    su.in_words(ranking),
    f"The network's C was {compared(lead)} that of Cox with splines: the difference was {number(lead, 3)}.",
)

# %% [markdown]
# (prostate-calibration)=
# ### Are the predicted risks right?
#
# A model can rank well and still misjudge the risk. The Brier score measures the error of each risk, and {term}`calibration`
# asks whether those who were given one chance in five had the event one time in five.

# %%
results["cv"] = calibration = su.calibration(scores)
su.show(calibration)
su.say(su.in_words(calibration))

# %% [markdown] tags=["paper-data"]
# The true risk is right by construction, so any fault found in it shows what chance alone can do.

# %% [markdown]
# (prostate-benefit)=
# ### Would it help a decision?
#
# {term}`Net benefit <net benefit>` asks whether acting on a model would do more good than acting on everyone or on no one.
# The right threshold is a clinical choice. We test one near the overall risk, where a model has the most room to help.

# %%
results["cv"] = benefit = su.net_benefit(scores)
su.show(benefit, caption=f"Net benefit of acting on the risk by {when[times[-1]]}.")
su.say(su.in_words(benefit))

# %% [markdown]
# (prostate-subgroups)=
# ### Does it work for everyone?
#
# A subgroup's score tends to be lower than the whole cohort's, because its patients are more alike.

# %%
results["cv"] = by_subgroup = su.subgroup_scores(scores, "deepsurv")
su.show(
    by_subgroup,
    caption="DeepSurv within subgroups that have at least ten events, cross-validated, with 95% intervals.",
)
su.say(su.in_words(by_subgroup))

# %% [markdown]
# ### Other events that get in the way
#
# Someone who has a {term}`competing event` can no longer have the event of interest. Kaplan-Meier treats them as censored, as if they still could,
# and the {term}`cumulative incidence` does not. The gap between the two widens as competing events grow commoner.

# %%
by_cause = cohort
if simulated and endpoint == "any":
    by_cause = prostate.simulate_seer(seed, nonlinearity, "prostate")

results["causes.known"] = competing = by_cause.y["competing"].any()
if not competing:
    results.leave_out("competing")
    su.say(
        "No competing event is marked in this run, so 1 − Kaplan-Meier is the cumulative incidence.",
        f"If something can rule the event out, mark it with “{'endpoint' if is_export else 'competing'}”.",
    )

# %% tags=["competing"]
allowing = incidence.cumulative_incidence(by_cause.y)
ignoring = incidence.cumulative_incidence(su.outcome(by_cause.y["time"], by_cause.y["event"]))
risk, naive = allowing.at(times).risk[-1], ignoring.at(times).risk[-1]
results["causes"] = {"event": by_cause.event_name, "incidence": risk, "naive": naive}

# %% tags=["competing"]
points = curves.time_points(by_cause)
both = {"Cumulative incidence": allowing.at(points), "1 − Kaplan-Meier": ignoring.at(points)}
su.show(
    curves.curve_panel(by_cause, both, rising=True),
    caption=f"The risk of {by_cause.event_name}, allowing for competing events and ignoring them, with 95% bands.",
    alt="Two rising curves; one minus Kaplan-Meier is never the lower.",
)
su.say(
    f"The risk of {by_cause.event_name} by {when[times[-1]]} is {percent(risk, 2)} by cumulative incidence,",
    f"and {percent(naive, 2)} by 1 − Kaplan-Meier.",
    "Every absolute risk in this chapter combines one model for each cause."
    if by_cause is cohort
    else "",
)

# %% [markdown] tags=["paper-data"]
# (prostate-keep)=
# ### When does the network earn its keep?
#
# The simulator can be made more or less linear. At each level we train on a cohort of the paper's size, and score on a far larger one, beside the true risk.


# %% tags=["paper-data"]
def at_level(task: tuple[float, int]) -> dict[str, float]:
    level, draw = task
    multiplier = prostate_truth.multiplier_for(500, train_size, level)
    men = prostate_truth.draw_men(train_size, draw, level, multiplier)
    fresh = prostate_truth.draw_men(20_000 if quick else 100_000, draw + 1, level, multiplier)
    risks = {
        name: reseeded(model, draw).fit(men.X, men.y).predict(fresh.X)
        for name, model in contenders(inner_trials).items()
    }
    risks["truth"] = fresh.true_risk
    return {name: su.harrell_c(fresh.y, risk) for name, risk in risks.items()}


# %% tags=["paper-data"]
levels = [0.0, 0.5, 1.0, 2.0]
tasks = zip(levels, seeds(seed, "levels", len(levels)), strict=True)
by_level = pd.DataFrame(parallel_map(at_level, tasks), levels)
shortfall = by_level.drop(columns="truth").sub(by_level["truth"], axis=0)
over_splines = by_level["deepsurv"] - by_level["cox_spline"]
results["keep"] = {**shortfall, "lead": over_splines}

# %% tags=["paper-data"]
axes = plots.lines(shortfall, "Non-linearity", "C less that of the true risk", "Shortfall", "o")
plots.dashed(axes, y=0)
su.show(
    plots.lines(by_level, "Non-linearity", "Harrell's C", "Each model", "o"),
    axes,
    caption="Simulated data, with about 500 training events. One training set at each level.",
    alt="C of three models and of the truth as non-linearity rises.",
)
linear, bent = (shortfall.iloc[row].map(lambda gap: number(gap, 3)) for row in (0, -1))
su.say(
    f"With a linear truth, Cox's C differs from the truth's by {linear['cox']}, and the network's by {linear['deepsurv']}.",
    f"At the highest level the gaps are {bent['cox']} for Cox, {bent['cox_spline']} with splines, and {bent['deepsurv']} for the network.",
    f"From the lowest level to the highest, the network's C less that of the splines is {listed(number(each, 3) for each in over_splines)}.",
)

# %% [markdown] tags=["paper-data"]
# Splines can follow the simulator's bends but not its interactions, which is where a network has room. How much of either real cohorts hold is a question for real data.
#
# (prostate-real)=
# ### On real patients
#
# Two public cohorts allow a real comparison. One is of men followed for biochemical recurrence after prostatectomy.

# %% tags=["paper-data"]
blood = su.load_cohort("auto", [embedded.BLOOD_STORAGE])
results.use(blood, "blood")
on_blood = su.cross_validate(
    contenders(inner_trials), blood, folds=5, repeats=1 if quick else 4, seed=seed
)
su.say(f"We cross-validate its {blood.n:,} men, who have {blood.events:,} events.")

# %% [markdown] tags=["paper-data"]
# The other is DeepSurv's own benchmark, in breast cancer: train on node-positive patients from Rotterdam, and test on those of the German Breast Cancer Study Group (GBSG).

# %% tags=["paper-data"]
benchmark = {
    "time": "time_all_deaths",
    "event": "event_all_deaths",
    "predictors": ["hormon", "size", "meno", "age", "nodes", "pgr", "er"],
}
rotterdam = su.load_cohort("auto", [embedded.ROTTERDAM], **benchmark)
rotterdam = rotterdam.exclude(rotterdam.X["nodes"] == 0, "Node-negative").until(7)
gbsg = load_validation("auto", [embedded.GBSG], rotterdam, **benchmark)
results.use(rotterdam, "rotterdam")
results.use(gbsg, "gbsg")

# %% tags=["paper-data"]
developed = su.fit_all(contenders(trials), rotterdam, seed)
settings = developed["deepsurv"].settings_
committee = su.DeepSurv(**settings, epochs=epochs, members=5, random_state=seed)
developed["deepsurv"] = committee.fit(rotterdam.X, rotterdam.y)
on_gbsg = su.validate(developed, rotterdam, gbsg, [5.0], seed)
su.say(
    f"We search on Rotterdam's {rotterdam.n:,} patients alone, and average five networks with the winning settings.",
    f"GBSG's {gbsg.n:,} are used once, for the score.",
)

# %% tags=["paper-data"]
real_c, real_gains = {}, {}
for key, scored in {"blood": on_blood, "gbsg": on_gbsg}.items():
    real_c[key] = {name: scored.estimate(name, "harrell_c") for name in developed}
    real_gains[key] = gains = {
        name: scored.difference(name, "cox", "harrell_c") for name in ("cox_spline", "deepsurv")
    }
    results[key] = {"c_index": real_c[key], "unscored": scored.unscored()}
    results[key] = {"gain": gains["deepsurv"], "spline_gain": gains["cox_spline"]}

# %% tags=["paper-data"]
titles = {"blood": "Prostatectomy", "gbsg": "Rotterdam to GBSG"}
table = pd.DataFrame(real_c).rename(index=su.model_name, columns=titles)
su.show(
    table.rename_axis("Model"),
    caption="Harrell's C on real patients, with 95% intervals.",
    simulated=False,
)
panels = [
    plots.model_intervals(real_gains[key], "Gain in C over Cox", title, null=0)
    for key, title in titles.items()
]
su.show(
    *panels,
    caption="Paired gains over Cox on real patients, with 95% intervals.",
    alt="Dots and intervals of the gain in C over Cox.",
    simulated=False,
)

# %% tags=["paper-data"]
results["gbsg.reported"] = reported = 0.668  # Katzman et al. (2018), seen second-hand.
prostate_gain, breast_gain = real_gains["blood"]["deepsurv"], real_gains["gbsg"]["deepsurv"]
spline_gain = real_gains["gbsg"]["cox_spline"]
breast_c = {name: each.value for name, each in real_c["gbsg"].items()}
reaches = "reaches" if round(breast_c["deepsurv"], 3) >= reported else "falls short of"
su.say(
    f"After prostatectomy the network's gain over Cox is {number(prostate_gain, 3, null=0)}.",
    f"{on_blood.unscored()} folds had no pair to score." if on_blood.unscored() else "",
    f"On GBSG it is {number(breast_gain, 3, null=0)}, and the gain from splines is {number(spline_gain, 3, null=0)}.",
    f"The network's {number(breast_c['deepsurv'], 3)} there {reaches} the {number(reported, 3)} reported for DeepSurv,",
    "a figure that we have seen only second-hand.",
)

# %% [markdown]
# (prostate-gaps)=
# ## Our choices
#
# The paper leaves these open.
#
# - **Training.** Each epoch is one step on all training rows, so the risk sets are exact, with Breslow's ties. Training stops after 20 epochs without gain. Gradients are clipped.
# - **Momentum.** Adam has no such setting, so we use the printed value as its first decay rate.
# - **The search.** The ranges are ours: 1 to 4 layers, 8 to 64 nodes, three activations, two optimisers, and the learning rate, dropout and momentum shown in the code.
# - **Predictors.** Numbers enter as numbers and are standardised for the network. Gaps are filled from the other predictors.

# %% tags=["export"]
su.say(f"The paper names no endpoint, either. This run uses {cohort.event_name}.")

# %% tags=["paper-data"]
for name in ("depth", "width", "learning_rate", "dropout", "momentum"):
    results.claim(f"search.{name}", winner[name])
for name in fitted:
    results.claim(f"c_index.{name}", test_c[name].value)
    for horizon in {12, 36} & set(times):
        for metric in ("brier", "auc"):
            ours = on_test.estimate(name, metric, horizon)
            results.claim(f"{metric}.{name}.{horizon:g}", ours.value)
results.conclude("deepsurv_beats_cox_elsewhere", prostate_gain)
results.conclude("deepsurv_beats_cox_in_breast_cancer", breast_gain)
results["gbsg.against_splines"] = lead = on_gbsg.difference("deepsurv", "cox_spline", "harrell_c")
results.conclude("deepsurv_beats_splines_in_breast_cancer", lead)

# %% [markdown] tags=["summary"]
# (prostate-verdict)=
# ## Verdict

# %% [markdown] tags=["summary", "own-data"]
# The method sets DeepSurv, a neural network for survival times, against Cox regression.

# %% tags=["summary", "own-data"]
c_index, gain = ranking.estimates("harrell_c"), ranking.estimates("gain")["deepsurv"]
su.say(
    f"With the search for its settings kept away from the patients who score it, the network's C-index on your cohort is {number(c_index['deepsurv'], 3)}.",
    f"That is {compared(gain)} Cox's {number(c_index['cox'], 3)}: the paired difference is {number(gain, 3, null=0)}.",
)

# %% [markdown] tags=["summary", "paper-data"]
# {cite:t}`xu2024` report that DeepSurv, a neural network, predicts survival in non-metastatic prostate cancer better than Cox, by the {term}`C-index`.
# Their SEER records need a data-use agreement, so **we cannot test their scores**, and our values beside them come from simulated men.
# With an export of your own, this chapter runs on it.

# %% tags=["summary", "paper-data"]
printed = results.as_printed
elsewhere = "we can test DeepSurv ourselves"
if breast_gain.low > 0 and not prostate_gain.low > 0:
    elsewhere = "DeepSurv's one clear gain is in breast cancer"
su.say(
    f"The paper's C-index is {printed('c_index.deepsurv')} for DeepSurv and {printed('c_index.cox')} for Cox.",
    "Three things can be said without its records.",
)
su.say(
    f"Its Brier scores look wrong. At one year they are {printed('brier.deepsurv.12')} and {printed('brier.cox.12')}. "
    f"Saying “fifty-fifty” to everyone scores {number(coin)}, and lower is better.",
    "Its network was chosen on the test set. In simulations where Cox is the true model, that and chance gave a gain as large as the paper's "
    f"in {percent(least, 1)} to {percent(most, 1)} of test sets, depending on the events and the search.",
    f"On other real patients, {elsewhere}. "
    f"After prostatectomy, its C is {compared(prostate_gain)} Cox's: the difference is {number(prostate_gain, 3, null=0)}. "
    f"In breast cancer it is {compared(breast_gain)} Cox's, "
    f"at {number(breast_c['deepsurv'], 3)} against {number(breast_c['cox'], 3)}, a difference of {number(breast_gain, 3, null=0)}. "
    f"There Cox with splines, which needs no network, scores {number(breast_c['cox_spline'], 3)} and gains {number(spline_gain, 3, null=0)}.",
    bullets=True,
)

# %%
results.publish()
