"""Letting the GPU Operator upgrade the driver of one node, while a label holds it back from the others."""

from collections.abc import Iterable

from ....runtime.hami.model.objects import Object
from ..objects import label_entry, labels_of
from ..site.record import append_to_record
from .drain import resume_agent
from .work import GiveUp, Work

STATE_LABEL = "nvidia.com/gpu-driver-upgrade-state"
HOLD_LABEL = "nvidia.com/gpu-driver-upgrade.skip"
# The Operator uncordons a node when it is done, unless it finds this.
STAYS_CORDONED = "nvidia.com/gpu-driver-upgrade.node-initial-state.unschedulable"
REQUIRED, VALIDATING, DONE, FAILED = "upgrade-required", "validation-required", "upgrade-done", "upgrade-failed"


def upgrade_state(node: Object) -> str:
    return labels_of(node).get(STATE_LABEL, "")


def not_held(nodes: Iterable[Object]) -> list[Object]:
    return [node for node in nodes if upgrade_state(node) and labels_of(node).get(HOLD_LABEL) != "true"]


def hold(work: Work, nodes: list[Object]) -> None:
    previous = {node["metadata"]["name"]: labels_of(node).get(HOLD_LABEL) for node in nodes}
    entries = [label_entry(name, HOLD_LABEL, value, "true") for name, value in previous.items()]
    if entries and work.cluster.get(f"/api/v1/namespaces/{work.settings.namespace}"):
        append_to_record(work.cluster, work.settings.namespace, entries)
    for name in previous:
        work.mark(name, labels={HOLD_LABEL: "true"})


def is_midway(node: Object) -> str:
    state = upgrade_state(node)
    return "" if state in ("", REQUIRED, DONE) else f"the GPU Operator has it in the state {state}"


def upgrade_driver(work: Work, name: str) -> None:
    def obstacle() -> str:
        state = upgrade_state(work.node(name))
        if state == FAILED:
            raise GiveUp(f"The GPU Operator reports {FAILED}. See its driver pod on this node.")
        if state == VALIDATING:
            resume_agent(work, name)  # The Operator's validator waits for the node to offer GPUs.
        return "" if state == DONE else f"the GPU Operator has it in the state {state or 'unknown'}"

    work.mark(name, labels={HOLD_LABEL: None}, annotations={STAYS_CORDONED: "true"})
    try:
        remedy = "See the Operator's log, or raise hami_rollout_change_timeout."
        work.require(name, work.options.rollout_change_timeout, obstacle, remedy)
    finally:
        work.mark(name, labels={HOLD_LABEL: "true"})
        if not is_midway(work.node(name)):
            work.mark(name, annotations={STAYS_CORDONED: None})
