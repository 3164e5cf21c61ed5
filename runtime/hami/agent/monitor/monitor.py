"""The tick that measures the cards for the shims' feedback, the metrics and the overuse report."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path

from ...kube.client import Client
from ...kube.events import Events
from ...kube.gauges import render_gauges
from ...kube.mirror import Mirror
from ...model.cards import Card
from ...model.pods import Pod
from ..control.loop import FeedbackLoop
from ..control.readings import Meters, Reading
from ..slices import SliceDirectories
from .accounts import Account, Key, Statement, Tenancy
from .metrics import GAUGES, card_samples, container_samples
from .reporter import Reporter
from .verdicts import Judge, to_evict

log = logging.getLogger(__name__)

_TICK_SECONDS = 1


class Monitor:
    """Believes NVML, `proc` and the scheduler's grants; it reads nothing that a tenant can write."""

    def __init__(
        self,
        client: Client,
        node_name: str,
        pods: Mirror[Pod],
        cards: Callable[[], Sequence[Card]],
        directories: SliceDirectories,
        events: Events,
        *,
        memory_is_scaled: bool,
        with_legacy: bool,
        version: str,
        proc: Path,
    ) -> None:
        self._node = node_name
        self._pods = pods
        self._cards = cards
        self._directories = directories
        self._events = events
        self._memory_is_scaled = memory_is_scaled
        self._with_legacy = with_legacy
        self._version = version
        self._meters = Meters(proc)
        self._feedback = FeedbackLoop()
        self._judge = Judge()
        self._reporter = Reporter(client, node_name)
        self._known_pods: list[Pod] = []
        self._tenancy = Tenancy(())
        self._tenants: dict[str, Path] = {}
        self._statement = Statement()
        self._worked_at: dict[Key, float] = {}
        self._scraping = asyncio.Lock()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._reporter.run())
            while True:
                await self.tick(time.monotonic())
                await asyncio.sleep(_TICK_SECONDS)

    async def tick(self, now: float) -> None:
        if (pods := list(self._pods.items.values())) != self._known_pods:
            self._known_pods, self._tenancy = pods, Tenancy(pods)
            self._tenants = self._directories.with_limits(pods)
        cards = self._cards()
        statement = self._statement = self._tenancy.statement(await asyncio.to_thread(self._measure, cards))
        self._worked_at = {
            key: now if account.busy_percent else self._worked_at[key]
            for key, account in statement.accounts.items()
            if account.busy_percent or key in self._worked_at
        }
        newly_over, suspects = self._judge.review(statement, now)
        for account in newly_over:
            self._warn(account)
        # Grants on a scaled card promise more than it has, so nobody can be said to take a neighbour's.
        self._reporter.name(() if self._memory_is_scaled else to_evict(suspects, statement, self._tenancy, cards))

    async def metrics(self) -> bytes:
        # One at a time, so that a driver that hangs holds one thread and not all.
        async with self._scraping:
            samples = chain(
                card_samples(self._node, self._cards(), self._statement),
                container_samples(self._statement, self._worked_at, time.monotonic()),
            )
            return await asyncio.to_thread(
                render_gauges, GAUGES, samples, with_legacy=self._with_legacy, version=self._version
            )

    def _measure(self, cards: Sequence[Card]) -> dict[str, Reading]:
        readings = self._meters.measure(card.uuid for card in cards)
        self._feedback.tick(self._tenants, readings)
        return readings

    def _warn(self, account: Account) -> None:
        if account.limit_bytes:
            reason, advice = "GpuMemoryOverLimit", "raise its limit, or check that its programs load the shim"
        else:
            reason, advice = "GpuNotGranted", "ask for a card in its limits, and use only the cards that it is given"
        log.warning("in %s, %s", account.pod, account)
        self._events.warn(account.pod, reason, f"On node {self._node}, {account}; {advice}")
