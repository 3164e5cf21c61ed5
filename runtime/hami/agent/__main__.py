"""Offers this node's cards to the kubelet, and gives each container its grant."""

import argparse
import asyncio
import json
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from aiohttp import web

from ..kube.client import connect
from ..kube.events import Events
from ..kube.mirror import Mirror
from ..kube.service import run_until_terminated, serving
from ..model.pods import Pod, read_pod
from ..model.vocabulary import MIG_PREFIX, read_vocabulary
from .allocator import Allocator
from .cdi import CdiSpec
from .changes import StartAfresh, watch_for_changes
from .faults import watch_health
from .health import HealthProbe, XidFilter
from .injection import Injector
from .inventory import Inventory
from .kubelet import Kubelet
from .monitor import Monitor
from .plugin import DevicePlugin, Resource
from .readiness import Readiness
from .registration import Registration
from .settings import Settings, Values
from .slices import SliceDirectories
from .startup import wait_for_inventory

log = logging.getLogger(__name__)

_SWEEP_SECONDS = 30


def resources(name: str, inventory: Inventory, allocator: Allocator) -> Iterator[Resource]:
    async def allocate_instances(uuids: Sequence[str]) -> Any:
        return allocator.injector.allocation(uuids)

    yield Resource(name, "nvidia-gpu.sock", inventory.slots, allocator.allocate, allocator.prefer, allocator.confirm)
    for profile in sorted({instance.resource for instance in inventory.instances}):
        socket_name = f"nvidia-mig-{profile.removeprefix(MIG_PREFIX)}.sock"
        yield Resource(profile, socket_name, partial(inventory.instances_of, profile), allocate_instances)


async def sweep_directories(pods: Mirror[Pod], directories: SliceDirectories) -> None:
    while True:
        directories.sweep(pod.uid for pod in pods.items.values() if not pod.finished)
        await asyncio.sleep(_SWEEP_SECONDS)


async def serve(options: argparse.Namespace) -> None:
    settings, words, readiness = (
        Settings(options.node, options.values),
        read_vocabulary(options.vocabulary),
        Readiness(),
    )
    values = settings.values
    monitor: Monitor | None = None

    async def metrics(_: web.Request) -> web.Response:
        return web.Response(
            body=await monitor.metrics() if monitor else b"", content_type="text/plain", charset="utf-8"
        )

    routes = [web.get("/readyz", readiness.answer), web.get("/metrics", metrics)]
    async with serving(routes, options.port), connect() as client, asyncio.TaskGroup() as tasks:
        pods = Mirror(client, "/api/v1/pods", f"spec.nodeName={settings.node}", partial(read_pod, words=words))
        tasks.create_task(pods.run())
        directories = SliceDirectories(Path(values.lib_path), settings.shim, options.core_policy)
        cdi = CdiSpec(settings) if values.device_list_strategy.startswith("cdi") else None
        inventory = await wait_for_inventory(settings, cdi, readiness)
        log.info("found %s", [*inventory.cards, *inventory.instances])
        readiness.report("agent", "waiting for the API server")
        registration = Registration(client, settings.node, inventory, directories.pods_on_other_shims())
        events = Events(client, "hami-device-plugin")
        for work in (registration.run(), events.run(), *([cdi.run()] if cdi else [])):
            tasks.create_task(work)
        tasks.create_task(watch_for_changes(settings, inventory))
        # Cards first: the scheduler takes a node that offers GPUs without them for another plugin's.
        await registration.written.wait()
        await pods.loaded.wait()

        monitor = Monitor(
            client,
            settings.node,
            pods,
            lambda: inventory.cards,
            directories,
            events,
            memory_is_scaled=inventory.config.memory_scaling != 1,
            with_legacy=options.legacy_metrics,
            version=options.version,
            proc=settings.proc,
        )
        probe = HealthProbe(inventory.card_uuids(), XidFilter.from_environment(os.environ), values.xid_quiet_seconds)
        tasks.create_task(monitor.run())
        tasks.create_task(watch_health(probe, inventory, settings.node, pods, events))
        tasks.create_task(sweep_directories(pods, directories))
        kubelet = Kubelet(settings.plugin_directory, settings.pod_resources_directory, words.count)
        allocator = Allocator(client, kubelet, pods, inventory, directories, Injector(settings, inventory.minors))
        for resource in resources(words.count, inventory, allocator):
            readiness.report(resource.name, "registering with the kubelet")
            tasks.create_task(
                DevicePlugin(resource, kubelet, inventory, partial(readiness.report, resource.name)).run()
            )
        readiness.report("agent", "")


async def serve_until_stopped(options: argparse.Namespace) -> None:
    try:
        await serve(options)
    except asyncio.CancelledError:
        # Nothing is left to save, and Python would wait for threads that a slow tool or a hung driver holds.
        os._exit(0)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m hami.agent", description=__doc__)
    parser.add_argument("--node", required=True)
    parser.add_argument(
        "--values", type=partial(msgspec.json.decode, type=Values), required=True, help="devicePlugin's"
    )
    parser.add_argument("--vocabulary", type=json.loads, required=True, help="the chart's resource names and defaults")
    parser.add_argument("--core-policy", choices=("default", "force", "disable"), required=True)
    parser.add_argument("--version", required=True, help="shown in the metrics")
    parser.add_argument("--legacy-metrics", action="store_true")
    parser.add_argument("--port", type=int, required=True)
    # Containers of any UID read what we write for them.
    os.umask(0o022)
    try:
        run_until_terminated(serve_until_stopped(parser.parse_args()))
    except* StartAfresh as group:
        # In place, since the kubelet would wait longer and longer between restarts.
        log.info("starting afresh: %s", group.exceptions[0])
        os.closerange(3, os.sysconf("SC_OPEN_MAX"))
        os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])


if __name__ == "__main__":
    main()
