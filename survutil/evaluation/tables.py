"""A DataFrame of estimates that remembers what it was computed from."""

from collections.abc import Mapping
from typing import Any, Self

import pandas as pd

from survutil.evaluation.intervals import Estimate

ENDS = ("", ".low", ".high")


class EstimateTable(pd.DataFrame):
    """An estimate `x` takes three columns: `x`, `x.low` and `x.high`, its 95% interval.

    Subclasses list their further attributes in `_metadata`. A slice is a plain DataFrame.
    """

    @classmethod
    def of(
        cls, rows: Mapping[Any, Mapping[str, Any]], heading: str | None, **attributes: Any
    ) -> Self:
        table = cls([_opened(row) for row in rows.values()], pd.Index(list(rows), name=heading))
        for name, value in attributes.items():
            setattr(table, name, value)
        return table

    def estimates(self, column: str) -> dict[Any, Estimate]:
        """Each row's estimate with its interval."""
        values = self.reindex(columns=[column + end for end in ENDS]).to_numpy(float).tolist()
        return {name: Estimate(*row) for name, row in zip(self.index, values, strict=True)}

    def marked(self, column: str) -> list[str]:
        """The rows in which a judgement is true."""
        return list(self.index[self[column]]) if len(self) else []


def _opened(row: Mapping[str, Any]) -> dict[str, Any]:
    cells: dict[str, Any] = {}
    for name, value in row.items():
        if isinstance(value, Estimate):
            cells |= {name + end: each for end, each in zip(ENDS, value, strict=True)}
        else:
            cells[name] = value
    return cells
