"""Making kube-scheduler retry the pods that it refused for lack of a slot, when a node offers more.

It should do so itself. But its test of whether a changed node would help forgets which resources it ignores, and no
node has memory or cores, so a slice's pod would wait minutes. We never saw such a pod, and changing it does nothing.

What does bring another try is a withdrawn nomination: it counts as freed room, for all pods up to that one's priority.
"""

import asyncio
import logging
from collections.abc import Callable

from ..kube.client import ApiError, pod_path
from ..model.pods import Pod
from .cluster import Cluster

log = logging.getLogger(__name__)

# For kube-scheduler's own watch to see the node.
_PAUSE_SECONDS = 1
# A real node would be tried first and alone, whatever the policy, and could lose pods to a needless preemption.
_NO_NODE = "hami-new-slots"


class NewSlots:
    def __init__(self, cluster: Cluster, is_leading: Callable[[], bool]) -> None:
        self._cluster = cluster
        self._is_leading = is_leading

    async def run(self) -> None:
        while True:
            await self.announce_next()

    async def announce_next(self) -> None:
        await self._cluster.has_new_slots.wait()
        self._cluster.has_new_slots.clear()
        await asyncio.sleep(_PAUSE_SECONDS)
        refused = (pod for pod in self._cluster.pods.items.values() if pod.is_refused and pod.requests)
        if self._is_leading() and (pod := max(refused, key=lambda pod: pod.priority, default=None)):
            await self._nominate(pod, _NO_NODE)
            await self._nominate(pod, None)

    async def _nominate(self, pod: Pod, node: str | None) -> None:
        change = {"metadata": {"uid": pod.uid}, "status": {"nominatedNodeName": node}}
        try:
            await self._cluster.client.patch(f"{pod_path(pod.namespace, pod.name)}/status", change)
        except ApiError as error:
            log.info("cannot have the pending pods tried again through %s: %s", pod, error)
