"""Waiting until there is something to offer."""

import asyncio

import pynvml

from .cdi import CdiError, CdiSpec
from .changes import require_same_driver
from .discovery import all_answer
from .driver import NoDriver, load_driver
from .inventory import Inventory, take_inventory
from .readiness import Readiness
from .settings import Settings

_RETRY_SECONDS = 2


async def wait_for_inventory(settings: Settings, cdi: CdiSpec | None, readiness: Readiness) -> Inventory:
    library = None
    while True:
        library = require_same_driver(settings.driver_root, library)
        try:
            _require_labels(settings)
            config = settings.node_config()
            load_driver(settings.driver_root)
            inventory = take_inventory(config, with_mig=settings.values.mig_strategy == "mixed")
            if inventory.card_uuids():
                # One lost card fails the tool, and then the last spec serves the other cards.
                if cdi and (all_answer() or not cdi.exists):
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


def _require_labels(settings: Settings) -> None:
    """The loader passes over a shim that it may not read, so confined pods would run with no limit."""
    mode = settings.on_host("/sys/fs/selinux/enforce")
    if not settings.values.selinux_labelled and mode.exists() and mode.read_text().strip() == "1":
        raise PermissionError("SELinux is enforcing and the shim has no label; set the value selinux.enabled to true")
