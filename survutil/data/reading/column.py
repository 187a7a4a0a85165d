"""One column as its distinct values, so that each is examined once however many rows there are."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from survutil.data.options import Reading
from survutil.data.reading.table import TextTable, as_text
from survutil.data.reading.words import fold, level_key, listing, name_key, position, quote, tidy
from survutil.errors import InputError

NA = [
    *("na", "n/a", "n.a.", "n.a", "#n/a", "#na", "<na>", "nan", "-nan", "nat", "null"),
    *("(null)", "#null!", "\\n", "missing", ".", "..", "?", "--", "---", "–", "—"),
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
        at = position(name, table.header) if at is None else at
        cells = pa.chunked_array(pa.array(table.frame.iloc[:, at].array)).combine_chunks()
        encoded = cells.dictionary_encode()
        is_text = pa.types.is_large_string(cells.type)
        column = cls(
            name=name,
            values=encoded.dictionary if is_text else as_text(encoded.dictionary),
            stored=None if is_text else encoded.dictionary.to_numpy(zero_copy_only=False),
            codes=encoded.indices.fill_null(-1).to_numpy(),
            lines=table.frame.index.to_numpy(),
            place=table.place,
            decimal=reading.decimal,
            usual_decimal=table.decimal,
            labels=table.labels.get(table.header[at], {}),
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
        keys = set()
        for entry in reading.missing:
            owner, _, value = entry.rpartition("=")
            keys.add(level_key(value if name_key(owner) == name_key(self.name) else entry))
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
        rows = np.flatnonzero(self.spread(faulty, False))
        places = [f"{self.place} {line}" for line in self.lines[rows[:3]]]
        values = [quote(self.values[code].as_py(), 40) for code in self.codes[rows[:3]]]
        more = [f"{len(rows) - 3:,} more"] if len(rows) > 3 else []
        cells = [f"{value} on {place}" for value, place in zip(values, places, strict=True)]
        remedy = remedy.replace("{line}", str(self.lines[rows[0]]))
        error = CellError(
            f"Column {quote(self.name)} {problem}: {listing(cells + more)}. {remedy}".strip()
        )
        error.summary = f"It {problem}: {listing(places + more)}. {remedy}".strip()
        return error


def matches(values: pa.Array, pattern: str) -> np.ndarray:
    """Which values match the whole pattern, in any letter case."""
    return np.asarray(pc.match_substring_regex(values, f"(?i)^(?:{pattern})$"))


_ASCII: dict[int, str] = {
    **{wide: fold(chr(wide)) for wide in range(0xFF01, 0xFF5F)},
    **dict.fromkeys(map(ord, "−–‐‑"), "-"),
    ord("’"): "'",
}
