"""Nodes that NVIDIA's device plugin serves, and whether their pods can be served as well by us."""

from collections.abc import Iterable, Iterator, Sequence

from ....runtime.hami.model.nodes import read_node
from ....runtime.hami.model.objects import Object
from ....runtime.hami.model.vocabulary import MIG_PREFIX, STANDARD
from ..checks.finding import Finding
from ..objects import is_ready, is_selected, labels_of, pods_of
from ..plan.handover import plan_handover
from ..plan.survey import GPU_LABEL, Survey
from ..plan.values import Values
from ..site.snapshot import AGENT

_LEAVE = "Leave the node to NVIDIA's plugin: take it out of gpu_nodes."


def nodes_with_agent(survey: Survey) -> set[str]:
    return {pod["spec"].get("nodeName") for pod in pods_of(AGENT, survey.cluster.pods)}


def wanted_nodes(survey: Survey) -> dict[str, Object]:
    """Without an inventory, only their labels tell which nodes are meant, and the GPU label comes last."""
    if survey.hosts:
        return survey.gpu_nodes
    return survey.gpu_nodes | {
        name: node
        for name, node in survey.cluster.nodes.items()
        if is_ready(node) and is_selected(node, survey.users_selector) and _has_other_plugin(survey, node)
    }


def other_plugins_nodes(survey: Survey) -> list[str]:
    if plan_handover(survey).whole_cluster:
        return []
    ours = nodes_with_agent(survey)
    return [name for name, node in wanted_nodes(survey).items() if name not in ours and _has_other_plugin(survey, node)]


def check_movable(survey: Survey, names: Iterable[str], values: Values) -> Iterator[Finding]:
    """`values` are those that our release has, or will have."""
    if GPU_LABEL not in survey.selector:
        found = f"devicePlugin.nvidiaNodeSelector lacks {GPU_LABEL}, the label by which nodes are moved one by one"
        yield Finding("selector-fixed", "hami_values", found, f"Leave `{GPU_LABEL}` in it.")
    if survey.side_loads:
        found = "the scheduler must run before any node has moved, and a side-loaded one runs only on moved nodes"
        yield Finding("image-undeliverable", "inventory", found, "Set hami_image_registry or hami_image.")
    for name in names:
        yield from _check_resources(survey, name, survey.cluster.nodes[name])
        if "defaultMemory" not in ((values.get("devices") or {}).get("nvidia") or {}):
            yield from _check_time_slicing(survey, name, survey.cluster.nodes[name])


def _has_other_plugin(survey: Survey, node: Object) -> bool:
    if survey.installed_plugin and read_node(node, survey.words).offers_its_cards:
        return False  # Our own slots, for some seconds after an agent has gone.
    return bool(_offered(node)) or bool(survey.operator and survey.operator.wants_plugin_on(node))


def _offered(node: Object) -> list[str]:
    amounts = node["status"].get("allocatable", {})
    return [name for name, amount in amounts.items() if name.startswith((STANDARD.count, MIG_PREFIX)) and amount != "0"]


def _check_resources(survey: Survey, name: str, node: Object) -> Iterator[Finding]:
    labels = labels_of(node)
    if labels.get("nvidia.com/gpu.sharing-strategy") == "mps":
        yield Finding("plugin-mps", name, "its cards are shared through MPS, which we lack", _LEAVE)
    if "-MIG-" in labels.get("nvidia.com/gpu.product", ""):
        yield Finding("plugin-mig", name, "it offers MIG instances as whole cards, which we do not", _LEAVE)
    for resource in _offered(node):
        if not resource.startswith(MIG_PREFIX):
            if resource != survey.words.count:
                found = f"its pods ask for {resource}, and we would offer {survey.words.count}"
                yield Finding("plugin-resource", name, found, f"Set resourceName in hami_values to {resource}.")
        elif survey.plugin_values["migStrategy"] != "mixed":
            remedy = "Set devicePlugin.migStrategy in hami_values to mixed."
            yield Finding("plugin-mig", name, "it offers MIG instances", remedy)


def _check_time_slicing(survey: Survey, name: str, node: Object) -> Iterator[Finding]:
    """A time-sliced pod states no memory need, and no size is safe to guess for it."""
    sizes = _card_sizes(survey, name, node)
    if sizes and (replicas := read_node(node, survey.words).allocatable // len(sizes)) > 1:
        yield Finding(
            "time-slicing",
            name,
            f"{replicas} pods share each card by time-slicing, but here a plain request takes a whole card",
            f"Set devices.nvidia.defaultMemory in hami_values: {min(sizes) // replicas // survey.words.memory_factor} "
            f"keeps {replicas} to a card and limits each to that, and 0 gives each a whole card.",
        )


def _card_sizes(survey: Survey, name: str, node: Object) -> Sequence[int]:
    for host, node_name in survey.node_of_host.items():
        if node_name == name and survey.hosts[host].card_memory_mib:
            return survey.hosts[host].card_memory_mib
    # From NVIDIA's GPU Feature Discovery.
    count, memory = (labels_of(node).get(f"nvidia.com/gpu.{key}", "") for key in ("count", "memory"))
    return (int(memory),) * int(count) if count.isdecimal() and memory.isdecimal() else ()
