"""Each group's median, risks and restricted mean."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from survutil.evaluation.group_outcomes import Medians, RestrictedMeans, parts
from survutil.evaluation.intervals import Estimate
from survutil.report import privacy
from survutil.report.asides import Advice
from survutil.report.curves import among_those_left
from survutil.report.exhibits import Exhibit, Table
from survutil.report.views.counts import hiding_note, level_counts
from survutil.report.views.forms import exhibits, recorded, sentences
from survutil.report.wording import by_horizon, compared, duration, listed, number, p_cell, percent

NOT_REACHED = "not reached"
CLUSTERED = " There are no intervals, since these would treat a patient's rows as independent."
Shown = dict[str, Estimate | None]


@exhibits.register
def _median_exhibits(table: Medians, caption: str) -> Iterator[Exhibit]:
    cohort, unit = table.cohort, table.cohort.time_unit
    frame = level_counts(cohort, table.groups).iloc[:-1].loc[table.index]
    frame[f"Median ({unit})"] = [_median(table, each) for each in _shown(table, "median").values()]
    for horizon in table.horizons:
        risks = _shown(table, f"risk.{horizon:g}", horizon).values()
        texts = [privacy.HIDDEN if each is None else percent(each, 1) for each in risks]
        frame[f"Risk{by_horizon(horizon, unit)}"] = texts
    among = among_those_left(cohort, table.start)
    lead = caption or f"Median time to {cohort.event_name}, and its risk at fixed times{among}."
    yield Table(frame.rename_axis("Group"), lead + _notes(table, frame))


@sentences.register
def _median_sentences(table: Medians) -> Iterator[str]:
    cohort, medians = table.cohort, _shown(table, "median")
    what = f"The median time to {cohort.event_name}"
    if cohort.y["competing"].any():
        what = f"The time to a 50% risk of {cohort.event_name}"
    what += among_those_left(cohort, table.start)
    texts = {
        name: _median(table, each, f" {cohort.time_unit}") for name, each in medians.items() if each
    }
    if set(texts.values()) == {NOT_REACHED} and len(texts) == len(table) > 1:
        yield f"{what} was not reached in any group."
    elif texts:
        yield f"{what} was {_in_each(table, texts)}."


@recorded.register
def _medians_recorded(table: Medians) -> dict[str, Any]:
    risks = {each: _keyed(table, f"risk.{each:g}", each) for each in map(float, table.horizons)}
    found = {"median": _keyed(table, "median"), "risk": risks}
    return found | {"start": table.start} if table.start else found


@exhibits.register
def _mean_exhibits(table: RestrictedMeans, caption: str) -> Iterator[Exhibit]:
    unit, digits = table.cohort.time_unit, _digits(table)

    def texts(estimates: Shown) -> list[str]:
        return [privacy.HIDDEN if e is None else number(e, digits) for e in estimates.values()]

    frame = pd.DataFrame({f"Mean ({unit})": texts(_shown(table, "mean", table.horizon))})
    if len(table) > 1:
        differences = _differences(table)
        frame[f"Difference ({unit})"] = ["0 (reference)", *texts(differences)]
        if not table.clustered:
            p = [p_cell(table["p"][name]) if each else "" for name, each in differences.items()]
            frame["p"] = ["", *p]
    lead = caption or f"{_mean_words(table)}."
    yield Table(frame.set_axis(table.index).rename_axis("Group"), lead + _notes(table, frame))


@sentences.register
def _mean_sentences(table: RestrictedMeans) -> Iterator[str]:
    unit, digits, first = table.cohort.time_unit, _digits(table), table.index[0]
    mean = _shown(table, "mean", table.horizon)[first]
    if mean and np.isfinite(mean.value):
        text = _in_each(table, {first: _with_unit(mean, digits, unit)})
        yield f"{_mean_words(table)} was {text}."
    for name, gap in _differences(table).items():
        if gap and np.isfinite(gap.value):
            size = f"a difference of {_with_unit(gap, digits, unit)}"
            if np.isnan(gap.low):
                yield f"In {_quoted([name])} there was {size}."
            else:
                way = compared(gap, "clearly longer", "clearly shorter", "not clearly different")
                yield f"In {_quoted([name])} it was {way}, with {size}."
    if short := list(table.index[table["mean"].isna()]):
        yield (
            f"Too few in {_quoted(short)} were followed to {duration(table.horizon, unit)} for a "
            "restricted mean."
        )
        yield Advice("An earlier horizon would give one.")


@recorded.register
def _means_recorded(table: RestrictedMeans) -> Any:
    means = _keyed(table, "mean", table.horizon)
    if len(table) == 1:
        return means
    differences = _differences(table)
    p = {name: table["p"][name] if each else None for name, each in differences.items()}
    return {"difference": differences, "difference_p": p} | means


def _shown(table: Medians | RestrictedMeans, column: str, horizon: float = np.inf) -> Shown:
    """A column, with None where it would give a small count of patients or of events."""
    cohort, counts = table.cohort, []
    for part in parts(cohort.select([]), table.groups).values():
        ended = part.take(part.y["event"] & (part.y["time"] <= horizon)).patients
        counts.append([part.patients, ended, part.patients - ended if np.isfinite(horizon) else 0])
    gone = np.asarray(privacy.is_small(counts, cohort.min_cell).any(axis=1))
    if column.startswith("risk") and cohort.until(horizon).events == cohort.events:
        gone = privacy.hidden(counts, cohort.min_cell)  # These events add up to a known total.
    estimates = table.estimates(column)
    return {
        name: None if hide else estimates[name] for name, hide in zip(estimates, gone, strict=True)
    }


def _keyed(table: Medians | RestrictedMeans, column: str, horizon: float = np.inf) -> Any:
    """By group; or, where there is only one, the estimate itself."""
    shown = _shown(table, column, horizon)
    return shown if len(shown) > 1 else shown[table.index[0]]


def _differences(table: RestrictedMeans) -> Shown:
    (_, first), *others = _shown(table, "mean", table.horizon).items()
    differences = table.estimates("difference")
    return {name: differences[name] if first and mean else None for name, mean in others}


def _digits(table: Medians | RestrictedMeans) -> int:
    """Decimals for a time: about three significant digits of a typical one."""
    typical = table.cohort.y["time"].mean() or 1
    return int(np.clip(2 - np.floor(np.log10(typical)), 0, 6))


def _median(table: Medians, median: Estimate | None, unit: str = "") -> str:
    if median is None:
        return privacy.HIDDEN
    digits = _digits(table)
    if np.isclose(median.value * 10**digits % 1, 0.5):  # Midway between two recorded times.
        digits += 1
    value, low, high = (
        number(each, digits) if np.isfinite(each) else NOT_REACHED for each in median
    )
    if value == NOT_REACHED:
        return value if low == NOT_REACHED else f"{value} (lower limit {low}{unit})"
    return f"{value}{unit}" if table.clustered else f"{value}{unit} ({low} to {high})"


def _with_unit(estimate: Estimate, digits: int, unit: str) -> str:
    value, _, interval = number(estimate, digits).partition(" ")
    return f"{value} {unit} {interval}".strip()


def _mean_words(table: RestrictedMeans) -> str:
    event, span = table.cohort.event_name, duration(table.horizon, table.cohort.time_unit)
    what = "survival" if event == "death" else f"time free of {event}"
    mean = f"The restricted mean {f'time lost to {event}' if table.lost else what} up to {span}"
    return mean + among_those_left(table.cohort, table.start)


def _in_each(table: Medians | RestrictedMeans, texts: dict[str, str]) -> str:
    if len(table) == 1:
        return listed(texts.values())
    return listed(f"{text} in {_quoted([name])}" for name, text in texts.items())


def _quoted(names: list[str]) -> str:
    return f"the {listed(f'“{name}”' for name in names)} group{'s' if names[1:] else ''}"


def _notes(table: Medians | RestrictedMeans, frame: pd.DataFrame) -> str:
    intervals = CLUSTERED if table.clustered else " In brackets are 95% confidence intervals."
    return intervals + hiding_note(frame, table.cohort.min_cell)
