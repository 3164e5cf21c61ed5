"""One read of the cluster."""

from collections import UserList
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from ....runtime.hami.model.objects import UNFINISHED, Object, annotations_of
from ..gpu_operator.policy import POLICIES, active_policy
from ..objects import is_ready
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
    pods: list[Object]  # Our own.
    policy: Object | None = None  # The GPU Operator's.
    record: Sequence[Object] = ()
    workloads: Sequence[Object] = ()  # Every pod that has not finished.

    def webhook_owner(self, unknown: str = "") -> str:
        """The namespace of the release that made the webhook; empty when there is no webhook."""
        return annotations_of(self.webhook).get("meta.helm.sh/release-namespace", unknown) if self.webhook else ""


class _ReadOnFirstUse(UserList[Object]):
    """For the one large read, which most plans do not need."""

    def __init__(self, read: Callable[[], list[Object]]) -> None:
        self._read = read

    @cached_property
    def data(self) -> list[Object]:  # type: ignore[override]
        return self._read()


def take_snapshot(cluster: Cluster, namespace: str) -> ClusterSnapshot:
    record, _ = read_record(cluster, namespace)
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
        missing_objects=[f"{item['kind']} {item['metadata']['name']}" for item in objects if not cluster.has(item)],
        pods=our_pods(cluster, namespace),
        policy=read_policy(cluster),
        record=record,
        workloads=_ReadOnFirstUse(lambda: unfinished_pods(cluster)),
    )


def read_policy(cluster: Cluster) -> Object | None:
    return active_policy((cluster.get(POLICIES) or {}).get("items", []))


def ready_nodes(cluster: Cluster) -> dict[str, Object]:
    return by_name([node for node in cluster.items("/api/v1/nodes") if is_ready(node)])


def unfinished_pods(cluster: Cluster) -> list[Object]:
    return cluster.items("/api/v1/pods", field_selector=UNFINISHED)


def our_pods(cluster: Cluster, namespace: str) -> list[Object]:
    selector = f"app.kubernetes.io/component in ({AGENT},{SCHEDULER},{MOCK_PLUGIN})"
    return cluster.items(f"/api/v1/namespaces/{namespace}/pods", label_selector=selector)


def by_name(items: list[Object]) -> dict[str, Object]:
    return {item["metadata"]["name"]: item for item in items}
