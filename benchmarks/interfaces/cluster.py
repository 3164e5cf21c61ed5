"""A seeded cluster of unlike nodes with ten pods each, and the kinds of pod that arrive there."""

import itertools
import random
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from hami.model.cards import REGISTER_ANNOTATION, Card, encode_cards
from hami.model.grants import Slice, grant_annotations
from hami.model.nodes import LINKS_ANNOTATION, encode_links
from hami.model.objects import Object
from hami.model.preferences import CARD_POLICY, NODE_POLICY

from ..scheduling.objects import CORES, COUNT, MEMORY, SCHEDULER_NAME, SOFT_PREFERENCES, card_uuid, node_name

TEAMS, PODS_A_NODE = 20, 10
MODELS = (("Tesla T4", 15360, 2), ("L40S", 46068, 4), ("A100", 40960, 8), ("H100", 81920, 8), ("V100", 32768, 16))
_serials = itertools.count()


def objects(node_count: int) -> Iterator[Object]:
    chance = random.Random(0)
    for team in range(TEAMS):
        metadata = {"name": f"team-{team}", "namespace": f"team-{team}", "uid": f"team-{team}"}
        hard = {f"limits.{MEMORY}": str(node_count * 10**6), f"limits.{CORES}": str(node_count * 10**3)}
        yield {"kind": "Namespace", "metadata": metadata}
        yield {"kind": "ResourceQuota", "metadata": metadata, "spec": {"hard": hard}}
        yield {"kind": "PodDisruptionBudget", "metadata": metadata, "spec": {"selector": {"matchLabels": {"app": "0"}}}}
    for number in range(node_count):
        name, (model, memory, count) = node_name(number), MODELS[number % len(MODELS)]
        cards = [
            Card(card_uuid(name, at), at, f"NVIDIA {model}", memory, 10, numa=at * 2 // count) for at in range(count)
        ]
        yield _node(name, cards)
        for position in range(PODS_A_NODE):
            card = cards[position % count]
            part = Slice(card.uuid, memory // chance.choice((6, 8, 12)), chance.choice((0, 10, 15)))
            resident = pod([container(1, part.memory_mib, part.cores)], nodeName=name, priority=chance.randrange(4))
            resident["metadata"]["annotations"] = grant_annotations({"c0": (part,)}, name, ["c0"])
            running = {
                "name": "c0",
                "containerID": f"containerd://{chance.getrandbits(256):x}",
                "state": {"running": {}},
            }
            yield resident | {"status": {"phase": "Running", "containerStatuses": [running]}}


def container(cards: int, memory_mib: int, cores: int = 0) -> Object:
    limits = {"cpu": "500m", "memory": "1Gi", COUNT: str(cards), MEMORY: str(memory_mib), CORES: str(cores)}
    environment = [{"name": f"SETTING_{index}", "value": "some value"} for index in range(10)]
    return {"image": "workload", "env": environment, "resources": {"limits": limits, "requests": limits}}


def pod(containers: Sequence[Object], annotations: Mapping[str, str] | None = None, **spec: object) -> dict[str, Any]:
    """Never the same pod twice."""
    serial = next(_serials)
    named = [{"name": f"c{index}", **one} for index, one in enumerate(containers)]
    metadata = {"name": f"pod-{serial}", "namespace": f"team-{serial % TEAMS}", "uid": f"uid-{serial}"}
    return {
        "kind": "Pod",
        "metadata": metadata
        | {"labels": {"app": str(serial % 7)}, "annotations": annotations or {}, "resourceVersion": "1"},
        "spec": {"schedulerName": SCHEDULER_NAME, "containers": named, **spec},
    }


def arrivals(node_count: int) -> dict[str, dict[str, Any]]:
    """The arguments of `pod`, by kind of arrival."""
    small, four = [container(1, 1024, 5)], [container(4, 1024)]
    uuids = ",".join(card_uuid(node_name(number), 0) for number in range(0, node_count, node_count // 50 or 1))
    return {
        "one slice": {"containers": small},
        "soft preferences": {"containers": small, **SOFT_PREFERENCES},
        "eight containers": {"containers": [container(1, 700)] * 8},
        "eight cards": {"containers": [container(8, 700)]},
        "by model": {"containers": small, "annotations": {"nvidia.com/use-gputype": "A100,H100"}},
        "by 50 UUIDs": {"containers": small, "annotations": {"nvidia.com/use-gpuuuid": uuids}},
        "spread, mutex": {"containers": small, "annotations": {NODE_POLICY: "spread", CARD_POLICY: "mutex"}},
        "one NUMA node": {"containers": four, "annotations": {"nvidia.com/numa-bind": "true", CARD_POLICY: "numa"}},
        "topology-aware": {"containers": four, "annotations": {CARD_POLICY: "topology-aware"}},
        "topology-aware, two containers": {"containers": four * 2, "annotations": {CARD_POLICY: "topology-aware"}},
        "pack": {"containers": small, "annotations": {NODE_POLICY: "pack"}},
        "no room": {"containers": [container(8, 81920, 100)]},
        "preempting for a card": {"containers": [container(1, 81920, 100)], "priority": 10},
        "preempting for four cards": {"containers": [container(4, 40960, 100)], "priority": 10},
        "preempting in vain": {"containers": [container(8, 81920, 100)], "priority": 1},
    }


def _node(name: str, cards: Sequence[Card]) -> Object:
    links = {
        (one.uuid, other.uuid): 100 if one.numa == other.numa else 10 for one, other in itertools.permutations(cards, 2)
    }
    annotations = {REGISTER_ANNOTATION: encode_cards(cards), LINKS_ANNOTATION: encode_links(links)}
    images = [{"names": [f"example.org/image-{index}@sha256:{index:064x}"], "sizeBytes": 10**9} for index in range(50)]
    return {
        "kind": "Node",
        "metadata": {"name": name, "uid": name, "resourceVersion": "1", "annotations": annotations},
        "status": {"allocatable": {"cpu": "128", "memory": "1024Gi", COUNT: str(10 * len(cards))}, "images": images},
    }
