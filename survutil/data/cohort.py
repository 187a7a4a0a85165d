"""The checked table that every source yields and every chapter takes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from survutil.data.outcome import outcome
from survutil.data.reading.words import listing
from survutil.errors import InputError

Kind = Literal["paper", "stand-in", "simulated", "user"]


@dataclass(frozen=True)
class Source:
    """Where a table came from. `name` is never a path, and `rows` counts before exclusions.

    `dataset` is what `-p data` calls it, if it is a named source.
    """

    name: str
    kind: Kind
    sha256: str
    rows: int
    dataset: str = ""


@dataclass(frozen=True)
class Exclusion:
    """One step of the patient flow."""

    reason: str
    removed: int


@dataclass(frozen=True, eq=False)
class Cohort:
    """Patients, their outcome and their predictors.

    Rows are sorted by outcome and then by every column, so that no result depends on the order
    of a file. `X`, `y`, `groups` and `extra` go row for row. A cohort is never changed in place.

    Attributes:
        X: predictors under their own names, shape (n, p). A column is float or an unordered
            categorical of strings whose first level is the reference. Missing values are NaN.
            The index is that of the caller's frame, or each row's position in the file, so
            `pd.Series(risk, cohort.X.index)` joins back. Its labels may repeat.
        y: a structured array of shape (n,), with the fields `event`, `time` and `competing`.
        source: the table's name, kind, fingerprint and number of rows.
        exclusions: the steps that led from `source.rows` to `n`, in order.
        labels: words to show for a column. A column with none is shown as written.
        event_name, competing_name: each event as a noun, for sentences ("death").
        time_unit: a plural noun ("days").
        groups: an integer per row, equal for rows of one patient; None if every row is its own.
        extra: columns that were asked for but are not predictors, row for row with `X`.
        notes: sentences about how the data were read, for the page.
        min_cell: smaller counts are hidden and no single patient is drawn; 0 for public data.
        entry: the time at which each row comes under observation, so that it is at risk over
            (entry, time]; None if every row is followed from 0.
        with_gaps: for complete cases, the cohort that they were taken from; otherwise None.
        landmark: the time at which the clock was restarted, if it was.

    Examples:
        >>> frame = pd.DataFrame(
        ...     {"months": [9, 2, 5], "died": [0, 1, 1], "age": [50, 70, 65]}, index=["a", "b", "c"]
        ... )
        >>> cohort = su.read_cohort(frame, time="months", event="died", predictors=["age"])
        >>> cohort.n, cohort.events
        (3, 2)
        >>> cohort.exclude(cohort.X["age"] > 68, "Over 68").frame()
            age  time  event
        c  65.0   5.0   True
        a  50.0   9.0  False
    """

    X: pd.DataFrame
    y: np.ndarray
    source: Source
    exclusions: tuple[Exclusion, ...] = ()
    labels: Mapping[str, str] = field(default_factory=dict)
    event_name: str = "the event"
    time_unit: str = "time units"
    groups: np.ndarray | None = None
    extra: pd.DataFrame | None = None
    notes: tuple[str, ...] = ()
    min_cell: int = 0
    entry: np.ndarray | None = None
    with_gaps: "Cohort | None" = None
    landmark: float | None = None
    competing_name: str = "the competing event"

    @property
    def n(self) -> int:
        return len(self.y)

    @property
    def events(self) -> int:
        return int(self.y["event"].sum())

    @property
    def predictors(self) -> list[str]:
        return list(self.X.columns)

    @property
    def categorical(self) -> list[str]:
        return list(self.X.select_dtypes("category").columns)

    @property
    def patients(self) -> int:
        """How many people the `n` rows describe."""
        return self.n if self.groups is None else len(np.unique(self.groups))

    @property
    def row_noun(self) -> str:
        """What a count of rows is a count of."""
        return "patients" if self.patients == self.n else "rows"

    def frame(self, predictors: Sequence[str] | None = None) -> pd.DataFrame:
        """The complete cases of these predictors (by default all), as lifelines takes them.

        Numbers stay as they are, and a category becomes an indicator `column=level` for each
        level after the first. Then come `time` and `event`, in which a competing event is
        censored, and `entry` if there is one. A predictor with one of those names gains
        " (predictor)".
        """
        complete = self if predictors is None else self.select(list(predictors))
        complete = complete.complete_cases()
        terms, ending = {}, {"time": complete.y["time"], "event": complete.y["event"]}
        if complete.entry is not None:
            ending["entry"] = complete.entry
        for name, values in complete.X.items():
            if values.dtype == "category":
                for level in values.cat.categories[1:]:
                    terms[f"{name}={level}"] = (values == level).to_numpy(float)
            else:
                term = f"{name} (predictor)" if name in ending else str(name)
                terms[term] = values.to_numpy()
        return pd.DataFrame(terms | ending, complete.X.index)

    def label(self, name: str) -> str:
        """Words for a column, or for a model term written `column=level`."""
        if name not in self.X:
            for column in self.categorical:
                if name.startswith(f"{column}="):
                    return f"{self.label(column)}: {name.removeprefix(f'{column}=')}"
        return self.labels.get(name, name)

    def find(self, parameter: str, names: Iterable[str], numbers: bool = False) -> list[str]:
        """The predictors that a parameter names, whatever their case and outer spaces."""
        barred = self.categorical if numbers else []
        known = {name.casefold(): name for name in self.predictors if name not in barred}
        try:
            return [known[name.strip().casefold()] for name in names]
        except KeyError as error:
            raise InputError(
                f"`{parameter}` names {error}, which is not among the "
                f"{'numeric ' * numbers}predictors: {listing(list(known.values()), 30)}."
            ) from None

    def row_for_row(self, values: Any) -> Any:
        """The values as they are, unless their index shows that they are in another order."""
        if isinstance(values, pd.Series) and not values.index.equals(self.X.index):
            raise ValueError(
                "This Series is not in the cohort's order, which is sorted by outcome. "
                "Take `series.loc[cohort.X.index]`, or use a column of `cohort.X`."
            )
        return values

    def with_column(self, name: str, values: ArrayLike) -> Self:
        """The same patients with one predictor added or replaced."""
        X = self.X.copy()
        X[name] = values
        return replace(self, X=X)

    def take(self, rows: ArrayLike) -> Self:
        """The given rows (positions or a mask), as for a training set. The flow is unchanged."""
        at = np.arange(self.n)[np.asarray(self.row_for_row(rows))]
        return replace(
            self,
            X=self.X.iloc[at],
            y=self.y[at],
            entry=None if self.entry is None else self.entry[at],
            groups=None if self.groups is None else self.groups[at],
            extra=None if self.extra is None else self.extra.iloc[at],
            with_gaps=None,
        )

    def exclude(self, rows: ArrayLike, reason: str) -> Self:
        """Drop the rows where the mask is true, and add that step to the flow."""
        mask = np.asarray(self.row_for_row(rows), dtype=bool)
        step = Exclusion(reason, int(mask.sum()))
        return replace(self.take(~mask), exclusions=(*self.exclusions, step))

    def until(self, time: float) -> Self:
        """Follow-up cut off at `time`. Rows that enter only then or later are left out."""
        y, within = self.y, self.y["time"] <= time
        cut = outcome(np.minimum(y["time"], time), y["event"] & within, y["competing"] & within)
        cohort = replace(self, y=cut)
        if self.entry is None or (self.entry < time).all():
            return cohort
        return cohort.exclude(self.entry >= time, "Entered after follow-up was cut off")

    def select(self, predictors: list[str]) -> Self:
        """The same patients with fewer predictors."""
        return replace(self, X=self.X[predictors])

    def complete_cases(self) -> Self:
        complete = self.exclude(self.X.isna().any(axis=1), "A predictor is missing")
        if not complete.events:
            raise InputError(
                "No patient with the event has every predictor. Leave out those with most gaps."
            )
        return replace(complete, with_gaps=self.with_gaps or self)
