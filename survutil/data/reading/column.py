"""One column as its distinct values, so that each is examined once however many rows there are."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from survutil.data.options import Reading
from survutil.data.reading.table import TextTable, as_cells, as_text
from survutil.data.reading.words import (
    find_value,
    fold,
    for_column,
    level_key,
    level_name,
    listing,
    name_key,
    quote,
    skip,
    tidy,
)
from survutil.errors import InputError

NA = [
    *("na", "n/a", "n.a.", "n.a", "#n/a", "#na", "<na>", "nan", "-nan", "nat", "null"),
    *("(null)", "#null!", "\\n", "missing", ".", "..", "?", "--", "---", "–", "—"),
    *("'--", "not reported", "blank(s)", "[not available]", "[not applicable]", "[unknown]"),
    *("[not evaluated]", "[not reported]", "[discrepancy]", "[pending]", "[completed]"),
]


class CellError(InputError):
    """A fault in certain cells. `summary` says where they are without quoting them."""

    summary: str


@dataclass(frozen=True, eq=False)
class Column:
    """A column of a `TextTable`.

    Attributes:
        values: the distinct values, as text.
        stored: the same values as numbers or dates, if the table holds them so.
        codes: for each row, its position in `values`, or -1 where it is missing.
        lines: for each row, its line in the file.
        decimal: the decimal mark that the user gave.
        usual_decimal: the one that the rest of the file points to.
        labels: words for the codes of a labelled column.
    """

    name: str
    values: pa.Array
    stored: np.ndarray | None
    codes: np.ndarray
    lines: np.ndarray
    place: str
    decimal: str | None
    usual_decimal: str | None
    labels: Mapping[str, str]

    @classmethod
    def as_written(
        cls, table: TextTable, name: str, reading: Reading, at: int | None = None
    ) -> Self:
        """The column with only its blanks as missing."""
        at = table.header.position(name) if at is None else at
        distinct, codes = _distinct(table.cells.column(at))
        is_text = pa.types.is_large_string(distinct.type)
        column = cls(
            name=name,
            values=distinct if is_text else as_text(distinct),
            stored=None if is_text else distinct.to_numpy(zero_copy_only=False),
            codes=codes,
            lines=table.moved.get(at, table.lines),
            place=table.place,
            decimal=reading.decimal,
            usual_decimal=table.decimal,
            labels=_labels(
                table.labels.get(table.header[at], {}), for_column(name, reading.levels)
            ),
        )
        return column.without(np.asarray(pc.equal(column.values, "")))

    @classmethod
    def of(cls, table: TextTable, name: str, reading: Reading, at: int | None = None) -> Self:
        """The column with everything that means missing as missing."""
        return cls.as_written(table, name, reading, at).without_declared(reading).without_na()

    def without_na(self) -> Self:
        """The column with the usual spellings of NA as missing. Beside "+", "-" is a level."""
        words = pc.ascii_lower(self.values)
        has_plus = pc.any(pc.is_in(words, pa.array(["+", "++", "+++", "1+", "2+", "3+"]))).as_py()
        return self.without(np.asarray(pc.is_in(words, pa.array(NA if has_plus else [*NA, "-"]))))

    def without_declared(self, reading: Reading) -> Self:
        """The column with the values named in `missing` as missing too."""
        keys = declared_missing(self.name, reading)
        if not keys:
            return self
        keys |= {code for code, label in self.labels.items() if level_key(label) in keys}
        # Spare the many distinct numbers of a measurement from a pass in Python.
        fractions = self.matches(r"-?[0-9]+\.[0-9]*[1-9]")
        declared = np.asarray(pc.is_in(self.values, pa.array(keys, pa.large_string()))).copy()
        others = self.values.filter(~fractions).to_pylist()
        declared[~fractions] = [level_key(value) in keys for value in others]
        return self.without(declared)

    def without(self, dropped: np.ndarray) -> Self:
        """The column with the marked values as missing."""
        if not dropped.any():
            return self
        codes = self.spread(np.where(dropped, -1, np.cumsum(~dropped) - 1), -1)
        stored = None if self.stored is None else self.stored[~dropped]
        return replace(self, values=self.values.filter(~dropped), stored=stored, codes=codes)

    def renamed(self, values: pa.Array) -> Self:
        """The column with a new text for each distinct value. Those that are then equal are one."""
        merged = values.dictionary_encode()
        codes = self.spread(merged.indices.to_numpy(), -1)
        return replace(self, values=merged.dictionary, stored=None, codes=codes)

    @cached_property
    def keys(self) -> list[str]:
        """For each distinct value, the key that it shares with other spellings of its level."""
        return [level_key(value) for value in self.values.to_pylist()]

    def find(self, typed: str) -> str | None:
        """The key of the value that a parameter means, by itself or by its label."""
        codes = {level_key(label): level_key(code) for code, label in self.labels.items()}
        code = codes.get(find_value(typed, codes) or "")
        return find_value(typed, self.keys) or (code if code in self.keys else None)

    def holds(self, typed: Iterable[str]) -> np.ndarray:
        """The rows that have one of the values that a parameter lists."""
        wanted = set(map(self.find, typed))
        return self.spread([key in wanted for key in self.keys], False)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes + 1, minlength=len(self.values) + 1)[1:]

    @property
    def missing(self) -> np.ndarray:
        return self.codes < 0

    def stored_as(self, kinds: str) -> np.ndarray | None:
        """The stored values, if they are of one of these numpy kinds."""
        return self.stored if self.stored is not None and self.stored.dtype.kind in kinds else None

    def text(self) -> list[str]:
        """The text of each row, blank where it is missing."""
        return self.spread(self.values.to_numpy(zero_copy_only=False), "").tolist()

    def matches(self, pattern: str) -> np.ndarray:
        return matches(self.values, pattern)

    def spread(self, per_value: ArrayLike, missing: object) -> np.ndarray:
        """From something for each distinct value to the same for each row."""
        known = np.asarray(per_value)
        dtype = known.dtype if known.size else np.asarray(missing).dtype
        return np.concatenate([known.astype(dtype), np.array([missing], dtype)])[self.codes]

    def plain(self) -> pa.Array:
        """The values with full-width digits, minus signs and odd spaces as ASCII."""
        odd = ~np.asarray(pc.string_is_ascii(self.values))
        if not odd.any():
            return self.values
        mended = [tidy(value).translate(_ASCII) for value in self.values.filter(odd).to_pylist()]
        return pc.replace_with_mask(self.values, odd, pa.array(mended, self.values.type))

    def error(self, faulty: np.ndarray, problem: str, remedy: str = "") -> CellError:
        """An error that names the first cells whose values are marked."""
        return self.error_in_rows(self.spread(faulty, False), problem, remedy)

    def error_in_rows(self, marked: np.ndarray, problem: str, remedy: str) -> CellError:
        rows = np.flatnonzero(marked)
        places = [f"{self.place} {line}" for line in self.lines[rows[:3]]]
        values = [quote(self.values[code].as_py(), 40) for code in self.codes[rows[:3]]]
        more = [f"{len(rows) - 3:,} more"] if len(rows) > 3 else []
        cells = [f"{value} on {place}" for value, place in zip(values, places, strict=True)]
        remedy = remedy.replace("{skip}", skip(self.lines[rows[0]]))
        fault = f"Column {quote(self.name)} {problem}"
        error = CellError(f"{fault}: {listing(cells + more)}. {remedy}".strip())
        error.summary = f"{fault}: {listing(places + more)}. {remedy}".strip()
        return error


def _labels(stored: Mapping[str, str], given: Mapping[str, str] | None) -> Mapping[str, str]:
    """The names in `levels`, in their order, and then the file's own for any other code."""
    names = {level_name(code): name for code, name in (given or {}).items()}
    taken = set(map(level_key, names))
    return names | {code: name for code, name in stored.items() if level_key(code) not in taken}


def _distinct(cells: pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    """The distinct values, and each row's position among them or -1."""
    whole = cells.combine_chunks()
    if not pa.types.is_dictionary(whole.type):
        encoded = whole.dictionary_encode()
        return encoded.dictionary, encoded.indices.fill_null(-1).to_numpy()
    used = whole.indices.dictionary_encode()
    values, codes = _distinct(pa.chunked_array([as_cells(whole.dictionary.take(used.dictionary))]))
    return values, np.append(codes, -1)[used.indices.fill_null(-1).to_numpy()]


def declared_missing(name: str, reading: Reading) -> set[str]:
    """The keys of the values that `missing` lists for a column.

    A value counts in square brackets too, since the command line takes those for a list.
    """
    values = []
    for entry in reading.missing:
        owner, _, value = entry.rpartition("=")
        values.append(value if name_key(owner) == name_key(name) else entry)
    return {level_key(form) for value in values for form in (value, f"[{value}]")}


def matches(values: pa.Array, pattern: str) -> np.ndarray:
    """Which values match the whole pattern, in any letter case."""
    return np.asarray(pc.match_substring_regex(values, f"(?i)^(?:{pattern})$"))


_ASCII: dict[int, str] = {
    **{wide: fold(chr(wide)) for wide in range(0xFF01, 0xFF5F)},
    **dict.fromkeys(map(ord, "−–‐‑"), "-"),
    ord("’"): "'",
}
