"""HAMi's scheduler metrics."""

import asyncio
import platform
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from ..model.nodes import GpuNode
from ..model.quotas import UNLIMITED
from ..model.vocabulary import MIB, Vocabulary
from ..placement.ledger import Ledger, Tenant
from ..placement.table import Array
from ..placement.usage import Usage

_CARD = ("node", "device_uuid", "device_index", "device_type")
_SLICE = ("namespace", "node", "pod", "container_index", "device_uuid")
# Each metric's help, labels, and name before HAMi 2.9.
_METRICS = {
    "hami_gpu_memory_limit_bytes": ("Memory that a card offers", _CARD, "GPUDeviceMemoryLimit"),
    "hami_gpu_core_limit_ratio": ("Percent of its time that a card offers", _CARD, "GPUDeviceCoreLimit"),
    "hami_gpu_memory_allocated_bytes": ("Memory granted", (*_CARD, "device_cores"), "GPUDeviceMemoryAllocated"),
    "hami_gpu_core_allocated_ratio": ("Percent of a card's time granted", _CARD, "GPUDeviceCoreAllocated"),
    "hami_gpu_shared_count": ("Containers on a card", _CARD, "GPUDeviceSharedNum"),
    "hami_node_gpu_overview": ("Bytes granted", (*_CARD, "device_cores", "device_memory_limit"), "nodeGPUOverview"),
    "hami_node_gpu_memory_allocated_ratio": ("Memory granted, from 0 to 1", _CARD, "nodeGPUMemoryPercentage"),
    "hami_vgpu_memory_allocated_bytes": ("Memory granted to a container", _SLICE, "vGPUMemoryAllocated"),
    "hami_vgpu_core_allocated_ratio": ("Percent of a card's time granted to a container", _SLICE, "vGPUCoreAllocated"),
    "hami_resource_quota_used": ("What a namespace holds", ("namespace", "quota_name", "limit"), "QuotaUsed"),
    "hami_resource_quota_limit": ("A namespace's strictest unscoped quota", ("namespace", "quota_name"), ""),
}
_LEGACY_CARD = ("nodeid", "deviceuuid", "deviceidx", "devicetype", "devicecores", "devicememorylimit")
_LEGACY_LABELS = {
    "node": _LEGACY_CARD,
    "namespace": ("podnamespace", "nodename", "podname", "containeridx", "deviceuuid"),
    "nodeGPUMemoryPercentage": _LEGACY_CARD[:3],
    "QuotaUsed": ("quotanamespace", "quotaName", "limit"),
}

Sample = tuple[str, Sequence[object], float]


@dataclass
class _Snapshot(Collector):
    nodes: list[GpuNode]
    used: Array
    tenants: list[Tenant]
    quotas: list[tuple[str, Usage, Usage]]
    words: Vocabulary
    with_legacy: bool
    extra: list[GaugeMetricFamily]

    def collect(self) -> Iterable[GaugeMetricFamily]:
        families: dict[str, list[tuple[GaugeMetricFamily, int]]] = {}
        for name, (help_text, labels, old_name) in _METRICS.items():
            forms: list[tuple[str, Sequence[str]]] = [(name, labels)]
            if self.with_legacy and old_name:
                forms.append((old_name, (_LEGACY_LABELS.get(old_name) or _LEGACY_LABELS[labels[0]])[: len(labels)]))
            families[name] = [
                (GaugeMetricFamily(as_, help_text, labels=[*keys, "zone"]), len(keys)) for as_, keys in forms
            ]
        for samples in (self._cards(), self._slices(), self._quotas()):
            for name, values, value in samples:
                for family, count in families[name]:
                    family.add_metric([*map(str, values[:count]), "vGPU"], value)
        return [*self.extra, *(family for forms in families.values() for family, _ in forms)]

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
                for part in pod.grant.get(container, ()):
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
    build = GaugeMetricFamily("hami_build_info", "The running build", labels=["version", "compiler", "platform"])
    build.add_metric([version, f"python{platform.python_version()}", f"linux/{platform.machine()}"], 1)
    expiry = GaugeMetricFamily("hami_webhook_certificate_expiry_seconds", "Unix time of its expiry", certificate_expiry)
    ledger = ledger or Ledger()
    table, tenants, quotas = ledger.table, list(ledger.tenants.values()), list(ledger.quotas.by_namespace())
    snapshot = _Snapshot(list(table.nodes), table.used.copy(), tenants, quotas, words, with_legacy, [build, expiry])
    # A large cluster takes seconds, during which binds go on.
    return await asyncio.to_thread(generate_latest, snapshot)
