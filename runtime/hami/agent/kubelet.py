"""What the agent asks of the kubelet."""

import base64
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import grpc
import msgspec
from google.protobuf.message import DecodeError

from ..model.pods import Pod
from . import protocol

_CALL_SECONDS = 10


class KubeletError(Exception):
    pass


@dataclass(frozen=True)
class Served:
    """A container for which the kubelet has stored our answer."""

    pod_uid: str
    container: str
    device_ids: frozenset[str]
    mounted: frozenset[str]


class Admitted:
    """The pods that the kubelet has taken on, the one being admitted included. It lists them without UIDs."""

    def __init__(self, pod_list: Any, resource: str) -> None:
        self._resource = resource
        self._listed = [((pod.namespace, pod.name), pod) for pod in pod_list.pods]
        self.names = {name for name, _ in self._listed}

    def includes(self, pod: Pod, served: Iterable[Served]) -> bool:
        """Not if the name's devices are another's: a force-deleted pod stays listed while the kubelet is behind."""
        own = {device for entry in served if entry.pod_uid == pod.uid for device in entry.device_ids}
        return any(
            own.issuperset(self._devices_of(listed))
            for name, listed in self._listed
            if name == (pod.namespace, pod.name)
        )

    def _devices_of(self, listed: Any) -> Iterator[str]:
        for container in listed.containers:
            for held in container.devices:
                yield from held.ids if held.resource == self._resource else ()


class _Entry(msgspec.Struct):
    PodUID: str
    ContainerName: str
    ResourceName: str
    DeviceIDs: dict[str, list[str]]
    AllocResp: str


class _Entries(msgspec.Struct):
    PodDeviceEntries: list[_Entry] | None


class _Checkpoint(msgspec.Struct):
    Data: _Entries


class Kubelet:
    def __init__(self, plugin_directory: Path, pod_resources_directory: Path, resource: str) -> None:
        self._resource = resource
        self.plugin_directory = plugin_directory
        self._pod_resources_socket = pod_resources_directory / "kubelet.sock"

    async def register(self, resource: str, socket_name: str, options: Any) -> None:
        request = protocol.RegisterRequest(
            version=protocol.API_VERSION, endpoint=socket_name, resource_name=resource, options=options
        )
        await _call(self.plugin_directory / "kubelet.sock", f"/{protocol.API_VERSION}.Registration/Register", request)

    async def admitted_pods(self) -> Admitted:
        answer = await _call(self._pod_resources_socket, "/v1.PodResourcesLister/List", protocol.Empty())
        return Admitted(protocol.PodList.FromString(answer), self._resource)

    def served(self) -> list[Served]:
        """From the checkpoint, which unlike the pod-resources API has UIDs and init containers."""
        path = self.plugin_directory / "kubelet_internal_checkpoint"
        try:
            entries = msgspec.json.decode(path.read_bytes(), type=_Checkpoint).Data.PodDeviceEntries or []
            return [_read_entry(entry) for entry in entries if entry.ResourceName == self._resource]
        except (OSError, ValueError, msgspec.DecodeError, DecodeError) as error:
            raise KubeletError(f"cannot read {path}: {error}") from error


def _read_entry(entry: _Entry) -> Served:
    return Served(
        entry.PodUID,
        entry.ContainerName,
        frozenset(device for devices in entry.DeviceIDs.values() for device in devices),
        _mounted_by(entry.AllocResp),
    )


@lru_cache(maxsize=1024)
def _mounted_by(stored_answer: str) -> frozenset[str]:
    allocation = protocol.Allocation.FromString(base64.b64decode(stored_answer))
    return frozenset(mount.host_path for mount in allocation.mounts)


async def _call(socket: Path, method: str, request: Any) -> bytes:
    # A channel of its own pool, so that a restarted kubelet is not met with an old connection's back-off.
    options = [("grpc.default_authority", "localhost"), ("grpc.use_local_subchannel_pool", 1)]
    async with grpc.aio.insecure_channel(f"unix://{socket}", options) as channel:
        try:
            answer: bytes = await channel.unary_unary(method)(request.SerializeToString(), timeout=_CALL_SECONDS)
        except grpc.aio.AioRpcError as error:
            raise KubeletError(f"{method} on {socket}: {error.details()}") from error
    return answer
