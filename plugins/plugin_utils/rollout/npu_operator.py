"""Approving the NPU Operator's reboot of one node."""

from ....runtime.hami.model.objects import Object
from ..objects import labels_of
from .health import boot_id_of
from .work import Work

APPROVAL = "npu.openfuyao.com/approve-reboot"
TRANSACTION_LABEL = "npu.openfuyao.com/reboot-required"
POLICY = "/apis/npu.openfuyao.com/v1/npuclusterpolicies/cluster"


def is_midway(node: Object) -> str:
    return "the NPU Operator's reboot transaction is open" if labels_of(node).get(TRANSACTION_LABEL) == "true" else ""


def upgrade_driver(work: Work, name: str, boot_id_before: str) -> None:
    def has_rebooted(node: Object) -> bool:
        return boot_id_of(node) != boot_id_before

    def not_begun() -> str:
        node = work.node(name)
        return "" if has_rebooted(node) or is_midway(node) else "the NPU Operator has not taken the approval"

    def not_over() -> str:
        node = work.node(name)
        return is_midway(node) if has_rebooted(node) else "the node has not rebooted"

    namespace = work.options.npu_namespace
    try:
        if not has_rebooted(work.node(name)):
            work.mark(name, annotations={APPROVAL: "true"})
        remedy = f"See the Operator's log in {namespace}, and whether it has a new driver for this node."
        work.require(name, work.settings.timeout, not_begun, remedy)
        remedy = f"See `kubectl -n {namespace} logs ds/npu-rebooter`, or raise hami_rollout_change_timeout."
        work.require(name, work.options.rollout_change_timeout, not_over, remedy)
    finally:
        # An unused one would approve some later reboot, of a node full of pods.
        work.mark(name, annotations={APPROVAL: None})
