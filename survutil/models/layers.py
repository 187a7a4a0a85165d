"""The compiled passes through a network, in single precision.

BLAS and the C library round differently from one processor to the next, and training magnifies
that. These passes use plain arithmetic in a fixed order, and so give the same bits on all of them.

Patients go through in blocks that fit the processor's cache, with a column each. A layer's rows
are its units, then a 1 that carries the next layer's bias, then zeros up to a multiple of `TILE`.
"""

from typing import Any

import numpy as np
from numba import njit
from numpy import float32, uint32

TILE, BLOCK, LANES = 4, 128, 16
ACTIVATIONS = ("relu", "tanh", "selu")
RELU, TANH, SELU = range(3)
ZERO, ONE, TWO = float32(0), float32(1), float32(2)
SELU_SCALE, SELU_FLOOR = float32(1.0507009873554805), float32(1.7580993408473766)


@njit
def _product(weights: np.ndarray, source: np.ndarray, out: np.ndarray) -> None:
    """`out = weights @ source`, with as much of `weights` as the two others have rows for.

    Four rows by four are done together, so that each value read is used four times.
    """
    for i in range(0, len(out), TILE):
        for row in range(i, i + TILE):
            for at in range(BLOCK):
                out[row, at] = ZERO
        for k in range(0, len(source), TILE):
            a, b = _four(weights[i], k), _four(weights[i + 1], k)
            c, d = _four(weights[i + 2], k), _four(weights[i + 3], k)
            for at in range(BLOCK):
                values = source[k, at], source[k + 1, at], source[k + 2, at], source[k + 3, at]
                out[i, at] += _dot(a, values)
                out[i + 1, at] += _dot(b, values)
                out[i + 2, at] += _dot(c, values)
                out[i + 3, at] += _dot(d, values)


@njit
def _four(values: np.ndarray, at: int) -> tuple:
    return values[at], values[at + 1], values[at + 2], values[at + 3]


@njit
def _dot(one: tuple, other: tuple) -> float32:
    return (one[0] * other[0] + one[1] * other[1]) + (one[2] * other[2] + one[3] * other[3])


@njit
def _add_products(delta: np.ndarray, source: np.ndarray, sums: np.ndarray) -> None:
    """Add `delta @ source.T` to `sums`.

    Each sum is kept in `LANES` parts, which vectorises in the same order on any processor.
    """
    for i in range(len(delta)):
        for k in range(len(source)):
            for lane in range(sums.shape[2]):
                total = sums[i, k, lane]
                for part in range(BLOCK // LANES):
                    total += delta[i, part * LANES + lane] * source[k, part * LANES + lane]
                sums[i, k, lane] = total


@njit(error_model="numpy")
def _expm1(z: Any) -> Any:
    """For z up to 0: Padé's approximant at z / 16, and then the doubling formula four times."""
    t = (z if z > float32(-20) else float32(-20)) * float32(1 / 16)
    m = t / (ONE - t * float32(1 / 2) + t * t * float32(1 / 12))
    for _ in range(4):
        m *= m + TWO
    return m


@njit(error_model="numpy")
def _activate(units: np.ndarray, activation: int, dropped: uint32, key: uint32) -> None:
    """A unit is set to 0 if MurmurHash3's mix of `key` and its position is below `dropped`.

    Zeros come from multiplying, since a store that depends on a test is slow on some processors.
    """
    if activation == RELU:
        for i in range(len(units)):
            units[i] *= float32(units[i] > ZERO)
    elif activation == TANH:
        for i in range(len(units)):
            m = _expm1(-TWO * abs(units[i]))
            units[i] = np.copysign(m / (m + TWO), units[i])
    else:
        for i in range(len(units)):
            below = SELU_FLOOR * _expm1(units[i])
            units[i] = below if units[i] < ZERO else SELU_SCALE * units[i]
    for i in range(len(units) if dropped else 0):
        draw = uint32(key + uint32(i) * uint32(0x9E3779B9))
        draw = uint32((draw ^ (draw >> uint32(16))) * uint32(0x85EBCA6B))
        draw = uint32((draw ^ (draw >> uint32(13))) * uint32(0xC2B2AE35))
        units[i] *= float32(draw >= dropped)


@njit
def _through(delta: np.ndarray, units: np.ndarray, activation: int) -> None:
    """Multiply by each unit's slope, which follows from its output. One at 0 passes nothing."""
    for i in range(len(delta)):
        output, slope = units[i], ONE
        if activation == TANH:
            slope = ONE - output * output
        elif activation == SELU:
            slope = output + SELU_FLOOR if output < ZERO else SELU_SCALE
        delta[i] = delta[i] * slope if output != ZERO else ZERO


@njit(cache=True)
def forward(
    inputs: np.ndarray,
    weights: np.ndarray,
    width: int,
    activation: int,
    dropped: uint32,
    keys: np.ndarray,
    hidden: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Fill in `scores` (blocks, BLOCK) and `hidden` (blocks, depth, rows, BLOCK).

    `inputs` has shape (blocks, rows, BLOCK), `weights` (depth + 1, to, from), and `keys`
    (blocks, depth). If `hidden` has room for one block only, that is used again and again.
    """
    depth, output = hidden.shape[1], np.empty((TILE, BLOCK), float32)
    for block in range(len(inputs)):
        source = inputs[block]
        for layer in range(depth):
            units = hidden[block % len(hidden), layer]
            _product(weights[layer], source, units)
            _activate(units[:width].ravel(), activation, dropped, keys[block, layer])
            for at in range(BLOCK):
                units[width, at] = ONE
            source = units
        _product(weights[depth], source, output)
        for at in range(BLOCK):
            scores[block, at] = output[0, at]


@njit(cache=True)
def backward(
    inputs: np.ndarray,
    transposed: np.ndarray,
    width: int,
    activation: int,
    hidden: np.ndarray,
    by_score: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add the gradient by the weights to `sums`, given that by the scores of `forward`."""
    _, depth, rows, _ = hidden.shape
    output, deltas = np.zeros((TILE, BLOCK), float32), np.empty((2, rows, BLOCK), float32)
    for block in range(len(inputs)):
        for at in range(BLOCK):
            output[0, at] = by_score[block, at]
        delta, units = output, 1
        for layer in range(depth, 0, -1):
            source, earlier = hidden[block, layer - 1], deltas[layer % 2]
            _add_products(delta[:units], source[: width + 1], sums[layer])
            _product(transposed[layer], delta, earlier)
            _through(earlier.ravel(), source.ravel(), activation)
            delta, units = earlier, width
        _add_products(delta[:units], inputs[block], sums[0])
