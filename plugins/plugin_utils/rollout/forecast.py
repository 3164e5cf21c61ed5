"""Telling the user, before a cordon, which pods must go and where they fit."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from ....runtime.hami.model.budgets import read_budget
from ....runtime.hami.model.objects import Object
from ..objects import name_of
from ..room import Move, Room
from ..text import counted
from .outlook import Census, Outlook
from .tenancy import holds_accelerators


class Forecast:
    """Only a census can tell where a pod fits."""

    def __init__(self, outlook: Outlook) -> None:
        self._outlook = outlook

    @cached_property
    def _room(self) -> Room | None:
        if not isinstance(census := self._outlook, Census):
            return None
        return Room(census.nodes.values(), census.pods, census.work.installed_values())

    def of(self, batch: Sequence[str]) -> Iterator[str]:
        tenancies = {name: self._outlook.tenancy(name) for name in batch}
        movers = [pod for tenancy in tenancies.values() for pod in tenancy.leaving if holds_accelerators(pod)]
        found = self._room.after_draining(batch, movers) if movers and self._room else []
        moves = {str(move.pod): move for move in found}
        for name, tenancy in tenancies.items():
            yield f"{name}: {counted(len(tenancy.leaving), 'pod')} to evict"
            yield from (f"  {pod}{_fit(moves.get(pod))}" for pod in sorted(map(name_of, tenancy.leaving)))
            yield from (f"  {name_of(pod)}: stops until the node offers its cards again" for pod in tenancy.daemons)
            yield from self._slow_budgets(tenancy.leaving)

    def _slow_budgets(self, pods: Sequence[Object]) -> Iterator[str]:
        budgets = (read_budget(budget) for pod in pods for budget in self._outlook.budgets_of(pod))
        counts = Counter((f"{budget.namespace}/{budget.name}", budget.allowed) for budget in budgets)
        for (name, allowed), count in counts.items():
            if count > allowed:
                rest = "is ignored" if self._outlook.work.options.rollout_ignore_budgets else "makes the rest wait"
                yield f"  The disruption budget {name} lets {allowed} of these {count} go now, and {rest}."


def _fit(move: Move | None) -> str:
    if move is None:
        return ""
    return f": fits on {move.to}" if move.to else f": FITS NOWHERE ELSE, and will wait ({move.why_not})"
