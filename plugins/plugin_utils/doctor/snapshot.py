"""Everything that a diagnosis is made from. It holds no secret, so it can be saved as it is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

from ....runtime.hami.model.nodes import GpuNode, read_node
from ....runtime.hami.model.objects import Object, has_finished
from ....runtime.hami.model.pods import Pod, read_pod
from ....runtime.hami.model.vocabulary import Vocabulary
from ..objects import is_ready, is_terminating, name_of
from ..plan.survey import Survey
from ..plan.values import Values, effective
from ..settings import declared_variables, read_settings
from ..site.helm import CHART_NAME
from ..site.hosts import Host
from ..site.snapshot import ClusterSnapshot
from ..site.sources import chart_file
from .facts import Facts
from .parts import Part, node_of, part_of


@cache
def _chart_defaults() -> Values:
    return chart_file("values.yaml")


@dataclass(frozen=True)
class Certificate:
    issued: float
    expires: float


@dataclass(frozen=True)
class Snapshot:
    taken_at: float
    cluster: ClusterSnapshot
    variables: Mapping[str, Any] = field(default_factory=dict)  # The run's, by their full names.
    hosts: Mapping[str, Host] = field(default_factory=dict)  # Those that answered, by inventory name.
    facts: Mapping[str, Facts] = field(default_factory=dict)
    npu_hosts: Sequence[str] = ()  # Those that are not in gpu_nodes too.
    pods: Sequence[Object] = ()  # Of every namespace.
    daemon_sets: Sequence[Object] = ()
    quotas: Sequence[Object] = ()
    # Events, oldest first: a pod's by its UID, any other object's by its kind and name.
    warnings: Mapping[str, Sequence[str]] = field(default_factory=dict)
    logs: Mapping[str, Sequence[str]] = field(default_factory=dict)  # Of a few failing pods, by UID.
    edits: Mapping[str, Sequence[str]] = field(default_factory=dict)  # To the release's objects, since Helm ran.
    admission: Sequence[str] = ()  # What went wrong with a dry-run GPU pod.
    certificate: Certificate | None = None
    ghosts: Sequence[str] = ()  # Pods that the scheduler charges for and that do not exist.
    service_monitors: Sequence[str] | None = None  # Read only where an NPU exporter needs one.
    cluster_problem: str = ""  # Why nothing of the cluster was read.
    unseen: Sequence[str] = ()

    @property
    def is_installed(self) -> bool:
        return bool(self.cluster.release and self.cluster.release.chart == CHART_NAME)

    @cached_property
    def survey(self) -> Survey:
        """What preflight would see, with the installed release's values in place of the run's."""
        variables = {name: value for name, value in self.variables.items() if name in declared_variables()}
        if self.is_installed and self.cluster.release:
            variables = {name: value for name, value in variables.items() if not name.startswith("hami_simulate")}
            variables["hami_values"] = self.cluster.release.values
        hosts = {name: host for name, host in self.hosts.items() if name not in self.npu_hosts}
        cluster = replace(self.cluster, workloads=[pod for pod in self.pods if not has_finished(pod)])
        return Survey(read_settings(variables), cluster, hosts, _chart_defaults())

    @cached_property
    def values(self) -> Values:
        return effective(self.survey.chart_defaults, self.survey.settings.values)

    @property
    def namespace(self) -> str:
        return self.survey.settings.namespace

    @property
    def words(self) -> Vocabulary:
        return self.survey.words

    @cached_property
    def nodes(self) -> dict[str, GpuNode]:
        return {name: read_node(node, self.words) for name, node in self.cluster.nodes.items()}

    @cached_property
    def node_of_host(self) -> dict[str, str]:
        return Survey(self.survey.settings, self.cluster, self.hosts, {}).node_of_host

    @cached_property
    def facts_of_node(self) -> dict[str, Facts]:
        return {node: self.facts[host] for host, node in self.node_of_host.items() if host in self.facts}

    @cached_property
    def pod_named(self) -> dict[str, Object]:
        return {name_of(pod): pod for pod in self.pods}

    @cached_property
    def parts(self) -> Mapping[Part, Sequence[Object]]:
        """The pods that are meant to be running, by the part that they play."""
        found: dict[Part, list[Object]] = {part: [] for part in Part}
        for pod in self.pods:
            part = part_of(pod, self.namespace)
            if part is Part.WORKLOAD or not (is_terminating(pod) or has_finished(pod)):
                found[part].append(pod)
        return found

    def nodes_with_ready(self, part: Part) -> set[str]:
        return {node_of(pod) for pod in self.parts[part] if is_ready(pod)} & self.nodes.keys()

    @cached_property
    def resources(self) -> set[str]:
        """Those that some node knows."""
        return {name for node in self.cluster.nodes.values() for name in node["status"].get("allocatable", ())}

    @cached_property
    def workloads(self) -> list[tuple[Object, Pod]]:
        """Users' pods, each with the scheduler's reading of it."""
        return [(item, read_pod(item, self.words)) for item in self.parts[Part.WORKLOAD]]
