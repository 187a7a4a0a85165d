"""Categories: their levels, and reading a column under levels that are already fixed."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from survutil.data.options import Reading
from survutil.data.reading import limits
from survutil.data.reading.column import Column
from survutil.data.reading.table import TextTable
from survutil.data.reading.words import level_key, level_name, listing, natural_order, quote
from survutil.errors import InputError

POOL = "Other (pooled)"


def is_labelled(column: Column) -> bool:
    """Whether the file gives words for every code in the column."""
    if not 0 < len(column.values) <= len(column.labels):
        return False
    known = {level_key(code) for code in column.labels}
    return known.issuperset(column.keys)


def is_mostly_unique(column: Column) -> bool:
    """Whether most rows have a value of their own, as identifiers and free text do."""
    distinct = len(column.values)
    if distinct <= limits.MAX_LEVELS:
        distinct = len(set(column.keys))
    return distinct > max(column.counts.sum() / 2, 2)


def categories(column: Column) -> pd.Categorical:
    """Levels in natural order, or in that of their codes. Each takes its commonest spelling."""
    names = [level_name(value) for value in column.values.to_pylist()]
    words = {level_key(code): level_name(label) for code, label in column.labels.items()}
    names = [words.get(level_key(name)) or name for name in names]
    usage = pd.Series(column.counts).groupby(names).sum() if names else pd.Series(dtype=int)
    spelling: dict[str, str] = {}
    for name in sorted(usage.index, key=lambda name: (-usage[name], name)):
        spelling.setdefault(level_key(name), name)
    coded = {level_key(word): at for at, word in enumerate(words.values())}
    keys = sorted(spelling, key=lambda key: (coded.get(key, len(words)), natural_order(key)))
    at = {key: code for code, key in enumerate(keys)}
    codes = column.spread([at[level_key(name)] for name in names], -1)
    return pd.Categorical.from_codes(codes, pd.Index([spelling[key] for key in keys], dtype=object))


def checked_categories(column: Column) -> pd.Categorical:
    """The column as a category, if it can safely be one."""
    if is_mostly_unique(column):
        raise InputError(
            f"Column {quote(column.name)} has a different value in most rows, like an identifier "
            "or free text, so it cannot be used as a category. Leave it out, or group its values."
        )
    if (errors := column.matches(r"#(?:div/0!|value!|ref!|name\?|num!)")).any():
        raise column.error(errors, "has formula errors", "Correct or clear them.")
    values = categories(column) if len(column.values) <= 20 * limits.MAX_LEVELS else None
    count = len(column.values if values is None else values.categories)
    if values is None or count > limits.MAX_LEVELS:
        raise InputError(
            f"Column {quote(column.name)} has {count:,} levels, and the limit for a category is "
            f"{limits.MAX_LEVELS}. Leave it out, or group its values."
        )
    return values


def check_own_levels(table: TextTable, name: str, reading: Reading) -> None:
    """Refuse a category of the table's own if the rules for text would lose or join its levels.

    They cannot simply be kept, since validation files and new patients are matched by those rules.
    """
    if not (own := table.labels.get(table.spelt(name))):
        return
    column = Column.as_written(table, name, reading).without_declared(reading)
    codes = [code for code in column.values.to_pylist() if code in own]
    kept = set(column.without_na().values.to_pylist())
    if lost := [quote(code) for code in codes if code not in kept]:
        raise InputError(
            f"The levels of {quote(name)} include {listing(lost)}, which usually means missing. "
            "List it under `missing` if it does, and otherwise rename it."
        )
    spellings: dict[str, set[str]] = {}
    for level in (column.labels.get(code, code) for code in codes):
        spellings.setdefault(level_key(level), set()).add(quote(level))
    if alike := next((each for each in spellings.values() if len(each) > 1), None):
        raise InputError(
            f"The levels {listing(sorted(alike))} of {quote(name)} would be read as one. Give them "
            "one name if they are the same, or names that differ in more than case and spacing."
        )


def patients_by_level(values: pd.Categorical, groups: np.ndarray | None) -> pd.Series:
    if groups is None:
        return values.value_counts()
    return pd.Series(groups).groupby(values, observed=False).nunique()


def relabel(values: pd.Categorical, new: Sequence[str | None], levels: list[str]) -> pd.Categorical:
    """Give each level its new name among `levels`; None makes it missing."""
    codes = np.array([-1 if name is None else levels.index(name) for name in [*new, None]])
    return pd.Categorical.from_codes(codes[values.codes], pd.Index(levels, dtype=object))


class Conformed(NamedTuple):
    """A column under another file's levels. `unknown` holds the values that had no place."""

    values: pd.Categorical
    unknown: pd.Categorical


def conform(
    column: Column, levels: Sequence[str], pooled: Mapping[str, str] | None = None
) -> Conformed:
    """Read a column with levels that are already fixed, by label or else by code."""
    known = {level_key(level): home for level, home in (pooled or {}).items()}
    known |= {level_key(level): level for level in levels}
    codes = {level_key(label): level_key(code) for code, label in column.labels.items()}
    own = categories(column)
    keys = [level_key(level) for level in own.categories]
    new = [known.get(key) or known.get(codes.get(key, key)) for key in keys]
    placed = [level for level, name in zip(own.categories, new, strict=True) if name is not None]
    return Conformed(relabel(own, new, list(levels)), own.remove_categories(placed))
