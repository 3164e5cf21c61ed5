"""NVIDIA's GPU Operator, and the pods that it runs."""

from collections.abc import Iterator

from .....runtime.hami.model.objects import condition_of
from ...checks.finding import Finding
from ...gpu_operator.policy import PRESENT_LABEL
from ...objects import labels_of
from ..catalogue import finding
from ..complaints import explain_failure, is_troubled, waiting_init_container
from ..parts import Part
from ..snapshot import Snapshot

_KINDS = {
    Part.NODE_DISCOVERY: "node-discovery-failing",
    Part.OPERATOR: "operator-failing",
    Part.DRIVER: "operator-driver-failing",
    Part.TOOLKIT: "operator-toolkit-failing",
    Part.VALIDATOR: "operator-validator-failing",
    Part.OTHER_PLUGIN: "operator-plugin-failing",
    Part.DISCOVERY: "operator-discovery-failing",
    Part.OPERAND: "operator-operand-failing",
}


def check_operator(snapshot: Snapshot) -> Iterator[Finding]:
    for part, kind in _KINDS.items():
        for pod in filter(is_troubled, snapshot.parts[part]):
            # That step waits for the node to offer GPUs, so it follows the plugin's faults.
            if waiting_init_container(pod) != "plugin-validation":
                yield from explain_failure(snapshot, pod, part, kind)
    if not (snapshot.survey.operator and (policy := snapshot.cluster.policy)):
        return
    for name, node in snapshot.survey.gpu_nodes.items():
        if labels_of(node).get(PRESENT_LABEL) != "true":
            yield finding("operator-labels-missing", name, f"the node lacks the label {PRESENT_LABEL}=true")
    if (state := policy.get("status", {}).get("state", "unknown")) != "ready":
        found = f"its state is {state}. {condition_of(policy, 'Error').get('message', '')}".strip()
        yield finding("operator-not-ready", f"ClusterPolicy {policy['metadata']['name']}", found)
