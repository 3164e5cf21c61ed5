"""Taking nodes from the GPU Operator's device plugin."""

from dataclasses import dataclass, field

from ....runtime.hami.model.objects import Object
from ..gpu_operator.policy import CLIENT_LABEL, PLUGIN_LABEL, PRESENT_LABEL
from ..objects import label_entry, labels_of
from ..site.policy import policy_entry
from ..text import listed
from .survey import Survey


@dataclass(frozen=True)
class Handover:
    whole_cluster: bool = False
    nodes: list[str] = field(default_factory=list)


def plan_handover(survey: Survey) -> Handover:
    if not (survey.operator and survey.operator.has_plugin):
        return Handover()
    if _takes_every_node(survey):
        return Handover(whole_cluster=True)
    nodes = survey.gpu_nodes.items()
    return Handover(nodes=[name for name, node in nodes if labels_of(node).get(PLUGIN_LABEL) != "false"])


def operator_selector(survey: Survey) -> dict[str, str]:
    """What the agent must select besides, so that it gives way to the Operator's plugin and to its driver swaps."""
    if not survey.operator:
        return {}
    selector = {} if _takes_every_node(survey) or not survey.operator.has_plugin else {PLUGIN_LABEL: "false"}
    if all(CLIENT_LABEL in labels_of(node) for node in survey.gpu_nodes.values()):
        selector[CLIENT_LABEL] = "true"
    return selector


def record_handover(survey: Survey, handover: Handover) -> list[Object]:
    if handover.whole_cluster and survey.cluster.policy:
        return [policy_entry(survey.cluster.policy)]
    before = {name: labels_of(survey.gpu_nodes[name]).get(PLUGIN_LABEL) for name in handover.nodes}
    return [label_entry(name, PLUGIN_LABEL, value, "false") for name, value in before.items()]


def describe_handover(handover: Handover) -> list[str]:
    where = "for the whole cluster" if handover.whole_cluster else handover.nodes and f"on {listed(handover.nodes)}"
    return [f"turn the GPU Operator's device plugin off {where}"] if where else []


def _takes_every_node(survey: Survey) -> bool:
    """Also those that join later, as a selector of the Operator's own label does."""
    return survey.selector == {PRESENT_LABEL: "true"}
