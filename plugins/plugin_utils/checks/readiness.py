"""What still keeps an installed release from serving."""

from collections.abc import Sequence

from ....runtime.hami.model.nodes import GpuNode
from ....runtime.hami.model.objects import Object
from ..objects import by_node, is_ready, is_terminating, pods_of, waiting_reasons
from ..site.snapshot import AGENT, MOCK_PLUGIN, SCHEDULER

_ON_EVERY_NODE = ("desiredNumberScheduled", "updatedNumberScheduled")


def obstacles(
    deployment: Object | None, daemon_set: Object | None, pods: Sequence[Object], nodes: Sequence[GpuNode]
) -> list[str]:
    found = scheduler_obstacles(deployment, pods) + agent_obstacles(pods, nodes)
    if nodes and not found and not _has_rolled_out(daemon_set, *_ON_EVERY_NODE):
        found.append("some nodes still run the previous agent")
    return found


def scheduler_obstacles(deployment: Object | None, pods: Sequence[Object]) -> list[str]:
    replicas = pods_of(SCHEDULER, pods)
    if not _has_rolled_out(deployment, "replicas", "updatedReplicas", "availableReplicas"):
        return [f"the scheduler is not ready{_because(replicas)}"]
    # A replica answers the webhook, in its old way, for some seconds after it is told to stop.
    is_stopping = any(is_terminating(pod) and is_ready(pod) for pod in replicas)
    return ["a previous scheduler replica has not stopped"] if is_stopping else []


def agent_obstacles(pods: Sequence[Object], nodes: Sequence[GpuNode]) -> list[str]:
    found, on_node = [], by_node(pods_of(AGENT, pods))
    for node in nodes:
        agents = on_node.get(node.name, [])
        if not any(map(is_ready, agents)):
            found.append(f"the agent on {node.name} is not ready{_because(agents)}")
        elif not (node.offers_its_cards or node.offers_only_mig):
            found.append(f"{node.name} does not offer its cards yet")
    return found


def simulator_obstacles(daemon_set: Object | None, pods: Sequence[Object], nodes: Sequence[GpuNode]) -> list[str]:
    found, on_node = [], by_node(pods_of(MOCK_PLUGIN, pods))
    for node in nodes:
        plugins = on_node.get(node.name, [])
        if not (plugins and all(map(is_ready, plugins))):
            found.append(f"the simulator on {node.name} is not ready{_because(plugins)}")
    if not found and not _has_rolled_out(daemon_set, *_ON_EVERY_NODE):
        found.append("some nodes still run the previous simulator")
    return found


def unready_simulators(daemon_set: Object | None, pods: Sequence[Object]) -> list[Object]:
    """Running ones, and none that this release has replaced: their complaints are out of date."""
    if not _has_rolled_out(daemon_set, *_ON_EVERY_NODE):
        return []
    current = (pod for pod in pods_of(MOCK_PLUGIN, pods) if not is_terminating(pod))
    return [pod for pod in current if pod["status"]["phase"] == "Running" and not is_ready(pod)]


def _has_rolled_out(workload: Object | None, *counts: str) -> bool:
    if not workload or workload["status"].get("observedGeneration", 0) < workload["metadata"]["generation"]:
        return False
    numbers = {workload["status"].get(count, 0) for count in counts}
    return len(numbers) == 1 and 0 not in numbers


def _because(pods: Sequence[Object]) -> str:
    reasons = sorted({reason for pod in pods for reason in waiting_reasons(pod)} - {"ContainerCreating"})
    return f" ({', '.join(reasons)})" if reasons else ""
