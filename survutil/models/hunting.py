"""Variable hunting: the `vh.vimp` selection of randomForestSRC 3.2, and Cox on what it picks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numba import njit

from survutil.errors import InputError
from survutil.models.base import Chooser
from survutil.models.concordance import dense_ranks, harrell_c
from survutil.models.cox import Cox
from survutil.models.encoding import Encoder
from survutil.models.splits import at_most, event_split
from survutil.models.trees.binning import Binned, bin_rows, event_steps
from survutil.models.trees.growing import Trees, log_rank_trees
from survutil.models.trees.splitting import Rules
from survutil.models.trees.walking import add_values, out_of_bag

BAG_SHARE = 0.632
BLOCK = 10
REFIT_NODE_SIZE = 15


@dataclass(frozen=True)
class Hunting:
    """The settings; randomForestSRC calls them nrep, K, ntree, mvars, nsplit and nodesize."""

    repeats: int = 50
    folds: int = 5
    trees: int = 500
    drawn: int = 2
    cuts: int = 10
    node_size: int = 2
    max_rows: int = 300


class Hunt(NamedTuple):
    """`frequency` is the percentage of repeats that kept each variable, highest first.

    `sizes` and `errors` (100 * (1 - C) on held-out rows) have one entry a repeat.
    """

    selected: list[str]
    frequency: pd.Series
    sizes: np.ndarray
    errors: np.ndarray
    rows: int


def hunt(
    X: pd.DataFrame,
    y: np.ndarray,
    settings: Hunting,
    seed: int,
    groups: np.ndarray | None = None,
    scored: bool = True,
) -> Hunt:
    """Hunt on the complete cases, or on a random `max_rows` of them.

    Rows with equal `groups` are one patient's, and are held out or left out of a tree together.
    Unless `scored`, the errors are NaN: the forests that measure them play no part in selection.
    """
    rows = np.flatnonzero(X.notna().all(axis=1))
    rows = rows[at_most(len(rows), settings.max_rows, seed)]
    if y["event"][rows].sum() < settings.folds:
        raise InputError(
            f"Variable hunting needs at least {settings.folds} events among the rows that have "
            "every predictor, in each training set. Leave out the predictors with most gaps."
        )
    rows = rows[np.lexsort((y["event"][rows], -y["time"][rows]))]
    Z = Encoder(ordinal=True).fit_transform(X.iloc[rows])
    patient = np.arange(len(rows)) if groups is None else groups[rows]
    rng = np.random.default_rng(seed)
    repeats = [_repeat(Z, y[rows], patient, settings, rng, scored) for _ in range(settings.repeats)]
    kept, errors = zip(*repeats, strict=True)
    counts = np.bincount(np.concatenate(kept), minlength=Z.shape[1])
    frequency = pd.Series(100 * counts / settings.repeats, X.columns)
    frequency = frequency.sort_values(ascending=False, kind="stable")
    sizes = np.array([len(each) for each in kept])
    selected = list(frequency.index[: int(np.ceil(sizes.mean()))])
    return Hunt(selected, frequency, sizes, np.array(errors), len(rows))


def _repeat(
    Z: np.ndarray,
    y: np.ndarray,
    patient: np.ndarray,
    settings: Hunting,
    rng: np.random.Generator,
    scored: bool,
) -> tuple[np.ndarray, float]:
    seed = int(rng.integers(2**32))
    train, test = event_split(y["event"], 1 - 1 / settings.folds, seed, patient)
    step, event = event_steps(y[train]), y["event"][train]

    def forest(part: np.ndarray, tries: int, node_size: int) -> tuple[Binned, Trees, np.ndarray]:
        data = bin_rows(part, step, event)
        bags = subsample_bags(dense_ranks(patient[train][data.order]), settings.trees, rng)
        rules = Rules(tries, min_samples_split=2 * node_size, random_cuts=settings.cuts)
        return data, log_rank_trees(data, bags, rules, rng)[0], bags

    kept = np.unique(rng.integers(Z.shape[1], size=settings.drawn))
    if len(kept) > 1:
        part = Z[np.ix_(train, kept)]
        data, trees, bags = forest(part, max(round(len(kept) / 3), 1), settings.node_size)
        kept = kept[_most_important(trees, bags, part[data.order], data)]
    if not scored:
        return kept, np.nan
    _, trees, _ = forest(Z[np.ix_(train, kept)], int(np.ceil(np.sqrt(len(kept)))), REFIT_NODE_SIZE)
    return kept, 100 * (1 - harrell_c(y[test], add_values(trees, Z[np.ix_(test, kept)])))


def subsample_bags(patient: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """The rows of the patients that each of `count` trees draws, without replacement."""
    patients = patient.max() + 1
    draws, last = rng.random((count, patients)), round(BAG_SHARE * patients) - 1
    return (draws <= np.partition(draws, last)[:, [last]]).take(patient, axis=1)


def _most_important(trees: Trees, bags: np.ndarray, Z: np.ndarray, data: Binned) -> np.ndarray:
    """Keep the top-ranked set for as long as its joint importance rises.

    A set's importance is the out-of-bag error when rows take the wrong branch at its variables.
    """
    columns, blocks = Z.shape[1], np.arange(0, len(bags), BLOCK)
    votes = np.add.reduceat(~bags, blocks, dtype=float)
    votes[votes == 0] = np.nan

    def error(variables: Sequence[int] | np.ndarray) -> float:
        flipped = np.zeros(columns, bool)
        flipped[variables] = True
        mortality = out_of_bag(trees, Z, bags, BLOCK, flipped) / votes
        return mean_error(mortality, data.step, data.event)

    ranked = np.argsort([-error([variable]) for variable in range(columns)], kind="stable")
    size, worst = 1, error([])
    while size < columns and (joint := error(ranked[: size + 1])) > worst:
        size, worst = size + 1, joint
    return ranked[:size]


@njit(cache=True, error_model="numpy")
def mean_error(mortality: np.ndarray, step: np.ndarray, event: np.ndarray) -> float:
    """1 - Harrell's C for each block of trees, averaged. Rows are sorted as in `Binned`.

    `mortality` (blocks, n) is NaN for a row that every tree of the block drew. Visiting every
    pair beats sorting here, where the rows are few and the blocks many.
    """
    errors = np.empty(len(mortality))
    for block in range(len(mortality)):
        score, wrong, pairs, later = mortality[block], 0, 0, 0
        for case in range(len(score)):
            if not (case and event[case - 1] and step[case - 1] == step[case]):
                later = case
            if event[case] and not np.isnan(score[case]):
                for other in range(later):
                    wrong += (score[other] > score[case]) + (score[other] >= score[case])
                    pairs += not np.isnan(score[other])
        errors[block] = wrong / (2 * pairs)
    return float(np.nanmean(errors))


class HuntedCox(Chooser):
    """Hunting and then Cox, as one model, so that resampling repeats the selection too."""

    def __init__(self, settings: Hunting, random_state: int | None = 0) -> None:
        self.settings = settings
        self.random_state = random_state

    def select(self, X: pd.DataFrame, y: np.ndarray) -> list[str]:
        return hunt(X, y, self.settings, self._seed(), self.groups_, scored=False).selected

    def _fit(self, X: pd.DataFrame, y: np.ndarray) -> None:
        self.selected_ = self.select(X, y)
        self.model_ = Cox(
            encoder=Encoder(columns=self.selected_), imputations=5, random_state=self._seed()
        )
        self.model_.fit(X, y, self.groups_)


class BlindCox(HuntedCox):
    """The yardstick for hunting: Cox on as many variables, picked without looking at the data."""

    def select(self, X: pd.DataFrame, y: np.ndarray) -> list[str]:
        return list(X.columns[at_most(X.shape[1], self.settings.drawn, self._seed())])
