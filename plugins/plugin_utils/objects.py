"""Questions about Kubernetes objects that plans and checks share."""

from collections.abc import Iterable, Mapping

from ...runtime.hami.model.objects import Object, condition_of


def labels_of(item: Object) -> Mapping[str, str]:
    return item["metadata"].get("labels") or {}


def is_ready(item: Object) -> bool:
    return condition_of(item, "Ready").get("status") == "True"


def is_selected(item: Object, selector: Mapping[str, str]) -> bool:
    return selector.items() <= labels_of(item).items()


def pods_of(component: str, pods: Iterable[Object]) -> list[Object]:
    return [pod for pod in pods if labels_of(pod).get("app.kubernetes.io/component") == component]


def waiting_reasons(pod: Object) -> dict[str, str]:
    """Why containers are not running: the kubelet's reason and its message."""
    states = (container["state"].get("waiting") for container in pod["status"].get("containerStatuses", ()))
    return {state.get("reason", ""): state.get("message", "") for state in states if state}
