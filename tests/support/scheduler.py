"""The scheduler on an API server in memory, driven step by step as kube-scheduler would."""

import asyncio
import math
from contextlib import suppress

from hami.model.vocabulary import STANDARD
from hami.placement.ledger import Ledger
from hami.placement.placer import Placer
from hami.scheduler.binder import Binder
from hami.scheduler.cluster import Cluster
from hami.scheduler.extender import Extender
from hami.scheduler.preemptor import Preemptor
from tests.support.api import FakeApi


class Site:
    def __init__(self, *objects):
        self.api = FakeApi(*objects)
        self._runner = asyncio.Runner()
        self.run = self._runner.run
        self._tasks = []
        self.restart()

    def close(self):
        assert not any(task.done() for task in self._tasks)
        self._runner.close()

    def restart(self):
        async def start():
            for task in self._tasks:
                task.cancel()
                with suppress(asyncio.CancelledError):
                    await task
            self.cluster = Cluster(self.api, Placer(Ledger()), "hami-scheduler", STANDARD)
            self.ledger, self.binder, self.preemptor = (
                self.cluster.ledger,
                Binder(self.cluster),
                Preemptor(self.cluster),
            )
            self.extender = Extender(self.cluster, self.preemptor)
            self._tasks = [asyncio.create_task(worker.run()) for worker in (self.cluster, self.preemptor)]
            await self.cluster.loaded()
            await self.api.settled()

        self.run(start())

    def deliver(self):
        self.run(self.api.settled())
        self.run(self.api.deliver())

    def filter(self, name, nodes=None):
        nodes = nodes or [name for name, item in self.api.objects.items() if item["kind"] == "Node"]
        return self.run(self.extender.filter({"Pod": self.api.objects[name], "NodeNames": nodes}))

    def binding(self, name, node):
        return self.binder.bind({"PodName": name, "PodNamespace": "team", "PodUID": f"uid-{name}", "Node": node})

    def bind(self, name, node):
        return self.run(self.binding(name, node))

    def schedule(self, item, nodes=None):
        """Returns the node, or None."""
        name = item["metadata"]["name"]
        self.api.store(item)
        node = next(iter(self.filter(name, nodes)["NodeNames"]), None)
        if node:
            assert self.bind(name, node) == {}
        self.deliver()
        return node

    def expire_reservations(self):
        self.run(self.binder.settle(math.inf))

    def woken(self):
        self.api.patches.clear()
        self.run(self.cluster.waiting.wake(self.cluster.reservations))
        return [path.split("/")[-2] for path, _ in self.api.patches]

    def events(self):
        async def flush():
            with suppress(TimeoutError):
                await asyncio.wait_for(self.cluster.events.run(), 0.05)

        self.run(flush())
        return self.api.events
