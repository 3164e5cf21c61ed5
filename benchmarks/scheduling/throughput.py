"""Pods bound per second, and the writes that each cost."""

from collections import defaultdict
from statistics import median

from ..rows import Row
from . import objects
from .audit import check_grants
from .burst import Run, time_burst
from .contender import Contender
from .control_plane import ControlPlane
from .ours import Ours
from .peer import Hami
from .plan import Plan
from .processes import report, scratch_folder

NODES, PODS, ROUNDS = 1_000, 1_000, 3
LIMIT_SECONDS, HAMI_SECONDS, THROTTLED_HAMI_SECONDS = 30, 6, 15
SHARE_OF_KUBE_SCHEDULER = {"plain": 0.8, "soft": 0.6}
TIMES_HAMI = {"HAMi's defaults": 20, "HAMi unthrottled": 2}
WORDS = {"empty": "empty", "full": "70% full", "plain": "plain pods", "soft": "soft preferences"}


async def rows(cluster: ControlPlane, plan: Plan, part: str) -> list[Row]:
    fill, kind = part.split("-")
    await cluster.store.add(objects.nodes(NODES))
    if fill == "full":
        await cluster.store.add(objects.residents_filling_70_percent(NODES))
    await cluster.api.create_all(objects.BURST_PODS, objects.burst(PODS, soft=kind == "soft"))
    runs = await _alternate(cluster, plan, part)

    scene = f"{WORDS[fill]}, {WORDS[kind]}"
    # The best run of each, because disturbance only slows.
    rates = {name: max(run.rate for run in own) for name, own in runs.items()}
    ours, found = rates[Ours.name], []
    for name, factor in {Contender.name: SHARE_OF_KUBE_SCHEDULER[kind], **TIMES_HAMI}.items():
        peer = rates.get(name)
        met = None if peer is None else ours >= factor * peer
        found.append(Row(f"Pods bound a second, {scene}, beside {name}", ours, peer, f"at least {factor} times", met))
        if peer:
            report(f"{part}: {ours / peer:.2f} times {name}")
    writes = {name: median(run.writes_per_pod for run in own) for name, own in runs.items()}
    per_pod = writes[Ours.name]
    return [*found, Row(f"API writes a pod, {scene}", per_pod, writes.get("HAMi unthrottled"), "1", per_pod < 1.005)]


async def _alternate(cluster: ControlPlane, plan: Plan, part: str) -> dict[str, list[Run]]:
    pending = await cluster.store.save_pods(objects.BURST_NAMESPACE)
    runs: defaultdict[str, list[Run]] = defaultdict(list)
    with scratch_folder() as folder:
        ours = Ours(cluster, folder)
        turns = [(Contender(cluster), LIMIT_SECONDS), (ours, LIMIT_SECONDS)]
        if plan.hami_scheduler:
            turns.append((Hami(cluster, plan.hami_scheduler, throttled=False), HAMI_SECONDS))
        turns *= ROUNDS
        if plan.hami_scheduler:  # once, because a timer sets its pace and the machine does not
            turns.append((Hami(cluster, plan.hami_scheduler, throttled=True), THROTTLED_HAMI_SECONDS))
        for contender, limit_seconds in turns:
            await cluster.store.restore_pods(objects.BURST_NAMESPACE, pending)
            run = await time_burst(contender, PODS, limit_seconds)
            report(f"{part}, {contender.name}: {run}")
            runs[contender.name].append(run)
            if contender is ours:
                check_grants((await cluster.api.call("GET", "/api/v1/pods"))["items"])
    return runs
