"""The latest GPU requests, which stand for those to come."""

from collections import Counter, deque

import numpy as np

from .inputs import Floats, Shape, Slice

WINDOW = 2048
MOST_SLICES = 64
WHOLE_CARD = Slice(0, 1.0, 0, None)  # No cores, so that it suits a card with any number of them.


class Mix:
    def __init__(self) -> None:
        self.seen = 0
        self._latest: deque[tuple[Slice, int]] = deque()
        self._slices: Counter[Slice] = Counter()
        self._table = np.zeros((WINDOW, 6))

    def add(self, shape: Shape) -> None:
        wanted = shape.slice
        self._latest.append((wanted, shape.count))
        self._slices[wanted] += shape.count
        self._table[self.seen % WINDOW] = (shape.cpu_milli, shape.memory_mib, shape.count, *wanted[:3])
        self.seen += 1
        if len(self._latest) > WINDOW:
            oldest, count = self._latest.popleft()
            self._slices[oldest] -= count
            if not self._slices[oldest]:
                del self._slices[oldest]

    def slices(self) -> dict[Slice, int]:
        """How often the commonest slices were asked for. One whole card is added, so that every card has a use."""
        counts = dict(self._slices.most_common(MOST_SLICES))
        counts[WHOLE_CARD] = counts.get(WHOLE_CARD, 0) + 1
        return counts

    def pods(self, card_memory_mib: float) -> tuple[Floats, Floats, Floats, Floats]:
        """Each pod's CPU, host memory, number of cards, and GPU measured in cards of this size."""
        cpu, memory, count, slice_mib, fraction, cores = self._table[: self.seen].T
        share = np.maximum(np.where(slice_mib > 0, slice_mib / card_memory_mib, fraction), cores / 100)
        return cpu, memory, count, count * share.clip(0.01, 1)
