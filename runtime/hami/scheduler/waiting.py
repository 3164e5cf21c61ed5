"""Waking pods that found no room."""

import asyncio
import logging
import time
from dataclasses import dataclass

import numpy as np

from ..kube.client import ApiError, Client, pod_path
from ..model.pods import Pod
from ..placement.ledger import Ledger
from ..placement.placer import Placer
from ..placement.table import Array
from ..placement.usage import Usage
from .reservations import Reservations

log = logging.getLogger(__name__)

WAKE_ANNOTATION = "hami.io/room-freed-at"
_ROUND_SECONDS = 1


@dataclass(slots=True)
class _Waiter:
    pod: Pod
    rows: Array
    # How things stood when it last found no room.
    revision: int = 0
    headroom: Usage | None = None

    def found_no_room(self, ledger: Ledger) -> None:
        self.revision, self.headroom = int(ledger.table.revision.max()), ledger.quotas.headroom(self.pod)

    def rows_worth_a_look(self, ledger: Ledger) -> Array:
        """All when its quota leaves more, else the nodes that have changed."""
        headroom = ledger.quotas.headroom(self.pod)
        if self.headroom is not None and (headroom is None or headroom.exceeds(self.headroom)):
            return self.rows
        changed: Array = self.rows[ledger.table.revision.take(self.rows) > self.revision]
        return changed


class WaitingPods:
    """kube-scheduler knows nothing of cards, quotas or reservations, and may retry before our watch has seen a pod end.

    It would then wait minutes. Any change to a pod that we refused brings another try.
    """

    def __init__(self, client: Client, placer: Placer) -> None:
        self._client = client
        self._placer = placer
        self._pods: dict[str, _Waiter] = {}
        self._room_may_have_grown = False
        self._may_preempt_again = False

    def __contains__(self, pod: Pod) -> bool:
        return pod.uid in self._pods

    def add(self, pod: Pod, candidate_rows: Array) -> None:
        waiter = self._pods[pod.uid] = _Waiter(pod, np.sort(candidate_rows).astype(np.int32))
        waiter.found_no_room(self._placer.ledger)

    def discard(self, pod: Pod) -> None:
        self._pods.pop(pod.uid, None)

    def room_may_have_grown(self) -> None:
        self._room_may_have_grown = True

    def budget_allows_more(self) -> None:
        self._room_may_have_grown = self._may_preempt_again = True

    async def run(self, reservations: Reservations) -> None:
        while True:
            await asyncio.sleep(_ROUND_SECONDS)
            await self.wake(reservations)

    async def wake(self, reservations: Reservations) -> None:
        if not self._room_may_have_grown:
            return
        hopeful = self._hopeful(reservations)
        # If a woken pod does not take its room after all, the next round offers it to others.
        self._room_may_have_grown, self._may_preempt_again = bool(hopeful), False
        for pod in hopeful:
            entry = self._pods.pop(pod.uid, None)
            if entry is None:
                continue
            change = {"metadata": {"uid": pod.uid, "annotations": {WAKE_ANNOTATION: f"{time.time():.1f}"}}}
            try:
                await self._client.patch(f"{pod_path(pod.namespace, pod.name)}/status", change)
            except ApiError as error:
                log.info("cannot wake %s: %s", pod, error)
                if not error.was_refused:
                    self._pods.setdefault(pod.uid, entry)

    def _hopeful(self, reservations: Reservations) -> list[Pod]:
        """Only as many as fit together, so that one freed slice does not wake a thousand pods."""
        ledger = self._placer.ledger
        hopeful, pretended, hopeless = [], [], set[object]()
        lowest = min(ledger.priorities, default=0)
        for waiter in sorted(self._pods.values(), key=lambda waiter: -waiter.pod.priority):
            pod = waiter.pod
            if reservation := reservations.of(pod.uid):
                if not reservations.is_being_vacated(reservation):
                    hopeful.append(pod)
            elif self._may_preempt_again and pod.may_preempt and pod.priority > lowest:
                hopeful.append(pod)
            elif pod.uid not in ledger.tenants and len(rows := waiter.rows_worth_a_look(ledger)):
                shape = (pod.namespace, pod.traits, pod.requests, pod.preferences, rows.tobytes())
                if shape not in hopeless and self._pretend_to_place(pod, rows):
                    pretended.append(pod)
                else:
                    hopeless.add(shape)
                    waiter.found_no_room(ledger)
        for pod in pretended:
            ledger.release(pod.uid)
        return hopeful + pretended

    def _pretend_to_place(self, pod: Pod, rows: Array) -> bool:
        ledger, ranking = self._placer.ledger, self._placer.rank(pod, rows)
        if len(ranking.fitting):
            node = ledger.table.nodes[rows[ranking.best()]].name
            ledger.hold(pod, node, self._placer.grant(pod, node))
        return bool(len(ranking.fitting))
