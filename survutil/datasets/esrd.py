"""The sources of the dialysis chapter."""

from functools import partial
from typing import Any

from survutil.data.load import Dataset
from survutil.datasets import clinic, nhanes, store
from survutil.datasets.analytes import LABELS


def esrd_datasets(seed: int) -> list[Dataset]:
    """NHANES, then the simulated clinic. Both have a yes/no outcome: load them as `binary`."""
    shared: dict[str, Any] = {"event": "dialysis", "event_name": "dialysis", "labels": LABELS}
    return [
        Dataset(
            "nhanes",
            "NHANES 2001-2018",
            "stand-in",
            nhanes.kidney_table,
            predictors=nhanes.FEATURES,
            notes=nhanes.NOTES,
            available=lambda: all(path.is_file() for path in store.nhanes_files()),
            **shared,
        ),
        Dataset(
            "simulated",
            "A simulated kidney clinic",
            "simulated",
            partial(clinic.simulate_clinic, seed),
            predictors=clinic.FEATURES,
            **shared,
        ),
    ]
