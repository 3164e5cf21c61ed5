"""A placement costs what it takes from the worth of a node's free GPU."""

import numpy as np

from .cards import IDLE, STATES, Cards
from .hosts import Starvation, side_by_side_worth
from .inputs import Flags, Floats, Integers, Nodes, Shape
from .mix import Mix
from .worth import CardWorth

REVALUE_AFTER = 128  # Arrivals plus changed nodes. Fewer while the mix is young or the cluster is small.


class Packer:
    def __init__(self) -> None:
        self._mix = Mix()
        self._cards = Cards()
        self._card_worth = CardWorth()
        self._valued: tuple[int, ...] = ()
        self._changes_left = 0

    def observe(self, shape: Shape) -> None:
        """Call once for each arriving pod, whether or not it fits."""
        if shape.count:
            self._mix.add(shape)
            self._changes_left -= 1

    def costs(self, shape: Shape, nodes: Nodes, rows: Integers, usable: Flags) -> tuple[Floats, Floats]:
        """The cost of each node in `rows`, and of each of its cards. Lower is better; an unusable card is infinite."""
        self._changes_left -= self._cards.follow(nodes)
        if not self._cards.kinds:
            return np.zeros(len(rows)), np.where(usable, 0, np.inf)
        layout = (len(self._cards.kinds), usable.shape[1])
        if self._changes_left <= 0 or layout != self._valued:
            self._revalue()
            self._valued = layout

        worth, useful = self._card_worth.worth, self._card_worth.useful
        state = self._cards.state.take(rows, axis=0)
        useful_by_card = useful.take(state)
        useful_gpu = useful_by_card @ np.ones(state.shape[1])
        if shape.count:
            # Taking a card's last slot ends its use, whatever is left on it.
            after = self._cards.after(shape.slice, state) * self._cards.has_spare_slot.take(rows, axis=0)
            card_cost = np.where(usable, worth.take(state) - worth.take(after, mode="clip"), np.inf)
            chosen = _cheapest(card_cost, shape.count)
            idle_by_card = self._is_idle.take(state)
            idle = (idle_by_card @ np.ones(state.shape[1])).astype(np.intp)
            idle_after = idle - idle_by_card.take(chosen).sum(axis=0).astype(np.intp)
            cost = card_cost.take(chosen).sum(axis=0) + self._side_by_side[idle] - self._side_by_side[idle_after]
            used = (useful_by_card.take(chosen) - useful.take(after.take(chosen), mode="clip")).sum(axis=0)
        else:
            card_cost = np.full(usable.shape, np.inf)
            cost, used = np.zeros((2, len(rows)))

        gpu_before_and_after = np.array((useful_gpu, useful_gpu - used))
        for starvation, free, wanted in (
            (self._cpu, nodes.free_cpu_milli, shape.cpu_milli),
            (self._memory, nodes.free_memory_mib, shape.memory_mib),
        ):
            stranded = starvation.stranded(free.take(rows) - np.array([[0], [wanted]]), gpu_before_and_after)
            cost += stranded[1] - stranded[0]
        return cost, card_cost

    def _revalue(self) -> None:
        cards = self._cards
        self._card_worth.revalue(cards, self._mix.slices())
        self._is_idle = np.zeros(len(cards.kinds) * STATES)
        self._is_idle[IDLE::STATES] = 1

        open_by_kind = np.bincount(cards.state[cards.state > 0] // STATES, minlength=len(cards.kinds))
        usual_card_mib = np.average([kind.memory_mib for kind in cards.kinds], weights=open_by_kind + 1e-9)
        cpu, memory, counts, gpu = self._mix.pods(float(usual_card_mib))
        self._cpu = Starvation(cpu, gpu)
        self._memory = Starvation(memory, gpu)
        idle = self._is_idle.take(cards.state).sum(axis=1).astype(np.intp)
        self._side_by_side = side_by_side_worth(counts, gpu, idle, cards.state.shape[1])
        self._changes_left = min(REVALUE_AFTER, 1 + self._mix.seen // 4, 1 + int(open_by_kind.sum()) // 4)


def _cheapest(card_cost: Floats, count: int) -> Integers:
    """Flat indexes, [count, node], of each node's cheapest cards."""
    order = card_cost.argmin(axis=1)[None] if count == 1 else card_cost.argsort(axis=1, kind="stable").T[:count]
    flat: Integers = order + np.arange(0, card_cost.size, card_cost.shape[1])
    return flat
