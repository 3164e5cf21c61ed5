"""A node's cards, and the annotation in which its agent registers them."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from .objects import Object, annotations_of
from .quantity import parse_quantity
from .requests import COUNT, WHOLE

REGISTER_ANNOTATION = "hami.io/node-nvidia-register"


@dataclass(frozen=True, slots=True)
class Card:
    uuid: str
    index: int
    model: str
    memory_mib: int
    slots: int = 1
    cores: int = WHOLE
    healthy: bool = True


@dataclass(frozen=True, slots=True)
class GpuNode:
    name: str
    cards: tuple[Card, ...]
    allocatable: int

    @property
    def has_other_plugin(self) -> bool:
        """Our agent registers its cards before it offers them, so GPUs with no cards come from another plugin."""
        return self.allocatable > 0 and not self.cards

    @property
    def offers_its_cards(self) -> bool:
        return 0 < self.allocatable == sum(card.slots for card in self.cards if card.healthy)


def encode_cards(cards: Iterable[Card]) -> str:
    entries = [
        {
            "id": card.uuid,
            "index": card.index,
            "count": card.slots,
            "devmem": card.memory_mib,
            "devcore": card.cores,
            "type": card.model,
            "mode": "hami-core",
            "health": card.healthy,
        }
        for card in cards
    ]
    return json.dumps(entries, separators=(",", ":"))


def decode_cards(text: str) -> tuple[Card, ...]:
    """HAMi's format, in which a zero or false field may be left out."""
    try:
        return tuple(
            Card(
                uuid=str(entry["id"]),
                index=int(entry.get("index", 0)),
                model=str(entry.get("type", "")),
                memory_mib=int(entry.get("devmem", 0)),
                slots=int(entry.get("count", 0)),
                cores=int(entry.get("devcore", 0)),
                healthy=entry.get("health") is True,
            )
            for entry in json.loads(text)
        )
    except (ValueError, TypeError, KeyError, OverflowError) as error:
        raise ValueError(f"{REGISTER_ANNOTATION} is not a list of cards: {error!r}") from error


def read_node(node: Object) -> GpuNode:
    name = node["metadata"]["name"]
    try:
        cards = decode_cards(annotations_of(node).get(REGISTER_ANNOTATION, "[]"))
    except ValueError:
        return GpuNode(name, cards=(), allocatable=0)
    allocatable = node.get("status", {}).get("allocatable", {}).get(COUNT, 0)
    return GpuNode(name, cards, int(parse_quantity(allocatable)))
