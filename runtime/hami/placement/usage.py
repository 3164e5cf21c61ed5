"""How much a pod takes. The agent uses this too, so it needs no numpy."""

from collections.abc import Callable
from typing import NamedTuple

from ..model.cards import Card
from ..model.grants import Grant, Slice
from ..model.pods import Pod

SLOTS, MEMORY, CORES = range(3)


class Usage(NamedTuple):
    slots: int = 0
    memory_mib: int = 0
    cores: int = 0

    def plus(self, other: "Usage") -> "Usage":
        return Usage(self.slots + other.slots, self.memory_mib + other.memory_mib, self.cores + other.cores)

    def minus(self, other: "Usage") -> "Usage":
        return Usage(self.slots - other.slots, self.memory_mib - other.memory_mib, self.cores - other.cores)

    def exceeds(self, capacity: "Usage") -> bool:
        return any(used > total for used, total in zip(self, capacity, strict=True))


IDLE = Usage()


def capacity_of(card: Card) -> Usage:
    return Usage(card.slots, card.memory_mib, card.cores)


def card_charges(pod: Pod, grant: Grant) -> dict[str, Usage]:
    """The most that a pod's containers hold at one time, by card UUID."""
    return _peaks(pod, grant, lambda part: part.uuid)


def total_charge(pod: Pod, grant: Grant) -> Usage:
    """The most that they hold at one time on all cards together, which is what quotas count."""
    return _peaks(pod, grant, lambda _: "").get("", IDLE)


def _peaks(pod: Pod, grant: Grant, account_of: Callable[[Slice], str]) -> dict[str, Usage]:
    lasting: dict[str, Usage] = {}
    peaks: dict[str, Usage] = {}
    for container, is_alone in pod.containers.items():
        if is_alone and pod.initialized:
            continue
        held = dict(lasting) if is_alone else lasting
        for part in grant.get(container, ()):
            account = account_of(part)
            now = held[account] = held.get(account, IDLE).plus(Usage(1, part.memory_mib, part.cores))
            peaks[account] = Usage(*map(max, peaks[account], now)) if account in peaks else now
    return peaks
