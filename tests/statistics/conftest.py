import json

import numpy as np
import pandas as pd
import pytest

from survutil.data.cohort import Cohort, Source
from survutil.data.load import load_cohort
from survutil.data.outcome import outcome
from survutil.datasets.embedded import MGUS, NCCTG, ROSSI
from survutil.folders import find_book

RECORDED = find_book() / "book" / "data"


@pytest.fixture(scope="session")
def cohorts():
    datasets = {"lung": NCCTG, "rossi": ROSSI, "mgus": MGUS}
    return {name: load_cohort("auto", [dataset]) for name, dataset in datasets.items()}


@pytest.fixture(scope="session")
def r():
    """R's recorded answers, by cohort."""
    competing = json.loads((RECORDED / "r_competing.json").read_bytes())
    return json.loads((RECORDED / "r_survival.json").read_bytes()) | {"mgus": competing}


@pytest.fixture(scope="session")
def simulate():
    """Simulated patients with tied times; the first columns act with the given coefficients."""

    def draw(n, seed, coef=(0.8, -0.5), columns=4, competing=0.0):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.normal(size=(n, columns))).add_prefix("x")
        happens = rng.exponential(np.exp(-X.to_numpy()[:, : len(coef)] @ np.array(coef, float)))
        leaves = rng.uniform(0, 3, n)
        other = rng.random(n) < competing
        y = outcome(np.round(np.minimum(happens, leaves), 1), happens <= leaves, other)
        return Cohort(X, y, Source("Simulated", "simulated", "", n))

    return draw
