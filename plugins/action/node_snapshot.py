"""Runs the node_snapshot module, and keeps the runtime's files out of the result."""

from ..plugin_utils.node_action import NodeAction, Result
from ..plugin_utils.site.hosts import digest_snapshot


class ActionModule(NodeAction):
    module = "node_snapshot"

    def act(self) -> Result:
        result = self.read(self.module)
        if "snapshot" in result:
            result["snapshot"] = digest_snapshot(result["snapshot"])
        return result
