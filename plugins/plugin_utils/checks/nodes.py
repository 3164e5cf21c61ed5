"""Whether the agent can run, alone, on each GPU node."""

from collections.abc import Iterator

from ....runtime.hami.model.nodes import read_node
from ..objects import is_ready, is_selected, pods_of, repelling_taints
from ..plan.survey import Survey
from ..site.snapshot import AGENT
from .finding import Finding


def check_nodes(survey: Survey) -> Iterator[Finding]:
    with_agent = {pod["spec"].get("nodeName") for pod in pods_of(AGENT, survey.cluster.pods)}
    inventoried = set(survey.node_of_host.values())
    users_labels = survey.users_selector
    for name, node in survey.gpu_nodes.items():
        if survey.drains and (not is_ready(node) or node["spec"].get("unschedulable")):
            continue  # A rollout skips and names these.
        if not is_ready(node):
            yield Finding("node-not-ready", name, "the node is not Ready", "Repair it, or take it out of gpu_nodes.")
        is_operators = survey.operator and survey.operator.wants_plugin_on(node)
        offer = read_node(node, survey.words)
        # The node's status shows our slots for some seconds after the agent has gone.
        is_ours = name in with_agent or (survey.installed_plugin and offer.offers_its_cards)
        if offer.allocatable and not (is_ours or is_operators):
            yield Finding(
                "other-plugin",
                name,
                f"another device plugin already offers {survey.words.count}",
                "Migrate it with hami.gpu.upgrade (docs/migration.md), or leave it to that plugin.",
            )
        if not is_selected(node, users_labels):
            wanted = ",".join(f"{key}={value}" for key, value in users_labels.items())
            yield Finding(
                "node-not-selected",
                name,
                f"the node lacks {wanted}, which devicePlugin.nvidiaNodeSelector asks for",
                "Label it, or take it out of gpu_nodes.",
            )
        for taint in repelling_taints(node, survey.plugin_values["tolerations"]):
            yield Finding(
                "node-tainted",
                name,
                f"the agent does not tolerate the taint {taint['key']}",
                "Add it to devicePlugin.tolerations in hami_values.",
            )
        if survey.side_loads and survey.hosts and name not in inventoried:
            yield Finding(
                "image-undeliverable",
                name,
                "the node has the GPU label but is not in gpu_nodes, so the image cannot be loaded onto it",
                "Add it to gpu_nodes, or set hami_image_registry.",
            )
