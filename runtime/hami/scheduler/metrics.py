"""HAMi's scheduler metrics."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from prometheus_client.core import GaugeMetricFamily

from ..kube.gauges import CARD_LABELS, LEGACY_CARD_LABELS, Gauge, Sample, render_gauges
from ..model.nodes import GpuNode
from ..model.quotas import UNLIMITED
from ..model.vocabulary import MIB, Vocabulary
from ..placement.ledger import Ledger, Tenant
from ..placement.table import Array
from ..placement.usage import Usage

_CARD, _OLD_CARD = CARD_LABELS, (*LEGACY_CARD_LABELS, "devicecores", "devicememorylimit")
_SLICE = ("namespace", "node", "pod", "container_index", "device_uuid")
_OLD_SLICE = ("podnamespace", "nodename", "podname", "containeridx", "deviceuuid")
_GAUGES = {
    "hami_gpu_memory_limit_bytes": Gauge("Memory that a card offers", _CARD, "GPUDeviceMemoryLimit", _OLD_CARD),
    "hami_gpu_core_limit_ratio": Gauge(
        "Percent of its time that a card offers", _CARD, "GPUDeviceCoreLimit", _OLD_CARD
    ),
    "hami_gpu_memory_allocated_bytes": Gauge(
        "Memory granted", (*_CARD, "device_cores"), "GPUDeviceMemoryAllocated", _OLD_CARD
    ),
    "hami_gpu_core_allocated_ratio": Gauge(
        "Percent of a card's time granted", _CARD, "GPUDeviceCoreAllocated", _OLD_CARD
    ),
    "hami_gpu_shared_count": Gauge("Containers on a card", _CARD, "GPUDeviceSharedNum", _OLD_CARD),
    "hami_node_gpu_overview": Gauge(
        "Bytes granted", (*_CARD, "device_cores", "device_memory_limit"), "nodeGPUOverview", _OLD_CARD
    ),
    "hami_node_gpu_memory_allocated_ratio": Gauge(
        "Memory granted, from 0 to 1", _CARD, "nodeGPUMemoryPercentage", _OLD_CARD[:3]
    ),
    "hami_vgpu_memory_allocated_bytes": Gauge(
        "Memory granted to a container", _SLICE, "vGPUMemoryAllocated", _OLD_SLICE
    ),
    "hami_vgpu_core_allocated_ratio": Gauge(
        "Percent of a card's time granted to a container", _SLICE, "vGPUCoreAllocated", _OLD_SLICE
    ),
    "hami_resource_quota_used": Gauge(
        "What a namespace holds",
        ("namespace", "quota_name", "limit"),
        "QuotaUsed",
        ("quotanamespace", "quotaName", "limit"),
    ),
    "hami_resource_quota_limit": Gauge("A namespace's strictest unscoped quota", ("namespace", "quota_name")),
}


@dataclass
class _Snapshot:
    nodes: list[GpuNode]
    used: Array
    tenants: list[Tenant]
    quotas: list[tuple[str, Usage, Usage]]
    words: Vocabulary

    def samples(self) -> Iterator[Sample]:
        return chain(self._cards(), self._slices(), self._quotas())

    def _cards(self) -> Iterator[Sample]:
        for row, node in enumerate(self.nodes):
            for place, card in enumerate(node.cards):
                used = Usage(*self.used[:, row, place].tolist())
                labels = (node.name, card.uuid, card.index, card.model, card.cores, card.memory_mib)
                yield "hami_gpu_memory_limit_bytes", labels, card.memory_mib * MIB
                yield "hami_gpu_core_limit_ratio", labels, card.cores
                yield "hami_gpu_memory_allocated_bytes", labels, used.memory_mib * MIB
                yield "hami_gpu_core_allocated_ratio", labels, used.cores
                yield "hami_gpu_shared_count", labels, used.slots
                yield "hami_node_gpu_overview", labels, used.memory_mib * MIB
                yield "hami_node_gpu_memory_allocated_ratio", labels, used.memory_mib / max(card.memory_mib, 1)

    def _slices(self) -> Iterator[Sample]:
        for pod in (tenant.pod for tenant in self.tenants):
            for index, container in enumerate(pod.containers):
                for part in pod.slices.get(container, ()):
                    labels = (pod.namespace, pod.node, pod.name, index, part.uuid)
                    yield "hami_vgpu_memory_allocated_bytes", labels, part.memory_mib * MIB
                    yield "hami_vgpu_core_allocated_ratio", labels, part.cores

    def _quotas(self) -> Iterator[Sample]:
        for namespace, used, limits in self.quotas:
            for resource, held, limit in zip(
                (self.words.count, self.words.memory, self.words.cores), used, limits, strict=True
            ):
                yield "hami_resource_quota_used", (namespace, resource, limit if limit < UNLIMITED else 0), held
                if limit < UNLIMITED:
                    yield "hami_resource_quota_limit", (namespace, resource), limit


async def render_metrics(
    ledger: Ledger | None, words: Vocabulary, *, with_legacy: bool, version: str, certificate_expiry: float
) -> bytes:
    """A follower passes no ledger, so that sums over both replicas count each card once."""
    expiry = GaugeMetricFamily("hami_webhook_certificate_expiry_seconds", "Unix time of its expiry", certificate_expiry)
    ledger = ledger or Ledger()
    table, tenants, quotas = ledger.table, list(ledger.tenants.values()), list(ledger.quotas.by_namespace())
    snapshot = _Snapshot(list(table.nodes), table.used.copy(), tenants, quotas, words)
    # A large cluster takes seconds, during which binds go on.
    return await asyncio.to_thread(
        render_gauges, _GAUGES, snapshot.samples(), expiry, with_legacy=with_legacy, version=version
    )
