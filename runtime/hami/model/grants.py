"""The slices that the scheduler gave a pod, and the annotations that carry them."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

GRANT_ANNOTATION = "hami.io/vgpu-grant"
HAMI_DEVICES_ANNOTATION = "hami.io/vgpu-devices-allocated"
HAMI_NODE_ANNOTATION = "hami.io/vgpu-node"
FORMAT_VERSION = 1


@dataclass(frozen=True, slots=True)
class Slice:
    uuid: str
    memory_mib: int
    cores: int


Grant = Mapping[str, tuple[Slice, ...]]
"""Slices by container name."""


def grant_annotations(grant: Grant, node: str, container_names: Iterable[str]) -> dict[str, str]:
    """Our record of the grant, and HAMi's positional one for the tools that read it."""
    containers = {
        name: [{"uuid": part.uuid, "memoryMiB": part.memory_mib, "cores": part.cores} for part in slices]
        for name, slices in grant.items()
    }
    positional = "".join(
        "".join(f"{part.uuid},NVIDIA,{part.memory_mib},{part.cores}:" for part in grant.get(name, ())) + ";"
        for name in container_names
    )
    return {
        GRANT_ANNOTATION: json.dumps({"version": FORMAT_VERSION, "containers": containers}, separators=(",", ":")),
        HAMI_DEVICES_ANNOTATION: positional,
        HAMI_NODE_ANNOTATION: node,
    }


def decode_grant(text: str) -> Grant:
    try:
        document = json.loads(text)
        if document["version"] != FORMAT_VERSION:
            raise ValueError(f"format version {document['version']!r} is unknown")
        return {name: tuple(map(_decode_slice, entries)) for name, entries in document["containers"].items()}
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise ValueError(f"{GRANT_ANNOTATION} cannot be read: {error}") from error


def _decode_slice(entry: Mapping[str, object]) -> Slice:
    match entry:
        case {"uuid": str(uuid), "memoryMiB": int(memory), "cores": int(cores)} if memory > 0 and cores >= 0:
            return Slice(uuid, memory, cores)
    raise ValueError(f"{entry!r} is not a slice")
