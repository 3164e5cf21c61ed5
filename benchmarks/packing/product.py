"""The scheduler's own ledger and placer, fed with the trace."""

import itertools

import numpy as np
from numpy.typing import NDArray

from hami.model.cards import Card
from hami.model.host_resources import HostResources
from hami.model.nodes import GpuNode
from hami.model.pods import Pod
from hami.model.preferences import Preferences
from hami.model.requests import Request
from hami.placement.ledger import Ledger
from hami.placement.placer import Placer

from .baselines import kube_scheduler_node
from .replay import Choice, Cluster
from .trace import TraceNode, TracePod

# The trace has no card memory and no limit on a card's tenants. Its smallest slice is a twentieth.
CARD_MEMORY_MIB = 16_384
SLOTS = 20


class Product:
    def __init__(self, cluster: Cluster, policy: str, places_every_pod: bool) -> None:
        self._cluster = cluster
        self._places_every_pod = places_every_pod
        self._ledger = Ledger()
        self._placer = Placer(self._ledger, policy)
        self._names = [f"node-{number}" for number in range(len(cluster.nodes))]
        self._card_places: dict[str, int] = {}
        for name, node in zip(self._names, cluster.nodes, strict=True):
            cards = _cards(name, node)
            self._card_places |= {card.uuid: card.index for card in cards}
            self._ledger.set_node(GpuNode(name, cards=cards, host=HostResources(node.cpu_milli, node.memory_mib)))
        self._rows = self._ledger.table.rows_of(self._names)
        self._uids = itertools.count()

    def place(self, pod: TracePod, fitting: NDArray[np.intp]) -> Choice | None:
        ours = _pod(str(next(self._uids)), pod)
        self._placer.observe(ours)
        if not len(fitting):
            return None
        if pod.cards or self._places_every_pod:
            candidates = np.flatnonzero(self._cluster.with_host_room(pod))
            node = int(candidates[self._placer.rank(ours, self._rows[candidates]).best()])
        else:
            node = kube_scheduler_node(self._cluster, pod, fitting)
        grant = self._placer.grant(ours, self._names[node])
        self._ledger.hold(ours, self._names[node], grant)
        return Choice(node, [self._card_places[part.uuid] for slices in grant.values() for part in slices])


def _cards(name: str, node: TraceNode) -> tuple[Card, ...]:
    return tuple(Card(f"GPU-{name}-{index}", index, node.model, CARD_MEMORY_MIB, SLOTS) for index in range(node.cards))


def _pod(uid: str, pod: TracePod) -> Pod:
    percent, rest = divmod(pod.card_milli, 10)
    if rest:
        raise ValueError(f"{pod} asks for part of a percent, which a pod cannot; use the lists as published")
    return Pod(
        uid,
        "trace",
        uid,
        containers={"main": False},
        host=HostResources(pod.cpu_milli, pod.memory_mib),
        requests=(Request("main", pod.cards, memory_percentage=percent, cores=percent),) if pod.cards else (),
        preferences=Preferences(models=tuple(sorted(pod.models))),
    )
