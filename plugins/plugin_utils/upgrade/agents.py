"""The agents' DaemonSet, held so that only we replace its pods."""

import json
from collections.abc import Collection

from ....runtime.hami.model.objects import Object, annotations_of
from ..errors import SiteError
from ..objects import labels_of, pods_of
from ..site.cluster import Cluster
from ..site.nearby import our_pods_on
from ..site.snapshot import AGENT, our_pods
from .work import Work

# On the DaemonSet while it is held. Helm leaves alone what no chart names, as it does the strategy's type.
HOLD_ANNOTATION = "hami.io/upgrade"
FORMAT_VERSION = 1
_HASH_LABEL = "controller-revision-hash"


def _path(namespace: str) -> str:
    return f"/apis/apps/v1/namespaces/{namespace}/daemonsets/{AGENT}"


def unfinished_since(cluster: Cluster, namespace: str) -> int:
    """The Helm revision that an unfinished run falls back on; 0 if there is no such run."""
    daemon_set = cluster.get(_path(namespace))
    if not (text := daemon_set and annotations_of(daemon_set).get(HOLD_ANNOTATION)):
        return 0
    try:
        document = json.loads(text)
        if document["version"] != FORMAT_VERSION:
            raise ValueError(f"format version {document['version']!r} is unknown")
        return int(document["revision"])
    except (ValueError, TypeError, KeyError) as error:
        raise SiteError(
            f"The annotation {HOLD_ANNOTATION} of DaemonSet {namespace}/{AGENT} cannot be read ({error}). "
            "Finish that upgrade with the collection that began it."
        ) from error


def hold_agents(work: Work, fallback: int) -> None:
    _set_strategy(work, "OnDelete", json.dumps({"version": FORMAT_VERSION, "revision": fallback}))


def release_agents(work: Work) -> None:
    wanted = work.installed_values()["devicePlugin"].get("updateStrategy", {}).get("type", "RollingUpdate")
    _set_strategy(work, wanted, None)


def _set_strategy(work: Work, kind: str, mark: str | None) -> None:
    patch = {"metadata": {"annotations": {HOLD_ANNOTATION: mark}}, "spec": {"updateStrategy": {"type": kind}}}
    if work.cluster.get(path := _path(work.settings.namespace)):
        work.cluster.patch(path, patch)


def outdated_agents(work: Work, nodes: Collection[str] = ()) -> dict[str, Object]:
    """By node: of these nodes, or else of all."""
    namespace = work.settings.namespace

    def unobserved() -> list[str]:
        found = work.cluster.get(_path(namespace))
        is_observed = found and found["status"].get("observedGeneration", 0) >= found["metadata"]["generation"]
        return [] if is_observed else [f"Kubernetes has not acted on DaemonSet {namespace}/{AGENT}"]

    work.wait(unobserved)
    revisions = pods_of(AGENT, work.cluster.items(f"{work.apps}/controllerrevisions"))
    current = labels_of(max(revisions, key=lambda one: int(one["revision"])))[_HASH_LABEL]
    pods = our_pods_on(work.cluster, namespace, nodes) if nodes else our_pods(work.cluster, namespace)
    return {
        pod["spec"]["nodeName"]: pod
        for pod in pods_of(AGENT, pods)
        if pod["spec"].get("nodeName") and labels_of(pod)[_HASH_LABEL] != current
    }
