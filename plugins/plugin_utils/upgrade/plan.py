"""An upgrade's plan: the site's, with the release's change taken out and made in stages."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

from ...module_utils.toolkit import ACCEPTS_VARIABLE
from ..checks.finding import Finding
from ..checks.preflight import check_site
from ..objects import is_selected
from ..plan.merging import merged
from ..plan.release import ReleasePlan
from ..plan.site import Plan
from ..plan.survey import GPU_LABEL, Survey
from ..plan.values import Values
from ..site.helm import CHART_NAME
from ..text import listed
from .guard import dropped_runtime_class
from .hami_checks import hamis_cards
from .move import Pace
from .other_plugin import check_movable

STAGED, FROM_HAMI = "staged", "from_hami"


@dataclass(frozen=True)
class Upgrade:
    route: str = ""  # Empty where there is nothing to replace.
    stages: list[Values] = field(default_factory=list)  # Helm values, installed in turn.
    load: dict[str, int] = field(default_factory=dict)
    left: list[str] = field(default_factory=list)  # To NVIDIA's plugin, until a rollout moves them.
    carried: Values = field(default_factory=dict)  # To keep in the cluster, beneath hami_values.


def without_hami(survey: Survey) -> Survey:
    """The site as it will be once HAMi has gone."""
    release = survey.cluster.release
    ours = release if release and release.chart == CHART_NAME and release.status != "uninstalled" else None
    return replace(survey, cluster=replace(survey.cluster, release=ours, webhook=None))


def carrying(survey: Survey, carried: Values) -> Survey:
    return replace(survey, settings=replace(survey.settings, values=merged(carried, survey.settings.values)))


def carried_from_other_plugin(survey: Survey, left: Collection[str]) -> Values:
    """With CDI, `site` would go on to make a default NVIDIA runtime strict, and that closes the way back."""
    toolkits = (toolkit for host, toolkit in survey.toolkits.items() if survey.node_of_host.get(host) in left)
    is_open = any(one.is_default_runtime and one.settings[ACCEPTS_VARIABLE] for one in toolkits)
    return {"devicePlugin": {"deviceListStrategy": "envvar"}} if is_open and not survey.cluster.release else {}


def check_upgrade(survey: Survey, pace: Pace, left: Collection[str], *, from_hami: bool) -> Iterator[Finding]:
    hamis = {name for name, node in survey.gpu_nodes.items() if from_hami and hamis_cards(node)}
    for finding in check_site(survey):
        if not (finding.id in ("other-plugin", "plugin-in-use") and finding.subject in {*left, *hamis}):
            yield finding
    if left:
        yield from check_movable(survey, left, survey.settings.values)
    for name in () if survey.operator else left:
        if is_selected(survey.cluster.nodes[name], survey.selector):
            found = "it has the GPU nodes' labels, so our agent would start beside the other plugin"
            yield Finding("label-early", name, found, f"Remove its label {GPU_LABEL}; the rollout sets it.")
    yield from check_pace(pace, survey.gpu_nodes)


def check_pace(pace: Pace, nodes: Collection[str]) -> Iterator[Finding]:
    if pace.upgrade_batch_size < 1:
        yield Finding("batch-invalid", "hami_upgrade_batch_size", f"it is {pace.upgrade_batch_size}", "Use 1 or more.")
    if pace.upgrade_canary and pace.upgrade_canary not in nodes:
        found = f"{pace.upgrade_canary} is no GPU node"
        yield Finding("canary-unknown", "hami_upgrade_canary", found, f"Name one of {listed(nodes)}.")


def stages_of(release: ReleasePlan) -> list[Values]:
    """The agents that pass cards through NVIDIA's runtime must all be gone before new pods stop getting it."""
    if release.installed_values and (kept := dropped_runtime_class(release.installed_values, release.values)):
        return [merged(release.values, {"devicePlugin": {"runtimeClassName": kept}}), release.values]
    return [release.values]


def leaving(plan: Plan, survey: Survey, left: Collection[str]) -> Plan:
    """The plan with these nodes prepared, but not taken."""
    lenient = {
        host: edit for host, edit in plan.injection.after_release.items() if survey.node_of_host[host] not in left
    }
    return replace(
        plan,
        gpu_nodes=[name for name in plan.gpu_nodes if name not in left],
        labels={name: labels for name, labels in plan.labels.items() if name not in left},
        handover=replace(plan.handover, nodes=[name for name in plan.handover.nodes if name not in left]),
        injection=replace(plan.injection, after_release=lenient),
        record=[
            entry
            for entry in plan.record
            if not (entry.get("node") in left and (entry["kind"] == "label" or entry.get("key") == ACCEPTS_VARIABLE))
        ],
    )
