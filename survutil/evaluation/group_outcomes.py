"""What was observed in each group, with no model: medians, risks and restricted means."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from survutil.data.cohort import Cohort
from survutil.data.outcome import clusters
from survutil.evaluation.horizons import FEWEST_FOLLOWED, reaches
from survutil.evaluation.incidence import JUST_AFTER, Curve, at_risk, cumulative_incidence, tally
from survutil.evaluation.intervals import NOT_ESTIMABLE, Estimate, around
from survutil.evaluation.tables import EstimateTable
from survutil.models.effects import wald

EVERYONE = "All"
FEW_AT_RISK = 10
HALF_TOLERANCE = 1e-8


class Medians(EstimateTable):
    _metadata = ["cohort", "groups", "horizons", "clustered", "start"]  # noqa: RUF012


class RestrictedMeans(EstimateTable):
    _metadata = ["cohort", "groups", "horizon", "clustered", "lost", "start"]  # noqa: RUF012


def medians(
    cohort: Cohort, groups: ArrayLike | None = None, horizons: Sequence[float] = ()
) -> Medians:
    """Each group's `median` time to the event, and its `risk.<horizon>`, with 95% intervals.

    The median is where the curve crosses one half, and its limits are where the log-log band
    does, as in R's `survfit`. One that is never reached is NaN. With competing events the curve
    is the cumulative incidence. With delayed entry, all is for those who are free of the event at
    the attribute `start`. Clustered rows get no intervals.

    >>> table = su.medians(rossi, su.levels(rossi, "fin"), horizons=[52])
    >>> su.percent(table.estimates("risk.52")["1"])
    '22% (17% to 28%)'
    """
    groups, clustered, rows = _grouped(cohort, groups), _clustered(cohort), {}
    start = common_start(cohort, groups)
    for name, part in parts(cohort, groups).items():
        found = dict.fromkeys([*(f"risk.{each:g}" for each in horizons), "median"], NOT_ESTIMABLE)
        if (later := since(part, start)).n:
            curve = cumulative_incidence(later.y, later.entry)
            found |= {f"risk.{each:g}": _risk(curve, later, each) for each in horizons}
            found["median"] = _median(curve)
        if clustered:
            found = {key: _bare(each.value) for key, each in found.items()}
        rows[name] = found
    known = {"cohort": cohort, "groups": groups, "horizons": horizons, "clustered": clustered}
    return Medians.of(rows, "group", **known, start=start)


def restricted_means(
    cohort: Cohort, horizon: float, groups: ArrayLike | None = None
) -> RestrictedMeans:
    """Each group's `mean` time free of the event up to `horizon`: the area under its curve.

    Its `se` is that of R's `survfit`. Each later group has its `difference` from the first, with
    a `p`. With competing events the attribute `lost` is true, and the mean is the time lost to
    the event: the area under the cumulative incidence. A group that is not followed to the
    horizon has no mean, and clustered rows get no intervals. `start` is as in `medians`.

    >>> table = su.restricted_means(rossi, 52, su.levels(rossi, "fin"))
    >>> su.number(table.estimates("difference")["1"], 1)
    '2.0 (−0.3 to 4.4)'
    """
    groups, clustered = _grouped(cohort, groups), _clustered(cohort)
    lost, rows = bool(cohort.y["competing"].any()), dict[str, dict[str, Any]]()
    start = common_start(cohort, groups)
    for name, part in parts(cohort, groups).items():
        area, se = np.nan, np.nan
        if (later := since(part, start)).n and _still_at_risk(later, horizon):
            area, se = _time_lost(later, horizon)
        mean, se = area if lost else horizon - area, np.nan if clustered or not se else se
        rows[name] = {"mean": around(mean, se), "se": se, "difference": NOT_ESTIMABLE, "p": np.nan}
    first, *others = rows.values() or [{}]
    for row in others:
        gap = wald(row["mean"].value - first["mean"].value, row["se"] ** 2 + first["se"] ** 2)
        row |= {"difference": Estimate(*gap[:3]), "p": gap.p}
    known = {"cohort": cohort, "groups": groups, "horizon": horizon, "clustered": clustered}
    return RestrictedMeans.of(rows, "group", **known, lost=lost, start=start)


def parts(cohort: Cohort, groups: pd.Categorical) -> dict[str, Cohort]:
    """The rows of each group that has any."""
    masks = {str(name): np.asarray(groups == name) for name in groups.categories}
    return {name: cohort.take(mask) for name, mask in masks.items() if mask.any()}


def common_start(cohort: Cohort, groups: pd.Categorical) -> float:
    """The round time from which curves are estimated: 0, unless entry is delayed.

    It is then the first entry. But an event among the first few to enter would sway the whole
    curve after it, so if a group has one, it is when that group has enough at risk.
    """
    if cohort.entry is None:
        return 0.0
    if thin := max(map(_thin_until, parts(cohort.select([]), groups).values()), default=0.0):
        return _two_digits(thin, np.ceil)
    return _two_digits(cohort.entry.min(), np.floor)


def since(cohort: Cohort, start: float) -> Cohort:
    """The follow-up after `start`, on the same clock."""
    if not start or cohort.entry is None:
        return cohort
    later = replace(cohort, entry=np.maximum(cohort.entry, start))
    return later.take(cohort.y["time"] > start * JUST_AFTER)


def changes(cohort: Cohort, values: ArrayLike) -> bool:
    """Whether some patient's value differs from one interval of their follow-up to another."""
    if cohort.entry is None or cohort.groups is None:
        return False
    return bool(pd.Series(np.asarray(values)).groupby(cohort.groups).nunique().max() > 1)


def _grouped(cohort: Cohort, groups: ArrayLike | None) -> pd.Categorical:
    if groups is None:
        return pd.Categorical.from_codes(np.zeros(cohort.n, int), [EVERYONE])
    return pd.Categorical(groups)


def _clustered(cohort: Cohort) -> bool:
    return clusters(cohort.y, cohort.groups, cohort.entry) is not None


def _bare(value: float) -> Estimate:
    return Estimate(value, np.nan, np.nan)


def _still_at_risk(part: Cohort, horizon: float) -> bool:
    """Five are still at risk then, or half of a small group; or else the curve has ended."""
    [left] = at_risk(part.y, np.array([horizon]), part.entry)
    if left >= min(FEWEST_FOLLOWED, part.patients / 2):
        return True
    last = part.y[part.y["time"] == part.y["time"].max()]
    ended = last["time"][0] <= horizon and (last["event"] | last["competing"]).all()
    return bool(ended and (part.entry is not None or reaches(part.y, horizon)))


def _risk(curve: Curve, part: Cohort, horizon: float) -> Estimate:
    if not _still_at_risk(part, horizon):
        return NOT_ESTIMABLE
    point = curve.at([horizon])
    risk, low, high = (float(each[0]) for each in (point.risk, *point.band()))
    return Estimate(risk, low, high) if 1e-9 < risk < 1 - 1e-9 else _bare(risk)


def _median(curve: Curve) -> Estimate:
    low, high = curve.band()
    # Once everyone has had the event there is no standard error, and so no band.
    low = np.where(curve.risk < 1 - 1e-9, low, 0.0)
    return Estimate(*(_crossing(curve.times, each) for each in (curve.risk, high, low)))


def _crossing(times: np.ndarray, risk: np.ndarray) -> float:
    """When a curve reaches one half; the middle of the stretch, if it rests there."""
    reached, passed = times[risk >= 0.5 - HALF_TOLERANCE], times[risk > 0.5 + HALF_TOLERANCE]
    if not len(reached):
        return np.nan
    return float(reached[0] + (passed[0] if len(passed) else times[-1])) / 2


def _thin_until(part: Cohort) -> float:
    """When few stop being at risk, if an event fell among them; else 0."""
    counts = tally(part.y, part.entry)
    later = np.maximum.accumulate(counts.at_risk[::-1])[::-1]
    few = (counts.at_risk < FEW_AT_RISK) & (later >= 2 * counts.at_risk)
    return float(counts.times[few].max()) if (counts.events + counts.others)[few].any() else 0.0


def _two_digits(time: float, direction: Callable[[float], float]) -> float:
    unit = 10 ** (np.floor(np.log10(time)) - 1) if time else 1.0
    return float(f"{direction(time / unit) * unit:.2g}")


def _time_lost(part: Cohort, horizon: float) -> tuple[float, float]:
    """The area under the cumulative incidence, and its delta-method standard error."""
    times, n, events, others, _ = tally(part.y, part.entry)
    hazard, failing = events / n, (events + others) / n
    # An event loses the time that is left. A failure of either kind forestalls later losses.
    loses = np.append(1.0, np.cumprod(1 - failing)[:-1]) * np.maximum(horizon - times, 0)
    area = np.cumsum(loses * hazard)
    forestalls = (area[-1] - area) * n / np.maximum(n - events - others, 1)
    squares = (loses - forestalls) ** 2 * hazard + forestalls**2 * others / n
    variance = np.sum((squares - (loses * hazard - forestalls * failing) ** 2) / n)
    return float(area[-1]), float(np.sqrt(max(variance, 0.0)))
