"""What a drain would do to a node's pods."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from ....runtime.hami.model.objects import Object, annotations_of, has_finished
from ..checks.smoke import RUN_LABEL
from ..node_rules import admits, why_closed
from ..npu.nodes import holds_npus
from ..objects import holds_gpus, is_terminating, labels_of, name_of, pods_of
from ..site.snapshot import SCHEDULER
from .options import Options

_MIRROR_ANNOTATION = "kubernetes.io/config.mirror"
_OPERATORS_OWN_LABEL = "nvidia.com/gpu-driver-upgrade-drain.skip"


@dataclass(frozen=True)
class Tenancy:
    leaving: list[Object]
    daemons: list[Object]  # DaemonSets' pods that hold a card. They come back at once unless the agent is gone.


def sort_pods(pods: Iterable[Object], other_nodes: Callable[[], Iterable[Object]], npu_namespace: str) -> Tenancy:
    leaving, daemons = [], []
    for pod in pods:
        if has_finished(pod) or _MIRROR_ANNOTATION in annotations_of(pod):
            continue
        if controller_of(pod).get("kind") == "DaemonSet":
            daemons += [pod] if holds_gpus(pod) else []
        elif not _is_needed_to_finish(pod, npu_namespace) or can_move(pod, other_nodes()):
            leaving.append(pod)
    return Tenancy(leaving, daemons)


def controller_of(pod: Object) -> Object:
    owners: list[Object] = pod["metadata"].get("ownerReferences") or []
    return next((owner for owner in owners if owner.get("controller")), {})


def holds_accelerators(pod: Object) -> bool:
    return holds_gpus(pod) or holds_npus(pod)


def _is_needed_to_finish(pod: Object, npu_namespace: str) -> bool:
    return not holds_accelerators(pod) and (
        bool(pods_of(SCHEDULER, [pod]))
        or labels_of(pod).get(_OPERATORS_OWN_LABEL) == "true"
        or pod["metadata"]["namespace"] == npu_namespace
    )


def can_move(pod: Object, nodes: Iterable[Object]) -> bool:
    return any(not why_closed(node) and admits(node, pod["spec"]) for node in nodes)


def survives_eviction(job: Object) -> bool:
    """An evicted pod counts as one of its Job's failures, unless the Job's policy says otherwise."""
    spec = job["spec"]
    rules = (spec.get("podFailurePolicy") or {}).get("rules", ())
    ignored = (one["type"] for rule in rules if rule["action"] == "Ignore" for one in rule.get("onPodConditions", ()))
    if "DisruptionTarget" in ignored:
        return True
    if "backoffLimitPerIndex" in spec:
        return bool(spec["backoffLimitPerIndex"])
    return bool(job.get("status", {}).get("failed", 0) < spec["backoffLimit"])


def losses(tenancy: Tenancy, fragile_jobs: Collection[str], options: Options) -> str:
    """What the drain would destroy without the user's leave. Jobs go by their uids."""
    pods = [pod for pod in tenancy.leaving if not is_terminating(pod) and RUN_LABEL not in labels_of(pod)]
    unmanaged = [pod for pod in pods if not (owner := controller_of(pod)) or owner["uid"] in fragile_jobs]
    with_data = [pod for pod in (*pods, *tenancy.daemons) if _has_local_data(pod)]
    found = []
    if unmanaged and not options.rollout_evict_unmanaged:
        found.append(f"nothing would recreate {_all(unmanaged)} (hami_rollout_evict_unmanaged allows it)")
    if with_data and not options.rollout_delete_local_data:
        found.append(f"the emptyDir data of {_all(with_data)} would be lost (hami_rollout_delete_local_data allows it)")
    return "; ".join(found)


def _has_local_data(pod: Object) -> bool:
    volumes = (volume["emptyDir"] or {} for volume in pod["spec"].get("volumes") or () if "emptyDir" in volume)
    return any(not volume.get("medium") for volume in volumes)


def _all(pods: Iterable[Object]) -> str:
    return ", ".join(map(name_of, pods))
