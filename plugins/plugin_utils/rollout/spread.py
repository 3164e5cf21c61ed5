"""Parting the scheduler's replicas, which drains gather on the nodes that were done first."""

from ....runtime.hami.model.objects import Object
from ..doctor.parts import leaders_among
from ..errors import SiteError
from ..objects import by_node, is_ready, is_terminating
from ..site.nearby import scheduler_pods
from ..site.snapshot import SCHEDULER
from .eviction import evict
from .tenancy import can_move
from .work import NODES, Work


def spread_scheduler(work: Work) -> None:
    """The chart's spread rule places each replacement. The rollout has not failed if that does not work."""
    try:
        _spread(work)
    except SiteError as error:
        work.say(f"The scheduler's replicas may share a node: {error}")


def _spread(work: Work) -> None:
    replicas = _replicas(work)
    if not all(map(is_ready, replicas)) or work.installed_values().get("scheduler", {}).get("nodeName"):
        return
    leaders = leaders_among(replicas)
    on_node = by_node(sorted(replicas, key=lambda pod: pod not in leaders))
    for pod in (pod for pods in on_node.values() for pod in pods[1:]):
        taken = {one["spec"].get("nodeName") for one in _replicas(work)}
        free = (node for node in work.cluster.items(NODES) if node["metadata"]["name"] not in taken)
        if can_move(pod, free):
            _replace(work, pod)


def _replicas(work: Work) -> list[Object]:
    return [pod for pod in scheduler_pods(work.cluster, work.settings.namespace) if not is_terminating(pod)]


def _replace(work: Work, pod: Object) -> None:
    count = len(_replicas(work))

    def obstacle() -> str:
        return "" if sum(map(is_ready, _replicas(work))) >= count else "its new replica is not ready"

    work.lock.confirm()
    if evict(work, pod):
        work.say(f"Moving a scheduler replica off {pod['spec']['nodeName']}, which has more than one.")
        remedy = f"See `kubectl get pods -n {work.settings.namespace} -o wide`."
        work.require(SCHEDULER, work.settings.timeout, obstacle, remedy)
