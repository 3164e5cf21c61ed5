"""Draining a cordoned node, and making its last pods let go of the driver."""

from collections.abc import Sequence

from ....runtime.hami.model.objects import Object
from ..objects import is_terminating, name_of, pods_of
from ..site.snapshot import AGENT, SCHEDULER
from ..text import counted, listed
from .eviction import evict
from .outlook import Outlook
from .state import PAUSE_LABEL
from .tenancy import sort_pods
from .work import GiveUp, Work


def drain(work: Work, name: str, seconds: float) -> str:
    """Returns what still kept the node busy when the time ran out."""

    def remaining() -> str:
        outlook = Outlook(work)
        tenancy = outlook.tenancy(name)
        if lost := outlook.losses(tenancy):  # A pod can arrive between the look and the cordon.
            raise GiveUp(f"The drain stopped, as {lost}.")
        held = [pod for pod in tenancy.leaving if not is_terminating(pod) and not evict(work, pod)]
        if held and all(map(outlook.budgets_of, held)):
            return outlook.held_by(held)
        stopping = _stopping_replicas(work, tenancy.leaving)
        return _still_there([pod for pod in tenancy.leaving if pod not in stopping])

    return work.wait(name, seconds, remaining)


def free_driver(work: Work, name: str) -> None:
    """Stops the agent, which holds NVML, and then the DaemonSets' GPU pods, which cannot start again without it."""
    work.mark(name, labels={PAUSE_LABEL: "true"})
    seconds, remedy = work.options.rollout_drain_timeout, "Find out why, or raise hami_rollout_drain_timeout."

    def ours() -> str:
        pods = work.pods_on(name)
        return _still_there([*_our(work, AGENT, pods), *_stopping_replicas(work, pods)])

    work.require(name, seconds, ours, remedy)
    daemons = {pod["metadata"]["uid"] for pod in sort_pods(work.pods_on(name), tuple, "").daemons}

    def remaining() -> str:
        pods = [pod for pod in work.pods_on(name) if pod["metadata"]["uid"] in daemons]
        for pod in pods:
            evict(work, pod)
        return _still_there(pods)

    work.require(name, seconds, remaining, remedy)


def resume_agent(work: Work, name: str) -> None:
    work.mark(name, labels={PAUSE_LABEL: None})


def _our(work: Work, component: str, pods: Sequence[Object]) -> list[Object]:
    return [pod for pod in pods_of(component, pods) if pod["metadata"]["namespace"] == work.settings.namespace]


def _stopping_replicas(work: Work, pods: Sequence[Object]) -> list[Object]:
    """They hold no card and linger for some seconds, in which the agent can stop too."""
    return list(filter(is_terminating, _our(work, SCHEDULER, pods)))


def _still_there(pods: Sequence[Object]) -> str:
    return f"it still has {counted(len(pods), 'pod')}: {listed(map(name_of, pods))}" if pods else ""
