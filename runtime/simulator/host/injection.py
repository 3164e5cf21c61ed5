"""What a container needs in order to use some of a machine's cards, whichever program gives it them."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from .cards import Card, by_name
from .layout import (
    CONTROL_NODES,
    LIBRARIES,
    LIBRARY_DIRECTORY,
    NVIDIA_SMI,
    STATE_DIRECTORY,
    DeviceNode,
    card_node,
    instance_nodes,
    versioned,
)
from .setup import read_setup

# Debian's glibc searches the first without a cache and Red Hat's the second, so no ldconfig has to write to the image.
CONTAINER_LIBRARY_DIRECTORIES = (LIBRARY_DIRECTORY, Path("usr/lib64"))


class Mount(NamedTuple):
    """Both paths are relative to their roots."""

    host: Path
    container: Path
    writable: bool = False

    @property
    def options(self) -> list[str]:
        return ["rw" if self.writable else "ro", "nosuid", "nodev", "bind"]


def select_cards(request: str, cards: Sequence[Card]) -> list[Card]:
    """The cards that a value of NVIDIA_VISIBLE_DEVICES names, each with the MIG instances that were named."""
    if request == "all":
        return list(cards)
    if request == "none":
        return []
    known = by_name(cards)
    names = [name.strip() for name in request.split(",")]
    if unknown := [name for name in names if name not in known]:
        raise LookupError(f"device error: {unknown[0]}: unknown device; nvidia-smi -L lists this node's cards")
    return [known[name] for name in names]


def own_nodes(cards: Sequence[Card]) -> list[DeviceNode]:
    """The nodes that grant these cards and no others."""
    nodes = []
    for card in cards:
        nodes.append(card_node(card.minor))
        for instance in card.instances:
            nodes += instance_nodes(card.minor, instance.id)
    return list(dict.fromkeys(nodes))


def device_nodes(cards: Sequence[Card]) -> list[DeviceNode]:
    return [*CONTROL_NODES, *own_nodes(cards)]


def mounts(machine_root: Path) -> list[Mount]:
    version = read_setup(machine_root).driver_version
    return [
        *(
            Mount(LIBRARY_DIRECTORY / versioned(name, version), directory / name)
            for directory in CONTAINER_LIBRARY_DIRECTORIES
            for name in LIBRARIES
        ),
        Mount(NVIDIA_SMI, NVIDIA_SMI),
        Mount(STATE_DIRECTORY, STATE_DIRECTORY, writable=True),
    ]
