"""Whether another node may start: the canary, the failure budget and the window."""

from collections.abc import Mapping

from ..text import counted, listed
from .plan import Plan
from .state import DONE, FAILED, State
from .window import span

_MEASURES = 5
_MARGIN = 1.2


def pace(name: str, states: Mapping[str, State]) -> float:
    """The seconds to allow for a node: the slowest of this rollout's last few, and a margin. Zero before the first."""
    return _MARGIN * max((states[node].seconds for node in _last_measured(name, states)), default=0)


def telling(plan: Plan, states: Mapping[str, State]) -> list[str]:
    """The few nodes whose states decide for the gate as all of them would."""
    nodes = [*_failed(plan, states), *_proven(plan, states)[:1], *_last_measured(plan.name, states)]
    return list(dict.fromkeys(nodes))


def why_stop(plan: Plan, states: Mapping[str, State], max_failures: int, now: float) -> str:
    failed = _failed(plan, states)
    if failed and not _proven(plan, states):
        return f"the canary, {failed[0]}, failed"
    if len(failed) > max_failures:
        return f"{counted(len(failed), 'node')} failed ({listed(failed)}); hami_rollout_max_failures is {max_failures}"
    if plan.window_end is None:
        return ""
    if (left := plan.window_end - now) <= 0:
        return "the window has closed"
    if left < (needed := pace(plan.name, states)):
        return f"the window had {span(left)} left, and a node needs {span(needed)}"
    return ""


def _last_measured(name: str, states: Mapping[str, State]) -> list[str]:
    measured = sorted((state.began, node) for node, state in states.items() if state.name == name and state.seconds)
    return [node for _, node in measured[-_MEASURES:]]


def _failed(plan: Plan, states: Mapping[str, State]) -> list[str]:
    """Between batches, a node is unfinished only if Ansible lost it."""
    return [
        node
        for node, state in states.items()
        if state.run == plan.run and (state.stage == FAILED or state.is_unfinished)
    ]


def _proven(plan: Plan, states: Mapping[str, State]) -> list[str]:
    before = set(plan.done)
    return [
        node
        for node, state in states.items()
        if (state.name, state.stage) == (plan.name, DONE) and (state.run == plan.run or node in before)
    ]
