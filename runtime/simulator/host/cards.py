"""The card models, and the cards of one machine."""

import json
import uuid
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from .layout import INSTALLED_CARDS

MAX_CARDS = 16


@dataclass(frozen=True)
class Model:
    name: str
    memory_mib: int
    reserved_mib: int
    context_mib: int
    multiprocessors: int
    threads_per_multiprocessor: int
    capability_major: int
    capability_minor: int


MODELS = {
    "T4": Model("Tesla T4", 15360, 448, 200, 40, 1024, 7, 5),
    "L40S": Model("NVIDIA L40S", 46068, 608, 424, 142, 1536, 8, 9),
    "A100-40GB": Model("NVIDIA A100-SXM4-40GB", 40960, 512, 416, 108, 2048, 8, 0),
    "A100-80GB": Model("NVIDIA A100-SXM4-80GB", 81920, 768, 416, 108, 2048, 8, 0),
    "H100": Model("NVIDIA H100 80GB HBM3", 81559, 480, 520, 132, 2048, 9, 0),
}


@dataclass(frozen=True)
class Card:
    uuid: str
    minor: int
    model: str
    context_mib: int
    context_ms: int

    def driver_line(self) -> str:
        """The form that read_card in node/node.c takes."""
        model = MODELS[self.model]
        return (
            f"{self.uuid} {self.minor} {model.memory_mib << 20} {model.reserved_mib << 20} {self.context_mib << 20} "
            f"{self.context_ms} {model.multiprocessors} {model.threads_per_multiprocessor} "
            f"{model.capability_major} {model.capability_minor} {model.name}\n"
        )


def make_cards(seed: str, models: Sequence[str], context_ms: int = 0, context_mib: int | None = None) -> list[Card]:
    if unknown := [model for model in models if model not in MODELS]:
        raise ValueError(f"unknown card model {unknown[0]!r}; choose from {', '.join(MODELS)}")
    if len(models) > MAX_CARDS:
        raise ValueError(f"{len(models)} cards were given; a machine holds at most {MAX_CARDS}")
    return [
        Card(
            uuid=f"GPU-{uuid.uuid5(uuid.NAMESPACE_OID, f'{seed}/{minor}')}",
            minor=minor,
            model=model,
            context_mib=MODELS[model].context_mib if context_mib is None else context_mib,
            context_ms=context_ms,
        )
        for minor, model in enumerate(models)
    ]


def write_cards(root: Path, cards: Sequence[Card]) -> None:
    (root / INSTALLED_CARDS).parent.mkdir(parents=True, exist_ok=True)
    (root / INSTALLED_CARDS).write_text(json.dumps([asdict(card) for card in cards], indent=2) + "\n")


def read_cards(root: Path) -> list[Card]:
    return [Card(**fields) for fields in json.loads((root / INSTALLED_CARDS).read_text())]
