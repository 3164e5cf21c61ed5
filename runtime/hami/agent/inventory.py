"""What this node has to offer, and which of it is faulty now."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import pynvml

from ..model.cards import Card
from ..model.node_config import NodeConfig
from ..model.nodes import Links
from .discovery import answering_cards, discover_cards
from .mig import Instance, discover_instances
from .topology import measure_links


@dataclass
class Inventory:
    config: NodeConfig
    cards: list[Card]
    instances: list[Instance] = field(default_factory=list)
    links: Links = field(default_factory=dict)
    minors: Mapping[str, int] = field(default_factory=dict)
    faults: Mapping[str, str] = field(default_factory=dict)  # By card UUID.
    changed: asyncio.Event = field(default_factory=asyncio.Event)  # Set, and replaced, at each change of `faults`.

    def set_faults(self, faults: Mapping[str, str]) -> None:
        self.faults = faults
        self.cards = [replace(card, healthy=card.uuid not in faults) for card in self.cards]
        self.changed.set()
        self.changed = asyncio.Event()

    def card_uuids(self) -> set[str]:
        return {card.uuid for card in self.cards} | {instance.card_uuid for instance in self.instances}

    def slots(self) -> dict[str, bool]:
        """The kubelet's device ids for the shared cards, and whether each is healthy."""
        return {f"{card.uuid}-{slot}": card.healthy for card in self.cards for slot in range(card.slots)}

    def instances_of(self, resource: str) -> dict[str, bool]:
        return {one.uuid: one.card_uuid not in self.faults for one in self.instances if one.resource == resource}


def card_of_slot(device_id: str) -> str:
    return device_id.rpartition("-")[0]


def take_inventory(config: NodeConfig, *, with_mig: bool) -> Inventory:
    cards = discover_cards(config)
    return Inventory(
        config=config,
        cards=cards,
        instances=discover_instances(config) if with_mig else [],
        links=measure_links([card.uuid for card in cards]),
        minors={uuid: pynvml.nvmlDeviceGetMinorNumber(handle) for _, uuid, handle in answering_cards(config)},
    )
