"""Whether the agent runs on each GPU node, and alone."""

import re
from collections.abc import Iterator

from .....runtime.hami.model.objects import Object
from ...checks.finding import Finding
from ...objects import is_ready, labels_of, name_of
from ...site.snapshot import AGENT
from ..catalogue import finding
from ..complaints import (
    about_pod,
    explain_failure,
    is_troubled,
    pods_behind,
    scheduling_refusal,
    waiting_init_container,
)
from ..parts import Part, node_of
from ..snapshot import Snapshot

_INIT_CONTAINERS = {"toolkit-validation": "toolkit-not-validated", "selinux-relabel": "selinux-relabel-failed"}
_NODE_NAME_SINCE = (2, 3, 10)  # Of HAMi.


def check_agents(snapshot: Snapshot) -> Iterator[Finding]:
    for pod in filter(is_troubled, snapshot.parts[Part.SIMULATOR]):
        yield from explain_failure(snapshot, pod, Part.SIMULATOR, "simulator-failing")
    for pod in filter(is_troubled, snapshot.parts[Part.AGENT]):
        yield from _check_pod(snapshot, pod)
    yield from _check_mock_plugins(snapshot)
    yield from _check_rivals(snapshot)
    for daemon_set in snapshot.daemon_sets:
        if name_of(daemon_set) == f"{snapshot.namespace}/{AGENT}":
            yield from _check_coverage(snapshot, daemon_set)
            if behind := pods_behind(daemon_set):
                yield finding("agent-outdated", f"DaemonSet {AGENT}", f"{behind} of its nodes lack the release's agent")


def _check_pod(snapshot: Snapshot, pod: Object) -> Iterator[Finding]:
    if refusal := scheduling_refusal(pod):
        yield about_pod("agent-pending", pod, refusal)
    elif wanted := _variable_lacking(pod["spec"]["containers"][0]):
        yield about_pod("plugin-node-name", pod, f"its image reads the variable {wanted}, which the pod does not set")
    else:
        kind = _INIT_CONTAINERS.get(waiting_init_container(pod), "agent-failing")
        yield from explain_failure(snapshot, pod, Part.AGENT, kind)


def _variable_lacking(container: Object) -> str:
    if not (version := re.search(r"/hami:v(\d+)\.(\d+)\.(\d+)", container["image"])):
        return ""
    wanted = "NodeName" if tuple(map(int, version.groups())) < _NODE_NAME_SINCE else "NODE_NAME"
    return "" if any(entry["name"] == wanted for entry in container.get("env", ())) else wanted


def _check_mock_plugins(snapshot: Snapshot) -> Iterator[Finding]:
    for pod in snapshot.parts[Part.HAMIS_MOCK]:
        node = snapshot.nodes.get(node_of(pod))
        if is_troubled(pod):
            yield from explain_failure(snapshot, pod, Part.HAMIS_MOCK, "simulator-failing")
        elif node and not (node.cards and node.allocatable):
            lacks = f"{snapshot.words.count} in its capacity" if node.cards else "a registration annotation"
            yield finding("mock-not-advertised", node.name, f"HAMi's mock plugin runs, and the node lacks {lacks}")


def _check_rivals(snapshot: Snapshot) -> Iterator[Finding]:
    count = snapshot.words.count
    rivals = {node_of(pod): pod for pod in snapshot.parts[Part.OTHER_PLUGIN] if count == "nvidia.com/gpu"}
    for node in snapshot.nodes_with_ready(Part.AGENT):
        facts = snapshot.facts_of_node.get(node)
        if node in rivals:
            yield finding("two-plugins", node, f"{name_of(rivals[node])} runs beside the agent")
        elif facts and (foreign := [one for one in facts.kubelet_devices.get(count, ()) if not one.endswith("-")]):
            yield finding("two-plugins", node, f"the kubelet has {count} from another plugin, such as {foreign[0]}")


def _check_coverage(snapshot: Snapshot, daemon_set: Object) -> Iterator[Finding]:
    with_agent = {node_of(pod) for pod in snapshot.parts[Part.AGENT]}
    inventoried = set(snapshot.survey.node_of_host.values())
    refusals = snapshot.warnings.get(f"DaemonSet {AGENT}", ())
    for name, node in snapshot.cluster.nodes.items():
        if name in with_agent or not is_ready(node):
            continue
        labels = labels_of(node)
        lacking = " ".join(
            f"{key}={value}" for key, value in daemon_set["nodeSelector"].items() if labels.get(key) != value
        )
        if lacking and name in inventoried:
            yield finding("agent-unselected", name, f"the node lacks {lacking}, which the agent's selector asks for")
        elif lacking and snapshot.nodes[name].cards:
            found = f"the node has registered cards, and lacks {lacking}"
            yield finding("node-left", name, found, labels=lacking)
        elif not lacking and refusals:
            kind = "scc-denied" if "security context constraint" in refusals[-1] else "agent-refused"
            yield finding(kind, name, refusals[-1], namespace=snapshot.namespace)
        elif not lacking:
            yield finding("agent-absent", name, "the node is selected, and has no agent", namespace=snapshot.namespace)
