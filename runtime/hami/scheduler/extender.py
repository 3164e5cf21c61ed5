"""kube-scheduler's filter and prioritize calls."""

from collections.abc import Sequence

import numpy as np

from ..model.objects import Object
from ..model.pods import Pod, read_pod
from ..placement.explain import reasons_by_node
from ..placement.placer import Ranking
from ..placement.table import Array
from . import wording
from .cluster import Cluster
from .preemptor import Preemptor
from .reservations import MAY_BE_BOUND, Stage

HIGHEST_SCORE = 10


class Extender:
    def __init__(self, cluster: Cluster, preemptor: Preemptor) -> None:
        self._cluster = cluster
        self._placer = cluster.placer
        self._table = cluster.ledger.table
        self._preemptor = preemptor
        self._scores: tuple[str, list[Object]] = ("", [])

    async def filter(self, arguments: Object) -> Object:
        await self._cluster.reservations.bind_arrived()
        cluster, names = self._cluster, arguments["NodeNames"]
        pod = read_pod(arguments["Pod"], cluster.words)
        if pod.problem:
            return _refusal(dict.fromkeys(names, pod.problem))
        if cluster.reservations.may_be_bound(pod.uid):
            return {"Error": MAY_BE_BOUND}
        earlier = cluster.reservations.of(pod.uid)
        if earlier:
            cluster.reservations.withdraw(earlier)
        is_packed = self._placer.node_policy(pod) == "pack"
        if is_packed:
            cluster.needs_all_pods.set()
        elif not pod.requests:
            return {"NodeNames": names}
        if pod not in cluster.waiting and not earlier:
            self._placer.observe(pod)
        rows = self._table.rows_of(names)
        ranking = self._placer.rank(pod, rows)
        if len(ranking.fitting):
            cluster.waiting.discard(pod)
            was_nominated = earlier is not None and earlier.stage is Stage.NOMINATED
            return {"NodeNames": self._offer(pod, names, ranking, must_choose=was_nominated)}
        cluster.waiting.add(pod, rows)
        reasons = dict(zip(names, reasons_by_node(ranking.fit), strict=True))
        if not self._preemptor.make_room(pod, rows, earlier) and names:
            message = wording.found_no_node(pod, reasons, ranking.fit, cluster.ledger.quotas, cluster.words)
            cluster.events.warn(pod, "FilteringFailed", message)
        return _refusal(reasons)

    def prioritize(self, arguments: Object) -> list[Object]:
        """kube-scheduler handles one pod at a time, so this follows that pod's filter call."""
        uid, scores = self._scores
        return scores if uid == arguments["Pod"]["metadata"]["uid"] else []

    def _offer(self, pod: Pod, names: Sequence[str], ranking: Ranking, *, must_choose: bool) -> list[str]:
        """One node, which spares kube-scheduler its scoring, unless there are wishes for it to weigh."""
        best = names[ranking.best()]
        if pod.requests:
            score = self._table.load[self._table.row_of(best)]
            self._cluster.events.note(
                pod, "FilteringSucceed", wording.found_node(best, len(names), len(ranking.rows), score)
            )
        has_wishes = pod.prefers_nodes or self._table.is_discouraged[ranking.rows].any()
        if must_choose or not has_wishes or len(ranking.rows) == 1:
            self._cluster.reservations.make(pod, best, self._placer.grant(pod, best), Stage.CHOSEN)
            return [best]
        self._cluster.reservations.expect_bind(pod.uid)
        fitting = [names[position] for position in ranking.fitting.tolist()]
        # A node that is left out scores 0.
        scored = zip(fitting, _scaled(ranking.costs).tolist(), strict=True)
        self._scores = (pod.uid, [{"Host": name, "Score": score} for name, score in scored if score])
        return fitting


def _scaled(costs: Array) -> Array:
    worst, best = costs.max(), costs.min()
    return np.asarray((worst - costs) / ((worst - best) or 1) * HIGHEST_SCORE, int)


def _refusal(reasons: dict[str, str]) -> Object:
    # Unresolvable, because kube-scheduler's own preemption sees no slices and would find no victim there.
    return {"NodeNames": [], "FailedAndUnresolvableNodes": reasons}
