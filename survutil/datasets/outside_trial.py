"""The patients of R's `survival::pbc` who were followed, but were not in the trial."""

from dataclasses import replace

from survutil.data.cohort import Exclusion
from survutil.data.load import Table
from survutil.datasets.embedded import DAYS_IN_A_YEAR, from_r
from survutil.datasets.trials import PBC


def _outside() -> Table:
    """Oedema keeps the Mayo score's own coding: 0, 0.5 or 1, as a number."""
    raw = from_r("survival", "pbc")
    kept = raw[raw["trt"].isna()]
    frame = kept[["age", "edema", "bili", "albumin", "protime", "platelet", "stage"]].assign(
        sex=kept["sex"].map({"f": "female", "m": "male"}),
        time=kept["time"] / DAYS_IN_A_YEAR,
        died=(kept["status"] == 2).astype(int),
        transplanted=(kept["status"] == 1).astype(int),
    )
    reason = "In the trial, on which the Mayo score was developed"
    return Table(frame, [Exclusion(reason, len(raw) - len(kept))])


OUTSIDE_TRIAL = replace(
    PBC,
    title="Mayo Clinic patients with primary biliary cholangitis, outside the trial",
    table=_outside,
    predictors=["bili", "albumin", "age", "protime", "edema"],
    reading={},
)
