"""What a machine is made of: its cards, their wiring and its driver version."""

import json
import uuid
from pathlib import Path
from typing import NamedTuple

from .cards import MIG_SLICES, NO_PEER, SWITCH_PEER, Card, Instance
from .layout import INSTALLED_SETUP
from .models import CUDA_VERSIONS, CURRENT_DRIVER, MODELS, Model, custom_model

MAX_CARDS = 16
MAX_INSTANCES = 56
NVLINK_WIRINGS = ("none", "pairs", "switch")


class Setup(NamedTuple):
    seed: str
    cards: str  # comma-separated: MODEL, MODEL:PROFILE+PROFILE or custom:NAME:MIB
    driver_version: str = CURRENT_DRIVER
    numa_nodes: int = 1
    nvlink: str = "none"
    context_ms: int = 0
    context_mib: int | None = None

    def make_cards(self) -> list[Card]:
        """Raises ValueError, with a text for the user, if no such machine can be made."""
        parsed = [_parse_card(text.strip()) for text in self.cards.split(",")] if self.cards else []
        self._check(len(parsed), sum(len(profiles) for _, profiles in parsed))
        models = [model for model, _ in parsed]
        return [
            Card(
                uuid=self._uuid("GPU", str(minor)),
                minor=minor,
                model=model if self.context_mib is None else model._replace(context_mib=self.context_mib),
                context_ms=self.context_ms,
                numa_node=minor * self.numa_nodes // len(parsed),
                nvlink_peer=self._nvlink_peer(minor, models),
                instances=self._instances(minor, model, profiles),
            )
            for minor, (model, profiles) in enumerate(parsed)
        ]

    def _check(self, cards: int, instances: int) -> None:
        if cards > MAX_CARDS:
            raise ValueError(f"{cards} cards were given; a machine holds at most {MAX_CARDS}")
        if instances > MAX_INSTANCES:
            raise ValueError(f"{instances} MIG instances were given; a machine holds at most {MAX_INSTANCES}")
        if self.driver_version not in CUDA_VERSIONS:
            raise ValueError(f"unknown driver version {self.driver_version!r}; choose from {', '.join(CUDA_VERSIONS)}")
        if self.nvlink not in NVLINK_WIRINGS:
            raise ValueError(f"unknown NVLink wiring {self.nvlink!r}; choose from {', '.join(NVLINK_WIRINGS)}")
        if not 1 <= self.numa_nodes <= MAX_CARDS:
            raise ValueError(f"{self.numa_nodes} NUMA nodes were given; give 1 to {MAX_CARDS}")
        if self.context_ms < 0:
            raise ValueError(f"a context cannot take {self.context_ms} ms; give 0 or more")

    def _uuid(self, prefix: str, place: str) -> str:
        return f"{prefix}-{uuid.uuid5(uuid.NAMESPACE_OID, f'{self.seed}/{place}')}"

    def _nvlink_peer(self, minor: int, models: list[Model]) -> int:
        if self.nvlink == "none" or not models[minor].nvlinks:
            return NO_PEER
        if self.nvlink == "switch":
            return SWITCH_PEER
        neighbour = minor ^ 1
        return neighbour if neighbour < len(models) and models[neighbour] == models[minor] else NO_PEER

    def _instances(self, minor: int, model: Model, profiles: list[str]) -> tuple[Instance, ...]:
        instances = tuple(
            Instance(self._uuid("MIG", f"{minor}/{position}/{profile}"), position, profile)
            for position, profile in enumerate(profiles)
        )
        memory_mib = sum(model.mig_profiles[profile] for profile in profiles)
        if sum(instance.slices for instance in instances) > MIG_SLICES or memory_mib > model.memory_mib:
            raise ValueError(f"{'+'.join(profiles)} do not fit on one {model.name}; give fewer or smaller instances")
        return instances


def _parse_card(text: str) -> tuple[Model, list[str]]:
    kind, _, details = text.partition(":")
    if kind == "custom":
        name, _, memory_mib = details.partition(":")
        return custom_model(name, memory_mib), []
    if kind not in MODELS:
        raise ValueError(f"unknown card model {kind!r}; choose from {', '.join(MODELS)} or custom:NAME:MIB")
    offered = MODELS[kind].mig_profiles
    profiles = details.split("+") if details else []
    if unknown := [profile for profile in profiles if profile not in offered]:
        raise ValueError(f"{kind} has no MIG profile {unknown[0]!r}; it has {', '.join(offered) or 'none'}")
    return MODELS[kind], profiles


def write_setup(root: Path, setup: Setup) -> None:
    (root / INSTALLED_SETUP).parent.mkdir(parents=True, exist_ok=True)
    (root / INSTALLED_SETUP).write_text(json.dumps(setup._asdict(), indent=2) + "\n")


def read_setup(root: Path) -> Setup:
    return Setup(**json.loads((root / INSTALLED_SETUP).read_text()))


def read_cards(root: Path) -> list[Card]:
    return read_setup(root).make_cards()
