"""Telling the user, before a cordon, which pods must go and where they fit."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from ....runtime.hami.model.budgets import read_budget
from ....runtime.hami.model.objects import Object
from ..objects import name_of
from ..room import Move, Room
from ..text import counted
from .drain import Outlook
from .health import installed_values
from .tenancy import holds_accelerators
from .work import Work


class Forecast:
    def __init__(self, work: Work) -> None:
        self._work = work
        self.outlook = Outlook(work)
        self._pods = work.cluster.items("/api/v1/pods")
        self.pods_on: defaultdict[str, list[Object]] = defaultdict(list)
        for pod in self._pods:
            self.pods_on[pod["spec"].get("nodeName", "")].append(pod)

    @cached_property
    def _room(self) -> Room:
        return Room(self.outlook.nodes.values(), self._pods, installed_values(self._work) or {})

    def of(self, batch: Sequence[str]) -> Iterator[str]:
        tenancies = {name: self.outlook.tenancy(name, self.pods_on[name]) for name in batch}
        movers = [pod for tenancy in tenancies.values() for pod in tenancy.leaving if holds_accelerators(pod)]
        moves = {str(move.pod): move for move in self._room.after_draining(batch, movers)} if movers else {}
        for name, tenancy in tenancies.items():
            yield f"{name}: {counted(len(tenancy.leaving), 'pod')} to evict"
            yield from (f"  {pod}{_fit(moves.get(pod))}" for pod in sorted(map(name_of, tenancy.leaving)))
            yield from (f"  {name_of(pod)}: stops until the node offers its cards again" for pod in tenancy.daemons)
            yield from self._slow_budgets(tenancy.leaving)

    def _slow_budgets(self, pods: Sequence[Object]) -> Iterator[str]:
        budgets = (read_budget(budget) for pod in pods for budget in self.outlook.budgets_of(pod))
        counts = Counter((f"{budget.namespace}/{budget.name}", budget.allowed) for budget in budgets)
        for (name, allowed), count in counts.items():
            if count > allowed:
                rest = "is ignored" if self._work.options.rollout_ignore_budgets else "makes the rest wait"
                yield f"  The disruption budget {name} lets {allowed} of these {count} go now, and {rest}."


def _fit(move: Move | None) -> str:
    if move is None:
        return ""
    return f": fits on {move.to}" if move.to else f": FITS NOWHERE ELSE, and will wait ({move.why_not})"
