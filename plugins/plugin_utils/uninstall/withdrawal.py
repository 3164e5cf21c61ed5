"""Taking our programs out of the cluster."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ....runtime.hami.model.objects import Object
from ..errors import SiteError
from ..objects import name_of
from ..site import helm
from ..site.cluster import Cluster
from ..site.record import append_to_record, drop_from_record
from ..site.snapshot import AGENT, MOCK_PLUGIN, SCHEDULER, our_pods, ready_nodes, unfinished_pods
from ..text import listed
from ..waiting import wait_while
from . import kinds
from .cleaners import clean_through_pods
from .plan import Removal

_KUBELET_REPORT_SECONDS = 30


@dataclass(frozen=True)
class Withdrawal:
    cluster: Cluster
    removal: Removal
    say: Callable[[str], None]

    def run(self) -> list[str]:
        """Returns the nodes that still run a GPU pod or our agent, which must stay as they are for now."""
        settings, release = self.removal.survey.settings, self.removal.survey.cluster.release
        append_to_record(self.cluster, settings.namespace, self.removal.agent_entries)
        apps = f"/apis/apps/v1/namespaces/{settings.namespace}"
        # First the scheduler, so that no more GPU pods arrive.
        for path in (f"deployments/{SCHEDULER}", f"daemonsets/{AGENT}") if release else ():
            self.cluster.delete(f"{apps}/{path}")
        if self.removal.choices.uninstall_gpu_pods == "delete":
            self._wait_until_gone(self._delete_gpu_pods)
        if release:
            self.cluster.delete(f"{apps}/daemonsets/{MOCK_PLUGIN}")
        self._wait_until_gone(self._our_pods)
        held = _nodes_of([*self._gpu_pods(), *self._our_pods()])
        if release:
            self._wait_until_nothing_is_offered()
            drop_from_record(self.cluster, settings.namespace, self._clean_without_ssh(release, held))
            helm.uninstall(settings)
        return held

    def _our_pods(self) -> list[Object]:
        return our_pods(self.cluster, self.removal.survey.settings.namespace)

    def _gpu_pods(self) -> list[Object]:
        return self.removal.gpu_pods(unfinished_pods(self.cluster))

    def _delete_gpu_pods(self) -> list[Object]:
        pods = self._gpu_pods()
        for metadata in (pod["metadata"] for pod in pods):
            if "deletionTimestamp" not in metadata:
                self.cluster.delete(f"/api/v1/namespaces/{metadata['namespace']}/pods/{metadata['name']}")
        return pods

    def _wait_until_gone(self, find: Callable[[], list[Object]]) -> None:
        """A node that is down cannot confirm that its pods have stopped."""
        ready, seconds = ready_nodes(self.cluster), self.removal.survey.settings.timeout
        if left := wait_while(lambda: [name_of(p) for p in find() if p["spec"].get("nodeName") in ready], seconds):
            raise SiteError(
                f"{listed(left)} did not stop within {seconds} s. See `kubectl describe pod`, or raise hami_timeout, "
                "and run hami.gpu.uninstall again; it resumes."
            )

    def _wait_until_nothing_is_offered(self) -> None:
        """So that whatever a node offers later is known to be another plugin's."""
        entries = kinds.of_kind(self.removal.entries, kinds.RESOURCES)

        def offering() -> bool:
            nodes = ready_nodes(self.cluster)
            return any(
                nodes[entry["node"]]["status"]["allocatable"].get(name, "0") != "0"
                for entry in kinds.on_nodes(entries, nodes)
                for name in entry["names"]
            )

        wait_while(offering, _KUBELET_REPORT_SECONDS)

    def _clean_without_ssh(self, release: helm.Release, held: list[str]) -> list[Object]:
        nodes = ready_nodes(self.cluster).keys() - self.removal.host_of_node.keys() - set(held)
        entries = kinds.on_nodes(kinds.of_kind(self.removal.entries, kinds.AGENT), nodes)
        return clean_through_pods(self.cluster, self.removal.survey.settings, release, entries, self.say)


def _nodes_of(pods: Iterable[Object]) -> list[str]:
    return sorted({pod["spec"].get("nodeName") for pod in pods} - {None})
