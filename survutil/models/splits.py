"""Seeded divisions of a cohort's rows. Rows of one patient (`groups`) stay together."""

from typing import NamedTuple

import numpy as np


class Split(NamedTuple):
    train: np.ndarray
    test: np.ndarray


def random_split(n: int, fraction: float, seed: int, groups: np.ndarray | None = None) -> Split:
    """Put `fraction` of the patients, drawn at random, into training."""
    place = _shuffled_places(n, seed, groups)
    return _split(place >= round(fraction * (place.max() + 1)))


def event_split(
    event: np.ndarray, fraction: float, seed: int, groups: np.ndarray | None = None
) -> Split:
    """Put `fraction` of the patients with an event, and of the others, into training."""
    patient = _patients(len(event), groups)
    has_event = np.bincount(patient, event) > 0
    held_out = np.zeros(len(has_event), bool)
    for offset, alike in enumerate((np.flatnonzero(has_event), np.flatnonzero(~has_event))):
        if len(alike):
            held_out[alike[random_split(len(alike), fraction, seed + offset).test]] = True
    return _split(held_out[patient])


def k_folds(n: int, folds: int, seed: int, groups: np.ndarray | None = None) -> list[Split]:
    """Not stratified: that would hide the chance in the event rate from the intervals."""
    place = _shuffled_places(n, seed, groups)
    return [_split(place % folds == fold) for fold in range(folds)]


def at_most(n: int, limit: int, seed: int) -> np.ndarray:
    """All row positions, or a random `limit` of them."""
    return np.sort(np.random.default_rng(seed).permutation(n)[:limit])


def groups_of(groups: np.ndarray | None, rows: np.ndarray) -> np.ndarray | None:
    return None if groups is None else groups[rows]


def _patients(n: int, groups: np.ndarray | None) -> np.ndarray:
    return np.arange(n) if groups is None else np.unique(groups, return_inverse=True)[1]


def _shuffled_places(n: int, seed: int, groups: np.ndarray | None) -> np.ndarray:
    patient = _patients(n, groups)
    return np.random.default_rng(seed).permutation(patient.max() + 1)[patient]


def _split(held_out: np.ndarray) -> Split:
    return Split(np.flatnonzero(~held_out), np.flatnonzero(held_out))
