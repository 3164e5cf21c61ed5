"""Finding the node's driver, and loading its NVML."""

import ctypes
import os
import platform
from contextlib import suppress
from pathlib import Path

import pynvml

LIBRARY = "libnvidia-ml.so.1"
_LIBRARY_DIRECTORIES = (
    f"usr/lib/{platform.machine()}-linux-gnu",
    "usr/lib64",
    "usr/lib",
    "lib64",
    "usr/local/nvidia/lib64",
)
_MOST_LINKS = 16


class NoDriver(Exception):
    """The message says what is missing."""


def _find_library(root: Path) -> Path | None:
    candidates = (_follow_links(root, root / directory / LIBRARY) for directory in _LIBRARY_DIRECTORIES)
    return next((path for path in candidates if path.is_file()), None)


def load_driver(root: Path) -> None:
    """Loads NVML from the driver installed under `root`, which need not be this process's own root."""
    library = _find_library(root)
    if library is None:
        raise NoDriver(f"no {LIBRARY} under {root}; install the NVIDIA driver, or set devicePlugin.nvidiaDriverRoot")
    try:
        # pynvml asks for the bare name, which then matches this loaded copy.
        ctypes.CDLL(str(library))
        pynvml.nvmlInit()
    except (OSError, pynvml.NVMLError) as error:
        raise NoDriver(f"{library} does not start ({error}); check nvidia-smi on the node") from error


def identify_library(root: Path) -> object:
    """Something that differs once another driver is installed. None while there is no driver."""
    with suppress(OSError):
        if library := _find_library(root):
            status = library.stat()
            return library, status.st_dev, status.st_ino, status.st_mtime_ns
    return None


def _follow_links(root: Path, path: Path) -> Path:
    """Debian's driver links through /etc/alternatives, and an absolute link means the driver's root, not ours."""
    for _ in range(_MOST_LINKS):
        if not path.is_symlink():
            break
        target = path.readlink()
        path = root / os.path.relpath(target, "/") if target.is_absolute() else path.parent / target
    return path
