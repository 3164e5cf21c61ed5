"""The lab's cgroups. Every process of the lab is in one, which is how lab/down finds them all.

Each hierarchy has one top cgroup for the lab, with a child for the hub, for each node and for lab/run's commands.
"""

import contextlib
import os
import signal
import time
from pathlib import Path

from lab.errors import LabError

MOUNT = Path("/sys/fs/cgroup")
TOP = "hami-lab.scope"
V2_CONTROLLERS = {"cpu", "cpuset", "memory", "pids"}  # the kubelet refuses to start without these
REMOVAL_SECONDS = 60


def is_v2() -> bool:
    return (MOUNT / "cgroup.controllers").exists()


def delegation_command() -> list[str]:
    """On v2 the tree belongs to systemd, if it runs. Return the words that ask it for the top cgroup."""
    if is_v2() and Path("/run/systemd/system").exists():
        properties = ["--property=Delegate=yes", "--property=TasksMax=infinity"]
        return ["systemd-run", "--quiet", "--collect", "--scope", f"--unit={TOP}", *properties]
    return []


def of_process(pid: int | str) -> dict[str, Path]:
    """Map each mounted hierarchy's controllers, as /proc names them, to the process's cgroup there."""
    found = {}
    for line in Path(f"/proc/{pid}/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        hierarchy = MOUNT / (controllers.removeprefix("name=") or ("" if is_v2() else "unified"))
        if hierarchy.exists():
            found[controllers] = hierarchy / path.lstrip("/")
    return found


def holds(pid: int | str) -> bool:
    """Say whether the process is alive and the lab's."""
    try:
        return any(TOP in cgroup.parts for cgroup in of_process(pid).values())
    except (FileNotFoundError, ProcessLookupError):
        return False


def create_top() -> list[Path]:
    """Make the top cgroups, move this process into their `hub` child, and return them."""
    own = list(of_process("self").values())
    # v1 keeps the caller's limits by nesting. On v2 a cgroup with processes, as the caller's is, cannot delegate.
    tops = (own if holds("self") else [MOUNT / TOP]) if is_v2() else [cgroup / TOP for cgroup in own]
    for top in tops:
        create(top)
        join(create(top / "hub"))
    if is_v2():
        _delegate_controllers(tops[0])
    return tops


def _delegate_controllers(top: Path) -> None:
    offered = (top / "cgroup.controllers").read_text().split()
    if missing := V2_CONTROLLERS.difference(offered):
        raise LabError(
            f"{top} lacks the controllers {', '.join(sorted(missing))}. "
            f"Enable them in {top.parent}/cgroup.subtree_control."
        )
    (top / "cgroup.subtree_control").write_text(" ".join(f"+{controller}" for controller in offered))


def create(cgroup: Path) -> Path:
    cgroup.mkdir(exist_ok=True)
    if not is_v2() and (cgroup / "cpuset.cpus").exists():
        for setting in ("cpuset.cpus", "cpuset.mems"):  # empty at first, which admits no process
            (cgroup / setting).write_text((cgroup.parent / setting).read_text())
    return cgroup


def join(cgroup: Path) -> None:
    (cgroup / "cgroup.procs").write_text("0")


def join_commands(hub_pid: int) -> None:
    """Make this process one that lab/down ends. One hierarchy is enough for that."""
    join(create(of_process(hub_pid)["" if is_v2() else "pids"].with_name("commands")))


def find_tops() -> list[Path]:
    """Search rather than read a record, which an interrupted start may not have written."""
    return [Path(folder) / TOP for folder, children, _ in os.walk(MOUNT) if TOP in children]


def remove(trees: list[Path]) -> tuple[int, int]:
    """Kill the processes in these cgroups and below, remove the cgroups, and count both."""
    killed: set[int] = set()
    seen: set[Path] = set()
    deadline = time.monotonic() + REMOVAL_SECONDS
    while cgroups := [Path(folder) for tree in trees for folder, _, _ in os.walk(tree, topdown=False)]:
        if time.monotonic() > deadline:
            raise LabError(f"the cgroup {cgroups[0]} is still busy after {REMOVAL_SECONDS} s. Run lab/down again.")
        seen.update(cgroups)
        for cgroup in cgroups:
            # A busy cgroup gets another round; one that vanished needs none.
            with contextlib.suppress(OSError):
                _kill_members(cgroup, killed)
                cgroup.rmdir()
        time.sleep(0.02)
    return len(killed), len(seen)


def _kill_members(cgroup: Path, killed: set[int]) -> None:
    # 0 stands for a process outside our PID namespace, and to kill() it would mean our own group.
    for pid in {int(word) for word in (cgroup / "cgroup.procs").read_text().split()} - {0}:
        killed.add(pid)
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    if (cgroup / "freezer.state").exists():  # runc freezes containers briefly, and on v1 the frozen cannot die
        (cgroup / "freezer.state").write_text("THAWED")
