"""What each namespace holds, and what its quotas leave."""

from collections.abc import Iterator
from functools import reduce

from ..model.pods import Pod
from ..model.quotas import UNLIMITED, Quota, Traits
from .usage import IDLE, Usage


class Quotas:
    def __init__(self) -> None:
        self._quotas: dict[str, dict[str, Quota]] = {}
        self._used: dict[str, dict[Traits, Usage]] = {}

    def set(self, quota: Quota) -> None:
        self.remove(quota)
        if min(quota.hard) < UNLIMITED:
            self._quotas.setdefault(quota.namespace, {})[quota.uid] = quota

    def remove(self, quota: Quota) -> None:
        self._quotas.get(quota.namespace, {}).pop(quota.uid, None)
        if not self._quotas.get(quota.namespace):
            self._quotas.pop(quota.namespace, None)

    def charge(self, pod: Pod, amount: Usage) -> None:
        """A negative amount refunds."""
        held = self._used.setdefault(pod.namespace, {})
        held[pod.traits] = held.get(pod.traits, IDLE).plus(amount)
        if held[pod.traits] == IDLE:
            del held[pod.traits]
        if not held:
            del self._used[pod.namespace]

    def left_for(self, pod: Pod) -> Iterator[tuple[Quota, Usage]]:
        for quota in self._quotas.get(pod.namespace, {}).values():
            if quota.covers(pod.traits):
                held = (usage for traits, usage in self._used.get(pod.namespace, {}).items() if quota.covers(traits))
                yield quota, Usage(*(max(0, left) for left in reduce(Usage.minus, held, Usage(*quota.hard))))

    def headroom(self, pod: Pod) -> Usage | None:
        """What the strictest quotas leave, or None when none applies."""
        lefts = [left for _, left in self.left_for(pod)]
        return Usage(*map(min, zip(*lefts, strict=True))) if lefts else None

    def by_namespace(self) -> Iterator[tuple[str, Usage, Usage]]:
        """Each namespace's use, and its strictest limits that have no scope."""
        for namespace in self._used.keys() | self._quotas.keys():
            limits = [quota.hard for quota in self._quotas.get(namespace, {}).values() if not quota.scopes]
            strictest = Usage(*map(min, zip((UNLIMITED,) * 3, *limits, strict=True)))
            yield namespace, reduce(Usage.plus, self._used.get(namespace, {}).values(), IDLE), strictest
