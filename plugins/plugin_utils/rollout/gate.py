"""Whether another node may start: the canary, the failure budget and the window."""

from collections.abc import Iterable, Mapping

from ..text import counted, listed
from .plan import Plan
from .state import DONE, FAILED, State
from .window import span

_MEASURES = 5
_MARGIN = 1.2


def pace(name: str, states: Iterable[State]) -> float:
    """The seconds to allow for a node: the slowest of this rollout's last few, and a margin. Zero before the first."""
    measured = sorted((state.began, state.seconds) for state in states if state.name == name and state.seconds)
    return _MARGIN * max((seconds for _, seconds in measured[-_MEASURES:]), default=0)


def why_stop(plan: Plan, states: Mapping[str, State], max_failures: int, now: float) -> str:
    ours = {node: state for node, state in states.items() if state.name == plan.name}
    of_run = {node: state for node, state in ours.items() if state.run == plan.run}
    # Between batches, a node is unfinished only if Ansible lost it.
    failed = [node for node, state in of_run.items() if state.stage == FAILED or state.is_unfinished]
    is_proven = any(state.stage == DONE and (node in of_run or node in plan.done) for node, state in ours.items())
    if failed and not is_proven:
        return f"the canary, {failed[0]}, failed"
    if len(failed) > max_failures:
        return f"{counted(len(failed), 'node')} failed ({listed(failed)}); hami_rollout_max_failures is {max_failures}"
    if plan.window_end is None:
        return ""
    if (left := plan.window_end - now) <= 0:
        return "the window has closed"
    if left < (needed := pace(plan.name, ours.values())):
        return f"the window had {span(left)} left, and a node needs {span(needed)}"
    return ""
