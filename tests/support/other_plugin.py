"""A stand-in for NVIDIA's device plugin, as a DaemonSet. `fixtures/other_plugin.py` is its program."""

import json
from pathlib import Path

from tests.support import lab

RUNTIME = lab.CHECKOUT / "runtime"
NAME, NAMESPACE = "nvidia-device-plugin-daemonset", "kube-system"


def container(image, name="nvidia-device-plugin-ctr", replicas=1, hami_root=""):
    """`image` is any build of ours, for its gRPC. With `hami_root` it answers as HAMi's plugin does."""
    program = (Path(__file__).parent / "fixtures/other_plugin.py").read_text()
    return {
        "name": name,
        "image": image,
        "command": ["python3", "-c", program, str(replicas), hami_root],
        "env": [{"name": "NODE_NAME", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}],
        "securityContext": {"privileged": True, "runAsUser": 0},
        "volumeMounts": [{"name": "host", "mountPath": "/host"}],
    }


def daemon_set(image, *, replicas=1, selector=None, name=NAME, namespace=NAMESPACE):
    """As NVIDIA's static manifest names things. It runs on both workers unless `selector` says otherwise."""
    labels = {"name": "nvidia-device-plugin-ds"}
    pod = {
        "containers": [container(image, replicas=replicas)],
        "nodeSelector": selector or {},
        "terminationGracePeriodSeconds": 1,
        "volumes": [{"name": "host", "hostPath": {"path": "/"}}],
    }
    return {
        "apiVersion": "apps/v1",
        "kind": "DaemonSet",
        "metadata": {"name": name, "namespace": namespace},
        "spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}},
    }


def push_image():
    """Builds our image into the lab's registry, under a name of its own."""
    build = (
        'name=$HAMI_LAB_REGISTRY/k8s-device-plugin:stand-in; buildah build --layers --quiet --tag "$name" '
        '--build-arg "BASE=$HAMI_LAB_BASE_IMAGE" "$0" >&2 && buildah push --quiet "$name" && echo "$name"'
    )
    return lab.run("sh", "-c", build, RUNTIME).output.split()[-1]


def install(**options):
    lab.kubectl("apply", "-f", "-", stdin=json.dumps(daemon_set(push_image(), **options)))


def offered():
    """How many `nvidia.com/gpu` each worker has."""
    nodes = lab.get("nodes", *lab.WORKERS)["items"]
    return [int(node["status"]["allocatable"].get("nvidia.com/gpu", 0)) for node in nodes]
