"""Each card's state as one number, so that valuing a card is one look-up in a table."""

from typing import NamedTuple

import numpy as np

from .inputs import Integers, Nodes, Slice

WHOLE = 100  # Free memory and cores are counted in whole percents of the card.
LEVELS = WHOLE + 1
STATES = LEVELS * LEVELS  # Of one kind. A card's number is kind * STATES + free cores * LEVELS + free memory.
IDLE = STATES - 1


class Kind(NamedTuple):
    model: int
    memory_mib: int
    cores: int

    def percents(self, wanted: Slice) -> tuple[float, float]:
        """The memory and the cores that the slice takes of such a card."""
        memory = wanted.memory_mib / self.memory_mib if wanted.memory_mib else wanted.memory_fraction
        # 0.29 * 100 is just under 29.
        return memory * WHOLE + 1e-9, wanted.cores * WHOLE / self.cores

    def suits(self, wanted: Slice) -> bool:
        allowed = wanted.models is None or self.model in wanted.models
        return allowed and wanted.memory_mib <= self.memory_mib and wanted.cores <= self.cores


class Cards:
    """Follows the nodes, reading only the rows that changed."""

    def __init__(self) -> None:
        self.kinds: dict[Kind, int] = {}
        self._forget((0, 0))

    def _forget(self, size: tuple[int, ...]) -> None:
        self.state = np.zeros(size, np.intp)
        self.has_spare_slot = np.zeros(size, np.bool_)
        self._revision = np.full(size[0], np.iinfo(np.int64).min)

    def follow(self, nodes: Nodes) -> int:
        """Returns the number of rows read."""
        if nodes.card_model.shape != self.state.shape:
            self._resize(nodes.card_model.shape)
        changed = (nodes.revision != self._revision).nonzero()[0].tolist()
        columns = (
            nodes.card_model,
            nodes.card_memory_mib,
            nodes.card_cores,
            nodes.free_card_memory_mib,
            nodes.free_card_cores,
            nodes.free_card_slots,
        )
        for row in changed:
            self.state[row] = list(map(self._state_of, *(column[row].tolist() for column in columns)))
            self.has_spare_slot[row] = nodes.free_card_slots[row] > 1
            self._revision[row] = nodes.revision[row]
        return len(changed)

    def after(self, wanted: Slice, state: Integers) -> Integers:
        """The states once the slice is on each card. Meaningless for a card that cannot take it."""
        steps = [
            int(cores) * LEVELS + max(int(memory), 1)
            for memory, cores in (kind.percents(wanted) for kind in self.kinds)
        ]
        if len(set(steps)) == 1:
            return state - steps[0]
        return state - np.array(steps, np.intp).take(state // STATES)

    def _resize(self, size: tuple[int, ...]) -> None:
        state, has_spare_slot, revision = self.state, self.has_spare_slot, self._revision
        self._forget(size)
        if size[1] == state.shape[1] and size[0] > len(state):
            self.state[: len(state)] = state
            self.has_spare_slot[: len(state)] = has_spare_slot
            self._revision[: len(state)] = revision

    def _state_of(self, model: int, memory: int, cores: int, free_memory: int, free_cores: int, slots: int) -> int:
        if min(memory, cores, free_memory, free_cores, slots) <= 0:
            return 0
        kind = self.kinds.setdefault(Kind(model, memory, cores), len(self.kinds))
        # A card with any room stays above level 0, so that a tiny slice cannot step out of its kind's table.
        memory_level = min(max(free_memory * WHOLE // memory, 1), WHOLE)
        return kind * STATES + min(free_cores * WHOLE // cores, WHOLE) * LEVELS + memory_level
