"""The modules that edit a runtime's files: read on the node, plan here, where TOML can be parsed, and write there."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import PurePosixPath
from typing import Any, ClassVar

from ..module_utils.editing import diff_of
from ..module_utils.goals import HANDLER
from .errors import SiteError
from .node_action import NodeAction, Result
from .plan.runtime_config import RuntimeConfig
from .plan.toml_edits import Edit, combined
from .text import is_dns_label

Options = Mapping[str, Any]
_SHARED = {
    "handler": {"type": "str", "default": HANDLER},
    "binary": {"type": "str"},
    "default": {"type": "bool", "default": False},
    "cdi": {"type": "bool", "default": False},
    "nri": {"type": "bool", "default": False},
}


class ConfigAction(NodeAction):
    own_options: ClassVar[dict[str, dict[str, Any]]]

    def plan(self, options: Options) -> tuple[list[Edit], Result]:
        """The edits, and what else the result should hold."""
        raise NotImplementedError

    def act(self) -> Result:
        _, options = self.validate_argument_spec(argument_spec=_SHARED | self.own_options)
        if not is_dns_label(options["handler"] or ""):
            raise SiteError(f"handler is {options['handler']!r}. Use lower-case letters, digits and hyphens.")
        if not PurePosixPath(options["path"] or "").is_absolute():
            raise SiteError(f"path is {options['path']!r}. Give an absolute path on the node.")
        try:
            planned, result = self.plan(options)
        except SiteError as error:
            raise SiteError(f"{str(error).rstrip('.')}. No file was changed.") from error
        edits = combined(planned)
        if edits and not self._task.check_mode:
            result |= self.call("runtime_files", edits=[asdict(edit) for edit in edits])
        if self._task.diff:
            result["diff"] = [diff_of(edit.path, edit.lines, edit.addition) for edit in edits]
        return {**result, "changed": bool(edits) and not result.get("failed"), "files": [edit.path for edit in edits]}

    def read_files(self, **arguments: object) -> Result:
        found = self.read("runtime_files", **arguments)
        if found.get("failed"):
            raise SiteError(f"{found['msg']} {found.get('module_stderr', '')}".strip())
        return found


def edits_for(config: RuntimeConfig, options: Options) -> list[Edit]:
    return [
        *config.handler(options["handler"], options["binary"] or ""),
        *(config.default(options["handler"]) if options["default"] else ()),
        *(config.cdi() if options["cdi"] else ()),
        *(config.nri() if options["nri"] else ()),
    ]
