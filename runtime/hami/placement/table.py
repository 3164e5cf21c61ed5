"""Every node's cards as columns: a row per node, a place in the row per card."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..model.host_resources import HostResources
from ..model.nodes import GpuNode
from .usage import SLOTS, Usage, capacity_of

Array = NDArray[Any]

UNKNOWN_NODE = 0  # A row that stays empty.


class State(IntEnum):
    ABSENT = 0
    READY = 1
    UNHEALTHY = 2
    CORDONED = 3
    OTHER_MODE = 4


class CardTable:
    def __init__(self) -> None:
        self.nodes = [GpuNode("")]
        self.models: dict[str, int] = {}
        self.places_of: dict[str, dict[int, int]] = {}  # By UUID, then row: cloned test nodes share UUIDs.
        self.capacity: Array = np.zeros((3, 1, 1), np.int32)
        self.used: Array = np.zeros((3, 1, 1), np.int32)
        self.state: Array = np.zeros((1, 1), np.int8)
        self.model: Array = np.zeros((1, 1), np.int32)
        self.numa: Array = np.zeros((1, 1), np.int32)
        self.host_free: Array = np.zeros((1, 2), np.int64)
        self.load: Array = np.zeros(1)  # HAMi's node score.
        self.revision: Array = np.zeros(1, np.int64)
        self.has_other_plugin: Array = np.zeros(1, bool)
        self.is_discouraged: Array = np.zeros(1, bool)
        self._rows: dict[str, int] = {}
        self._links: dict[int, Array] = {}
        self._spare_rows: list[int] = []
        self._totals: list[Usage] = [Usage()]
        self._revisions = itertools.count(1)

    def rows_of(self, names: Sequence[str]) -> Array:
        return np.fromiter(map(self._rows.get, names, itertools.repeat(UNKNOWN_NODE)), np.intp, len(names))

    def row_of(self, name: str) -> int:
        return self._rows.get(name, UNKNOWN_NODE)

    def node(self, name: str) -> GpuNode:
        return self.nodes[self.row_of(name)]

    def links(self, row: int) -> Array:
        """[place, place]. Decoded on first use, since few pods care."""
        if row not in self._links:
            node = self.nodes[row]
            links, _ = node.links()
            scores = [
                [0 if one is other else links.get((one.uuid, other.uuid), 0) for other in node.cards]
                for one in node.cards
            ]
            self._links[row] = np.array(scores, np.float32)
        return self._links[row]

    def set_node(self, node: GpuNode) -> None:
        """Leaves the node with nothing used."""
        if node.name not in self._rows:
            self._rows[node.name] = self._spare_rows.pop() if self._spare_rows else len(self.nodes)
        self._fill(self._rows[node.name], node)

    def remove_node(self, name: str) -> None:
        if name in self._rows:
            self._spare_rows.append(self._rows.pop(name))
            self._fill(self._spare_rows[-1], GpuNode(""))

    def places(self, row: int, charges: Mapping[str, Usage]) -> Iterable[tuple[int, Usage]]:
        """Charges on cards that the node no longer lists have no place."""
        return (
            (self.places_of[uuid][row], usage) for uuid, usage in charges.items() if row in self.places_of.get(uuid, ())
        )

    def charge(self, name: str, charges: Mapping[str, Usage], host: HostResources, sign: int) -> None:
        row = self.row_of(name)
        if row == UNKNOWN_NODE:
            return
        for place, usage in self.places(row, charges):
            for kind, amount in enumerate(usage):
                self.used[kind, row, place] += sign * amount
        for kind, amount in enumerate(host):
            self.host_free[row, kind] -= sign * amount
        # Summed anew, so that equal nodes stay exactly equal however they got there.
        used = map(sum, self.used[:, row].tolist())
        self.load[row] = 10 * sum(part / total for part, total in zip(used, self._totals[row], strict=True) if total)
        self.revision[row] = next(self._revisions)

    def free_slots(self) -> Array:
        return np.where(self.state == State.READY, self.capacity[SLOTS] - self.used[SLOTS], 0)

    def _fill(self, row: int, node: GpuNode) -> None:
        if row == len(self.nodes):
            self.nodes.append(GpuNode(""))
            self._totals.append(Usage())
        self._grow(row + 1, len(node.cards))
        for card in self.nodes[row].cards:
            del self.places_of[card.uuid][row]
            if not self.places_of[card.uuid]:
                del self.places_of[card.uuid]
        self.nodes[row] = node
        self._links.pop(row, None)
        self.capacity[:, row] = self.used[:, row] = self.state[row] = 0
        for place, card in enumerate(node.cards):
            self.places_of.setdefault(card.uuid, {})[row] = place
            self.capacity[:, row, place] = capacity_of(card)
            self.model[row, place] = self.models.setdefault(card.model, len(self.models))
            self.numa[row, place] = card.numa
            self.state[row, place] = _state_of(card.healthy, card.uuid in node.cordoned_cards, card.mode)
        self._totals[row] = Usage(*map(sum, self.capacity[:, row].tolist()))
        self.host_free[row] = node.host
        self.load[row] = 0
        self.has_other_plugin[row] = node.has_other_plugin
        self.is_discouraged[row] = node.is_discouraged
        self.revision[row] = next(self._revisions)

    def _grow(self, rows: int, places: int) -> None:
        height, width = self.state.shape
        if rows <= height and places <= width:
            return
        down, across = (0, max(rows - height, height // 4) if rows > height else 0), (0, max(0, places - width))
        self.capacity, self.used = (np.pad(array, ((0, 0), down, across)) for array in (self.capacity, self.used))
        self.state, self.model, self.numa = (
            np.pad(array, (down, across)) for array in (self.state, self.model, self.numa)
        )
        self.host_free = np.pad(self.host_free, (down, (0, 0)))
        self.load, self.revision, self.has_other_plugin, self.is_discouraged = (
            np.pad(array, down) for array in (self.load, self.revision, self.has_other_plugin, self.is_discouraged)
        )


def _state_of(is_healthy: bool, is_cordoned: bool, mode: str) -> State:
    if not is_healthy:
        return State.UNHEALTHY
    if is_cordoned:
        return State.CORDONED
    return State.READY if mode == "hami-core" else State.OTHER_MODE
