"""HAMi's monitor metrics, and ours for health and overuse."""

from collections.abc import Iterable, Iterator, Mapping

from ...kube.gauges import CARD_LABELS, LEGACY_CARD_LABELS, Gauge, Sample
from ...model.cards import Card
from ...model.vocabulary import WHOLE
from .accounts import Key, Statement
from .readings import read_totals

_CARD, _OLD_CARD = CARD_LABELS, LEGACY_CARD_LABELS
_USE = ("namespace", "pod", "container", "vdevice_index", "device_uuid")
_OLD_USE = ("podnamespace", "podname", "ctrname", "vdeviceid", "deviceuuid")
GAUGES = {
    "hami_host_gpu_memory_used_bytes": Gauge("Memory in use on a card", _CARD, "HostGPUMemoryUsage", _OLD_CARD),
    "hami_host_gpu_utilization_ratio": Gauge(
        "Percent of a card's time in use", _CARD, "HostCoreUtilization", _OLD_CARD
    ),
    "hami_host_gpu_memory_controller_utilization_ratio": Gauge("Percent of the time that memory is busy", _CARD[1:]),
    "hami_host_gpu_healthy": Gauge("1 while a card is healthy", _CARD),
    "hami_host_gpu_unowned_memory_bytes": Gauge("Memory that processes of no known pod hold", _CARD),
    "hami_vgpu_memory_used_bytes": Gauge(
        "Memory that a container holds", _USE, "vGPU_device_memory_usage_in_bytes", _OLD_USE
    ),
    "hami_vgpu_memory_limit_bytes": Gauge(
        "Memory granted to a container", _USE, "vGPU_device_memory_limit_in_bytes", _OLD_USE
    ),
    "hami_container_device_memory_bytes": Gauge(
        "Memory that a container holds", _USE, "Device_memory_desc_of_container", _OLD_USE
    ),
    "hami_container_device_utilization_ratio": Gauge(
        "Percent of a card's time that a container uses", _USE, "Device_utilization_desc_of_container", _OLD_USE
    ),
    "hami_container_last_kernel_elapsed_seconds": Gauge(
        "Time since a container last used a card", _USE, "Device_last_kernel_of_container", _OLD_USE
    ),
    "hami_container_memory_over_limit_bytes": Gauge("Memory that a container holds beyond its limit", _USE),
    "hami_container_ungranted_memory_bytes": Gauge("Memory that a container holds on a card it was not granted", _USE),
}


def card_samples(node: str, cards: Iterable[Card], statement: Statement) -> Iterator[Sample]:
    """Calls NVML."""
    for card in cards:
        # HAMi's monitor, unlike its scheduler, also prefixes a name that begins with NVIDIA.
        labels = (node, card.uuid, card.index, f"NVIDIA-{card.model.removeprefix('NVIDIA-')}")
        totals = read_totals(card.uuid)
        samples = (
            ("hami_host_gpu_healthy", labels, card.healthy),
            ("hami_host_gpu_memory_used_bytes", labels, totals.memory_bytes),
            ("hami_host_gpu_utilization_ratio", labels, totals.busy_percent),
            ("hami_host_gpu_memory_controller_utilization_ratio", labels[1:], totals.memory_busy_percent),
            ("hami_host_gpu_unowned_memory_bytes", labels, statement.unowned_bytes.get(card.uuid)),
        )
        yield from ((name, values, value) for name, values, value in samples if value is not None)


def container_samples(statement: Statement, worked_at: Mapping[Key, float], now: float) -> Iterator[Sample]:
    for key, account in statement.accounts.items():
        place = "" if account.place is None else account.place
        labels = (account.pod.namespace, account.pod.name, account.container, place, account.card)
        yield "hami_vgpu_memory_used_bytes", labels, account.used_bytes
        yield "hami_container_device_memory_bytes", labels, account.used_bytes
        if account.limit_bytes:
            yield "hami_vgpu_memory_limit_bytes", labels, account.limit_bytes
            yield "hami_container_memory_over_limit_bytes", labels, account.excess_bytes
        else:
            yield "hami_container_ungranted_memory_bytes", labels, account.excess_bytes
        if statement.readings[account.card].knows_busy_time:
            yield "hami_container_device_utilization_ratio", labels, min(round(account.busy_percent), WHOLE)
        if key in worked_at:
            yield "hami_container_last_kernel_elapsed_seconds", labels, int(now - worked_at[key])
