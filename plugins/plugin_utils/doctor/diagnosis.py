"""Running every check, and putting causes before their consequences."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

from ....runtime.hami.model.objects import has_finished
from ..checks.finding import Finding
from ..checks.hosts import check_hosts
from ..checks.preflight import check_site
from ..memory import collector_paused
from .catalogue import finding, kind_of
from .checks.agents import check_agents
from .checks.ascend import check_ascend, npu_nodes
from .checks.cards import check_cards
from .checks.containers import check_containers
from .checks.drivers import check_drivers
from .checks.maintenance import check_rollouts, check_upgrade
from .checks.operator import check_operator
from .checks.pods import check_pods
from .checks.release import check_release
from .checks.runtimes import check_runtimes
from .checks.scheduler import check_scheduler
from .parts import node_of
from .snapshot import Snapshot

_ANYWHERE = "*"
_GPU_CHECKS = (check_drivers, check_runtimes, check_operator, check_release, check_agents, check_cards, check_scheduler)


@dataclass(frozen=True)
class Problem:
    id: str
    layer: str
    severity: str  # "error" or "warning"
    means: str
    subject: str
    node: str  # Empty when it is not about one.
    evidence: str
    fix: str
    follows: str = ""  # The id of the earlier error that probably causes it.


@dataclass(frozen=True)
class Diagnosis:
    findings: Sequence[Problem]  # Errors first, each from the host up.
    consequences: Sequence[Problem]
    unseen: Sequence[str]

    @property
    def is_broken(self) -> bool:
        return any(problem.severity == "error" for problem in self.findings)


@collector_paused()
def diagnose(snapshot: Snapshot, pod: str = "") -> Diagnosis:
    """With `pod` (namespace/name), only what bears on that pod, whose own findings are then errors."""
    found = sorted(dict.fromkeys(_findings(snapshot, pod)), key=lambda one: (kind_of(one.id).rank, one.subject))
    problems = [_problem(snapshot, one, pod) for one in found]
    if pod:
        problems = list(_bearing_on(snapshot, pod, problems))
    causes: dict[tuple[str, str], str] = {}  # The first error's id, by its layer or kind and where it is.
    findings, consequences = [], []
    for problem in problems:
        places = (problem.node, "") if problem.node else (_ANYWHERE,)
        possible = (causes.get((name, place)) for name in kind_of(problem.id).follows for place in places)
        cause = next((one for one in possible if one and one != problem.id), None)
        if cause and problem.subject != pod:
            consequences.append(replace(problem, follows=cause))
        else:
            findings.append(problem)
        if problem.severity == "error" and not kind_of(problem.id).is_latent:
            for key in product((problem.layer, problem.id), (problem.node, _ANYWHERE)):
                causes.setdefault(key, cause or problem.id)
    return Diagnosis(sorted(findings, key=lambda problem: problem.severity), consequences, snapshot.unseen)


def _findings(snapshot: Snapshot, pod: str) -> Iterator[Finding]:
    survey = snapshot.survey
    if snapshot.cluster_problem:
        yield finding("cluster-unreadable", "cluster", snapshot.cluster_problem)
        yield from (one for one in check_hosts(survey) if one.id != "host-not-in-cluster")
        yield from check_drivers(snapshot)
        return
    if snapshot.cluster.release or survey.hosts or survey.gpu_nodes or not npu_nodes(snapshot):
        yield from (one for one in check_site(survey) if not (snapshot.is_installed and kind_of(one.id).before_install))
        for check in _GPU_CHECKS:
            yield from check(snapshot)
    yield from check_rollouts(snapshot)
    yield from check_upgrade(snapshot)
    yield from check_ascend(snapshot)
    yield from check_pods(snapshot, pod)
    yield from check_containers(snapshot, pod)


def _problem(snapshot: Snapshot, one: Finding, asked_for: str) -> Problem:
    kind, pod = kind_of(one.id), snapshot.pod_named.get(one.subject)
    is_node = one.subject in snapshot.cluster.nodes or one.subject in snapshot.hosts
    node = node_of(pod) if pod else snapshot.node_of_host.get(one.subject, one.subject if is_node else "")
    # A pod that has ended tells of the past.
    is_mild = kind.is_warning or (pod is not None and has_finished(pod))
    severity = "warning" if is_mild and one.subject != asked_for else "error"
    return Problem(one.id, kind.layer, severity, kind.means, one.subject, node, one.found, one.remedy)


def _bearing_on(snapshot: Snapshot, name: str, problems: Sequence[Problem]) -> Iterable[Problem]:
    """A pod that is on a node has got past the webhook and the scheduler, and cares about no other node."""
    pod = snapshot.pod_named.get(name)
    node = pod["spec"].get("nodeName") if pod else ""
    for problem in problems:
        if problem.subject == name:
            yield problem
        elif problem.layer == "pod" or (problem.severity == "warning" and problem.subject in snapshot.pod_named):
            continue
        elif not node or (problem.node in (node, "") and problem.layer not in ("scheduler", "webhook")):
            yield problem
