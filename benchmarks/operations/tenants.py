"""Seeded tenants: Deployments, half of them under a disruption budget, Jobs and DaemonSets."""

import random
from collections.abc import Iterator

from hami.model.objects import Object

from ..fleet.cluster import RUNNING
from ..scheduling import objects

PODS_PER_NODE = 20
_DAEMONS = 4
_SLICES = ((8192, 10), (16384, 0), (20480, 25), (40960, 50))  # MiB and cores; any two share a card.
_NODES_PER_NAMESPACE, _APPS_PER_NAMESPACE = 5, 6


def tenants(size: int) -> Iterator[tuple[str, Object]]:
    """Each with the plural of its kind."""
    chance, namespaces = random.Random(0), [f"team-{n}" for n in range(1 + size // _NODES_PER_NAMESPACE)]
    for namespace in namespaces:
        for app in range(0, _APPS_PER_NAMESPACE, 2):
            status = {"disruptionsAllowed": 1, "currentHealthy": 9, "desiredHealthy": 8, "expectedPods": 9}
            spec = {"selector": {"matchLabels": {"app": f"app-{app}"}}}
            yield "poddisruptionbudgets", {"metadata": _named(f"app-{app}", namespace), "spec": spec, "status": status}
    for node in map(objects.node_name, range(size)):
        with_gpus = chance.randint(4, PODS_PER_NODE - _DAEMONS)
        for position in range(PODS_PER_NODE):
            pod = objects.resident(node, position, [position % objects.CARDS], *chance.choice(_SLICES))
            metadata = {**pod["metadata"], "namespace": chance.choice(namespaces)}
            if position >= with_gpus:
                metadata["annotations"] = {}
                pod["spec"]["containers"][0]["resources"] = {"requests": {"cpu": "500m", "memory": "1Gi"}}
            is_daemon = position >= PODS_PER_NODE - _DAEMONS
            kind = "DaemonSet" if is_daemon else chance.choice(("Job", "ReplicaSet", "ReplicaSet", "ReplicaSet"))
            owner = _named(metadata["name"], metadata["namespace"])
            if kind == "Job":
                yield "jobs", {"metadata": owner, "spec": {"backoffLimit": 6}}
            elif kind == "ReplicaSet":
                metadata["labels"] = {"app": f"app-{chance.randrange(_APPS_PER_NAMESPACE)}"}
            metadata["ownerReferences"] = [{**owner, "apiVersion": "batch/v1", "kind": kind, "controller": True}]
            yield "pods", {**pod, "metadata": metadata, "status": RUNNING}


def _named(name: str, namespace: str) -> Object:
    return {"name": name, "namespace": namespace, "uid": f"{namespace}/{name}"}
