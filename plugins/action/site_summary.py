"""Tells a person how the run ended."""

from ..plugin_utils.action import ControllerAction, Result
from ..plugin_utils.plan.wording import describe_exposures, summarize


class ActionModule(ControllerAction):
    def act(self) -> Result:
        plan = self.arguments["plan"]
        if self.check_mode:
            steps = [f"- {step}" for step in plan["steps"]] or ["- change nothing"]
            lines = ["Check mode changed nothing. A real run would:", *steps, "- run the smoke Job"]
            lines += describe_exposures(plan["injection"]["exposures"])
        else:
            lines = summarize(plan, self.arguments["cards"], self.arguments["layouts"], self.arguments["verdict"])
        self.say(*lines)
        return {"summary": lines}
