"""One of the controller's steps for the cordoned node that this host stands for."""

from ..plugin_utils.action import Result
from ..plugin_utils.errors import SiteError
from ..plugin_utils.rollout.action import RolloutAction
from ..plugin_utils.rollout.plan import load_plan
from ..plugin_utils.rollout.procedure import Procedure
from ..plugin_utils.rollout.work import wait_out


class ActionModule(RolloutAction):
    def act(self) -> Result:
        arguments = dict(self.arguments)
        step, look = arguments.pop("step"), arguments.pop("look", {})
        if look.get("unreachable"):
            raise SiteError(f"The host cannot be reached: {look['msg']}")
        if "state" in look:
            arguments["host"] = look["state"]
        if silence := wait_out(self._greet, self.settings.timeout, self.say):
            raise SiteError(silence)
        plan = load_plan(self.scratch)
        target = next(target for target in plan.targets if target.host == self.variables["inventory_hostname"])
        return {"changed": True, **getattr(Procedure(self.work, plan, target), step)(**arguments)}

    def _greet(self) -> str:
        """The API server may be starting on the node that has just rebooted."""
        self.work.lock.confirm()
        return ""
