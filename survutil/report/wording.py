"""Numbers and lists as text. Every table, sentence and page takes its numbers from here.

The pipeline imports this module, so it needs only the standard library.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

NOT_ESTIMABLE = "not estimable"
MOST_EXTRA_DIGITS = 3
Interval = tuple[float | None, float | None, float | None]
Quantity = float | Interval | None


def number(value: Quantity, digits: int = 2, null: float | None = None) -> str:
    """A number, or an estimate with its interval, to `digits` decimals.

    It has thousands commas and a true minus sign. None, NaN and infinity are "not estimable".
    Given the `null` that an interval is judged against, it takes one more decimal if a limit would
    otherwise read as that value, and that limit up to three. So does a ratio that would read as 0.

    >>> su.number(-1234.5), su.number(su.Estimate(0.643, 0.591, 0.695), 3)
    ('−1,234.50', '0.643 (0.591 to 0.695)')
    >>> su.number(su.Estimate(0.91, 0.82, 0.997), null=1)
    '0.910 (0.820 to 0.997)'
    """
    if null is None or not isinstance(value, tuple):
        return _written(value, lambda each: f"{each:z,.{digits}f}")
    limits = [each for each in value[1:] if each is not None and each != null]
    fewest = digits + 1 if any(round(each, digits) == null for each in limits) else digits

    def write(each: float) -> str:
        misread = {null} if each in limits else set()
        if null == 1 and each > 0:
            misread.add(0)
        places = fewest
        while round(each, places) in misread and places < digits + MOST_EXTRA_DIGITS:
            places += 1
        return f"{each:z,.{places}f}"

    return _written(value, write)


def percent(value: Quantity, digits: int = 0) -> str:
    """A share from 0 to 1, or an estimate of one, as a percentage.

    >>> su.percent(0.158), su.percent(su.Estimate(0.5, 0.412, 0.588), 1)
    ('16%', '50.0% (41.2% to 58.8%)')
    """
    return _written(value, lambda each: f"{each:z,.{digits}%}")


def chance(risk: float, digits: int) -> str:
    """A predicted risk as a percentage, which is never rounded to impossible or to certain."""
    least = 10.0 ** -(digits + 2)
    if risk < least:
        return f"<{percent(least, digits)}"
    return f">{percent(1 - least, digits)}" if risk > 1 - least else percent(risk, digits)


def count(value: Quantity) -> str:
    return number(value, 0)


def rounded(value: Quantity, decimals: int | None = None) -> str:
    """At most three significant digits, with no exponent and no whole digit lost; or `decimals`.

    Four digits take no comma, so that a year prints as one.
    """

    def write(each: float) -> str:
        digits = _decimals_for(each, significant=3) if decimals is None else decimals
        text = f"{each:z{'' if abs(each) < 10_000 else ','}.{digits}f}"
        return text.rstrip("0").removesuffix(".") if digits and decimals is None else text

    return _written(value, write)


def shared_decimals(values: Iterable[float | None]) -> int:
    """For numbers side by side: at most three significant digits of the largest, or two of any."""
    sizes = [abs(each) for each in values if each and math.isfinite(each)] or [0]
    needed = max(len(rounded(each).partition(".")[2]) for each in sizes)
    useful = _decimals_for(max(sizes), significant=3), _decimals_for(min(sizes), significant=2)
    return min(needed, max(useful))


def _decimals_for(value: float, significant: int) -> int:
    return max(significant - 1 - math.floor(math.log10(abs(value))), 0) if value else 0


def exact(value: float) -> str:
    """A value as it would be typed."""
    return f"{value:z.10g}".replace("-", "−")


def scientific(value: Quantity, digits: int = 2) -> str:
    return _written(value, lambda each: f"{each:.{digits}e}")


def p_value(p: float | None) -> str:
    """A p-value for a sentence.

    >>> su.p_value(0.0651), su.p_value(4e-5)
    ('p = 0.065', 'p < 0.001')
    """
    text = p_cell(p)
    if text == NOT_ESTIMABLE:
        return f"p {text}"
    return f"p {text[0]} {text[1:]}" if text[0] in "<>" else f"p = {text}"


def p_cell(p: float | None) -> str:
    """A p-value for a column that is headed "p"."""
    if p is not None and p < 0.001:
        return "<0.001"
    return ">0.999" if p is not None and p > 0.999 else number(p, 3)


def cell(value: Any, digits: int = 3) -> str:
    """Whatever a table holds: text as it is, a whole number in full, and others to `digits`."""
    if isinstance(value, float | tuple):
        return number(value, digits)
    return count(value) if type(value) is int else str(value)


def counted(amount: int, noun: str) -> str:
    return f"{count(amount)} {noun if amount == 1 else noun + 's'}"


def listed(items: Iterable[Any] | None, last: str = "and") -> str:
    """Items as a person would list them; "none" if there are none.

    >>> su.listed(["age", "sex", "stage"])
    'age, sex and stage'
    """
    if items is None:
        return NOT_ESTIMABLE
    each = [items] if isinstance(items, str) else items
    words = [NOT_ESTIMABLE if item is None else str(item) for item in each]
    if len(words) < 2:
        return words[0] if words else "none"
    return f"{', '.join(words[:-1])} {last} {words[-1]}"


def duration(time: float, unit: str) -> str:
    """A time with its unit, which is given in the plural."""
    return f"{time:,g} {unit.removesuffix('s') if time == 1 else unit}"


def by_horizon(horizon: float | None, unit: str) -> str:
    """The words to put after "risk", with their space; none for a yes/no outcome."""
    return "" if horizon is None else f" by {duration(horizon, unit)}"


def by_horizons(horizons: Sequence[float | None], unit: str, last: str = "and") -> str:
    """The same for several: " by 2 and 5 years"."""
    times = [each for each in horizons if each is not None]
    if len(times) < 2:
        return by_horizon(horizons[0], unit)
    return f" by {listed([f'{each:,g}' for each in times], last)} {unit}"


def side(estimate: Interval, null: float = 0) -> int:
    """1, -1 or 0 as the interval lies above, below or across `null`; 0 if there is none."""
    _, low, high = estimate
    return 0 if low is None or high is None else int(low > null) - int(high < null)


def compared(
    difference: Interval,
    above: str = "higher than",
    below: str = "lower than",
    unclear: str = "not clearly different from",
    null: float = 0,
) -> str:
    """Words for a difference, chosen by where its interval lies against `null`.

    >>> su.compared(su.Estimate(0.01, -0.02, 0.04))
    'not clearly different from'
    """
    return {1: above, -1: below, 0: unclear}[side(difference, null)]


def _written(value: Quantity, write: Callable[[float], str]) -> str:
    if isinstance(value, tuple):
        point, low, high = (_written(each, write) for each in value)
        return point if NOT_ESTIMABLE in (point, low, high) else f"{point} ({low} to {high})"
    if value is None or not math.isfinite(value):
        return NOT_ESTIMABLE
    return write(value).replace("-", "−")
