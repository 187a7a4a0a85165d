"""The compiled passes through a network, in single precision.

BLAS and the C library round differently from one processor to the next, and training magnifies
that. These passes use plain arithmetic in a fixed order, and so give the same bits on all of them.

Patients go through in blocks that fit the processor's cache, with a row each. A layer's columns
are its units, then a 1 that carries the next layer's bias, then zeros up to a multiple of `TILE`.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy import float32, uint32

TILE, BLOCK = 8, 128
INDEX = cgutils.intp_t
ACTIVATIONS = ("relu", "tanh", "selu")
RELU, TANH, SELU = range(3)
ZERO, ONE, TWO = float32(0), float32(1), float32(2)
SELU_SCALE, SELU_FLOOR = float32(1.0507009873554805), float32(1.7580993408473766)


@intrinsic
def _product(_: Any, left: Any, right: Any, out: Any, inner: Any, columns: Any) -> Any:
    """`out[:len(left), :columns] = left[:, :inner] @ right[:inner, :columns]`, for whole tiles.

    A tile's sums stay in the vector registers, which numba's own loops do not manage.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        arrays = [
            (kind, context.make_array(kind)(context, builder, value))
            for kind, value in zip(signature.args[:3], values, strict=False)
        ]

        def place(which: int, row: Any, column: Any) -> Any:
            return cgutils.get_item_pointer(context, builder, *arrays[which], [row, column])

        height, (inner, columns) = builder.extract_value(arrays[0][1].shape, 0), values[3:]
        even = builder.and_(columns, INDEX(-2 * TILE))
        _tiles(builder, place, height, inner, INDEX(0), even, shape=(TILE // 2, 2 * TILE))
        _tiles(builder, place, height, inner, even, columns, shape=(TILE, TILE))

    return types.void(left, right, out, types.intp, types.intp), generate


def _tiles(
    builder: Any, place: Any, height: Any, inner: Any, start: Any, stop: Any, shape: tuple[int, int]
) -> None:
    """Write the loops for the product's columns from `start` to `stop`, in tiles of this shape."""
    down, across = shape
    vector = ir.VectorType(ir.FloatType(), across)
    zero, first = vector(None), ir.VectorType(ir.IntType(32), across)(None)
    sums = [cgutils.alloca_once(builder, vector) for _ in range(down)]
    with (
        cgutils.for_range_slice(builder, start, stop, INDEX(across)) as (column, _),
        cgutils.for_range_slice(builder, INDEX(0), height, INDEX(down)) as (top, _),
    ):
        rows = [builder.add(top, INDEX(offset)) for offset in range(down)]
        for total in sums:
            builder.store(zero, total)
        with cgutils.for_range(builder, inner) as loop:
            pointer = builder.bitcast(place(1, loop.index, column), vector.as_pointer())
            right = builder.load(pointer, align=4)
            for row, total in zip(rows, sums, strict=True):
                value = builder.load(place(0, row, loop.index))
                left = builder.insert_element(zero, value, INDEX(0))
                term = builder.fmul(builder.shuffle_vector(left, zero, first), right)
                builder.store(builder.fadd(builder.load(total), term), total)
        for row, total in zip(rows, sums, strict=True):
            pointer = builder.bitcast(place(2, row, column), vector.as_pointer())
            builder.store(builder.load(total), pointer, align=4)


@njit(error_model="numpy")
def _expm1(z: float32) -> float32:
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
    """Fill in `scores` (blocks, BLOCK) and `hidden` (blocks, depth, BLOCK, columns).

    `inputs` has shape (blocks, BLOCK, columns), `weights` (depth + 1, from, to), and `keys`
    (blocks, depth). If `hidden` has room for one block only, that is used again and again.
    """
    _, depth, _, columns = hidden.shape
    output = np.empty((BLOCK, TILE), float32)
    for block in range(len(inputs)):
        source, inner = inputs[block], inputs.shape[2]
        for layer in range(depth):
            units = hidden[block % len(hidden), layer]
            _product(source, weights[layer], units, inner, columns)
            _activate(units.ravel(), activation, dropped, keys[block, layer])
            for row in range(BLOCK):
                units[row, width] = ONE
            source, inner = units, width + 1
        _product(source, weights[depth], output, inner, TILE)
        for row in range(BLOCK):
            scores[block, row] = output[row, 0]


@njit(cache=True)
def backward(
    inputs: np.ndarray,
    transposed: np.ndarray,
    width: int,
    activation: int,
    hidden: np.ndarray,
    by_score: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """Add the gradient by the weights to `gradient`, given that by the scores of `forward`."""
    _, depth, _, columns = hidden.shape
    delta, earlier = np.empty((BLOCK, columns), float32), np.empty((BLOCK, columns), float32)
    part = np.empty((gradient.shape[1], columns), float32)
    for block in range(len(inputs)):
        for row in range(BLOCK):
            for column in range(TILE):
                delta[row, column] = by_score[block, row]
        inner, reach = 1, TILE
        for layer in range(depth, -1, -1):
            source = hidden[block, layer - 1] if layer else inputs[block]
            _product(source.T, delta, part, BLOCK, reach)
            for row in range(source.shape[1]):
                for column in range(reach):
                    gradient[layer, row, column] += part[row, column]
            if layer:
                _product(delta, transposed[layer], earlier, inner, columns)
                _through(earlier.ravel(), source.ravel(), activation)
                delta, earlier, inner, reach = earlier, delta, width, columns
