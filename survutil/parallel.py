"""Work spread over the cores, with results that do not depend on how many there are."""

from collections.abc import Callable, Iterable
from importlib import import_module
from threading import Thread
from typing import TypeVar
from zlib import crc32

import numpy as np
from joblib import Parallel, cpu_count, delayed, parallel_config

from survutil.startup import hurry

Item = TypeVar("Item")
Result = TypeVar("Result")
_LIBRARIES = "survutil.evaluation.resampling"


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`[function(item) for item in items]`, on every core. Randomness travels in the items."""
    return Parallel(n_jobs=-1)(delayed(_alone)(function, item) for item in items)


def start_workers() -> None:
    """Have the workers import the libraries now, while this process gets on with other work."""
    Thread(target=parallel_map, args=(_load, [_LIBRARIES] * cpu_count()), daemon=True).start()


def _load(module: str) -> None:
    hurry()
    import_module(module)


def _alone(function: Callable[[Item], Result], item: Item) -> Result:
    """The cores are taken, so work spread from inside a worker just runs in turn."""
    with parallel_config("sequential"):
        return function(item)


def seeds(seed: int, purpose: str, count: int) -> list[int]:
    """Seeds for one purpose, unrelated to any other's. A larger count extends the same list."""
    return np.random.SeedSequence([seed, crc32(purpose.encode())]).generate_state(count).tolist()
