"""What is left in our namespace once the release is gone."""

from collections.abc import Iterator

from ....runtime.hami.model.objects import Object, annotations_of
from ..objects import labels_of
from ..site.cluster import ApiRefusal, Cluster
from ..site.record import NAME
from ..site.snapshot import SCHEDULER

_OURS = "app.kubernetes.io/managed-by=hami.gpu"
# Kubernetes, OpenShift and Istio put these into every namespace.
_IN_EVERY_NAMESPACE = {
    "configmaps": (NAME, "kube-root-ca.crt", "openshift-service-ca.crt", "istio-ca-root-cert"),
    "serviceaccounts": ("default", "builder", "deployer"),
    "rolebindings": ("system:deployers", "system:image-builders", "system:image-pullers"),
}
_PASSING = ("events", "endpoints")


def remove_our_objects(cluster: Cluster, namespace: str) -> None:
    """Those that Helm does not know of."""
    core = f"/api/v1/namespaces/{namespace}"
    leases = f"/apis/coordination.k8s.io/v1/namespaces/{namespace}/leases"
    for path in (f"{leases}/{SCHEDULER}", f"{core}/secrets/{SCHEDULER}-tls", f"{core}/secrets/hami-authority"):
        cluster.delete(path)
    for path in (leases, f"{core}/secrets", f"{core}/configmaps"):
        cluster.request("DELETE", path, label_selector=_OURS)


def other_residents(cluster: Cluster, namespace: str) -> list[str]:
    """Of every kind that the cluster has, since deleting the namespace would delete them all."""
    groups = [f"/apis/{group['preferredVersion']['groupVersion']}" for group in (cluster.get("/apis") or {})["groups"]]
    residents: list[str] = []
    for group in ("/api/v1", *groups):
        try:
            residents += _residents_of(cluster, group, namespace)
        except ApiRefusal as refusal:
            residents.append(f"whatever {group} holds (it answered {refusal.status})")
    return list(dict.fromkeys(residents))


def _residents_of(cluster: Cluster, group: str, namespace: str) -> Iterator[str]:
    for resource in (cluster.get(group) or {}).get("resources", ()):
        kind = resource["name"]
        if resource["namespaced"] and {"list", "delete"} <= set(resource["verbs"]) and kind not in _PASSING:
            for item in cluster.items(f"{group}/namespaces/{namespace}/{kind}"):
                if item["metadata"]["name"] not in _IN_EVERY_NAMESPACE.get(kind, ()) and not _is_derived(item):
                    yield f"{resource['kind']} {item['metadata']['name']}"


def _is_derived(item: Object) -> bool:
    """It is on its way out, or stands and falls with another object."""
    marks = {*item["metadata"], *labels_of(item), *annotations_of(item)}
    return not marks.isdisjoint(
        (
            "deletionTimestamp",
            "ownerReferences",
            "olm.copiedFrom",
            "kubernetes.io/service-account.name",
            "openshift.io/internal-registry-auth-token.service-account",
        )
    )
