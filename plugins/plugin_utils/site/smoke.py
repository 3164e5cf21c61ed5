"""Running the smoke Job on GPU nodes."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field

from ....runtime.hami.model.nodes import GpuNode, read_node
from ....runtime.hami.model.objects import Object
from ..checks.smoke import RUN_LABEL, Smoke, found_no_room, is_being_torn_down, is_decided, kept_log
from ..errors import SiteError
from ..objects import is_selected
from ..plan.values import agent_selector, effective
from ..settings import Settings
from ..text import listed
from ..waiting import wait_while
from .cluster import Cluster
from .evidence import events_of, log_of, section
from .helm import CHART_NAME, read_release
from .nearby import nodes_named, path_of_pod
from .snapshot import by_name

_CLEAN_UP_SECONDS = 30
_MOST_EXPLAINED = 3


@dataclass(frozen=True)
class Outcome:
    node: str
    status: str  # passed, failed or skipped
    log: list[str] = field(default_factory=list)
    explanation: list[str] = field(default_factory=list)


def run_smoke(cluster: Cluster, settings: Settings, site_nodes: Sequence[str] = ()) -> list[Outcome]:
    release = read_release(cluster, settings.namespace)
    if release is None or release.chart != CHART_NAME:
        raise SiteError(f"hami.gpu is not installed in {settings.namespace}. Run hami.gpu.site, or set hami_namespace.")
    smoke = Smoke(settings, effective(release.defaults, release.values))
    nodes = _choose_nodes(cluster, smoke, settings.smoke_nodes or site_nodes)
    outcomes = [
        Outcome(node.name, "skipped") if node.offers_only_mig else _not_offering(node, settings)
        for node in nodes
        if not node.offers_its_cards
    ]
    return outcomes + SmokeRun(cluster, smoke).on([node for node in nodes if node.offers_its_cards])


def stop_on_failures(outcomes: Sequence[Outcome]) -> None:
    if failed := [outcome for outcome in outcomes if outcome.status == "failed"]:
        details = [line for outcome in failed[:_MOST_EXPLAINED] for line in outcome.explanation]
        raise SiteError("\n".join([f"The smoke Job failed on {listed(item.node for item in failed)}.", *details]))


def _choose_nodes(cluster: Cluster, smoke: Smoke, wanted: Sequence[str]) -> list[GpuNode]:
    selector = agent_selector(smoke.values)
    nodes = {name: node for name, node in nodes_named(cluster, wanted).items() if is_selected(node, selector)}
    if not wanted or nodes.keys() != set(wanted):
        nodes = by_name([node for node in cluster.items("/api/v1/nodes") if is_selected(node, selector)])
    if not nodes:
        raise SiteError(f"No node has the GPU nodes' labels, {selector}. Run hami.gpu.site.")
    if unknown := sorted(set(wanted) - nodes.keys()):
        raise SiteError(f"hami_smoke_nodes names {listed(unknown)}, but the GPU nodes are {listed(nodes)}.")
    return [read_node(nodes[name], smoke.words) for name in sorted(set(wanted) or nodes)]


def _not_offering(node: GpuNode, settings: Settings) -> Outcome:
    remedy = f"see its agent in `kubectl get pods -n {settings.namespace} -o wide`"
    return Outcome(node.name, "failed", explanation=[f"{node.name}: the node does not offer its cards; {remedy}"])


class SmokeRun:
    def __init__(self, cluster: Cluster, smoke: Smoke) -> None:
        self._cluster = cluster
        self._smoke = smoke
        self._id = secrets.token_hex(4)
        self._selector = f"{RUN_LABEL}={self._id}"
        self._jobs_path = f"/apis/batch/v1/namespaces/{smoke.settings.namespace}/jobs"

    def on(self, nodes: Sequence[GpuNode]) -> list[Outcome]:
        try:
            jobs = [self._cluster.create(self._jobs_path, self._smoke.job(node.name, self._id)) for node in nodes]
            wait_while(lambda: sum(map(is_decided, self._pods().values())) < len(jobs), self._smoke.settings.timeout)
            pods = self._pods()
            return [
                self._judge(node, job, pods.get(job["metadata"]["uid"])) for node, job in zip(nodes, jobs, strict=True)
            ]
        finally:
            self._clean_up()

    def _pods(self) -> dict[str, Object]:
        path = f"/api/v1/namespaces/{self._smoke.settings.namespace}/pods"
        pods = self._cluster.items(path, label_selector=self._selector)
        return {pod["metadata"]["labels"]["batch.kubernetes.io/controller-uid"]: pod for pod in pods}

    def _judge(self, node: GpuNode, job: Object, pod: Object | None) -> Outcome:
        if pod is None:
            events = section("Events", events_of(self._cluster, job))
            return Outcome(node.name, "failed", explanation=[f"{node.name}: the Job has no pod", *events])
        if found_no_room(pod):
            return Outcome(node.name, "skipped")
        log = kept_log(pod) or log_of(self._cluster, pod, 100)
        if faults := list(self._smoke.faults(pod, node, log)):
            evidence = [*section("Events", events_of(self._cluster, pod)), *section("Log", log)]
            return Outcome(node.name, "failed", log, [f"{node.name}: {'; '.join(faults)}", *evidence])
        return Outcome(node.name, "passed", log)

    def _clean_up(self) -> None:
        self._cluster.request("DELETE", self._jobs_path, label_selector=self._selector, propagation_policy="Background")
        for pod in filter(is_being_torn_down, self._pods().values()):
            self._cluster.delete(path_of_pod(pod), grace_period_seconds=0)
        wait_while(self._pods, _CLEAN_UP_SECONDS)
