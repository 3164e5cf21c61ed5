"""Whether the nodes' runtimes still have what the installed release needs."""

from collections.abc import Iterator

from ....module_utils.goals import GOALS, HANDLER, NRI, is_nvidias
from ...checks.finding import Finding
from ...objects import is_ready, is_selected
from ...plan.runtime import plan_runtime, wanted_goals
from ...plan.selinux import plan_selinux
from ...text import listed
from ..catalogue import finding
from ..parts import Part
from ..snapshot import Snapshot

_TOOLKIT_FOLDERS = ("/usr/bin/", "/usr/local/bin/")  # Where the snapshot would have found it.
_CDI_KIND = "k8s.device-plugin.nvidia.com/gpu"


def check_runtimes(snapshot: Snapshot) -> Iterator[Finding]:
    if not snapshot.is_installed:
        return
    survey = snapshot.survey
    for name, node in snapshot.cluster.nodes.items():
        if name not in survey.gpu_nodes and is_selected(node, survey.selector) and not is_ready(node):
            yield finding("node-not-ready", name, "the node is not Ready")
    changes = plan_runtime(survey)
    for name, host in survey.hosts.items():
        due = changes[name].goals if name in changes else []
        if lacking := [goal for goal in due if goal not in host.lost_at_restart]:
            kind = "nri-off" if NRI in lacking else "runtime-unconfigured"
            yield finding(kind, name, f"the running {host.runtime.name} lacks {_named(lacking)}")
        elif lost := [goal for goal in wanted_goals(survey) if goal in host.lost_at_restart]:
            yield finding("runtime-overwritten", name, f"{host.runtime.config} no longer gives {_named(lost)}")
        binary = host.handlers.get(HANDLER, "")
        if binary.startswith(_TOOLKIT_FOLDERS) and is_nvidias(binary) and not host.nvidia_runtime:
            yield finding("toolkit-missing", name, f"the {HANDLER} handler runs {binary}, which is gone")
    for name, rule in plan_selinux(survey).items():
        yield finding("selinux-rule-missing", name, f"no rule gives {rule.path} the type {rule.type}")
    for name, why in survey.injection.exposures.items():
        yield finding("cards-exposed", name, f"nvidia is the default runtime; {why}")
    for name in survey.injection.after_release:
        yield finding("cards-exposed", name, "nvidia is the default runtime, and the toolkit is not strict")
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
