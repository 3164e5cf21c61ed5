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
_SLOW_CHECK_SECONDS = 30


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
    waited, patience = 0, _CHECK_SECONDS
    while True:
        await asyncio.sleep(_CHECK_SECONDS)
        waited += _CHECK_SECONDS
        require_same_driver(settings.driver_root, library)
        # An edit that spoils the configuration leaves the running agent as it is.
        with suppress(OSError, ValueError):
            if settings.node_config() != inventory.config:
                raise StartAfresh("this node's configuration changed")
        if is_complete and not inventory.faults:
            patience = _CHECK_SECONDS
            if waited >= _SLOW_CHECK_SECONDS:
                waited = 0
                if await asyncio.to_thread(_mig_layout, inventory) != layout:
                    raise StartAfresh("the MIG instances changed")
        elif waited >= patience:
            waited, patience = 0, min(2 * patience, _SLOW_CHECK_SECONDS)
            if await asyncio.to_thread(_has_a_card_come_back, settings.driver_root, known):
                raise StartAfresh("a card has come back")


def _has_a_card_come_back(root: Path, known: set[str]) -> bool:
    """NVML can go on calling a card lost after a reset has brought it back, so a new process is asked."""
    silent = set(filter(trouble_with, known))
    fresh = _fresh_uuids(root)
    return bool(fresh - known) or any(map(trouble_with, fresh & silent))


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
