"""Numbers as people write them."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from survutil.data.options import Reading
from survutil.data.reading.column import Column, declared_missing, matches
from survutil.data.reading.table import TextTable
from survutil.data.reading.words import quote

_SIGN, _POWER, _LEAD = "[+-]?", "(?:e[+-]?[0-9]+)?", "[+-]?[1-9][0-9]{0,2}"
_PLAIN = {
    "point": rf"{_SIGN}(?:[0-9]+\.?[0-9]*|\.[0-9]+){_POWER}",
    "comma": rf"{_SIGN}(?:[0-9]+|[0-9]*,[0-9]+){_POWER}",
}
_GROUPED = {
    "point": rf"{_LEAD}(?:(?:,[0-9]{{3}})+|(?:[ '][0-9]{{3}})+)(?:\.[0-9]*)?",
    "comma": rf"{_LEAD}(?:(?:\.[0-9]{{3}})+|(?:[ '][0-9]{{3}})+)(?:,[0-9]+)?",
}
_FORM = {mark: f"{_PLAIN[mark]}|{_GROUPED[mark]}" for mark in _PLAIN}
_WITH_UNIT = (
    r"(?P<currency>\p{Sc}?) ?(?P<number>[+-]?[0-9.,' ]*[0-9]) ?"
    r"(?P<unit>(?:[%°℃\p{Sc}\pL][\pL° ]*(?:/[\pL0-9.²³/ ]+)?)?)"
)
_OR_MORE = r"^(?:>=?|≥) ?([0-9])|^([0-9.,]+) ?\+"
_BLANKS = pa.array(["", "NA"], pa.large_string())
_NOTHING = pa.scalar(None, pa.large_string())
_MISSING_CODES = [-9999, -999, -99, 99, 999, 9999, 99999]
FEW = 10
"""Up to this many distinct values, "1a" or "2 mg" may well be levels."""


def decimal_mark(cells: list[str]) -> str | None:
    """The decimal mark that a sample of a file's cells shows, or "both"."""
    values = pa.array(cells, pa.large_string())
    point, comma = (matches(values, form) for form in _FORM.values())
    plain_comma = matches(values, _PLAIN["comma"])
    shown = {"point": (point & ~comma).any(), "comma": (plain_comma & ~point).any()}
    marks = [mark for mark in shown if shown[mark]]
    return "both" if len(marks) > 1 else next(iter(marks), None)


def are_numbers(cells: list[str]) -> np.ndarray:
    return matches(
        pa.array([cell.strip() for cell in cells], pa.string()), "|".join(_FORM.values())
    )


def is_numeric(column: Column) -> bool:
    """Whether the column is meant as numbers, even if some cells are not."""
    if column.stored_as("iuf") is not None:
        return True
    values = column.plain()
    numbers = matches(values, "|".join([*_FORM.values(), "true", "false"]))
    if 2 * column.counts[numbers].sum() >= column.counts.sum():
        return True
    measured = numbers | (matches(values, _WITH_UNIT) & ~matches(values, "[0-9., ]+"))
    return measured.sum() > FEW and 2 * measured.sum() >= len(values)


def plain_numbers(table: TextTable, name: str, reading: Reading) -> np.ndarray | None:
    """Each row's number, if the column needs only a cast, as each of many thousand genes does."""
    at = table.header.position(name)
    cells = table.cells.column(at).combine_chunks()
    if pa.types.is_large_string(cells.type):
        mark = reading.decimal or table.decimal
        if mark != "point" and pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        cells = pc.if_else(pc.is_in(cells, _BLANKS), _NOTHING, cells)
    elif not (pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type)):
        return None
    try:
        if len(cells) > 1000:  # A cast that fails is slow, and goes on to the last cell.
            cells[:100].cast(pa.float64())
        numbers = cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    codes = [key for key in declared_missing(name, reading) if re.fullmatch(_PLAIN["point"], key)]
    doubtful = np.isinf(numbers) | np.isin(numbers, np.array(codes, float))
    return None if doubtful.any() or table.header[at] in table.labels else numbers


def read_numbers(column: Column, remedy: str = "") -> np.ndarray:
    """The number for each distinct value. True and false are 1 and 0."""
    values, unit = column.plain(), ""
    if (stored := column.stored_as("iuf")) is not None:
        numbers = stored.astype(float)
    elif matches(values, "true|false|0|1").all():
        numbers = matches(values, "true|1").astype(float)
    elif _plainly_point(column, values):
        numbers = _as_point(values)
    else:
        values, unit = _without_unit(pc.replace_substring_regex(values, _OR_MORE, r"\1\2"))
        numbers = _top_coded(column, _either_mark(column, values))
    if (faulty := ~np.isfinite(numbers)).any():
        raise column.error(
            faulty,
            f"has cells that are not finite numbers{unit}",
            "Correct them, or list those that mean missing under `missing`. For a row of units or "
            f"totals, {{skip}}. {remedy}",
        )
    return numbers


def _plainly_point(column: Column, values: pa.Array) -> bool:
    """The usual case, which needs only a cast."""
    settled = (column.decimal or column.usual_decimal) == "point"
    return bool(matches(values, _PLAIN["point"]).all()) and (
        settled or not matches(values, rf"{_LEAD}\.[0-9]{{3}}").any()
    )


def missing_code(numbers: np.ndarray) -> int | None:
    """A customary code for missing that lies far outside all other values."""
    coded = (numbers[:, None] == _MISSING_CODES).any(axis=1)
    others = np.abs(numbers[~coded & ~np.isnan(numbers)])
    code = max(numbers[coded], key=abs, default=0)
    return int(code) if code and others.size and abs(code) >= 5 * others.max() else None


def open_ended(column: Column) -> np.ndarray:
    """Which distinct values stand for a number or more, as "85+" and ">89" do."""
    return np.asarray(pc.match_substring_regex(column.plain(), _OR_MORE))


def _top_coded(column: Column, numbers: np.ndarray) -> np.ndarray:
    """One open-ended value above all others is the least that it can be. Any other is no number."""
    top = open_ended(column)
    others = numbers[~top & ~np.isnan(numbers)]
    if top.sum() != 1 or not others.size or others.max() > numbers[top][0]:
        return np.where(top, np.nan, numbers)
    next_whole = column.matches(">[^=]*") & (others % 1 == 0).all()
    return np.where(next_whole, np.floor(numbers) + 1, numbers)


def _without_unit(values: pa.Array) -> tuple[pa.Array, str]:
    """The numbers that bear the unit of most, and words for it. Other values become blank."""
    parts = pc.extract_regex(values, f"^{_WITH_UNIT}$")
    if parts.null_count == len(values):
        return values, ""
    currency, number, unit = (part.fill_null("") for part in parts.flatten())
    unit = pc.replace_substring_regex(pc.utf8_lower(unit), "s$", "")
    units = pc.binary_join_element_wise(currency, unit, pa.scalar("", unit.type))
    counts = pc.value_counts(units)
    usual = counts.field("values")[np.argmax(counts.field("counts"))].as_py()
    if not usual:
        return values, ""
    return pc.if_else(pc.equal(units, usual), number, ""), f" with the unit {quote(usual)}"


def _as_point(values: pa.Array) -> np.ndarray:
    return values.cast(pa.float64()).to_numpy(zero_copy_only=False)


def _under(mark: str, values: pa.Array) -> np.ndarray:
    """The values read with this decimal mark; NaN where they cannot be."""
    valid = pc.if_else(matches(values, _FORM[mark]), values, None)
    bare = pc.replace_substring_regex(valid, "[ ',]" if mark == "point" else "[ '.]", "")
    return _as_point(pc.replace_substring(bare, ",", "."))


def _either_mark(column: Column, values: pa.Array) -> np.ndarray:
    point, comma = _under("point", values), _under("comma", values)
    only = {
        "point": np.isnan(comma) & ~np.isnan(point),
        "comma": np.isnan(point) & ~np.isnan(comma),
    }
    numbers = np.where(only["comma"], comma, point)
    for sign, mark in ((r"\.", "point"), (",", "comma")):
        open_ = matches(values, f"{_LEAD}{sign}[0-9]{{3}}")
        if not open_.any():
            continue
        settled = column.decimal or _settle(mark, values, only, column.usual_decimal)
        if settled is None:
            raise column.error(
                open_,
                f"has numbers whose {mark} may be a decimal mark or a thousands separator",
                "Set `decimal` to point or comma, whichever marks the decimals.",
            )
        numbers = np.where(open_, point if settled == "point" else comma, numbers)
    return numbers


def _settle(
    mark: str, values: pa.Array, only: dict[str, np.ndarray], usual: str | None
) -> str | None:
    """The decimal mark for values such as 1,234, where the other values leave no doubt."""
    other = "comma" if mark == "point" else "point"
    if not only[other].any():
        return mark if only[mark].any() or usual == mark else None
    groups_thousands = (only[other] & matches(values, _GROUPED[other])).any()
    return other if groups_thousands and not only[mark].any() else None
