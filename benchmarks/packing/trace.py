"""Alibaba's cluster-trace-gpu-v2023, arranged as in the FGD paper (Weng et al., USENIX ATC 2023)."""

import csv
import random
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

LOAD = 1.3  # Pods arrive until they have asked for this multiple of the cluster's GPU.
CARD = 1000


class TraceNode(NamedTuple):
    cpu_milli: int
    memory_mib: int
    cards: int
    model: str


class TracePod(NamedTuple):
    cpu_milli: int
    memory_mib: int
    cards: int
    card_milli: int
    models: frozenset[str]  # Empty for any.

    @property
    def gpu_milli(self) -> int:
        return self.cards * self.card_milli


def read_nodes(folder: Path) -> list[TraceNode]:
    return [
        TraceNode(int(row["cpu_milli"]), int(row["memory_mib"]), int(row["gpu"]), row["model"])
        for row in _rows(folder / "openb_node_list_gpu_node.csv")
    ]


def read_pods(folder: Path, name: str) -> list[TracePod]:
    return [
        TracePod(
            int(row["cpu_milli"]),
            int(row["memory_mib"]),
            int(row["num_gpu"]),
            int(row["gpu_milli"]),
            frozenset(row.get("gpu_spec", "").split("|")) - {""},
        )
        for row in _rows(folder / f"openb_pod_list_{name}.csv")
    ]


def capacity_of(nodes: Sequence[TraceNode]) -> int:
    return CARD * sum(node.cards for node in nodes)


def arrivals(pods: Sequence[TracePod], capacity: int, chance: random.Random) -> list[TracePod]:
    """The list shuffled, then thinned at random or extended with random copies until it reaches the load."""
    arriving = chance.sample(pods, len(pods))
    excess = sum(pod.gpu_milli for pod in pods) - LOAD * capacity
    if excess > 0:
        while excess > 0:
            excess -= arriving.pop(chance.randrange(len(arriving))).gpu_milli
        return arriving
    while excess + (copy := chance.choice(pods)).card_milli <= 0:
        arriving.append(copy)
        excess += copy.gpu_milli
    return arriving


def ceiling(pods: Sequence[TracePod], capacity: int) -> float:
    """The most GPU, in percent, that any policy can allocate unless it serves large slices less than their share.

    A slice of over half a card needs a card of its own, and only smaller slices can use the rest. Whatever of those
    rests exceeds all such slices that arrive is lost.
    """
    cards_by_size: Counter[int] = Counter()
    for pod in pods:
        cards_by_size[pod.card_milli] += pod.cards
    asked = sum(pod.gpu_milli for pod in pods)
    bounds = [1.0]
    for size, cards in cards_by_size.items():
        if size > CARD / 2:
            fillers = sum(small * count for small, count in cards_by_size.items() if small <= CARD - size)
            bounds.append((1 + LOAD * fillers / asked) / (1 + (CARD - size) * cards / asked))
    return 100 * min(bounds)


def _rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines()))
