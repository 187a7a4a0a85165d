"""DeepSurv (Katzman et al. 2018): a network in place of Cox's linear predictor."""

from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from survutil.errors import InputError
from survutil.models.encoding import Encoder
from survutil.models.hazard import HazardModel
from survutil.models.likelihood import RiskSets
from survutil.models.network import Network, adam, as_inputs, sgd
from survutil.models.splits import event_split, groups_of
from survutil.parallel import seeds

MAX_GRADIENT_NORM = 5.0


class Trained(NamedTuple):
    """A network at the `epoch` that was kept. `losses` holds the negative log likelihood per
    event, by epoch, for "training" and, with early stopping, "validation"."""

    network: Network
    epoch: int
    losses: dict[str, list[float]]


class Committee(NamedTuple):
    members: list[Trained]

    def predict(self, Z: np.ndarray) -> np.ndarray:
        inputs = as_inputs(Z)
        return np.mean([each.network.predict(inputs) for each in self.members], axis=0)


class DeepSurv(HazardModel):
    """A neural network for the log hazard, on standardised terms. The methods are `Cox`'s.

    Each epoch is one step on all training rows, so risk sets are exact; ties follow Breslow.
    Rows are sorted first, so their order changes nothing.

    Args:
        depth, width: the number of hidden layers, and of units in each.
        momentum: SGD's momentum, or Adam's first decay rate.
        patience: hold out a fifth of the rows, stop after this many epochs with no gain there,
            and keep the best epoch. None trains for all `epochs` on all rows.
        members: average this many networks. Each stops early on a different fifth, so together
            they use every row and vary less.

    After `fit`, `learner_.members` holds each network with its losses.

    >>> su.DeepSurv(epochs=20).fit(rossi.X, rossi.y).predict(rossi.X).shape
    (432,)
    """

    _standardises = True

    def __init__(
        self,
        depth: int = 2,
        width: int = 32,
        activation: Literal["relu", "tanh", "selu"] = "relu",
        dropout: float = 0.1,
        optimiser: Literal["adam", "sgd"] = "adam",
        learning_rate: float = 0.01,
        momentum: float = 0.9,
        epochs: int = 200,
        patience: int | None = 20,
        members: int = 1,
        encoder: Encoder | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.depth = depth
        self.width = width
        self.activation = activation
        self.dropout = dropout
        self.optimiser = optimiser
        self.learning_rate = learning_rate
        self.momentum = momentum
        self.epochs = epochs
        self.patience = patience
        self.members = members
        self.encoder = encoder
        self.random_state = random_state

    def _learn(self, Z: np.ndarray, y: np.ndarray, strata: np.ndarray) -> Committee:
        needed = 3 if self.patience else 1
        if y["event"].sum() < needed:
            raise InputError(f"DeepSurv needs at least {needed} events in every training set.")
        # Freeing one large block makes glibc keep its heap from epoch to epoch.
        np.empty(30_000_000, np.uint8)
        order = np.lexsort((*Z.T, y["event"], y["time"]))
        seed, groups = self._seed(), groups_of(self.groups_, order)
        draws = seeds(seed, "committee", self.members) if self.members > 1 else [seed]
        return Committee([self._train(Z[order], y[order], groups, draw) for draw in draws])

    def _train(self, Z: np.ndarray, y: np.ndarray, groups: np.ndarray | None, seed: int) -> Trained:
        rows = event_split(y["event"], 0.8, seed, groups) if self.patience else [slice(None)]
        parts = [(as_inputs(Z[each]), RiskSets(y[each])) for each in rows]
        (inputs, sets), held = parts[0], parts[1] if self.patience else None
        rng = np.random.default_rng(seed)
        network = Network(Z.shape[1], self.depth, self.width, self.activation, rng)
        descend = network.descent(inputs, partial(cox_loss, sets), self.dropout)
        step = {"adam": adam, "sgd": sgd}[self.optimiser](self.learning_rate, self.momentum)
        losses: dict[str, list[float]] = {"training": [], "validation": []}
        for epoch in range(1, self.epochs + 1):
            loss, gradient = descend(rng)
            # Clipping keeps a too-eager learning rate from overflowing.
            gradient /= max(1.0, np.sqrt(np.square(gradient).sum()) / MAX_GRADIENT_NORM)
            network.parameters -= step(gradient)
            losses["training"].append(loss)
            if held:
                value = held[1].evaluate(network.predict(held[0])).value
                losses["validation"].append(-value / held[1].rows.event.sum())
            if not held or np.argmin(losses["validation"]) == epoch - 1:
                best, kept = epoch, network.parameters.copy()
            elif epoch - best == self.patience:
                break
        network.parameters = kept
        return Trained(network, best, losses)


def cox_loss(sets: RiskSets, score: np.ndarray) -> tuple[float, np.ndarray]:
    """The negative log partial likelihood per event, and its gradient by the scores."""
    value, gradient = sets.gradient(score)
    events = np.count_nonzero(sets.rows.event)
    return -value / events, gradient / -events
