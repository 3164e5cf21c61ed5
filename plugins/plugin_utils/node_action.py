"""What the actions that read a node's configuration have in common."""

from collections.abc import Mapping
from typing import Any

from ansible.plugins.action import ActionBase

from .errors import SiteError

Result = dict[str, Any]


class NodeAction(ActionBase):  # type: ignore[misc]
    _supports_check_mode = True

    def act(self) -> Result:
        raise NotImplementedError

    def run(self, tmp: None = None, task_vars: Mapping[str, Any] | None = None) -> Result:
        super().run(tmp, task_vars)
        self._variables = task_vars
        try:
            return self.act()
        except SiteError as error:
            return {"failed": True, "msg": str(error)}
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)

    def call(self, module: str, **arguments: object) -> Result:
        return dict(self._execute_module(f"hami.gpu.{module}", arguments, task_vars=self._variables))

    def read(self, module: str, **arguments: object) -> Result:
        """For an answer that holds files, which a verbose run would otherwise print with their credentials."""
        context = self._connection._play_context
        was_hidden, context.no_log = context.no_log, True
        try:
            result = self.call(module, **arguments)
        finally:
            context.no_log = was_hidden
        # An answer that could not be parsed comes back as text.
        result.pop("module_stdout", None)
        return result
