"""What loading and unloading NVIDIA's kernel module would do: device nodes, and fresh driver state."""

import os
import shutil
import stat
from collections.abc import Callable
from pathlib import Path

from . import faults
from .cards import driver_lines
from .faults import is_loaded
from .injection import device_nodes
from .layout import STATE_BYTES, STATE_DIRECTORY
from .setup import read_cards, read_setup

__all__ = ["is_loaded", "load", "make_device", "unload"]


def make_device(path: Path, number: int) -> None:
    os.mknod(path, stat.S_IFCHR, number)


def load(root: Path, make_node: Callable[[Path, int], None] = make_device) -> None:
    unload(root)
    setup = read_setup(root)
    cards = setup.make_cards()
    directory = root / STATE_DIRECTORY
    directory.mkdir(parents=True)
    (directory / "cards").write_text(f"{setup.driver_version}\n" + "".join(map(driver_lines, cards)))
    with (directory / "state").open("wb") as state:
        state.truncate(STATE_BYTES)
    (directory / "state").chmod(0o666)
    faults.start_healthy(root)
    # /dev/nvidiactl comes last, so that whoever waits for the driver finds every card at once.
    for node in reversed(device_nodes(cards)):
        (root / node.path).parent.mkdir(parents=True, exist_ok=True)
        make_node(root / node.path, os.makedev(node.major, node.minor))
        (root / node.path).chmod(0o666)


def unload(root: Path) -> None:
    """A real module in use cannot be unloaded. Here its users find every card lost, until they start afresh."""
    cards = read_cards(root)
    for node in device_nodes(cards):
        (root / node.path).unlink(missing_ok=True)
    if is_loaded(root):
        for card in cards:
            faults.set_lost(root, card.minor, True)
    if (root / STATE_DIRECTORY).exists():
        shutil.rmtree(root / STATE_DIRECTORY)
