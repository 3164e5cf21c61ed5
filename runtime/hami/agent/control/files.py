"""The files through which the agent instructs a container's shim. docs/shim.md describes their formats."""

import os
import re
import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import starmap
from pathlib import Path
from typing import NamedTuple

POLICIES = ("default", "force", "disable")
MAX_CARDS = 16
MAX_PROCESSES = 1024
UNKNOWN_TIME = -1

_MAX_BYTES = 2**52
_UUID = re.compile(r"GPU-[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_LIMITS = re.compile(r"version 1\npolicy (\w+)\npriority (-?\d+)\n((?:card \S+ \d+ \d+\n)+)")
_FEEDBACK_SIGNATURE = b"H.FEED\x01\x00"


@dataclass(frozen=True)
class CardLimit:
    uuid: str
    memory_bytes: int
    cores: int  # Percent of the card's time; 0 and 100 both mean no cap.

    def __post_init__(self) -> None:
        if not _UUID.fullmatch(self.uuid):
            raise ValueError(f"{self.uuid!r} is not a card's UUID; give one as nvidia-smi -L prints it")
        if not 0 < self.memory_bytes < _MAX_BYTES:
            raise ValueError(f"card {self.uuid} was granted {self.memory_bytes} bytes; grant at least 1 MiB")
        if self.cores < 0:
            raise ValueError(f"card {self.uuid} was granted {self.cores} cores; grant 0 to 100")


@dataclass(frozen=True)
class Limits:
    cards: tuple[CardLimit, ...]
    policy: str
    priority: int  # The lower number wins.

    def __post_init__(self) -> None:
        if self.policy not in POLICIES:
            raise ValueError(f"{self.policy!r} is not a core policy; give one of {', '.join(POLICIES)}")
        if not 0 < len({card.uuid for card in self.cards}) == len(self.cards) <= MAX_CARDS:
            raise ValueError(f"a container needs 1 to {MAX_CARDS} different cards, not {self.cards}")


class CardFeedback(NamedTuple):
    contended: bool = False
    paused: bool = False
    rivals: int = 0  # Processes of others that are using the card.
    busy_ns: int = UNKNOWN_TIME  # GPU time that the container has used, counted from any origin.


class ProcessFeedback(NamedTuple):
    host_pid: int
    pid: int  # As the container knows it.
    card: int  # Its place in the limits file.
    memory_bytes: int


_CARD, _PROCESS = struct.Struct("<HHIq"), struct.Struct("<IIIxxxxQ")
_NO_CARD = _CARD.pack(*CardFeedback())


def write_slice(directory: Path, cards: Sequence[CardLimit], policy: str = "default", priority: int = 1) -> None:
    """Create a container's limits, feedback and region. A region that exists is in use, and is left as it is."""
    limits = Limits(tuple(cards), policy.lower(), priority)
    lines = ["version 1", f"policy {limits.policy}", f"priority {limits.priority}"]
    lines += [f"card {card.uuid} {card.memory_bytes} {card.cores}" for card in limits.cards]
    directory.mkdir(parents=True, exist_ok=True)
    for name, mode in (("region", 0o666), ("feedback", 0o644)):
        (directory / name).touch()
        (directory / name).chmod(mode)
    write_feedback(directory, 0, [], [])
    unfinished = directory / "limits.new"
    unfinished.write_text("".join(f"{line}\n" for line in lines))
    unfinished.chmod(0o644)
    unfinished.replace(directory / "limits")


def read_limits(directory: Path) -> Limits:
    path = directory / "limits"
    match = _LIMITS.fullmatch(path.read_text(errors="replace"))
    if not match:
        raise ValueError(f"{path} is malformed or of another version; recreate the pod")
    rows = (line.split() for line in match[3].splitlines())
    cards = tuple(CardLimit(uuid, int(memory), int(cores)) for _, uuid, memory, cores in rows)
    return Limits(cards, match[1], int(match[2]))


def write_feedback(
    directory: Path, measured_at_ns: int, cards: Sequence[CardFeedback], processes: Sequence[ProcessFeedback]
) -> None:
    """Rewrite the file in place. Its checksum tells a reader that came in the middle to try again."""
    processes = processes[:MAX_PROCESSES]
    body = struct.pack("<Iq", len(processes), measured_at_ns)
    body += b"".join(starmap(_CARD.pack, cards)) + _NO_CARD * (MAX_CARDS - len(cards))
    body += b"".join(starmap(_PROCESS.pack, processes))
    descriptor = os.open(f"{directory}/feedback", os.O_WRONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        os.write(descriptor, _FEEDBACK_SIGNATURE + struct.pack("<I", zlib.adler32(body)) + body)
    finally:
        os.close(descriptor)
