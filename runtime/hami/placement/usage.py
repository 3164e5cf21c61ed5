"""How much of a card is taken."""

from collections.abc import Iterable
from typing import NamedTuple

from ..model.cards import Card
from ..model.grants import Grant, Slice
from ..model.requests import Request


class Usage(NamedTuple):
    slots: int = 0
    memory_mib: int = 0
    cores: int = 0

    def plus(self, other: "Usage") -> "Usage":
        return Usage(self.slots + other.slots, self.memory_mib + other.memory_mib, self.cores + other.cores)

    def minus(self, other: "Usage") -> "Usage":
        return Usage(self.slots - other.slots, self.memory_mib - other.memory_mib, self.cores - other.cores)

    def share_of(self, capacity: "Usage") -> float:
        return sum(used / total for used, total in zip(self, capacity, strict=True) if total)

    def exceeds(self, capacity: "Usage") -> bool:
        return any(used > total for used, total in zip(self, capacity, strict=True))


IDLE = Usage()


def capacity_of(card: Card) -> Usage:
    return Usage(card.slots, card.memory_mib, card.cores)


def usage_of(part: Slice) -> Usage:
    return Usage(1, part.memory_mib, part.cores)


def charges(requests: Iterable[Request], grant: Grant) -> dict[str, Usage]:
    """The most that a pod's containers hold at one time, by card UUID."""
    lasting: dict[str, Usage] = {}
    peak: dict[str, Usage] = {}
    for request in requests:
        for part in grant.get(request.container, ()):
            held = lasting.get(part.uuid, IDLE).plus(usage_of(part))
            peak[part.uuid] = Usage(*map(max, peak.get(part.uuid, IDLE), held))
            if not request.runs_alone:
                lasting[part.uuid] = held
    return peak
