"""Reading the node's running programs, and running its tools."""

from __future__ import annotations

import re
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

PROC = Path("/proc")


class NodeError(Exception):
    """The message says what was found on this node."""


def run(*command: str, timeout: int = 60) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=timeout, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise NodeError(str(error)) from error
    if done.returncode:
        raise NodeError(f"`{' '.join(command)}` failed: {(done.stderr or done.stdout).strip()[-600:].rstrip('.')}")
    return done.stdout


def version_of(program: str) -> str:
    if not (match := re.search(r"\d+\.\d+\.\d+", run(program, "--version"))):
        raise NodeError(f"{program} --version names no version")
    return match[0]


def release_of(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:3]))


def option_in(arguments: str, *names: str) -> str:
    """The last value given to an option, as `--name value` or `--name=value`, in arguments that NULs divide."""
    values = re.findall(rf"\0(?:{'|'.join(names)})[=\0]([^\0]*)", arguments)
    return values[-1] if values else ""


def is_listening(socket_path: str) -> bool:
    """Without connecting, which an NRI server would log as a plugin that failed."""
    return f" {socket_path}\n" in (PROC / "net/unix").read_text(errors="replace")


@dataclass(frozen=True)
class Process:
    pid: int

    @property
    def program(self) -> Path:
        # The link says so when a package upgrade has replaced the file.
        return Path(str((PROC / str(self.pid) / "exe").readlink()).removesuffix(" (deleted)"))

    @property
    def parent(self) -> Process:
        return Process(int(self._read("stat").rpartition(")")[2].split()[1]))

    @property
    def service(self) -> str:
        units = re.findall(r"/([^/\n]+\.service)$", self._read("cgroup"), re.MULTILINE)
        return units[-1] if units else ""

    @property
    def environment(self) -> dict[str, str]:
        return dict(entry.partition("=")[::2] for entry in self._read("environ").split("\0"))

    def option(self, *names: str) -> str:
        return option_in(self._read("cmdline"), *names)

    def _read(self, name: str) -> str:
        return (PROC / str(self.pid) / name).read_text(errors="replace")


def find_process(*names: str) -> Process | None:
    """Only among the node's own processes: a pod may run a program of the same name."""
    own_namespace = (PROC / "self/ns/pid").readlink()
    for process in PROC.glob("[0-9]*"):
        with suppress(OSError):
            name = (process / "comm").read_text(errors="replace").strip()
            if name in names and (process / "ns/pid").readlink() == own_namespace:
                return Process(int(process.name))
    return None
