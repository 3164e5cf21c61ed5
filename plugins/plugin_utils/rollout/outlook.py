"""Asking whether a node can be drained. Nothing here changes the cluster."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from ....runtime.hami.model.budgets import Budget, read_budget
from ....runtime.hami.model.objects import Object
from ....runtime.hami.model.pods import read_pod
from ..cordon import cordoned_by
from ..grouping import grouped
from ..objects import by_node, is_ready, is_terminating, name_of
from ..site.snapshot import by_name, unfinished_pods
from ..text import listed
from .eviction import evict
from .plan import BLOCKED, SKIPPED
from .state import OWNER
from .tenancy import Tenancy, controller_of, losses, sort_pods, survives_eviction
from .work import NODES, Work


@dataclass(frozen=True)
class Obstacle:
    result: str  # SKIPPED or BLOCKED
    why: str
    may_pass: bool = False


class Outlook:
    """One look at a few nodes, which reads only what concerns them."""

    def __init__(self, work: Work) -> None:
        self.work = work
        self._budgets: dict[str, list[tuple[Budget, Object]]] = {}
        self._verdicts: dict[object, bool] = {}

    @cached_property
    def nodes(self) -> dict[str, Object]:
        return by_name(self.work.cluster.items(NODES))

    def node(self, name: str) -> Object | None:
        return self.work.cluster.get(f"{NODES}/{name}")

    def pods_on(self, name: str) -> list[Object]:
        return self.work.pods_on(name)

    def tenancy(self, name: str) -> Tenancy:
        def others() -> Iterable[Object]:
            yield from (node for other, node in self.nodes.items() if other != name)

        return sort_pods(self.pods_on(name), others, self.work.options.npu_namespace)

    def obstacle(self, name: str) -> Obstacle | None:
        if not (node := self.node(name)):
            return Obstacle(SKIPPED, "the cluster has no node of this name")
        if (owner := cordoned_by(node)) not in ("", OWNER):
            return Obstacle(SKIPPED, f"it was cordoned by {owner}, not by a rollout")
        if not is_ready(node):
            return Obstacle(SKIPPED, "it is not Ready")
        tenancy = self.tenancy(name)
        if lost := self.losses(tenancy):
            return Obstacle(SKIPPED, lost)
        return None if self.work.options.rollout_ignore_budgets else self._blockage(tenancy.leaving)

    def losses(self, tenancy: Tenancy) -> str:
        owners = ((pod["metadata"]["namespace"], controller_of(pod)) for pod in tenancy.leaving)
        names = {
            (namespace, owner["name"])
            for namespace, owner in owners
            if (owner.get("apiVersion"), owner.get("kind")) == ("batch/v1", "Job")
        }
        jobs = filter(None, (self._job(*name) for name in names))
        fragile = {job["metadata"]["uid"] for job in jobs if not survives_eviction(job)}
        return losses(tenancy, fragile, self.work.options)

    def budgets_of(self, pod: Object) -> list[Object]:
        if (namespace := pod["metadata"]["namespace"]) not in self._budgets:
            self._budgets[namespace] = [(read_budget(item), item) for item in self._budgets_in(namespace)]
        if not self._budgets[namespace]:
            return []
        read = read_pod({"metadata": pod["metadata"], "spec": {"containers": []}})
        return [item for budget, item in self._budgets[namespace] if budget.covers(read)]

    def held_by(self, pods: Sequence[Object]) -> str:
        budgets = {name_of(budget): budget for pod in pods for budget in self.budgets_of(pod)}
        named = ", ".join(f"{name} ({_health(budget)})" for name, budget in sorted(budgets.items()))
        return f"the disruption budget {named} holds {listed(map(name_of, pods))}"

    def _job(self, namespace: str, name: str) -> Object | None:
        return self.work.cluster.get(f"/apis/batch/v1/namespaces/{namespace}/jobs/{name}")

    def _budgets_in(self, namespace: str) -> list[Object]:
        return self.work.cluster.items(f"/apis/policy/v1/namespaces/{namespace}/poddisruptionbudgets")

    def _blockage(self, pods: Sequence[Object]) -> Obstacle | None:
        if not (held := [pod for pod in pods if not is_terminating(pod) and self._is_held(pod)]):
            return None
        may_pass = all(len(budgets := self.budgets_of(pod)) == 1 and _is_recovering(budgets[0]) for pod in held)
        return Obstacle(BLOCKED, self.held_by(held), may_pass)

    def _is_held(self, pod: Object) -> bool:
        """The API server's own verdict, from a dry run. It is the same for all of a budget's pods in one state."""
        if not (budgets := tuple(map(name_of, self.budgets_of(pod)))):
            return False
        if (key := (budgets, pod["status"].get("phase"), is_ready(pod))) not in self._verdicts:
            self._verdicts[key] = not evict(self.work, pod, dry_run="All")
        return self._verdicts[key]


class Census(Outlook):
    """One look at the whole cluster, which lists each kind of object once."""

    @cached_property
    def pods(self) -> list[Object]:
        return unfinished_pods(self.work.cluster)

    def node(self, name: str) -> Object | None:
        return self.nodes.get(name)

    def pods_on(self, name: str) -> list[Object]:
        return self._pods_by_node[name]

    def _job(self, namespace: str, name: str) -> Object | None:
        return self._jobs.get(f"{namespace}/{name}")

    def _budgets_in(self, namespace: str) -> list[Object]:
        return self._budgets_by_namespace[namespace]

    @cached_property
    def _pods_by_node(self) -> dict[str, list[Object]]:
        return by_node(self.pods)

    @cached_property
    def _jobs(self) -> dict[str, Object]:
        return {name_of(job): job for job in self.work.cluster.items("/apis/batch/v1/jobs")}

    @cached_property
    def _budgets_by_namespace(self) -> dict[str, list[Object]]:
        budgets = self.work.cluster.items("/apis/policy/v1/poddisruptionbudgets")
        return grouped(budgets, lambda budget: budget["metadata"]["namespace"])


def _health(budget: Object) -> str:
    status = budget.get("status", {})
    return f"{status.get('currentHealthy', 0)} healthy, {status.get('desiredHealthy', 0)} needed"


def _is_recovering(budget: Object) -> bool:
    """As just after the previous node's drain. With every pod healthy, waiting would change nothing."""
    status = budget.get("status", {})
    is_stale = status.get("observedGeneration", 0) < budget["metadata"].get("generation", 0)
    return bool(is_stale or status.get("disruptedPods") or status["currentHealthy"] < status["expectedPods"])
