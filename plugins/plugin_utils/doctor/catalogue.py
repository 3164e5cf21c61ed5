"""Every kind of finding, from the host up. catalogue.yml holds them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import yaml

from ..checks.finding import Finding
from .parts import Part

# Where a check that the catalogue does not know is shown.
_LAYER_OF_UNKNOWN = "release"


@dataclass(frozen=True)
class Kind:
    id: str
    layer: str
    rank: float
    means: str
    fix: str = ""
    is_warning: bool = False  # It does not fail the run.
    follows: Sequence[str] = ()  # The earlier layers and kinds whose errors can cause it.
    is_latent: bool = False  # An error that has caused nothing yet.
    before_install: bool = False  # It says nothing about an installed release.
    texts: Sequence[str] = ()  # In a failing pod's status, events or log, any of these means this finding.
    parts: Sequence[str] = ()  # The pods in which the texts count.
    is_pull: bool = False  # The texts count while an image cannot be pulled, and then no others do.
    shows_as: Sequence[str] = ()  # What else a user sees of it.


@cache
def catalogue() -> dict[str, Kind]:
    layers = yaml.load(Path(__file__).with_suffix(".yml").read_bytes(), yaml.CSafeLoader)
    entries = ((layer, name, entry) for layer, kinds in layers.items() for name, entry in kinds.items())
    return {name: Kind(name, layer, rank, **entry) for rank, (layer, name, entry) in enumerate(entries)}


def kind_of(name: str) -> Kind:
    if kind := catalogue().get(name):
        return kind
    first = min(kind.rank for kind in catalogue().values() if kind.layer == _LAYER_OF_UNKNOWN)
    return Kind(name, _LAYER_OF_UNKNOWN, first - 0.5, "A preflight check fails.")


def finding(kind: str, subject: str, found: str, **names: str) -> Finding:
    """`names` fill the fix. A node is its own subject."""
    return Finding(kind, subject, found, catalogue()[kind].fix.format(**{"node": subject, **names}))


def known_error_in(line: str, part: Part, is_pulling: bool = False) -> tuple[Kind, str] | None:
    lowered = line.lower()
    return next(((kind, text) for kind, text in _texts_for(part, is_pulling) if text.lower() in lowered), None)


@cache
def _texts_for(part: Part, is_pulling: bool) -> list[tuple[Kind, str]]:
    kinds = [kind for kind in catalogue().values() if kind.is_pull == is_pulling]
    return [(kind, text) for kind in kinds if part.name.lower() in kind.parts for text in kind.texts]
