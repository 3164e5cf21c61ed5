"""Fitting a pod's containers, in order, on many nodes at once."""

from dataclasses import dataclass, field

import numpy as np

from ..model.grants import Grant
from ..model.pods import Pod
from .choice import CardCost, choose
from .step import Step
from .table import Array, CardTable
from .usage import CORES, MEMORY, SLOTS, Usage


@dataclass
class Fit:
    fits: Array  # By node.
    steps: list[tuple[Step, Array]] = field(default_factory=list)  # Each with the nodes that reached it.
    chosen: list[Array] = field(default_factory=list)


@dataclass(frozen=True)
class Fitter:
    table: CardTable
    pod: Pod
    policies: tuple[str, ...]
    headroom: Usage | None
    pack_cost: CardCost | None = None

    def on(self, rows: Array, used: Array | None = None, *, choose_all: bool = False) -> Fit:
        """`used` asks what would fit if the nodes held that instead. A row may then appear more than once."""
        capacity = self.table.capacity.take(rows, axis=1)
        used = self.table.used.take(rows, axis=1) if used is None else used
        left = None if self.headroom is None else np.repeat(np.array(self.headroom)[:, None], len(rows), axis=1)
        fit = Fit(np.ones(len(rows), bool))
        for request in self.pod.requests:
            step = Step(request, self.pod.preferences, self.policies, self.table, rows, capacity, used, left)
            fit.steps.append((step, fit.fits))
            fit.fits = fit.fits & step.has_enough()
            is_last = request is self.pod.requests[-1]
            # Choosing costs more than fitting, and for the last container it decides nothing but a quota's total.
            if not fit.fits.any() or (is_last and not choose_all and not _may_exceed_quota(step)):
                break
            places, is_within_quota = choose(step, self.pack_cost if request is self.pod.requests[0] else None)
            fit.fits = fit.fits & is_within_quota
            fit.chosen.append(places)
            if not is_last and not self.pod.containers[request.container]:
                taken = taken_by(step, places)
                used = used + taken
                left = None if left is None else left - taken.sum(axis=2)
        return fit

    def grant_on(self, row: int, used: Array | None = None) -> Grant | None:
        fit = self.on(np.array([row]), used, choose_all=True)
        if not fit.fits[0]:
            return None
        cards = self.table.nodes[row].cards
        return {
            request.container: tuple(request.slice_of(cards[place]) for place in sorted(places[0].tolist()))
            for request, places in zip(self.pod.requests, fit.chosen, strict=True)
        }


def _may_exceed_quota(step: Step) -> bool:
    """With cards that are each within it."""
    if step.quota_left is None or step.request.count == 1:
        return False
    return bool(step.request.count * int(step.memory.max()) > step.quota_left[MEMORY].min())


def taken_by(step: Step, places: Array) -> Array:
    taken = np.zeros(step.used.shape, np.int64)
    np.put_along_axis(taken[SLOTS], places, 1, axis=1)
    taken[MEMORY] = taken[SLOTS] * step.memory
    taken[CORES] = taken[SLOTS] * step.request.cores
    return taken
