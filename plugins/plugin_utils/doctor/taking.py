"""Reading the cluster for a diagnosis. The number of reads does not depend on its size."""

import time
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from typing import Any, TypeVar

from ....runtime.hami.model.objects import Object
from ..errors import SiteError
from ..memory import collector_paused
from ..site.cluster import Cluster
from ..site.snapshot import ClusterSnapshot, take_snapshot
from . import probes
from .redaction import pruned_metadata, pruned_pod, redacted, scrubbed, secrets_of
from .snapshot import Snapshot
from .storage import rebuild
from .suspects import read_logs, read_warnings

Found = TypeVar("Found")


def without_cluster(**fields: Any) -> Snapshot:
    return Snapshot(time.time(), rebuild(ClusterSnapshot, {}), **fields)


@collector_paused()
def take(connect: Callable[[], Cluster], start: Snapshot, pod: str = "") -> Snapshot:
    """Adds the cluster to `start`, which holds the run's variables and its hosts. The log of `pod` is read too."""
    try:
        cluster = connect()
        namespace, site = _find_release(cluster, start.namespace)
        pods = cluster.items("/api/v1/pods")
    except SiteError as error:
        return replace(start, cluster_problem=scrubbed(str(error)), unseen=[*start.unseen, "the cluster"])
    secrets = {item["metadata"]["uid"]: found for item in pods if (found := secrets_of(item))}
    snapshot = replace(
        start,
        variables={**start.variables, "hami_namespace": namespace},
        cluster=_redacted_site(site),
        pods=[pruned_pod(item) for item in pods],
    )
    del pods
    unseen = list(start.unseen)

    def optional(what: str, read: Callable[[], Found]) -> Found | None:
        try:
            return read()
        except SiteError as error:
            unseen.append(f"{what}: {scrubbed(str(error))}")
            return None

    reads: dict[str, tuple[str, Callable[[], Any]]] = {
        "daemon_sets": ("DaemonSets", lambda: _daemon_sets(cluster)),
        "quotas": ("quotas", lambda: redacted(cluster.items("/api/v1/resourcequotas"))),
        "warnings": ("events", lambda: read_warnings(cluster, snapshot, secrets)),
        "logs": ("logs", lambda: read_logs(cluster, snapshot, secrets, pod, unseen.append)),
        "service_monitors": ("ServiceMonitors", lambda: probes.service_monitors(cluster, snapshot)),
    }
    if snapshot.is_installed and (release := site.release):
        reads |= {
            "edits": ("the release's objects", lambda: probes.edits(cluster, release.objects)),
            "admission": ("the webhook", lambda: probes.admission(cluster, snapshot)),
            "certificate": ("the webhook's certificate", lambda: probes.certificate(cluster, namespace)),
            "ghosts": ("the scheduler's ledger", lambda: probes.ghosts(cluster, snapshot)),
        }
    results = {name: result for name, (what, read) in reads.items() if (result := optional(what, read)) is not None}
    return replace(snapshot, **results, unseen=unseen)


def _find_release(cluster: Cluster, namespace: str) -> tuple[str, ClusterSnapshot]:
    """The webhook names its namespace, so nobody needs to."""
    site = take_snapshot(cluster, namespace)
    owner = site.webhook_owner()
    return (owner, take_snapshot(cluster, owner)) if owner and not site.release else (namespace, site)


def _redacted_site(site: ClusterSnapshot) -> ClusterSnapshot:
    release = site.release and replace(site.release, objects=[])
    fields = redacted(asdict(replace(site, nodes={}, pods=[], workloads=(), release=release)))
    nodes = {name: _pruned_node(node) for name, node in site.nodes.items()}
    return replace(rebuild(ClusterSnapshot, fields), nodes=nodes, pods=[pruned_pod(pod) for pod in site.pods])


def _pruned_node(node: Object) -> Object:
    status: Mapping[str, Any] = node["status"]
    return {
        "metadata": pruned_metadata(node),
        "spec": {key: value for key, value in node["spec"].items() if key in ("taints", "unschedulable")},
        "status": {key: status[key] for key in ("allocatable", "capacity", "conditions", "nodeInfo") if key in status},
    }


def _daemon_sets(cluster: Cluster) -> list[Object]:
    return [
        {
            "metadata": pruned_metadata(item),
            "nodeSelector": item["spec"]["template"]["spec"].get("nodeSelector", {}),
            "status": item["status"],
        }
        for item in cluster.items("/apis/apps/v1/daemonsets")
    ]
