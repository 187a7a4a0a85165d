"""The compiled network, against its formulas in double precision."""

import os
import subprocess
import sys
from functools import partial
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose

from survutil.models.deepsurv import cox_loss
from survutil.models.likelihood import RiskSets
from survutil.models.network import Network, as_inputs

FORMULAS = {
    "relu": lambda z: np.maximum(z, 0),
    "tanh": np.tanh,
    "selu": lambda z: 1.05070098736 * np.where(z > 0, z, 1.67326324235 * np.expm1(z)),
}


def by_formula(parameters, Z, sizes, activation):
    for before, after in pairwise([Z.shape[1], *sizes, 1]):
        layer, parameters = np.split(parameters, [after * (before + 1)])
        layer = layer.reshape(after, before + 1)
        sums = Z @ layer[:, :-1].T + layer[:, -1]
        Z = FORMULAS[activation](sums)
    return sums[:, 0]


@pytest.mark.parametrize("activation", FORMULAS)
@pytest.mark.parametrize(
    ("terms", "depth", "width"), [(4, 2, 5), (8, 2, 16), (19, 1, 7), (3, 0, 9)]
)
def test_outputs_and_gradient_follow_the_formulas(simulate, activation, terms, depth, width):
    rng, loss = np.random.default_rng(1), partial(cox_loss, RiskSets(simulate(150, 0).y))
    Z, network = 3 * rng.normal(size=(150, terms)), Network(terms, depth, width, activation, rng)

    def scores(shift):
        return by_formula(network.parameters + shift, Z, [width] * depth, activation)

    assert_allclose(network.predict(as_inputs(Z)), scores(0), atol=1e-5)
    nudges = 1e-7 * np.eye(len(network.parameters))
    slopes = [(loss(scores(nudge))[0] - loss(scores(-nudge))[0]) / 2e-7 for nudge in nudges]
    assert_allclose(network.descent(as_inputs(Z), loss, 0)(rng)[1], slopes, atol=1e-5)


def test_the_gradient_allows_for_dropout(simulate):
    """Single precision needs wide nudges, and those need an activation with no kink."""
    cohort, network = simulate(150, 0), Network(4, 2, 5, "tanh", np.random.default_rng(1))
    loss = partial(cox_loss, RiskSets(cohort.y))
    descend, start = network.descent(as_inputs(cohort.X.to_numpy()), loss, 0.3), network.parameters

    def at(shift):
        network.parameters = start + shift
        return descend(np.random.default_rng(2))

    slopes = [(at(nudge)[0] - at(-nudge)[0]) / 2e-3 for nudge in 1e-3 * np.eye(len(start))]
    assert_allclose(at(0)[1], slopes, atol=2e-4)


def test_units_are_dropped_independently_at_the_given_rate():
    rng, seen = np.random.default_rng(0), []
    network = Network(1, 1, 10, "relu", rng)
    network.parameters = np.array([*[0, 1] * 10, *2.0 ** np.arange(10), 0])

    def note(scores):  # Each unit adds a power of two, so a score spells out which were kept.
        seen.append(np.rint(scores * 0.7).astype(int)[:, None] >> np.arange(10) & 1)
        return 0.0, scores

    descend = network.descent(as_inputs(np.zeros((20_000, 1))), note, 0.3)
    descend(rng), descend(rng)
    kept = np.hstack([*seen, np.roll(seen[0], 1, axis=0), np.roll(seen[0], 128, axis=0)])
    assert_allclose(kept.mean(axis=0), 0.7, atol=0.015)
    assert_allclose(np.corrcoef(kept.T), np.eye(40), atol=0.035)


def test_a_processor_with_no_wide_vectors_gets_the_same_bits(tmp_path):
    script = """
import numpy as np
from survutil.models.network import Network, as_inputs
rng = np.random.default_rng(0)
for activation in ("relu", "tanh", "selu"):
    network, inputs = Network(5, 2, 20, activation, rng), as_inputs(9 * rng.random((300, 5)))
    print(network.descent(inputs, lambda scores: (0, scores), 0.2)(rng)[1].tobytes().hex())
"""
    run = partial(subprocess.check_output, [sys.executable, "-c", script])
    plain = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    assert run() == run(env=os.environ | plain)
