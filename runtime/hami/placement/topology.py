"""The `topology-aware` policy: the best-linked set of cards, on many nodes at once."""

import itertools
import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from .step import Step
from .table import Array

_MOST_SUBSETS = 2000


def best_connected(step: Step, ranked: Array) -> Array:
    """Puts each node's chosen places first. Ties keep the order of the other policies."""
    groups = list(_groups(step, ranked))
    # A group is a node's usable places, or those of one NUMA node. Groups of one size are weighed together.
    by_size: dict[int, list[int]] = {}
    for number, (_, group) in enumerate(groups):
        by_size.setdefault(len(group), []).append(number)
    scores, chosen = np.zeros(len(groups)), np.zeros((len(groups), step.request.count), np.intp)
    for numbers in by_size.values():
        alike = [groups[number] for number in numbers]
        links = np.array([step.table.links(step.rows[index]).take(group, 0).take(group, 1) for index, group in alike])
        scores[numbers], members = _best_set(links, step.request.count)
        chosen[numbers] = np.array([group for _, group in alike])[members].reshape(len(alike), -1)
    places, best = ranked.copy(), dict[int, float]()
    for (index, _), score, members in zip(groups, scores.tolist(), chosen, strict=True):
        if score > best.get(index, -math.inf):
            best[index], places[index, : step.request.count] = score, members
    return places


def _groups(step: Step, ranked: Array) -> Iterator[tuple[int, list[int]]]:
    """Each with its node's position among the candidates."""
    usable, numa = (np.take_along_axis(array, ranked, axis=1).tolist() for array in (step.usable, step.numa))
    is_bound = step.wishes.one_numa_node and step.request.count > 1
    for index in np.flatnonzero(step.has_enough()).tolist():
        if step.table.nodes[step.rows[index]].links_text:
            by_numa: dict[int, list[int]] = {}
            for place, home in itertools.compress(zip(ranked[index].tolist(), numa[index], strict=True), usable[index]):
                by_numa.setdefault(home if is_bound else 0, []).append(place)
            yield from ((index, group) for group in by_numa.values())


def _best_set(links: Array, count: int) -> tuple[Array, Array]:
    """From `links[group, card, card]`, each group's best score and `members[group, card]`."""
    size = links.shape[1]
    if count == 1:
        # The worst-connected card, which leaves the good links to the pods that need them.
        sets, scores = np.eye(size, dtype=bool), -links.sum(axis=2)
    elif math.comb(size, count) <= _MOST_SUBSETS:
        sets, (one, other) = _subsets(size, count), np.triu_indices(size, 1)
        scores = links[:, one, other] @ (sets[:, one] & sets[:, other]).T.astype(np.float32)
    else:
        sets = _grown_from_each_card(links, count)
        scores = (sets @ links * sets).sum(axis=2) / 2
    everyone, best = np.arange(len(links)), scores.argmax(axis=1)
    return scores[everyone, best], np.broadcast_to(sets, (*scores.shape, size))[everyone, best]


@lru_cache(maxsize=64)
def _subsets(size: int, count: int) -> Array:
    """[subset, card]"""
    return np.array([[card in subset for card in range(size)] for subset in itertools.combinations(range(size), count)])


def _grown_from_each_card(links: Array, count: int) -> Array:
    """[group, first card, card]: each set gains the card that is best linked to it."""
    sets = np.broadcast_to(np.eye(links.shape[1], dtype=bool), links.shape).copy()
    for _ in range(count - 1):
        gains = np.where(sets, -np.inf, sets @ links)
        np.put_along_axis(sets, gains.argmax(axis=2, keepdims=True), True, axis=2)
    return sets
