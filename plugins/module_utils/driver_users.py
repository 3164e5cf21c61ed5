"""The processes that keep the NVIDIA driver in use."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path

_REPLACED_LIBRARY = re.compile(rb"/lib(?:cuda|nvidia-[\w-]+)\.so\S* \(deleted\)$", re.MULTILINE)


def find_driver_users(proc: Path = Path("/proc")) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {"host_holders": [], "pod_holders": [], "stale": []}
    for process in sorted(proc.glob("[0-9]*")):
        with suppress(OSError):  # It has just ended.
            name = f"{(process / 'comm').read_text(errors='replace').strip()} (pid {process.name})"
            if any(map(_is_card, (process / "fd").iterdir())):
                found["pod_holders" if b"kubepods" in (process / "cgroup").read_bytes() else "host_holders"].append(
                    name
                )
            if _REPLACED_LIBRARY.search((process / "maps").read_bytes()):
                found["stale"].append(name)
    return found


def _is_card(descriptor: Path) -> bool:
    with suppress(OSError):
        return "/dev/nvidia" in str(descriptor.readlink())
    return False
