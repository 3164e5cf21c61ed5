"""The annotation in which a starting agent names the pods that keep a shim other than its own."""

import json
from collections.abc import Iterable

from .objects import Object, annotations_of, compact_json

OTHER_SHIMS_ANNOTATION = "hami.io/other-shims"
FORMAT_VERSION = 1


def encode_other_shims(agent_pod: str, pod_uids: Iterable[str]) -> str:
    return compact_json({"version": FORMAT_VERSION, "agent": agent_pod, "pods": sorted(pod_uids)})


def read_other_shims(node: Object, agent_pod: str) -> frozenset[str] | None:
    """Pod UIDs, those of pods that have since ended included. None unless that very agent wrote them."""
    try:
        document = json.loads(annotations_of(node)[OTHER_SHIMS_ANNOTATION])
        is_current = (document["version"], document["agent"]) == (FORMAT_VERSION, agent_pod)
        return frozenset(document["pods"]) if is_current else None
    except (ValueError, TypeError, KeyError):
        return None
