"""Which model a report describes, what it can afford to set beside it, and how far it overfits."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from survutil.data.cohort import Cohort
from survutil.data.reading.limits import MAX_TERMS
from survutil.errors import InputError
from survutil.evaluation.bootstrap import Stability
from survutil.evaluation.comparison import Evaluation
from survutil.evaluation.defaults import suited_repeats
from survutil.evaluation.intervals import Estimate
from survutil.models.encoding import Encoder

# The events that Cox needs for each coefficient, and the more that it needs when those are many.
FEWEST_EACH, FEWEST_EACH_OF_MANY, MANY_TERMS = 2, 5, 20
# Beside a final LASSO: the most predictors that are all described, and how many are if not.
MOST_DESCRIBED, DESCRIBED = 50, 15
MOST_FOR_OTHER_MODELS = 200
MOST_VALUES_FOR_FULL_REPEATS = 2_000_000


class FinalChoice(NamedTuple):
    """The final `model`, and what follows from it.

    `terms` counts the candidate coefficients, and `needed` the events that Cox needs for them.
    `compared` names the models to cross-validate, the final one first, and `left_out` those asked
    for that are not. `described` names the predictors to list in tables. `repeats` of
    cross-validation and bootstrap `draws` suit the size of the cohort.
    """

    model: str
    asked: bool
    terms: int
    needed: int
    compared: list[str]
    left_out: list[str]
    described: list[str]
    repeats: int
    draws: int
    cohort: Cohort

    @property
    def cut_down(self) -> bool:
        return len(self.described) < len(self.cohort.predictors)


class Overfitting(NamedTuple):
    """One model's C on its own rows, less the bootstrap's optimism, and on held-out rows."""

    model: str
    apparent: float
    optimism: float
    corrected: float
    cross_validated: Estimate
    draws: int


def events_needed(terms: int) -> int:
    return terms * (FEWEST_EACH_OF_MANY if terms > MANY_TERMS else FEWEST_EACH)


def choose_final(
    cohort: Cohort,
    final: str | None = None,
    models: Sequence[str] = (),
    encoder: Encoder | None = None,
    always: Sequence[str] = (),
    strata: Sequence[str] = (),
) -> FinalChoice:
    """The `final` model that was asked for, or else "cox", or "lasso" if events are too few.

    Cox needs 2 events for each coefficient, or 5 with over 20 coefficients, and takes at most
    1,000. The rule looks at no predictor's link with the outcome. `models` are the rivals wanted.

    >>> su.choose_final(rossi).model, su.choose_final(rossi, "lasso").compared
    ('cox', ['lasso', 'cox'])
    """
    owners = Encoder(splines=encoder.splines if encoder else False).fit(cohort.X).owners_
    terms = sum(name not in strata for name in owners)
    needed, predictors = events_needed(terms), len(cohort.predictors)
    suits_cox = cohort.events >= needed and terms <= MAX_TERMS
    model = final or ("cox" if suits_cox else "lasso")
    wanted = list(dict.fromkeys([model, "cox", *models]))
    left_out, described = [], cohort.predictors
    repeats, draws = suited_repeats(cohort.n), 200 if cohort.n <= 20_000 else 50
    if model != "lasso" and terms > MAX_TERMS:
        raise InputError(
            f"The predictors make {terms:,} coefficients, and Cox takes at most {MAX_TERMS:,}. "
            "Set `final` to lasso, or leave it out."
        )
    if model == "lasso":
        _check_always(sum(name in always and name not in strata for name in owners), cohort.events)
        runs = {"cox": suits_cox, "cox_spline": suits_cox}
        others_run = predictors <= MOST_FOR_OTHER_MODELS
        left_out = [name for name in wanted[1:] if not runs.get(name, others_run)]
        if predictors > MOST_DESCRIBED:
            first = dict.fromkeys([*always, *strata, *cohort.categorical, *cohort.predictors])
            described = list(first)[: max(DESCRIBED, len(always))]
        draws = min(draws, 100)
        if cohort.n * terms > MOST_VALUES_FOR_FULL_REPEATS:
            repeats, draws = min(repeats, 2), 50
    compared = [name for name in wanted if name not in left_out]
    sizes = terms, needed, compared, left_out, described, repeats, draws
    return FinalChoice(model, final is not None, *sizes, cohort)


def overfitting(fitted: Any, refits: Stability, scores: Evaluation, model: str) -> Overfitting:
    """Harrell's C of a `fitted` model three ways: `apparent`, `corrected` by the optimism of its
    `refits` from `stability`, and `cross_validated`, as `model` in `scores`.

    >>> refits = su.stability(su.Cox(), rossi, [26], draws=20)
    >>> found = su.overfitting(su.Cox().fit(rossi.X, rossi.y), refits, scores, "cox")
    >>> found.cross_validated.value < found.apparent
    True
    """
    apparent, excess = fitted.score(refits.cohort.X, refits.cohort.y), refits.optimism
    held_out = scores.estimate(model, "harrell_c")
    return Overfitting(model, apparent, excess, apparent - excess, held_out, len(refits.refits))


def _check_always(terms: int, events: int) -> None:
    if events < FEWEST_EACH * terms:
        raise InputError(
            f"`always` makes {terms} unpenalised coefficients, which need at least "
            f"{FEWEST_EACH * terms} events. The cohort has {events}. Name fewer predictors."
        )
