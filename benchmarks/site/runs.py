"""Timing a playbook on an inventory of any size."""

import os
import re
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from lab.errors import LabError
from lab.layout import ACCESS, WORKERS, Node

from ..lab_session import LAB_RUN

FORKS = 10  # A worker's aliases share one SSH connection, on which sshd allows ten sessions.


class Run(NamedTuple):
    seconds: float
    tasks: int
    finished: bool


def aliases(hosts: int) -> dict[str, Node]:
    return {f"gpu-{number}": WORKERS[number % len(WORKERS)] for number in range(hosts)}


def write_inventory(folder: Path, hosts: int) -> Path:
    """The lab's own, with its workers under many names. Each name costs Ansible and the worker what a node would."""
    lines = "".join(f"{name} ansible_host={worker.address}\n" for name, worker in aliases(hosts).items())
    path = folder / f"{hosts}-hosts.ini"
    path.write_text(re.sub(r"(?<=\[gpu_nodes\]\n)(.+\n)+", lines, (ACCESS / "inventory.ini").read_text()))
    return path


def converged_run(arguments: Sequence[str], environment: Mapping[str, str], limit: float | None = None) -> Run:
    run, output = timed_run(arguments, environment, limit)
    if re.search(r"^changed: ", output, re.MULTILINE):
        raise LabError(f"{arguments[0]} changed something, so it had not converged:\n{output[-3000:]}")
    return run


def timed_run(arguments: Sequence[str], environment: Mapping[str, str], limit: float | None = None) -> tuple[Run, str]:
    command = [str(LAB_RUN), "ansible-playbook", f"--forks={FORKS}", *arguments]
    began = time.monotonic()
    with subprocess.Popen(
        command,
        env={**os.environ, **environment},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        try:
            output, finished = process.communicate(timeout=limit)[0], True
            seconds = time.monotonic() - began
        except subprocess.TimeoutExpired:
            seconds = time.monotonic() - began
            process.terminate()
            output, finished = process.communicate()[0], False
    if finished and process.returncode:
        raise LabError(f"{arguments[0]} failed:\n{output[-3000:]}")
    return Run(seconds, len(re.findall(r"^TASK \[", output, re.MULTILINE)), finished), output
