"""One life of the scheduler's process, from its start to its stop, with each interface timed on the way."""

import asyncio
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import msgspec
from aiohttp import web
from aiohttp.test_utils import TestServer

from hami.model.objects import Object

from . import cluster
from .api_server import ApiServer
from .program import Program, started

CALLS, SLOW_CALLS = 9, 3


async def measure(node_count: int) -> dict[str, float]:
    objects = list(cluster.objects(node_count))
    api, application = ApiServer(objects), web.Application()
    application.add_routes(api.routes())
    with tempfile.TemporaryDirectory() as folder:
        async with TestServer(application) as server, started(server.port or 0, Path(folder)) as program:
            session = _Session(api, program, objects)
            await session.start()
            await session.serve()
            await session.follow()
            await session.place()
            await session.wake()
            await session.stop()
    return {name: median(figures) for name, figures in session.figures.items()}


class _Session:
    def __init__(self, api: ApiServer, program: Program, objects: list[Object]) -> None:
        self.figures: defaultdict[str, list[float]] = defaultdict(list)
        self._api = api
        self._program = program
        self._nodes = [item["metadata"]["name"] for item in objects if item["kind"] == "Node"]
        self._residents = [item for item in objects if item["kind"] == "Pod"]

    async def start(self) -> None:
        with self._wall("Start to ready"):
            await self._program.ready()
        self.figures["Start to ready (CPU ms)"].append(self._program.cpu_milliseconds())
        with self._wall("Lease taken to first answer"):
            self._api.begin_term()
            await self._filter(cluster.pod([]))

    async def serve(self) -> None:
        for _ in range(CALLS):
            with self._cpu("Readiness probe"):
                await self._program.ask("metrics", "/readyz")
            for count in (1, 30):
                item = cluster.pod([cluster.container(1, 1024)] * count)
                review = {"request": {"uid": "review", "namespace": item["metadata"]["namespace"], "object": item}}
                with self._cpu(f"Admission, containers: {count}"):
                    await self._program.ask("webhook", "/webhook", review)
        for _ in range(SLOW_CALLS):
            with self._cpu("Metrics scrape"):
                await self._program.ask("metrics", "/metrics")

    async def follow(self) -> None:
        for _ in range(SLOW_CALLS):
            with self._cpu("Relist of nodes and pods"):
                await self._api.expire_watch("nodes")
                await self._api.expire_watch("pods")

    async def place(self) -> None:
        for kind, arguments in cluster.arrivals(len(self._nodes)).items():
            for _ in range(SLOW_CALLS if "priority" in arguments else CALLS):
                await self._schedule(kind, cluster.pod(**arguments))
        victims: Object = {name: {"Pods": []} for name in self._nodes[:100]}
        for _ in range(SLOW_CALLS):
            urgent = cluster.pod([cluster.container(1, 40960, 100)], priority=10)
            with self._cpu("Preempt, 100 candidates"):
                await self._extender("preempt", {"Pod": urgent, "NodeNameToMetaVictims": victims})

    async def wake(self) -> None:
        """With as many waiting pods as nodes, no two alike, of which one gets its room."""
        for number in range(len(self._nodes)):
            await self._filter(cluster.pod([cluster.container(8, 81920 - number)]))
        for node in self._nodes[:: len(cluster.MODELS)][:SLOW_CALLS]:
            await self._filter(cluster.pod([cluster.container(2, 15360)]), [node])
            await asyncio.sleep(1.5)
            tenants = [item for item in self._residents if item["spec"]["nodeName"] == node]
            with self._cpu("Freed room to woken pod"):
                await self._api.tell("pods", "DELETED", tenants)
                await self._api.wakes.get()

    async def stop(self) -> None:
        with self._wall("Stop"):
            self._program.process.terminate()
            await self._program.process.wait()

    async def _schedule(self, kind: str, item: Object) -> None:
        metadata = item["metadata"]
        await self._api.tell("pods", "ADDED", [item])
        with self._cpu(f"Filter, {kind}"):
            fitting = await self._filter(item)
        if len(fitting) > 1:
            with self._cpu("Prioritize"):
                await self._program.ask("extender", "/prioritize", {"Pod": item, "NodeNames": fitting})
        if fitting:
            names = {"PodName": metadata["name"], "PodNamespace": metadata["namespace"], "PodUID": metadata["uid"]}
            with self._cpu("Bind"):
                await self._extender("bind", names | {"Node": fitting[0]})
        # So that every arrival meets the same cluster.
        await self._api.tell("pods", "DELETED", [item])
        await asyncio.sleep(0.005)

    async def _filter(self, item: Object, nodes: Sequence[str] = ()) -> list[str]:
        return list((await self._extender("filter", {"Pod": item, "NodeNames": nodes or self._nodes}))["NodeNames"])

    async def _extender(self, verb: str, arguments: Object) -> Object:
        answer: Object = msgspec.json.decode(await self._program.ask("extender", f"/{verb}", arguments))
        if "Error" in answer:
            raise SystemExit(f"The scheduler refused {verb}: {answer['Error']}")
        return answer

    @contextmanager
    def _cpu(self, name: str) -> Iterator[None]:
        before = self._program.cpu_milliseconds()
        yield
        self.figures[f"{name} (CPU ms)"].append(self._program.cpu_milliseconds() - before)

    @contextmanager
    def _wall(self, name: str) -> Iterator[None]:
        before = time.perf_counter()
        yield
        self.figures[f"{name} (ms)"].append((time.perf_counter() - before) * 1000)
