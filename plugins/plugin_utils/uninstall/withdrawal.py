"""Taking our programs out of the cluster."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ....runtime.hami.model.objects import Object
from ..errors import SiteError
from ..objects import is_terminating, name_of
from ..site import helm
from ..site.cluster import Cluster
from ..site.nearby import offering, path_of_pod
from ..site.record import append_to_record, drop_from_record
from ..site.snapshot import AGENT, MOCK_PLUGIN, SCHEDULER, our_pods, ready_nodes, unfinished_pods
from ..text import listed
from ..upgrade.pause import resume_admission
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
        resume_admission(self.cluster)  # After a migration that was killed.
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
            drop_from_record(self.cluster, settings.namespace, self._clean_without_ssh(release, held))
            self._wait_until_nothing_is_offered()
            helm.uninstall(settings)
        return held

    def _our_pods(self) -> list[Object]:
        return our_pods(self.cluster, self.removal.survey.settings.namespace)

    def _gpu_pods(self) -> list[Object]:
        return self.removal.gpu_pods(unfinished_pods(self.cluster))

    def _delete_gpu_pods(self) -> list[Object]:
        pods = self._gpu_pods()
        for pod in pods:
            if not is_terminating(pod):
                self.cluster.delete(path_of_pod(pod))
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
        """Until then the webhook must keep GPU pods away. Whatever a node offers later is another plugin's."""
        entries = kinds.of_kind(self.removal.entries, kinds.RESOURCES)
        nodes, resources = kinds.by_node(entries), {name for entry in entries for name in entry["names"]}
        wait_while(lambda: offering(self.cluster, nodes, *resources), _KUBELET_REPORT_SECONDS)

    def _clean_without_ssh(self, release: helm.Release, held: list[str]) -> list[Object]:
        nodes = ready_nodes(self.cluster).keys() - self.removal.host_of_node.keys() - set(held)
        entries = kinds.on_nodes(kinds.of_kind(self.removal.entries, kinds.AGENT), nodes)
        return clean_through_pods(self.cluster, self.removal.survey.settings, release, entries, self.say)


def _nodes_of(pods: Iterable[Object]) -> list[str]:
    return sorted({pod["spec"].get("nodeName") for pod in pods} - {None})
