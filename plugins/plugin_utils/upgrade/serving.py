"""Waiting for the scheduler or for some agents, and proving them."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ....runtime.hami.model.nodes import GpuNode, read_node
from ....runtime.hami.model.objects import Object
from ....runtime.hami.model.vocabulary import read_vocabulary
from ..checks.readiness import agent_obstacles, scheduler_obstacles
from ..errors import SiteError
from ..objects import CANNOT_START, is_ready, is_terminating, name_of, pods_of, waiting_reasons
from ..site.nearby import nodes_named, our_pods_on, scheduler_pods
from ..site.readiness import admission_obstacles, evidence_of
from ..site.smoke import run_smoke, stop_on_failures
from ..site.snapshot import AGENT, SCHEDULER, our_pods
from ..text import listed
from .work import Work

_HOPELESS = CANNOT_START | {"CrashLoopBackOff"}
_MOST_RESTARTS = 1


class Serving:
    """Made before the change, since only the pods that come after it can condemn it."""

    def __init__(self, work: Work, nodes: Sequence[str] = ()) -> None:
        """`nodes` are the only ones whose agents will be waited for."""
        self._work = work
        cluster, namespace = work.cluster, work.settings.namespace
        pods = our_pods_on(cluster, namespace, nodes) if nodes else our_pods(cluster, namespace)
        self._earlier = {pod["metadata"]["uid"] for pod in pods}

    def wait_for_scheduler(self) -> None:
        cluster, namespace, values = self._work.cluster, self._work.settings.namespace, self._work.installed_values()

        def obstacles(pods: list[Object]) -> list[str]:
            unready = scheduler_obstacles(cluster.get(f"{self._work.apps}/deployments/{SCHEDULER}"), pods)
            return (
                unready or self._stopping() or admission_obstacles(cluster, namespace, values, read_vocabulary(values))
            )

        self._wait(lambda: scheduler_pods(cluster, namespace), obstacles)

    def wait_for_agents(self, names: Sequence[str]) -> None:
        cluster, words = self._work.cluster, read_vocabulary(self._work.installed_values())

        def obstacles(pods: list[Object]) -> list[str]:
            nodes = nodes_named(cluster, names)
            found = [read_node(nodes[name], words) if name in nodes else GpuNode(name) for name in names]
            return agent_obstacles(pods, found)

        self._wait(lambda: pods_of(AGENT, our_pods_on(cluster, self._work.settings.namespace, names)), obstacles)

    def smoke(self, names: Sequence[str]) -> bool:
        """Whether any node had room for the Job."""
        outcomes = run_smoke(self._work.cluster, replace(self._work.settings, smoke_nodes=list(names)))
        stop_on_failures(outcomes)
        if full := [outcome.node for outcome in outcomes if outcome.status == "skipped"]:
            self._work.say(f"No room for the smoke Job on {listed(full)}.")
        return len(full) < len(outcomes)

    def _stopping(self) -> list[str]:
        """A replica goes on answering the webhook, in its own way, for some seconds after it is told to stop."""
        pods = list(filter(is_terminating, scheduler_pods(self._work.cluster, self._work.settings.namespace)))
        nodes = nodes_named(self._work.cluster, {pod["spec"].get("nodeName") for pod in pods} - {None})
        return [
            f"{name_of(pod)} has not stopped" for pod in pods if is_ready(nodes.get(pod["spec"].get("nodeName"), {}))
        ]

    def _wait(self, find: Callable[[], list[Object]], obstacles: Callable[[list[Object]], list[str]]) -> None:
        cluster, pods = self._work.cluster, list[Object]()

        def look() -> list[str]:
            pods[:] = (pod for pod in find() if not is_terminating(pod))
            for pod in pods:
                if pod["metadata"]["uid"] not in self._earlier and (trouble := _trouble_of(pod)):
                    raise SiteError(f"Pod {pod['metadata']['name']} cannot start ({trouble}).")
            return obstacles(pods)

        try:
            self._work.wait(look)
        except SiteError as error:
            evidence = evidence_of(cluster, [pod for pod in pods if not is_ready(pod)])
            raise SiteError("\n".join([str(error), *evidence])) from error


def _trouble_of(pod: Object) -> str:
    restarts = max((one["restartCount"] for one in pod["status"].get("containerStatuses", ())), default=0)
    reasons = ", ".join(sorted(_HOPELESS & waiting_reasons(pod).keys()))
    return reasons or (f"{restarts} restarts" if restarts > _MOST_RESTARTS and not is_ready(pod) else "")
