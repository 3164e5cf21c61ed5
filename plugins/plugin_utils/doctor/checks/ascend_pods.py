"""Why a pod gets no Ascend NPU."""

from collections.abc import Iterator

from .....runtime.hami.model.objects import Object
from .....runtime.hami.model.quantity import parse_quantity
from .....runtime.hami.model.requests import containers_of, resources_of
from ...checks.finding import Finding
from ...npu.nodes import HANDLER, RESOURCE_PREFIX
from ...objects import name_of
from ...text import listed
from ..catalogue import finding
from ..complaints import about_pod, resources_asked, scheduling_refusal
from ..snapshot import Snapshot


def why_npu_pod_waits(snapshot: Snapshot, item: Object) -> tuple[str, str] | None:
    asked = {name for name in resources_asked(item) if name.startswith(RESOURCE_PREFIX)}
    if unknown := sorted(asked - snapshot.resources):
        offered = listed(sorted(name for name in snapshot.resources if name.startswith(RESOURCE_PREFIX))) or "no NPU"
        return "npu-resource-unknown", f"it asks for {listed(unknown)}, and the nodes offer {offered}"
    refusal = scheduling_refusal(item)
    return ("npu-exhausted", refusal) if f"Insufficient {RESOURCE_PREFIX}" in refusal else None


def check_npu_pods(snapshot: Snapshot) -> Iterator[Finding]:
    has_class = HANDLER in snapshot.cluster.runtime_classes
    for item, pod in snapshot.workloads:
        facts = snapshot.facts_of_node.get(pod.node)
        for _, _, container in containers_of(item["spec"]):
            identity = pod.running_containers.get(container["name"])
            if not (
                identity
                and any(
                    name.startswith(RESOURCE_PREFIX) and count != "0" for name, count in resources_of(container).items()
                )
            ):
                continue
            seen = facts and facts.containers.get(identity)
            if has_class and item["spec"].get("runtimeClassName") != HANDLER and not (seen and seen.npus):
                yield about_pod("npu-pod-no-class", item, f"it was admitted without runtimeClassName: {HANDLER}")
            elif seen and not seen.npus:
                yield about_pod("npu-pod-no-device", item, f"container {container['name']} has no /dev/davinci* device")
    for quota in snapshot.quotas:
        hard, used = (quota.get("status", {}).get(side, {}) for side in ("hard", "used"))
        for key in hard:
            if RESOURCE_PREFIX in key and 0 < parse_quantity(hard[key]) <= parse_quantity(used.get(key, "0")):
                yield finding("npu-quota-full", f"ResourceQuota {name_of(quota)}", f"all {hard[key]} of {key} are used")
