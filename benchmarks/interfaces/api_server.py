"""An API server in memory, over HTTP. It lists what it was given, accepts every write, and tells watches on request."""

import asyncio
import socket
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

import msgspec
from aiohttp import web

from hami.model.objects import Object
from hami.scheduler.waiting import WAKE_ANNOTATION

from ..scheduling.objects import SCHEDULER_NAME


class ApiServer:
    def __init__(self, objects: Iterable[Object]) -> None:
        self.wakes: asyncio.Queue[str] = asyncio.Queue()
        self._lists: defaultdict[str, list[msgspec.Raw]] = defaultdict(list)
        self._watches: defaultdict[str, list[web.StreamResponse]] = defaultdict(list)
        self._named: dict[str, dict[str, Any]] = {
            "hami-scheduler-tls": {"metadata": {"resourceVersion": "1"}},
            "hami-webhook": {"metadata": {"resourceVersion": "1"}, "webhooks": [{"clientConfig": {}}]},
        }
        for item in objects:
            self._lists[f"{item['kind'].lower()}s"].append(msgspec.Raw(msgspec.json.encode(item)))

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/{path:.*}", self._read), web.route("*", "/{path:.*}", self._write)]

    def begin_term(self) -> None:
        """As the kube-scheduler beside the measured process would."""
        spec = {"holderIdentity": f"{socket.gethostname()}_benchmark", "acquireTime": datetime.now(UTC)}
        self._named[SCHEDULER_NAME] = {"spec": spec}

    async def tell(self, plural: str, change: str, items: Iterable[Object]) -> None:
        lines = msgspec.json.Encoder().encode_lines([{"type": change, "object": item} for item in items])
        await self._watches[plural][-1].write(lines)

    async def expire_watch(self, plural: str) -> None:
        """Returns when the objects have been listed again, and a new watch is open."""
        watches = len(self._watches[plural])
        await self.tell(plural, "ERROR", [{"code": 410, "message": "too old resource version"}])
        while len(self._watches[plural]) == watches:
            await asyncio.sleep(0.01)

    async def _read(self, request: web.Request) -> web.StreamResponse:
        name, query = request.url.name, request.query
        if "fieldSelector" not in query:
            return _answer(self._named[name]) if name in self._named else web.Response(status=404)
        plural = "other pods" if "schedulerName!=" in query["fieldSelector"] else name
        if "watch" in query:
            response = web.StreamResponse()
            await response.prepare(request)
            self._watches[plural].append(response)
            await asyncio.Future()
        start = int(query["continue"] or 0)
        end = start + int(query["limit"])
        metadata = {"resourceVersion": "1", "continue": str(end) if end < len(self._lists[plural]) else ""}
        return _answer({"metadata": metadata, "items": self._lists[plural][start:end]})

    async def _write(self, request: web.Request) -> web.Response:
        body = msgspec.json.decode(await request.read())
        if request.url.name in self._named:
            self._named[request.url.name] |= body
        elif WAKE_ANNOTATION in body["metadata"].get("annotations", ()):
            self.wakes.put_nowait(request.url.parent.name)
        return _answer({})


def _answer(body: Object) -> web.Response:
    return web.Response(body=msgspec.json.encode(body), content_type="application/json")
