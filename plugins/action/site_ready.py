"""Waits until every planned GPU node offers its cards and GPU pods are admitted."""

from ..plugin_utils.action import ControllerAction, Result
from ..plugin_utils.plan.values import effective
from ..plugin_utils.plan.wording import describe_cards
from ..plugin_utils.site.readiness import wait_until_ready
from ..plugin_utils.site.sources import chart_file


class ActionModule(ControllerAction):
    def act(self) -> Result:
        if self.check_mode:
            return {"skipped": True, "msg": "Check mode installs nothing to wait for."}
        plan = self.arguments["plan"]
        values = effective(chart_file("values.yaml"), plan["release"]["values"])
        nodes = wait_until_ready(self.cluster, self.settings, values, plan["gpu_nodes"], self.say)
        return {"cards": sum(len(node.cards) for node in nodes), "layouts": describe_cards(nodes)}
