"""A device plugin's gRPC service, and staying registered with the kubelet."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import grpc

from ..kube.client import ApiError
from . import protocol
from .inventory import Inventory
from .kubelet import Kubelet, KubeletError
from .matching import Refused

log = logging.getLogger(__name__)

# A restarted kubelet fails the GPU pods that it admits before we have registered again.
_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Resource:
    name: str
    socket_name: str
    devices: Callable[[], Mapping[str, bool]]  # Whether each id is healthy.
    allocate: Callable[[Sequence[str]], Awaitable[Any]]
    prefer: Callable[[Sequence[str], Sequence[str], int], Awaitable[Sequence[str]]] | None = None
    confirm: Callable[[Sequence[str]], Awaitable[None]] | None = None


class DevicePlugin:
    def __init__(
        self, resource: Resource, kubelet: Kubelet, inventory: Inventory, report: Callable[[str], None]
    ) -> None:
        """`report` hears why the plugin is not serving, or an empty text once it is."""
        self._resource = resource
        self._kubelet = kubelet
        self._inventory = inventory
        self._report = report
        self._socket = kubelet.plugin_directory / resource.socket_name
        self._options = protocol.Options(pre_start_required=bool(resource.confirm), prefers=bool(resource.prefer))

    async def run(self) -> None:
        while True:
            server = grpc.aio.server(handlers=[self._service()])
            self._socket.unlink(missing_ok=True)
            server.add_insecure_port(f"unix://{self._socket}")
            await server.start()
            try:
                await self._stay_registered()
            finally:
                await server.stop(grace=None)

    async def _stay_registered(self) -> None:
        """Returns when the socket is gone, which is how a starting kubelet asks plugins to register again."""
        registered = False
        while self._socket.exists():
            if not registered:
                try:
                    await self._kubelet.register(self._resource.name, self._resource.socket_name, self._options)
                except KubeletError as error:
                    self._report(f"waiting for the kubelet: {error}")
                else:
                    registered = True
                    self._report("")
            await asyncio.sleep(_POLL_SECONDS)

    def _service(self) -> grpc.GenericRpcHandler:
        methods = {
            "GetDevicePluginOptions": _unary(protocol.Empty, self._get_options),
            "GetPreferredAllocation": _unary(protocol.PreferenceRequest, self._prefer),
            "Allocate": _unary(protocol.DeviceIdsList, self._allocate),
            "PreStartContainer": _unary(protocol.DeviceIds, self._pre_start),
            "ListAndWatch": grpc.unary_stream_rpc_method_handler(self._list_and_watch),
        }
        return grpc.method_handlers_generic_handler(f"{protocol.API_VERSION}.DevicePlugin", methods)

    async def _get_options(self, _: Any) -> Any:
        return self._options

    async def _prefer(self, request: Any) -> Any:
        prefer = self._resource.prefer
        choices = [await prefer(one.available, one.required, one.count) if prefer else [] for one in request.containers]
        return protocol.DeviceIdsList(containers=[{"ids": ids} for ids in choices])

    async def _allocate(self, request: Any) -> Any:
        return protocol.AllocateResponse(
            containers=[await self._resource.allocate(one.ids) for one in request.containers]
        )

    async def _pre_start(self, request: Any) -> Any:
        if self._resource.confirm:
            await self._resource.confirm(request.ids)
        return protocol.Empty()

    async def _list_and_watch(self, _request: bytes, _context: Any) -> AsyncIterator[bytes]:
        while True:
            changed, devices = self._inventory.changed, self._resource.devices().items()
            listed = [{"id": name, "health": "Healthy" if is_healthy else "Unhealthy"} for name, is_healthy in devices]
            yield protocol.DeviceList(devices=listed).SerializeToString()
            await changed.wait()


def _unary(request_type: Any, answer: Callable[[Any], Awaitable[Any]]) -> Any:
    async def handle(request: bytes, context: Any) -> Any:
        try:
            return (await answer(request_type.FromString(request))).SerializeToString()
        except (Refused, KubeletError, ApiError, OSError, ValueError) as error:
            log.warning("refused the kubelet: %s", error)
            await context.abort(grpc.StatusCode.FAILED_PRECONDITION, str(error))

    return grpc.unary_unary_rpc_method_handler(handle)
