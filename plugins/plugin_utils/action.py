"""What the actions that run on the controller have in common."""

import gc
import json
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml
from ansible import constants
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from .errors import SiteError
from .settings import Settings, ours, read_settings
from .site.cluster import Cluster, connect

Result = dict[str, Any]
# At Python's 700, most of the time for decoding a list of nodes or pods goes into looking for cycles in it.
_OBJECTS_PER_COLLECTION = 200_000


def diff_of(title: str, before: object, after: object) -> Result:
    # Through JSON, which sheds Ansible's own types: YAML cannot write them.
    trees = json.loads(json.dumps({"before": before, "after": after}))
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
        gc.set_threshold(_OBJECTS_PER_COLLECTION)  # In this task's own process.
        self.variables = task_vars or {}
        try:
            self.settings = read_settings(self.hami_variables)
            return {"changed": False, **self.act()}
        except SiteError as error:
            return {"failed": True, "msg": str(error)}

    @cached_property
    def hami_variables(self) -> dict[str, Any]:
        return {name: self._templar.template(self.variables[name]) for name in ours(self.variables)}

    @cached_property
    def cluster(self) -> Cluster:
        return connect(self.settings.kubeconfig, self.settings.context, self.scratch / "discovery.json")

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
