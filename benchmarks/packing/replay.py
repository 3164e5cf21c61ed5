"""Playing arrivals to a policy. The books are kept here, in the trace's units, so a policy cannot overcommit."""

import random
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from .trace import CARD, TraceNode, TracePod, arrivals, capacity_of


class Choice(NamedTuple):
    node: int
    cards: list[int]


class Cluster:
    def __init__(self, nodes: Sequence[TraceNode]) -> None:
        self.nodes = nodes
        self.host = np.array([[node.cpu_milli for node in nodes], [node.memory_mib for node in nodes]])
        self.free_host = self.host.copy()
        cards = np.array([node.cards for node in nodes])
        self.free_cards = CARD * (np.arange(cards.max())[:, None] < cards)  # [card, node]
        self._of_models = {frozenset[str](): np.ones(len(nodes), np.bool_)}

    def with_host_room(self, pod: TracePod) -> NDArray[np.bool_]:
        """What kube-scheduler's own filters leave."""
        fits: NDArray[np.bool_] = (self.free_host[0] >= pod.cpu_milli) & (self.free_host[1] >= pod.memory_mib)
        return fits

    def fitting(self, pod: TracePod) -> NDArray[np.intp]:
        if pod.models not in self._of_models:
            self._of_models[pod.models] = np.array([node.model in pod.models for node in self.nodes])
        has_cards = (self.free_cards >= pod.card_milli).sum(axis=0) >= pod.cards
        return np.flatnonzero(self.with_host_room(pod) & self._of_models[pod.models] & has_cards)

    def take(self, pod: TracePod, choice: Choice) -> None:
        node, cards = choice
        self.free_host[:, node] -= pod.cpu_milli, pod.memory_mib
        self.free_cards[cards, node] -= pod.card_milli
        overcommitted = min(self.free_host[:, node].min(), self.free_cards[:, node].min()) < 0
        if overcommitted or len(set(cards)) != pod.cards or not self._of_models[pod.models][node]:
            raise RuntimeError(f"{pod} does not fit cards {cards} of {self.nodes[node]}")


class Policy(Protocol):
    def place(self, pod: TracePod, fitting: NDArray[np.intp]) -> Choice | None:
        """Called for each pod in turn. None exactly when no node fits."""


class Allocated(NamedTuple):
    """Percent of the cluster's GPU, when arrivals reach 100% and 130% of it."""

    at_100: float
    at_130: float


def replay(
    policy_for: Callable[[Cluster], Policy], nodes: Sequence[TraceNode], pods: Sequence[TracePod], seed: int
) -> Allocated:
    chance = random.Random(seed)
    capacity = capacity_of(nodes)
    arriving = arrivals(pods, capacity, chance)
    cluster = Cluster(chance.sample(nodes, len(nodes)))
    policy = policy_for(cluster)

    arrived = allocated = 0
    by_load: dict[int, list[float]] = {}
    for pod in arriving:
        fitting = cluster.fitting(pod)
        if choice := policy.place(pod, fitting):
            cluster.take(pod, choice)
            allocated += pod.gpu_milli
        elif len(fitting):
            raise RuntimeError(f"{pod} was refused, but fits {cluster.nodes[fitting[0]]}")
        arrived += pod.gpu_milli
        by_load.setdefault(round(100 * arrived / capacity), []).append(100 * allocated / capacity)

    def near(wanted: int) -> float:
        """In a small cluster one pod can step over a whole percent."""
        return fmean(by_load[min(by_load, key=lambda load: abs(load - wanted))])

    return Allocated(near(100), near(130))
