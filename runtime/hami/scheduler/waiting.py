"""Waking pods that found no room."""

import asyncio
import logging
import time

import numpy as np

from ..kube.client import ApiError, Client, pod_path
from ..model.pods import Pod
from ..placement.placer import Placer
from ..placement.table import Array
from .reservations import Reservations

log = logging.getLogger(__name__)

WAKE_ANNOTATION = "hami.io/room-freed-at"
_ROUND_SECONDS = 1


class WaitingPods:
    """kube-scheduler knows nothing of cards, quotas or reservations, and may retry before our watch has seen a pod end.

    It would then wait minutes. Any change to a pod that we refused brings another try.
    """

    def __init__(self, client: Client, placer: Placer) -> None:
        self._client = client
        self._placer = placer
        self._pods: dict[str, tuple[Pod, Array]] = {}
        self._room_may_have_grown = False
        self._may_preempt_again = False

    def __contains__(self, pod: Pod) -> bool:
        return pod.uid in self._pods

    def add(self, pod: Pod, candidate_rows: Array) -> None:
        self._pods[pod.uid] = (pod, candidate_rows.astype(np.int32))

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
        for pod, rows in sorted(self._pods.values(), key=lambda entry: -entry[0].priority):
            shape = (pod.namespace, pod.traits, pod.requests, pod.preferences, np.sort(rows).tobytes())
            if reservation := reservations.of(pod.uid):
                if not reservations.is_being_vacated(reservation):
                    hopeful.append(pod)
            elif self._may_preempt_again and pod.may_preempt and pod.priority > lowest:
                hopeful.append(pod)
            elif shape not in hopeless and pod.uid not in ledger.tenants:
                ranking = self._placer.rank(pod, rows)
                if not len(ranking.fitting):
                    hopeless.add(shape)
                    continue
                node = ledger.table.nodes[rows[ranking.best()]].name
                ledger.hold(pod, node, self._placer.grant(pod, node))
                pretended.append(pod)
        for pod in pretended:
            ledger.release(pod.uid)
        return hopeful + pretended
