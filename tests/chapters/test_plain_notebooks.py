"""Each notebook under plain jupytext and papermill, on its embedded data."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from survutil.folders import find_book
from survutil.report.channel import MEDIA_TYPE

LEARNERS = """random_forest adaboost gradient_boosting svm knn naive_bayes decision_tree mlp
    extra_trees logistic"""
FOUR = ["cox", "rsf", "gbm", "cwgb"]
EXPECTED = {
    # R's coxph gives these coefficients; the other entries are the names that users rely on.
    "cox": {"cox.coef.fin": -0.379422, "cox.coef.prio": 0.091497, "n": 432},
    "lung": {"full.coef.sex": -0.552970, "full.coef.ph.ecog": 0.487494, "events": 165},
    "tcga": dict.fromkeys(
        f"{part}c_index.{name}" for part in ("", "baseline_only.") for name in FOUR
    ),
    "prostate": dict.fromkeys(["gbsg.c_index.cox", "gbsg.c_index.deepsurv"]),
    "esrd": dict.fromkeys(f"auc.{name}" for name in ["ensemble", "creatinine", *LEARNERS.split()]),
    "cohort": dict.fromkeys(["validation.cox.harrell_c", "cv.forest.harrell_c", "cox.concordance"]),
    "compare": {"n": 312, "events": 125, "crude.coef.trt=D-penicillamine": 0.057224},
    "validate": {"n": 106, "published.harrell_c": None},
    "crosscheck": {"checks.cox_efron": 0},
}


@pytest.mark.parametrize("chapter", EXPECTED)
def test_a_notebook_runs_as_it_is(chapter, tmp_path):
    source, twin = find_book() / "notebooks" / f"{chapter}.py", tmp_path / "twin.ipynb"
    one_thread = dict.fromkeys(
        ["LOKY_MAX_CPU_COUNT", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1"
    )
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | one_thread | {"SURVUTIL_DATA": str(tmp_path), "PATH": path}
    for line in (
        ["jupytext", source, "-o", twin],
        ["papermill", twin, twin, "-p", "quick", "True"],
    ):
        done = subprocess.run(line, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-3000:]

    results = json.loads(twin.read_bytes())["cells"][-1]["outputs"][0]["data"][MEDIA_TYPE]
    for key, expected in EXPECTED[chapter].items():
        if expected is None:
            assert 0.6 < results["values"][key] <= 1
        else:
            assert results["values"][key] == pytest.approx(expected, abs=1e-6)
    if results["data"][0]["kind"] != "paper":
        graded = [each for each in results["claims"] if each["verdict"] != "untested"]
        assert all(each["rule"] == "arithmetic" for each in graded)
