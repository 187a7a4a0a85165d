"""Work spread over the cores, with results that do not depend on how many there are."""

from collections.abc import Callable, Iterable
from typing import TypeVar
from zlib import crc32

import numpy as np
from joblib import Parallel, delayed, parallel_config

Item = TypeVar("Item")
Result = TypeVar("Result")


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`[function(item) for item in items]`, on every core. Randomness travels in the items."""
    return Parallel(n_jobs=-1)(delayed(_alone)(function, item) for item in items)


def _alone(function: Callable[[Item], Result], item: Item) -> Result:
    """The cores are taken, so work spread from inside a worker just runs in turn."""
    with parallel_config("sequential"):
        return function(item)


def seeds(seed: int, purpose: str, count: int) -> list[int]:
    """Seeds for one purpose, unrelated to any other's. A larger count extends the same list."""
    return np.random.SeedSequence([seed, crc32(purpose.encode())]).generate_state(count).tolist()
