"""Noticing when the agent must start afresh."""

import asyncio
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pynvml

from . import discovery
from .discovery import all_answer, answering_cards, is_partitioned, trouble_with
from .driver import identify_library
from .inventory import Inventory
from .mig import discover_instances
from .settings import Settings

_CHECK_SECONDS = 2
_SECOND_OPINION_SECONDS = 30


class StartAfresh(Exception):
    """A process cannot unload NVML, so another driver needs a new one."""


def require_same_driver(root: Path, before: object) -> object:
    """Returns what to pass next time."""
    now = identify_library(root)
    if before and now != before:
        raise StartAfresh("the driver changed")
    return now


async def watch_for_changes(settings: Settings, inventory: Inventory) -> None:
    """Raises StartAfresh when the driver, this node's configuration or its set of cards has changed."""
    library = identify_library(settings.driver_root)
    known = {uuid for _, uuid, _ in answering_cards()}
    is_complete, layout = all_answer(), _mig_layout(inventory)
    while True:
        for _ in range(_SECOND_OPINION_SECONDS // _CHECK_SECONDS):
            await asyncio.sleep(_CHECK_SECONDS)
            require_same_driver(settings.driver_root, library)
            # An edit that spoils the configuration leaves the running agent as it is.
            with suppress(OSError, ValueError):
                if settings.node_config() != inventory.config:
                    raise StartAfresh("this node's configuration changed")
        if inventory.faults or not is_complete:
            # NVML can go on calling a card lost after a reset has brought it back.
            silent = {uuid for uuid in known if trouble_with(uuid)}
            if await asyncio.to_thread(_fresh_uuids, settings.driver_root) - (known - silent):
                raise StartAfresh("a card has come back")
        elif await asyncio.to_thread(_mig_layout, inventory) != layout:
            raise StartAfresh("the MIG instances changed")


def _mig_layout(inventory: Inventory) -> object:
    with suppress(pynvml.NVMLError):
        modes = [is_partitioned(handle) for _, _, handle in answering_cards(inventory.config)]
        return modes, discover_instances(inventory.config)
    return None


def _fresh_uuids(root: Path) -> set[str]:
    with suppress(subprocess.SubprocessError):
        command = [sys.executable, "-m", discovery.__name__, str(root)]
        return set(subprocess.run(command, capture_output=True, text=True, timeout=60, check=True).stdout.split())
    return set()
