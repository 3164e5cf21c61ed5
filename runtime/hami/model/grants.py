"""The slices that the scheduler gave a pod, and the annotations that carry them."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from .cards import LARGEST_AMOUNT
from .objects import compact_json

GRANT_ANNOTATION = "hami.io/vgpu-grant"
HAMI_DEVICES_ANNOTATION = "hami.io/vgpu-devices-allocated"
_HAMI_NODE, _HAMI_PHASE = "hami.io/vgpu-node", "hami.io/bind-phase"
_HAMI_TIMES = ("hami.io/vgpu-time", "hami.io/bind-time")
WRITTEN_ANNOTATIONS = (GRANT_ANNOTATION, HAMI_DEVICES_ANNOTATION, _HAMI_NODE, _HAMI_PHASE, *_HAMI_TIMES)
FORMAT_VERSION = 1


@dataclass(frozen=True, slots=True)
class Slice:
    uuid: str
    memory_mib: int
    cores: int


Grant = Mapping[str, tuple[Slice, ...]]
"""Slices by container name."""


def grant_annotations(
    grant: Grant, node: str, container_names: Iterable[str], *, trusted: bool = False, now: float = 0
) -> dict[str, str]:
    """Our record of the grant, and HAMi's for the tools that read them. A trusted pod may lift its own limits."""
    containers = {
        name: [{"uuid": part.uuid, "memoryMiB": part.memory_mib, "cores": part.cores} for part in slices]
        for name, slices in grant.items()
    }
    document = {"version": FORMAT_VERSION, "containers": containers, **({"trusted": True} if trusted else {})}
    positional = "".join(
        "".join(f"{part.uuid},NVIDIA,{part.memory_mib},{part.cores}:" for part in grant.get(name, ())) + ";"
        for name in container_names
    )
    return {
        GRANT_ANNOTATION: compact_json(document),
        HAMI_DEVICES_ANNOTATION: positional,
        _HAMI_NODE: node,
        _HAMI_PHASE: "success",
        **dict.fromkeys(_HAMI_TIMES, str(int(now))),
    }


def decode_grant(text: str) -> tuple[Grant, bool]:
    """The slices, and whether the pod is trusted."""
    try:
        document = json.loads(text)
        if document["version"] != FORMAT_VERSION:
            raise ValueError(f"format version {document['version']!r} is unknown")
        grant = {name: tuple(map(_decode_slice, entries)) for name, entries in document["containers"].items()}
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise ValueError(f"{GRANT_ANNOTATION} cannot be read: {error}") from error
    return grant, document.get("trusted") is True


def _decode_slice(entry: Mapping[str, object]) -> Slice:
    match entry:
        case {"uuid": str(uuid), "memoryMiB": int(memory), "cores": int(cores)}:
            if 0 < memory <= LARGEST_AMOUNT and 0 <= cores <= LARGEST_AMOUNT:
                return Slice(uuid, memory, cores)
    raise ValueError(f"{entry!r} is not a slice")
