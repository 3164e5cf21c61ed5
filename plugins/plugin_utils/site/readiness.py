"""Waiting until GPU pods can run."""

from collections.abc import Callable, Sequence

from ....runtime.hami.model.nodes import GpuNode, read_node
from ....runtime.hami.model.objects import Object
from ....runtime.hami.model.vocabulary import Vocabulary, read_vocabulary
from ..checks.readiness import obstacles, simulator_obstacles, unready_simulators
from ..checks.smoke import scheduler_to_name
from ..errors import SiteError
from ..objects import is_ready
from ..settings import Settings
from ..waiting import wait_while
from .cluster import ApiRefusal, Cluster
from .evidence import events_of, log_of, section
from .nearby import nodes_named, our_pods_on, scheduler_pods
from .snapshot import AGENT, MOCK_PLUGIN, SCHEDULER

_MOST_SHOWN = 5


def wait_until_ready(
    cluster: Cluster, settings: Settings, values: Object, node_names: Sequence[str], say: Callable[[str], None]
) -> list[GpuNode]:
    apps = f"/apis/apps/v1/namespaces/{settings.namespace}"
    words = read_vocabulary(values)
    said: set[str] = set()
    gpu_nodes: list[GpuNode] = []
    suspects: list[Object] = []

    def look() -> list[str]:
        deployment = cluster.get(f"{apps}/deployments/{SCHEDULER}")
        daemon_set = cluster.get(f"{apps}/daemonsets/{AGENT}")
        pods = [*scheduler_pods(cluster, settings.namespace), *our_pods_on(cluster, settings.namespace, node_names)]
        nodes = nodes_named(cluster, node_names)
        gpu_nodes[:] = [read_node(nodes[name], words) if name in nodes else GpuNode(name) for name in node_names]
        suspects[:] = [item for item in (deployment, daemon_set) if item] + [pod for pod in pods if not is_ready(pod)]
        waiting = obstacles(deployment, daemon_set, pods, gpu_nodes)
        if values["mockDevicePlugin"]["enabled"]:
            simulators = cluster.get(f"{apps}/daemonsets/{MOCK_PLUGIN}")
            _stop_on_refusals(cluster, unready_simulators(simulators, pods))
            waiting = simulator_obstacles(simulators, pods, gpu_nodes) or waiting
        waiting = waiting or admission_obstacles(cluster, settings.namespace, values, words)
        for line in waiting[:_MOST_SHOWN]:
            if line not in said:
                said.add(line)
                say(f"Waiting: {line}")
        return waiting

    if waiting := wait_while(look, settings.timeout):
        raise SiteError("\n".join(_explain(cluster, settings.timeout, waiting, suspects)))
    return gpu_nodes


def _stop_on_refusals(cluster: Cluster, pods: Sequence[Object]) -> None:
    """The simulator logs an error for what no waiting will mend."""
    last_lines = (line for pod in pods[:_MOST_SHOWN] for line in log_of(cluster, pod, 1))
    if refusals := [f"- {reason}" for line in last_lines if (reason := line.partition(" ERROR ")[2])]:
        raise SiteError("\n".join(["GPUs cannot be simulated:", *refusals]))


def admission_obstacles(cluster: Cluster, namespace: str, values: Object, words: Vocabulary) -> list[str]:
    """Ready pods do not prove that the API server reaches and trusts the webhook. A dry run does."""
    container = {"name": "probe", "image": "probe", "resources": {"limits": {words.count: 1}}}
    pod = {
        "metadata": {"generateName": "hami-probe-"},
        "spec": {"containers": [container], "schedulerName": scheduler_to_name(values)},
    }
    try:
        admitted = cluster.create(f"/api/v1/namespaces/{namespace}/pods", pod, dry_run="All")
    except ApiRefusal as refusal:
        return [f"GPU pods are not admitted yet. {refusal}"]
    if admitted["spec"]["schedulerName"] == "default-scheduler":
        return [f"the webhook does not act on GPU pods in {namespace}"]
    return []


def _explain(cluster: Cluster, timeout: int, waiting: list[str], suspects: list[Object]) -> list[str]:
    lines = [f"GPU sharing is not ready after {timeout} s:", *(f"- {line}" for line in waiting)]
    return [*lines, *evidence_of(cluster, suspects), "Fix the cause and run the playbook again, or raise hami_timeout."]


def evidence_of(cluster: Cluster, suspects: list[Object]) -> list[str]:
    lines = []
    for item in suspects[:_MOST_SHOWN]:
        name = item["metadata"]["name"]
        lines += section(f"Events of {name}", events_of(cluster, item)[-5:])
        if "containers" in item["spec"]:
            lines += section(f"Log of {name}", log_of(cluster, item, 10))
    return lines
