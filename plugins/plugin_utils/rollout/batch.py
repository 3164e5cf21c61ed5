"""Starting the next batch: a last look at each node, the gate, and the cordons."""

import time
from collections.abc import Sequence
from dataclasses import replace

from ....runtime.hami.model.objects import Object
from ..cordon import set_cordon
from ..site.nearby import nodes_named
from .forecast import Forecast
from .gate import pace, telling, why_stop
from .health import accelerators_of, boot_id_of
from .outlook import Census, Obstacle, Outlook
from .plan import SKIPPED, Plan, Target
from .state import CHANGED, CHANGING, DRAINING, OWNER, State, is_held, read_state, read_states
from .work import Work


def begin_batch(work: Work, plan: Plan, hosts: Sequence[str]) -> list[Target]:
    """Returns the targets that it cordoned, and notes in the plan what became of the others."""
    targets = [target for target in plan.targets if target.host in hosts]
    states = _pass_gate(work, plan)
    if plan.stopped:
        return []
    seconds: float = work.options.rollout_drain_timeout
    if plan.window_end:
        seconds = min(seconds, plan.window_end - pace(plan.name, states) - time.time())
    obstacles = _lasting_obstacles(work, [target.node for target in targets], seconds)
    plan.passed_over |= {name: (obstacle.result, obstacle.why) for name, obstacle in obstacles.items()}
    plan.tried += obstacles
    work.say(*(f"{name}: {obstacle.result}, as {obstacle.why}" for name, obstacle in obstacles.items()))
    _pass_gate(work, plan)  # The wait took time.
    if plan.stopped or not (free := [target for target in targets if target.node not in obstacles]):
        return []
    forecast = Forecast(Outlook(work) if plan.is_large else Census(work))
    work.say(f"Node {len(plan.tried) + 1} of {len(plan.targets)}:", *forecast.of([target.node for target in free]))
    work.lock.confirm()
    begun = []
    for target in free:
        plan.tried.append(target.node)
        state = first_state(plan, target, work.node(target.node), time.time())
        if set_cordon(work.cluster, target.node, OWNER, True, state.as_metadata()):
            begun.append(target)
            plan.watched.append(target.node)
        else:
            plan.passed_over[target.node] = (SKIPPED, "someone else has just cordoned it")
    return begun


def _pass_gate(work: Work, plan: Plan) -> dict[str, State]:
    states = read_states(nodes_named(work.cluster, plan.watched).values())
    plan.watched = telling(plan, states)
    plan.stopped = plan.stopped or why_stop(plan, states, work.options.rollout_max_failures, time.time())
    return states


def _lasting_obstacles(work: Work, names: Sequence[str], seconds: float) -> dict[str, Obstacle]:
    """Waits, with nothing cordoned, for budgets whose pods are still starting elsewhere."""

    def look() -> dict[str, Obstacle]:
        outlook = Outlook(work)
        return {name: obstacle for name in names if (obstacle := outlook.obstacle(name))}

    work.wait(", ".join(names), seconds, lambda: "; ".join(one.why for one in look().values() if one.may_pass))
    return look()


def first_state(plan: Plan, target: Target, node: Object, now: float) -> State:
    fresh = State(
        plan.name,
        plan.run,
        DRAINING,
        began=now,
        boot_id=boot_id_of(node),
        offered=accelerators_of(node),
        undo=target.undo,
        must_reboot=target.must_reboot,
    )
    if not ((earlier := read_state(node)) and is_held(node)):
        return fresh
    # With its agent stopped or its driver broken, the node no longer shows what it should offer.
    resumed = replace(fresh, is_resumed=True, offered=earlier.offered)
    if earlier.stage == DRAINING:
        return resumed
    if earlier.name != plan.name:
        return replace(resumed, stage=CHANGING)
    undo = [*earlier.undo, *(entry for entry in target.undo if entry not in earlier.undo)]
    stage, must_reboot = CHANGED if earlier.stage == CHANGED else CHANGING, target.must_reboot or earlier.must_reboot
    return replace(resumed, stage=stage, boot_id=earlier.boot_id, undo=undo, must_reboot=must_reboot)
