"""Keeps each node's containerd store as it is after pulling Kubernetes' images, so that later labs need not."""

from pathlib import Path

from lab import debian, hub, images
from lab.cache import cached, digest, entry_of
from lab.commands import for_each, run
from lab.layout import CONTROL_PLANE, NODES, PAUSE_IMAGE, Node

STORE = "var/lib/containerd"


def restore(node: Node, programs: Path) -> None:
    """Before the node boots."""
    if (entry := entry_of("pulled", _key(programs))).exists():
        source, store = entry / node.name, node.root / STORE
        # containerd never changes a layer, so only its databases need to be copies.
        linking = ["--link"] if source.stat().st_dev == node.root.stat().st_dev else []
        run("cp", "--archive", *linking, "--no-target-directory", source, store)
        for database in source.glob("*/*.db"):
            run("cp", "--archive", "--remove-destination", database, store / database.relative_to(source))


def save(programs: Path, kubernetes_version: str) -> None:
    """Before the kubelets start."""
    references = images.references(kubernetes_version)

    def pull(node: Node, folder: Path) -> None:
        for image in (PAUSE_IMAGE, *(references.values() if node == CONTROL_PLANE else [references["kube-proxy"]])):
            hub.ssh(node, "ctr", "--namespace=k8s.io", "images", "pull", "--plain-http", image)
        hub.ssh(node, "systemctl", "stop", "containerd")
        run("cp", "--archive", node.root / STORE, folder / node.name)
        hub.ssh(node, "systemctl", "start", "containerd")

    cached("pulled", _key(programs), lambda folder: for_each(lambda node: pull(node, folder), NODES))


def _key(programs: Path) -> str:
    return digest(images.key(programs), debian.containerd_2_tree().name, repr(NODES))
