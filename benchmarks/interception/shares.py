"""The share of a card's time that a greedy program takes under a forced core limit, by the simulator's own count."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from .. import REPOSITORY
from ..rows import Row
from .rig import Contender, Rig, figure_of

WARM_UP_SECONDS = 8
MEASURED_SECONDS = 20
STAGGER_SECONDS = 0.1  # HAMi-core can take a neighbour that starts at the same moment for itself
TOLERANCE = 3  # points


@dataclass(frozen=True)
class Load:
    name: str
    mode: str
    kernel_microseconds: int
    kernels_between_waits: int  # 0: the program never waits


SHORT = Load("50 us kernels", "kernels", 50, 200)
MEDIUM = Load("1 ms kernels", "kernels", 1_000, 10)
LONG = Load("200 ms kernels", "kernels", 200_000, 1)
UNAWAITED = Load("1 ms kernels never waited for", "kernels", 1_000, 0)
GRAPHS = Load("graphs of ten 1 ms kernels", "graphs", 1_000, 10)

# A case is a load, and the limits of the containers that run it on one card. A group's cases run at the same time.
Case = tuple[Load, Sequence[int]]
GROUPS: Sequence[Sequence[Case]] = (
    [(MEDIUM, [10]), (MEDIUM, [30]), (MEDIUM, [70]), (SHORT, [30]), (LONG, [30])],
    [(UNAWAITED, [30]), (GRAPHS, [30]), (MEDIUM, [30, 70])],
)


def start_case(rig: Rig, contender: Contender, case: Case, cleanup: ExitStack) -> list[subprocess.Popen[str]]:
    load, limits = case
    machine = rig.machine()
    containers = [rig.container(contender, machine, limit) for limit in limits]
    arguments = load.mode, load.kernel_microseconds, load.kernels_between_waits, WARM_UP_SECONDS, MEASURED_SECONDS
    workloads = []
    for container in containers:
        workloads.append(container.start(*arguments))
        time.sleep(STAGGER_SECONDS)
    started = list(workloads)
    if contender is Contender.SHIM:
        tenants = {workload.pid: str(each.directory) for workload, each in zip(workloads, containers, strict=True)}
        command = [sys.executable, "-m", f"{__package__}.feedback", str(rig.new_directory()), json.dumps(tenants)]
        started.append(subprocess.Popen(command, env=machine.env, cwd=REPOSITORY, text=True))
    for process in started:
        cleanup.enter_context(process)
        cleanup.callback(process.kill)
    return workloads


def shares_taken(rig: Rig, contender: Contender, group: Sequence[Case]) -> list[float]:
    with ExitStack() as cleanup:
        workloads = [workload for case in group for workload in start_case(rig, contender, case, cleanup)]
        return [figure_of(workload) for workload in workloads]


def describe(load: Load, limit: int, limits: Sequence[int]) -> str:
    company = "".join(f" beside {other}" for other in limits if other != limit) or " alone"
    return f"Share under a cap of {limit}{company}, {load.name} (%)"


def rows(rig: Rig) -> Iterator[Row]:
    for group in GROUPS:
        ours = shares_taken(rig, Contender.SHIM, group)
        peers = shares_taken(rig, Contender.HAMI_CORE, group) if rig.hami_core else [None] * len(ours)
        tenants = [(describe(load, limit, limits), limit) for load, limits in group for limit in limits]
        for (measure, limit), share, peer in zip(tenants, ours, peers, strict=True):
            yield Row(measure, share, peer, f"within {TOLERANCE} points of {limit}", abs(share - limit) <= TOLERANCE)
