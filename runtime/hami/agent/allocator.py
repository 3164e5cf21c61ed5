"""Answering the kubelet's calls about a container that shares cards."""

import asyncio
import logging
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from ..kube.client import ApiError, Client, pod_path
from ..kube.mirror import Mirror
from ..model.pods import Pod
from ..model.requests import Request
from .injection import Injector
from .inventory import Inventory, card_of_slot
from .kubelet import Admitted, Kubelet, KubeletError
from .matching import Refused, Unsettled, allowed_escape, check_grant, check_room, find_unserved
from .slices import IN_CONTAINER, SliceDirectories, are_our_mounts

log = logging.getLogger(__name__)

_PAUSE_SECONDS = 0.2


@dataclass
class Allocator:
    client: Client
    kubelet: Kubelet
    pods: Mirror[Pod]
    inventory: Inventory
    directories: SliceDirectories
    injector: Injector
    patience_seconds: float = 15  # The kubelet admits no other pod meanwhile.
    _preferred: tuple[set[str], Pod, Request] | None = None

    async def prefer(self, available: Sequence[str], required: Sequence[str], count: int) -> Sequence[str]:
        """Ids on the granted cards, so that a card's fault touches only its tenants and exporters name the right pods.

        Only a wish: the grant decides, whichever ids the kubelet takes.
        """
        self._preferred = None
        try:
            pod, request = await self._identify(count, patience_seconds=0)
        except (Refused, KubeletError, ApiError):
            return []
        free = {card_of_slot(device): device for device in available}
        wanted = {part.uuid for part in pod.grant[request.container]} - set(map(card_of_slot, required))
        ids = [*required, *(free[uuid] for uuid in sorted(wanted) if uuid in free)][:count]
        self._preferred = (set(ids), pod, request)
        return ids

    async def allocate(self, device_ids: Sequence[str]) -> Any:
        preferred, self._preferred = self._preferred, None
        # The kubelet allocates straight after asking for our preference, for the same container.
        if preferred and preferred[0] == set(device_ids):
            _, pod, request = preferred
        else:
            pod, request = await self._identify(len(device_ids), self.patience_seconds)
        slices = pod.grant[request.container]
        allocation = self.injector.allocation([part.uuid for part in slices])
        # The shim obeys the limits file; HAMi's variables are for the programs that read them.
        environment = {
            "CUDA_DEVICE_SM_LIMIT": str(request.cores),
            "CUDA_TASK_PRIORITY": str(request.priority),
            "CUDA_DEVICE_MEMORY_SHARED_CACHE": str(IN_CONTAINER / "region"),
            **{f"CUDA_DEVICE_MEMORY_LIMIT_{index}": f"{part.memory_mib}m" for index, part in enumerate(slices)},
        }
        for key, value in environment.items():
            allocation.envs.add(key=key, value=value)
        escape = allowed_escape(pod, request, self.inventory.cards)
        for mount in self.directories.create(pod.uid, request.container, slices, request.priority, escape):
            allocation.mounts.add(**mount)
        log.info("container %s of %s gets %s", request.container, pod, slices)
        return allocation

    async def confirm(self, device_ids: Sequence[str]) -> None:
        """The checkpoint names the container that really got each answer. A wrong match starts nothing."""
        owners = [entry for entry in self.kubelet.served() if entry.device_ids == set(device_ids)]
        if not owners:
            raise Refused(f"the kubelet's checkpoint has no container with devices {', '.join(device_ids)}")
        # Another plugin's answer, from before we took the node over, is not ours to judge.
        for owner in (owner for owner in owners if are_our_mounts(owner.mounted)):
            directory = self.directories.path_of(owner.pod_uid, owner.container)
            if str(directory) not in owner.mounted or not directory.is_dir():
                message = f"container {owner.container} does not hold its own GPU grant; create the pod again"
                await self._fail(owner.pod_uid, message)
                raise Refused(message)

    async def _identify(self, device_count: int, patience_seconds: float) -> tuple[Pod, Request]:
        deadline = time.monotonic() + patience_seconds
        admitted = await self.kubelet.admitted_pods()
        known = list(self.pods.items.values())
        # With a name that the watch has not brought yet, the only unserved pod that we know may be the wrong one.
        if admitted.names <= {(pod.namespace, pod.name) for pod in known}:
            try:
                return self._match(known, admitted, device_count)
            except Refused as error:
                log.info("asking the API server, as the watch may be behind: %s", error)
        while True:
            current, _ = await self.pods.fetch()
            try:
                return self._match(current.values(), admitted, device_count)
            except Unsettled:
                if time.monotonic() >= deadline:
                    raise
            await asyncio.sleep(_PAUSE_SECONDS)
            admitted = await self.kubelet.admitted_pods()

    def _match(self, pods: Collection[Pod], admitted: Admitted, device_count: int) -> tuple[Pod, Request]:
        served = self.kubelet.served()
        pod, request = find_unserved(pods, admitted, served)
        check_grant(pod, request, device_count, self.inventory.cards)
        check_room(pod, pods, served, self.inventory.cards)
        return pod, request

    async def _fail(self, pod_uid: str, message: str) -> None:
        """The kubelet would retry its stored answer for ever. A failed pod is replaced by its controller."""
        if pod := self.pods.items.get(pod_uid):
            status = {"phase": "Failed", "reason": "GpuGrantMismatch", "message": message}
            change = {"metadata": {"uid": pod.uid}, "status": status}
            await self.client.patch(f"{pod_path(pod.namespace, pod.name)}/status", change)
