"""Questions about Kubernetes objects that plans and checks share."""

from collections.abc import Iterable, Mapping, Sequence

from ...runtime.hami.model.objects import Object, condition_of
from ...runtime.hami.model.requests import containers_of, resources_of
from ...runtime.hami.model.vocabulary import MIG_PREFIX, STANDARD
from .grouping import grouped

# Reasons for a container to wait that more waiting will not mend. ErrImagePull is not one: the first try may just fail.
NO_IMAGE = frozenset({"ErrImageNeverPull", "ImagePullBackOff", "InvalidImageName"})
CANNOT_START = NO_IMAGE | {"CreateContainerConfigError"}


def labels_of(item: Object) -> Mapping[str, str]:
    return item["metadata"].get("labels") or {}


def label_entry(node: str, key: str, previous: str | None, value: str) -> Object:
    """For the site record."""
    return {"kind": "label", "node": node, "key": key, "previous": previous, "value": value}


def is_ready(item: Object) -> bool:
    return condition_of(item, "Ready").get("status") == "True"


def is_terminating(item: Object) -> bool:
    return "deletionTimestamp" in item["metadata"]


def is_selected(item: Object, selector: Mapping[str, str]) -> bool:
    return selector.items() <= labels_of(item).items()


def pods_of(component: str, pods: Iterable[Object]) -> list[Object]:
    return [pod for pod in pods if labels_of(pod).get("app.kubernetes.io/component") == component]


def by_node(pods: Iterable[Object]) -> dict[str, list[Object]]:
    """Those that have none yet are under the empty name."""
    return grouped(pods, lambda pod: str(pod["spec"].get("nodeName", "")))


def name_of(item: Object) -> str:
    return "/".join(filter(None, (item["metadata"].get("namespace"), item["metadata"]["name"])))


def holds_gpus(pod: Object, resource: str = STANDARD.count) -> bool:
    """From us or from any other NVIDIA device plugin, whose names include those of MIG and of time-sliced cards."""
    return any(
        (name == resource or name.startswith((STANDARD.count, MIG_PREFIX))) and str(amount) != "0"
        for _, _, container in containers_of(pod["spec"])
        for name, amount in resources_of(container).items()
    )


def waiting_reasons(pod: Object) -> dict[str, str]:
    """Why containers are not running: the kubelet's reason and its message."""
    states = (container["state"].get("waiting") for container in pod["status"].get("containerStatuses", ()))
    return {state.get("reason", ""): state.get("message", "") for state in states if state}


def repelling_taints(node: Object, tolerations: Sequence[Object]) -> list[Object]:
    """Those that keep a DaemonSet's pod away."""
    return [taint for taint in node["spec"].get("taints", ()) if _repels(taint, tolerations)]


def _repels(taint: Object, tolerations: Sequence[Object]) -> bool:
    # Kubernetes lets every DaemonSet tolerate the taints that it sets itself.
    if taint["effect"] == "PreferNoSchedule" or taint["key"].startswith("node.kubernetes.io/"):
        return False
    return not any(
        (toleration.get("key") or taint["key"]) == taint["key"]
        and (toleration.get("effect") or taint["effect"]) == taint["effect"]
        and (toleration.get("operator") == "Exists" or toleration.get("value", "") == taint.get("value", ""))
        for toleration in tolerations
    )
