"""`import survutil as su`: every name's example runs, and importing changes nothing."""

import doctest
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from lifelines.datasets import load_rossi

import survutil as su


@pytest.fixture(scope="module")
def namespace():
    """What the API page says that the examples may assume."""
    table = load_rossi()
    predictors = list(table.columns[2:])
    rossi = su.read_cohort(table, time="week", event="arrest", predictors=predictors)
    with parallel_config("sequential"):
        scores = su.cross_validate({"cox": su.Cox(), "lasso": su.Lasso()}, rossi, horizons=[26])
    return {"su": su, "np": np, "pd": pd, "rossi": rossi, "scores": scores}


@pytest.mark.parametrize("name", su.__all__)
def test_the_example_gives_what_it_shows(name, namespace):
    example = doctest.DocTestParser().get_doctest(
        getattr(su, name).__doc__, dict(namespace), name, None, 0
    )
    with parallel_config("sequential"):
        outcome = doctest.DocTestRunner(verbose=False).run(example)
    assert outcome.attempted and not outcome.failed


def test_importing_is_lazy_and_changes_no_global_state():
    script = """
import sys
import survutil as su
assert not {"numpy", "pandas", "matplotlib"} & set(sys.modules)
import matplotlib, numpy as np
np.random.seed(1)
settings, state = dict(matplotlib.rcParams.copy()), np.random.get_state()[1].copy()
for name in su.__all__:
    getattr(su, name)
su.panel()
del settings["backend"]
assert all(matplotlib.rcParams[key] == value for key, value in settings.items())
assert (np.random.get_state()[1] == state).all()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_explaining_leaves_numpys_seed_alone(namespace):
    rossi, before = namespace["rossi"], np.random.get_state()[1].copy()  # noqa: NPY002
    su.shapley(su.Cox().fit(rossi.X, rossi.y).predict, rossi, rows=2)
    assert (np.random.get_state()[1] == before).all()  # noqa: NPY002


def test_a_users_settings_change_no_figure(namespace):
    import matplotlib

    from survutil.report.exhibits import Picture

    def drawn():
        scores = namespace["scores"]
        panels = [su.plot_calibration(scores), *su.survival_curves(scores.cohort)]
        return Picture(panels, "", "")._repr_html_()

    odd = {"font.size": 20, "lines.linewidth": 6, "axes.grid": True, "savefig.bbox": "tight"}
    with matplotlib.rc_context(odd):
        theirs = drawn()
    assert theirs == drawn()
