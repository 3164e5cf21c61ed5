"""The time that an extender takes to choose among 5,000 nodes, with the harness in kube-scheduler's place."""

import random
import socket
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from statistics import median

import aiohttp
import msgspec

from hami.model.objects import Object
from lab.errors import LabError

from ..rows import Row
from . import objects
from .api import Api
from .contender import LEASES, Contender
from .control_plane import ControlPlane
from .ours import Ours
from .peer import Hami
from .plan import Plan
from .processes import report, scratch_folder

NODES, FEW_CANDIDATES = 5_000, 500
FEW_PODS, PODS = 5_000, 50_000
ROUNDS = 9
OUR_CALLS_A_ROUND = 10
FLAT = 1.5
GIB = 1024


@dataclass(frozen=True)
class Cost:
    calls: dict[int, list[float]]  # milliseconds, by the number of candidates
    peak_mib: float

    @property
    def typical(self) -> float:
        return median(self.calls[NODES])

    def growth_from(self, other: "Cost", candidates: int = NODES) -> float:
        """Of the fastest calls: the two may have been measured at different moments, and disturbance only adds."""
        return min(self.calls[NODES]) / min(other.calls[candidates])

    def __str__(self) -> str:
        times = (
            f"{count:,} candidates {median(own):.2f} ms (fastest {min(own):.2f})" for count, own in self.calls.items()
        )
        return f"{', '.join(times)}, {self.peak_mib:.0f} MiB at most"


async def rows(cluster: ControlPlane, plan: Plan) -> list[Row]:
    await cluster.store.add(objects.nodes(NODES))
    # No pod is offered twice, so that no answer can be remembered.
    pods = iter(
        await cluster.api.create_all(objects.BURST_PODS, objects.burst(4 * (ROUNDS + 1) * (OUR_CALLS_A_ROUND + 1)))
    )
    await _lead(cluster.api)
    with scratch_folder() as folder:
        contenders: list[Contender] = [Ours(cluster, folder)]
        if plan.hami_scheduler:
            contenders.append(Hami(cluster, plan.hami_scheduler, throttled=False))
        await cluster.store.add(objects.small_residents(NODES, range(FEW_PODS // NODES)))
        ours_few, *hami_few = await _costs(contenders, pods, FEW_PODS)
        await cluster.store.add(objects.small_residents(NODES, range(FEW_PODS // NODES, PODS // NODES)))
        ours, *hami = await _costs(contenders, pods, PODS)

    peer = hami[0] if hami else None
    by_pods, by_candidates = ours.growth_from(ours_few), ours.growth_from(ours, FEW_CANDIDATES)
    linear = NODES // FEW_CANDIDATES
    return [
        Row(
            f"Filter at {NODES:,} nodes and {PODS:,} pods (ms)",
            ours.typical,
            peer.typical if peer else None,
            "at most a tenth of HAMi's",
            ours.typical <= peer.typical / 10 if peer else None,
        ),
        Row(
            "Peak memory there (MiB)",
            ours.peak_mib,
            peer.peak_mib if peer else None,
            "under 1 GiB",
            ours.peak_mib < GIB,
        ),
        Row(
            f"Fastest filter there over that at {FEW_PODS:,} pods (ratio)",
            by_pods,
            peer.growth_from(hami_few[0]) if peer else None,
            f"flat: at most {FLAT}",
            by_pods <= FLAT,
        ),
        Row(
            f"Fastest filter there over that for {FEW_CANDIDATES} candidates (ratio)",
            by_candidates,
            peer.growth_from(peer, FEW_CANDIDATES) if peer else None,
            f"linear at worst: at most {linear}",
            by_candidates <= linear,
        ),
    ]


async def _costs(contenders: Sequence[Contender], pods: Iterator[Object], resident_count: int) -> list[Cost]:
    names, shuffled = [objects.node_name(number) for number in range(NODES)], random.Random(0).sample
    extenders = {contender: contender.configuration()["extenders"][0] for contender in contenders}
    times: defaultdict[tuple[Contender, int], list[float]] = defaultdict(list)
    processes, costs = {}, []
    async with AsyncExitStack() as stack:
        session = await stack.enter_async_context(aiohttp.ClientSession())
        for contender, extender in extenders.items():
            (processes[contender],) = await stack.enter_async_context(contender.extenders())
            await processes[contender].wait_until("to find room", partial(_ask, session, extender, next(pods), names))
        for _ in range(ROUNDS):
            for count in (NODES, FEW_CANDIDATES):
                for contender, extender in extenders.items():
                    for _ in range(OUR_CALLS_A_ROUND if isinstance(contender, Ours) else 1):
                        times[contender, count].append(
                            await _ask(session, extender, next(pods), shuffled(names, count))
                        )
        for contender, process in processes.items():
            cost = Cost({count: times[contender, count] for count in (NODES, FEW_CANDIDATES)}, process.peak_mib())
            report(f"filter, {resident_count:,} pods, {contender.name}: {cost}, {process.cpu_seconds():.1f} CPU s")
            costs.append(cost)
    return costs


async def _ask(session: aiohttp.ClientSession, extender: Object, pod: Object, candidates: list[str]) -> float:
    """Milliseconds for the filter call, and for prioritize where kube-scheduler would call that too."""

    async def call(verb: str, names: list[str]) -> tuple[bytes, float]:
        body = msgspec.json.encode({"Pod": pod, "Nodes": None, "NodeNames": names})
        began = time.perf_counter()
        async with session.post(f"{extender['urlPrefix']}/{extender[verb]}", data=body, raise_for_status=True) as reply:
            return await reply.read(), (time.perf_counter() - began) * 1000

    answer, milliseconds = await call("filterVerb", candidates)
    if not (fitting := msgspec.json.decode(answer).get("NodeNames")):
        raise LabError(f"{extender['urlPrefix']} found no node for a pod that fits everywhere: {answer[:300]!r}")
    if len(fitting) > 1 and "prioritizeVerb" in extender:
        milliseconds += (await call("prioritizeVerb", fitting))[1]
    return milliseconds


async def _lead(api: Api) -> None:
    """Our extender answers only while its pod's kube-scheduler holds the Lease."""
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    held = {"holderIdentity": f"{socket.gethostname()}_benchmark", "leaseDurationSeconds": 3600, "renewTime": now}
    await api.send("POST", LEASES, {"metadata": {"name": objects.SCHEDULER_NAME}, "spec": held})
