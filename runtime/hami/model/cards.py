"""A node's cards, and the annotation in which its agent registers them."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from .objects import compact_json
from .vocabulary import WHOLE

REGISTER_ANNOTATION = "hami.io/node-nvidia-register"
MOST_CARDS = 64
LARGEST_AMOUNT = 1 << 24


@dataclass(frozen=True, slots=True)
class Card:
    uuid: str
    index: int
    model: str
    memory_mib: int
    slots: int = 1
    cores: int = WHOLE
    healthy: bool = True
    numa: int = 0
    mode: str = "hami-core"


def encode_cards(cards: Iterable[Card]) -> str:
    entries = [
        {
            "id": card.uuid,
            "index": card.index,
            "count": card.slots,
            "devmem": card.memory_mib,
            "devcore": card.cores,
            "type": card.model,
            "numa": card.numa,
            "mode": card.mode,
            "health": card.healthy,
        }
        for card in cards
    ]
    return compact_json(entries)


def decode_cards(text: str) -> tuple[Card, ...]:
    """HAMi's format, in which a zero or false field may be left out."""
    try:
        cards = tuple(
            Card(
                uuid=str(entry["id"]),
                index=_amount(entry.get("index", 0)),
                model=str(entry.get("type", "")),
                memory_mib=_amount(entry.get("devmem", 0)),
                slots=_amount(entry.get("count", 0)),
                cores=_amount(entry.get("devcore", 0)),
                healthy=entry.get("health") is True,
                numa=_amount(max(0, entry.get("numa", 0))),
                mode=str(entry.get("mode", "hami-core")),
            )
            for entry in json.loads(text)
        )
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise ValueError(f"{REGISTER_ANNOTATION} is not a list of cards: {error!r}") from error
    if not len({card.uuid for card in cards}) == len(cards) <= MOST_CARDS:
        raise ValueError(f"{REGISTER_ANNOTATION} repeats a card, or lists more than {MOST_CARDS}")
    return cards


def _amount(value: int) -> int:
    if not 0 <= value <= LARGEST_AMOUNT:
        raise ValueError(f"{value} is out of range")
    return int(value)
