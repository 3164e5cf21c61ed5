"""Ascend NPUs under the NPU Operator."""

from collections.abc import Iterator

from .....runtime.hami.model.objects import Object, annotations_of
from ...checks.finding import Finding
from ...npu.nodes import (
    HANDLER,
    MASTER_LABEL,
    PLACEMENT,
    PRESENT_LABEL,
    RESOURCE_PREFIX,
    WORKER_LABEL,
    has_only_legacy_role,
    is_npu_node,
)
from ...objects import is_ready, labels_of, name_of
from ...rollout.npu_operator import APPROVAL, is_midway
from ..catalogue import finding
from ..complaints import about_pod, explain_failure, is_troubled, npus_of, pods_behind
from ..parts import Part, node_of, part_named
from ..snapshot import Snapshot
from .ascend_pods import check_npu_pods

_KINDS = {
    Part.NPU_DISCOVERY: "npu-discovery-failing",
    Part.NPU_DRIVER: "npu-driver-failing",
    Part.NPU_RUNTIME: "npu-runtime-failing",
    Part.NPU_HCCN: "npu-hccn",
    Part.NPU_PLUGIN: "npu-plugin-failing",
    Part.NPU_REBOOTER: "npu-reboot-stuck",
    Part.NPU_EXPORTER: "npu-metrics-missing",
}


def npu_nodes(snapshot: Snapshot) -> dict[str, Object]:
    named = {snapshot.node_of_host.get(host) for host in snapshot.npu_hosts}
    named |= {node_of(pod) for part in (Part.NPU_DRIVER, Part.NPU_PLUGIN) for pod in snapshot.parts[part]}
    return {name: node for name, node in snapshot.cluster.nodes.items() if name in named or is_npu_node(node)}


def check_ascend(snapshot: Snapshot) -> Iterator[Finding]:
    for part, kind in _KINDS.items():
        for pod in filter(is_troubled, snapshot.parts[part]):
            yield from explain_failure(snapshot, pod, part, kind)
    yield from _check_placement(snapshot)
    yield from check_npu_pods(snapshot)
    if nodes := npu_nodes(snapshot):
        plugins = {node_of(pod): pod for pod in snapshot.parts[Part.NPU_PLUGIN]}
        for name, node in nodes.items():
            if not is_ready(node):
                yield finding("node-not-ready", name, "the node is not Ready")
            elif not npus_of(node):
                yield from _why_nothing_is_offered(snapshot, name, node, plugins.get(name))
        yield from _check_runtime(snapshot, nodes)
        yield from _check_upgrade(snapshot, nodes)
        yield from _check_metrics(snapshot)


def _check_placement(snapshot: Snapshot) -> Iterator[Finding]:
    labels = [labels_of(node) for node in snapshot.cluster.nodes.values()]
    unused = {key: value for key, value in PLACEMENT.items() if all(one.get(key) != value for one in labels)}
    legacy = [name for name, node in snapshot.cluster.nodes.items() if has_only_legacy_role(node)]
    for pod in snapshot.pods:
        for key, value in (
            () if pod["spec"].get("nodeName") else pod["spec"].get("nodeSelector", {}).items() & unused.items()
        ):
            if legacy and key == MASTER_LABEL:
                found = f"{name_of(pod)} needs {key}={value}, and this node has only the legacy master role"
                yield finding("npu-legacy-role", legacy[0], found)
            else:
                yield about_pod("npu-placement-label", pod, f"no node has {key}={value}", label=f"{key}={value}")


def _why_nothing_is_offered(snapshot: Snapshot, name: str, node: Object, plugin: Object | None) -> Iterator[Finding]:
    labels, facts = labels_of(node), snapshot.facts_of_node.get(name)
    wanted = {PRESENT_LABEL: "true", WORKER_LABEL: PLACEMENT[WORKER_LABEL]}
    if not plugin and (lacking := [f"{key}={value}" for key, value in wanted.items() if labels.get(key) != value]):
        yield finding("npu-labels-missing", name, f"the node offers no NPU, and lacks {' and '.join(lacking)}")
    elif facts and not facts.has_npu_driver:
        yield finding("npu-driver-tree", name, "/run/ascend/.ready/driver-ready does not exist")
    elif not plugin:
        yield finding("npu-plugin-absent", name, "the node has no pod of the Ascend device plugin")
    else:
        yield from explain_failure(snapshot, plugin, Part.NPU_PLUGIN, "")
        during = ", and a driver upgrade waits for its reboot" if is_midway(node) else ""
        yield finding("npu-not-allocatable", name, f"the node offers no {RESOURCE_PREFIX}* resource{during}")


def _check_runtime(snapshot: Snapshot, nodes: dict[str, Object]) -> Iterator[Finding]:
    """Releases of the Operator that use CDI have neither the runtime's pods nor the class."""
    if runtime_class := snapshot.cluster.runtime_classes.get(HANDLER):
        for host, node in snapshot.node_of_host.items():
            handlers = snapshot.hosts[host].handlers
            if node in nodes and handlers and runtime_class["handler"] not in handlers:
                yield finding("npu-handler-missing", node, f"the runtime has no handler {runtime_class['handler']}")
    elif snapshot.parts[Part.NPU_RUNTIME]:
        yield finding("npu-runtime-class-gone", f"RuntimeClass {HANDLER}", "it does not exist")


def _check_upgrade(snapshot: Snapshot, nodes: dict[str, Object]) -> Iterator[Finding]:
    rebooting = {name for name, node in nodes.items() if is_midway(node)}
    approved = {name for name, node in nodes.items() if annotations_of(node).get(APPROVAL) == "true"}
    for name in approved - rebooting:
        yield finding("npu-approval-unused", name, f"the node has {APPROVAL}=true, and no reboot is required")
    for name in rebooting - {node_of(pod) for pod in snapshot.parts[Part.NPU_REBOOTER]}:
        yield finding("npu-reboot-stuck", name, "a reboot is required, and the node has no npu-rebooter pod")
    for one in () if rebooting or approved else snapshot.daemon_sets:
        if (behind := pods_behind(one)) and part_named(one["metadata"]["name"]) is Part.NPU_DRIVER:
            found = f"{behind} of its nodes run an earlier driver, and none is approved"
            yield finding("npu-upgrade-unapproved", f"DaemonSet {name_of(one)}", found)


def _check_metrics(snapshot: Snapshot) -> Iterator[Finding]:
    monitors = snapshot.service_monitors
    if "monitoring.coreos.com" in snapshot.cluster.api_groups and not snapshot.parts[Part.NPU_EXPORTER]:
        yield finding("npu-metrics-missing", "npu-exporter", "it has no pod")
    elif monitors is not None and not any("npu-exporter" in name for name in monitors):
        yield finding("npu-metrics-missing", "npu-exporter", "it has no ServiceMonitor")
