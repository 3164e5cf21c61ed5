"""The device plugin's gRPC service, and staying registered with the kubelet."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

import grpc

from ..kube.client import ApiError
from . import protocol
from .allocator import Allocator
from .kubelet import KubeletError
from .matching import Refused

log = logging.getLogger(__name__)

SOCKET_NAME = "nvidia-gpu.sock"
# A restarted kubelet fails the GPU pods that it admits before we have registered again.
_POLL_SECONDS = 0.1


class DevicePlugin:
    def __init__(self, allocator: Allocator, report: Callable[[str], None]) -> None:
        """`report` hears why the plugin is not serving, or an empty text once it is."""
        self._allocator = allocator
        self._report = report
        self._socket = allocator.kubelet.plugin_directory / SOCKET_NAME
        self._options = protocol.Options(pre_start_required=True)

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
                    await self._allocator.kubelet.register(SOCKET_NAME, self._options)
                except KubeletError as error:
                    self._report(f"waiting for the kubelet: {error}")
                else:
                    registered = True
                    self._report("")
            await asyncio.sleep(_POLL_SECONDS)

    def _service(self) -> grpc.GenericRpcHandler:
        methods = {
            "GetDevicePluginOptions": _unary(protocol.Empty, self._get_options),
            "Allocate": _unary(protocol.AllocateRequest, self._allocate),
            "PreStartContainer": _unary(protocol.DeviceIds, self._pre_start),
            "ListAndWatch": grpc.unary_stream_rpc_method_handler(self._list_and_watch),
        }
        return grpc.method_handlers_generic_handler(f"{protocol.API_VERSION}.DevicePlugin", methods)

    async def _get_options(self, _: Any) -> Any:
        return self._options

    async def _allocate(self, request: Any) -> Any:
        allocations = [await self._allocator.allocate(container.ids) for container in request.containers]
        return protocol.AllocateResponse(containers=allocations)

    async def _pre_start(self, request: Any) -> Any:
        await self._allocator.confirm(request.ids)
        return protocol.Empty()

    async def _list_and_watch(self, _request: bytes, _context: Any) -> AsyncIterator[bytes]:
        """A device is only a slot to the kubelet: the grant, not the id, says which card a container gets."""
        devices = [
            {"id": f"{card.uuid}-{slot}", "health": "Healthy" if card.healthy else "Unhealthy"}
            for card in self._allocator.cards
            for slot in range(card.slots)
        ]
        yield protocol.DeviceList(devices=devices).SerializeToString()
        await asyncio.Future()


def _unary(request_type: Any, answer: Callable[[Any], Awaitable[Any]]) -> Any:
    async def handle(request: bytes, context: Any) -> Any:
        try:
            return (await answer(request_type.FromString(request))).SerializeToString()
        except (Refused, KubeletError, ApiError) as error:
            log.warning("refused the kubelet: %s", error)
            await context.abort(grpc.StatusCode.FAILED_PRECONDITION, str(error))

    return grpc.unary_unary_rpc_method_handler(handle)
