"""Everything that a plan needs to know of one node. Changes nothing."""

from __future__ import annotations

import csv
import os
from pathlib import Path
from typing import Any

from .config_files import packed
from .discovery import runtime_at
from .kubelet import find_kubelet
from .processes import NodeError, run, version_of
from .selinux import look_at_selinux
from .toolkit import find_tool, look_at_toolkit

SIDE_LOADED_REGISTRY = "localhost"
_PACKAGE_SOURCES = (
    "apt/sources.list",
    "apt/sources.list.d/*.list",
    "apt/sources.list.d/*.sources",
    "yum.repos.d/*.repo",
)


def take_snapshot() -> dict[str, Any]:
    snapshot: dict[str, Any] = {
        "boot_id": Path("/proc/sys/kernel/random/boot_id").read_text().strip(),
        "hostname": os.uname().nodename,
        "nvidia_runtime": find_tool("nvidia-container-runtime"),
        "driver_file": find_tool("nvidia-smi") or next(map(str, Path("/dev").glob("nvidiactl")), ""),
        "selinux": look_at_selinux(),
    }
    if not snapshot["nvidia_runtime"]:
        snapshot["packaging"] = _packaging()
    for problem, look in (("driver_problem", _driver), ("runtime_problem", look_at_runtime)):
        try:
            snapshot.update(look())
        except (NodeError, OSError) as error:
            snapshot[problem] = str(error)
    return snapshot


def _packaging() -> dict[str, Any]:
    sources = (path for pattern in _PACKAGE_SOURCES for path in Path("/etc").glob(pattern) if path.is_file())
    lines = (line for path in sources if "hami" not in path.name for line in path.read_bytes().splitlines())
    return {
        "manager": next((name for name in ("apt", "dnf") if find_tool(name)), ""),
        "has_repository": any(b"/libnvidia-container" in line.partition(b"#")[0] for line in lines),
        "has_library": bool(find_tool("nvidia-container-cli")),
    }


def _driver() -> dict[str, Any]:
    if not (program := find_tool("nvidia-smi")):
        raise NodeError("nvidia-smi is not installed")
    listing = run(program, "--query-gpu=driver_version,memory.total", "--format=csv,noheader,nounits")
    rows = list(csv.reader(listing.splitlines(), skipinitialspace=True))
    if not rows:
        raise NodeError("nvidia-smi lists no card")
    return {"driver_version": rows[0][0], "card_memory_mib": [int(row[-1]) if row[-1].isdigit() else 0 for row in rows]}


def look_at_runtime() -> dict[str, Any]:
    kubelet = find_kubelet()
    runtime = runtime_at(kubelet.socket)
    sight = runtime.look()
    facts = {
        key: getattr(runtime, key) for key in ("name", "distribution", "service", "config", "drop_in", "is_server")
    }
    return {
        "kubelet_root": kubelet.root,
        "runtime": {**facts, "version": version_of(runtime.binary), "default_handler": sight.running.default},
        "handlers": sight.running.handlers,
        "lost_at_restart": sorted(sight.running.goals - sight.configured.goals),
        "toolkit": look_at_toolkit(sight),
        "nri": sight.nri,
        "nri_is_on": bool(sight.nri) and sight.running.has_nri,
        "images": runtime.pinned_images(f"{SIDE_LOADED_REGISTRY}/hami-gpu"),
        "files": packed(dict.fromkeys(runtime.files())),
    }
