"""What our agent and simulator leave on a node.

Where there is no SSH this file is a pod's whole program, so it imports nothing of ours.
"""

from __future__ import annotations

import ctypes
import json
import os
import shutil
import socket
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

CDI_FOLDER = Path("/var/run/cdi")
SIMULATOR_MOUNT = Path("/run/hami/simulator")
_HEX = "[0-9a-f]"
_MNT_DETACH = 2
_CLONE_NEWNS = 0x20000


def find_leftovers(agent: Mapping[str, Any]) -> list[Path]:
    """By the names that the agent gives them, since the user chooses the folders and may keep other things there."""
    library, plugins = Path(agent["lib_path"]), Path(agent["plugin_path"])
    found = [*library.glob(f"containers/{_HEX * 8}*_*"), *library.glob(f"shims/{_HEX * 16}.*")]
    # NVIDIA's plugin names its sockets and its CDI spec as we do.
    sockets = [*plugins.glob("nvidia-gpu.sock"), *plugins.glob("nvidia-mig-*.sock")]
    if not any(map(_is_served, sockets)):
        found += [*sockets, *CDI_FOLDER.glob("k8s.device-plugin.nvidia.com-gpu.*")]
    if SIMULATOR_MOUNT.exists():
        found.append(SIMULATOR_MOUNT)
    return sorted(found)


def remove_leftovers(agent: Mapping[str, Any]) -> list[Path]:
    found = find_leftovers(agent)
    for path in found:
        if path.is_mount():
            _call_libc("umount2", bytes(path), _MNT_DETACH)
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
    library = Path(agent["lib_path"])
    return found + remove_if_empty(library / "containers", library / "shims", library, SIMULATOR_MOUNT.parent)


def remove_if_empty(*folders: Path) -> list[Path]:
    removed = []
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
            removed.append(folder)
    return removed


def clean_from_pod() -> None:
    """The pod is privileged and has the node's PIDs, so it can join the mounts of the node's first process."""
    agent = json.loads(sys.argv[1])
    _call_libc("setns", os.open("/proc/1/ns/mnt", os.O_RDONLY), _CLONE_NEWNS)
    remove_leftovers(agent)


def _is_served(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(5)
        return connection.connect_ex(str(path)) == 0


def _call_libc(name: str, *arguments: object) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), name)(*arguments):
        raise OSError(ctypes.get_errno(), f"{name}{arguments}: {os.strerror(ctypes.get_errno())}")
