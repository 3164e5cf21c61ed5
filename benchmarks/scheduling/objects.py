"""The nodes and pods that every contender gets."""

import random
import uuid
from collections.abc import Iterator, Sequence
from typing import Any

from hami.model.cards import REGISTER_ANNOTATION, Card, encode_cards
from hami.model.grants import Slice, grant_annotations
from hami.model.objects import Object

SCHEDULER_NAME = "hami-scheduler"
RELEASE_NAMESPACE, RESIDENT_NAMESPACE, BURST_NAMESPACE = "hami-system", "residents", "burst"
BURST_PODS = f"/api/v1/namespaces/{BURST_NAMESPACE}/pods"
COUNT, MEMORY, CORES = "nvidia.com/gpu", "nvidia.com/gpumem", "nvidia.com/gpucores"

CARDS, CARD_MIB, CARD_CORES, CARD_SLOTS = 8, 81920, 100, 10
ZONE, ZONES = "topology.kubernetes.io/zone", 3
CONTAINER = "main"
CREATED = "2026-01-01T00:00:00Z"
# As in a cluster that HAMi has met before; otherwise it starts by patching every node once for each vendor.
HANDSHAKES = {
    f"hami.io/node-handshake{vendor}": "Requesting_2026-01-01 00:00:00"
    for vendor in ("", "-biren", "-dcu", "-va", "-xpu")
}
# Four pods fill a node, so this repeating pattern takes 70% of all memory and cores.
RESIDENTS_PER_NODE = (4, 3, 1, 4, 3, 2, 4, 3, 1, 3)

SOFT_PREFERENCES = {
    "affinity": {
        "nodeAffinity": {
            "preferredDuringSchedulingIgnoredDuringExecution": [
                {"weight": 50, "preference": {"matchExpressions": [{"key": "pool", "operator": "In", "values": ["0"]}]}}
            ]
        }
    },
    "topologySpreadConstraints": [
        {
            "maxSkew": 1,
            "topologyKey": ZONE,
            "whenUnsatisfiable": "ScheduleAnyway",
            "labelSelector": {"matchLabels": {"app": BURST_NAMESPACE}},
        }
    ],
}


def node_name(number: int) -> str:
    return f"gpu-node-{number:04}"


def card_uuid(node: str, index: int) -> str:
    return f"GPU-{uuid.uuid5(uuid.NAMESPACE_OID, f'{node}/{index}')}"


def nodes(count: int) -> Iterator[Object]:
    room = {"cpu": "128", "memory": "1024Gi", "pods": "110", COUNT: str(CARDS * CARD_SLOTS)}
    for number in range(count):
        name = node_name(number)
        cards = [Card(card_uuid(name, index), index, "NVIDIA H100", CARD_MIB, CARD_SLOTS) for index in range(CARDS)]
        labels = {"kubernetes.io/hostname": name, ZONE: f"zone-{number % ZONES}", "pool": str(number % 2), "gpu": "on"}
        annotations = {REGISTER_ANNOTATION: encode_cards(cards), **HANDSHAKES}
        yield {
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {**_stored(name), "labels": labels, "annotations": annotations},
            "status": {"capacity": room, "allocatable": room, "conditions": [{"type": "Ready", "status": "True"}]},
        }


def burst(count: int, soft: bool = False) -> Iterator[Object]:
    """A seeded mix of slices, one in ten on two cards, as the webhook leaves them."""
    choose = random.Random(0).choice
    for number in range(count):
        spec = _spec(2 if number % 10 == 9 else 1, choose((4, 8, 10, 16, 20, 40)) * 1024, choose((0, 10, 20, 25, 50)))
        yield {
            "metadata": {"name": f"pod-{number:04}", "labels": {"app": BURST_NAMESPACE}},
            "spec": spec | (SOFT_PREFERENCES if soft else {}),
        }


def residents_filling_70_percent(node_count: int) -> Iterator[Object]:
    """Each holds half of four cards. Three nodes in ten have no room left."""
    for number in range(node_count):
        for position in range(RESIDENTS_PER_NODE[number % len(RESIDENTS_PER_NODE)]):
            cards = range(position % 2, CARDS, 2)
            yield resident(node_name(number), position, cards, CARD_MIB // 2, CARD_CORES // 2)


def small_residents(node_count: int, positions: range) -> Iterator[Object]:
    """On each node, one pod for each position, with a quarter of a card."""
    for number in range(node_count):
        for position in positions:
            yield resident(node_name(number), position, [position % CARDS], CARD_MIB // 4, CARD_CORES // 4)


def resident(node: str, position: int, cards: Sequence[int], memory_mib: int, cores: int) -> Object:
    grant = {CONTAINER: tuple(Slice(card_uuid(node, index), memory_mib, cores) for index in cards)}
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {
            **_stored(f"{node}-{position}"),
            "namespace": RESIDENT_NAMESPACE,
            "annotations": grant_annotations(grant, node, [CONTAINER]),
        },
        "spec": _spec(len(cards), memory_mib, cores) | {"nodeName": node},
        "status": {"phase": "Running"},
    }


def _spec(cards: int, memory_mib: int, cores: int) -> dict[str, Any]:
    limits = {"cpu": "1", "memory": "4Gi", COUNT: str(cards), MEMORY: str(memory_mib)}
    if cores:
        limits[CORES] = str(cores)
    container = {"name": CONTAINER, "image": "workload", "resources": {"limits": limits, "requests": limits}}
    return {"schedulerName": SCHEDULER_NAME, "containers": [container]}


def _stored(name: str) -> Object:
    """What the API server would have added."""
    return {"name": name, "uid": str(uuid.uuid5(uuid.NAMESPACE_OID, name)), "creationTimestamp": CREATED}
