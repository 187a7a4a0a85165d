"""Open a SEER*Stat case listing, with or without its dictionary, and gather what is wrong."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from survutil.data.options import Reading
from survutil.data.reading.dictionary import seer_dictionary
from survutil.data.reading.files import read_table
from survutil.data.reading.table import as_text
from survutil.data.reading.words import listing, quote
from survutil.datasets.seer_labels import COLUMNS, Variable
from survutil.errors import InputError

_MOST_LABELS = 100


@dataclass(eq=False)
class Export:
    """A case listing as text. Its faults are gathered, so that one message can name them all."""

    name: str
    frame: pd.DataFrame
    index: pd.Index
    notes: tuple[str, ...]
    faults: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, path: Path, reading: Reading) -> Self:
        table = read_table(path, (), reading)
        columns = [pd.arrays.ArrowStringArray(as_text(cells)) for cells in table.cells.columns]
        frame = pd.DataFrame(dict(enumerate(columns)), table.lines).set_axis(
            [*table.header], axis=1
        )
        export = cls(path.name, frame, table.index, tuple(table.notes))
        if not any(map(export.has, COLUMNS.values())):
            raise InputError(
                f"{path.name} has no SEER*Stat header, such as Year of diagnosis. If it was "
                f"exported without variable names, put {seer_dictionary(path).name} beside it. "
                "If it is another kind of cohort, name its `time`, `event` and `predictors`."
            )
        if export.has(COLUMNS["dead"]) and all(map(str.isdigit, export.text(COLUMNS["dead"]))):
            raise InputError(
                f"{path.name} holds codes in place of labels. Export it again from SEER*Stat "
                "with the variable format set to labels."
            )
        blank = frame.iloc[:, -1] == ""
        if blank.iloc[-1] and blank.sum() == 1 < len(blank):
            raise InputError(
                f"{path.name} looks cut short: only its last row lacks the last cell. If the file "
                f"is whole, write Unknown there, or set `skip_lines` to [{blank.index[-1]}]."
            )
        return export

    def has(self, column: Variable) -> bool:
        return any(map(column.has_header, self.frame.columns))

    def text(self, column: Variable) -> pd.Series:
        return self.frame[next(filter(column.has_header, self.frame.columns))]

    def numbers(self, column: Variable, rows: pd.Series | None = None) -> pd.Series:
        """The column's values, and NaN outside `rows`. Each distinct label is parsed once."""
        if not self.has(column):
            self.faults.append(
                f"The column {quote(column.title)} is missing. {column.hint}".strip()
            )
            return pd.Series(np.nan, self.frame.index)
        text = self.text(column) if rows is None else self.text(column)[rows]
        values = {label: column.value(label) for label in text.unique()}
        if strange := [quote(label) for label in sorted(values) if values[label] is None]:
            listed = listing(strange, _MOST_LABELS)
            self.faults.append(f"In {quote(str(text.name))}, these labels do not parse: {listed}.")
        return text.map(pd.Series(values, dtype=float)).reindex(self.frame.index)

    def raise_faults(self) -> None:
        if self.faults:
            heading = f"{self.name} cannot be read as a SEER*Stat export."
            raise InputError("\n- ".join([heading, *self.faults]))
