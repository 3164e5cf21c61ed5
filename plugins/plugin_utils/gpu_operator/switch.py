"""Turning the Operator's device plugin and its CDI mode on and off."""

from collections.abc import Collection, Iterable, Mapping

from ....runtime.hami.model.grants import GRANT_ANNOTATION
from ....runtime.hami.model.objects import Object, annotations_of
from ..errors import SiteError
from ..objects import holds_gpus, labels_of, name_of
from ..site.cluster import Cluster
from ..site.snapshot import AGENT, unfinished_pods
from ..text import listed
from ..waiting import wait_while
from .policy import PLUGIN_LABEL, POLICIES, PRESENT_LABEL, VALIDATOR_LABEL, Operator

# With the time-slicing and MPS helper, which selects the same label.
_PLUGIN_PODS = "app in (nvidia-device-plugin-daemonset,nvidia-device-plugin-mps-control-daemon)"
_VALIDATOR_PODS = "app=nvidia-operator-validator"
# Marks the labels that we must put back, even if this run is killed.
_PAUSED_ANNOTATION = "hami.io/validator-paused"


def plugins_tenants(pods: Iterable[Object], nodes: Collection[str] | None) -> list[str]:
    """The GPU pods that we did not place. None means on any node."""
    return [
        name_of(pod)
        for pod in pods
        if (node := pod["spec"].get("nodeName"))
        and (nodes is None or node in nodes)
        and holds_gpus(pod)
        and GRANT_ANNOTATION not in annotations_of(pod)
    ]


def refuse_under_tenants(cluster: Cluster, nodes: Collection[str] | None) -> None:
    if tenants := plugins_tenants(unfinished_pods(cluster), nodes):
        raise SiteError(
            f"NVIDIA's device plugin still serves {listed(tenants)}, so it stays on. "
            "Move those pods away, or migrate node by node with hami.gpu.rollout."
        )


def refuse_beside_our_agent(cluster: Cluster, nodes: Collection[str] | None) -> None:
    if taken := _nodes_running(cluster, f"app.kubernetes.io/component={AGENT}", nodes):
        raise SiteError(
            f"Our agent runs on {listed(taken)}, and two plugins must not share a node. "
            "Run hami.gpu.uninstall, or take the GPU label off those nodes first."
        )


def stop_plugin(cluster: Cluster, operator: Operator, nodes: Collection[str] | None, timeout: int) -> None:
    """On these nodes, or with None for the whole cluster. Returns when its pods have gone."""
    refuse_under_tenants(cluster, nodes)
    _set_plugin(cluster, operator, nodes, enabled=False)
    wait_until_plugin_is_gone(cluster, nodes, timeout)
    try:
        refuse_under_tenants(cluster, nodes)  # A pod can arrive while the plugin is stopping.
    except SiteError:
        _set_plugin(cluster, operator, nodes, enabled=True)
        raise


def start_plugin(cluster: Cluster, operator: Operator, nodes: Collection[str] | None) -> None:
    refuse_beside_our_agent(cluster, nodes)
    _set_plugin(cluster, operator, nodes, enabled=True)


def wait_until_plugin_is_gone(cluster: Cluster, nodes: Collection[str] | None, timeout: int) -> None:
    _wait_until_gone(cluster, "NVIDIA's device plugin", _PLUGIN_PODS, nodes, timeout)


def set_cdi(cluster: Cluster, operator: Operator, nodes: Mapping[str, Object], *, enabled: bool, timeout: int) -> None:
    """Leaving CDI takes the nvidia handler from CRI-O, and a validator that still used it could not be removed."""
    pausing = [
        name
        for name, node in nodes.items()
        if not enabled
        and labels_of(node).get(PRESENT_LABEL) == labels_of(node).get(VALIDATOR_LABEL) == "true"
        and node["status"]["nodeInfo"]["containerRuntimeVersion"].startswith("cri-o")
    ]
    try:
        for name in pausing:
            _mark_validator(cluster, name, "false", "true")
        _wait_until_gone(cluster, "The Operator's validator", _VALIDATOR_PODS, pausing, timeout)
        cluster.patch(f"{POLICIES}/{operator.name}", {"spec": {"cdi": {"enabled": enabled}}})
    finally:
        resume_validators(cluster, [*pausing, *paused_validators(nodes)])


def paused_validators(nodes: Mapping[str, Object]) -> list[str]:
    return [name for name, node in nodes.items() if _PAUSED_ANNOTATION in annotations_of(node)]


def resume_validators(cluster: Cluster, nodes: Iterable[str]) -> None:
    for name in nodes:
        _mark_validator(cluster, name, "true", None)


def _mark_validator(cluster: Cluster, node: str, label: str, mark: str | None) -> None:
    metadata = {"labels": {VALIDATOR_LABEL: label}, "annotations": {_PAUSED_ANNOTATION: mark}}
    cluster.patch(f"/api/v1/nodes/{node}", {"metadata": metadata})


def _set_plugin(cluster: Cluster, operator: Operator, nodes: Collection[str] | None, *, enabled: bool) -> None:
    if nodes is None:
        cluster.patch(f"{POLICIES}/{operator.name}", {"spec": {"devicePlugin": {"enabled": enabled}}})
    for name in nodes or ():
        cluster.patch(f"/api/v1/nodes/{name}", {"metadata": {"labels": {PLUGIN_LABEL: str(enabled).lower()}}})


def _nodes_running(cluster: Cluster, selector: str, among: Collection[str] | None) -> list[str]:
    names = {pod["spec"].get("nodeName") for pod in cluster.items("/api/v1/pods", label_selector=selector)}
    return sorted(name for name in names if name and (among is None or name in among))


def _wait_until_gone(cluster: Cluster, what: str, selector: str, nodes: Collection[str] | None, timeout: int) -> None:
    if left := wait_while(lambda: _nodes_running(cluster, selector, nodes), timeout):
        raise SiteError(
            f"{what} still runs on {listed(left)} after {timeout} s. Check that the GPU Operator is running and "
            f"that nothing reverts its ClusterPolicy: kubectl get pods -A -o wide -l '{selector}'"
        )
