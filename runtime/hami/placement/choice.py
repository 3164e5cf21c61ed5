"""Which of the usable cards a container gets."""

import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np

from ..model.nodes import GpuNode
from .step import Step
from .table import Array
from .usage import MEMORY

CardCost = Callable[[Step], Array]

_MOST_SUBSETS = 2000


def choose(step: Step, pack_cost: CardCost | None) -> tuple[Array, Array]:
    """Each node's chosen places, [node, count], and whether they stay within the quota."""
    places = _best(step, _sort_keys(step, pack_cost))
    if "topology-aware" in step.policies:
        places = _best_connected(step, places)
    if step.quota_left is None:
        return places[:, : step.request.count], np.ones(len(places), bool)
    places = places[:, : step.request.count]
    # A percentage costs more on a larger card, so the favourite cards can be over the quota when others are not.
    cheapest = _best(step, [step.memory])[:, : step.request.count]
    favourite_fits, cheapest_fits = (
        np.take_along_axis(step.memory, some, axis=1).sum(axis=1) <= step.quota_left[MEMORY]
        for some in (places, cheapest)
    )
    return np.where(favourite_fits[:, None], places, cheapest), favourite_fits | cheapest_fits


def _sort_keys(step: Step, pack_cost: CardCost | None) -> list[Array]:
    """Most important first; lower is better."""
    needs = (1, step.memory, step.request.cores)
    shares = (
        weight * (step.used[kind] + need) / np.maximum(step.capacity[kind], 1)
        for kind, (weight, need) in enumerate(zip(step.wishes.weights, needs, strict=True))
    )
    fullness = sum(shares, np.zeros(step.usable.shape))
    keys = {"binpack": -fullness, "spread": fullness, "numa": -step.numa, "pack": -fullness}
    if pack_cost and "pack" in step.policies:
        keys["pack"] = pack_cost(step)
    return [keys[policy] for policy in step.policies if policy in keys] or [fullness]


def _best(step: Step, keys: Sequence[Array]) -> Array:
    """All places, best first. Ties go to the higher NUMA node and then the later card, as in HAMi."""
    later_first = np.broadcast_to(-np.arange(step.usable.shape[1]), step.usable.shape)
    ranked = [later_first, -step.numa, *reversed(keys)]
    places: Array = np.lexsort([*ranked, ~step.usable], axis=1)
    if step.wishes.one_numa_node:
        elsewhere = step.numa != np.take_along_axis(step.numa, places[:, :1], axis=1)
        places = np.lexsort([*ranked, elsewhere | ~step.usable], axis=1)
    return places


def _best_connected(step: Step, ranked: Array) -> Array:
    places = ranked.copy()
    for index in np.flatnonzero(step.has_enough()):
        node = step.table.nodes[step.rows[index]]
        if node.links_text:
            usable = [place for place in ranked[index].tolist() if step.usable[index, place]]
            groups: dict[int, list[int]] = {}
            for place in usable:
                groups.setdefault(step.numa[index, place] if step.wishes.one_numa_node else 0, []).append(place)
            places[index, : step.request.count] = _connected_set(node, list(groups.values()), step.request.count)
    return places


def _connected_set(node: GpuNode, groups: list[list[int]], count: int) -> Sequence[int]:
    """Ties keep the order of the other policies."""
    links, _ = node.links()

    def between(place: int, others: Sequence[int]) -> int:
        return sum(links.get((node.cards[place].uuid, node.cards[other].uuid), 0) for other in others if other != place)

    def grown_from(seed: int, group: list[int]) -> list[int]:
        chosen = [seed]
        while len(chosen) < count:
            chosen.append(
                max((place for place in group if place not in chosen), key=lambda place: between(place, chosen))
            )
        return chosen

    if count == 1:
        # The worst-connected card, which leaves the good links to the pods that need them.
        everything = [place for group in groups for place in group]
        return [min(everything, key=lambda place: between(place, everything))]
    subsets: list[Sequence[int]] = []
    for group in groups:
        is_small = math.comb(len(group), count) <= _MOST_SUBSETS
        subsets += itertools.combinations(group, count) if is_small else (grown_from(seed, group) for seed in group)
    return max(subsets, key=lambda subset: sum(between(place, subset) for place in subset))
