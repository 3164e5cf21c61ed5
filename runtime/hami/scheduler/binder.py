"""kube-scheduler's bind call: choose the cards, reserve them, and write the grant with the Binding."""

import asyncio
import logging
import time
from dataclasses import dataclass

from ..kube.client import REQUEST_SECONDS, ApiError, Client, pod_path
from ..model.grants import grant_annotations
from ..model.objects import Object
from ..model.pods import Pod, read_pod
from ..placement.fit import DoesNotFit
from .cluster import Cluster

log = logging.getLogger(__name__)

# By then the API server has given up on a write that never answered.
RESERVATION_SECONDS = REQUEST_SECONDS + 10
_NOT_FOUND = 404


class BindError(Exception):
    """kube-scheduler puts the message in the pod's events and schedules the pod again."""


@dataclass(frozen=True)
class _Reservation:
    pod: Pod
    node: str
    expires: float


class Binder:
    def __init__(self, client: Client, cluster: Cluster) -> None:
        self._client = client
        self._cluster = cluster
        self._reservations: dict[str, _Reservation] = {}

    async def bind(self, arguments: Object) -> Object:
        try:
            uid = arguments["PodUID"]
            pod = self._cluster.pods.items.get(uid) or await self._fetch(
                arguments["PodNamespace"], arguments["PodName"]
            )
            if pod is None or pod.uid != uid:
                raise BindError("the pod no longer exists")
            await self._bind(pod, arguments["Node"])
        except DoesNotFit as reason:
            return {"Error": f"another pod took the room on {arguments['Node']} first: {reason}"}
        except (BindError, ApiError) as error:
            return {"Error": str(error)}
        return {}

    async def run(self) -> None:
        while True:
            await asyncio.sleep(1)
            await self.settle(time.monotonic())

    async def settle(self, now: float) -> None:
        """Ends expired reservations. The watch accounts for a pod once it has seen it bound."""
        for uid, reservation in list(self._reservations.items()):
            if reservation.expires > now:
                continue
            if self._cluster.ledger.holds(uid) and not self._cluster.has_seen_bound(uid):
                try:
                    current = await self._fetch(reservation.pod.namespace, reservation.pod.name)
                except ApiError as error:
                    log.warning("cannot tell whether %s was bound: %s", reservation.pod, error)
                    continue
                if current and current.uid == uid and current.node and not current.finished:
                    continue
            self._end(reservation)

    async def _bind(self, pod: Pod, node: str) -> None:
        ledger = self._cluster.ledger
        # No await until the hold: binds overlap, and this is what keeps two of them from taking the same room.
        if ledger.holds(pod.uid):
            raise BindError("an earlier bind of this pod may have succeeded; waiting to learn its outcome")
        grant = ledger.place(pod, node)
        ledger.hold(pod, grant)
        reservation = self._reservations[pod.uid] = _Reservation(pod, node, time.monotonic() + RESERVATION_SECONDS)
        annotations = grant_annotations(grant, node, pod.container_names) if grant else {}
        binding = {
            "apiVersion": "v1",
            "kind": "Binding",
            "metadata": {"name": pod.name, "uid": pod.uid, "annotations": annotations},
            "target": {"kind": "Node", "name": node},
        }
        try:
            await self._client.create(f"{pod_path(pod.namespace, pod.name)}/binding", binding)
        except ApiError as error:
            if error.was_refused:
                self._end(reservation)
            raise
        log.info("bound %s to %s: %s", pod, node, dict(grant))

    def _end(self, reservation: _Reservation) -> None:
        uid = reservation.pod.uid
        if self._reservations.get(uid) is reservation:
            del self._reservations[uid]
            if not self._cluster.has_seen_bound(uid):
                self._cluster.release(reservation.pod, reservation.node)

    async def _fetch(self, namespace: str, name: str) -> Pod | None:
        try:
            return read_pod(await self._client.get(pod_path(namespace, name)))
        except ApiError as error:
            if error.status == _NOT_FOUND:
                return None
            raise
