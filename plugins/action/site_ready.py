"""Waits until every planned GPU node offers its cards and GPU pods are admitted."""

from dataclasses import asdict

from ..plugin_utils.action import ControllerAction, Result
from ..plugin_utils.plan.values import effective
from ..plugin_utils.site.readiness import wait_until_ready
from ..plugin_utils.site.sources import chart_file


class ActionModule(ControllerAction):
    def act(self) -> Result:
        if self.check_mode:
            return {"skipped": True, "msg": "Check mode installs nothing to wait for."}
        plan = self.arguments["plan"]
        values = effective(chart_file("values.yaml"), plan["release"]["values"])
        nodes = wait_until_ready(self.cluster, self.settings, values, plan["gpu_nodes"], self.say)
        return {"nodes": [{"name": node.name, "cards": [asdict(card) for card in node.cards]} for node in nodes]}
