"""What the agent's start, calls, rounds and stop cost, on a simulated driver and with no cluster."""

import argparse
import asyncio
import resource
import tempfile
from collections.abc import AsyncIterator, Iterator
from pathlib import Path

from ..rows import Row
from .node import Node, running_node

CALLS = 20
IDLE_SECONDS = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--agent-tenants", type=int, nargs="+", default=[40, 400], help="default: %(default)s")


def _cpu_of_ended_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


async def _measure(node: Node) -> AsyncIterator[tuple[str, float]]:
    yield "CPU from start to ready", node.agent_cpu_seconds()
    await asyncio.sleep(2)
    for what, call in (
        ("GetPreferredAllocation and Allocate", node.admit),
        ("PreStartContainer", node.pre_start),
        ("a metrics scrape", node.scrape),
    ):
        costs = []
        for _ in range(CALLS):
            before = node.agent_cpu_seconds()
            await call()
            costs.append(node.agent_cpu_seconds() - before)
        yield f"CPU for {what}", sorted(costs)[CALLS // 2]
    await asyncio.sleep(2)
    before = node.agent_cpu_seconds()
    await asyncio.sleep(IDLE_SECONDS)
    yield "CPU in a second with one round of the monitor", (node.agent_cpu_seconds() - before) / IDLE_SECONDS
    before = _cpu_of_ended_children() + node.agent_cpu_seconds()
    await node.stop_agent()
    yield "CPU to stop", _cpu_of_ended_children() - before


async def _rows(tenants: int) -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        async with running_node(Path(folder), tenants) as node:
            return [
                Row(f"Agent with {tenants} tenants: {what} (ms)", seconds * 1000, None, "none", None)
                async for what, seconds in _measure(node)
            ]


def run(arguments: argparse.Namespace) -> Iterator[Row]:
    for tenants in arguments.agent_tenants:
        yield from asyncio.run(_rows(tenants))
