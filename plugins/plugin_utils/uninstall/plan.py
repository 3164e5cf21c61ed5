"""What there is to remove, and whether that is safe now."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from ....runtime.hami.model.cards import REGISTER_ANNOTATION
from ....runtime.hami.model.objects import Object, annotations_of
from ....runtime.hami.model.vocabulary import MIG_PREFIX
from ..checks.finding import Finding
from ..objects import holds_gpus, name_of, pods_of
from ..plan.survey import Survey
from ..plan.values import Values, effective
from ..site import snapshot
from ..site.cluster import Cluster
from ..site.helm import CHART_NAME, RELEASE
from ..site.record import NAME, without
from ..text import counted, listed
from ..upgrade.pause import is_admission_paused
from . import kinds
from .kinds import by_node, of_kind


@dataclass(frozen=True)
class Choices:
    uninstall_gpu_pods: str
    uninstall_wait: bool


@dataclass(frozen=True)
class Removal:
    survey: Survey
    is_migrating: bool = False  # A migration was killed, and its admission policy refuses GPU pods.

    @property
    def choices(self) -> Choices:
        return self.survey.settings.of(Choices)

    @property
    def is_due(self) -> bool:
        return bool(self.survey.cluster.release or self.survey.cluster.record or self.is_migrating)

    @cached_property
    def values(self) -> Values:
        """The user's own stand in for those of a release that was removed by hand."""
        if release := self.survey.cluster.release:
            return effective(release.defaults, release.values)
        return effective(self.survey.chart_defaults, self.survey.settings.values)

    @cached_property
    def agent_entries(self) -> list[Object]:
        """For the nodes where our agent runs, or ran and no other plugin has followed it."""
        cluster, plugin, count = self.survey.cluster, self.values["devicePlugin"], self.values["resourceName"]
        running = {pod["spec"].get("nodeName") for pod in pods_of(snapshot.AGENT, cluster.pods)}
        noted = by_node(of_kind(cluster.record, kinds.RESOURCES))
        entries: list[Object] = []
        for name, node in cluster.nodes.items() if cluster.release or cluster.record else ():
            offered = node["status"].get("allocatable", {})
            ran = REGISTER_ANNOTATION in annotations_of(node) and offered.get(count, "0") == "0" and name not in noted
            if name in running or ran:
                names = [count, *sorted(resource for resource in offered if resource.startswith(MIG_PREFIX))]
                entries += [
                    {"kind": kinds.RESOURCES, "node": name, "names": names},
                    {
                        "kind": kinds.AGENT,
                        "node": name,
                        "lib_path": plugin["libPath"],
                        "plugin_path": plugin["pluginPath"],
                    },
                ]
        return entries

    @cached_property
    def entries(self) -> list[Object]:
        return [*without(self.survey.cluster.record, self.agent_entries), *self.agent_entries]

    @cached_property
    def host_of_node(self) -> dict[str, str]:
        return {node: host for host, node in self.survey.node_of_host.items()}

    def gpu_pods(self, pods: Iterable[Object]) -> list[Object]:
        """On the nodes that lose their agent or whose runtime changes back. Other nodes' pods are not our concern."""
        nodes = by_node(of_kind(self.entries, kinds.AGENT, *kinds.RUNTIME))
        names = {entry["names"][0] for entry in of_kind(self.entries, kinds.RESOURCES)} | {self.values["resourceName"]}
        return [pod for pod in pods if pod["spec"].get("nodeName") in nodes and any(holds_gpus(pod, n) for n in names)]

    def work_of_hosts(self, held: Collection[str]) -> dict[str, dict[str, list[Object]]]:
        """Held nodes still run a GPU pod or our agent."""
        parts = {"runtime": kinds.RUNTIME, "selinux": kinds.SELINUX, "leftovers": kinds.LEFTOVERS}
        return {
            self.host_of_node[node]: {part: of_kind(entries, *of_part) for part, of_part in parts.items()}
            for node, entries in by_node(of_kind(self.entries, *kinds.ON_NODES)).items()
            if node in self.host_of_node and node not in held
        }


def plan_removal(cluster: Cluster, survey: Survey) -> Removal:
    """A release that Helm keeps only as history, as after a migration, is not there to remove."""
    if (release := survey.cluster.release) and release.status == "uninstalled":
        survey = replace(survey, cluster=replace(survey.cluster, release=None))
    return Removal(survey, is_admission_paused(cluster))


def check_removal(removal: Removal) -> Iterator[Finding]:
    """Stops at the first fault that would make the rest meaningless."""
    cluster, namespace = removal.survey.cluster, removal.survey.settings.namespace
    owner = cluster.webhook_owner("another place")
    is_foreign = cluster.release and cluster.release.chart != CHART_NAME
    if removal.is_migrating and (is_foreign or owner not in ("", namespace)):
        found = "a migration was begun and not finished, so HAMi is stopped and GPU pods are refused"
        yield Finding("upgrade-unfinished", "cluster", found, "Run hami.gpu.rollback to start HAMi again.")
    elif cluster.release and is_foreign:
        found = f"it is of chart {cluster.release.chart}, not ours"
        yield Finding("release-foreign", f"Helm release {namespace}/{RELEASE}", found, "Remove it with Helm.")
    elif owner and owner != namespace:
        found = f"GPU sharing is installed in {owner}, not in {namespace}"
        yield Finding(
            "release-elsewhere", "cluster", found, "Set hami_namespace to that if this collection put it there."
        )
    elif unknown := sorted({str(_kind_of(entry)) for entry in cluster.record if _kind_of(entry) not in kinds.KNOWN}):
        found = f"it has changes of the kind {listed(unknown)}, which this version cannot undo"
        yield Finding("record-unknown", f"ConfigMap {namespace}/{NAME}", found, "Upgrade this collection.")
    elif removal.choices.uninstall_gpu_pods == "refuse" and (pods := removal.gpu_pods(cluster.workloads)):
        yield Finding(
            "gpu-pods-running",
            "cluster",
            f"it runs {counted(len(pods), 'GPU pod')}: {listed(map(name_of, pods))}",
            "Stop them first, or set hami_uninstall_gpu_pods to delete or to leave.",
        )


def describe_removal(removal: Removal) -> list[str]:
    cluster, entries = removal.survey.cluster, removal.entries
    steps = [f"remove Helm release {RELEASE}"] if cluster.release else []
    if removal.is_migrating:
        steps.append("remove the admission policy of an unfinished migration, and its way back to HAMi")
    if pods := removal.gpu_pods(cluster.workloads):
        steps.append(f"{removal.choices.uninstall_gpu_pods} the GPU pods {listed(map(name_of, pods))}")
    wording = {
        "undo the changes to the container runtime and the toolkit": kinds.RUNTIME,
        "remove our SELinux labels": kinds.SELINUX,
        "remove our images and the agent's files": kinds.LEFTOVERS,
        "restore the labels": ("label",),
    }
    steps += [f"{step} on {listed(nodes)}" for step, of in wording.items() if (nodes := by_node(of_kind(entries, *of)))]
    if of_kind(entries, "policy"):
        steps.append("restore the GPU Operator's ClusterPolicy")
    if of_kind(entries, "namespace"):
        steps.append(f"delete namespace {removal.survey.settings.namespace} if nothing else lives there")
    return steps


def _kind_of(entry: object) -> object:
    return entry.get("kind") if isinstance(entry, Mapping) else None
