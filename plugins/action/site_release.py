"""Labels the GPU nodes and installs the chart, as planned."""

import json

import yaml

from ..plugin_utils.action import ControllerAction, Result
from ..plugin_utils.site import helm


class ActionModule(ControllerAction):
    def act(self) -> Result:
        plan = json.loads(json.dumps(self.arguments["plan"]))  # Sheds Ansible's own types, which YAML cannot write.
        release, labels = plan["release"], plan["labels"]
        if not self.check_mode:
            for node, added in labels.items():
                self.cluster.patch(f"/api/v1/nodes/{node}", {"metadata": {"labels": added}})
            if release["reason"]:
                helm.install(self.settings, release["values"], release["chart_digest"])
        diffs = [
            _diff("node labels", {}, labels),
            _diff("Helm values", release["installed_values"], release["values"]),
        ]
        return {"changed": bool(labels or release["reason"]), "diff": diffs}


def _diff(title: str, before: object, after: object) -> Result:
    texts = {side: yaml.safe_dump(tree) if tree else "" for side, tree in (("before", before), ("after", after))}
    return {"before_header": title, "after_header": title, **texts}
