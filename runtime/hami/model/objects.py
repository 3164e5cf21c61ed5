"""Kubernetes objects as decoded JSON."""

import json
from collections.abc import Mapping
from typing import Any

Object = Mapping[str, Any]

_LAST_PHASES = ("Succeeded", "Failed")
UNFINISHED = ",".join(f"status.phase!={phase}" for phase in _LAST_PHASES)  # A field selector for pods.


def annotations_of(item: Object) -> Mapping[str, str]:
    return item["metadata"].get("annotations") or {}


def condition_of(item: Object, kind: str) -> Object:
    conditions: list[Object] = item.get("status", {}).get("conditions") or []
    return next((condition for condition in conditions if condition["type"] == kind), {})


def has_finished(pod: Object) -> bool:
    return pod.get("status", {}).get("phase") in _LAST_PHASES


def compact_json(value: object) -> str:
    """For annotations, which share 256 KiB an object."""
    return json.dumps(value, separators=(",", ":"))
