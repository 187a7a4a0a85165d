"""A small feed-forward network with one output, its gradient, and two optimisers."""

from collections.abc import Callable
from itertools import pairwise
from math import prod
from typing import NamedTuple

import numpy as np

from survutil.models import layers
from survutil.models.layers import ACTIVATIONS, BLOCK, LANES, TILE

Elementwise = Callable[[np.ndarray], np.ndarray]


class Inputs(NamedTuple):
    """The terms of `n` patients, laid out for `layers`."""

    blocks: np.ndarray
    n: int


def as_inputs(Z: np.ndarray) -> Inputs:
    n, terms = Z.shape
    padded = np.zeros((_round_up(n, BLOCK), _round_up(terms + 1, TILE)), np.float32)
    padded[:n, :terms], padded[:, terms] = Z, 1
    blocks = _zeros(len(padded) // BLOCK, padded.shape[1], BLOCK)
    blocks.mT[:] = padded.reshape(blocks.mT.shape)
    return Inputs(blocks, n)


class Network:
    """`depth` hidden layers of `width` units.

    The vector `parameters` has each unit's weights and then its bias, unit after unit.
    """

    def __init__(
        self, terms: int, depth: int, width: int, activation: str, rng: np.random.Generator
    ) -> None:
        self.depth, self.width, self.activation = depth, width, ACTIVATIONS.index(activation)
        self._rows = _round_up(width + 1, TILE)
        self._shape = depth + 1, self._rows, _round_up(max(terms, width) + 1, TILE)
        grid = np.arange(prod(self._shape)).reshape(self._shape)
        sizes = pairwise([terms, *[width] * depth, 1])
        places = [grid[at, :after, : before + 1] for at, (before, after) in enumerate(sizes)]
        self._places = np.concatenate(places, axis=None)
        self._from_hidden = np.isin(self._places, grid[1:, :, :width])
        draws = [rng.uniform(-1, 1, each.size) / np.sqrt(each.shape[1]) for each in places]
        self.parameters: np.ndarray = np.concatenate(draws)

    def predict(self, inputs: Inputs) -> np.ndarray:
        """The output, shape (n,). Equal patients get equal scores."""
        keys = np.zeros((len(inputs.blocks), self.depth), np.uint32)
        return self._forward(inputs, self._weights(1.0), 0.0, keys, self._room(1))

    def descent(
        self,
        inputs: Inputs,
        loss: Callable[[np.ndarray], tuple[float, np.ndarray]],
        dropout: float,
    ) -> Callable[[np.random.Generator], tuple[float, np.ndarray]]:
        """A function that drops units at random, and gives the loss and its gradient by the
        `parameters` of the moment. `loss` takes the outputs, and gives its gradient by them."""
        blocks = inputs.blocks
        hidden, by_score = self._room(len(blocks)), np.zeros((len(blocks), BLOCK), np.float32)
        # Surviving units are scaled up through the next layer's weights, which is cheaper.
        gains = np.where(self._from_hidden, 1 / (1 - dropout), 1.0)

        def evaluate(rng: np.random.Generator) -> tuple[float, np.ndarray]:
            keys = rng.integers(2**32, size=hidden.shape[:2], dtype=np.uint32)
            weights, sums = self._weights(gains), _zeros(*self._shape, LANES)
            scores = self._forward(inputs, weights, dropout, keys, hidden)
            value, by_score.ravel()[: inputs.n] = loss(scores)
            transposed = weights.mT.copy()
            layers.backward(blocks, transposed, self.width, self.activation, hidden, by_score, sums)
            return value, sums.reshape(-1, LANES)[self._places].sum(axis=1, dtype=float) * gains

        return evaluate

    def _weights(self, gains: np.ndarray | float) -> np.ndarray:
        weights = np.zeros(self._shape, np.float32)
        weights.ravel()[self._places] = self.parameters * gains
        return weights

    def _room(self, blocks: int) -> np.ndarray:
        return _zeros(blocks, self.depth, self._rows, BLOCK)

    def _forward(
        self,
        inputs: Inputs,
        weights: np.ndarray,
        dropout: float,
        keys: np.ndarray,
        hidden: np.ndarray,
    ) -> np.ndarray:
        scores, dropped = np.empty((len(inputs.blocks), BLOCK)), np.uint32(dropout * 2**32)
        layers.forward(
            inputs.blocks, weights, self.width, self.activation, dropped, keys, hidden, scores
        )
        return scores.ravel()[: inputs.n]


def _zeros(*shape: int) -> np.ndarray:
    """Starting on a line of the cache, so that no vector of them straddles two."""
    spare = np.zeros(prod(shape) + 16, np.float32)
    return spare[-spare.ctypes.data % 64 // 4 :][: prod(shape)].reshape(shape)


def _round_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple


def sgd(rate: float, momentum: float) -> Elementwise:
    """A function from each gradient in turn to the step to subtract."""
    velocity: np.ndarray | float = 0.0

    def step(gradient: np.ndarray) -> np.ndarray:
        nonlocal velocity
        velocity = momentum * velocity + gradient
        return rate * velocity

    return step


def adam(rate: float, momentum: float) -> Elementwise:
    """As `sgd`, by Adam. `momentum` is its first decay rate."""
    mean: np.ndarray | float = 0.0
    square: np.ndarray | float = 0.0
    count = 0

    def step(gradient: np.ndarray) -> np.ndarray:
        nonlocal mean, square, count
        count += 1
        mean = momentum * mean + (1 - momentum) * gradient
        square = 0.999 * square + 0.001 * gradient**2
        return rate * mean / (1 - momentum**count) / (np.sqrt(square / (1 - 0.999**count)) + 1e-8)

    return step
