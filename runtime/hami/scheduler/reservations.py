"""Room that is held for a pod which the watch has not yet seen bound."""

import asyncio
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto

from ..kube.client import REQUEST_SECONDS
from ..model.grants import Grant
from ..model.pods import Pod
from ..placement.ledger import Ledger

# By then the API server has given up on a write that never answered.
RESERVATION_SECONDS = REQUEST_SECONDS + 10
_BIND_ARRIVES_SECONDS = 0.05
MAY_BE_BOUND = "an earlier bind of this pod may have succeeded; waiting to learn its outcome"


class Stage(Enum):
    NOMINATED = auto()  # Its room is being vacated.
    CHOSEN = auto()  # kube-scheduler is about to call bind.
    BINDING = auto()  # The Binding was sent, and may have been stored whatever the answer.


@dataclass
class Reservation:
    pod: Pod
    node: str
    grant: Grant
    stage: Stage
    expires: float
    awaited: frozenset[str] = frozenset()


class Reservations:
    def __init__(self, ledger: Ledger, on_release: Callable[[], None]) -> None:
        self._ledger = ledger
        self._on_release = on_release
        self._by_pod: dict[str, Reservation] = {}
        self._undecided = ""
        self._decided = asyncio.Event()

    def expect_bind(self, pod_uid: str) -> None:
        """kube-scheduler was offered several nodes, so nothing can be reserved until it names one."""
        self._undecided = pod_uid
        self._decided.clear()

    async def bind_arrived(self) -> None:
        """The bind races the next pod's filter call, which would otherwise be offered the same room."""
        if self._undecided:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._decided.wait(), _BIND_ARRIVES_SECONDS)
            self._undecided = ""

    def of(self, pod_uid: str) -> Reservation | None:
        return self._by_pod.get(pod_uid)

    def may_be_bound(self, pod_uid: str) -> bool:
        reservation = self.of(pod_uid)
        return reservation.stage is Stage.BINDING if reservation else pod_uid in self._ledger.tenants

    def make(self, pod: Pod, node: str, grant: Grant, stage: Stage, awaited: Iterable[str] = ()) -> Reservation:
        self._ledger.hold(pod, node, grant)
        if pod.uid == self._undecided:
            self._undecided = ""
            self._decided.set()
        expires = time.monotonic() + RESERVATION_SECONDS
        reservation = self._by_pod[pod.uid] = Reservation(pod, node, grant, stage, expires, frozenset(awaited))
        return reservation

    def withdraw(self, reservation: Reservation) -> None:
        """Does nothing once the watch or a later reservation has taken over."""
        if self.of(reservation.pod.uid) is reservation:
            del self._by_pod[reservation.pod.uid]
            self._ledger.release(reservation.pod.uid)
            self._on_release()

    def hand_over(self, pod_uid: str) -> None:
        """The watch now accounts for the pod."""
        self._by_pod.pop(pod_uid, None)

    def is_being_vacated(self, reservation: Reservation) -> bool:
        return any(uid in self._ledger.tenants for uid in reservation.awaited)

    def expired(self, now: float) -> list[Reservation]:
        for reservation in self._by_pod.values():
            if self.is_being_vacated(reservation):
                reservation.expires = now + RESERVATION_SECONDS
        return [reservation for reservation in self._by_pod.values() if reservation.expires < now]
