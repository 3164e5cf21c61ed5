"""What the cluster shows of Ascend nodes."""

from collections.abc import Iterable

from ....runtime.hami.model.objects import Object
from ....runtime.hami.model.requests import containers_of, resources_of
from ..objects import is_ready, labels_of, name_of, pods_of

RESOURCE_PREFIX = "huawei.com/Ascend"
HANDLER = "ascend"  # Also the name of its RuntimeClass.
RUNTIME_CLASS = f"/apis/node.k8s.io/v1/runtimeclasses/{HANDLER}"
PRESENT_LABEL = "openfuyao.com/npu.present"
MASTER_LABEL, WORKER_LABEL = "masterselector", "workerselector"
PLACEMENT = {MASTER_LABEL: "dls-master-node", WORKER_LABEL: "dls-worker-node"}
ROLE, LEGACY_ROLE = "node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master"


def is_npu_node(node: Object) -> bool:
    resources = node["status"].get("allocatable", {})
    is_labelled = labels_of(node).get(PRESENT_LABEL, "false") != "false"
    return is_labelled or any(name.startswith(RESOURCE_PREFIX) for name in resources)


def has_only_legacy_role(node: Object) -> bool:
    """NPU Feature Discovery takes such a node for a worker."""
    return LEGACY_ROLE in (labels := labels_of(node)) and ROLE not in labels


def holds_npus(pod: Object) -> bool:
    names = (name for _, _, container in containers_of(pod["spec"]) for name in resources_of(container))
    return any(name.startswith(RESOURCE_PREFIX) for name in names)


def driver_obstacle(pods: Iterable[Object]) -> str:
    """A node whose driver came with its system has no such pod."""
    late = [pod for pod in pods_of("npu-driver", pods) if not is_ready(pod)]
    return f"its driver pod {name_of(late[0])} is not ready" if late else ""
