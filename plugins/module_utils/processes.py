"""Reading the node's running programs, and running its tools."""

from __future__ import annotations

import re
import subprocess
from contextlib import suppress
from pathlib import Path


class NodeError(Exception):
    """The message says what was found on this node."""


def run(*command: str, timeout: int = 60) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=timeout, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise NodeError(str(error)) from error
    if done.returncode:
        raise NodeError(f"`{' '.join(command)}` failed: {(done.stderr or done.stdout).strip()[-600:]}")
    return done.stdout


def find_pid(name: str) -> int | None:
    """Only among the node's own processes: a pod may run a program of the same name."""
    own_namespace = Path("/proc/self/ns/pid").readlink()
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (process / "comm").read_bytes().strip() == name.encode() and (
                process / "ns/pid"
            ).readlink() == own_namespace:
                return int(process.name)
    return None


def option_of(pid: int, *names: str) -> str:
    """The last value given to an option, as `--name value` or `--name=value`."""
    command_line = Path(f"/proc/{pid}/cmdline").read_text(errors="replace")
    values = re.findall(rf"\0(?:{'|'.join(names)})[=\0]([^\0]*)", command_line)
    return values[-1] if values else ""


def service_of(pid: int) -> str:
    units = re.findall(r"/([^/\n]+\.service)$", Path(f"/proc/{pid}/cgroup").read_text(), re.MULTILINE)
    return units[-1] if units else ""
