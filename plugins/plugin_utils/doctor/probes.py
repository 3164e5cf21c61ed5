"""The reads that ask one question each."""

import base64
from collections.abc import Iterator, Sequence

from cryptography import x509

from ....runtime.hami.model.objects import Object
from ..errors import SiteError
from ..metrics import samples_of
from ..objects import is_ready
from ..site.cluster import Cluster
from ..site.readiness import admission_obstacles
from .parts import Part, leaders_among
from .redaction import scrubbed
from .snapshot import Certificate, Snapshot

_METRICS_PORT = 9395
_MOST_GHOSTS = 10


def admission(cluster: Cluster, snapshot: Snapshot) -> list[str]:
    """A dry run, which stores nothing."""
    obstacles = [
        scrubbed(one) for one in admission_obstacles(cluster, snapshot.namespace, snapshot.values, snapshot.words)
    ]
    if refusals := [one for one in obstacles if "answered 403" in one and "webhook" not in one]:
        raise SiteError(refusals[0].partition(". ")[2])
    return obstacles


def certificate(cluster: Cluster, namespace: str) -> Certificate | None:
    secret = cluster.get(f"/api/v1/namespaces/{namespace}/secrets/hami-scheduler-tls") or {}
    try:
        served = x509.load_pem_x509_certificate(base64.b64decode((secret.get("data") or {}).get("tls.crt", "")))
    except ValueError:
        return None  # The dry run fails, and says more.
    return Certificate(served.not_valid_before_utc.timestamp(), served.not_valid_after_utc.timestamp())


def ghosts(cluster: Cluster, snapshot: Snapshot) -> list[str]:
    """A pod may have come or gone between two reads, so each suspect is looked up, and the ledger read again."""
    suspects = sorted(_charged(cluster, snapshot) - snapshot.pod_named.keys())[:_MOST_GHOSTS]
    absent = {key for key in suspects if not cluster.get("/api/v1/namespaces/{}/pods/{}".format(*key.split("/")))}
    return sorted(absent and absent & _charged(cluster, snapshot))


def _charged(cluster: Cluster, snapshot: Snapshot) -> set[str]:
    text = ""
    for leader in leaders_among(snapshot.parts[Part.SCHEDULER])[:1]:
        if is_ready(snapshot.cluster.nodes.get(leader["spec"]["nodeName"], {})):
            path = f"/api/v1/namespaces/{snapshot.namespace}/pods/{leader['metadata']['name']}:{_METRICS_PORT}"
            text = cluster.request("GET", f"{path}/proxy/metrics").decode()
    samples = samples_of(text, {"hami_vgpu_memory_allocated_bytes"})
    return {f"{labels['namespace']}/{labels['pod']}" for _, labels, _ in samples}


def edits(cluster: Cluster, installed: Sequence[Object]) -> dict[str, list[str]]:
    found = {}
    for manifest in installed:
        if manifest["kind"] in ("ConfigMap", "DaemonSet", "Deployment") and (
            live := cluster.get(cluster.path_of(manifest))
        ):
            now = dict(_settings_of(live))
            if changed := [name for name, value in _settings_of(manifest) if now.get(name) != value]:
                found[f"{manifest['kind']} {manifest['metadata']['name']}"] = changed
    return found


def _settings_of(item: Object) -> Iterator[tuple[str, object]]:
    """Those that the API server stores as they are written."""
    yield from (item.get("data") or {}).items()
    if pod := item.get("spec", {}).get("template", {}).get("spec"):
        yield "nodeSelector", pod.get("nodeSelector") or {}
        for container in pod["containers"]:
            yield from ((f"{container['name']}'s {key}", container.get(key)) for key in ("image", "command"))


def service_monitors(cluster: Cluster, snapshot: Snapshot) -> list[str] | None:
    if not (snapshot.parts[Part.NPU_EXPORTER] and "monitoring.coreos.com" in snapshot.cluster.api_groups):
        return None
    return [item["metadata"]["name"] for item in cluster.items("/apis/monitoring.coreos.com/v1/servicemonitors")]
