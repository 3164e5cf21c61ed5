"""Looks at the host from outside, with none of the lab's own code."""

import contextlib
import os
from dataclasses import dataclass, field
from pathlib import Path

# Counters, and values that the kernel moves by itself.
UNSTEADY = (
    "fs/aio-nr fs/dentry-state fs/file-nr fs/inode- fs/quota/ kernel/ns_last_pid kernel/perf_event_max_sample_rate "
    "kernel/pty/nr kernel/random/ kernel/tainted net/netfilter/nf_conntrack_count vm/stat_refresh"
)
NAMESPACES = ("cgroup", "ipc", "mnt", "net", "pid", "uts")
USER_FOLDERS = ("~/.ssh", "~/.kube", "/var/lib/containers", "/var/cache/containers", "/etc/ld.so.preload")


@dataclass(frozen=True)
class Process:
    pid: int
    start_time: int
    name: str = field(compare=False)
    parent: int = field(compare=False)
    namespaces: frozenset = field(compare=False, repr=False)
    environment: bytes = field(compare=False, repr=False)


def processes():
    found = set()
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):  # it has ended, perhaps without being reaped yet
            name, rest = (folder / "stat").read_text().split("(", 1)[1].rsplit(")", 1)
            namespaces = frozenset(str((folder / "ns" / kind).readlink()) for kind in NAMESPACES)
            environment = (folder / "environ").read_bytes()
            found.add(
                Process(int(folder.name), int(rest.split()[19]), name, int(rest.split()[1]), namespaces, environment)
            )
    return found


def cgroups():
    return {folder for folder, _, _ in os.walk("/sys/fs/cgroup")}


def mounts():
    return {line.split()[4] for line in Path("/proc/self/mountinfo").read_text().splitlines()}


def links():
    return {link.name for link in Path("/sys/class/net").iterdir()}


def sysctls():
    found = {}
    for file in Path("/proc/sys").rglob("*"):
        name = str(file.relative_to("/proc/sys"))
        if not name.startswith(tuple(UNSTEADY.split())):
            with contextlib.suppress(OSError):  # a folder, or write-only
                found[name] = file.read_bytes()
    return found


def user_files():
    tops = [top for folder in USER_FOLDERS if (top := Path(folder).expanduser()).exists()]
    return {path: path.lstat().st_mtime_ns for top in tops for path in (top, *top.rglob("*"))}
