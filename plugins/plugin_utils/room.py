"""What would still fit in a cluster, asked of the scheduler's own code.

Cards are judged by `runtime.hami.placement`. Of kube-scheduler's part, node selectors, node affinity, taints, cordons
and the nodes' allocatable amounts count. Rules between pods, volumes, quotas and preemption do not.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ...runtime.hami.model.nodes import read_node
from ...runtime.hami.model.objects import Object
from ...runtime.hami.model.pods import Pod, read_pod
from ...runtime.hami.model.preferences import split_list
from ...runtime.hami.model.vocabulary import read_vocabulary
from ...runtime.hami.placement.usage import MEMORY
from .errors import SiteError
from .memory import collector_paused
from .node_rules import why_closed
from .objects import holds_gpus
from .plan.values import effective
from .site.sources import chart_file
from .text import counted


@dataclass(frozen=True)
class Fill:
    """What copies of one pod would make of a node."""

    pods: int
    left_mib: int  # Still free on its cards once no further copy fits.


@dataclass(frozen=True)
class Move:
    pod: Pod
    to: str  # Empty when it fits nowhere.
    why_not: str = ""


class Room:
    @collector_paused()
    def __init__(self, nodes: Iterable[Object], pods: Iterable[Object], values: Mapping[str, Any]) -> None:
        """`pods` are those of every namespace. `values` are the release's, and may leave out the chart's defaults."""
        try:  # Here, so that only the playbooks which ask pay for loading numpy.
            from ...runtime.hami.placement.ledger import Ledger
            from ...runtime.hami.placement.placer import Placer
            from .host_room import HostRoom
        except ImportError as error:
            raise SiteError(f"{error} in the Python that runs Ansible. Run `pip install numpy` there.") from error
        values = effective(chart_file("values.yaml"), values)
        policies = values["scheduler"]["defaultSchedulerPolicy"]
        self.words = read_vocabulary(values)
        self.ledger = Ledger()
        self._placer = Placer(self.ledger, policies["nodeSchedulerPolicy"], split_list(policies["gpuSchedulerPolicy"]))
        self._nodes = {node["metadata"]["name"]: node for node in nodes}
        self._specs: dict[str, Object] = {}
        self._hosts = HostRoom(self._nodes.values(), self.words)
        for node in self._nodes.values():
            self.ledger.set_node(read_node(node, self.words))
        self._rows = self.ledger.table.rows_of(self._hosts.names)  # By place.
        for item in pods:
            pod = read_pod(item, self.words)
            if pod.node and not pod.finished:
                self._specs[pod.uid] = item["spec"]
                self._hosts.charge(pod.node, self._hosts.needs(item["spec"]))
                self.ledger.hold(pod, pod.node, pod.slices)

    def fill(self, item: Object) -> dict[str, Fill]:
        """How many copies of a pod would fit on each node with cards of ours that admits it."""
        from ...runtime.hami.placement.fit import taken_by

        pod, table = read_pod(item, self.words), self.ledger.table
        if pod.problem or not pod.requests:
            raise SiteError(pod.problem or f"it asks for no GPU; add {self.words.count} or {self.words.memory}")
        hosts = self._hosts
        open_places = [place for place in hosts.open_to(item["spec"]) if table.nodes[self._rows[place]].cards]
        names, most = (
            [hosts.names[place] for place in open_places],
            hosts.copies(hosts.needs(item["spec"]))[open_places],
        )
        rows, fitter = self._rows[open_places], self._placer.fitter(pod)
        used, copies = table.used.take(rows, axis=1), rows * 0
        # Each round puts one copy on every node that still takes one.
        active = (copies < most).nonzero()[0]
        while len(active) and (fit := fitter.on(rows[active], used[:, active], choose_all=True)).fits.any():
            active = active[fit.fits]
            for (step, _), places in zip(fit.steps, fit.chosen, strict=True):
                if not pod.containers[step.request.container]:
                    used[:, active] += taken_by(step, places)[:, fit.fits]
            copies[active] += 1
            active = active[(copies < most)[active]]
        left = (table.capacity[MEMORY, rows] - used[MEMORY]).clip(0).sum(axis=1)
        return dict(zip(names, map(Fill, copies.tolist(), left.tolist()), strict=True))

    def obstacles(self, item: Object) -> dict[str, list[str]]:
        """What keeps a pod of one container off each card: its node's state, a `Reason`, a resource, or nothing."""
        table, lacks = self.ledger.table, self._hosts.lacks(self._hosts.needs(item["spec"]))
        nodes = [node for node in table.nodes if node.cards]
        fit = self._placer.fitter(read_pod(item, self.words)).on(table.rows_of([node.name for node in nodes]))
        refusals = [(reason, refused.tolist()) for reason, refused in fit.steps[0][0].refusals()]
        obstacles = {}
        for row, node in enumerate(nodes):
            closed, lacking = why_closed(self._nodes[node.name]), lacks[self._hosts.place_of[node.name]]
            obstacles[node.name] = [
                closed or next((reason for reason, refused in refusals if refused[row][place]), lacking)
                for place in range(len(node.cards))
            ]
        return obstacles

    def after_draining(self, drained: Collection[str], pods: Iterable[Object] | None = None) -> list[Move]:
        """Where the GPU pods of these nodes would go, or else those in `pods`. Each takes room from the next."""
        if pods is None:
            leaving = [one.pod for name in drained for one in self.ledger.tenants_on(name) if self.has_gpu(one.pod)]
        else:
            tenants = (self.ledger.tenants.get(item["metadata"]["uid"]) for item in pods)
            leaving = [tenant.pod for tenant in tenants if tenant]
        before = [self.ledger.tenants[pod.uid] for pod in leaving if not pod.terminating]
        # kube-scheduler takes higher priorities first. Among equals, large before small finds room if there is any.
        before.sort(key=lambda tenant: (-tenant.pod.priority, -tenant.total.memory_mib, str(tenant.pod)))
        stays = self._hosts.other_than(drained)
        moves = [self._move(tenant.pod, stays) for tenant in before]
        for tenant, move in zip(before, moves, strict=True):
            if move.to:
                self._hosts.charge(move.to, self._hosts.needs(self._specs[tenant.pod.uid]), -1)
                self.ledger.hold(tenant.pod, tenant.node, tenant.grant)
        return moves

    def _move(self, pod: Pod, stays: Any) -> Move:
        from ...runtime.hami.placement.explain import reasons_by_node

        hosts, spec = self._hosts, self._specs[pod.uid]
        admitting, needs = hosts.open_to(spec), hosts.needs(spec)
        admitting = admitting[stays[admitting]]
        if pod.problem or not len(admitting):
            return Move(pod, "", pod.problem or "no other open node suits its node selector, affinity and tolerations")
        lacking = hosts.lacks(needs)[admitting]
        places = admitting[~lacking.astype(bool)]
        ranking = self._placer.rank(pod, self._rows[places])
        if not len(ranking.fitting):
            shortages = (f"too little {resource}" for resource in lacking if resource)
            reasons = Counter([*shortages, *reasons_by_node(ranking.fit)])
            return Move(pod, "", "; ".join(f"{counted(n, 'node')}: {why}" for why, n in reasons.most_common(3)))
        best = hosts.names[places[ranking.best()]]
        self.ledger.hold(pod, best, self._placer.grant(pod, best))
        hosts.charge(best, needs)
        return Move(pod, best)

    def has_gpu(self, pod: Pod) -> bool:
        return holds_gpus({"spec": self._specs[pod.uid]}, self.words.count)
