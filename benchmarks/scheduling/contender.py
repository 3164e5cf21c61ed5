"""What a timed run needs of a scheduler, and the one that has no extender."""

import json
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager

from hami.model.objects import Object

from .control_plane import ControlPlane
from .objects import CORES, MEMORY, RELEASE_NAMESPACE, SCHEDULER_NAME
from .processes import Process, running, scratch_folder

UNTHROTTLED = 10_000  # requests a second
LEASES = f"/apis/coordination.k8s.io/v1/namespaces/{RELEASE_NAMESPACE}/leases"


class Contender:
    """kube-scheduler alone. It counts cards' slots, and overlooks the resources that no node advertises."""

    name = "kube-scheduler alone"

    def __init__(self, cluster: ControlPlane) -> None:
        self.cluster = cluster

    def configuration(self) -> Object:
        fit = {"name": "NodeResourcesFit", "args": {"ignoredResources": [MEMORY, CORES]}}
        return {
            "apiVersion": "kubescheduler.config.k8s.io/v1",
            "kind": "KubeSchedulerConfiguration",
            "leaderElection": {"resourceName": SCHEDULER_NAME, "resourceNamespace": RELEASE_NAMESPACE},
            "profiles": [{"schedulerName": SCHEDULER_NAME, "pluginConfig": [fit]}],
        }

    def kube_scheduler_command(self) -> tuple[Sequence[str], Mapping[str, str]]:
        """With its environment, and without --config."""
        return ["kube-scheduler", "--secure-port=0"], {}

    @asynccontextmanager
    async def extenders(self) -> AsyncIterator[Sequence[Process]]:
        """Runs what kube-scheduler calls, if anything."""
        yield ()

    @contextmanager
    def kube_scheduler(self) -> Iterator[Process]:
        own = self.configuration()
        connection = {"kubeconfig": str(self.cluster.kubeconfig), "qps": UNTHROTTLED, "burst": UNTHROTTLED}
        same_for_all = {
            "percentageOfNodesToScore": 100,
            "clientConnection": own.get("clientConnection", {}) | connection,
        }
        command, environment = self.kube_scheduler_command()
        with scratch_folder() as folder:
            (folder / "config.json").write_text(json.dumps({**own, **same_for_all}))
            with running("kube-scheduler", [*command, f"--config={folder}/config.json"], environment) as process:
                yield process
