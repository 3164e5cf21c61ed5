"""What kube-scheduler asks of a node: that it admits the pod, and has CPU, memory and the like left for it."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from ...runtime.hami.model.objects import Object
from ...runtime.hami.model.quantity import parse_quantity
from ...runtime.hami.model.requests import containers_of, runs_alone
from ...runtime.hami.model.vocabulary import Vocabulary
from ...runtime.hami.placement.table import Array
from .node_rules import admits, why_closed

Needs = Counter[str]  # In thousandths.


class HostRoom:
    """A place is a node's position in `names`."""

    def __init__(self, nodes: Iterable[Object], words: Vocabulary) -> None:
        self._nodes = list(nodes)
        self.names: list[str] = [node["metadata"]["name"] for node in self._nodes]
        self.place_of = {name: place for place, name in enumerate(self.names)}
        # The size of a slice is left to the extender.
        self._ignored = words.largest.keys() - {words.count}
        self._asked: defaultdict[str, Array] = defaultdict(lambda: np.zeros(len(self.names)))
        self._allocatable: dict[str, Array] = {}
        self._admitting: dict[str, Array] = {}

    def needs(self, spec: Object) -> Needs:
        lasting, peak = Counter({"pods": 1000}), Counter[str]()
        for group, _, container in containers_of(spec):
            resources = container.get("resources") or {}
            amounts = (resources.get("limits") or {}) | (resources.get("requests") or {})
            held = lasting + self._counted(amounts)
            peak |= held
            if not runs_alone(group, container):
                lasting = held
        of_the_pod = (spec.get("resources") or {}).get("requests") or {}
        return (peak | self._counted(of_the_pod)) + self._counted(spec.get("overhead") or {})

    def charge(self, name: str, needs: Needs, times: int = 1) -> None:
        for resource, amount in needs.items() if name in self.place_of else ():
            self._asked[resource][self.place_of[name]] += times * amount

    def open_to(self, spec: Object) -> Array:
        """The places of the nodes that take new pods and admit this one."""
        key = json.dumps([spec.get(rule) for rule in ("nodeSelector", "affinity", "tolerations")], sort_keys=True)
        if key not in self._admitting:
            self._admitting[key] = np.flatnonzero([not why_closed(node) and admits(node, spec) for node in self._nodes])
        return self._admitting[key]

    def other_than(self, names: Iterable[str]) -> Array:
        """By place: whether the node is none of these."""
        mask = np.ones(len(self.names), bool)
        mask[[self.place_of[name] for name in names if name in self.place_of]] = False
        return mask

    def copies(self, needs: Needs) -> Array:
        """By place: how many such pods the node has room for."""
        return np.asarray(np.min([self._free(resource) // amount for resource, amount in needs.items()], axis=0))

    def lacks(self, needs: Needs) -> Array:
        """By place: the first resource of which too little is left, or an empty text."""
        lacking = np.full(len(self.names), "", object)
        for resource, amount in reversed(needs.items()):
            lacking[self._free(resource) < amount] = resource
        return lacking

    def _free(self, resource: str) -> Array:
        if resource not in self._allocatable:
            amounts = (node["status"].get("allocatable", {}).get(resource, 0) for node in self._nodes)
            self._allocatable[resource] = np.fromiter(map(_milli, amounts), float)
        return np.asarray(self._allocatable[resource] - self._asked[resource])

    def _counted(self, amounts: Object) -> Needs:
        return Counter({name: _milli(text) for name, text in amounts.items() if name not in self._ignored})


@lru_cache(maxsize=1024)
def _milli(quantity: str | int) -> int:
    return int(parse_quantity(quantity) * 1000)
