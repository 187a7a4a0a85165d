"""Methods for the model that a report describes: its choice, its terms and its optimism."""

from collections.abc import Iterator

from survutil.data.reading.limits import MAX_TERMS
from survutil.evaluation.final_model import FinalChoice, Overfitting
from survutil.evaluation.signature import KeptRatios
from survutil.report.methods.forms import Method, method, methods
from survutil.report.methods.regression import term_methods
from survutil.report.names import SUBJECTS, spoken
from survutil.report.wording import count, counted


@methods.register
def _choice(choice: FinalChoice) -> Iterator[Method]:
    text = f"The final model was {SUBJECTS[choice.model]}"
    if not choice.asked:
        need = f"at least {count(choice.needed)} events for {counted(choice.terms, 'coefficient')}"
        if choice.terms > MAX_TERMS:
            need = f"at most {count(MAX_TERMS)} coefficients"
        text += f", by a rule fixed in advance: Cox needed {need}, failing which the LASSO was used"
    yield method("regression", f"{text}.")


@methods.register
def _kept_ratios(kept: KeptRatios) -> Iterator[Method]:
    model, cohort = kept.model, kept.cohort
    yield method(
        "regression",
        "The LASSO penalised a Cox model of the standardised predictors, and its hazard ratios "
        "are given without intervals, which would ignore the selection.",
        "tibshirani1997",
    )
    if model.always:
        yield method("regression", f"There was no penalty on {spoken(cohort, model.always)}.")
    yield from term_methods(model, cohort)


@methods.register
def _overfitting(found: Overfitting) -> Iterator[Method]:
    text = f"The apparent C was also corrected for optimism, by {found.draws} bootstrap samples."
    yield method("validation", text, "harrell1996")
