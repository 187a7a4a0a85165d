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
from survutil.data.cohort import Cohort, Source
from survutil.data.load import build_cohort, load_cohort
from survutil.data.outcome import single_cause
from survutil.datasets.embedded import NCCTG
from survutil.datasets.prostate_truth import draw_men
from survutil.datasets.tcga import tcga_datasets
from survutil.evaluation.metrics import uno_c
from survutil.models.boosting import ComponentwiseBoosting, TreeBoosting
from survutil.models.concordance import harrell_c
from survutil.models.cox import Cox
from survutil.models.deepsurv import DeepSurv
from survutil.models.encoding import Encoder
from survutil.models.ensemble import Ensemble
from survutil.models.forest import ForestModel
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

    `in_book` is about how many of this step the book makes, with one TCGA search a model.
    `r` names the step in rivals.R.
    """

    name: str
    data: Data
    ours: Callable[[np.ndarray, np.ndarray], Any]
    stock: Callable[[np.ndarray, np.ndarray], Any] | None
    scale: float = 1
    r: str = ""
    in_book: int = 0


def report(match: str) -> None:
    warnings.simplefilter("ignore")
    print("| Step | Ours | Stock Python | Times as fast | R | Times as fast | Test C: ours, R |")
    print("|---|---:|---:|---:|---:|---:|---:|")
    book, against_r = [], []
    for step in (each for each in _steps() if match in each.name):
        _time(step.ours, step.data._replace(Z=step.data.Z[::2][:300], y=step.data.y[::2][:300]))
        ours, in_r = _time(step.ours, step.data), _time_r(step)
        usual = _time(step.stock, step.data).seconds * step.scale if step.stock else math.nan
        if step.r == "estimate":
            in_r = Timing(usual / 5)
        scaled, guessed = " †" * (step.scale != 1), " ‡" * (step.r == "estimate")
        scores = ", ".join(f"{c:.3f}" for c in (ours.c, in_r.c) if not math.isnan(c))
        cells = [_text(ours.seconds), _text(usual) + scaled, _text(usual / ours.seconds)]
        cells += [_text(in_r.seconds) + guessed, _text(in_r.seconds / ours.seconds), scores]
        print(f"| {step.name} | {' | '.join(cells)} |", flush=True)
        if step.in_book and step.stock:
            book.append((step.in_book * ours.seconds, step.in_book * usual))
        if step.in_book and step.r and not math.isnan(in_r.seconds):
            against_r.append((ours.seconds, in_r.seconds))
    print("\n† Part of the work, multiplied up. ‡ Estimated as a fifth of the stock Python time.\n")
    totals = {"The book's fits, against stock Python": book, "Those steps that R has": against_r}
    for words, pairs in totals.items():
        if pairs:
            ours_total, theirs = np.sum(pairs, axis=0)
            ratio = _text(theirs / ours_total)
            print(f"- {words}: {_text(ours_total)} s and {_text(theirs)} s, {ratio} times as fast.")


def _steps() -> Iterator[Step]:
    lung = load_cohort("auto", [NCCTG])
    tcga = _divided(load_cohort("auto", tcga_datasets(leave_out=["SKCM"])), 0.8)
    pair = _divided(lung.select(["sex", "ph.ecog"]).complete_cases(), 0.6)
    yield from _tree_steps("TCGA", tcga, (70, 50, 40), stock_share=1)
    yield Step(
        "Variable hunting, 50 repeats, lung",
        _divided(lung.complete_cases(), 0.62),
        lambda Z, y: hunt(pd.DataFrame(Z).add_prefix("x"), y, Hunting(), 0),
        lambda Z, y: stock.hunting(Z, y, 5),
        scale=10,
        r="estimate",
        in_book=92,
    )
    yield Step(
        "1,000 Cox bootstraps, lung",
        pair,
        lambda Z, y: Cox().fit(Z, y).bootstrap(1000, 0),
        lambda Z, y: stock.bootstrap(Z, y, 100),
        scale=10,
        r="bootstrap",
        in_book=202,
    )
    men, pycox = draw_men(12_500, 0, 1), stock.pycox_trainer()
    men = _divided(Cohort(men.X, men.y, lung.source), 0.8)
    if pycox:
        pycox(men.Z, men.y, 2)
    yield Step(
        "DeepSurv, 200 epochs, 10,000 simulated men" + " (no pycox)" * (not pycox),
        men,
        DeepSurv(3, 30, dropout=0.2, patience=None).fit,
        pycox and (lambda Z, y: pycox(Z, y, 200)),
        in_book=80,
    )

    def members(Z: np.ndarray, y: np.ndarray) -> None:
        Ensemble(["x0", "x1", "x2", "x3", "x4"]).fit(pd.DataFrame(Z).add_prefix("x"), y)

    small, large, largest = (_simulated(n) for n in (1500, 50_000, 250_000))
    yield Step("Ten classifiers, the stock calls in both", small, members, members, in_book=71)
    yield from _tree_steps("40,000 simulated rows", large, (0, 0, 0), stock_share=50)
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


def _tree_steps(where: str, data: Data, counts: tuple[int, ...], stock_share: int) -> list[Step]:
    """The stock calls do a `stock_share`th of the trees, and a tenth as many rounds again."""
    trees, forest, rounds = -(-188 // stock_share), 100 // stock_share, -(-49 // stock_share)
    boosted = ensemble.GradientBoostingSurvivalAnalysis(n_estimators=trees, **TREES)
    grown = ensemble.RandomSurvivalForest(forest, min_samples_leaf=15, low_memory=True)
    stepped = ensemble.ComponentwiseGradientBoostingSurvivalAnalysis(n_estimators=rounds)

    def usual(model: Any) -> Callable[[np.ndarray, np.ndarray], None]:
        return lambda Z, y: model.fit(Z, single_cause(y)) and None

    def binned(Z: np.ndarray, y: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        model = ForestModel(100).fit(pd.DataFrame(Z).add_prefix("x"), y)
        return lambda test: model.predict(pd.DataFrame(test).add_prefix("x"))

    rows = [
        ("Boosting, 188 trees", TreeBoosting(188, **TREES).fit, boosted, 188 / trees, "boosting"),
        (
            "Componentwise boosting, 493 rounds",
            ComponentwiseBoosting(493).fit,
            stepped,
            493 / rounds,
            "",
        ),
        ("Forest, 100 trees", binned, grown, 100 / forest, "forest"),
    ]
    return [
        Step(f"{name}, {where}", data, ours, usual(model), scale, r, count)
        for (name, ours, model, scale, r), count in zip(rows, counts, strict=True)
    ]


def _simulated(n: int) -> Data:
    columns = {"time": "years", "event": "died", "predictors": PREDICTORS}
    source = Source("Simulated", "simulated", "", n)
    return _divided(build_cohort(simulated_table(n), source, **columns), 0.8)


def _divided(cohort: Cohort, fraction: float) -> Data:
    Z = Encoder(ordinal=True, standardise=True).fit_transform(cohort.X)
    order = np.random.default_rng(0).permutation(cohort.n)
    train, test = (order[rows] for rows in random_split(cohort.n, fraction, 0))
    return Data(Z[train], cohort.y[train], Z[test], cohort.y[test])


def _time(work: Callable[[np.ndarray, np.ndarray], Any], data: Data) -> Timing:
    start = time.process_time()
    made = work(data.Z, data.y)
    seconds, predict = time.process_time() - start, getattr(made, "predict", made)
    is_model = callable(predict) and not isinstance(made, stock.CoxPHFitter)
    return Timing(seconds, harrell_c(data.test_y, predict(data.test_Z)) if is_model else math.nan)


def _time_r(step: Step) -> Timing:
    """NaN where R, or the package that the step needs, is not installed."""
    if step.r in ("", "estimate") or not shutil.which("Rscript"):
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
