"""The little of a kubelet and an API server that the agent talks to."""

import asyncio
import base64
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import grpc
from aiohttp import web

from hami.agent import protocol
from hami.model.objects import Object

RESOURCE = "nvidia.com/gpu"


class ApiServer:
    def __init__(self) -> None:
        self.pods: list[Object] = []
        self._watches: list[web.StreamResponse] = []

    async def add(self, pod: Object) -> None:
        self.pods.append(pod)
        for watch in self._watches:
            await watch.write(json.dumps({"type": "ADDED", "object": pod}).encode() + b"\n")

    async def answer(self, request: web.BaseRequest) -> web.StreamResponse:
        is_of_pods = request.path == "/api/v1/pods"
        if "watch" not in request.query:
            return web.json_response({"metadata": {"resourceVersion": "1"}, "items": self.pods if is_of_pods else []})
        watch = web.StreamResponse()
        await watch.prepare(request)
        if is_of_pods:
            self._watches.append(watch)
        await asyncio.Event().wait()
        return watch


class Kubelet:
    def __init__(self, root: Path) -> None:
        self.admitted = protocol.PodList()
        self.registered = asyncio.Event()
        self._checkpoint = root / "plugins/kubelet_internal_checkpoint"
        self._entries: list[Object] = []
        self.server = grpc.aio.server()
        for service, method, answer in (
            ("v1beta1.Registration", "Register", self._register),
            ("v1.PodResourcesLister", "List", self._list),
        ):
            handlers: dict[str, Any] = {method: grpc.unary_unary_rpc_method_handler(answer)}
            self.server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(service, handlers)])
        for socket in ("kubelet.sock", "plugins/kubelet.sock"):
            self.server.add_insecure_port(f"unix://{root / socket}")

    def keep_answer(self, pod_uid: str, ids: Sequence[str], allocation: Any) -> None:
        answer = base64.b64encode(allocation.SerializeToString()).decode()
        owner = {"PodUID": pod_uid, "ContainerName": "main", "ResourceName": RESOURCE}
        self._entries.append({**owner, "DeviceIDs": {"-1": ids}, "AllocResp": answer})

    def write_checkpoint(self) -> None:
        self._checkpoint.write_text(json.dumps({"Data": {"PodDeviceEntries": self._entries}}))

    async def _register(self, _request: bytes, _context: Any) -> bytes:
        self.registered.set()
        return b""

    async def _list(self, _request: bytes, _context: Any) -> Any:
        return self.admitted.SerializeToString()
