"""Evicting lower-priority slices for a pod, and keeping the room for it."""

import asyncio
import logging

from ..kube.client import ApiError
from ..kube.eviction import evict
from ..model.objects import Object
from ..model.pods import Pod, read_pod
from ..placement.preemption import find_preemption
from ..placement.table import Array
from .cluster import Cluster
from .reservations import Reservation, Stage

log = logging.getLogger(__name__)


class Preemptor:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._work: asyncio.Queue[tuple[Pod, str, tuple[Pod, ...]]] = asyncio.Queue()

    def make_room(self, pod: Pod, rows: Array, earlier: Reservation | None) -> bool:
        """Whether room is on its way."""
        cluster, reservations = self._cluster, self._cluster.reservations
        if earlier and reservations.is_being_vacated(earlier) and cluster.ledger.table.row_of(earlier.node) in rows:
            reservations.make(pod, earlier.node, earlier.grant, Stage.NOMINATED, earlier.awaited)
            return True
        found = find_preemption(cluster.ledger, cluster.placer.fitter(pod), rows, cluster.budgets.items.values())
        if found:
            awaited = (leaver.uid for leaver in found.victims + found.leaving)
            reservations.make(pod, found.node, found.grant, Stage.NOMINATED, awaited)
            self._work.put_nowait((pod, found.node, found.victims))
        return found is not None

    def review(self, arguments: Object) -> Object:
        """kube-scheduler's preempt call: it would evict for CPU or memory. Keeps the nodes where the GPUs follow."""
        cluster, proposed = self._cluster, arguments["NodeNameToMetaVictims"] or {}
        pod = read_pod(arguments["Pod"], cluster.words)
        if pod.problem or cluster.reservations.of(pod.uid):
            return {"NodeNameToMetaVictims": {}}
        rows = cluster.ledger.table.rows_of(list(proposed))
        fits = cluster.placer.rank(pod, rows).fit.fits
        fitter, budgets = cluster.placer.fitter(pod), cluster.budgets.items.values()
        kept = {
            name: victims
            for index, (name, victims) in enumerate(proposed.items())
            if fits[index] or find_preemption(cluster.ledger, fitter, rows[index : index + 1], budgets)
        }
        return {"NodeNameToMetaVictims": kept}

    async def run(self) -> None:
        while True:
            await self.evict_next()

    async def evict_next(self) -> None:
        pod, node, victims = await self._work.get()
        events, reservations = self._cluster.events, self._cluster.reservations
        try:
            # A dry run first, so that no pod goes in vain when another one's budget refuses.
            for is_dry_run in (True, False):
                for victim in victims:
                    if not self._is_nominated(pod, node):
                        return
                    await evict(self._cluster.client, victim, is_dry_run=is_dry_run)
                    if not is_dry_run:
                        events.warn(
                            victim, "Preempted", f"Preempted by pod {pod.uid} on node {node}, for its GPU slice"
                        )
        except ApiError as error:
            events.warn(pod, "PreemptionFailed", str(error))
            if reservation := self._is_nominated(pod, node):
                reservations.withdraw(reservation)
        else:
            log.info("%s waits on %s for %s", pod, node, ", ".join(map(str, victims)) or "terminating pods")
            events.note(pod, "Preempting", f"Evicted {len(victims)} pods of lower priority; room on {node} is kept")

    def _is_nominated(self, pod: Pod, node: str) -> Reservation | None:
        reservation = self._cluster.reservations.of(pod.uid)
        return reservation if reservation and (reservation.stage, reservation.node) == (Stage.NOMINATED, node) else None
