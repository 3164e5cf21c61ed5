"""Labels the GPU nodes and installs the chart, as planned."""

import json

from ..plugin_utils.action import ControllerAction, Result, diff_of
from ..plugin_utils.site import helm


class ActionModule(ControllerAction):
    def act(self) -> Result:
        plan = json.loads(json.dumps(self.arguments["plan"]))  # Sheds Ansible's own types.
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
