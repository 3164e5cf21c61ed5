"""One timed run: a contender starts on a queue of pending pods, and is timed from its first binding."""

import asyncio
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from lab.errors import LabError

from .contender import LEASES, Contender
from .objects import BURST_PODS
from .processes import cpu_seconds

FIRST_BINDING_SECONDS = 90


@dataclass(frozen=True)
class Run:
    bound: int
    seconds: float
    cpu_seconds: dict[str, float]
    writes: Counter[str]

    @property
    def rate(self) -> float:
        return self.bound / self.seconds

    @property
    def writes_per_pod(self) -> float:
        return self.writes.total() / self.bound

    def __str__(self) -> str:
        cpu = ", ".join(f"{name} {seconds:.2f}" for name, seconds in self.cpu_seconds.items())
        writes = ", ".join(f"{count} {kind}" for kind, count in self.writes.most_common())
        return f"{self.rate:.1f} pods/s ({self.bound} in {self.seconds:.1f} s)\n  CPU s: {cpu}\n  writes: {writes}"


async def time_burst(contender: Contender, pod_count: int, limit_seconds: float) -> Run:
    api = contender.cluster.api
    await api.send("DELETE", LEASES)  # or this kube-scheduler would wait for the last one's to expire
    bindings = api.changes(BURST_PODS, await api.version(BURST_PODS), "spec.nodeName!=")
    async with contender.extenders() as extenders:
        writes_before = await api.writes()
        with contender.kube_scheduler() as kube_scheduler:
            schedulers = [kube_scheduler, *extenders]
            processes = [*schedulers, *contender.cluster.processes]
            try:
                bound = {(await asyncio.wait_for(anext(bindings), FIRST_BINDING_SECONDS))["name"]}
            except TimeoutError:
                logs = "\n".join(process.last_words() for process in schedulers)
                raise LabError(f"{contender.name} bound no pod in {FIRST_BINDING_SECONDS} s.\n{logs}") from None
            began, cpu_before = time.monotonic(), cpu_seconds(processes)
            with suppress(TimeoutError):
                async with asyncio.timeout(limit_seconds):
                    while len(bound) < pod_count:
                        bound.add((await anext(bindings))["name"])
            seconds, cpu_after = time.monotonic() - began, cpu_seconds(processes)
            for process in processes:
                process.check_alive()
        writes = await api.writes() - writes_before
    return Run(len(bound), seconds, {name: cpu_after[name] - cpu_before[name] for name in cpu_after}, writes)
