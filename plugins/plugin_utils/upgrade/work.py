"""What every step of an upgrade or a migration works with."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from ..errors import SiteError
from ..objects import holds_gpus, name_of
from ..plan.values import Values
from ..settings import Settings
from ..site.cluster import Cluster
from ..site.installed import installed_values
from ..text import MOST_NAMED
from ..waiting import wait_while


@dataclass(frozen=True)
class Work:
    cluster: Cluster
    settings: Settings
    say: Callable[[str], None]
    confirm_lock: Callable[[], None] = lambda: None

    @property
    def apps(self) -> str:
        return f"/apis/apps/v1/namespaces/{self.settings.namespace}"

    def installed_values(self) -> Values:
        return installed_values(self.cluster, self.settings.namespace)

    def wait(self, obstacles: Callable[[], list[str]]) -> None:
        if waiting := wait_while(obstacles, self.settings.timeout):
            raise SiteError(f"After {self.settings.timeout} s, {'; '.join(waiting[:MOST_NAMED])}.")

    def wait_until_admitted(self, nodes: Collection[str], resource: str) -> None:
        """The kubelet fails a GPU pod that reaches it while the node has no device plugin."""

        def arriving() -> list[str]:
            return [
                f"the kubelet on {node} has not taken on {name_of(pod)}"
                for pod in self.cluster.items("/api/v1/pods", field_selector="status.phase=Pending")
                if (node := pod["spec"].get("nodeName")) in nodes
                and holds_gpus(pod, resource)
                and "startTime" not in pod["status"]
            ]

        self.wait(arriving)
