"""An API server in memory, behind the runtime's client interface."""

import asyncio
from copy import deepcopy

from hami.kube.client import ApiError


class FakeApi:
    def __init__(self, *objects):
        self.objects = {item["metadata"]["name"]: item for item in objects}
        self.patches = []
        self.bindings = []
        self.bind_error = None
        self.bind_lands = True
        self.events = asyncio.Queue()

    async def get(self, path, query=None):
        if query is not None:
            items = [item for item in self.objects.values() if ("namespace" in item["metadata"]) == ("pods" in path)]
            return {"items": deepcopy(items), "metadata": {"resourceVersion": "1"}}
        name = path.rpartition("/")[2]
        if name not in self.objects:
            raise ApiError(404, "not found")
        return deepcopy(self.objects[name])

    async def create(self, _path, binding):
        await asyncio.sleep(0)
        if self.bind_lands:
            self.bindings.append(binding)
            pod = self.objects[binding["metadata"]["name"]]
            pod["spec"]["nodeName"] = binding["target"]["name"]
            pod["metadata"]["annotations"] |= binding["metadata"]["annotations"]
        if self.bind_error:
            raise self.bind_error

    async def patch(self, path, body):
        self.patches.append((path, body))

    async def watch(self, path, _query):
        if "pods" not in path:
            await asyncio.Future()
        while True:
            yield await self.events.get()

    async def announce(self, kind, item):
        self.events.put_nowait(
            {"type": kind, "object": {**item, "metadata": {**item["metadata"], "resourceVersion": "2"}}}
        )
        await self.settled()

    async def expire_watch(self):
        self.events.put_nowait({"type": "ERROR", "object": {"code": 410, "message": "too old resource version"}})
        await self.settled()

    async def settled(self):
        for _ in range(5):
            await asyncio.sleep(0)
