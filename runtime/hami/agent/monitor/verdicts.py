"""Who is warned, and who is named for eviction."""

from collections import Counter
from collections.abc import Iterable, Mapping

from ...model.cards import Card
from ...model.vocabulary import MIB
from .accounts import Account, Key, Statement, Tenancy

# A process that is ending, or a shim that is about to correct an estimate, is no offender.
_WARN_AFTER_SECONDS = 2
_WARN_AGAIN_SECONDS = 600
_EVICT_AFTER_SECONDS = 60
_GRAVE_SHARE = 0.25
_GRAVE_BYTES = 1024 * MIB


class Judge:
    def __init__(self) -> None:
        self._warning_due: dict[Key, float] = {}
        self._warned_at: dict[Key, float] = {}
        self._eviction_due: dict[Key, float] = {}

    def review(self, statement: Statement, now: float) -> tuple[list[Account], list[Account]]:
        """The accounts to warn of now, and those that have been gravely over for long enough."""
        over = {key: account for key, account in statement.accounts.items() if account.excess_bytes}
        self._warning_due = {key: self._warning_due.get(key, now + _WARN_AFTER_SECONDS) for key in over}
        self._eviction_due = {
            key: self._eviction_due.get(key, now + _EVICT_AFTER_SECONDS)
            for key, account in over.items()
            if account.excess_bytes >= max(_GRAVE_BYTES, _GRAVE_SHARE * account.limit_bytes)
        }
        self._warned_at = {key: at for key, at in self._warned_at.items() if now < at + _WARN_AGAIN_SECONDS}
        warned = [key for key, due in self._warning_due.items() if due <= now and key not in self._warned_at]
        self._warned_at |= dict.fromkeys(warned, now)
        return [over[key] for key in warned], [over[key] for key, due in self._eviction_due.items() if due <= now]


def to_evict(
    suspects: Iterable[Account], statement: Statement, tenancy: Tenancy, cards: Iterable[Card]
) -> list[Account]:
    """The scheduler knows the exempt namespaces, and leaves out their pods."""
    sizes = {card.uuid: card.memory_mib * MIB for card in cards}
    return [
        suspect
        for suspect in suspects
        if not (suspect.pod.trusted or suspect.pod.inherited or suspect.pod.terminating)
        and suspect.card in sizes
        and _takes_from_a_neighbour(
            suspect, statement, tenancy.granted_bytes.get(suspect.card, {}), sizes[suspect.card]
        )
    ]


def _takes_from_a_neighbour(suspect: Account, statement: Statement, granted: Mapping[str, int], size: int) -> bool:
    """Memory that was granted to nobody covers the smallest excesses first."""
    used = Counter[str]()
    for account in statement.accounts.values():
        if account.card == suspect.card:
            used[account.pod.uid] += account.used_bytes
    excesses = {uid: held - granted.get(uid, 0) for uid, held in used.items() if held > granted.get(uid, 0)}
    if (uid := suspect.pod.uid) not in excesses or not granted.keys() - {uid}:
        return False
    covered_first = sum(excess for other, excess in excesses.items() if (excess, other) < (excesses[uid], uid))
    return covered_first + excesses[uid] > size - sum(granted.values())
