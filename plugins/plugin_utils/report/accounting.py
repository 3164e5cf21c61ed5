"""Sets what the scheduler granted against what the agents measured."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ....runtime.hami.model.cards import Card
from ....runtime.hami.model.nodes import GpuNode
from ....runtime.hami.model.objects import Object
from ....runtime.hami.model.pods import Pod
from ....runtime.hami.model.quantity import parse_quantity
from ....runtime.hami.model.vocabulary import MIG_PREFIX
from ....runtime.hami.placement.usage import IDLE
from ..grouping import grouped
from ..node_rules import why_closed
from ..room import Room
from .stranding import causes_by_node
from .tables import CardRow, NamespaceRow, NodeRow, SliceRow, StrandedRow, Totals, total
from .use import Answers, CardUse, read_use


class Accounts:
    def __init__(self, room: Room, nodes: Iterable[Object], answers: Answers) -> None:
        self.nodes: list[NodeRow] = []
        self.cards: list[CardRow] = []
        self.slices: list[SliceRow] = []
        self._room = room
        causes, table = causes_by_node(room), room.ledger.table
        for item in sorted(nodes, key=lambda item: _in_natural_order(item["metadata"]["name"])):
            name = item["metadata"]["name"]
            node, uses = table.nodes[table.row_of(name)], read_use(answers.metrics.get(name, ""))
            cards = [
                self._card(name, card, uses.get(card.uuid, CardUse()), cause)
                for card, cause in zip(node.cards, causes.get(name, ()), strict=True)
            ]
            unshared, unplaced = _unshared_gpus(item, node), list(self._pods_without_slice(node))
            if cards or unshared or unplaced:
                self.nodes.append(_node_row(item, cards, unshared, answers.why_incomplete(name)))
                self.cards += cards
                self.slices += unplaced

    def totals(self, namespaces: Sequence[NamespaceRow]) -> Totals:
        nodes, stranded = [node for node in self.nodes if node.cards], sum(card.stranded_mib for card in self.cards)
        empty_nodes = (0 for node in nodes if node.used_mib is not None)
        return Totals(
            nodes=len(nodes),
            cards=len(self.cards),
            pods=sum(row.pods for row in namespaces),
            waiting_pods=sum(row.waiting_pods for row in namespaces),
            unmeasured_nodes=sum(node.used_mib is None for node in nodes),
            memory_mib=sum(card.memory_mib for card in self.cards),
            granted_mib=sum(card.granted_mib for card in self.cards),
            measured_mib=sum(row.measured_mib for row in namespaces),
            used_mib=total(row.used_mib for row in namespaces) if self.slices else total(empty_nodes),
            free_mib=sum(card.free_mib for card in self.cards) - stranded,
            stranded_mib=stranded,
        )

    def stranded(self) -> list[StrandedRow]:
        rows = [
            StrandedRow(
                cause, len(cards), sum(card.stranded_mib for card in cards), sum(card.stranded_cores for card in cards)
            )
            for cause, cards in grouped(self.cards, lambda card: card.stranded_because).items()
            if cause
        ]
        return sorted(rows, key=lambda row: -row.memory_mib)

    def namespaces(self, pods: Iterable[Pod]) -> list[NamespaceRow]:
        """The most unused memory first."""
        waiting = grouped((pod for pod in pods if not pod.node), lambda pod: pod.namespace)
        slices = grouped(self.slices, lambda row: row.namespace)
        rows = [_namespace_row(name, slices[name], len(waiting[name])) for name in slices.keys() | waiting.keys()]
        return sorted(rows, key=lambda row: (-(row.unused_mib or 0), -row.granted_mib, row.namespace))

    def _card(self, node: str, card: Card, use: CardUse, cause: str) -> CardRow:
        ledger = self._room.ledger
        charges = {
            (tenant.pod.namespace, tenant.pod.name): tenant.charges[card.uuid]
            for tenant in ledger.tenants_on(node)
            if card.uuid in tenant.charges
        }
        for key in sorted(charges.keys() | use.pods.keys()):
            charge, figures = charges.get(key, IDLE), use.of(*key)
            used, over, busy = map(figures.get, ("used", "over", "busy"))
            self.slices.append(SliceRow(node, card.uuid, *key, charge.memory_mib, used, over, charge.cores, busy))
        granted = ledger.used(node, card.uuid)
        free_mib, free_cores = max(0, card.memory_mib - granted.memory_mib), max(0, card.cores - granted.cores)
        if any(not charge.cores for charge in charges.values()):
            free_cores = 0  # A pod with no limit on compute may use it all.
        is_stranded = bool(cause and (free_mib or free_cores))
        return CardRow(
            node=node,
            index=card.index,
            uuid=card.uuid,
            model=card.model.removeprefix("NVIDIA-"),
            healthy=card.healthy,
            memory_mib=card.memory_mib,
            granted_mib=granted.memory_mib,
            used_mib=use.totals.get("used"),
            outside_pods_mib=use.totals.get("unowned"),
            cores=card.cores,
            granted_cores=granted.cores,
            busy_percent=use.totals.get("busy"),
            slots=card.slots,
            granted_slots=granted.slots,
            stranded_mib=free_mib * is_stranded,
            stranded_cores=free_cores * is_stranded,
            stranded_because=cause if is_stranded else "",
        )

    def _pods_without_slice(self, node: GpuNode) -> Iterator[SliceRow]:
        listed = {card.uuid for card in node.cards}
        for tenant in self._room.ledger.tenants_on(node.name):
            if not listed & tenant.charges.keys() and self._room.has_gpu(tenant.pod):
                yield SliceRow(node.name, "", tenant.pod.namespace, tenant.pod.name, 0, None, None, 0, None)


def _node_row(item: Object, cards: Sequence[CardRow], unshared: int, why_silent: str) -> NodeRow:
    is_measured = bool(cards) and all(card.used_mib is not None for card in cards)
    return NodeRow(
        node=item["metadata"]["name"],
        state=why_closed(item),
        cards=len(cards),
        unshared_gpus=unshared,
        memory_mib=sum(card.memory_mib for card in cards),
        granted_mib=sum(card.granted_mib for card in cards),
        used_mib=total(card.used_mib for card in cards) if is_measured else None,
        stranded_mib=sum(card.stranded_mib for card in cards),
        not_measured_because="" if is_measured else why_silent if cards else "it has no shared card",
    )


def _namespace_row(name: str, slices: Sequence[SliceRow], waiting: int) -> NamespaceRow:
    pods = grouped(slices, lambda row: row.pod).values()
    used_by_pod = [total(row.used_mib for row in rows) for rows in pods]
    return NamespaceRow(
        namespace=name,
        pods=len(pods),
        waiting_pods=waiting,
        granted_mib=sum(row.granted_mib for row in slices),
        measured_mib=sum(row.granted_mib for row in slices if row.used_mib is not None),
        used_mib=total(row.used_mib for row in slices),
        unused_mib=total(row.unused_mib for row in slices),
        idle_pods=total(int(used == 0) for used in used_by_pod if used is not None),
        granted_cores=sum(row.granted_cores for row in slices),
        busy_percent=total(row.busy_percent for row in slices),
    )


def _unshared_gpus(item: Object, node: GpuNode) -> int:
    amounts = item["status"].get("allocatable", {}).items()
    instances = sum(int(parse_quantity(count)) for name, count in amounts if name.startswith(MIG_PREFIX))
    return instances + node.allocatable * node.has_other_plugin


def _in_natural_order(name: str) -> list[str | int]:
    """gpu-2 comes before gpu-10."""
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"([0-9]+)", name))]
