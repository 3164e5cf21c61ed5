"""Grants the agent's SecurityContextConstraints to one account."""

import re

from ..plugin_utils.action import ControllerAction, Result, diff_of
from ..plugin_utils.errors import SiteError
from ..plugin_utils.site.scc import Grant, apply_change, plan_changes

_OPTIONS = {
    "name": {"type": "str", "default": "hami-device-plugin"},
    "create": {"type": "bool", "default": True},
    "service_account": {"type": "str", "default": "hami-device-plugin"},
    "namespace": {"type": "str"},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
}
_OBJECT_NAME = re.compile(r"[a-z0-9]([-a-z0-9.]{0,240}[a-z0-9])?")


class ActionModule(ControllerAction):
    def act(self) -> Result:
        _, given = self.validate_argument_spec(_OPTIONS)
        names = {key: given[key] for key in ("name", "service_account")}
        names["namespace"] = given["namespace"] or self.settings.namespace
        for option, name in names.items():
            if not _OBJECT_NAME.fullmatch(name or ""):
                raise SiteError(f"{option} is {name!r}. Give a name of lower-case letters, digits, `-` and `.`.")
        grant = Grant(create=given["create"], **names)
        changes = plan_changes(self.cluster, grant, removes=given["state"] == "absent")
        for change in () if self.check_mode else changes:
            apply_change(self.cluster, change)
        return {"changed": bool(changes), "diff": [diff_of(one.title, one.before, one.after) for one in changes]}
