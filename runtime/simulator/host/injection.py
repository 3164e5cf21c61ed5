"""What a container needs in order to use some of a machine's cards."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .cards import Card
from .layout import CONTROL_NODES, LIBRARIES, LIBRARY_DIRECTORY, NVIDIA_SMI, STATE_DIRECTORY, DeviceNode, card_node


@dataclass(frozen=True)
class Mount:
    """Both paths are relative to their roots."""

    host: Path
    container: Path
    writable: bool = False


def select_cards(request: str, cards: Sequence[Card]) -> list[Card]:
    """The cards that a value of NVIDIA_VISIBLE_DEVICES names."""
    if request == "all":
        return list(cards)
    if request == "none":
        return []
    known = {name: card for card in cards for name in (card.uuid, str(card.minor))}
    names = [name.strip() for name in request.split(",")]
    if unknown := [name for name in names if name not in known]:
        raise LookupError(f"device error: {unknown[0]}: unknown device; nvidia-smi -L lists this node's cards")
    return list(dict.fromkeys(known[name] for name in names))


def device_nodes(cards: Sequence[Card]) -> list[DeviceNode]:
    return [*CONTROL_NODES, *(card_node(card.minor) for card in cards)]


def mounts(container_root: Path) -> list[Mount]:
    # glibc searches these directories without a cache, so no ldconfig has to write to the image.
    is_debian = (container_root / "etc/debian_version").exists()
    directory = LIBRARY_DIRECTORY if is_debian else Path("usr/lib64")
    return [
        *(Mount(LIBRARY_DIRECTORY / name, directory / name) for name in LIBRARIES),
        Mount(NVIDIA_SMI, NVIDIA_SMI),
        Mount(STATE_DIRECTORY, STATE_DIRECTORY, writable=True),
    ]
