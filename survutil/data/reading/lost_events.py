"""Stop where the columns that were named would lose events, or place them too early."""

from dataclasses import replace
from math import exp, lgamma

import numpy as np

from survutil.data.reading.events import Events
from survutil.data.reading.follow_up import read_follow_up
from survutil.data.reading.request import Request
from survutil.data.reading.table import TextTable, times_of_death
from survutil.data.reading.units import unit_in
from survutil.data.reading.words import quote
from survutil.errors import InputError

_BY_CHANCE = 0.001
_ARE_DEATHS = 0.9
"""Events are taken for deaths if this share of them have a time of death."""


def ask_about_deaths(table: TextTable, time: np.ndarray, events: Events, request: Request) -> None:
    """Stop if deaths end at a last visit, though another column has their later times."""
    if not request.ends_at_last_visit:
        return
    last_seen = request.follow_up[-1]
    for name in (table.header[at] for at in times_of_death(table.header)):
        if len({unit_in(name), unit_in(last_seen)} - {None}) > 1:
            continue
        reading = request.reading.model_copy(update={"event_time": name})
        try:
            with_deaths, _ = read_follow_up(table, replace(request, reading=reading), events)
        except InputError:  # Not a time of the same kind.
            continue
        later = (events.event & (with_deaths > time)).sum()
        if later and np.isfinite(with_deaths[events.event]).mean() >= _ARE_DEATHS:
            raise InputError(
                f"{later:,} events would be placed at {quote(last_seen)}, but {quote(name)} is "
                "later. Name that column as `event_time`, or remove it if it is not the event's."
            )


def check_missing_times(time: np.ndarray, events: Events, request: Request) -> list[str]:
    """Stop if the missing times fall on one outcome, or give a note if that was accepted."""
    known = ~events.unknown
    lost = np.isnan(time) & known
    if request.binary or lost.sum() in (0, known.sum()):
        return []
    outcomes = {
        "with the event": (events.event, "understate"),
        "with a competing event": (events.competing & ~events.event, "overstate"),
        "without an event": (known & ~events.ended, "overstate"),
    }
    for who, (rows, effect) in outcomes.items():
        size, missed = (rows & known).sum(), (rows & lost).sum()
        if missed == size > 1 or _tail(missed, size, lost.sum(), known.sum()) < _BY_CHANCE:
            if request.reading.missing_time == "exclude":
                return [
                    f"Times are missing mostly for patients {who}, which may {effect} the risk."
                ]
            raise InputError(
                f"The time is missing for {missed:,} of the {size:,} patients {who}, and for "
                f"{lost.sum() - missed:,} of the other {known.sum() - size:,}. Leaving them out "
                f"would {effect} the risk. If events have their times or dates in a second column, "
                "name it as `event_time`, with the column of when patients were last seen as "
                "`time` or `end`. If those with no end date were followed to one date, give it as "
                "`closing_date`. To accept the loss, set `missing_time` to exclude."
            )
    return []


def _tail(missed: int, size: int, lost: int, total: int) -> float:
    """Fisher's exact chance that `missed` or more of the `lost` rows fall among these `size`."""

    def log_choose(n: int, k: int) -> float:
        return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)

    return sum(
        exp(log_choose(size, k) + log_choose(total - size, lost - k) - log_choose(total, lost))
        for k in range(missed, min(size, lost) + 1)
    )
