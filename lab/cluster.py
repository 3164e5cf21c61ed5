"""Makes a Kubernetes cluster of the booted nodes, with kubeadm."""

import shutil

from lab import hub
from lab.commands import for_each, retry
from lab.errors import LabError
from lab.layout import CONTROL_PLANE, KUBECONFIG, NODES, WORKERS, Node

PATIENCE_SECONDS = 300


def wait_for_ssh() -> None:
    def check(node: Node) -> None:
        if not node.exit_status.exists():
            hub.ssh(node, "systemctl", "is-active", "containerd")

    def wait(node: Node) -> None:
        advice = f"see {node.folder}/console.log"
        retry(lambda: check(node), goal=f"{node.name} to boot ({advice})", seconds=PATIENCE_SECONDS)
        if node.exit_status.exists():
            raise LabError(f"{node.name} stopped while booting ({advice}):\n{hub.LOG.read_text()}")

    for_each(wait, NODES)


def start_control_plane() -> None:
    hub.ssh(CONTROL_PLANE, "kubeadm", "init", "--config=/etc/kubernetes/kubeadm.yaml")
    shutil.copy(CONTROL_PLANE.root / "etc/kubernetes/admin.conf", KUBECONFIG)


def join_workers() -> None:
    def join(node: Node) -> None:
        # Joining by token would first wait for the controller manager to sign the cluster's details.
        discovery = node.root / "root/discovery.conf"
        shutil.copy(KUBECONFIG, discovery)
        hub.ssh(node, "kubeadm", "join", "--discovery-file=/root/discovery.conf", "--skip-phases=preflight")
        discovery.unlink()

    for_each(join, WORKERS)


def wait_until_usable() -> None:
    def check() -> None:
        check_nodes(seconds=5)
        ready = f"--for=jsonpath={{.status.numberReady}}={len(NODES)}"
        hub.kubectl("wait", ready, "--timeout=5s", "--namespace=kube-system", "daemonset/kube-proxy")
        hub.kubectl("get", "serviceaccount", "default")  # no pod is admitted before it exists

    retry(check, goal="the cluster to be ready", seconds=PATIENCE_SECONDS)


def check_nodes(seconds: int) -> None:
    names = [f"node/{node.name}" for node in NODES]
    hub.kubectl("wait", "--for=condition=Ready", f"--timeout={seconds}s", f"--request-timeout={seconds}s", *names)
