"""Rendering the chart with plain Helm."""

import asyncio
import json
import subprocess

import yaml

from ansible_collections.hami.gpu.plugins.plugin_utils.paths import CHART
from ansible_collections.hami.gpu.plugins.plugin_utils.plan.merging import merged
from lab import conda
from lab.cache import cached, digest
from lab.layout import KUBERNETES_VERSION

_HELM_4 = "kubernetes-helm==4.2.0"
_IMAGE = {"image": {"repository": "ours"}}
IMAGES = {"scheduler": {"extender": _IMAGE}, "devicePlugin": _IMAGE, "mockDevicePlugin": _IMAGE}
# As HAMi's guide for OpenShift has them.
OPENSHIFT = {
    "platform": {"openshift": True},
    "selinux": {"enabled": True},
    "devicePlugin": {
        "deviceListStrategy": "cdi-annotations",
        "nvidiaDriverRoot": "/run/nvidia/driver",
        "nvidiaHookPath": "/usr/local/nvidia/toolkit/nvidia-ctk",
        "nvidiaNodeSelector": {"gpu": None, "nvidia.com/gpu.present": "true"},
        "service": {"type": "ClusterIP"},
    },
}


class Refused(Exception):
    pass


def helm(major):
    if major == 3:
        return conda.programs(KUBERNETES_VERSION) / "helm"
    folder = cached("helm", digest(_HELM_4), lambda folder: asyncio.run(conda.install_packages([_HELM_4], folder)))
    return folder / "prefix/bin/helm"


def render(values, major=3, chart=CHART, version="1.30.0", under=IMAGES):
    """The objects by kind and name."""
    command = [helm(major), "template", "hami", chart, "-n", "hami-system", f"--kube-version={version}", "--values=-"]
    done = subprocess.run(command, input=json.dumps(merged(under, values)), capture_output=True, text=True, check=False)
    if done.returncode:
        raise Refused(done.stderr)
    objects = filter(None, yaml.load_all(done.stdout, yaml.CSafeLoader))
    return {(item["kind"], item["metadata"]["name"]): item for item in objects}


def nested(dotted, value):
    for key in reversed(dotted.split(".")):
        value = {key: value}
    return value
