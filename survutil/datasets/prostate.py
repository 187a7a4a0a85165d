"""The sources of the prostate chapter: a simulated export, a real one, or any cohort."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from survutil.data.cohort import Cohort
from survutil.data.load import Names, Options, load_cohort
from survutil.data.options import Reading, as_list
from survutil.data.reading.words import quote
from survutil.datasets.prostate_truth import Endpoint, truth
from survutil.datasets.seer import chosen_predictors, read_seer
from survutil.datasets.seer_simulator import MEN, write_export
from survutil.errors import InputError


def load_prostate(
    data: str | Path,
    *,
    seed: int,
    nonlinearity: float = 0,
    endpoint: Endpoint = "any",
    time: str | None = None,
    event: str | None = None,
    event_value: Names = None,
    predictors: Names = None,
    reading: Options = None,
) -> Cohort:
    """`auto` and `simulated` simulate. A file is a SEER*Stat export unless its outcome is named.

    On an export, real or simulated, `predictors` chooses among the paper's five.
    """
    options = Reading.of(reading)
    names_outcome = bool(time or event or as_list(event_value) or options.start or options.end)
    if data in ("auto", "simulated"):
        if names_outcome or options.model_dump(exclude_defaults=True, exclude={"min_cell"}):
            raise InputError("Outcome columns and options for reading need a file: give `data`.")
        return simulate_seer(seed, nonlinearity, endpoint, predictors=predictors)
    if not Path(data).suffix and not Path(data).expanduser().exists():
        raise InputError(f"{quote(str(data), 500)} is not a file, `auto` or `simulated`.")
    if not names_outcome:
        return read_seer(data, endpoint, options, predictors)
    if endpoint != "any":
        raise InputError("`endpoint` is for a SEER*Stat export. Here `event` names the outcome.")
    return load_cohort(
        data,
        [],
        time=time,
        event=event,
        event_value=event_value,
        predictors=predictors,
        reading=options,
    )


def simulate_seer(
    seed: int,
    nonlinearity: float = 0,
    endpoint: Endpoint = "any",
    men: int = MEN,
    predictors: Names = None,
) -> Cohort:
    """Write an export of `men` rows and read it back; about three quarters meet the criteria.

    `extra` gains the columns of `prostate_truth.truth`, which `true_incidence` takes.
    """
    with TemporaryDirectory() as folder:
        path = Path(folder) / "export.txt"
        write_export(path, seed, nonlinearity, men)
        cohort = read_seer(path, endpoint, {"min_cell": 1})
    return replace(
        cohort.select(chosen_predictors(predictors)),
        source=replace(cohort.source, name="A simulated SEER*Stat export", kind="simulated"),
        extra=pd.concat([cohort.extra, truth(cohort.X, nonlinearity, endpoint)], axis=1),
        min_cell=0,
    )
