"""A saved model on paper: a nomogram's rulers or, where none can be drawn, a chart of risks.

Both are worked out from the model file alone, so they disclose nothing that it does not.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.ticker import LogLocator, MaxNLocator

from survutil.models.absolute_risk import incidence
from survutil.report import wording
from survutil.report.model_file import on_penalty, risks, saved_rule
from survutil.report.wording import by_horizon, exact

MOST_PREDICTORS, MOST_TERMS, MOST_RISK_RULERS = 12, 30, 12
# Marks further apart than this many points get others between them.
WIDEST_GAP = 10
RISKS = (0.5, 0.1, 0.9, 0.3, 0.7, 0.05, 0.01, 0.99, 0.2, 0.8, 0.4, 0.6, 0.95, 0.02, 0.005, 0.001)
Saved = Mapping[str, Any]


class Mark(NamedTuple):
    """A tick at so many `points`. One that is not `needed` may be left out of a crowded ruler."""

    points: float
    value: Any
    text: str
    needed: bool = False


class Ruler(NamedTuple):
    """`key` is a predictor's name, or the stratum and horizon of a ruler of risks."""

    key: Any
    label: str
    marks: list[Mark]


@dataclass(frozen=True)
class Nomogram:
    """A predictor whose effect turns back has a ruler for each stretch. The `risks` are marked in
    total points."""

    predictors: list[Ruler]
    risks: list[Ruler]
    event: str


@dataclass(frozen=True)
class RiskChart:
    """For each horizon's words, the risk by the values of the two predictors that matter most.

    The `others` are held at their usual values. `obstacle` says why there is no nomogram.
    `penalised` marks the cells, row by row, whose risk rests on Firth's penalty.
    """

    tables: dict[str, pd.DataFrame]
    others: dict[str, Any]
    obstacle: str
    event: str
    penalised: np.ndarray


class _Effect:
    """What one predictor adds to the event's log hazard, over the values that the model covers."""

    def __init__(self, described: Saved, coefficients: np.ndarray) -> None:
        self.described, self.coefficients = described, coefficients
        self.rule, self.label = saved_rule(described), described["label"]
        levels = described.get("levels", ())
        self.choices = dict(described.get("choices", zip(levels, levels, strict=True)))
        self.values = list(self.choices.values()) or np.linspace(*_range(described), 2001).tolist()
        self.curve = self.at(self.values)
        self.span = float(np.ptp(self.curve))

    def at(self, values: Sequence[Any]) -> np.ndarray:
        return self.rule.encode(pd.Series(values)) @ self.coefficients

    def round_values(self, count: int) -> list[float]:
        low, high = _range(self.described)
        found = self._ticks(count, low, high)
        if (shift := self.described["log_shift"]) is not None and high > 20 * (low + shift):
            found = np.asarray(
                LogLocator(subs=(1, 2, 5) if count > 6 else (1, 3)).tick_values(low + shift, high)
            )
            found = found[found >= shift]
        return [value for each in found if low <= (value := float(f"{each:.6g}")) <= high]

    def rulers(self, unit: float) -> Iterator[Ruler]:
        """`unit` is the log hazard of one point."""

        def mark(value: Any, text: str, needed: bool) -> Mark:
            return Mark(float(self.at([value])[0] - self.curve.min()) / unit, value, text, needed)

        if self.choices:
            marks = [mark(value, text, True) for text, value in self.choices.items()]
            yield Ruler(self.rule.name, self.label, marks)
            return
        stretches = list(pairwise(self._turns()))
        for low, high in stretches:
            inner = [each for each in self.round_values(12) if low < each < high]
            for start, stop in pairwise([low, *inner, high]):
                if np.ptp(self.at([start, stop])) > WIDEST_GAP * unit:
                    inner += self._between(start, stop)
            marks = [mark(each, exact(each), each not in inner) for each in (low, high, *inner)]
            part = f", {exact(low)} to {exact(high)}" if len(stretches) > 1 else ""
            yield Ruler(self.rule.name, self.label + part, marks)

    def _between(self, low: float, high: float) -> list[float]:
        """Round values for a steep stretch."""
        found = self._ticks(5, low, high)
        return [value for each in found if low < (value := float(f"{each:.6g}")) < high]

    def _ticks(self, count: int, low: float, high: float) -> np.ndarray:
        """Whole numbers, if the predictor's values seem to be."""
        whole = all(float(each).is_integer() for each in (*_range(self.described), self.rule.fill))
        locator = MaxNLocator(count, steps=[1, 2, 5, 10], integer=whole)
        return np.asarray(locator.tick_values(low, high))

    def _turns(self) -> list[float]:
        """The ends of the range, and between them each value at which the effect turns back."""
        low, high = _range(self.described)
        slope = np.diff(self.curve)
        moving = np.flatnonzero(np.abs(slope) > 1e-9 * self.span)
        turning = moving[1:][np.diff(np.sign(slope[moving])) != 0]
        digits = 2 - int(np.floor(np.log10(2 * (high - low))))
        rounded = {round(self.values[at], digits) for at in turning}
        return [low, *sorted(each for each in rounded if low < each < high), high]


def nomogram(saved: Saved) -> Nomogram | RiskChart:
    """The nomogram of a model from `export_model`, for `show` and `in_words`.

    It is a chart of risks if the competing event has a score of its own, or if there are over 12
    predictors, 30 terms or 12 rulers of risk.

    >>> saved = su.export_model(su.Cox().fit(rossi.X, rossi.y), rossi, [26])
    >>> round(max(mark.points for ruler in su.nomogram(saved).predictors for mark in ruler.marks))
    100
    """
    event, left = saved["causes"][0], np.array(saved["causes"][0]["coefficients"])
    effects = []
    for described in saved["predictors"]:
        own, left = np.split(left, [len(saved_rule(described).terms)])
        effects.append(_Effect(described, own))
    acting = [each for each in effects if each.span > 0]
    if obstacle := _obstacle(saved, len(acting)):
        return _chart(saved, acting, obstacle)
    unit = max(each.span for each in acting) / 100
    least = sum(each.curve.min() for each in effects) - np.dot(
        event["centre"], event["coefficients"]
    )
    totals = np.linspace(0, sum(each.span for each in acting) / unit, 4001)
    rulers = [ruler for each in acting for ruler in each.rulers(unit)]
    return Nomogram(
        rulers, list(_risk_rulers(saved, totals, least + unit * totals)), saved["event"]
    )


def _obstacle(saved: Saved, predictors: int) -> str:
    if not predictors:
        return "no predictor changes the hazard of the event"
    if any(np.any(cause["coefficients"]) for cause in saved["causes"][1:]):
        return "with competing events the risk depends on two scores, which no one total can give"
    if predictors > MOST_PREDICTORS or len(saved["terms"]) > MOST_TERMS:
        return "the model has too many terms to add up by hand"
    if len(saved["causes"][0]["baseline"]) * len(saved["horizons"]) > MOST_RISK_RULERS:
        return "each stratum and horizon would need a ruler, and they are too many"
    return ""


def _risk_rulers(saved: Saved, totals: np.ndarray, scores: np.ndarray) -> Iterator[Ruler]:
    """`scores` are the log hazards that the `totals` of points stand for."""
    causes, horizons = saved["causes"], saved["horizons"]
    by_cause = np.array([scores, np.zeros(len(scores))][: len(causes)])
    baselines = np.array([each["baseline"] for each in causes])
    at = np.searchsorted(saved["times"], np.asarray(horizons))
    names = [[f"{each['label']}: {level}" for level in each["levels"]] for each in saved["strata"]]
    for stratum, words in enumerate(product(*names)):
        chances = incidence(by_cause, np.full(len(scores), stratum), baselines, at)
        followed = saved["follow_up"][stratum] if "follow_up" in saved else np.inf
        for horizon, chance in zip(horizons, chances.T, strict=True):
            if horizon <= followed and chance[-1] > 0:
                label = ", ".join([f"Risk{by_horizon(horizon, saved['time_unit'])}", *words])
                yield Ruler((stratum, horizon), label, _risk_marks(chance, totals))


def _risk_marks(chance: np.ndarray, totals: np.ndarray) -> list[Mark]:
    """Round risks, the most wanted first. A model whose risks span few of those gets finer ones.

    The ruler starts at the risk of no points. It ends at that of the most, or else at 99%.
    """
    low, high = chance[0], chance[-1]
    wanted = [each for each in RISKS if low <= each <= high]
    if len(wanted) < 5:
        finer = MaxNLocator(10, steps=[1, 2, 5, 10]).tick_values(low, high)
        wanted = [float(each) for each in finer if low <= each <= high]
    ends = [Mark(0.0, float(low), wording.chance(low, 1), needed=True)]
    if high < max(RISKS) or not wanted:
        ends.append(Mark(float(totals[-1]), float(high), wording.chance(high, 1), needed=True))
    return ends + [
        Mark(float(np.interp(each, chance, totals)), each, f"{exact(100 * each)}%")
        for each in wanted
    ]


def _chart(saved: Saved, effects: Sequence[_Effect], obstacle: str) -> RiskChart:
    def span(effect: _Effect) -> float:
        """The size of a penalised effect says little, so it earns no place."""
        penalised = saved.get("penalised", {}).get(effect.rule.name) or []
        kept = effect.curve[~pd.Series(effect.values).isin(penalised)]
        return float(np.ptp(kept)) if len(kept) else 0

    leading = sorted(effects, key=span, reverse=True)[:2]
    sides = [
        each.choices or {exact(value): value for value in each.round_values(6)} for each in leading
    ]
    names = [each.rule.name for each in leading]
    rest = [each for each in (*saved["predictors"], *saved["strata"]) if each["name"] not in names]
    tables, penalised = {}, np.zeros(0, bool)
    if leading:
        X = pd.DataFrame(product(*(each.values() for each in sides)), columns=names)
        X = X.join(pd.DataFrame({each["name"]: each["fill"] for each in rest}, X.index))
        penalised = on_penalty(saved, X).any(axis=1).to_numpy()
        axes = [pd.Index(side, name=each.label) for side, each in zip(sides, leading, strict=True)]
        rows, columns = (*axes, pd.Index([""]))[:2]
        for horizon, chance in zip(saved["horizons"], risks(saved, X).T, strict=True):
            if np.isfinite(chance).all():
                words = f"Risk{by_horizon(horizon, saved['time_unit'])}"
                tables[words] = pd.DataFrame(chance.reshape(len(rows), -1), rows, columns)
    others = {each["label"]: _usual(each) for each in rest}
    return RiskChart(tables, others, obstacle, saved["event"], penalised)


def _range(described: Saved) -> tuple[float, float]:
    """A range may have been rounded down to a value that has no logarithm."""
    (low, high), shift = described["range"], described["log_shift"]
    if shift is not None and low + shift <= 0:
        low = float(f"{described['fill'] / 20:.1g}")
    return low, high


def _usual(described: Saved) -> Any:
    words = {value: text for text, value in described.get("choices", ())}
    return words.get(described["fill"], described["fill"])
