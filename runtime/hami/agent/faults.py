"""Taking faulty cards out of service, and telling their tenants."""

import asyncio
import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from ..kube.events import Events
from ..kube.mirror import Mirror
from ..model.pods import Pod
from .health import HealthProbe
from .inventory import Inventory

log = logging.getLogger(__name__)

_PROBE_SECONDS = 2


@dataclass(frozen=True)
class _Node:
    """`kubectl describe node` looks for events whose UID is the node's name."""

    name: str
    uid: str
    namespace: str = ""


async def watch_health(probe: HealthProbe, inventory: Inventory, node: str, pods: Mirror[Pod], events: Events) -> None:
    while True:
        faults = await asyncio.to_thread(probe.faults)
        if faults != inventory.faults:
            announce(inventory.faults, faults, node, pods.items.values(), events)
            inventory.set_faults(faults)
        await asyncio.sleep(_PROBE_SECONDS)


def announce(
    before: Mapping[str, str], now: Mapping[str, str], node: str, pods: Collection[Pod], events: Events
) -> None:
    subject = _Node(node, uid=node)
    for uuid in before.keys() - now.keys():
        log.info("card %s has recovered", uuid)
        events.note(subject, "GpuRecovered", f"Card {uuid} has recovered and takes pods again", kind="Node")
    for uuid, fault in now.items() - before.items():
        tenants = [pod for pod in pods if not pod.finished and _holds(pod, uuid)]
        found = f"Card {uuid} on {node} {fault}"
        log.warning("%s", found)
        names = ", ".join(sorted(map(str, tenants))) or "none"
        advice = "It takes no new pod until it recovers; see dmesg on the node"
        events.warn(subject, "GpuUnhealthy", f"{found}. {advice}. Its tenants: {names}", kind="Node")
        for pod in tenants:
            events.warn(pod, "GpuUnhealthy", f"{found}. If the pod's GPU work fails, delete the pod to move it")


def _holds(pod: Pod, uuid: str) -> bool:
    return any(part.uuid == uuid for slices in pod.slices.values() for part in slices)
