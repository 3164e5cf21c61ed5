"""The controller's steps for one cordoned node. The role runs the host's steps between them."""

import time
from dataclasses import replace
from typing import Any

from ....runtime.hami.model.objects import Object
from ..cordon import set_cordon
from ..errors import SiteError
from ..lock import LockLost
from ..upgrade.plugin_swap import HAND_BACK, TAKE_OVER, swap
from . import gpu_operator, npu_operator
from .drain import drain, free_driver, resume_agent
from .health import check_node
from .options import GPU_OPERATOR, NPU_OPERATOR
from .plan import Plan, Target
from .reboot import check_holders, reboot_due, why_reboot
from .state import CHANGED, CHANGING, DONE, DRAINING, FAILED, LEFT, OWNER, PAUSE_LABEL, State, read_state
from .window import span
from .work import Work

Answer = dict[str, Any]
_LONGEST_REASON = 400
_DRIVER_SECONDS = 120  # A driver can load well after sshd.


class Procedure:
    def __init__(self, work: Work, plan: Plan, target: Target) -> None:
        self._work, self._plan, self._target, self._name = work, plan, target, target.node
        if not (state := read_state(work.node(target.node))):
            raise SiteError(f"The rollout's annotation was taken off {target.node}. Run the playbook again.")
        self._state: State = state

    def drain(self) -> Answer:
        try:
            return self._drain()
        except LockLost:
            raise
        except SiteError as error:
            # With pods still on it, the node must be neither rolled back nor rebooted.
            self._give_up(_sentence(str(error)))
            raise

    def _drain(self) -> Answer:
        limit, end = self._work.options.rollout_drain_timeout, self._plan.window_end
        seconds = min(limit, end - time.time()) if end else limit
        self._say("cordoned by an earlier run; resuming" if self._state.is_resumed else "cordoned; draining")
        if busy := drain(self._work, self._name, seconds):
            if seconds < limit and self._state.stage == DRAINING:
                self._end(LEFT, f"the window closed during the drain, while {busy}", is_healthy=True)
                return {"is_left": True, "needs_change": False}
            raise SiteError(
                f"After {span(seconds)} of draining, {busy}. See to that, or raise hami_rollout_drain_timeout."
            )
        needs_change = self._state.stage != CHANGED
        if needs_change:
            self._free_driver()
        return {"is_left": False, "needs_change": needs_change}

    def change(self, host: Object | None = None) -> Answer:
        """Makes the change if an operator does it; otherwise notes that the role is about to."""
        options = self._work.options
        if host and not self._target.is_npu:
            self._say(check_holders(options.rollout_reboot, host))
        self._save(stage=CHANGING)
        self._say("drained; making the change")
        if options.change == GPU_OPERATOR:
            gpu_operator.upgrade_driver(self._work, self._name)
        elif options.change == NPU_OPERATOR:
            npu_operator.upgrade_driver(self._work, self._name, self._state.boot_id)
        elif options.swaps_plugins:
            self._swap(options.change)
        if not options.uses_ssh:
            self._save(stage=CHANGED)
        return {}

    def decide_reboot(self, host: Object) -> Answer:
        """After the change, and after its undoing."""
        if self._state.stage != CHANGED:
            self._save(stage=CHANGED if self._state.stage == CHANGING else FAILED, boot_id=host["boot_id"])
        mode = self._work.options.rollout_reboot
        if why := why_reboot(mode, host, self._state, self._target.has_driver):
            self._say(f"rebooting, as {why}")
        patience = min(self._work.settings.timeout, _DRIVER_SECONDS) if self._target.has_driver else 0
        return {"changed": False, "reboots": bool(why), "patience": patience}

    def check(self, host: Object | None = None) -> Answer:
        work, notes = self._work, []
        if host and why_reboot(work.options.rollout_reboot, host, self._state, self._target.has_driver):
            raise SiteError("The host is due for a reboot, and has not rebooted.")
        if host and self._target.has_driver:
            if problem := host["driver_problem"]:
                raise SiteError(f"The driver does not work: {problem}")
            notes.append(f"driver {host['driver_version']}")
        if host and (due := reboot_due(host, self._target.has_driver)):
            notes.append(f"a reboot is due, as {due}")
        node = work.node(self._name)
        if midway := gpu_operator.is_midway(node) or npu_operator.is_midway(node):
            raise SiteError(f"It is not safe for pods: {midway}.")
        resume_agent(work, self._name)
        notes.append(check_node(work, self._target, host["boot_id"] if host else "", self._state.offered))
        if self._state.stage == FAILED:
            self._end(FAILED, f"{self._state.reason} It passes its checks, and is back in service.", is_healthy=True)
        else:
            self._end(DONE, "; ".join(notes), is_healthy=True)
        return {}

    def fail(self, reason: str) -> Answer:
        """Tells the role whether to undo the change, and whether to check the node once more."""
        stage, options = self._state.stage, self._work.options
        undoes = bool(self._state.undo or options.rollout_undo_tasks or options.swaps_plugins)
        if stage == CHANGING or (stage == CHANGED and undoes):
            self._save(stage=FAILED, reason=_sentence(reason))
            return {"undoes": undoes, "rechecks": True, "undo": self._state.undo}
        if self._state.is_unfinished:
            self._give_up(_sentence(reason))
        return {"undoes": False, "rechecks": False}

    def begin_undo(self, host: Object | None = None) -> Answer:
        """It takes the look only so that a host which is gone fails here."""
        self._say("rolling back")
        self._free_driver()
        if self._work.options.swaps_plugins:
            self._swap(HAND_BACK if self._work.options.change == TAKE_OVER else TAKE_OVER)
        return {}

    def note_undo(self) -> Answer:
        self._save(reason=f"{self._state.reason} It was rolled back.", undo=[])
        return {}

    def keep_cordoned(self, reason: str) -> Answer:
        again = "" if (reason := _sentence(reason)) in self._state.reason else f" Then: {reason}"
        self._end(FAILED, self._state.reason + again, is_healthy=False)
        return {}

    def _give_up(self, reason: str) -> None:
        if self._state.stage == DRAINING:
            self._end(FAILED, f"{reason} It was not changed, and is back in service.", is_healthy=True)
        else:
            self._end(FAILED, reason, is_healthy=False)

    def _free_driver(self) -> None:
        if not (self._target.is_npu or self._work.options.swaps_plugins):
            free_driver(self._work, self._name)

    def _swap(self, kind: str) -> None:
        self._save(offered={})  # Each plugin counts the cards in its own way, and the swap waits for them.
        swap(self._work.cluster, self._work.settings, self._name, kind, self._work.say)

    def _save(self, **changes: Any) -> None:
        self._state = replace(self._state, **changes)
        self._work.mark(self._name, **self._state.as_metadata())

    def _end(self, stage: str, reason: str, is_healthy: bool) -> None:
        is_measured = stage == DONE and not self._state.is_resumed
        seconds = round(time.time() - self._state.began, 1) if is_measured else 0
        state = replace(self._state, stage=stage, reason=reason, seconds=seconds)
        metadata = {"labels": {PAUSE_LABEL: None}, **(replace(state, undo=[]) if is_healthy else state).as_metadata()}
        if not is_healthy:
            self._work.mark(self._name, **metadata)
        elif not set_cordon(self._work.cluster, self._name, OWNER, False, metadata):
            self._say("someone else has cordoned it meanwhile, so it stays cordoned")
        self._say(f"{stage}{'' if is_healthy else ', and stays cordoned'}: {reason}")

    def _say(self, text: str) -> None:
        self._work.say(f"{self._name}: {text}")


def _sentence(message: str) -> str:
    """Ansible has shown all of it. Events and logs follow the first paragraph, indented."""
    text = " ".join(message.partition("\n  ")[0].split())[:_LONGEST_REASON]
    return f"{text.rstrip('.:')}."
