"""The harness's own client, so that what judges the scheduler shares no code with it."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Iterable

import aiohttp
import msgspec
from prometheus_client.parser import text_string_to_metric_families

from hami.model.objects import Object
from lab.errors import LabError

WRITERS = 16
WRITE_VERBS = {"POST", "PUT", "PATCH", "APPLY", "DELETE", "DELETECOLLECTION"}
METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"


class Api:
    def __init__(self, session: aiohttp.ClientSession) -> None:
        self._session = session

    async def send(self, method: str, path: str, body: Object | None = None) -> bytes:
        headers = {"Content-Type": "application/merge-patch+json" if method == "PATCH" else "application/json"}
        data = None if body is None else msgspec.json.encode(body)
        async with self._session.request(method, path, data=data, headers=headers) as response:
            if not response.ok:
                raise LabError(f"{method} {path}: {await response.text()}")
            return await response.read()

    async def call(self, method: str, path: str, body: Object | None = None) -> Object:
        answer: Object = msgspec.json.decode(await self.send(method, path, body))
        return answer

    async def create_all(self, path: str, bodies: Iterable[Object]) -> list[Object]:
        turn = asyncio.Semaphore(WRITERS)

        async def create(body: Object) -> Object:
            async with turn:
                return await self.call("POST", path, body)

        return await asyncio.gather(*map(create, bodies))

    async def version(self, path: str) -> str:
        return str((await self.call("GET", f"{path}?limit=1"))["metadata"]["resourceVersion"])

    async def changes(self, path: str, since: str, field_selector: str = "") -> AsyncIterator[Object]:
        """The metadata of each object that changes after that version."""
        while True:  # the server drops a watch that falls behind
            query = {"watch": "true", "resourceVersion": since, "fieldSelector": field_selector}
            async with self._session.get(path, params=query, headers={"Accept": METADATA_ONLY}) as response:
                response.raise_for_status()
                async for line in response.content:
                    event = msgspec.json.decode(line)
                    if event["type"] == "ERROR":
                        raise LabError(f"cannot watch {path}: {event['object']['message']}")
                    since = event["object"]["metadata"]["resourceVersion"]
                    yield event["object"]["metadata"]

    async def writes(self) -> Counter[str]:
        """The server's own count, refused writes included. Leases are renewed by the clock, not for a pod."""
        lines = (await self.send("GET", "/metrics")).decode().splitlines()
        requests = "\n".join(line for line in lines if line.startswith("apiserver_request_total{"))
        counts: Counter[str] = Counter()
        for family in text_string_to_metric_families(requests):
            for sample in family.samples:
                verb, resource, part = (sample.labels[key] for key in ("verb", "resource", "subresource"))
                if verb in WRITE_VERBS and resource not in ("events", "leases"):
                    counts[f"{verb} {resource}/{part}".rstrip("/")] += int(sample.value)
        return counts
