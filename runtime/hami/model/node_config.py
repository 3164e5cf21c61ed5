"""How one node shares its cards: the site's values, then its own entry in HAMi's `nodeconfig` list."""

import difflib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any


@dataclass(frozen=True)
class NodeConfig:
    split_count: int = 1
    memory_scaling: float = 1
    core_scaling: float = 1
    preconfigured_memory_mib: int = 0  # For cards whose memory NVML cannot tell.
    hidden_uuids: tuple[str, ...] = ()
    hidden_indexes: tuple[int, ...] = ()


def _is_number(value: Any, kinds: tuple[type, ...], most: int) -> bool:
    return type(value) in kinds and 0 <= value <= most


def _is_filter(value: Any) -> bool:
    kinds = {"uuid": str, "index": int}
    return isinstance(value, dict) and all(
        key in kinds and isinstance(items, list) and all(type(item) is kinds[key] for item in items)
        for key, items in value.items()
    )


# Each key's test, and what to write when it fails. As in HAMi, 0 means the site's value.
_KEYS: dict[str, tuple[Callable[[Any], bool], str]] = {
    "name": (lambda value: isinstance(value, str), "the node's name"),
    "devicesplitcount": (lambda value: _is_number(value, (int,), 1000), "a whole number up to 1000"),
    "devicememoryscaling": (lambda value: _is_number(value, (int, float), 50), "a number up to 50"),
    "devicecorescaling": (lambda value: _is_number(value, (int, float), 50), "a number up to 50"),
    "preconfigureddevicememory": (lambda value: _is_number(value, (int,), 1 << 18), "a whole number of MiB"),
    "filterdevices": (_is_filter, '{"uuid": ["GPU-..."], "index": [0]}'),
    "operatingmode": (lambda value: value in ("", "hami-core"), "hami-core; dynamic MIG and MPS are not supported"),
    "enablenumatopology": (lambda value: value is False, "false, and use the annotation nvidia.com/numa-bind"),
    "migstrategy": (lambda value: value in ("", "none"), "none, and set devicePlugin.migStrategy"),
    "enablegetpreferredallocation": (lambda value: isinstance(value, bool), "true or false; it is always on"),
}


def read_node_entries(text: str) -> dict[str, Mapping[str, Any]]:
    """By node name. Raises ValueError with what to write instead."""
    try:
        document = json.loads(text.lstrip("\ufeff").strip() or "{}")
    except (ValueError, RecursionError) as error:
        raise ValueError(f"the node configuration is not JSON: {error}") from error
    entries = document.get("nodeconfig", []) if isinstance(document, dict) and set(document) <= {"nodeconfig"} else None
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise ValueError('the node configuration must have the form {"nodeconfig": [{"name": "NODE", ...}]}')
    by_name: dict[str, Mapping[str, Any]] = {}
    for written in entries:
        entry = {key.lower(): value for key, value in written.items() if value is not None}  # As Go decodes it.
        _check(entry)
        if entry["name"] in by_name:
            raise ValueError(f"the node configuration names {entry['name']} twice; merge the two entries")
        by_name[entry["name"]] = entry
    return by_name


def config_for(node: str, text: str, site: NodeConfig) -> NodeConfig:
    entry = read_node_entries(text).get(node, {})
    hidden = entry.get("filterdevices", {})
    return replace(
        site,
        split_count=entry.get("devicesplitcount") or site.split_count,
        memory_scaling=entry.get("devicememoryscaling") or site.memory_scaling,
        core_scaling=entry.get("devicecorescaling") or site.core_scaling,
        preconfigured_memory_mib=entry.get("preconfigureddevicememory") or site.preconfigured_memory_mib,
        hidden_uuids=tuple(hidden.get("uuid", ())),
        hidden_indexes=tuple(hidden.get("index", ())),
    )


def _check(entry: Mapping[str, Any]) -> None:
    where = f"the node configuration of {entry.get('name', 'a node')}"
    for key, value in {"name": None, **entry}.items():
        if key not in _KEYS:
            advice = ", ".join(difflib.get_close_matches(key, _KEYS, n=1) or _KEYS)
            raise ValueError(f"{where} has the unknown key {key}; write {advice}")
        is_valid, wanted = _KEYS[key]
        if not is_valid(value):
            raise ValueError(f"{where} has {key}: {json.dumps(value)}; write {wanted}")
