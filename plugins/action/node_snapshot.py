"""Runs the node_snapshot module, and keeps the runtime's files out of the result."""

from ..plugin_utils.node_action import NodeAction, Result
from ..plugin_utils.site.hosts import digest_snapshot


class ActionModule(NodeAction):
    def act(self) -> Result:
        result = self.read("node_snapshot")
        if "snapshot" in result:
            result["snapshot"] = digest_snapshot(result["snapshot"])
        return result
