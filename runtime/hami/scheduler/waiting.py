"""Waking pods that found no room."""

import asyncio
import logging
import time

from ..kube.client import ApiError, Client, pod_path
from ..model.pods import Pod
from ..placement.fit import DoesNotFit
from ..placement.ledger import Ledger

log = logging.getLogger(__name__)

WAKE_ANNOTATION = "hami.io/room-freed-at"
_HEAD_START_SECONDS = 2


class WaitingPods:
    """kube-scheduler retries when a pod ends, but may ask before our watch has heard of it, and then waits minutes.

    Any change to a waiting pod brings another try.
    """

    def __init__(self, client: Client, ledger: Ledger) -> None:
        self._client = client
        self._ledger = ledger
        self._pods: dict[str, Pod] = {}
        self._changed_nodes: set[str] = set()

    def add(self, pod: Pod) -> None:
        self._pods[pod.uid] = pod

    def discard(self, pod: Pod) -> None:
        self._pods.pop(pod.uid, None)

    def room_may_have_grown(self, node: str) -> None:
        self._changed_nodes.add(node)

    async def run(self) -> None:
        while True:
            nodes, self._changed_nodes = self._changed_nodes, set()
            # kube-scheduler's own retry usually works, and then no write is needed.
            await asyncio.sleep(_HEAD_START_SECONDS)
            await self.wake(nodes)

    async def wake(self, nodes: set[str]) -> None:
        for pod in list(self._pods.values()):
            if any(self._fits(pod, node) for node in nodes):
                self.discard(pod)
                change = {"metadata": {"uid": pod.uid, "annotations": {WAKE_ANNOTATION: str(int(time.time()))}}}
                try:
                    await self._client.patch(f"{pod_path(pod.namespace, pod.name)}/status", change)
                except ApiError as error:
                    log.warning("cannot wake %s: %s", pod, error)

    def _fits(self, pod: Pod, node: str) -> bool:
        try:
            self._ledger.place(pod, node)
        except DoesNotFit:
            return False
        return True
