"""Our models beside the fastest libraries that do their jobs, where those are installed."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.util import find_spec

import numpy as np
from sklearn.preprocessing import StandardScaler
from sksurv.linear_model import CoxnetSurvivalAnalysis

from benchmarks.cohorts import simulated_matrix
from survutil.data.outcome import single_cause
from survutil.models.base import SurvivalModel, reseeded
from survutil.models.boosting import Boosting
from survutil.models.concordance import harrell_c
from survutil.models.forest import Forest
from survutil.models.likelihood import RiskSets
from survutil.models.linear import Lasso
from survutil.models.splits import k_folds

Predict = Callable[[np.ndarray], np.ndarray]
Fit = Callable[[np.ndarray, np.ndarray, int], Predict]
TEST_ROWS = 20_000
# On a small cohort one seed moves a forest's C by 0.002, so cohorts are drawn up to this many rows.
ROWS_IN_ALL, MOST_COHORTS = 30_000, 10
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
    # Ten random cuts are comprisk's default, and every cut is ours. Both forests get each in turn.
    for cuts, tried in {10: "ten cuts", 0: "every cut"}.items():
        ours, peer = partial(_ours, Forest(**FOREST, random_cuts=cuts)), partial(_comprisk, cuts)
        yield f"Forest, one cause, {tried}", False, ours, "comprisk", peer
        yield f"Forest, two causes, {tried}", True, ours, "comprisk", peer
    yield "Boosting", False, partial(_ours, Boosting(188)), "xgboost", _xgboost
    yield "LASSO", False, partial(_ours, Lasso()), "sksurv", _coxnet


def _ours(model: SurvivalModel, Z: np.ndarray, y: np.ndarray, seed: int) -> Predict:
    return reseeded(model, seed).fit(Z, y).rank


def _comprisk(cuts: int, Z: np.ndarray, y: np.ndarray, seed: int) -> Predict:
    from comprisk import CompetingRiskForest

    forest = CompetingRiskForest(**FOREST, nsplit=cuts, n_jobs=1, random_state=seed)
    return forest.fit(Z, y["time"], y["event"] + 2 * y["competing"]).predict_risk


def _xgboost(Z: np.ndarray, y: np.ndarray, seed: int) -> Predict:
    """It takes Newton steps, which are about twice as long as ours, and so gets half our rate."""
    from xgboost import XGBRegressor

    settings = {"n_estimators": 188, "max_depth": 3, "learning_rate": 0.05, "n_jobs": 1}
    model = XGBRegressor(
        objective="survival:cox", tree_method="hist", random_state=seed, **settings
    )
    return model.fit(Z, np.where(y["event"], y["time"], -y["time"])).predict


def _coxnet(Z: np.ndarray, y: np.ndarray, seed: int) -> Predict:
    """Our 25 penalties and five folds. It has no likelihood to choose by, and borrows ours."""
    scaler = StandardScaler()
    Z, plain = scaler.fit_transform(Z), single_cause(y)
    net = CoxnetSurvivalAnalysis(n_alphas=25, alpha_min_ratio=0.005, l1_ratio=1.0).fit(Z, plain)
    whole, held_out = RiskSets(y), np.zeros(len(net.alphas_))
    for train, _ in k_folds(len(y), 5, seed):
        fold = CoxnetSurvivalAnalysis(alphas=net.alphas_, l1_ratio=1.0).fit(Z[train], plain[train])
        own = RiskSets(y[train])
        for at, score in enumerate(fold.coef_.T @ Z.T):
            held_out[at] += whole.evaluate(score).value - own.evaluate(score[train]).value
    return lambda new: scaler.transform(new) @ net.coef_[:, held_out.argmax()]


def _time(fit: Fit, rows: int, competing: bool) -> np.ndarray:
    """Mean CPU seconds to fit, after a small fit that compiles, and mean C on new rows."""
    fit(*simulated_matrix(300, competing, seed=0), 0)
    (Z, y), found = simulated_matrix(TEST_ROWS, competing, seed=1), []
    for seed in range(np.clip(ROWS_IN_ALL // rows, 1, MOST_COHORTS)):
        training = simulated_matrix(rows, competing, seed=rows + seed)
        start = time.process_time()
        predict = fit(*training, seed)
        seconds = time.process_time() - start
        risk = np.concatenate([predict(part) for part in np.split(Z, 10)])
        found.append((seconds, harrell_c(y, risk)))
    return np.mean(found, axis=0)
