"""One card of a machine, and the MIG instances that it may be split into."""

from collections.abc import Sequence
from typing import NamedTuple

from .layout import card_node, instance_nodes
from .models import Model

MIG_SLICES = 7
NO_INSTANCE = -1
NO_PEER = -1
SWITCH_PEER = -2


class Instance(NamedTuple):
    uuid: str
    position: int
    profile: str

    @property
    def id(self) -> int:
        return self.position + 1

    @property
    def slices(self) -> int:
        return int(self.profile.partition("g")[0])


class Card(NamedTuple):
    uuid: str
    minor: int
    model: Model
    context_ms: int
    numa_node: int
    nvlink_peer: int  # a card's minor, NO_PEER or SWITCH_PEER
    instances: tuple[Instance, ...]


def by_name(cards: Sequence[Card]) -> dict[str, Card]:
    """Every UUID and index. That of a MIG instance gives its card, holding that instance alone."""
    known = {}
    for card in cards:
        known[card.uuid] = known[str(card.minor)] = card
        for instance in card.instances:
            known[instance.uuid] = known[f"{card.minor}:{instance.position}"] = card._replace(instances=(instance,))
    return known


def driver_lines(card: Card) -> str:
    """The card and then its instances, in the form that read_card in node/node.c takes."""
    lines = [_driver_line(card, card.uuid, str(card_node(card.minor).path), NO_INSTANCE, 0)]
    for instance in card.instances:
        part = card.model._replace(
            name=f"{card.model.name} MIG {instance.profile}",
            memory_mib=card.model.mig_profiles[instance.profile],
            reserved_mib=0,
            context_mib=card.model.context_mib * instance.slices // MIG_SLICES,
            multiprocessors=card.model.multiprocessors // MIG_SLICES // 2 * 2 * instance.slices,
            nvlinks=0,
        )
        device = str(instance_nodes(card.minor, instance.id)[-1].path)
        whole = card._replace(model=part, instances=())
        lines.append(_driver_line(whole, instance.uuid, device, instance.id, instance.slices))
    return "".join(lines)


def _driver_line(card: Card, uuid: str, device: str, instance_id: int, slices: int) -> str:
    model = card.model
    fields = (
        *(uuid, device, card.minor, instance_id, slices, len(card.instances)),
        *(model.memory_mib << 20, model.reserved_mib << 20, model.context_mib << 20, int(model.unified_memory)),
        *(card.context_ms, model.multiprocessors, model.threads_per_multiprocessor, *model.capability),
        *(card.numa_node, model.nvlinks, card.nvlink_peer, model.name),
    )
    return " ".join(map(str, fields)) + "\n"
