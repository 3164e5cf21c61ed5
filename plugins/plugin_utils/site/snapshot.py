"""One read of the cluster."""

from dataclasses import dataclass

from ....runtime.hami.model.objects import Object
from .cluster import Cluster
from .helm import CHART_NAME, Release, read_release
from .record import read_record

AGENT = "hami-device-plugin"
SCHEDULER = "hami-scheduler"
MOCK_PLUGIN = "hami-mock-device-plugin"


@dataclass(frozen=True)
class ClusterSnapshot:
    version: str
    api_groups: frozenset[str]
    nodes: dict[str, Object]
    runtime_classes: dict[str, Object]
    namespace: Object | None
    webhook: Object | None
    release: Release | None
    missing_objects: list[str]
    pods: list[Object]


def take_snapshot(cluster: Cluster, namespace: str) -> ClusterSnapshot:
    read_record(cluster, namespace)  # An unreadable record must stop the run before any change.
    release = read_release(cluster, namespace)
    objects = release.objects if release and release.chart == CHART_NAME else []
    return ClusterSnapshot(
        version=cluster.version,
        api_groups=frozenset(group["name"] for group in (cluster.get("/apis") or {}).get("groups", ())),
        nodes=by_name(cluster.items("/api/v1/nodes")),
        runtime_classes=by_name(cluster.items("/apis/node.k8s.io/v1/runtimeclasses")),
        namespace=cluster.get(f"/api/v1/namespaces/{namespace}"),
        webhook=cluster.get("/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/hami-webhook"),
        release=release,
        missing_objects=[
            f"{item['kind']} {item['metadata']['name']}" for item in objects if not cluster.get(cluster.path_of(item))
        ],
        pods=our_pods(cluster, namespace),
    )


def our_pods(cluster: Cluster, namespace: str) -> list[Object]:
    selector = f"app.kubernetes.io/component in ({AGENT},{SCHEDULER},{MOCK_PLUGIN})"
    return cluster.items(f"/api/v1/namespaces/{namespace}/pods", label_selector=selector)


def by_name(items: list[Object]) -> dict[str, Object]:
    return {item["metadata"]["name"]: item for item in items}
