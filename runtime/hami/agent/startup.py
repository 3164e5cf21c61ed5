"""Waiting until there is something to offer, and noticing when the agent must start afresh."""

import asyncio
import logging
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pynvml
from aiohttp import web

from . import discovery
from .cdi import CdiError, CdiSpec
from .discovery import NoDriver, answering_cards, find_library, load_driver
from .inventory import Inventory, take_inventory
from .mig import discover_instances
from .settings import Settings

log = logging.getLogger(__name__)

_RETRY_SECONDS = 2
_SECOND_OPINION_SECONDS = 30


class StartAfresh(Exception):
    """A process cannot unload NVML, so another driver needs a new one."""


class Readiness:
    def __init__(self) -> None:
        self._obstacles = {"agent": "starting"}

    def report(self, part: str, obstacle: str) -> None:
        if obstacle != self._obstacles.get(part):
            log.info("%s: %s", part, obstacle or "ready")
        self._obstacles[part] = obstacle

    async def answer(self, _: web.Request) -> web.Response:
        text = "; ".join(filter(None, self._obstacles.values()))
        return web.Response(status=503 if text else 200, text=text or "ok")


async def wait_for_inventory(settings: Settings, cdi: CdiSpec | None, readiness: Readiness) -> Inventory:
    library = None
    while True:
        library = _same_library(settings.driver_root, library)
        try:
            _require_labels(settings)
            config = settings.node_config()
            load_driver(settings.driver_root)
            inventory = take_inventory(config, with_mig=settings.values.mig_strategy == "mixed")
            if inventory.card_uuids():
                # One lost card fails the tool, and then the last spec serves the other cards.
                if cdi and (_all_answer() or not cdi.exists):
                    await asyncio.to_thread(cdi.refresh)
                return inventory
            found = pynvml.nvmlDeviceGetCount()
            pynvml.nvmlShutdown()  # Only a new start sees new cards.
            obstacle = (
                f"none of the {found} cards can be offered: each is lost, filtered, of unknown memory or in MIG mode"
                if found
                else "the driver finds no card; take the GPU label off this node if it has none"
            )
        except NoDriver as error:
            obstacle = f"waiting for the driver: {error}"
        except (CdiError, OSError, ValueError, pynvml.NVMLError) as error:
            obstacle = str(error)
        readiness.report("agent", obstacle)
        await asyncio.sleep(_RETRY_SECONDS)


async def watch_for_changes(settings: Settings, inventory: Inventory) -> None:
    """Raises StartAfresh when the driver, this node's configuration or its set of cards has changed."""
    library = _same_library(settings.driver_root, None)
    known = {uuid for _, uuid, _ in answering_cards()}
    is_complete, layout = _all_answer(), _mig_layout(inventory)
    while True:
        for _ in range(_SECOND_OPINION_SECONDS // _RETRY_SECONDS):
            await asyncio.sleep(_RETRY_SECONDS)
            _same_library(settings.driver_root, library)
            # An edit that spoils the configuration leaves the running agent as it is.
            with suppress(OSError, ValueError):
                if settings.node_config() != inventory.config:
                    raise StartAfresh("this node's configuration changed")
        if inventory.faults or not is_complete:
            # NVML can go on calling a card lost after a reset has brought it back.
            silent = {uuid for uuid in known if discovery.trouble_with(uuid)}
            if await asyncio.to_thread(_fresh_uuids, settings.driver_root) - (known - silent):
                raise StartAfresh("a card has come back")
        elif await asyncio.to_thread(_mig_layout, inventory) != layout:
            raise StartAfresh("the MIG instances changed")


def _require_labels(settings: Settings) -> None:
    """The loader passes over a shim that it may not read, so confined pods would run with no limit."""
    mode = settings.on_host("/sys/fs/selinux/enforce")
    if not settings.values.selinux_labelled and mode.exists() and mode.read_text().strip() == "1":
        raise PermissionError("SELinux is enforcing and the shim has no label; set the value selinux.enabled to true")


def _all_answer() -> bool:
    return bool(len(list(answering_cards())) == pynvml.nvmlDeviceGetCount())


def _same_library(root: Path, before: object) -> object:
    now = None
    with suppress(OSError):
        if library := find_library(root):
            status = library.stat()
            now = (library, status.st_dev, status.st_ino, status.st_mtime_ns)
    if before and now != before:
        raise StartAfresh("the driver changed")
    return now


def _mig_layout(inventory: Inventory) -> object:
    with suppress(pynvml.NVMLError):
        modes = [discovery.is_partitioned(handle) for _, _, handle in answering_cards(inventory.config)]
        return modes, discover_instances(inventory.config)
    return None


def _fresh_uuids(root: Path) -> set[str]:
    with suppress(subprocess.SubprocessError):
        command = [sys.executable, "-m", discovery.__name__, str(root)]
        return set(subprocess.run(command, capture_output=True, text=True, timeout=60, check=True).stdout.split())
    return set()
