"""HAMi's scheduler. Where it departs from its chart, that is in its favour: no TLS, no verbose log, one vendor."""

import asyncio
import json
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from hami.model.objects import Object

from .contender import UNTHROTTLED, Contender
from .control_plane import ControlPlane
from .objects import CORES, COUNT, MEMORY, SCHEDULER_NAME
from .processes import Process, running, scratch_folder

PORT = 8080
NODES = "/api/v1/nodes"
NODE_LOCK = "hami.io/mutex.lock"
RESOURCES = {
    "resourceCountName": COUNT,
    "resourceMemoryName": MEMORY,
    "resourceCoreName": CORES,
    "resourceMemoryPercentageName": "nvidia.com/gpumem-percentage",
    "resourcePriorityName": "nvidia.com/priority",
}


class Hami(Contender):
    def __init__(self, cluster: ControlPlane, program: str, *, throttled: bool) -> None:
        super().__init__(cluster)
        self.name = "HAMi's defaults" if throttled else "HAMi unthrottled"
        self._command = [
            program,
            f"--scheduler-name={SCHEDULER_NAME}",
            f"--http_bind=127.0.0.1:{PORT}",
            "--metrics-bind-address=127.0.0.1:0",  # ours has its default port
        ]
        if not throttled:
            self._command += [f"--kube-qps={UNTHROTTLED}", f"--kube-burst={UNTHROTTLED}"]

    def configuration(self) -> Object:
        extender = {
            "urlPrefix": f"http://127.0.0.1:{PORT}",
            "filterVerb": "filter",
            "bindVerb": "bind",
            "nodeCacheCapable": True,
            "httpTimeout": "30s",
            "managedResources": [{"name": name, "ignoredByScheduler": True} for name in RESOURCES.values()],
        }
        return {**super().configuration(), "profiles": [{"schedulerName": SCHEDULER_NAME}], "extenders": [extender]}

    @asynccontextmanager
    async def extenders(self) -> AsyncIterator[Sequence[Process]]:
        api = self.cluster.api
        with scratch_folder() as folder:
            devices = folder / "devices.json"
            devices.write_text(json.dumps({"nvidia": {**RESOURCES, "defaultGPUNum": 1, "memoryFactor": 1}}))
            command = [*self._command, f"--device-config-file={devices}"]
            with running("HAMi", command, {"KUBECONFIG": str(self.cluster.kubeconfig)}) as extender:
                await extender.wait_for_port(PORT)
                # It reads the nodes' cards when a node comes or goes, and otherwise only after 15 s.
                await api.send("POST", NODES, {"metadata": {"name": "passing"}})
                await api.send("DELETE", f"{NODES}/passing")
                releasing = asyncio.create_task(self._release_locks(await api.version(NODES)))
                try:
                    yield (extender,)
                finally:
                    if not releasing.cancel():
                        releasing.result()
        for node in (await api.call("GET", NODES))["items"]:
            await self._release(node["metadata"])

    async def _release_locks(self, since: str) -> None:
        """Stands in for a device plugin that takes no time."""
        async for metadata in self.cluster.api.changes(NODES, since):
            await self._release(metadata)

    async def _release(self, metadata: Object) -> None:
        if NODE_LOCK in metadata.get("annotations", ()):
            unlocked = {"metadata": {"annotations": {NODE_LOCK: None}}}
            await self.cluster.api.send("PATCH", f"{NODES}/{metadata['name']}", unlocked)
