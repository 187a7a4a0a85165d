"""What was asked of a table."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from survutil.data.options import Reading, as_list
from survutil.data.reading.table import Wanted, named_like_a_patient
from survutil.data.reading.words import Names, name_words, quote
from survutil.errors import InputError

_LAST_SEEN = re.compile("^(?!.* or ).*last (follow|fu|contact|seen|visit|known|alive)")


@dataclass(frozen=True)
class Request:
    """The columns to read and the part that each plays.

    A `declared` event column is a dataset's own, so its name raises no doubt about its coding.
    """

    time: str | None
    event: str
    event_value: list[str]
    predictors: list[str]
    extra: list[str]
    reading: Reading
    binary: bool
    declared: bool = False

    @classmethod
    def of(
        cls,
        time: Any,
        event: Any,
        event_value: Any,
        predictors: Any,
        reading: Mapping[str, Any] | Reading | None,
        extra: Sequence[str] = (),
        binary: bool = False,
    ) -> Self:
        """From parameters, which papermill may have turned into numbers or bare strings."""
        time, event = ("" if name is None else str(name).strip() for name in (time, event))
        return cls(
            time=time or None,
            event=event,
            event_value=as_list(event_value),
            predictors=as_list(predictors),
            extra=list(dict.fromkeys(as_list(extra))),
            reading=Reading.of(reading),
            binary=binary,
        )

    def checked(self) -> Self:
        """The request, unless it is incomplete or at odds with itself."""
        options = self.reading
        if not self.event:
            raise InputError("Set `event` to the column that says whether the event happened.")
        if options.repeated and not options.patient:
            raise InputError("`repeated` needs `id`, the column that identifies a patient.")
        if not self.binary:
            _check_follow_up(self.time, options)
        elif options.entry or options.landmark is not None:
            raise InputError(
                "`entry` and `landmark` need follow-up, and this outcome is yes or no."
            )
        return self

    @property
    def dated(self) -> bool:
        """Whether follow-up runs between dates."""
        return not self.binary and not self.time

    @property
    def follow_up(self) -> list[str]:
        """The columns of times, or of dates with the start first; none for a yes/no outcome."""
        names = [self.time, self.reading.start, self.reading.end, self.reading.event_time]
        return [] if self.binary else [name for name in names if name]

    @property
    def columns(self) -> list[str]:
        """Those whose values reach the cohort, but for any that mark a competing event."""
        entry = filter(None, [self.reading.entry])
        return [*self.follow_up, *entry, self.event, *self.predictors, *self.extra]

    @property
    def intervals(self) -> bool:
        """Whether a patient's rows are intervals of one follow-up."""
        return bool(self.reading.entry and self.reading.patient and not self.reading.repeated)

    @property
    def ends_at_last_visit(self) -> bool:
        """Whether everyone's follow-up ends at what its name says is a last contact."""
        name = name_words(self.time or self.reading.end or "")
        return not self.binary and not self.reading.event_time and bool(_LAST_SEEN.search(name))

    def expanded(self, header: Names, marks: Sequence[str]) -> Self:
        """With each pattern replaced by the columns that it fits and that play no other part."""
        names = [*self.columns, *marks, *filter(None, [self.reading.patient])]
        taken = {header.position(name) for name in names if not header.is_pattern(name)}
        predictors = []
        for name in self.predictors:
            if not header.is_pattern(name):
                predictors.append(name)
                continue
            fitting = [at for at in header.matching(name) if not named_like_a_patient(header[at])]
            if not fitting:
                raise InputError(f"No column that could be a predictor fits {quote(name)}.")
            predictors += [header[at] for at in fitting if at not in taken]
            taken.update(fitting)
        return replace(self, predictors=predictors)

    @property
    def wanted(self) -> Wanted:
        names = list(dict.fromkeys([*self.columns, *self.reading.columns]))
        no_id, deaths = self.reading.id is None, self.ends_at_last_visit
        return Wanted(names, self.reading.competing, identifiers=no_id, deaths=deaths)


def _check_follow_up(time: str | None, reading: Reading) -> None:
    if time and (reading.start or reading.end):
        raise InputError("Follow-up comes from `time` or from `start` and `end`. Give only one.")
    if time and reading.closing_date:
        raise InputError("`closing_date` needs dates: give `start` and `end` in place of `time`.")
    if not time and not (reading.start and (reading.end or reading.event_time)):
        raise InputError(
            "Set `time` to the column of follow-up times, or `start` and `end` to two columns of "
            "dates. `survutil check FILE` lists the columns."
        )
