"""Each heavy step, beside the stock Python call and R, in CPU seconds on one thread."""

import math
import shutil
import subprocess
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from lifelines.utils import concordance_index
from sksurv import ensemble
from sksurv.metrics import concordance_index_ipcw

from benchmarks import stock
from benchmarks.cohorts import PREDICTORS, simulated_table
from survutil.data.cohort import Cohort
from survutil.data.load import load_cohort, read_cohort
from survutil.data.outcome import single_cause
from survutil.datasets.embedded import NCCTG
from survutil.datasets.prostate_truth import draw_men
from survutil.datasets.tcga import tcga_datasets
from survutil.evaluation.metrics import uno_c
from survutil.models.base import SurvivalModel
from survutil.models.boosting import Boosting, ComponentwiseBoosting
from survutil.models.concordance import harrell_c
from survutil.models.cox import Cox
from survutil.models.deepsurv import DeepSurv
from survutil.models.encoding import Encoder
from survutil.models.forest import Forest
from survutil.models.hunting import Hunting, hunt
from survutil.models.splits import random_split

TREES = {"min_samples_leaf": 9, "min_samples_split": 11, "max_features": 2}


class Data(NamedTuple):
    Z: np.ndarray
    y: np.ndarray
    test_Z: np.ndarray
    test_y: np.ndarray


class Timing(NamedTuple):
    seconds: float = math.nan
    c: float = math.nan


@dataclass(frozen=True)
class Step:
    """`ours` and `stock` may return a model. `stock` does one `scale`th of the work.

    `r` names the step in rivals.R.
    """

    name: str
    data: Data
    ours: Callable[[np.ndarray, np.ndarray], Any]
    stock: Callable[[np.ndarray, np.ndarray], Any] | None
    scale: float = 1
    r: str = ""


def report(match: str) -> None:
    warnings.simplefilter("ignore")
    print("\n| Step | Ours | Stock Python | Times as fast | R | Times as fast | Test C: ours, R |")
    print("|---|---:|---:|---:|---:|---:|---:|")
    for step in (each for each in _steps() if match in each.name):
        _time(step.ours, step.data._replace(Z=step.data.Z[::2][:300], y=step.data.y[::2][:300]))
        ours, in_r = _time(step.ours, step.data), _time_r(step)
        usual = _time(step.stock, step.data).seconds * step.scale if step.stock else math.nan
        scaled = "" if step.scale == 1 else " †"
        scores = ", ".join(f"{c:.3f}" for c in (ours.c, in_r.c) if not math.isnan(c))
        cells = [_text(ours.seconds), _text(usual) + scaled, _text(usual / ours.seconds)]
        cells += [_text(in_r.seconds), _text(in_r.seconds / ours.seconds), scores]
        print(f"| {step.name} | {' | '.join(cells)} |", flush=True)
    print("\n† Part of the work was timed, and multiplied up.")


def _steps() -> Iterator[Step]:
    lung = load_cohort("auto", [NCCTG])
    tcga = _divided(load_cohort("auto", tcga_datasets(leave_out=["SKCM"])), 0.8)
    pair = _divided(lung.select(["sex", "ph.ecog"]).complete_cases(), 0.6)
    yield from _tree_steps(tcga)
    yield Step(
        "Variable hunting, 50 repeats, lung",
        _divided(lung.complete_cases(), 0.62),
        lambda Z, y: hunt(pd.DataFrame(Z).add_prefix("x"), y, Hunting(), 0),
        lambda Z, y: stock.hunting(Z, y, 5),
        scale=10,
    )
    yield Step(
        "1,000 Cox bootstraps, lung",
        pair,
        lambda Z, y: Cox().fit(Z, y).bootstrap(1000, 0),
        lambda Z, y: stock.bootstrap(Z, y, 100),
        scale=10,
        r="bootstrap",
    )
    men, pycox = draw_men(12_500, 0, 1), stock.pycox_trainer()
    men = _divided(Cohort(men.X, men.y, lung.source), 0.8)
    if pycox:
        pycox(men.Z, men.y, 2)
    yield Step(
        "DeepSurv, 200 epochs, 10,000 simulated men" + ("" if pycox else " (no pycox)"),
        men,
        DeepSurv(depth=3, width=30, dropout=0.2, patience=None).fit,
        pycox and (lambda Z, y: pycox(Z, y, 200)),
    )

    large, largest = _simulated(50_000), _simulated(250_000)
    yield Step("Cox, 200,000 simulated rows", largest, Cox().fit, stock.cox, r="cox")
    yield Step(
        "Harrell's C, 200,000 simulated rows",
        largest,
        lambda Z, y: harrell_c(y, Z[:, 0]),
        lambda Z, y: concordance_index(y["time"], -Z[:, 0], y["event"]),
        r="harrell",
    )
    yield Step(
        "Uno's C, 40,000 simulated rows",
        large,
        lambda Z, y: uno_c(y, Z[:, 0], 5),
        lambda Z, y: concordance_index_ipcw(single_cause(y), single_cause(y), Z[:, 0], 5),
        r="uno",
    )


def _tree_steps(tcga: Data) -> Iterator[Step]:
    def usual(model: Any) -> Callable[[np.ndarray, np.ndarray], None]:
        def fit(Z: np.ndarray, y: np.ndarray) -> None:
            model.fit(Z, single_cause(y))

        return fit

    boosted = usual(ensemble.GradientBoostingSurvivalAnalysis(n_estimators=19, **TREES))
    ours = Boosting(188, **TREES).fit
    yield Step("Boosting, 188 trees, TCGA", tcga, ours, boosted, scale=188 / 19, r="boosting")
    stepped = usual(ensemble.ComponentwiseGradientBoostingSurvivalAnalysis(n_estimators=20))
    ours = ComponentwiseBoosting(493).fit
    yield Step("Componentwise boosting, 493 rounds, TCGA", tcga, ours, stepped, scale=493 / 20)
    grown = usual(ensemble.RandomSurvivalForest(100, min_samples_leaf=15, low_memory=True))
    yield Step("Forest, 100 trees, TCGA", tcga, Forest(100).fit, grown, r="forest")


def _simulated(n: int) -> Data:
    cohort = read_cohort(simulated_table(n), time="years", event="died", predictors=PREDICTORS)
    return _divided(cohort, 0.8)


def _divided(cohort: Cohort, fraction: float) -> Data:
    Z = Encoder(ordinal=True, standardise=True).fit_transform(cohort.X)
    order = np.random.default_rng(0).permutation(cohort.n)
    train, test = (order[rows] for rows in random_split(cohort.n, fraction, 0))
    return Data(Z[train], cohort.y[train], Z[test], cohort.y[test])


def _time(work: Callable[[np.ndarray, np.ndarray], Any], data: Data) -> Timing:
    start = time.process_time()
    made = work(data.Z, data.y)
    seconds, is_ours = time.process_time() - start, isinstance(made, SurvivalModel)
    return Timing(seconds, made.score(data.test_Z, data.test_y) if is_ours else math.nan)


def _time_r(step: Step) -> Timing:
    """NaN where R, or the package that the step needs, is not installed."""
    if not step.r or not shutil.which("Rscript"):
        return Timing()
    with TemporaryDirectory() as folder:
        files = [Path(folder) / name for name in ("train.csv", "test.csv")]
        stock.as_frame(*step.data[:2]).to_csv(files[0], index=False)
        stock.as_frame(*step.data[2:]).to_csv(files[1], index=False)
        script = ["Rscript", Path(__file__).with_name("rivals.R"), step.r, *files]
        done = subprocess.run(script, capture_output=True, text=True)
    return Timing() if done.returncode else Timing(*map(float, done.stdout.split()))


def _text(number: float) -> str:
    return "–" if math.isnan(number) else f"{number:,.0f}" if number >= 100 else f"{number:.3g}"
