"""Which container a process belongs to, by what the kernel says of it."""

import re
from pathlib import Path
from typing import NamedTuple

# The first match is the kubelet's: a tenant can name only the cgroups beneath its own.
_CONTAINER_CGROUP = re.compile(rb"pod([0-9a-f_-]{32,36})(?:\.slice)?[/:][a-z:-]*?([0-9a-f]{64})\b")
_PARENT = re.compile(rb"^PPid:\s*(\d+)$", re.MULTILINE)
_INNERMOST_PID = re.compile(rb"^NSpid:.*\b(\d+)$", re.MULTILINE)
_MOST_ANCESTORS = 64


class Holder(NamedTuple):
    pod_uid: str = ""  # Empty for the node's own processes.
    container_id: str = ""
    pid: int = 0  # As the process knows it.


def find_holder(proc: Path, host_pid: int) -> Holder | None:
    """None for a process that has ended."""
    try:
        inner, pid = _INNERMOST_PID.search((proc / f"{host_pid}/status").read_bytes()), host_pid
        for _ in range(_MOST_ANCESTORS):
            if found := _CONTAINER_CGROUP.search((proc / f"{pid}/cgroup").read_bytes()):
                uid, container_id = found[1].decode().replace("_", "-"), found[2].decode()
                return Holder(uid, container_id, int(inner[1]) if inner else host_pid)
            # Docker in a privileged pod may put its containers outside the pod's cgroup, but they descend from it.
            parent = _PARENT.search((proc / f"{pid}/status").read_bytes())
            if not parent or (pid := int(parent[1])) <= 1:
                break
    except OSError:
        return None
    return Holder()
