"""Runs the node_snapshot module, and keeps containerd's files out of the result."""

from typing import Any

from ansible.plugins.action import ActionBase

from ..plugin_utils.site.hosts import digest_snapshot


class ActionModule(ActionBase):  # type: ignore[misc]
    _supports_check_mode = True

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        result: dict[str, Any] = self._execute_module(task_vars=task_vars)
        self._remove_tmp_path(self._connection._shell.tmpdir)
        if "snapshot" in result:
            result["snapshot"] = digest_snapshot(result["snapshot"])
        return result
