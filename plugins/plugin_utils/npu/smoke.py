"""The smoke Job of an Ascend node: npu-smi in a pod that holds one NPU."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ....runtime.hami.model.nodes import GpuNode
from ....runtime.hami.model.objects import Object
from ..checks.smoke import CONTAINER, Smoke, coming_phase
from ..settings import Settings
from ..site.cluster import Cluster
from ..site.smoke import Outcome, SmokeRun
from .nodes import HANDLER, RESOURCE_PREFIX, RUNTIME_CLASS

# The Ascend runtime mounts the program and its libraries.
_COMMAND = ["/usr/local/bin/npu-smi", "info"]
_LIBRARIES = "/usr/local/Ascend/driver/lib64/common:/usr/local/Ascend/driver/lib64/driver"


@dataclass(frozen=True)
class NpuSmoke(Smoke):
    image: str
    resource: str
    has_runtime_class: bool

    def pod_spec(self) -> Object:
        container = {
            "name": CONTAINER,
            "image": self.image,
            "command": _COMMAND,
            "env": [{"name": "LD_LIBRARY_PATH", "value": _LIBRARIES}],
            "resources": {"limits": {self.resource: 1}},
        }
        return {"containers": [container]} | ({"runtimeClassName": HANDLER} if self.has_runtime_class else {})

    def faults(self, item: Object, node: GpuNode, log: Sequence[str]) -> Iterator[str]:
        if (phase := coming_phase(item)) != "Succeeded":
            yield f"the pod that runs npu-smi is {phase}"


def run_npu_smoke(cluster: Cluster, settings: Settings, node: Object, namespace: str, image: str) -> Outcome:
    name, allocatable = node["metadata"]["name"], node["status"].get("allocatable", {})
    # The shortest name is the whole chip's; longer ones are its slices or its memory.
    offered = (key for key, amount in allocatable.items() if key.startswith(RESOURCE_PREFIX) and amount != "0")
    if not (resource := min(offered, key=len, default="")):
        return Outcome(name, "failed", explanation=[f"{name}: the node offers no {RESOURCE_PREFIX}* resource"])
    has_class = cluster.get(RUNTIME_CLASS) is not None
    smoke = NpuSmoke(replace(settings, namespace=namespace), {}, image or settings.image_base, resource, has_class)
    return SmokeRun(cluster, smoke).on([GpuNode(name)])[0]
