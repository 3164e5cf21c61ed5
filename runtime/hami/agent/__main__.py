"""Offers this node's cards to the kubelet, and gives each container its grant."""

import argparse
import asyncio
import json
import logging
import os
from functools import partial
from pathlib import Path

from aiohttp import web

from ..kube.client import connect
from ..kube.mirror import Mirror
from ..kube.service import run_until_terminated, serving
from ..model.cards import Card
from ..model.pods import read_pod
from ..model.vocabulary import read_vocabulary
from .allocator import Allocator
from .discovery import NoDriver, device_names, discover_cards, load_driver
from .kubelet import Kubelet
from .plugin import DevicePlugin
from .registration import Registration
from .slices import SliceDirectories
from .tenants import give_feedback, sweep_directories

log = logging.getLogger(__name__)

_DRIVER_RETRY_SECONDS = 5


class Readiness:
    def __init__(self) -> None:
        self._obstacle = "starting"

    def report(self, obstacle: str) -> None:
        if obstacle != self._obstacle:
            log.info("%s", obstacle or "serving the kubelet")
        self._obstacle = obstacle

    async def answer(self, _: web.Request) -> web.Response:
        return web.Response(status=503 if self._obstacle else 200, text=self._obstacle or "ok")


async def wait_for_cards(options: argparse.Namespace, readiness: Readiness) -> list[Card]:
    while True:
        try:
            load_driver(options.host / options.driver_root.lstrip("/"))
            if cards := discover_cards(options.split_count, options.memory_scaling, options.core_scaling):
                return cards
            readiness.report("the driver finds no card to share; take the GPU label off this node if it has none")
        except NoDriver as error:
            readiness.report(f"waiting for the driver: {error}")
        await asyncio.sleep(_DRIVER_RETRY_SECONDS)


def device_specs(host: Path, driver_root: str, card_uuids: list[str]) -> list[dict[str, str]]:
    """Devices that only NVIDIA's hook added are lost when systemd reloads, so the kubelet names them too."""
    specs = []
    for name in device_names(card_uuids):
        places = (Path(root, "dev", name) for root in (driver_root, "/"))
        if found := next((path for path in places if (host / path.relative_to("/")).exists()), None):
            specs.append({"container_path": f"/dev/{name}", "host_path": str(found), "permissions": "rw"})
    return specs


async def serve(options: argparse.Namespace) -> None:
    readiness, words = Readiness(), read_vocabulary(options.vocabulary)
    health = serving([web.get("/readyz", readiness.answer)], options.port)
    async with health, connect() as client, asyncio.TaskGroup() as tasks:
        directories = SliceDirectories(options.lib_path, options.shim, options.core_policy)
        cards = await wait_for_cards(options, readiness)
        log.info("found %s", cards)
        readiness.report("waiting for the API server")
        pods = Mirror(client, "/api/v1/pods", f"spec.nodeName={options.node}", partial(read_pod, words=words))
        registration = Registration(client, options.node, cards)
        tasks.create_task(pods.run())
        tasks.create_task(registration.run())
        # Cards first: the scheduler takes a node that offers GPUs without them for another plugin's.
        await registration.written.wait()
        await pods.loaded.wait()
        kubelet = Kubelet(options.plugin_directory, options.pod_resources_directory, words.count)
        devices_of = partial(device_specs, options.host, options.driver_root)
        tasks.create_task(give_feedback(pods, directories))
        tasks.create_task(sweep_directories(pods, directories))
        await DevicePlugin(Allocator(client, kubelet, pods, cards, directories, devices_of), readiness.report).run()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m hami.agent", description=__doc__)
    parser.add_argument("--node", required=True)
    parser.add_argument("--host", type=Path, required=True, help="where the node's / is mounted")
    parser.add_argument("--driver-root", required=True, help="the driver's root, as a path on the node")
    parser.add_argument("--lib-path", type=Path, required=True, help="our directory on the node, mounted at that path")
    parser.add_argument("--shim", type=Path, required=True)
    parser.add_argument("--plugin-directory", type=Path, required=True)
    parser.add_argument("--pod-resources-directory", type=Path, required=True)
    parser.add_argument("--split-count", type=int, required=True, help="the most containers on one card")
    parser.add_argument("--memory-scaling", type=float, required=True)
    parser.add_argument("--core-scaling", type=float, required=True)
    parser.add_argument("--vocabulary", type=json.loads, required=True, help="the chart's resource names and defaults")
    parser.add_argument("--core-policy", choices=("default", "force", "disable"), required=True)
    parser.add_argument("--port", type=int, required=True)
    # Containers of any UID read what we write for them.
    os.umask(0o022)
    run_until_terminated(serve(parser.parse_args()))


if __name__ == "__main__":
    main()
