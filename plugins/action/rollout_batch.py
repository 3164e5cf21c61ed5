"""Cordons those nodes of a batch that may start."""

from ..plugin_utils.action import Result
from ..plugin_utils.rollout.action import RolloutAction
from ..plugin_utils.rollout.batch import begin_batch
from ..plugin_utils.rollout.plan import load_plan


class ActionModule(RolloutAction):
    def act(self) -> Result:
        plan = load_plan(self.scratch)
        begun = begin_batch(self.work, plan, self.arguments["hosts"])
        plan.save(self.scratch)
        if plan.stopped:
            self.say(f"No further node starts: {plan.stopped}.")
        return {
            "changed": bool(begun),
            "begun": [target.host for target in begun],
            "waiting": plan.waiting_hosts,
            "is_stopped": bool(plan.stopped),
        }
