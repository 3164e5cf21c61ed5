"""Each container's use of each card, set against its grant."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ...model.pods import Pod
from ...model.vocabulary import MIB
from ...placement.usage import card_charges
from ..control.readings import Reading

# Stands for the containers that a pod's status does not list: ephemeral ones, and any that has only just started.
UNLISTED = "(unlisted)"
# NVML also counts what the shim can only estimate.
_TOLERANCE_BYTES = 64 * MIB

Key = tuple[str, str, str]
"""A pod's UID, a container's name and a card's UUID."""


@dataclass(slots=True)
class Account:
    pod: Pod
    container: str
    card: str
    place: int | None = None  # Of the card in the container's grant.
    limit_bytes: int = 0
    used_bytes: int = 0
    busy_percent: float = 0

    @property
    def excess_bytes(self) -> int:
        """0 within the tolerance, which only a granted card has."""
        excess = self.used_bytes - self.limit_bytes
        return excess if excess > (_TOLERANCE_BYTES if self.limit_bytes else 0) else 0

    def __str__(self) -> str:
        who = "an unlisted container" if self.container == UNLISTED else f"container {self.container}"
        limit = f"over its limit of {self.limit_bytes // MIB} MiB" if self.limit_bytes else "which it was not granted"
        return f"{who} holds {self.used_bytes // MIB} MiB on card {self.card}, {limit}"


@dataclass(slots=True)
class Statement:
    """Of the cards that answered."""

    readings: Mapping[str, Reading] = field(default_factory=dict)
    accounts: dict[Key, Account] = field(default_factory=dict)
    unowned_bytes: dict[str, int] = field(default_factory=dict)  # By card: what processes of no known pod hold.


class Tenancy:
    """What the node's pods were granted. It is worked out when they change, not at every tick."""

    def __init__(self, pods: Iterable[Pod]) -> None:
        self._pods = {pod.uid: pod for pod in pods}
        self._names: dict[tuple[str, str], str] = {}
        self._limits: dict[Key, tuple[int, int]] = {}
        self.granted_bytes: dict[str, dict[str, int]] = {}  # By card and pod.
        for pod in self._pods.values():
            slices = {} if pod.finished else pod.slices
            for name, container_id in pod.running_containers.items():
                self._names[pod.uid, container_id] = name
                for place, part in enumerate(slices.get(name, ())):
                    self._limits[pod.uid, name, part.uuid] = place, part.memory_mib * MIB
            for card, charge in card_charges(pod, slices).items():
                self.granted_bytes.setdefault(card, {})[pod.uid] = charge.memory_mib * MIB

    def statement(self, readings: Mapping[str, Reading]) -> Statement:
        statement = Statement(readings, unowned_bytes=dict.fromkeys(readings, 0))
        accounts = statement.accounts
        for (uid, name, card), (place, limit) in self._limits.items():
            if card in readings:
                accounts[uid, name, card] = Account(self._pods[uid], name, card, place, limit)
        for card, reading in readings.items():
            for holder, memory_bytes, busy_percent, _ in reading.processes.values():
                if holder and (pod := self._pods.get(holder.pod_uid)):
                    key = (pod.uid, self._names.get((pod.uid, holder.container_id), UNLISTED), card)
                    account = accounts.get(key) or accounts.setdefault(key, Account(pod, key[1], card))
                    account.used_bytes += memory_bytes
                    account.busy_percent += busy_percent
                elif holder:
                    statement.unowned_bytes[card] += memory_bytes
        for account in accounts.values():
            if account.container == UNLISTED:
                account.limit_bytes = self._left_over(account, accounts.values())
        return statement

    def _left_over(self, unlisted: Account, accounts: Iterable[Account]) -> int:
        """What its pod's other containers do not use, so that a late status accuses nobody."""
        pod, card = unlisted.pod, unlisted.card
        used = sum(one.used_bytes for one in accounts if one.pod is pod and one.card == card and one is not unlisted)
        return max(0, self.granted_bytes.get(card, {}).get(pod.uid, 0) - used)
