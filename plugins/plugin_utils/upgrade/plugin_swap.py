"""A rollout's change that moves one drained node from NVIDIA's device plugin to our agent, or back."""

from collections.abc import Callable, Iterator

from ....runtime.hami.model.nodes import read_node
from ...module_utils.toolkit import ACCEPTS_VARIABLE
from ..checks.finding import Finding, stop_on
from ..errors import SiteError
from ..gpu_operator.policy import PLUGIN_LABEL, Operator, read_operator
from ..gpu_operator.switch import start_plugin, stop_plugin
from ..objects import holds_gpus, label_entry, labels_of, name_of, pods_of
from ..plan.runtime import plan_runtime
from ..plan.survey import GPU_LABEL, Survey
from ..plan.values import agent_selector, effective
from ..settings import Settings
from ..site.cluster import Cluster
from ..site.helm import CHART_NAME
from ..site.nearby import offering, pods_on
from ..site.record import append_to_record
from ..site.snapshot import AGENT, by_name, read_policy
from ..text import listed
from .other_plugin import check_movable, nodes_with_agent, wanted_nodes
from .plugin_fence import add_fence, plugin_daemon_sets, remove_fences
from .registration import forget_cards
from .serving import Serving
from .work import Work

KINDS = TAKE_OVER, HAND_BACK = ("take_over", "hand_back")


def nodes_to_swap(cluster: Cluster, survey: Survey, kind: str) -> list[str]:
    """A node that a killed run left with neither plugin needs either change."""
    ours, names = nodes_with_agent(survey), []
    for name, item in wanted_nodes(survey).items():
        node = read_node(item, survey.words)
        is_theirs = name not in ours and not node.cards and (node.allocatable or node.has_mig)
        if (name not in ours) if kind == TAKE_OVER else not is_theirs:
            names.append(name)
    if names:
        stop_on(_check(cluster, survey, kind, names))
    return names


def swap(cluster: Cluster, settings: Settings, node: str, kind: str, say: Callable[[str], None]) -> None:
    work = Work(cluster, settings, say)
    values = work.installed_values()
    tenants = (pod for pod in pods_on(cluster, node) if holds_gpus(pod, values["resourceName"]))
    if names := list(map(name_of, tenants)):
        raise SiteError(f"{listed(names)} still holds GPUs on {node}, so its device plugin stays. Stop that pod first.")
    operator = _operator_with_plugin(cluster)
    if kind == TAKE_OVER:
        _take_over(work, node, operator, agent_selector(values)[GPU_LABEL])
    else:
        _hand_back(work, node, operator, values["resourceName"])


def _check(cluster: Cluster, survey: Survey, kind: str, names: list[str]) -> Iterator[Finding]:
    release = survey.cluster.release
    unprepared = {survey.node_of_host[host] for host in plan_runtime(survey)} & set(names)
    if not release or (release.chart, release.status) != (CHART_NAME, "deployed"):
        yield Finding("release-missing", "cluster", "our release is not installed", "Run hami.gpu.upgrade first.")
        return
    if not ((operator := _operator_with_plugin(cluster)) or plugin_daemon_sets(cluster)):
        remedy = "Install it first." if kind == HAND_BACK else "Run hami.gpu.site for nodes that have no plugin."
        yield Finding("plugin-missing", "cluster", "NVIDIA's device plugin is not installed", remedy)
    elif operator and PLUGIN_LABEL not in agent_selector(effective(release.defaults, release.values)):
        found = "our agent does not yet give way to the GPU Operator's plugin"
        yield Finding("release-outdated", "cluster", found, "Run hami.gpu.upgrade first.")
    yield from check_movable(survey, names if kind == TAKE_OVER else (), release.values)
    for name in sorted(unprepared) if kind == TAKE_OVER else ():
        yield Finding("runtime-unprepared", name, "its runtime is not configured", "Run hami.gpu.upgrade first.")
    made_strict = {entry["node"] for entry in survey.cluster.record if entry.get("key") == ACCEPTS_VARIABLE}
    made_strict &= set(names)
    for host, toolkit in survey.toolkits.items() if kind == HAND_BACK else ():
        name = survey.node_of_host.get(host, "")
        if name in made_strict and not toolkit.settings[ACCEPTS_VARIABLE]:
            found = f"we turned its toolkit's {ACCEPTS_VARIABLE} off, which NVIDIA's plugin relied on"
            yield Finding("toolkit-strict", name, found, f"Set it to true in {toolkit.path}.")


def _take_over(work: Work, node: str, operator: Operator | None, gpu_label: str) -> None:
    cluster, path = work.cluster, f"/api/v1/nodes/{node}"
    labels, wanted = labels_of(cluster.get(path) or {"metadata": {}}), {PLUGIN_LABEL: "false", GPU_LABEL: gpu_label}
    changes = [label_entry(node, key, labels.get(key), one) for key, one in wanted.items() if labels.get(key) != one]
    append_to_record(cluster, work.settings.namespace, changes)
    if operator:
        stop_plugin(cluster, operator, [node], work.settings.timeout)
    else:
        daemon_sets = plugin_daemon_sets(cluster)
        for daemon_set in daemon_sets:
            add_fence(cluster, daemon_set)
        cluster.patch(path, {"metadata": {"labels": {PLUGIN_LABEL: "false"}}})
        owners = {daemon_set["metadata"]["uid"] for daemon_set in daemon_sets}
        work.wait(
            lambda: [
                f"NVIDIA's {name_of(pod)} still runs on {node}; see that nothing reverts its DaemonSet"
                for pod in pods_on(cluster, node)
                if any(owner["uid"] in owners for owner in pod["metadata"].get("ownerReferences", ()))
            ]
        )
    serving = Serving(work, [node])
    cluster.patch(path, {"metadata": {"labels": {GPU_LABEL: gpu_label}}})
    serving.wait_for_agents([node])
    work.say(f"{node} is served by our agent.")


def _hand_back(work: Work, node: str, operator: Operator | None, resource: str) -> None:
    cluster, path = work.cluster, f"/api/v1/nodes/{node}"
    cluster.patch(path, {"metadata": {"labels": {GPU_LABEL: None}}})
    work.wait(lambda: [f"our agent still runs on {node}" for _ in pods_of(AGENT, pods_on(cluster, node))])
    if (item := cluster.get(path)) and read_node(item).cards:
        forget_cards(work, [node], resource)
    if operator:
        start_plugin(cluster, operator, [node])
    else:
        # First, so that the plugin starts here only once. Again, as the last nodes may be going back together.
        _unfence_if_last(cluster, node)
        cluster.patch(path, {"metadata": {"labels": {PLUGIN_LABEL: None}}})
        _unfence_if_last(cluster, node)
    work.wait(
        lambda: [] if offering(cluster, [node], resource) else [f"NVIDIA's plugin offers no {resource} on {node}"]
    )
    work.say(f"{node} is served by NVIDIA's plugin.")


def _unfence_if_last(cluster: Cluster, node: str) -> None:
    if by_name(cluster.items("/api/v1/nodes", label_selector=f"{PLUGIN_LABEL}=false")).keys() <= {node}:
        remove_fences(cluster)


def _operator_with_plugin(cluster: Cluster) -> Operator | None:
    operator = read_operator(policy) if (policy := read_policy(cluster)) else None
    return operator if operator and operator.has_plugin else None
