"""Break and mend one card of a running machine. A card is named by its index or UUID."""

import struct
from collections.abc import Sequence
from pathlib import Path

from .cards import NO_INSTANCE, Card, by_name
from .layout import STATE_DIRECTORY
from .setup import MAX_CARDS, read_cards

# One counter byte for each minor, odd while that card is lost. A context dies when the count moves.
LOSSES = STATE_DIRECTORY / "losses"
XID_LOG = STATE_DIRECTORY / "xids"
XID_RECORD = struct.Struct("=IiI")  # struct xid_record in node/node.h
FALLEN_OFF_THE_BUS = 79
LARGEST_XID = 999


def start_healthy(root: Path) -> None:
    (root / LOSSES).write_bytes(bytes(MAX_CARDS))
    (root / XID_LOG).touch()


def is_loaded(root: Path) -> bool:
    return (root / LOSSES).exists()


def require_answer(root: Path, cards: Sequence[Card]) -> None:
    """Raises LookupError where NVML would fail on these cards."""
    if not is_loaded(root):
        raise LookupError("nvml error: driver not loaded; start nvidia-simulator.service")
    losses = (root / LOSSES).read_bytes()
    if lost := [card for card in cards if losses[card.minor] % 2]:
        raise LookupError(f"nvml error: {lost[0].uuid}: GPU is lost; run nvidia-simulator heal {lost[0].minor}")


def set_lost(root: Path, minor: int, lost: bool) -> bool:
    """Returns whether that changed anything."""
    with (root / LOSSES).open("r+b", buffering=0) as losses:
        count = losses.read()[minor]
        if count % 2 == lost:
            return False
        losses.seek(minor)
        losses.write(bytes([(count + 1) % 256]))
    return True


def raise_xid(root: Path, name: str, code: int) -> None:
    """The name of a MIG instance makes the event that instance's."""
    if not 1 <= code <= LARGEST_XID:
        raise ValueError(f"{code} is no Xid; give 1 to {LARGEST_XID}")
    card = _find(root, name)
    instance = NO_INSTANCE if name in (card.uuid, str(card.minor)) else card.instances[0].id
    with (root / XID_LOG).open("ab") as log:
        log.write(XID_RECORD.pack(card.minor, instance, code))


def lose(root: Path, name: str) -> None:
    card = _find(root, name)
    if set_lost(root, card.minor, True):
        raise_xid(root, card.uuid, FALLEN_OFF_THE_BUS)


def heal(root: Path, name: str) -> None:
    set_lost(root, _find(root, name).minor, False)


def _find(root: Path, name: str) -> Card:
    require_answer(root, [])
    known = by_name(read_cards(root))
    if name not in known:
        raise LookupError(f"this node has no card {name!r}; it has {', '.join(known) or 'none'}")
    return known[name]
