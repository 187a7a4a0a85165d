"""Which model a report describes and why, and how far that model flatters itself."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from survutil.data.reading.limits import MAX_TERMS
from survutil.evaluation.final_model import MOST_FOR_OTHER_MODELS, FinalChoice, Overfitting
from survutil.report.asides import Advice, Aside
from survutil.report.exhibits import Exhibit, Table
from survutil.report.names import SUBJECTS
from survutil.report.style import model_name
from survutil.report.views.forms import exhibits, recorded, sentences
from survutil.report.views.scores import names
from survutil.report.wording import count, counted, listed, number


@sentences.register
def _choice_sentences(choice: FinalChoice) -> Iterator[str]:
    cohort = choice.cohort
    reason = "as you asked" if choice.asked else "by a rule that was fixed in advance"
    yield Aside(f"This report describes {SUBJECTS[choice.model]}, {reason}.")
    made = f"The predictors make {counted(choice.terms, 'coefficient')}"
    if choice.terms > MAX_TERMS:
        yield Aside(f"{made}. Cox takes at most {count(MAX_TERMS)}, however many events there are.")
    else:
        yield Aside(
            f"{made}, so Cox is the default from {count(choice.needed)} events. "
            f"There are {count(cohort.events)}."
        )
    if unpenalised := [name for name in choice.left_out if name in SUBJECTS]:
        yield f"The comparison of models left out {listed(names(unpenalised))}."
    if slow := [name for name in choice.left_out if name not in SUBJECTS]:
        yield (
            f"With over {MOST_FOR_OTHER_MODELS} predictors, {listed(names(slow))} would have been "
            "slow to refit in every fold, and so did not run."
        )
    if choice.cut_down:
        yield (
            f"Of the {count(len(cohort.predictors))} predictors, the table of patients lists only "
            f"{count(len(choice.described))}, and only those and the predicted risk were searched "
            "for a link with censoring. There were no Shapley values."
        )


@recorded.register
def _choice_recorded(choice: FinalChoice) -> dict[str, Any]:
    entries = {"model": choice.model, "asked": choice.asked, "terms": choice.terms}
    return entries | {"events_needed": choice.needed, "left_out": choice.left_out}


@exhibits.register
def _overfitting_exhibits(found: Overfitting, caption: str) -> Iterator[Exhibit]:
    rows = {
        "Apparent, on the rows that it was fitted to": number(found.apparent, 3),
        f"Corrected for optimism, by {count(found.draws)} resamples": number(found.corrected, 3),
        "Cross-validated (95% interval)": number(found.cross_validated, 3, null=0.5),
    }
    frame = pd.DataFrame({"Harrell's C": rows}).rename_axis(model_name(found.model))
    yield Table(
        frame, caption or f"The C-index of {SUBJECTS[found.model]}, with and without its optimism."
    )


@sentences.register
def _overfitting_sentences(found: Overfitting) -> Iterator[str]:
    yield (
        f"The apparent C-index of {SUBJECTS[found.model]} was {number(found.apparent, 3)}. "
        f"Corrected for optimism it was {number(found.corrected, 3)}, and in held-out patients "
        f"{number(found.cross_validated.value, 3)}."
    )
    if found.corrected > found.cross_validated.high:
        yield Advice(
            "The corrected figure lies above the cross-validated interval: quote the latter."
        )
