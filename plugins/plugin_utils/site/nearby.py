"""Reading what concerns a few nodes, at a cost that does not grow with the cluster."""

import json
from collections.abc import Collection

from ....runtime.hami.model.objects import Object, has_finished
from ..objects import is_ready
from .cluster import Cluster
from .snapshot import AGENT, MOCK_PLUGIN, SCHEDULER, by_name

_FEW, _MANY = 5, 50
_NODES_PER_REQUEST = 20  # A list of this many costs about as much as a request of its own.


def nodes_named(cluster: Cluster, names: Collection[str]) -> dict[str, Object]:
    """Those that the cluster has."""
    if _is_worth_a_list(cluster, len(names)):
        nodes = by_name(cluster.items("/api/v1/nodes"))
        return {name: nodes[name] for name in names if name in nodes}
    return {name: node for name in names if (node := cluster.get(f"/api/v1/nodes/{name}"))}


def our_pods_on(cluster: Cluster, namespace: str, names: Collection[str]) -> list[Object]:
    """Those of our DaemonSets."""
    path, selector = f"/api/v1/namespaces/{namespace}/pods", f"app.kubernetes.io/component in ({AGENT},{MOCK_PLUGIN})"
    if _is_worth_a_list(cluster, len(names)):
        wanted = set(names)
        return [pod for pod in cluster.items(path, label_selector=selector) if pod["spec"].get("nodeName") in wanted]
    return [
        pod
        for name in names
        for pod in cluster.items(path, label_selector=selector, field_selector=f"spec.nodeName={name}")
    ]


def scheduler_pods(cluster: Cluster, namespace: str) -> list[Object]:
    return cluster.items(
        f"/api/v1/namespaces/{namespace}/pods", label_selector=f"app.kubernetes.io/component={SCHEDULER}"
    )


def pods_on(cluster: Cluster, node: str) -> list[Object]:
    """Those that have not finished."""
    pods = cluster.items("/api/v1/pods", field_selector=f"spec.nodeName={node}")
    return [pod for pod in pods if not has_finished(pod)]


def path_of_pod(pod: Object) -> str:
    return f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods/{pod['metadata']['name']}"


def offering(cluster: Cluster, names: Collection[str], *resources: str) -> list[str]:
    """The Ready nodes among these whose kubelets report any of the resources as allocatable."""
    return [
        name
        for name, node in nodes_named(cluster, names).items()
        if is_ready(node) and any(node["status"]["allocatable"].get(resource, "0") != "0" for resource in resources)
    ]


def _is_worth_a_list(cluster: Cluster, wanted: int) -> bool:
    """Rather than a request for each of the wanted nodes."""
    if not _FEW < wanted <= _MANY:
        return wanted > _MANY
    first = json.loads(cluster.request("GET", "/api/v1/nodes", limit=1))
    return bool(first.get("metadata", {}).get("remainingItemCount", 0) < wanted * _NODES_PER_REQUEST)
