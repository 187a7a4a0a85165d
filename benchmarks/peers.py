"""The forest and boosting beside the fastest libraries that do their jobs, where installed."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.util import find_spec

import numpy as np

from benchmarks.cohorts import simulated_matrix
from survutil.models.boosting import Boosting
from survutil.models.concordance import harrell_c
from survutil.models.forest import Forest

Predict = Callable[[np.ndarray], np.ndarray]
Fit = Callable[[np.ndarray, np.ndarray], Predict]
TEST_ROWS = 20_000
# Given to both forests. The last two are comprisk's defaults for twenty columns.
FOREST = {"n_estimators": 100, "min_samples_leaf": 15, "max_features": 5, "max_depth": 15}


def report(match: str, sizes: Sequence[int]) -> None:
    print("\n| Fit | Rows | Ours | Peer | Times as fast | C: ours, peer |")
    print("|---|---:|---:|---:|---:|---|")
    for name, competing, ours, package, peer in _contests():
        if match not in name:
            continue
        if not find_spec(package):
            print(f"| {name} | | | {package} is not installed | | |")
            continue
        for rows in sizes:
            (seconds, c), (theirs, their_c) = (_time(fit, rows, competing) for fit in (ours, peer))
            speeds = f"{seconds:.3g} | {theirs:.3g} | {theirs / seconds:.1f}"
            print(f"| {name} | {rows:,} | {speeds} | {c:.4f}, {their_c:.4f} |", flush=True)


def _contests() -> Iterator[tuple[str, bool, Fit, str, Fit]]:
    forest = partial(_ours, Forest(**FOREST))
    yield "Forest, one cause", False, forest, "comprisk", _comprisk
    yield "Forest, two causes", True, forest, "comprisk", _comprisk
    yield "Boosting", False, partial(_ours, Boosting(188)), "xgboost", _xgboost


def _ours(model: Forest | Boosting, Z: np.ndarray, y: np.ndarray) -> Predict:
    return model.fit(Z, y).rank


def _comprisk(Z: np.ndarray, y: np.ndarray) -> Predict:
    from comprisk import CompetingRiskForest

    forest = CompetingRiskForest(**FOREST, n_jobs=1, random_state=0)
    return forest.fit(Z, y["time"], y["event"] + 2 * y["competing"]).predict_risk


def _xgboost(Z: np.ndarray, y: np.ndarray) -> Predict:
    """It takes Newton steps, which are about twice as long as ours, and so gets half our rate."""
    from xgboost import XGBRegressor

    settings = {"n_estimators": 188, "max_depth": 3, "learning_rate": 0.05, "n_jobs": 1}
    model = XGBRegressor(objective="survival:cox", tree_method="hist", **settings)
    return model.fit(Z, np.where(y["event"], y["time"], -y["time"])).predict


def _time(fit: Fit, rows: int, competing: bool) -> tuple[float, float]:
    """CPU seconds to fit, after a small fit that compiles, and Harrell's C on new rows."""
    fit(*simulated_matrix(300, competing, seed=0))
    training = simulated_matrix(rows, competing, seed=rows)
    start = time.process_time()
    predict = fit(*training)
    seconds = time.process_time() - start
    Z, y = simulated_matrix(TEST_ROWS, competing, seed=1)
    return seconds, harrell_c(y, np.concatenate([predict(part) for part in np.split(Z, 10)]))
