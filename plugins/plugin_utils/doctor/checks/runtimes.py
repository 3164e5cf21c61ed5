"""Whether the nodes' runtimes still have what the installed release needs."""

from collections.abc import Iterator

from ....module_utils.goals import GOALS, NRI
from ...checks.finding import Finding
from ...objects import is_ready, is_selected
from ...plan.runtime import plan_runtime
from ...text import listed
from ..catalogue import finding
from ..parts import Part
from ..snapshot import Snapshot

_CDI_KIND = "k8s.device-plugin.nvidia.com/gpu"


def check_runtimes(snapshot: Snapshot) -> Iterator[Finding]:
    if not snapshot.is_installed:
        return
    survey = snapshot.survey
    for name, node in snapshot.cluster.nodes.items():
        if name not in survey.gpu_nodes and is_selected(node, survey.selector) and not is_ready(node):
            yield finding("node-not-ready", name, "the node is not Ready")
    for host, change in plan_runtime(survey).items():
        kind = "nri-off" if NRI in change.goals else "runtime-unconfigured"
        yield finding(kind, host, f"the running runtime lacks {_named(change.goals)}")
    for host, why in survey.injection.exposures.items():
        yield finding("cards-exposed", host, f"nvidia is the default runtime; {why}")
    for host in survey.injection.after_release:
        yield finding("cards-exposed", host, "nvidia is the default runtime, and the toolkit is not strict")
    name = snapshot.values["devicePlugin"].get("runtimeClassName")
    if name and name not in snapshot.cluster.runtime_classes:
        yield finding("runtime-class-gone", f"RuntimeClass {name}", "GPU pods are given it, and it does not exist")
    if snapshot.values["devicePlugin"]["deviceListStrategy"].startswith("cdi"):
        yield from _check_specs(snapshot)


def _named(goals: list[str]) -> str:
    return " and ".join(GOALS[goal] for goal in goals)


def _check_specs(snapshot: Snapshot) -> Iterator[Finding]:
    """An agent that is not ready has written none, and says why itself."""
    for node in snapshot.nodes_with_ready(Part.AGENT) & snapshot.facts_of_node.keys():
        if not (spec := snapshot.facts_of_node[node].cdi_specs.get(_CDI_KIND)):
            yield finding("cdi-spec-missing", node, f"no spec in /var/run/cdi or /etc/cdi has the kind {_CDI_KIND}")
            continue
        lacking = [f"it lacks {card.uuid}" for card in snapshot.nodes[node].cards if card.uuid not in spec.devices]
        if faults := spec.faults or lacking:
            yield finding("cdi-spec-stale", node, f"{spec.path}: {listed(faults)}", path=spec.path)
