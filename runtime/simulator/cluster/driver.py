"""The simulated driver's place on the node."""

import ctypes
import os
import shutil
from pathlib import Path

from ..host import kernel_module
from ..host.install import install_driver
from ..host.setup import Setup

_SIGNS_OF_A_DRIVER = (
    "dev/nvidiactl",
    "proc/driver/nvidia/version",
    "usr/bin/nvidia-smi",
    "usr/lib*/libnvidia-ml.so.*",
    "usr/lib/*-linux-gnu/libnvidia-ml.so.*",
    "run/nvidia/driver/usr/bin/nvidia-smi",
)
_MS_NOSUID = 2


def find_real_driver(host: Path) -> Path | None:
    """One of its files, as a path on the node. A driver that is installed but not loaded counts."""
    found = (path for sign in _SIGNS_OF_A_DRIVER for path in host.glob(sign))
    return next(("/" / path.relative_to(host) for path in found), None)


def mount_memory(directory: Path) -> None:
    """The node's own /run may forbid programs and devices. Like a kernel module, this is gone after a reboot."""
    directory.mkdir(parents=True, exist_ok=True)
    libc = ctypes.CDLL(None, use_errno=True)
    if not directory.is_mount() and libc.mount(b"hami-simulator", bytes(directory), b"tmpfs", _MS_NOSUID, b"mode=755"):
        raise OSError(code := ctypes.get_errno(), os.strerror(code), str(directory))


def load_once(tree: Path, root: Path, setup: Setup) -> None:
    """A root appears whole and never changes, since running containers use it. Other cards get another root."""
    if root.exists():
        return
    unfinished = root.with_suffix(".partial")
    shutil.rmtree(unfinished, ignore_errors=True)
    install_driver(tree, unfinished, setup)
    kernel_module.load(unfinished)
    unfinished.rename(root)
