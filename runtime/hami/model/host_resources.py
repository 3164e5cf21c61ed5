"""The CPU and memory that kube-scheduler counts for a pod."""

from typing import NamedTuple

from .objects import Object
from .quantity import parse_quantity
from .vocabulary import MIB


class HostResources(NamedTuple):
    cpu_milli: int = 0
    memory_mib: int = 0


def read_host_resources(amounts: Object) -> HostResources:
    cpu, memory = parse_quantity(amounts.get("cpu", 0)), parse_quantity(amounts.get("memory", 0))
    return HostResources(min(int(cpu * 1000), 1 << 31), min(int(memory / MIB), 1 << 31))


def requested_by(containers: list[tuple[Object, bool]]) -> HostResources:
    """Takes each container with whether it runs alone."""
    lasting = peak = HostResources()
    for container, is_alone in containers:
        if requests := (container.get("resources") or {}).get("requests"):
            cpu, memory = read_host_resources(requests)
            held = HostResources(lasting.cpu_milli + cpu, lasting.memory_mib + memory)
            peak = HostResources(*map(max, peak, held))
            if not is_alone:
                lasting = held
    return peak
