"""Kubespray's containerd role on the lab's workers, as its own test calls it.

The lab has no network, so the role installs each worker's own containerd and runc again, into a folder of its own,
with one-line scripts for crictl and nerdctl. Its facts are cached, as its ansible.cfg has it.
"""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from lab import commands
from lab.layout import WORKERS

from ..lab_session import LAB_RUN
from .runs import aliases, timed_run, write_inventory

ROLE = "container-engine/containerd"
_HOME = "/opt/peer"
# With /run/ostree-booted the role leaves out its call of apt, which would need the network.
_PREPARE = f"""
mkdir -p {_HOME}/bin {_HOME}/source /etc/bash_completion.d && cd {_HOME}/source && touch /run/ostree-booted
tar -czf containerd -C /usr bin/containerd bin/containerd-shim-runc-v2 bin/ctr
cp "$(command -v runc)" runc
for name in crictl nerdctl; do echo '#!/bin/sh' > $name && chmod +x $name && tar -czf $name.tar.gz $name; done
sha256sum containerd runc crictl.tar.gz nerdctl.tar.gz
"""
_REMOVE = f"""
systemctl disable containerd && rm -f /etc/systemd/system/containerd.service && systemctl daemon-reload
systemctl enable containerd && systemctl restart containerd
rm -rf {_HOME} /run/ostree-booted /etc/crictl.yaml /etc/nerdctl
cd /etc/bash_completion.d && rm -f crictl nerdctl
"""
_CHECKSUM_VARIABLES = {
    "containerd": "containerd_checksum",
    "runc": "runc_binary_checksum",
    "crictl.tar.gz": "crictl_binary_checksum",
    "nerdctl.tar.gz": "nerdctl_archive_checksum",
}


@dataclass(frozen=True)
class Peer:
    arguments: list[str]
    environment: dict[str, str]
    tasks: int


@contextmanager
def converged_peer(checkout: Path, folder: Path, most_hosts: int) -> Iterator[Peer]:
    facts, playbook = folder / "facts", folder / "kubespray.yml"
    environment = {
        "ANSIBLE_ROLES_PATH": str(checkout / "roles"),
        "ANSIBLE_COLLECTIONS_PATH": str(checkout / "collections"),
        "ANSIBLE_GATHERING": "smart",
        "ANSIBLE_CACHE_PLUGIN": "jsonfile",
        "ANSIBLE_CACHE_PLUGIN_CONNECTION": str(facts),
    }
    try:
        sums = {worker.address: commands.run(LAB_RUN, "ssh", worker.name, _PREPARE) for worker in WORKERS}
        playbook.write_text(json.dumps([_play(sums)]))
        first, _ = timed_run([str(playbook), "-i", str(write_inventory(folder, len(WORKERS)))], environment)
        cached = {worker: next(facts.glob(f"*{name}")) for name, worker in aliases(len(WORKERS)).items()}
        for name, worker in list(aliases(most_hosts).items())[len(WORKERS) :]:
            shutil.copy(cached[worker], str(cached[worker]).rpartition("gpu-")[0] + name)
        yield Peer([str(playbook)], environment, first.tasks - 1)  # Later runs gather no facts.
    finally:
        for worker in WORKERS:
            commands.run(LAB_RUN, "ssh", worker.name, _REMOVE)


def _play(sums: dict[str, str]) -> dict[str, object]:
    variables: dict[str, object] = {
        "container_manager": "containerd",
        "download_delegate": "localhost",  # Named by tasks that are skipped.
        "bin_dir": f"{_HOME}/bin",
        "containerd_cfg_dir": f"{_HOME}/etc",
        "local_release_dir": f"{_HOME}/releases",
        "checksums": {host: dict(line.split()[::-1] for line in text.splitlines()) for host, text in sums.items()},
    }
    for file, variable in _CHECKSUM_VARIABLES.items():
        variables[f"{file.partition('.')[0]}_download_url"] = f"file://{_HOME}/source/{file}"
        variables[variable] = f"sha256:{{{{ checksums[ansible_host]['{file}'] }}}}"
    return {"hosts": "gpu_nodes", "become": True, "vars": variables, "roles": ["kubespray_defaults", ROLE]}
