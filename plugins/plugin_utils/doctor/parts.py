"""Which part of the GPU stack a pod is."""

import re
from collections.abc import Iterable
from enum import StrEnum
from functools import lru_cache

from ....runtime.hami.model.objects import Object
from ..objects import is_ready, labels_of
from ..site.snapshot import AGENT, MOCK_PLUGIN, SCHEDULER


class Part(StrEnum):
    """In the order in which they wait for each other."""

    NODE_DISCOVERY = "Node Feature Discovery"
    OPERATOR = "the GPU Operator"
    DRIVER = "the driver"
    TOOLKIT = "the toolkit"
    VALIDATOR = "the validator"
    OTHER_PLUGIN = "NVIDIA's device plugin"
    DISCOVERY = "GPU Feature Discovery"
    OPERAND = "an operand"
    NPU_DISCOVERY = "NPU Feature Discovery"
    NPU_DRIVER = "the NPU driver"
    NPU_RUNTIME = "the Ascend runtime"
    NPU_HCCN = "HCCN Bootstrap"
    NPU_PLUGIN = "the Ascend device plugin"
    NPU_REBOOTER = "the NPU rebooter"
    NPU_EXPORTER = "the NPU exporter"
    SIMULATOR = "the simulator"
    HAMIS_MOCK = "HAMi's mock plugin"
    AGENT = "the agent"
    SCHEDULER = "the scheduler"
    WORKLOAD = "a workload"


_OURS = {AGENT: Part.AGENT, SCHEDULER: Part.SCHEDULER, MOCK_PLUGIN: Part.SIMULATOR}
_DAEMON_SETS = {
    r"(node-feature-discovery|nfd)-worker": Part.NODE_DISCOVERY,
    r"nvidia-(gpu-)?driver": Part.DRIVER,
    r"nvidia-container-toolkit": Part.TOOLKIT,
    r"nvidia-operator-validator": Part.VALIDATOR,
    r"gpu-feature-discovery": Part.DISCOVERY,
    r"nvidia-(dcgm|mig-manager|node-status)|mps-control": Part.OPERAND,
    r"nvidia-(gpu-)?device-plugin": Part.OTHER_PLUGIN,
    r"npu-feature-discovery": Part.NPU_DISCOVERY,
    r"npu-driver": Part.NPU_DRIVER,
    r"ascend-runtime": Part.NPU_RUNTIME,
    r"hccn-bootstrap": Part.NPU_HCCN,
    r"ascend-device-plugin": Part.NPU_PLUGIN,
    r"npu-rebooter": Part.NPU_REBOOTER,
    r"npu-exporter": Part.NPU_EXPORTER,
    r"nvml-mock": Part.SIMULATOR,
    r"mock-device-plugin": Part.HAMIS_MOCK,
}


def part_of(pod: Object, our_namespace: str) -> Part:
    labels = labels_of(pod)
    component = labels.get("app.kubernetes.io/component", "")
    if component == MOCK_PLUGIN and "mock-device-plugin" in pod["spec"]["containers"][0]["image"]:
        return Part.HAMIS_MOCK
    if component in _OURS and pod["metadata"]["namespace"] == our_namespace:
        return _OURS[component]
    if component == "npu-driver":
        return Part.NPU_DRIVER
    if labels.get("app") == "gpu-operator":
        return Part.OPERATOR
    owners = pod["metadata"].get("ownerReferences") or ()
    return next((part_named(owner["name"]) for owner in owners if owner["kind"] == "DaemonSet"), Part.WORKLOAD)


@lru_cache(maxsize=256)
def part_named(daemon_set: str) -> Part:
    return next((part for pattern, part in _DAEMON_SETS.items() if re.search(pattern, daemon_set)), Part.WORKLOAD)


def leaders_among(schedulers: Iterable[Object]) -> list[Object]:
    return [pod for pod in schedulers if is_ready(pod) and labels_of(pod).get("hami.io/scheduler-role") == "leader"]


def node_of(pod: Object) -> str:
    """Also for a DaemonSet's pod that is not yet on its node."""
    wanted = ((pod["spec"].get("affinity") or {}).get("nodeAffinity") or {}).get(
        "requiredDuringSchedulingIgnoredDuringExecution", {}
    )
    names = (
        name
        for term in wanted.get("nodeSelectorTerms", ())
        for one in term.get("matchFields", ())
        if one["operator"] == "In"
        for name in one["values"]
    )
    return str(pod["spec"].get("nodeName") or next(names, ""))


def statuses_of(pod: Object) -> list[Object]:
    return [*pod["status"].get("initContainerStatuses", ()), *pod["status"].get("containerStatuses", ())]
