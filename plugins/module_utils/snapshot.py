"""Everything that a plan needs to know of one node. Changes nothing."""

from __future__ import annotations

import base64
import csv
import os
import shutil
from pathlib import Path
from typing import Any

from .containerd import find_containerd, kubelet_pid
from .cri import running_config, running_handlers
from .nri import is_listening, nri_settings
from .processes import NodeError, option_of, run
from .toolkit import look_at_toolkit

SIDE_LOADED_REGISTRY = "localhost"
_TOOL_PATH = os.pathsep.join([os.environ.get("PATH", ""), "/usr/bin", "/usr/local/bin", "/usr/local/nvidia/toolkit"])


def take_snapshot() -> dict[str, Any]:
    snapshot: dict[str, Any] = {
        "boot_id": Path("/proc/sys/kernel/random/boot_id").read_text().strip(),
        "hostname": os.uname().nodename,
        "nvidia_runtime": shutil.which("nvidia-container-runtime", path=_TOOL_PATH) or "",
        "driver_file": shutil.which("nvidia-smi", path=_TOOL_PATH)
        or next(map(str, Path("/dev").glob("nvidiactl")), ""),
    }
    for problem, look in (("driver_problem", _driver), ("runtime_problem", _runtime)):
        try:
            snapshot.update(look())
        except (NodeError, OSError) as error:
            snapshot[problem] = str(error)
    return snapshot


def _driver() -> dict[str, Any]:
    program = shutil.which("nvidia-smi", path=_TOOL_PATH)
    if not program:
        raise NodeError("nvidia-smi is not installed")
    rows = list(csv.reader(run(program, "--query-gpu=uuid,driver_version", "--format=csv,noheader").splitlines()))
    if not rows:
        raise NodeError("nvidia-smi lists no card")
    return {"driver_version": rows[0][-1].strip()}


def _runtime() -> dict[str, Any]:
    containerd = find_containerd()
    dump = containerd.dump()
    nri = nri_settings(dump)
    return {
        "kubelet_root": option_of(kubelet_pid(), "--root-dir") or "/var/lib/kubelet",
        "containerd_version": containerd.version(),
        "containerd_service": containerd.service,
        "containerd_config": containerd.config,
        "handlers": running_handlers(containerd.socket),
        "toolkit": {
            **look_at_toolkit(running_config(containerd.socket)),
            "ctk": shutil.which("nvidia-ctk", path=_TOOL_PATH) or "",
        },
        "nri": nri,
        "nri_is_on": bool(nri) and is_listening(nri["socket_path"]),
        "images": containerd.pinned_images(f"{SIDE_LOADED_REGISTRY}/hami-gpu"),
        "files": {str(path): base64.b64encode(path.read_bytes()).decode() for path in containerd.config_files(dump)},
    }
