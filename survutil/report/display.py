"""What a chapter puts on its page: `show` for tables and figures, and `say` for sentences."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
from IPython.display import display
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from survutil.evaluation.tables import EstimateTable
from survutil.report.asides import Passage
from survutil.report.curves import CAPTION_NOTES
from survutil.report.exhibits import Calculator, Exhibit, Picture, Prose, Table
from survutil.report.methods import describe
from survutil.report.model_file import calculator_html
from survutil.report.style import styled
from survutil.report.views import exhibits, sentences

SIMULATED = "Simulated data"


@dataclass
class Page:
    """What holds for the whole chapter. `Results.use` sets it from the main cohort."""

    simulated: bool = False


PAGE = Page()


@styled
def show(
    *things: Any,
    caption: str = "",
    alt: str = "",
    digits: int = 3,
    simulated: bool | None = None,
    figures: bool = True,
) -> None:
    """Display a value's tables and figures, a DataFrame as a table, or panels as one figure.

    A value from `discrimination`, `hazard_ratios` and the like has a caption of its own, and
    `caption` replaces its first sentence. Panels are matplotlib axes or figures, described by
    `alt`; they sit side by side, or stack on a phone. A DataFrame's index heads its rows, and its
    numbers and estimates get `digits` decimals. Text is never read as markup.

    In a chapter whose main cohort is simulated, every caption says so. Pass `simulated` for a
    table or figure that is made from other data. With `figures=False`, a value shows only tables.

    >>> su.show(pd.DataFrame({"C": [0.6404]}, ["Cox"]), caption="Concordance.")
    Concordance.
             C
    Cox  0.640
    """
    if all(isinstance(thing, Axes | Figure) for thing in things):
        notes = dict.fromkeys(CAPTION_NOTES[each] for each in things if each in CAPTION_NOTES)
        noted = " ".join([caption, *notes]).strip()
        present(Picture(things, noted, alt or caption), simulated=simulated)
        return
    for thing in things:
        if isinstance(thing, pd.DataFrame) and not isinstance(thing, EstimateTable):
            present(Table(thing, caption, digits), simulated=simulated)
        else:
            describe(thing)
            own = [each for each in exhibits(thing, caption) if figures or isinstance(each, Table)]
            present(*own, simulated=simulated)


def present(*shown: Exhibit, simulated: bool | None = None) -> None:
    """Every table and figure reaches the page through here."""
    marked = PAGE.simulated if simulated is None else simulated
    for each in shown:
        if marked and not isinstance(each, Calculator) and not each.caption.startswith(SIMULATED):
            each = replace(each, caption=f"{SIMULATED}. {each.caption}".strip())
        display(each)


def say(*texts: str, bullets: bool = False) -> None:
    """Display sentences as one paragraph, or as a list. Empty ones are left out.

    They are text, never markup, so a name from a user's file is safe in them.

    >>> su.say("The concordance is 0.640.", "", "It is measured on the training rows.")
    The concordance is 0.640. It is measured on the training rows.
    """
    if kept := [text for text in texts if text]:
        display(Prose(kept, bullets))


def in_words(value: Any) -> str:
    """The sentences that read a value out, for `say`: a cohort's notes, or what a table finds.

    >>> su.in_words(rossi)
    'No predictor had a missing value.'
    """
    return Passage(sentences(value))


def show_calculator(saved: Mapping[str, Any]) -> None:
    """Display the calculator of a model from `export_model`. It works on the built site.

    >>> su.show_calculator(su.export_model(su.Cox().fit(rossi.X, rossi.y), rossi, [26]))
    [Risk calculator]
    """
    display(Calculator(calculator_html(saved)))
