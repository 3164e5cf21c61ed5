"""kube-scheduler's bind call: the grant is written with the Binding, in one request."""

import asyncio
import logging
import time

from ..kube.client import ApiError, get_if_present, pod_path
from ..model.grants import grant_annotations
from ..model.objects import Object
from ..model.pods import Pod, read_pod
from ..placement.placer import DoesNotFit
from .cluster import Cluster
from .reservations import MAY_BE_BOUND, Reservation, Stage

log = logging.getLogger(__name__)


class BindError(Exception):
    """kube-scheduler puts the message in the pod's events and schedules the pod again."""


class Binder:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._reservations = cluster.reservations

    async def bind(self, arguments: Object) -> Object:
        uid, node = arguments["PodUID"], arguments["Node"]
        pod = Pod(uid, arguments["PodNamespace"], arguments["PodName"])
        try:
            reservation = self._reservations.of(uid)
            known = reservation.pod if reservation else self._cluster.pods.items.get(uid) or await self._fetch(pod)
            if known is None:
                raise BindError("the pod no longer exists")
            await self._write(self._reserve(known, node))
        except (BindError, ApiError) as error:
            self._cluster.events.warn(pod, "BindingFailed", str(error))
            return {"Error": str(error)}
        if known.requests:
            self._cluster.events.note(pod, "BindingSucceed", f"Successfully binding node [{node}] to {pod}")
        return {}

    async def run(self) -> None:
        while True:
            await asyncio.sleep(1)
            await self.settle(time.monotonic())

    async def settle(self, now: float) -> None:
        """Ends expired reservations, unless the pod turns out to be bound and only the watch is behind."""
        for reservation in self._reservations.expired(now):
            if reservation.stage is Stage.BINDING:
                try:
                    current = await self._fetch(reservation.pod)
                except ApiError as error:
                    log.warning("cannot tell whether %s was bound: %s", reservation.pod, error)
                    continue
                if current and current.node and not current.finished:
                    continue
            self._reservations.withdraw(reservation)

    def _reserve(self, pod: Pod, node: str) -> Reservation:
        """Never waits: binds overlap, and that is what keeps two of them from taking the same room."""
        if self._reservations.may_be_bound(pod.uid):
            raise BindError(MAY_BE_BOUND)
        if earlier := self._reservations.of(pod.uid):
            if (earlier.stage, earlier.node) == (Stage.CHOSEN, node):
                return self._reservations.make(pod, node, earlier.grant, Stage.BINDING)
            self._reservations.withdraw(earlier)
        try:
            return self._reservations.make(pod, node, self._cluster.placer.grant(pod, node), Stage.BINDING)
        except DoesNotFit as reason:
            raise BindError(f"another pod took the room on {node} first: {reason}") from reason

    async def _write(self, reservation: Reservation) -> None:
        pod, node, grant = reservation.pod, reservation.node, reservation.grant
        trusted = pod.namespace in self._cluster.trusted_namespaces
        annotations = grant_annotations(grant, node, pod.containers, trusted=trusted, now=time.time()) if grant else {}
        binding = {
            "apiVersion": "v1",
            "kind": "Binding",
            "metadata": {"name": pod.name, "uid": pod.uid, "annotations": annotations},
            "target": {"kind": "Node", "name": node},
        }
        try:
            await self._cluster.client.create(f"{pod_path(pod.namespace, pod.name)}/binding", binding)
        except ApiError as error:
            if error.was_refused:
                self._reservations.withdraw(reservation)
            raise
        if grant and "topology-aware" in self._cluster.placer.card_policies(pod):
            self._warn_of_bad_links(pod, node)

    def _warn_of_bad_links(self, pod: Pod, node: str) -> None:
        if self._cluster.ledger.table.node(node).links()[1]:
            message = f"some cards on {node} disagree about their link, which counts as none; check nvidia-smi topo -m"
            self._cluster.events.warn(pod, "AsymmetricGPUP2PLink", message)

    async def _fetch(self, pod: Pod) -> Pod | None:
        found = await get_if_present(self._cluster.client, pod_path(pod.namespace, pod.name))
        if found is None:
            return None
        current = read_pod(found, self._cluster.words)
        return current if current.uid == pod.uid else None
