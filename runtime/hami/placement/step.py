"""One container's request against the cards of many nodes at once. Arrays are [node, card]."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..model.preferences import Preferences
from ..model.reasons import Reason
from ..model.requests import Request
from ..model.vocabulary import WHOLE
from .table import Array, CardTable, State
from .usage import CORES, MEMORY, SLOTS


@dataclass
class Step:
    request: Request
    wishes: Preferences
    policies: tuple[str, ...]
    table: CardTable
    rows: Array
    capacity: Array  # [kind, node, card]
    used: Array
    quota_left: Array | None  # [kind, node]

    @cached_property
    def memory(self) -> Array:
        """What the container would take of each card."""
        if self.request.memory_mib:
            return np.broadcast_to(self.request.memory_mib, self.capacity[MEMORY].shape)
        return np.asarray(self.capacity[MEMORY] * self.request.memory_percentage // WHOLE)

    @cached_property
    def state(self) -> Array:
        return self.table.state.take(self.rows, axis=0)

    @cached_property
    def numa(self) -> Array:
        return self.table.numa.take(self.rows, axis=0)

    @cached_property
    def usable(self) -> Array:
        usable = self.suitable.copy()
        for _, refused in self._size_refusals():
            usable &= ~refused
        if self.wishes.one_numa_node:
            same_numa = self.numa[:, :, None] == self.numa[:, None, :]
            usable &= (same_numa & usable[:, None, :]).sum(axis=2) >= self.request.count
        return usable

    @cached_property
    def suitable(self) -> Array:
        """Would take the container if it asked for less."""
        suitable: Array = self.state == State.READY
        for _, refused in self._standing_refusals():
            suitable &= ~refused
        return suitable

    def has_enough(self) -> Array:
        # A product, because numpy is slow to sum along a short axis.
        counts: Array = self.usable.astype(np.float32) @ np.ones(self.usable.shape[1], np.float32)
        return counts >= self.request.count

    def refusals(self) -> Iterator[tuple[Reason, Array]]:
        """In HAMi's order: the first that applies to a card is the one reported."""
        yield Reason.UNHEALTHY, self.state == State.UNHEALTHY
        yield Reason.CORDONED, self.state == State.CORDONED
        yield Reason.WRONG_MODEL, self.state == State.OTHER_MODE
        yield from self._standing_refusals()
        yield from self._size_refusals()
        yield Reason.WRONG_NUMA, ~self.usable

    def _standing_refusals(self) -> Iterator[tuple[Reason, Array]]:
        wishes = self.wishes
        if (wishes.models or wishes.not_models) and self.table.models:
            refused = np.array([not wishes.allows_model(model) for model in self.table.models])
            yield Reason.WRONG_MODEL, refused[self.table.model.take(self.rows, axis=0)]
        if wishes.uuids:
            yield Reason.WRONG_UUID, ~self._named(wishes.uuids)
        if wishes.not_uuids:
            yield Reason.WRONG_UUID, self._named(wishes.not_uuids)
        yield Reason.NO_SLOT, self.used[SLOTS] >= self.capacity[SLOTS]
        if "mutex" in self.policies:
            yield Reason.NOT_EXCLUSIVE, self.used[SLOTS] > 0

    def _size_refusals(self) -> Iterator[tuple[Reason, Array]]:
        count, cores = self.request.count, self.request.cores
        if self.quota_left is not None:
            left = self.quota_left[:, :, None]
            yield (
                Reason.OVER_QUOTA,
                (self.memory > left[MEMORY]) | (count > left[SLOTS]) | (count * cores > left[CORES]),
            )
        yield Reason.NO_MEMORY, self.capacity[MEMORY] - self.used[MEMORY] < (self.request.memory_mib or self.memory)
        if not self.request.memory_mib:
            yield Reason.NO_MEMORY, self.memory == 0
        if cores:
            yield Reason.NO_CORES, self.capacity[CORES] - self.used[CORES] < cores
        else:
            yield Reason.CORES_EXHAUSTED, self.used[CORES] >= self.capacity[CORES]
        if cores == WHOLE:
            yield Reason.NOT_EXCLUSIVE, (self.capacity[CORES] == WHOLE) & (self.used[SLOTS] > 0)

    def _named(self, uuids: tuple[str, ...]) -> Array:
        named = np.zeros(self.table.state.shape, bool)
        for uuid in uuids:
            for row, place in self.table.places_of.get(uuid, {}).items():
                named[row, place] = True
        return named[self.rows]
