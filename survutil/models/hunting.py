"""Variable hunting: the `vh.vimp` selection of randomForestSRC 3.2, and Cox on what it picks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from survutil.errors import InputError
from survutil.models.base import Chooser
from survutil.models.concordance import dense_ranks, harrell_c
from survutil.models.cox import Cox
from survutil.models.encoding import Encoder
from survutil.models.hunting_trees import Trees, drop, grow, mean_error
from survutil.models.splits import at_most, event_split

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


def hunt(X: pd.DataFrame, y: np.ndarray, settings: Hunting, seed: int) -> Hunt:
    """Hunt on the complete cases, or on a random `max_rows` of them."""
    rows = np.flatnonzero(X.notna().all(axis=1))
    rows = rows[at_most(len(rows), settings.max_rows, seed)]
    if y["event"][rows].sum() < settings.folds:
        raise InputError(
            f"Variable hunting needs at least {settings.folds} events among the rows that have "
            "every predictor, in each training set. Leave out the predictors with most gaps."
        )
    rows = rows[np.lexsort((y["event"][rows], -y["time"][rows]))]
    Z = Encoder(ordinal=True).fit_transform(X.iloc[rows])
    x = np.array([dense_ranks(column) for column in Z.T], np.int32)
    rng = np.random.default_rng(seed)
    repeats = [_repeat(x, y[rows], settings, rng) for _ in range(settings.repeats)]
    kept, errors = zip(*repeats, strict=True)
    counts = np.bincount(np.concatenate(kept), minlength=len(x))
    frequency = pd.Series(100 * counts / settings.repeats, X.columns)
    frequency = frequency.sort_values(ascending=False, kind="stable")
    sizes = np.array([len(each) for each in kept])
    selected = list(frequency.index[: int(np.ceil(sizes.mean()))])
    return Hunt(selected, frequency, sizes, np.array(errors), len(rows))


def event_steps(y: np.ndarray) -> np.ndarray:
    """How many distinct event times lie at or before each row's time."""
    return np.searchsorted(np.unique(y["time"][y["event"]]), y["time"], side="right")


def _repeat(
    x: np.ndarray, y: np.ndarray, settings: Hunting, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    train, test = event_split(y["event"], 1 - 1 / settings.folds, int(rng.integers(2**32)))
    step, event, bag = event_steps(y[train]), y["event"][train], round(BAG_SHARE * len(train))

    def forest(part: np.ndarray, tries: int, node_size: int) -> Trees:
        return grow(part, step, event, settings.trees, bag, tries, settings.cuts, node_size, rng)

    kept = np.unique(rng.integers(len(x), size=settings.drawn))
    if len(kept) > 1:
        part = x[np.ix_(kept, train)]
        trees = forest(part, max(round(len(kept) / 3), 1), settings.node_size)
        kept = kept[_most_important(trees, part, step, event)]
    trees = forest(x[np.ix_(kept, train)], int(np.ceil(np.sqrt(len(kept)))), REFIT_NODE_SIZE)
    nothing = np.zeros((settings.trees, len(test)), bool)
    risk = drop(trees, x[np.ix_(kept, test)], nothing, np.zeros(len(kept), bool), settings.trees)
    return kept, 100 * (1 - harrell_c(y[test], risk[0]))


def _most_important(trees: Trees, x: np.ndarray, step: np.ndarray, event: np.ndarray) -> np.ndarray:
    """Keep the top-ranked set for as long as its joint importance rises."""

    def error(variables: Sequence[int] | np.ndarray) -> float:
        flipped = np.zeros(len(x), bool)
        flipped[variables] = True
        return mean_error(drop(trees, x, trees.in_bag, flipped, BLOCK), step, event)

    ranked = np.argsort([-error([variable]) for variable in range(len(x))], kind="stable")
    size, worst = 1, error([])
    while size < len(x) and (joint := error(ranked[: size + 1])) > worst:
        size, worst = size + 1, joint
    return ranked[:size]


class HuntedCox(Chooser):
    """Hunting and then Cox, as one model, so that resampling repeats the selection too."""

    def __init__(self, settings: Hunting, random_state: int | None = 0) -> None:
        self.settings = settings
        self.random_state = random_state

    def select(self, X: pd.DataFrame, y: np.ndarray) -> list[str]:
        return hunt(X, y, self.settings, self._seed()).selected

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
