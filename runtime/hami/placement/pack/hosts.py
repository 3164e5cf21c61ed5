"""GPU that a node strands as a whole: by running short of CPU or memory, or of idle cards side by side."""

import numpy as np

from .inputs import Floats, Integers

# Weights against the worth of a card, 1. Chosen by replay.
_RUNNING_SHORT = 0.6
_NO_POD_FITS = 0.15
_SIDE_BY_SIDE = 0.05

_STEPS_TO_MEAN = 48
_LAST = 255
_STEPS = np.arange(_LAST + 1)
# [what a node has per card, what pods want per card]. Squared, since pods that want less make up for a small lack.
_SHORTFALL = np.maximum(1 - (_STEPS[:, None] + 1e-9) / (_STEPS + 1e-9), 0) ** 2


class Starvation:
    """For one host resource, the GPU that a node is likely to leave idle for lack of it."""

    def __init__(self, wanted: Floats, gpu: Floats) -> None:
        """What each recent pod wanted of the resource, and of GPU in cards."""
        total_gpu = max(gpu.sum(), 1e-9)
        self._scale = _STEPS_TO_MEAN * total_gpu / max(wanted.sum(), 1e-9)
        per_card, per_pod = (
            np.bincount((amount * self._scale).clip(0, _LAST).astype(np.intp), gpu, _LAST + 1) / total_gpu
            for amount in (wanted / gpu, wanted)
        )
        self._short = _RUNNING_SHORT * (_SHORTFALL @ per_card)
        self._slope = np.diff(self._short, append=0)
        self._too_big = _NO_POD_FITS * (per_pod.sum() - per_pod.cumsum())

    def stranded(self, free: Integers, useful_gpu: Floats) -> Floats:
        steps = np.maximum(free * self._scale, 0)
        per_card = np.minimum(steps / np.maximum(useful_gpu, 1e-6), _LAST)
        below = per_card.astype(np.intp)
        short = self._short.take(below) + self._slope.take(below) * (per_card - below)
        too_big = self._too_big.take(np.minimum(steps, _LAST).astype(np.intp))
        stranded: Floats = useful_gpu * short + np.minimum(useful_gpu, 1) * too_big
        return stranded


def side_by_side_worth(counts: Floats, gpu: Floats, idle: Integers, most_cards: int) -> Floats:
    """What a node gains from having 0, 1, 2... idle cards, for the sake of pods that need several.

    `counts` and `gpu` describe recent pods, and `idle` counts each node's idle cards.
    """
    demand = np.bincount(counts.clip(0, most_cards + 1).astype(np.intp), gpu, most_cards + 1) / max(gpu.sum(), 1e-9)
    cards = np.arange(most_cards + 1)
    nodes = np.bincount(idle, minlength=most_cards + 1)
    all_idle = max(int(nodes @ cards), 1)
    # With few idle cards, keep them together even for a size of pod that has not been seen.
    worth: Floats = 2 * cards**2 / most_cards / all_idle**0.75
    for count in range(2, most_cards + 1):
        in_sets = cards - cards % count
        supply = max(int(nodes @ in_sets), count)
        pressure = demand[count] * all_idle / supply
        last_sets = min(pressure, 1) * count / supply
        worth += (_SIDE_BY_SIDE * min(pressure, 2) ** 2 + last_sets) * in_sets
    return worth
