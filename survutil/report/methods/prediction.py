"""Methods for prediction models: what was fitted, and how it was judged."""

from collections.abc import Iterator

from survutil.evaluation.bootstrap import Optimism, Stability
from survutil.evaluation.comparison import Evaluation
from survutil.evaluation.explain import Attribution
from survutil.evaluation.performance import Calibration, Discrimination, NetBenefit, Subgroups
from survutil.evaluation.published import Updates
from survutil.evaluation.risk_groups import RiskGroups
from survutil.evaluation.sample_size import SampleSize
from survutil.models.boosting import Boosting
from survutil.models.cox import Cox
from survutil.models.deepsurv import DeepSurv
from survutil.models.forest import Forest
from survutil.models.linear import Lasso
from survutil.report.methods.forms import Method, gap, in_abstract, method, methods
from survutil.report.names import spoken
from survutil.report.style import model_name
from survutil.report.wording import by_horizons, count, counted, listed


@methods.register
def _sample_size(size: SampleSize) -> Iterator[Method]:
    yield method(
        "size",
        f"The sample size was judged by Riley's criteria, for "
        f"{counted(size.parameters, 'coefficient')} and a Cox-Snell R² of {size.r_squared:.2g}.",
        "riley2019",
    )


@methods.register
def _evaluation(scores: Evaluation) -> Iterator[Method]:
    fitted = {name: each for name, each in scores.estimators.items() if name in scores.models}
    if len(fitted) > 1:
        names = listed(f"“{model_name(name)}”" for name in fitted)
        yield method("models", f"We compared the models labelled {names}.")
    for model in fitted.values():
        yield from methods(model)
    if fitted and scores.cohort.X.isna().any(axis=None):
        yield from _gaps(scores)
    if len(scores.folds) > 1:
        yield from _resampling(scores)
    elif scores.models == scores.fixed:
        yield from _published(scores)
    else:
        yield from _held_out(scores)
    if scores.horizons[-1] is not None:
        yield from _censoring(scores)


def _published(scores: Evaluation) -> Iterator[Method]:
    yield gap("models", "Cite the published model, and say how its setting differs from yours.")
    yield in_abstract(method("validation", "The published model was applied unchanged."))
    yield method(
        "validation",
        "Confidence intervals for its discrimination "
        f"came from {scores.draws} bootstrap samples of the patients, and the slope on its score "
        "from a Cox model.",
    )
    yield method("size", "We took 100 events as the fewest that a validation needs.", "collins2016")
    if scores.cohort.X.isna().any(axis=None):
        text = "Missing values were predicted from the other predictors, without the outcome."
        yield method("missing", text)


@methods.register
def _updates(table: Updates) -> Iterator[Method]:
    refit = ", and with every coefficient refitted" if "refit" in table.index else ""
    yield method(
        "further",
        f"The model was updated with a new baseline, with a new slope on its score{refit}. Updates "
        "were compared by paired differences in the Brier score.",
    )
    for each in _resampling(table.scores):
        yield each | {"topic": "further", "abstract": False}


def _held_out(scores: Evaluation) -> Iterator[Method]:
    cohort, development = scores.cohort, scores.development
    text = "The fitted models were applied unchanged to a separate validation cohort."
    yield in_abstract(method("validation", text))
    if development and development.source != cohort.source:
        yield gap("validation", "Describe the validation cohort, and how its setting differs.")
    elif development:  # Its own notes say how it was parted from the others.
        yield from (method("validation", n) for n in cohort.notes if n not in development.notes)
    text = f"Confidence intervals in that cohort came from {scores.draws} bootstrap samples."
    yield method("validation", text)


def _resampling(scores: Evaluation) -> Iterator[Method]:
    repeats = len({fold.repeat for fold in scores.folds})
    again = f", repeated {repeats} times" if repeats > 1 else ""
    scheme = f"{len(scores.folds) // repeats}-fold cross-validation{again}"
    text = f"Performance was estimated by {scheme}, with each model refitted in each fold."
    if not scores.estimators:  # A chapter made the splits itself.
        text = f"Performance was averaged over {len(scores.folds)} sets of held-out patients."
    yield in_abstract(method("validation", text))
    text = "Confidence intervals allowed for the overlap between training sets."
    yield method("validation", text, "bayle2020" if repeats > 1 else "nadeau2003")


def _gaps(scores: Evaluation) -> Iterator[Method]:
    yield method(
        "missing",
        "When a patient's risk was predicted, any missing value was filled in without the outcome, "
        "by a rule learnt from the training set.",
    )
    for model in map(scores.estimators.get, scores.models):
        if isinstance(model, Cox) and (model.imputations or 0) > 1:
            text = f"Within each fold, the Cox model used {model.imputations} imputations."
            yield method("missing", text)


def _censoring(scores: Evaluation) -> Iterator[Method]:
    by = by_horizons(scores.horizons, scores.cohort.time_unit)
    yield method(
        "performance",
        f"Risks were predicted{by}, and measures at a fixed time were weighted by the inverse "
        "probability of censoring.",
    )
    if scores.cohort.y["competing"].any():
        text = "Predicted and observed risks were cumulative incidences."
        yield method("performance", text)
    causes = {name: None for each in scores.horizons for name in scores.follow_up(each).depends_on}
    if causes:
        names = spoken(scores.cohort, causes)
        text = f"Censoring depended on {names}, so its weights were estimated within groups."
        yield method("performance", text)


@methods.register
def _cox(model: Cox) -> Iterator[Method]:
    if model.encoder is not None and model.encoder.splines is True:
        text = "In the Cox model with splines, continuous predictors had restricted cubic splines."
        yield method("models", text)


@methods.register
def _lasso(model: Lasso) -> Iterator[Method]:
    text = f"The LASSO's penalty was chosen by an inner {model.folds}-fold cross-validation."
    yield method("models", text, "tibshirani1997")


@methods.register
def _forest(model: Forest) -> Iterator[Method]:
    trees, leaf = count(model.n_estimators), model.min_samples_leaf
    text = f"had {trees} trees, with leaves of at least {leaf} patients"
    if model.grid:
        text = "was tuned by a grid search within each training set"
    yield method("models", f"The random survival forest {text}.", "ishwaran2008")


@methods.register
def _boosting(model: Boosting) -> Iterator[Method]:
    most, stop = ("up to ", ", and stopped early") if model.patience else ("", "")
    depth = f" of depth {model.max_depth}" if model.max_depth else ""
    yield method(
        "models",
        f"Gradient boosting fitted {most}{count(model.n_estimators)} trees{depth} to the Cox "
        f"likelihood, at a learning rate of {model.learning_rate:.3g}{stop}.",
    )


@methods.register
def _deepsurv(model: DeepSurv) -> Iterator[Method]:
    yield method(
        "models",
        f"DeepSurv had {counted(model.members, 'network')} with "
        f"{counted(model.depth, 'hidden layer')} of {model.width} units.",
        "katzman2018",
    )


@methods.register
def _discrimination(table: Discrimination) -> Iterator[Method]:
    yield from _evaluation(table.scores)
    if table.scores.metric == "auc":
        text = "Discrimination was measured by the area under the ROC curve and average precision."
        yield method("performance", text)
    else:
        yield method(
            "performance",
            "Discrimination was measured by Harrell's C, Uno's C and the time-dependent area under "
            "the ROC curve (AUC).",
            *("harrell1996", "uno2011", "blanche2013"),
        )
    if len(table) > 1:
        yield method("performance", "Models were compared by paired differences.")


@methods.register
def _calibration(table: Calibration) -> Iterator[Method]:
    yield from _evaluation(table.scores)
    text = "Overall accuracy was measured by the Brier score, against a model with no predictors."
    yield method("performance", text, "graf1999")
    yield method(
        "performance",
        "Calibration was assessed by the calibration slope, the ratio of observed to expected "
        "events, and calibration plots.",
    )


@methods.register
def _net_benefit(table: NetBenefit) -> Iterator[Method]:
    text = "Clinical usefulness was assessed by net benefit, in decision curves."
    yield method("performance", text, "vickers2006")
    yield gap("performance", "Say which thresholds of risk are clinically sensible, and why.")


@methods.register
def _risk_groups(_: RiskGroups) -> Iterator[Method]:
    yield method("further", "Risk groups were thirds of the risks predicted for held-out patients.")


@methods.register
def _subgroups(_: Subgroups) -> Iterator[Method]:
    yield method("further", "Performance was also estimated within subgroups.")


@methods.register
def _attribution(_: Attribution) -> Iterator[Method]:
    yield method("further", "Each predictor's contribution was measured by Shapley values.")


@methods.register
def _optimism(_: Optimism) -> Iterator[Method]:
    text = "The apparent C was corrected for optimism by the bootstrap."
    yield method("validation", text, "harrell1996")


@methods.register
def _stability(found: Stability) -> Iterator[Method]:
    yield method(
        "further",
        "The stability of each patient's predicted risk was assessed by refitting the model to "
        f"{len(found.refits)} bootstrap samples.",
    )
