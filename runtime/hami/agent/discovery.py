"""Finding the driver and its cards through NVML."""

import ctypes
import logging
import os
import platform
from pathlib import Path

import pynvml

from ..model.cards import Card
from ..model.vocabulary import MIB, WHOLE

log = logging.getLogger(__name__)

LIBRARY = "libnvidia-ml.so.1"
_LIBRARY_DIRECTORIES = (
    f"usr/lib/{platform.machine()}-linux-gnu",
    "usr/lib64",
    "usr/lib",
    "lib64",
    "usr/local/nvidia/lib64",
)
_CONTROL_DEVICES = ("nvidiactl", "nvidia-uvm", "nvidia-uvm-tools")
_MOST_LINKS = 16


class NoDriver(Exception):
    """The message says what is missing."""


def load_driver(root: Path) -> None:
    """Loads NVML from the driver installed under `root`, which need not be this process's own root."""
    candidates = (_follow_links(root, root / directory / LIBRARY) for directory in _LIBRARY_DIRECTORIES)
    library = next((path for path in candidates if path.is_file()), None)
    if library is None:
        raise NoDriver(f"no {LIBRARY} under {root}; install the NVIDIA driver, or set devicePlugin.nvidiaDriverRoot")
    try:
        # pynvml asks for the bare name, which then matches this loaded copy.
        ctypes.CDLL(str(library))
        pynvml.nvmlInit()
    except (OSError, pynvml.NVMLError) as error:
        raise NoDriver(f"{library} does not start ({error}); check nvidia-smi on the node") from error


def discover_cards(slots: int = 1, memory_scaling: float = 1, core_scaling: float = 1) -> list[Card]:
    cards = []
    for index in range(pynvml.nvmlDeviceGetCount()):
        try:
            handle = pynvml.nvmlDeviceGetHandleByIndex(index)
            if _is_partitioned(handle):
                log.warning("card %d is in MIG mode and is not shared", index)
                continue
            name = pynvml.nvmlDeviceGetName(handle)
            model = name if name.startswith("NVIDIA") else f"NVIDIA-{name}"
            memory_mib = int(pynvml.nvmlDeviceGetMemoryInfo(handle).total // MIB * memory_scaling)
            cores = round(WHOLE * core_scaling)
            cards.append(Card(pynvml.nvmlDeviceGetUUID(handle), index, model, memory_mib, slots, cores))
        except pynvml.NVMLError as error:
            log.warning("card %d does not answer and is not shared: %s", index, error)
    return cards


def device_names(card_uuids: list[str]) -> list[str]:
    """The files under /dev that a user of these cards opens."""
    minors = (pynvml.nvmlDeviceGetMinorNumber(pynvml.nvmlDeviceGetHandleByUUID(uuid)) for uuid in card_uuids)
    return [*(f"nvidia{minor}" for minor in minors), *_CONTROL_DEVICES]


def _is_partitioned(handle: object) -> bool:
    try:
        return bool(pynvml.nvmlDeviceGetMigMode(handle)[0])
    except (pynvml.NVMLError_NotSupported, pynvml.NVMLError_FunctionNotFound):
        return False


def _follow_links(root: Path, path: Path) -> Path:
    """Debian's driver links through /etc/alternatives, and an absolute link means the driver's root, not ours."""
    for _ in range(_MOST_LINKS):
        if not path.is_symlink():
            break
        target = path.readlink()
        path = root / os.path.relpath(target, "/") if target.is_absolute() else path.parent / target
    return path
