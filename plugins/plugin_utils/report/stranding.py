"""Free memory and compute that even a small pod cannot get, and why."""

from ....runtime.hami.model.reasons import Reason
from ..room import Room
from .sizes import memory_limit, sample_pod

_SMALL_MIB = 1024
_SMALL_HOST_SHARE = {"cpu": "100m", "memory": "256Mi"}
_CAUSES: dict[str, str] = {
    Reason.UNHEALTHY: "The card is unhealthy",
    Reason.CORDONED: "The card is cordoned",
    Reason.WRONG_MODEL: "The card is not in a mode that can be sliced",
    Reason.NO_SLOT: "All of the card's slots are taken",
    Reason.NOT_EXCLUSIVE: "The card policy mutex allows one pod a card",
    Reason.NO_MEMORY: "Under 1 GiB of the card's memory is free",
    Reason.CORES_EXHAUSTED: "All of the card's compute is granted",
    "cpu": "The node's CPUs are all requested",
    "memory": "The node's own memory is all requested",
    "pods": "The node runs as many pods as it may",
}


def causes_by_node(room: Room) -> dict[str, list[str]]:
    """For each card, in the node's order. Empty where the pod fits."""
    words = room.words
    small = sample_pod({**memory_limit(_SMALL_MIB, words), words.cores: 0, **_SMALL_HOST_SHARE}, words)
    causes = _CAUSES | {"": "", words.count: "The kubelet offers none of the node's free slots"}
    return {
        node: [causes.get(obstacle, f"The node is {obstacle}") for obstacle in obstacles]
        for node, obstacles in room.obstacles(small).items()
    }
