"""Labels the GPU nodes and installs the chart, as planned."""

from ..plugin_utils.action import ControllerAction, Result, diff_of
from ..plugin_utils.settings import plain
from ..plugin_utils.site import helm


class ActionModule(ControllerAction):
    def act(self) -> Result:
        plan = plain(self.arguments["plan"])
        release, labels = plan["release"], plan["labels"]
        if not self.check_mode:
            for node, added in labels.items():
                self.cluster.patch(f"/api/v1/nodes/{node}", {"metadata": {"labels": added}})
            if release["reason"]:
                helm.install(self.settings, release["values"], release["chart_digest"])
        diffs = [
            diff_of("node labels", {}, labels),
            diff_of("Helm values", release["installed_values"], release["values"]),
        ]
        return {"changed": bool(labels or release["reason"]), "diff": diffs}
