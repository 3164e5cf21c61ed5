"""HAMi's monitor metrics, and ours for health and overuse."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

import pynvml

from ...kube.gauges import CARD_LABELS, LEGACY_CARD_LABELS, Gauge, Sample
from ...model.cards import Card
from ...model.vocabulary import WHOLE
from ..discovery import handles
from .accounts import Key, Statement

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
    """Calls NVML, and leaves out what a card cannot tell."""
    for card in cards:
        # HAMi's monitor, unlike its scheduler, also prefixes a name that begins with NVIDIA.
        labels = (node, card.uuid, card.index, f"NVIDIA-{card.model.removeprefix('NVIDIA-')}")
        yield "hami_host_gpu_healthy", labels, card.healthy
        if card.uuid in statement.unowned_bytes:
            yield "hami_host_gpu_unowned_memory_bytes", labels, statement.unowned_bytes[card.uuid]
        with suppress(pynvml.NVMLError):
            yield "hami_host_gpu_memory_used_bytes", labels, pynvml.nvmlDeviceGetMemoryInfo(handles[card.uuid]).used
        with suppress(pynvml.NVMLError):
            rates = pynvml.nvmlDeviceGetUtilizationRates(handles[card.uuid])
            yield "hami_host_gpu_utilization_ratio", labels, rates.gpu
            yield "hami_host_gpu_memory_controller_utilization_ratio", labels[1:], rates.memory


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
