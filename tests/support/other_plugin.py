"""A stand-in for NVIDIA's device plugin, as a DaemonSet. `fixtures/other_plugin.py` is its program."""

import json
from pathlib import Path

from tests.support import lab
from tests.support.builds import push_build

NAME, NAMESPACE = "nvidia-device-plugin-daemonset", "kube-system"
VOLUMES = [
    {"name": "host", "hostPath": {"path": "/"}},
    {"name": "sockets", "hostPath": {"path": "/var/lib/kubelet/device-plugins"}},
]


def container(image, name="nvidia-device-plugin-ctr", replicas=1, hami_root=""):
    """`image` is any build of ours, for its gRPC. With `hami_root` it answers as HAMi's plugin does."""
    program = (Path(__file__).parent / "fixtures/other_plugin.py").read_text()
    return {
        "name": name,
        "image": image,
        "command": ["python3", "-c", program, str(replicas), hami_root],
        "env": [{"name": "NODE_NAME", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}],
        "securityContext": {"privileged": True, "runAsUser": 0},
        "volumeMounts": [{"name": "host", "mountPath": "/host"}, {"name": "sockets", "mountPath": "/sockets"}],
    }


def daemon_set(image, *, replicas=1, selector=None, name=NAME, namespace=NAMESPACE):
    """As NVIDIA's static manifest names things. It runs on both workers unless `selector` says otherwise."""
    labels = {"name": "nvidia-device-plugin-ds"}
    pod = {
        "containers": [container(image, replicas=replicas)],
        "nodeSelector": selector or {},
        "terminationGracePeriodSeconds": 1,
        "volumes": VOLUMES,
    }
    return {
        "apiVersion": "apps/v1",
        "kind": "DaemonSet",
        "metadata": {"name": name, "namespace": namespace},
        "spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}},
    }


def push_image():
    return push_build("nvidia/k8s-device-plugin:stand-in")


def install(**options):
    lab.kubectl("apply", "-f", "-", stdin=json.dumps(daemon_set(push_image(), **options)))


def offered():
    """How many `nvidia.com/gpu` each worker has."""
    nodes = lab.get("nodes", *lab.WORKERS)["items"]
    return [int(node["status"]["allocatable"].get("nvidia.com/gpu", 0)) for node in nodes]


def make_nvidia_the_default_runtime(nodes=lab.WORKERS):
    """As the plugin's manual, and HAMi's, tell users to."""
    for node in nodes:
        edit = """'s|^ *SystemdCgroup =|  BinaryName = "/usr/bin/nvidia-container-runtime"\\n&|'"""
        lab.ssh(node, f"sed -i {edit} /etc/containerd/config.toml && systemctl restart containerd")
