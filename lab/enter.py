"""lab/run: become a command inside the lab."""

import os
import signal
import sys

from lab import cgroups, host_storage, record
from lab.errors import LabError
from lab.layout import ACCESS, BASE_IMAGE, CHECKOUT, KUBECONFIG, PROGRAMS, REGISTRY, VENV

USAGE = "usage: lab/run COMMAND...\n\nRun a command inside the lab's network, with its tools, inventory and kubeconfig."


def main() -> None:
    command = sys.argv[1:]
    if command in (["-h"], ["--help"]):
        print(USAGE)
        return
    if not command:
        raise LabError(f"no command given.\n{USAGE}")
    hub_pid = record.running_hub()
    if hub_pid is None:
        raise LabError("the lab is not up. Start it with lab/up.")
    cgroups.join_commands(hub_pid)
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and the command would inherit that
        signal.signal(number, signal.SIG_DFL)
    namespaces = ["nsenter", f"--net=/proc/{hub_pid}/ns/net", "unshare", "--mount", "--propagation=slave"]
    os.execvpe("nsenter", [*namespaces, *host_storage.cover_command(), *command], environment())


def environment() -> dict[str, str]:
    # No proxy can be reached from the lab.
    inherited = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    return {
        "ANSIBLE_CONFIG": str(CHECKOUT / "ansible.cfg"),
        **inherited,
        "PATH": f"{VENV}/bin:{PROGRAMS}:{os.environ['PATH']}",
        "ANSIBLE_INVENTORY": f"{ACCESS}/inventory.ini",
        "KUBECONFIG": str(KUBECONFIG),
        "KUBECACHEDIR": f"{ACCESS}/kubectl",
        "BUILDAH_ISOLATION": "chroot",
        "CONTAINERS_CONF": f"{ACCESS}/containers/containers.conf",
        "CONTAINERS_STORAGE_CONF": f"{ACCESS}/containers/storage.conf",
        "HAMI_LAB_BASE_IMAGE": BASE_IMAGE,
        "HAMI_LAB_REGISTRY": REGISTRY,
    }
