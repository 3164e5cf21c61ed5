"""Makes a node's root folder: a Debian host that is ready for kubeadm."""

import shutil
import sys
import uuid
from pathlib import Path

from lab import cgroups, debian, pulled
from lab.access import HOST_KEY, USER_KEY
from lab.commands import run
from lab.layout import CONTROL_PLANE, NODES, REGISTRY, SIMULATOR, Node
from lab.templating import render

UNITS_THAT_TOUCH_THE_HOST = (
    "dev-hugepages.mount fstrim.timer proc-sys-fs-binfmt_misc.automount proc-sys-fs-binfmt_misc.mount "
    "sys-fs-fuse-connections.mount sys-kernel-config.mount sys-kernel-debug.mount sys-kernel-tracing.mount "
    "systemd-binfmt.service systemd-modules-load.service systemd-pstore.service systemd-sysctl.service"
)
UNITS_WITHOUT_USE = "apt-daily-upgrade.timer apt-daily.timer console-getty.service etcd.service getty@.service"


def create(node: Node, programs: Path, kubernetes_version: str) -> None:
    node.folder.mkdir(parents=True)
    run("cp", "--archive", debian.node_tree(), node.root)
    for name in ("kubeadm", "kubelet"):
        shutil.copy(programs / name, node.root / "usr/local/bin")
    _configure_host(node)
    _configure_containerd(node)
    pulled.restore(node, programs)
    if node == CONTROL_PLANE:
        driver = "systemd" if cgroups.is_v2() else "cgroupfs"
        render("control-plane", node.root, kubernetes_version=kubernetes_version, cgroup_driver=driver)
        _enable(node, "lab-wheels.service")
    else:
        _mask(node, "docker-registry.service")
    if node.cards:
        cards = ",".join(node.cards)
        run(sys.executable, SIMULATOR / "install", "--root", node.root, "--seed", node.name, "--cards", cards)


def _configure_host(node: Node) -> None:
    render(
        "node",
        node.root,
        name=node.name,
        address=node.address,
        node_pod_subnet=node.pod_subnet,
        machine_id=uuid.uuid4().hex,
        hosts="\n".join(f"{other.address} {other.name}" for other in NODES),
        user_key=USER_KEY.with_suffix(".pub").read_text().strip(),
    )
    shutil.copy(HOST_KEY, node.root / "etc/ssh/lab_host_key")
    _enable(node, "kubelet.service")
    _mask(node, *UNITS_THAT_TOUCH_THE_HOST.split(), *UNITS_WITHOUT_USE.split())


def _configure_containerd(node: Node) -> None:
    if node.containerd_major == 2:
        for program in debian.CONTAINERD_2_PROGRAMS:
            shutil.copy(debian.containerd_2_tree() / program, node.root / program)
    # On v1, the systemd driver leaves a sandbox outside its devices cgroup, and restarting containerd then kills it.
    render(f"containerd-{node.containerd_major}", node.root, systemd_cgroup=str(cgroups.is_v2()).lower())
    for host in (REGISTRY, "_default"):
        render("registry-host", node.root / "etc/containerd/certs.d" / host)


def _enable(node: Node, unit: str) -> None:
    (node.root / "etc/systemd/system/multi-user.target.wants" / unit).symlink_to(f"/etc/systemd/system/{unit}")


def _mask(node: Node, *units: str) -> None:
    for unit in units:
        (node.root / "etc/systemd/system" / unit).symlink_to("/dev/null")
