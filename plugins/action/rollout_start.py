"""Reads the rollout's variables and the user's tasks, and takes the lock."""

import time
from pathlib import Path

from ansible.errors import AnsibleError
from ansible.playbook.helpers import load_list_of_blocks

from ..plugin_utils.action import ControllerAction, Result
from ..plugin_utils.errors import SiteError
from ..plugin_utils.lock_keeper import hold_lock, lock_of_run
from ..plugin_utils.rollout.options import read_options
from ..plugin_utils.rollout.window import read_window


class ActionModule(ControllerAction):
    def act(self) -> Result:
        if self.variables.get("ansible_limit"):
            raise SiteError("A rollout needs every host and localhost. Use hami_rollout_nodes instead of --limit.")
        options = read_options(self.settings)
        window_end = read_window(options.rollout_until, time.time())
        for key, path in options.task_files.items():
            self._check_tasks(f"hami_rollout_{key}", path)
        if not self.check_mode:
            hold_lock(lock_of_run(self.cluster, self.scratch), self.settings, self.say)
        return {
            "change": options.change,
            "uses_ssh": options.uses_ssh,
            "window_end": window_end,
            "change_timeout": options.rollout_change_timeout,
            **options.task_files,
        }

    def _check_tasks(self, variable: str, path: str) -> None:
        """Ansible itself would read the file only once a node is drained."""
        if not Path(path).is_file():
            raise SiteError(f"{variable} names {path}, which is not a file on the controller.")
        try:
            tasks = self._loader.load_from_file(path, trusted_as_template=True)
            if not (tasks and isinstance(tasks, list)):
                raise SiteError(f"{variable} names {path}, which holds no list of tasks.")
            play = self._task.get_play()
            self._loader.set_basedir(str(Path(path).parent))  # For the files that it imports.
            load_list_of_blocks(tasks, play, variable_manager=play.get_variable_manager(), loader=self._loader)
        except AnsibleError as error:
            raise SiteError(f"{variable} names {path}, whose tasks Ansible cannot read: {error}") from error
