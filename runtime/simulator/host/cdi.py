"""A machine's CDI spec, in the shape that NVIDIA's generator gives it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from . import faults, injection
from .cards import Card, by_name
from .layout import CONTROL_NODES, INSTALLED_SETUP, LIBRARY_DIRECTORY, DeviceNode
from .setup import read_cards

Spec = dict[str, Any]
NAME_STRATEGIES = ("index", "uuid", "type-index")


class Options(NamedTuple):
    driver_root: Path
    dev_root: Path
    kind: str
    name_strategies: Sequence[str]
    hook_path: Path


def generate(options: Options) -> Spec:
    if not (options.driver_root / INSTALLED_SETUP).exists():
        raise LookupError(f"failed to initialize NVML: ERROR_LIBRARY_NOT_FOUND: no driver under {options.driver_root}")
    cards = read_cards(options.driver_root)
    faults.require_answer(options.driver_root, cards)
    named = dict(_named_cards(cards, options.name_strategies))
    if not named:
        raise LookupError("invalid spec, no devices")
    groups = {**{name: [named[name]] for name in sorted(named)}, "all": cards}
    nodes = {name: _nodes(injection.own_nodes(group), options.dev_root) for name, group in groups.items()}
    if bare := [name for name in nodes if not nodes[name]]:
        raise LookupError(f"invalid CDI Spec: {bare[0]}: empty device edits: no node under {options.dev_root / 'dev'}")
    # A name that starts with a digit, and `hostPath`, came with 0.5.0.
    is_newer = options.dev_root != Path("/") or any(name[0].isdigit() for name in named)
    return {
        "cdiVersion": "0.5.0" if is_newer else "0.3.0",
        "kind": options.kind,
        "devices": [{"name": name, "containerEdits": {"deviceNodes": nodes[name]}} for name in nodes],
        "containerEdits": _common_edits(options),
    }


def _named_cards(cards: Sequence[Card], strategies: Sequence[str]) -> Iterator[tuple[str, Card]]:
    """A card in MIG mode is offered only through its instances."""
    known = by_name(cards)
    for card in cards:
        parts = [("mig", f"{card.minor}:{instance.position}", instance.uuid) for instance in card.instances]
        for kind, index, uuid in parts or [("gpu", str(card.minor), card.uuid)]:
            names = {"index": index, "uuid": uuid, "type-index": kind + index}
            yield from ((names[strategy], known[uuid]) for strategy in strategies)


def _nodes(nodes: Sequence[DeviceNode], dev_root: Path) -> list[Spec]:
    """As in NVIDIA's generator, a node that is not under the device root is left out."""
    return [
        {"path": f"/{node.path}"} | ({} if dev_root == Path("/") else {"hostPath": str(dev_root / node.path)})
        for node in sorted(nodes)
        if (dev_root / node.path).exists()
    ]


def _common_edits(options: Options) -> Spec:
    program = options.hook_path.name
    command = [program, "hook"] if program == "nvidia-ctk" else [program]
    return {
        "env": ["NVIDIA_VISIBLE_DEVICES=void"],
        "deviceNodes": _nodes(CONTROL_NODES, options.dev_root),
        "hooks": [
            {
                "hookName": "createContainer",
                "path": str(options.hook_path),
                "args": [*command, "update-ldcache", "--folder", f"/{LIBRARY_DIRECTORY}"],
                "env": ["NVIDIA_CTK_DEBUG=false"],
            }
        ],
        "mounts": [
            {
                "hostPath": str(options.driver_root / mount.host),
                "containerPath": f"/{mount.container}",
                "options": mount.options,
            }
            for mount in injection.mounts(options.driver_root)
        ],
    }
