"""Which of the usable cards a container gets."""

from collections.abc import Callable, Sequence

import numpy as np

from .step import Step
from .table import Array
from .topology import best_connected
from .usage import MEMORY

CardCost = Callable[[Step], Array]


def choose(step: Step, pack_cost: CardCost | None) -> tuple[Array, Array]:
    """Each node's chosen places, [node, count], and whether they stay within the quota."""
    places = _best(step, _sort_keys(step, pack_cost))
    if "topology-aware" in step.policies:
        places = best_connected(step, places)
    places = places[:, : step.request.count]
    if step.quota_left is None:
        return places, np.ones(len(places), bool)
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
