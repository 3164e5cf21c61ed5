"""The hub's process: it owns the lab's namespaces, boots the nodes and boots them again when they reboot."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from lab import cgroups, network
from lab.commands import for_each
from lab.errors import LabError
from lab.layout import HUB_PID, NODES, Node

# The kernel reports a reboot inside a PID namespace as its init's death by SIGHUP.
REBOOTED = (-signal.SIGHUP, 128 + signal.SIGHUP)
BOOT_SCRIPT = Path(__file__).with_name("boot.sh")


def main(lock_descriptor: int) -> None:
    signal.signal(signal.SIGHUP, signal.SIG_DFL)  # under nohup, unshare could not pass a reboot on
    tops = cgroups.create_top()
    os.close(lock_descriptor)  # from here on lab/down can find this process
    network.create()
    draft = HUB_PID.with_suffix(".unfinished")
    draft.write_text(str(os.getpid()))
    draft.rename(HUB_PID)
    for_each(lambda node: _keep_running(node, [top / node.name for top in tops]), NODES)


def _keep_running(node: Node, node_cgroups: list[Path]) -> None:
    while (status := _boot(node, node_cgroups)) in REBOOTED:
        cgroups.remove(node_cgroups)
    node.exit_status.write_text(str(status))


def _boot(node: Node, node_cgroups: list[Path]) -> int:
    namespaces = ["unshare", "--mount", "--uts", "--ipc", "--pid", "--fork", "--kill-child"]
    members = [cgroups.create(cgroup) / "cgroup.procs" for cgroup in node_cgroups]
    return subprocess.call([*network.enter(node), *namespaces, "sh", BOOT_SCRIPT, node.folder, *members])


if __name__ == "__main__":
    try:
        main(int(sys.argv[1]))
    except LabError as error:
        sys.exit(str(error))
