"""What the actions that run on the controller have in common."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml
from ansible import constants
from ansible.errors import AnsibleError, AnsibleValueOmittedError
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from .checks.finding import stop_on
from .checks.variables import check_namespace_name
from .errors import SiteError
from .settings import Settings, ours, plain, read_settings
from .site.cluster import Cluster, connect

Result = dict[str, Any]


def diff_of(title: str, before: object, after: object) -> Result:
    trees = plain({"before": before, "after": after})
    texts = {side: yaml.safe_dump(tree) if tree else "" for side, tree in trees.items()}
    return {"before_header": title, "after_header": title, **texts}


class ControllerAction(ActionBase):  # type: ignore[misc]
    _requires_connection = False
    _supports_check_mode = True

    settings: Settings
    variables: Mapping[str, Any]

    def act(self) -> Result:
        raise NotImplementedError

    def run(self, tmp: None = None, task_vars: Mapping[str, Any] | None = None) -> Result:
        super().run(tmp, task_vars)
        self.variables = task_vars or {}
        try:
            self._check_inventory_was_read()
            self.settings = read_settings(self.hami_variables)
            stop_on(check_namespace_name(self.settings.namespace))
            return {"changed": False, **self.act()}
        except SiteError as error:
            return {"failed": True, "msg": str(error)}

    def _check_inventory_was_read(self) -> None:
        """Ansible only warns of one that it cannot read, and we would go on with defaults, on the default cluster."""
        parsed = self._task.get_variable_manager()._inventory._inventory.processed_sources
        for source in set(self.variables["ansible_inventory_sources"]) - {*parsed, *constants.DEFAULT_HOST_LIST}:
            if not Path(source).exists():
                raise SiteError(f"The inventory {source} does not exist. Check the path after -i.")
            if Path(source).is_file():
                raise SiteError(f"The inventory {source} cannot be read. See Ansible's warning above.")

    @cached_property
    def hami_variables(self) -> dict[str, Any]:
        return self.our_variables_in(self.variables)

    def our_variables_in(self, variables: Mapping[str, Any]) -> dict[str, Any]:
        found = {}
        for name in ours(variables):
            try:
                found[name] = self._templar.template(variables[name])
            except AnsibleValueOmittedError:
                continue
            except AnsibleError as error:
                raise SiteError(
                    f"{name} cannot be worked out for {variables['inventory_hostname']}: {error.message.rstrip('.')}. "
                    "Correct it, or put !unsafe before text whose braces are not meant for Ansible."
                ) from error
        return found

    @cached_property
    def cluster(self) -> Cluster:
        return connect(self.settings.kubeconfig, self.settings.context, self.scratch)

    @property
    def scratch(self) -> Path:
        """Private to this run, and removed by Ansible when it ends."""
        return Path(constants.DEFAULT_LOCAL_TMP)

    @property
    def arguments(self) -> Mapping[str, Any]:
        return dict(self._task.args)

    @property
    def check_mode(self) -> bool:
        return bool(self._task.check_mode)

    @staticmethod
    def say(*lines: str) -> None:
        Display().display("\n".join(f"  {line}".rstrip() for line in lines))
