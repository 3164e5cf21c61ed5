"""Teaching a DaemonSet of NVIDIA's plugin to stay off a node by label, as the GPU Operator's does."""

from ....runtime.hami.model.objects import Object, annotations_of
from ..gpu_operator.policy import PLUGIN_LABEL
from ..objects import labels_of
from ..site.cluster import Cluster
from ..site.snapshot import AGENT

# Holds the update strategy that the DaemonSet had.
FENCE_ANNOTATION = "hami.io/fenced"
_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_FENCE = {"key": PLUGIN_LABEL, "operator": "NotIn", "values": ["false"]}


def plugin_daemon_sets(cluster: Cluster) -> list[Object]:
    return [item for item in cluster.items("/apis/apps/v1/daemonsets") if _is_nvidias_plugin(item)]


def add_fence(cluster: Cluster, daemon_set: Object) -> None:
    """With OnDelete, or the new template would restart the plugin on every other node."""
    terms = _terms_of(daemon_set) or [{}]
    if not all(_FENCE in term.get("matchExpressions", ()) for term in terms):
        before = annotations_of(daemon_set).get(FENCE_ANNOTATION, daemon_set["spec"]["updateStrategy"]["type"])
        fenced: list[Object] = [{**term, "matchExpressions": [*_other_expressions(term), _FENCE]} for term in terms]
        _patch(cluster, daemon_set, fenced, "OnDelete", before)


def remove_fences(cluster: Cluster) -> None:
    for daemon_set in plugin_daemon_sets(cluster):
        if before := annotations_of(daemon_set).get(FENCE_ANNOTATION):
            terms = ({**term, "matchExpressions": _other_expressions(term)} for term in _terms_of(daemon_set))
            _patch(cluster, daemon_set, [term for term in terms if any(term.values())], before, None)


def _is_nvidias_plugin(daemon_set: Object) -> bool:
    """Feature discovery and the MPS daemon have the plugin's image, but not the kubelet's sockets."""
    pod = daemon_set["spec"]["template"]["spec"]
    names = [daemon_set["metadata"]["name"], *(container["image"] for container in pod["containers"])]
    paths = (volume.get("hostPath", {}).get("path", "") for volume in pod.get("volumes", ()))
    return (
        labels_of(daemon_set).get("app.kubernetes.io/component") != AGENT
        and not daemon_set["metadata"].get("ownerReferences")
        and any("nvidia" in name and "device-plugin" in name for name in names)
        and any(path.rstrip("/").endswith("/device-plugins") for path in paths)
    )


def _terms_of(daemon_set: Object) -> list[Object]:
    affinity = daemon_set["spec"]["template"]["spec"].get("affinity", {}).get("nodeAffinity", {})
    return list(affinity.get(_REQUIRED, {}).get("nodeSelectorTerms", ()))


def _other_expressions(term: Object) -> list[Object]:
    return [expression for expression in term.get("matchExpressions", ()) if expression != _FENCE]


def _patch(cluster: Cluster, daemon_set: Object, terms: list[Object], strategy: str, mark: str | None) -> None:
    before = daemon_set["spec"]["template"]["spec"].get("affinity", {})
    node_affinity = {key: value for key, value in before.get("nodeAffinity", {}).items() if key != _REQUIRED}
    # An empty table left behind would make another template, and restart the pods that never moved.
    affinity: Object | None = {"nodeAffinity": {_REQUIRED: {"nodeSelectorTerms": terms} if terms else None}}
    if not (terms or node_affinity):
        affinity = {"nodeAffinity": None} if before.keys() - {"nodeAffinity"} else None
    metadata = daemon_set["metadata"]
    cluster.patch(
        f"/apis/apps/v1/namespaces/{metadata['namespace']}/daemonsets/{metadata['name']}",
        {
            "metadata": {"annotations": {FENCE_ANNOTATION: mark}},
            "spec": {"updateStrategy": {"type": strategy}, "template": {"spec": {"affinity": affinity}}},
        },
    )
