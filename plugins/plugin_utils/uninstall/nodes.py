"""Putting the Node objects back as they were."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from ....runtime.hami.model.objects import Object, annotations_of
from ..objects import is_ready, labels_of
from ..rollout import state as rollout
from ..site.cluster import Cluster
from ..site.snapshot import by_name
from ..text import listed
from ..upgrade.registration import AGENTS_ANNOTATIONS
from ..waiting import wait_while
from . import kinds

# A kubelet goes on reporting a departed plugin's devices for five minutes, and would put back what we removed sooner.
_KUBELET_MEMORY_SECONDS = 330
_POLL_SECONDS = 5


@dataclass
class Restoration:
    labels: dict[str, str | None] = field(default_factory=dict)
    annotations: dict[str, None] = field(default_factory=dict)
    kept: list[str] = field(default_factory=list)


def restoration_of(node: Object, entries: Sequence[Object]) -> Restoration:
    """Takes the node's own entries, oldest first."""
    now, recorded = labels_of(node), kinds.of_kind(entries, "label")
    wanted: dict[str, str | None] = {entry["key"]: now.get(entry["key"]) for entry in recorded}
    explained = set()
    for entry in reversed(recorded):
        key = entry["key"]
        # The first entries did not say what they set.
        if wanted[key] in (entry.get("value", wanted[key]), entry["previous"]):
            wanted[key] = entry["previous"]
            explained.add(key)
    marks = [rollout.ANNOTATION, *(AGENTS_ANNOTATIONS if kinds.of_kind(entries, kinds.RESOURCES) else ())]
    return Restoration(
        labels={key: value for key, value in {**wanted, rollout.PAUSE_LABEL: None}.items() if value != now.get(key)},
        annotations=dict.fromkeys(key for key in marks if key in annotations_of(node)),
        kept=[f"the label {key} is now {now.get(key, 'absent')}" for key in wanted if key not in explained],
    )


def withdraw_resources(
    cluster: Cluster, entries: Sequence[Object], wait: bool, say: Callable[[str], None]
) -> list[str]:
    """Returns the nodes whose status still lists them."""

    def withdraw() -> list[str]:
        nodes, pending = by_name(cluster.items("/api/v1/nodes")), []
        for entry in kinds.on_nodes(entries, nodes):
            node = nodes[entry["node"]]
            idle = _idle_resources(node["status"], entry["names"])
            if forgotten := dict.fromkeys(name for name, capacity in idle.items() if capacity == "0"):
                change = {"status": {"capacity": forgotten, "allocatable": forgotten}}
                cluster.patch(f"/api/v1/nodes/{entry['node']}/status", change)
            if len(forgotten) < len(idle) and is_ready(node):
                pending.append(entry["node"])
        return pending

    if (pending := withdraw()) and wait:
        say(f"Waiting up to five minutes for the kubelet on {listed(pending)} to forget the GPUs that we offered")
        return wait_while(withdraw, _KUBELET_MEMORY_SECONDS, _POLL_SECONDS)
    return pending


def _idle_resources(status: Object, names: Sequence[str]) -> Mapping[str, str]:
    """The capacity of those that no plugin offers."""
    capacity = status.get("capacity", {})
    return {name: capacity[name] for name in names if name in capacity and status["allocatable"].get(name, "0") == "0"}
