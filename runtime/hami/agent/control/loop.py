"""Tells each container's shim what it really uses, and whether its neighbours need the card."""

import logging
import time
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ...model.vocabulary import WHOLE
from .files import UNKNOWN_TIME, CardFeedback, Limits, ProcessFeedback, read_limits, write_feedback
from .readings import Reading

# A container counts as active this long after its last work, so that a pause between requests changes nothing.
ACTIVE_FOR_NS = 2_500_000_000

log = logging.getLogger(__name__)


class _Worker(NamedTuple):
    container: str | None  # None for a process outside the tenants.
    active_until_ns: int


class _Card:
    """Who has been working on a card."""

    def __init__(self) -> None:
        self._workers: dict[int, _Worker] = {}  # By host PID.
        self._busy_ns: dict[str, int] = {}  # By container, once NVML has shown a process of it.

    def update(self, reading: Reading, limits: Mapping[str, Limits], now: int) -> None:
        self._knows_busy_time = reading.knows_busy_time
        self._busy_ns = {container: total for container, total in self._busy_ns.items() if container in limits}
        self._contexts = defaultdict(list)
        for host_pid, (holder, memory_bytes, busy_percent, computes) in reading.processes.items():
            container = None
            if holder and holder.container_id in limits:
                container, busy_ns = holder.container_id, round(busy_percent / WHOLE * reading.elapsed_ns)
                self._busy_ns[container] = self._busy_ns.get(container, 0) + busy_ns
                if computes:
                    self._contexts[container].append((host_pid, holder.pid, memory_bytes))
            # Without utilisation figures, holding a context has to pass for using it.
            if busy_percent if reading.knows_busy_time else computes:
                self._workers[host_pid] = _Worker(container, now + ACTIVE_FOR_NS)
        self._workers = {
            pid: worker
            for pid, worker in self._workers.items()
            if worker.active_until_ns > now and (worker.container is None or worker.container in limits)
        }
        self._working = Counter(worker.container for worker in self._workers.values())
        self._priorities = Counter(limits[one].priority for one in self._working.elements() if one)

    def advise(self, container: str, priority: int) -> CardFeedback:
        own = self._working[container]
        rivals = len(self._workers) - own
        if not self._knows_busy_time:
            return CardFeedback(contended=rivals > 0)
        paused = any(other < priority for other in self._priorities)
        # Processes outside the tenants cannot be paused, so they compete as equals.
        equals = self._priorities[priority] - own + self._working[None]
        return CardFeedback(paused or equals > 0, paused, rivals, self._busy_ns.get(container, UNKNOWN_TIME))

    def processes_of(self, container: str, place: int) -> list[ProcessFeedback]:
        return [ProcessFeedback(host_pid, pid, place, memory) for host_pid, pid, memory in self._contexts[container]]


class FeedbackLoop:
    """Reads only the limits files; never the region, which tenants write."""

    def __init__(self) -> None:
        self._cards: dict[str, _Card] = {}
        self._limits: dict[str, Limits] = {}
        self._problems: dict[str, str] = {}

    def tick(self, tenants: Mapping[str, Path], readings: Mapping[str, Reading]) -> None:
        """`tenants` maps container ids to their directories. On a card with no reading, core limits apply."""
        problems: dict[str, str] = {}
        limits: dict[str, Limits] = {}
        for container, directory in tenants.items():
            try:
                limits[container] = self._limits.get(container) or read_limits(directory)
            except (OSError, ValueError) as error:
                problems[container] = str(error)
        self._limits = limits  # They never change while a container runs.

        now = time.monotonic_ns()
        self._cards = {uuid: self._cards.get(uuid) or _Card() for uuid in readings}
        for uuid, reading in readings.items():
            self._cards[uuid].update(reading, limits, now)

        for container, tenant in limits.items():
            advice, processes = [], []
            for place, limit in enumerate(tenant.cards):
                card = self._cards.get(limit.uuid)
                advice.append(card.advise(container, tenant.priority) if card else CardFeedback(contended=True))
                processes += card.processes_of(container, place) if card else []
            try:
                write_feedback(tenants[container], now, advice, processes)
            except OSError as error:
                problems[container] = f"{error}; recreate the pod"

        for container in problems.keys() - self._problems.keys():
            log.warning("container %s gets no feedback: %s", container, problems[container])
        self._problems = problems
