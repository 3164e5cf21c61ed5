"""What the cluster shows of Ascend nodes."""

from collections.abc import Iterable

from ....runtime.hami.model.objects import Object
from ....runtime.hami.model.requests import containers_of, resources_of
from ..objects import is_ready, labels_of, name_of, pods_of

RESOURCE_PREFIX = "huawei.com/Ascend"
HANDLER = "ascend"  # Also the name of its RuntimeClass.
RUNTIME_CLASS = f"/apis/node.k8s.io/v1/runtimeclasses/{HANDLER}"
_PRESENT_LABEL = "openfuyao.com/npu.present"


def is_npu_node(node: Object) -> bool:
    resources = node["status"].get("allocatable", {})
    is_labelled = labels_of(node).get(_PRESENT_LABEL, "false") != "false"
    return is_labelled or any(name.startswith(RESOURCE_PREFIX) for name in resources)


def holds_npus(pod: Object) -> bool:
    names = (name for _, _, container in containers_of(pod["spec"]) for name in resources_of(container))
    return any(name.startswith(RESOURCE_PREFIX) for name in names)


def driver_obstacle(pods: Iterable[Object]) -> str:
    """A node whose driver came with its system has no such pod."""
    late = [pod for pod in pods_of("npu-driver", pods) if not is_ready(pod)]
    return f"its driver pod {name_of(late[0])} is not ready" if late else ""
