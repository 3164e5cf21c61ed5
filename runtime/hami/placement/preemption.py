"""The cheapest set of lower-priority pods whose slices make room for a pod.

Cheapest means, in this order: the lowest highest priority, the fewest pods, the lowest sum of priorities, the least
GPU memory. Pods that are already terminating cost nothing.
"""

import itertools
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..model.budgets import Budget
from ..model.grants import Grant
from ..model.pods import Pod
from .fit import Fitter
from .ledger import Ledger, Tenant
from .table import UNKNOWN_NODE, Array

MOST_NODES = 100  # kube-scheduler's own bound on the nodes that it compares.
_MOST_TRIED_WHOLLY = 12

Cost = tuple[int, int, int, int]


@dataclass(frozen=True)
class Preemption:
    node: str
    grant: Grant
    victims: tuple[Pod, ...]
    leaving: tuple[Pod, ...]


class _Node:
    """A node, with the pods that could leave it."""

    def __init__(self, ledger: Ledger, row: int, priority: int, budgets: Mapping[str, list[Budget]]) -> None:
        self.row, self.name = row, ledger.table.nodes[row].name
        tenants = ledger.tenants_on(self.name)
        lower = [tenant for tenant in tenants if tenant.pod.priority < priority and tenant.charges and tenant.pod.node]
        self.leaving = [tenant for tenant in lower if tenant.pod.terminating]
        covering = {
            pod.uid: [budget for budget in budgets.get(pod.namespace, ()) if budget.covers(pod)]
            for pod in (tenant.pod for tenant in lower)
        }
        # The Eviction API refuses a pod that two budgets cover.
        self.budget_of = {uid: covers[0] for uid, covers in covering.items() if len(covers) == 1}
        self.tenants = [
            tenant
            for tenant in lower
            if not tenant.pod.terminating
            and [budget.allowed > 0 for budget in covering[tenant.pod.uid]] in ([], [True])
        ]
        held = np.zeros((len(self.tenants) + len(self.leaving), *ledger.table.used[:, row].shape), np.int32)
        for index, tenant in enumerate(self.tenants + self.leaving):
            for place, usage in ledger.table.places(row, tenant.charges):
                held[index, :, place] = usage
        self.held = held[: len(self.tenants)]
        self.used = ledger.table.used[:, row] - held[len(self.tenants) :].sum(axis=0)

    def up_to(self, ceiling: int) -> list[int]:
        return [index for index, tenant in enumerate(self.tenants) if tenant.pod.priority <= ceiling]

    def used_without(self, subsets: Sequence[Sequence[int]]) -> Array:
        """[kind, subset, card]"""
        chosen = np.zeros((len(subsets), len(self.tenants)), np.int32)
        for index, subset in enumerate(subsets):
            chosen[index, list(subset)] = 1
        return np.asarray(self.used[:, None, :] - np.einsum("st,tkc->ksc", chosen, self.held))

    def is_within_budgets(self, subset: Sequence[int]) -> bool:
        budgets = [self.budget_of[uid] for index in subset if (uid := self.tenants[index].pod.uid) in self.budget_of]
        return all(budgets.count(budget) <= budget.allowed for budget in budgets)

    def cost(self, subset: Sequence[int]) -> Cost:
        victims: list[Tenant] = [self.tenants[index] for index in subset]
        priorities = [victim.pod.priority for victim in victims]
        return (max(priorities, default=0), len(victims), sum(priorities), sum(one.total.memory_mib for one in victims))


def find_preemption(ledger: Ledger, fitter: Fitter, rows: Array, budgets: Collection[Budget]) -> Preemption | None:
    priority = fitter.pod.priority
    ceilings = sorted(held for held in ledger.priorities if held < priority)
    if not ceilings or not fitter.pod.may_preempt:
        return None
    rows = rows[(rows != UNKNOWN_NODE) & fitter.on(rows, np.zeros_like(ledger.table.used[:, rows])).fits]
    by_namespace: dict[str, list[Budget]] = {}
    for budget in budgets:
        by_namespace.setdefault(budget.namespace, []).append(budget)
    nodes = [
        node
        for row in sorted(rows.tolist())
        if (node := _Node(ledger, row, priority, by_namespace)).tenants or node.leaving
    ]
    for ceiling in (ceilings[0] - 1, *ceilings) if nodes else ():
        emptied = np.concatenate([node.used_without([node.up_to(ceiling)]) for node in nodes], axis=1)
        hopeful = itertools.compress(nodes, fitter.on(np.array([node.row for node in nodes]), emptied).fits)
        if best := _cheapest_of(hopeful, fitter, ceiling):
            node, subset = best
            grant = fitter.grant_on(node.row, node.used_without([subset]))
            if grant is not None:
                victims = tuple(node.tenants[index].pod for index in subset)
                return Preemption(node.name, grant, victims, tuple(tenant.pod for tenant in node.leaving))
    return None


def _cheapest_of(nodes: Iterator[_Node], fitter: Fitter, ceiling: int) -> tuple[_Node, Sequence[int]] | None:
    found: list[tuple[_Node, Sequence[int]]] = []
    for node in nodes:
        eligible = node.up_to(ceiling)
        fewest = min((len(subset) for _, subset in found), default=len(eligible))
        subsets = _smallest_sets(node, fitter, eligible, fewest) or _by_whole_cards(node, fitter, eligible)
        if subsets:
            found.append((node, min(subsets, key=node.cost)))
        if len(found) == MOST_NODES:
            break
    return min(found, key=lambda entry: entry[0].cost(entry[1]), default=None)


def _sufficient(node: _Node, fitter: Fitter, subsets: Sequence[Sequence[int]]) -> list[Sequence[int]]:
    if not subsets:
        return []
    return list(
        itertools.compress(subsets, fitter.on(np.full(len(subsets), node.row), node.used_without(subsets)).fits)
    )


def _by_card(node: _Node, eligible: list[int]) -> list[list[int]]:
    return [[index for index in eligible if node.held[index, 0, place]] for place in range(node.held.shape[2])]


def _smallest_sets(node: _Node, fitter: Fitter, eligible: list[int], largest: int) -> list[Sequence[int]]:
    """Every set when the pods are few, else every set within one card, which is exact for a pod that needs one card."""
    pools = [eligible] if len(eligible) <= _MOST_TRIED_WHOLLY else _by_card(node, eligible)
    pools = [
        sorted(pool, key=lambda index: -node.tenants[index].total.memory_mib)[:_MOST_TRIED_WHOLLY] for pool in pools
    ]
    for size in range(min(largest, _MOST_TRIED_WHOLLY) + 1):
        subsets = [subset for pool in pools for subset in itertools.combinations(pool, size)]
        if sufficient := list(filter(node.is_within_budgets, _sufficient(node, fitter, subsets))):
            return sufficient
    return []


def _by_whole_cards(node: _Node, fitter: Fitter, eligible: list[int]) -> list[Sequence[int]]:
    """Empties the cheapest cards until the pod fits, then spares every pod that need not go."""
    if len(eligible) <= _MOST_TRIED_WHOLLY:
        return []
    cards = sorted(filter(node.is_within_budgets, _by_card(node, eligible)), key=node.cost)
    growing = [sorted(set().union(*cards[: count + 1])) for count in range(len(cards))]
    subset = next(iter(_sufficient(node, fitter, [*growing, eligible])), None)
    while subset and (smaller := _sufficient(node, fitter, [[i for i in subset if i != spared] for spared in subset])):
        subset = min(smaller, key=lambda some: (not node.is_within_budgets(some), node.cost(some)))
    return [subset] if subset and node.is_within_budgets(subset) else []
