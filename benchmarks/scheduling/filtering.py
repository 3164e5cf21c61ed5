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
from statistics import quantiles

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
ROUNDS, QUICK_ROUNDS = 9, 3
OUR_CALLS_A_ROUND = 10
FLAT = 1.5
GIB = 1024


@dataclass(frozen=True)
class Cost:
    milliseconds: dict[int, float]  # by the number of candidates; the lower quartile, as disturbance only adds
    peak_mib: float


async def rows(cluster: ControlPlane, plan: Plan) -> list[Row]:
    rounds = QUICK_ROUNDS if plan.quick else ROUNDS
    await cluster.store.add(objects.nodes(NODES))
    # No pod is offered twice, so that no answer can be remembered.
    pods = iter(
        await cluster.api.create_all(objects.BURST_PODS, objects.burst(4 * (rounds + 1) * (OUR_CALLS_A_ROUND + 1)))
    )
    await _lead(cluster.api)
    with scratch_folder() as folder:
        contenders: list[Contender] = [Ours(cluster, folder)]
        if plan.hami_scheduler:
            contenders.append(Hami(cluster, plan.hami_scheduler, throttled=False))
        await cluster.store.add(objects.small_residents(NODES, range(FEW_PODS // NODES)))
        ours_few, *hami_few = await _costs(contenders, pods, rounds, FEW_PODS)
        await cluster.store.add(objects.small_residents(NODES, range(FEW_PODS // NODES, PODS // NODES)))
        ours, *hami = await _costs(contenders, pods, rounds, PODS)

    scene = f"{NODES:,} nodes and {PODS:,} pods"
    taken, peer_taken = ours.milliseconds[NODES], hami[0].milliseconds[NODES] if hami else None
    by_pods = taken / ours_few.milliseconds[NODES]
    peer_by_pods = peer_taken / hami_few[0].milliseconds[NODES] if peer_taken else None
    by_candidates = taken / ours.milliseconds[FEW_CANDIDATES]
    peer_by_candidates = peer_taken / hami[0].milliseconds[FEW_CANDIDATES] if peer_taken else None
    faster = taken <= peer_taken / 10 if peer_taken else None
    linear = NODES // FEW_CANDIDATES
    return [
        Row(f"Filter at {scene} (ms)", taken, peer_taken, "at most a tenth of HAMi's", faster),
        Row(
            "Peak memory there (MiB)",
            ours.peak_mib,
            hami[0].peak_mib if hami else None,
            "under 1 GiB",
            ours.peak_mib < GIB,
        ),
        Row(
            f"That time over the time at {FEW_PODS:,} pods (ratio)",
            by_pods,
            peer_by_pods,
            f"flat: at most {FLAT}",
            by_pods <= FLAT,
        ),
        Row(
            f"That time over the time for {FEW_CANDIDATES} candidates (ratio)",
            by_candidates,
            peer_by_candidates,
            f"follows them: {FLAT} to {FLAT * linear:.0f}",
            FLAT <= by_candidates <= FLAT * linear,
        ),
    ]


async def _costs(
    contenders: Sequence[Contender], pods: Iterator[Object], rounds: int, resident_count: int
) -> list[Cost]:
    names, shuffled = [objects.node_name(number) for number in range(NODES)], random.Random(0).sample
    extenders = {contender: contender.configuration()["extenders"][0] for contender in contenders}
    times: defaultdict[tuple[Contender, int], list[float]] = defaultdict(list)
    processes, costs = {}, []
    async with AsyncExitStack() as stack:
        session = await stack.enter_async_context(aiohttp.ClientSession())
        for contender, extender in extenders.items():
            (processes[contender],) = await stack.enter_async_context(contender.extenders())
            await processes[contender].wait_until("to find room", partial(_ask, session, extender, next(pods), names))
        for _ in range(rounds):
            for count in (NODES, FEW_CANDIDATES):
                for contender, extender in extenders.items():
                    for _ in range(OUR_CALLS_A_ROUND if isinstance(contender, Ours) else 1):
                        times[contender, count].append(
                            await _ask(session, extender, next(pods), shuffled(names, count))
                        )
        for contender, process in processes.items():
            cost = Cost(
                {count: quantiles(times[contender, count], method="inclusive")[0] for count in (NODES, FEW_CANDIDATES)},
                process.peak_mib(),
            )
            calls = ", ".join(f"{taken:.2f} ms for {count:,} candidates" for count, taken in cost.milliseconds.items())
            used = f"{cost.peak_mib:.0f} MiB at most, {process.cpu_seconds():.1f} CPU s with its start"
            report(f"filter, {resident_count:,} pods, {contender.name}: {calls}; {used}")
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
