"""Starts the hub and runs programs in it. The hub is the network from which the nodes are reached."""

import shutil
import subprocess
import sys
import time
from pathlib import Path

from lab import cgroups, commands
from lab.errors import LabError
from lab.layout import ACCESS, HUB_PID, KUBECONFIG, PROGRAMS, STATE, Node

LOG = STATE / "hub.log"


def start(lock_descriptor: int) -> None:
    # The hub runs from a copy, since the lab may outlive the checkout and its .venv.
    shutil.copytree(Path(__file__).parent, STATE / "lab", ignore=shutil.ignore_patterns("templates", "__pycache__"))
    namespaces = ["unshare", "--net", "--mount", "--propagation=slave"]
    supervisor = [str(Path(sys.executable).resolve()), "-m", "lab.supervisor", str(lock_descriptor)]
    with LOG.open("w") as log:
        process = subprocess.Popen(
            [*cgroups.delegation_command(), *namespaces, *supervisor],
            cwd=STATE,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[lock_descriptor],
            start_new_session=True,
        )
    while not HUB_PID.exists():
        if process.poll() is not None:
            raise LabError(f"the hub did not start:\n{LOG.read_text()}")
        time.sleep(0.05)


def run(*command: str | Path) -> str:
    return commands.run("nsenter", f"--net=/proc/{HUB_PID.read_text()}/ns/net", *command)


def ssh(node: Node, *command: str) -> str:
    return run(PROGRAMS / "ssh", node.name, *command)


def kubectl(*arguments: str) -> str:
    return run(PROGRAMS / "kubectl", f"--kubeconfig={KUBECONFIG}", f"--cache-dir={ACCESS}/kubectl", *arguments)
