"""Creates the namespace and writes the planned changes into the site record."""

from ..plugin_utils.action import ControllerAction, Result
from ..plugin_utils.site.record import append_to_record


class ActionModule(ControllerAction):
    def act(self) -> Result:
        plan, namespace = self.arguments["plan"], self.settings.namespace
        if plan["record"] and not self.check_mode:
            if plan["namespace"]:
                self.cluster.create("/api/v1/namespaces", {"metadata": plan["namespace"]})
            append_to_record(self.cluster, namespace, plan["record"])
        return {"changed": bool(plan["record"])}
