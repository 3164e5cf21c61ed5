"""Keeping the ledger true to the cluster."""

import asyncio
from functools import partial
from typing import Any

from ..kube.client import Client
from ..kube.events import Events
from ..kube.mirror import Mirror
from ..model.budgets import Budget, read_budget
from ..model.escapes import TRUSTED_LABEL
from ..model.nodes import GpuNode, read_node
from ..model.objects import UNFINISHED, Object
from ..model.overuse import OveruseReport
from ..model.pods import Pod, read_pod
from ..model.quotas import Quota, read_quota
from ..model.vocabulary import Vocabulary
from ..placement.placer import Placer
from .reservations import Reservations
from .waiting import WaitingPods


class Cluster:
    def __init__(self, client: Client, placer: Placer, scheduler_name: str, words: Vocabulary) -> None:
        self.client = client
        self.placer = placer
        self.ledger = placer.ledger
        self.words = words
        self.events = Events(client, scheduler_name)
        self.waiting = WaitingPods(client, placer)
        self.reservations = Reservations(self.ledger, self.waiting.room_may_have_grown)
        self.trusted_namespaces: set[str] = set()
        self.overuse_reports: asyncio.Queue[tuple[str, OveruseReport]] = asyncio.Queue()
        self.has_new_slots = asyncio.Event()
        # Only pack weighs nodes' CPU and memory, and watching every pod is costly in a large cluster.
        self.needs_all_pods = asyncio.Event()

        # A finished pod leaves the selection; a terminating one keeps its share until its containers have stopped.
        def pods(selector: str) -> Mirror[Pod]:
            read = partial(read_pod, words=words)
            return Mirror(client, "/api/v1/pods", f"{selector},{UNFINISHED}", read, self._pod_changed, self._pod_ended)

        self.pods = pods(f"spec.schedulerName={scheduler_name}")
        self._other_pods = pods(f"spec.schedulerName!={scheduler_name},spec.nodeName!=")
        self.budgets = Mirror(client, "/apis/policy/v1/poddisruptionbudgets", "", read_budget, self._budget_changed)
        nodes, quotas = partial(read_node, words=words), partial(read_quota, words=words)
        self._mirrors: list[Mirror[Any]] = [
            Mirror(client, "/api/v1/nodes", "", nodes, self._node_changed, self._node_removed),
            Mirror(client, "/api/v1/resourcequotas", "", quotas, self._quota_changed, self._quota_removed),
            Mirror(client, "/api/v1/namespaces", "", _read_namespace, self._namespace_changed, self._namespace_removed),
            self.budgets,
            self.pods,
        ]

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            for mirror in self._mirrors:
                tasks.create_task(mirror.run())
            await self.needs_all_pods.wait()
            await self._other_pods.run()

    async def loaded(self) -> None:
        for mirror in self._mirrors:
            await mirror.loaded.wait()

    async def catch_up(self) -> None:
        """Returns once the ledger holds everything that was stored before the call."""
        await asyncio.gather(*(mirror.reload() for mirror in self._mirrors))

    def _pod_changed(self, pod: Pod) -> None:
        if pod.node:
            self.waiting.discard(pod)
            self.reservations.hand_over(pod.uid)
            before = self.ledger.tenants.get(pod.uid)
            self.ledger.hold(pod, pod.node, pod.slices)
            if before and (before.node, before.charges) != (pod.node, self.ledger.tenants[pod.uid].charges):
                self.waiting.room_may_have_grown()

    def _pod_ended(self, pod: Pod) -> None:
        self.waiting.discard(pod)
        self.reservations.hand_over(pod.uid)
        if self.ledger.release(pod.uid):
            self.waiting.room_may_have_grown()

    def _node_changed(self, node: GpuNode) -> None:
        if node.allocatable > self.ledger.table.node(node.name).allocatable:
            self.has_new_slots.set()
        self.ledger.set_node(node)
        self.waiting.room_may_have_grown()
        if node.overuse:
            self.overuse_reports.put_nowait((node.name, node.overuse))

    def _node_removed(self, node: GpuNode) -> None:
        self.ledger.remove_node(node.name)

    def _quota_changed(self, quota: Quota) -> None:
        self.ledger.quotas.set(quota)
        self.waiting.room_may_have_grown()
        for key in quota.idle_keys:
            advice = f"{key} limits nothing; write limits.{self.words.memory} or limits.{self.words.cores}"
            self.events.warn(quota, "UnknownGpuQuota", advice, kind="ResourceQuota")

    def _quota_removed(self, quota: Quota) -> None:
        self.ledger.quotas.remove(quota)
        self.waiting.room_may_have_grown()

    def _budget_changed(self, budget: Budget) -> None:
        if budget.allowed:
            self.waiting.budget_allows_more()

    def _namespace_changed(self, namespace: tuple[str, bool]) -> None:
        name, is_trusted = namespace
        (self.trusted_namespaces.add if is_trusted else self.trusted_namespaces.discard)(name)

    def _namespace_removed(self, namespace: tuple[str, bool]) -> None:
        self.trusted_namespaces.discard(namespace[0])


def _read_namespace(item: Object) -> tuple[str, bool]:
    return item["metadata"]["name"], item["metadata"].get("labels", {}).get(TRUSTED_LABEL) == "true"
