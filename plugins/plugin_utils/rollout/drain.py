"""Asking whether a node can be drained, and draining it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from http import HTTPStatus
from typing import Any

from ....runtime.hami.model.budgets import read_budget
from ....runtime.hami.model.objects import Object
from ....runtime.hami.model.pods import read_pod
from ..cordon import cordoned_by
from ..objects import is_ready, is_terminating, name_of, pods_of
from ..site.cluster import ApiRefusal
from ..site.snapshot import AGENT, by_name
from ..text import counted, listed
from .plan import BLOCKED, SKIPPED
from .state import OWNER, PAUSE_LABEL
from .tenancy import Tenancy, controller_of, losses, sort_pods, survives_eviction
from .work import NODES, GiveUp, Work

_GONE = (HTTPStatus.NOT_FOUND, HTTPStatus.CONFLICT)
# The second is the API server's answer for a pod under two budgets.
_HELD_BY_BUDGET = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.INTERNAL_SERVER_ERROR)


@dataclass(frozen=True)
class Obstacle:
    result: str  # SKIPPED or BLOCKED
    why: str
    may_pass: bool = False


class Outlook:
    """One look at the cluster. It changes nothing."""

    def __init__(self, work: Work) -> None:
        self._work = work

    @cached_property
    def nodes(self) -> dict[str, Object]:
        return by_name(self._work.cluster.items(NODES))

    @cached_property
    def budgets(self) -> list[Object]:
        return self._work.cluster.items("/apis/policy/v1/poddisruptionbudgets")

    def tenancy(self, name: str, pods: Iterable[Object]) -> Tenancy:
        def others() -> Iterable[Object]:
            return (node for other, node in self.nodes.items() if other != name)

        return sort_pods(pods, others, self._work.options.npu_namespace)

    def obstacle(self, name: str, pods: Iterable[Object]) -> Obstacle | None:
        if name not in self.nodes:
            return Obstacle(SKIPPED, "the cluster has no node of this name")
        if (owner := cordoned_by(self.nodes[name])) not in ("", OWNER):
            return Obstacle(SKIPPED, f"it was cordoned by {owner}, not by a rollout")
        if not is_ready(self.nodes[name]):
            return Obstacle(SKIPPED, "it is not Ready")
        tenancy = self.tenancy(name, pods)
        if lost := self.losses(tenancy):
            return Obstacle(SKIPPED, lost)
        return None if self._work.options.rollout_ignore_budgets else self._blockage(tenancy.leaving)

    def losses(self, tenancy: Tenancy) -> str:
        owners = ((pod["metadata"]["namespace"], controller_of(pod)) for pod in tenancy.leaving)
        paths = {
            f"/apis/batch/v1/namespaces/{namespace}/jobs/{owner['name']}"
            for namespace, owner in owners
            if (owner.get("apiVersion"), owner.get("kind")) == ("batch/v1", "Job")
        }
        jobs = filter(None, map(self._work.cluster.get, paths))
        return losses(
            tenancy, {job["metadata"]["uid"] for job in jobs if not survives_eviction(job)}, self._work.options
        )

    def budgets_of(self, pod: Object) -> list[Object]:
        read = read_pod(pod)
        return [budget for budget in self.budgets if read_budget(budget).covers(read)]

    def held_by(self, pods: Sequence[Object]) -> str:
        budgets = {name_of(budget): budget for pod in pods for budget in self.budgets_of(pod)}
        named = ", ".join(f"{name} ({_health(budget)})" for name, budget in sorted(budgets.items()))
        return f"the disruption budget {named} holds {listed(map(name_of, pods))}"

    def _blockage(self, pods: Sequence[Object]) -> Obstacle | None:
        """The API server's own verdict, from evictions in a dry run."""
        covered = [pod for pod in pods if not is_terminating(pod) and self.budgets_of(pod)]
        if not (held := [pod for pod in covered if not evict(self._work, pod, dry_run="All")]):
            return None
        may_pass = all(len(budgets := self.budgets_of(pod)) == 1 and _is_recovering(budgets[0]) for pod in held)
        return Obstacle(BLOCKED, self.held_by(held), may_pass)


def _health(budget: Object) -> str:
    status = budget.get("status", {})
    return f"{status.get('currentHealthy', 0)} healthy, {status.get('desiredHealthy', 0)} needed"


def _is_recovering(budget: Object) -> bool:
    """As just after the previous node's drain. With every pod healthy, waiting would change nothing."""
    status = budget.get("status", {})
    is_stale = status.get("observedGeneration", 0) < budget["metadata"].get("generation", 0)
    return bool(is_stale or status.get("disruptedPods") or status["currentHealthy"] < status["expectedPods"])


def evict(work: Work, pod: Object, **options: Any) -> bool:
    """False while a budget holds the pod. A new pod under the same name is left alone."""
    metadata = pod["metadata"]
    path = f"/api/v1/namespaces/{metadata['namespace']}/pods/{metadata['name']}"
    only_this = {"preconditions": {"uid": metadata["uid"]}}
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": metadata["name"]}}
    try:
        try:
            work.cluster.create(f"{path}/eviction", {**eviction, "deleteOptions": only_this}, **options)
        except ApiRefusal as refusal:
            if refusal.status not in _HELD_BY_BUDGET:
                raise
            if not work.options.rollout_ignore_budgets:
                return False
            work.cluster.request("DELETE", path, only_this, **options)
    except ApiRefusal as refusal:
        if refusal.status not in _GONE:
            raise
    return True


def drain(work: Work, name: str, seconds: float) -> str:
    """Returns what still kept the node busy when the time ran out."""

    def remaining() -> str:
        outlook = Outlook(work)
        tenancy = outlook.tenancy(name, work.pods_on(name))
        if lost := outlook.losses(tenancy):  # A pod can arrive between the look and the cordon.
            raise GiveUp(f"The drain stopped, as {lost}.")
        held = [pod for pod in tenancy.leaving if not is_terminating(pod) and not evict(work, pod)]
        if held and all(map(outlook.budgets_of, held)):
            return outlook.held_by(held)
        return _still_there(tenancy.leaving)

    return work.wait(name, seconds, remaining)


def free_driver(work: Work, name: str) -> None:
    """Stops the agent, which holds NVML, and then the DaemonSets' GPU pods, which cannot start again without it."""
    work.mark(name, labels={PAUSE_LABEL: "true"})
    seconds, remedy = work.options.rollout_drain_timeout, "Find out why, or raise hami_rollout_drain_timeout."

    def agents() -> list[Object]:
        pods = pods_of(AGENT, work.pods_on(name))
        return [pod for pod in pods if pod["metadata"]["namespace"] == work.settings.namespace]

    work.require(name, seconds, lambda: _still_there(agents()), remedy)
    daemons = {pod["metadata"]["uid"] for pod in sort_pods(work.pods_on(name), tuple, "").daemons}

    def remaining() -> str:
        pods = [pod for pod in work.pods_on(name) if pod["metadata"]["uid"] in daemons]
        for pod in pods:
            evict(work, pod)
        return _still_there(pods)

    work.require(name, seconds, remaining, remedy)


def resume_agent(work: Work, name: str) -> None:
    work.mark(name, labels={PAUSE_LABEL: None})


def _still_there(pods: Sequence[Object]) -> str:
    return f"it still has {counted(len(pods), 'pod')}: {listed(map(name_of, pods))}" if pods else ""
