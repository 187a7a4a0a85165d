"""Who had the event, who had a competing one, and who was censored. Codes are never guessed."""

import re
from typing import NamedTuple

import numpy as np

from survutil.data.reading.column import Column
from survutil.data.reading.request import Request
from survutil.data.reading.table import TextTable
from survutil.data.reading.words import level_key, listing, name_words, quote, skip
from survutil.errors import InputError

_YES = {"1", "true"}
_PLAINLY_CENSORED = {"0", "false", "no", "alive", "censored"}
_NO_EVENT = re.compile(
    r"cens(?!us|e)|cnsr|[zc]ensiert|alive|living|surviv(ed|or|ing)|删失|截尾|存活"
)
_VITAL = re.compile("vital ?stat")
_MOST_VALUES = 1000


class Events(NamedTuple):
    """A flag for each row."""

    event: np.ndarray
    competing: np.ndarray
    unknown: np.ndarray

    @property
    def ended(self) -> np.ndarray:
        return self.event | self.competing


def read_marks(table: TextTable, request: Request) -> list[str]:
    """Those under `competing` that are columns, and not values of the event column."""
    header, reading = table.header, request.reading
    marks = [name for name in reading.competing if header.positions(name)]
    marks = [name for name in marks if not Column.of(table, request.event, reading).find(name)]
    if header.positions(request.event) in map(header.positions, marks):
        raise InputError("`competing` names the event column. Give the values that compete.")
    return marks


def read_events(table: TextTable, request: Request) -> Events:
    reading = request.reading
    column, blanks = _event_column(table, request)
    status = _Status(column)
    events = status.events(request, table.title(request.event))
    marks = read_marks(table, request)
    values = [value for value in reading.competing if value not in marks]
    rivals, censored = status.named("competing", values), status.named("censored", reading.censored)
    if twice := (events & rivals) | (events & censored) | (rivals & censored):
        raise InputError(
            f"The value {quote(min(twice))} is given under more than one of `event_value`, "
            "`competing` and `censored`."
        )
    blank = reading.blank_event if blanks.any() else "missing"
    status.check_the_rest(events, rivals, censored, blank)
    competing = status.rows(rivals)
    for name in marks:
        competing |= _marked(Column.of(table, name, reading))
    unknown = column.missing & ~(blanks & (blank == "censored"))
    return Events(status.rows(events), competing, unknown)


def _event_column(table: TextTable, request: Request) -> tuple[Column, np.ndarray]:
    """The column and its blanks. NA is a blank as R saves it, unless both are there."""
    written = Column.as_written(table, request.event, request.reading)
    declared = written.without_declared(request.reading)
    column = declared.without_na()
    na = column.missing & ~declared.missing
    if request.reading.blank_event == "censored" and na.any() and written.missing.any():
        raise declared.error_in_rows(
            na,
            "has both blanks, which `blank_event` says are censored, and other empty values",
            "List them under `missing`, or make them blank if they are censored too.",
        )
    return column, written.missing | na


class _Status:
    """The event column, by the keys of its values."""

    def __init__(self, column: Column) -> None:
        if len(column.values) > _MOST_VALUES:
            raise InputError(
                f"Column {quote(column.name)} has {len(column.values):,} different values, so it "
                "cannot be the `event`. That column says whether the event happened, as 0 or 1."
            )
        self.column = column
        self.values: list[str] = column.values.to_pylist()
        self.keys, self.find = column.keys, column.find

    def named(self, parameter: str, typed: list[str]) -> set[str]:
        if len(typed) > 1 and (whole := self.find(", ".join(typed))):
            return {whole}  # One value with a comma in it, which was split as a list.
        keys = {value: self.find(value) for value in typed}
        absent = [quote(value) for value, key in keys.items() if key is None]
        if absent:
            also = ", and no column has that name" if parameter == "competing" else ""
            raise InputError(
                f"`{parameter}` has {listing(absent)}, which no row of {quote(self.column.name)} "
                f"holds{also}. {self.summary()}"
            )
        return {key for key in keys.values() if key is not None}

    def events(self, request: Request, title: str) -> set[str]:
        if request.event_value:
            return self.named("event_value", request.event_value)
        one = self.column.labels.get("1", "")
        if not set(self.keys) <= {"0", "1", "true", "false"}:
            doubt = "is not plainly coded 0/1 or true/false"
        elif request.declared:
            return _YES
        elif _NO_EVENT.search(name_words(f"{self.column.name} {title} {one}")):
            doubt = "speaks of censoring or of being alive, so 1 may not mean the event"
        elif (
            "1" in self.keys
            and not one
            and _VITAL.search(name_words(f"{self.column.name} {title}"))
        ):
            doubt = "is a vital status, in which some registries code the living as 1"
        elif level_key(one) in _PLAINLY_CENSORED:
            doubt = f"has the label {quote(one)} for 1"
        else:
            return _YES
        raise InputError(
            f"Column {quote(self.column.name)} {doubt}. "
            f"{self.summary()} Set `event_value` to the value that means the event."
            f"{self._stray_row()}"
        )

    def check_the_rest(
        self, events: set[str], rivals: set[str], censored: set[str], blank: str | None
    ) -> None:
        """One unnamed value, or the blank, may stand for censoring. A second is a question."""
        name, present = quote(self.column.name), set(self.keys)
        rest = present - events - rivals - censored
        if blank is None and present and (len(present) == 1 or not (rest or censored)):
            raise InputError(
                f"Column {name} has blanks, and nothing else that could mean censored. "
                f"{self.summary()} Set `blank_event` to censored or missing."
            )
        plain = rest & _PLAINLY_CENSORED
        if rest - plain and (len(rest) > 1 or censored or blank == "censored"):
            raise InputError(
                f"Column {name} has more than an event and a censoring value. {self.summary()} "
                f"Say what {listing([quote(key) for key in sorted(rest - plain)])} should mean: "
                f"list each under `event_value`, `competing`, `censored` or `missing`."
                f"{self._stray_row()}"
            )

    def rows(self, keys: set[str]) -> np.ndarray:
        return self.column.spread([key in keys for key in self.keys], False)

    def summary(self) -> str:
        counts: dict[str, int] = {}
        for key, count in zip(self.keys, self.column.counts, strict=True):
            counts[key] = counts.get(key, 0) + count
        shown = dict(zip(self.keys, self.values, strict=True))
        words = {key: f" = {quote(label)}" for key, label in self.column.labels.items()}
        parts = [
            f"{quote(shown[key], 60)}{words.get(key, '')} ({counts[key]:,})"
            for key in sorted(counts, key=lambda key: (-counts[key], key))
        ]
        blanks = [f"blank ({self.column.missing.sum():,})"] if self.column.missing.any() else []
        return f"Its values, with their counts, are {listing(blanks + parts)}."

    def _stray_row(self) -> str:
        """A hint, if the first or last row has a value that no other has."""
        for row in (0, -1):
            code, line = self.column.codes[row], self.column.lines[row]
            if code >= 0 and self.column.counts[code] == 1 and len(self.keys) > 2:
                where = f"{self.column.place} {line}"
                return f" If {where} holds units or totals, {skip(line)}."
        return ""


def _marked(column: Column) -> np.ndarray:
    keys = np.array(column.keys, dtype=str)
    yes, no = np.isin(keys, ["1", "true", "yes", "y"]), np.isin(keys, ["0", "false", "no", "n"])
    if not (yes | no).all():
        raise column.error(
            ~(yes | no),
            "is named in `competing`, but has cells that are neither yes nor no",
            "Mark a competing event as 1, true or yes, and its absence as 0, false, no or blank.",
        )
    return column.spread(yes, False)
