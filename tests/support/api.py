"""An API server in memory, behind the runtime's client interface. Watches hear of changes only on `deliver`."""

import asyncio
from copy import deepcopy

from hami.kube.client import ApiError
from hami.model.pods import read_pod


def _plural(item):
    return f"{item['kind'].lower()}s"


def _is_listed(item, path, query):
    is_others = "schedulerName!=" in query["fieldSelector"]
    is_finished = (
        "status.phase!=" in query["fieldSelector"] and read_pod(item).finished if item["kind"] == "Pod" else False
    )
    return path.endswith(f"/{_plural(item)}") and not is_others and not is_finished


class FakeApi:
    def __init__(self, *objects):
        self.objects, self.patches, self.bindings, self.evicted, self.events = {}, [], [], [], []
        self.write_error, self.write_lands = None, True
        self._watches = []
        for item in objects:
            self.store(item)

    def store(self, item):
        self.objects[item["metadata"]["name"]] = item
        self._tell("MODIFIED", item)

    def delete(self, name):
        self._tell("DELETED", self.objects.pop(name))

    async def deliver(self):
        for _, _, backlog, queue in self._watches:
            while backlog:
                queue.put_nowait(backlog.pop(0))
        await self.settled()

    async def expire_watches(self):
        for _, _, backlog, _ in self._watches:
            backlog[:] = [{"type": "ERROR", "object": {"code": 410, "message": "too old resource version"}}]
        await self.deliver()

    async def settled(self):
        for _ in range(10):
            await asyncio.sleep(0)

    async def get(self, path, query=None):
        if query is not None:
            items = [item for item in self.objects.values() if _is_listed(item, path, query)]
            return {"items": deepcopy(items), "metadata": {"resourceVersion": "1"}}
        return deepcopy(self._at(path))

    async def create(self, path, body):
        await asyncio.sleep(0)
        if path.endswith("/events"):
            self.events.append((body["involvedObject"]["name"], body["reason"], body["message"]))
            return
        if self.write_lands:
            pod = self._at(path.rpartition("/")[0])
            (self._bind if path.endswith("/binding") else self._evict)(pod, body)
        if self.write_error:
            raise self.write_error

    async def patch(self, path, body):
        self.patches.append((path, body))
        if "/pods/" not in path:
            item = self._at(path)
            if body["metadata"]["resourceVersion"] != item["metadata"]["resourceVersion"]:
                raise ApiError(409, "conflict")
            item |= {**body, "metadata": {**item["metadata"], "resourceVersion": str(len(self.patches))}}

    async def watch(self, path, query):
        watch = (path, query, [], asyncio.Queue())
        self._watches.append(watch)
        try:
            while True:
                yield await watch[3].get()
        finally:
            self._watches = [other for other in self._watches if other is not watch]

    def _at(self, path):
        if (name := path.rpartition("/")[2]) not in self.objects:
            raise ApiError(404, "not found")
        return self.objects[name]

    def _bind(self, pod, binding):
        if pod["spec"].get("nodeName") or pod["metadata"]["uid"] != binding["metadata"]["uid"]:
            raise ApiError(409, "conflict")
        self.bindings.append(binding)
        pod["spec"]["nodeName"] = binding["target"]["name"]
        pod["metadata"]["annotations"] |= binding["metadata"]["annotations"]
        self.store(pod)

    def _evict(self, pod, eviction):
        if not eviction["deleteOptions"]["dryRun"]:
            self.evicted.append(pod["metadata"]["name"])
            pod["metadata"]["deletionTimestamp"] = "now"
            self.store(pod)

    def _tell(self, kind, item):
        told = deepcopy(item)
        told["metadata"].setdefault("resourceVersion", "2")
        for path, query, backlog, _ in self._watches:
            if _is_listed({**item, "status": {}}, path, query):
                backlog.append({"type": kind if _is_listed(item, path, query) else "DELETED", "object": told})
