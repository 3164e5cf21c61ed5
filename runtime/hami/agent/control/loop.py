"""Tells each container's shim what it really uses, and whether its neighbours need the card."""

import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pynvml

from hami.agent.control.files import (
    UNKNOWN_TIME,
    CardFeedback,
    Limits,
    ProcessFeedback,
    read_limits,
    write_feedback,
)
from hami.agent.control.usage import CardMeter, CardUsage, Meter, Owner, find_owner

# A container counts as active this long after its last work, so that a pause between requests changes nothing.
ACTIVE_FOR_NS = 2_500_000_000

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Worker:
    container: str | None  # None for a process outside the containers.
    active_until_ns: int


@dataclass
class _Card:
    meter: Meter
    usage: CardUsage = field(default_factory=lambda: CardUsage({}, None))
    owners: dict[int, Owner] = field(default_factory=dict)  # By host PID.
    workers: dict[int, _Worker] = field(default_factory=dict)  # By host PID.
    busy_ns: dict[str, int] = field(default_factory=dict)  # By container, once NVML has shown a process of it.


class FeedbackLoop:
    """Reads only the limits files, NVML and `proc`; never the region, which tenants write."""

    def __init__(self, proc: Path = Path("/proc"), meter_of: Callable[[str], Meter] = CardMeter) -> None:
        self._proc = proc
        self._meter_of = meter_of
        self._cards: dict[str, _Card] = {}
        self._limits: dict[str, Limits] = {}
        self._problems: dict[str, str] = {}

    def tick(self, tenants: Mapping[str, Path]) -> None:
        """Call about once a second, with NVML initialised. `tenants` maps container ids to their directories."""
        problems: dict[str, str] = {}
        limits: dict[str, Limits] = {}
        for container, directory in tenants.items():
            try:
                limits[container] = self._limits.get(container) or read_limits(directory)
            except (OSError, ValueError) as error:
                problems[container] = f"container {container} gets no feedback: {error}"
        self._limits = limits  # They never change while a container runs.

        now = time.monotonic_ns()
        cards: dict[str, _Card] = {}
        for uuid in {card.uuid for tenant in limits.values() for card in tenant.cards}:
            try:
                cards[uuid] = self._measure(self._cards.get(uuid) or _Card(self._meter_of(uuid)), limits, now)
            except pynvml.NVMLError as error:
                problems[uuid] = f"NVML cannot read card {uuid} ({error}), so its core limits apply; check nvidia-smi"
        self._cards = cards

        for container, tenant in limits.items():
            processes = self._processes(container, tenant)
            advice = [self._advise(container, card.uuid, limits) for card in tenant.cards]
            try:
                write_feedback(tenants[container], now, advice, processes)
            except OSError as error:
                problems[container] = f"container {container} gets no feedback: {error}; recreate the pod"

        for subject in problems.keys() - self._problems.keys():
            log.warning("%s", problems[subject])
        self._problems = problems

    def _measure(self, card: _Card, limits: Mapping[str, Limits], now: int) -> _Card:
        card.usage = card.meter.read()
        # A process that has just ended is gone from `proc`, but its last work is still its container's.
        known, card.owners = card.owners, {}
        for pid in card.usage.memory_bytes.keys() | (card.usage.busy_ns or {}).keys():
            if owner := known.get(pid) or find_owner(self._proc, pid, limits):
                card.owners[pid] = owner
        # Without utilisation figures, holding a context has to pass for using it.
        work = dict.fromkeys(card.usage.memory_bytes, 1) if card.usage.busy_ns is None else card.usage.busy_ns
        card.busy_ns = {container: total for container, total in card.busy_ns.items() if container in limits}
        for pid, owner in card.owners.items():
            card.busy_ns[owner.container] = card.busy_ns.get(owner.container, 0) + work.get(pid, 0)
        for pid, busy_ns in work.items():
            if busy_ns:
                card.workers[pid] = _Worker(
                    card.owners[pid].container if pid in card.owners else None, now + ACTIVE_FOR_NS
                )
        card.workers = {
            pid: worker
            for pid, worker in card.workers.items()
            if worker.active_until_ns > now and (worker.container is None or worker.container in limits)
        }
        return card

    def _advise(self, container: str, uuid: str, limits: Mapping[str, Limits]) -> CardFeedback:
        card = self._cards.get(uuid)
        if card is None:
            return CardFeedback(contended=True)
        own = limits[container].priority
        # Processes outside the containers cannot be paused, so they compete as equals.
        others = [worker.container for worker in card.workers.values() if worker.container != container]
        rivals = [limits[other].priority if other else own for other in others]
        if card.usage.busy_ns is None:
            return CardFeedback(contended=bool(rivals))
        return CardFeedback(
            contended=any(priority <= own for priority in rivals),
            paused=any(priority < own for priority in rivals),
            rivals=len(rivals),
            busy_ns=card.busy_ns.get(container, UNKNOWN_TIME),
        )

    def _processes(self, container: str, tenant: Limits) -> list[ProcessFeedback]:
        return [
            ProcessFeedback(host_pid, owner.pid, place, card.usage.memory_bytes[host_pid])
            for place, limit in enumerate(tenant.cards)
            if (card := self._cards.get(limit.uuid))
            for host_pid, owner in card.owners.items()
            if owner.container == container and host_pid in card.usage.memory_bytes
        ]
