"""Costs of nodes and cards for one pod."""

import numpy as np

from .inputs import Flags, Floats, Integers, Nodes, Shape


class Packer:
    def __init__(self) -> None:
        self._cpu_milli = 1.0
        self._cards = 0.0

    def observe(self, shape: Shape) -> None:
        if shape.count:
            self._cpu_milli = 0.999 * self._cpu_milli + shape.cpu_milli
            self._cards = 0.999 * self._cards + shape.count

    def costs(self, shape: Shape, nodes: Nodes, rows: Integers, usable: Flags) -> tuple[Floats, Floats]:
        free = nodes.free_card_memory_mib[rows] / np.maximum(nodes.card_memory_mib[rows], 1)
        card_cost = np.where(usable, free, np.inf)
        fed = (nodes.free_cpu_milli[rows] - shape.cpu_milli) * self._cards / self._cpu_milli
        starved = np.maximum(free.sum(axis=1) - shape.count - fed, 0)
        return starved + np.sort(card_cost, axis=1)[:, : shape.count].sum(axis=1), card_cost
