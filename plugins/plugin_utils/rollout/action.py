"""What the rollout's actions have in common."""

from functools import cached_property
from typing import Any

from ..action import ControllerAction
from ..lock_keeper import lock_of_run
from .options import read_options
from .work import Work


class RolloutAction(ControllerAction):
    @cached_property
    def hami_variables(self) -> dict[str, Any]:
        """A node's tasks must reach the same cluster as the plan, even if only localhost was told which."""
        return self.our_variables_in(self.variables["hostvars"]["localhost"]) | super().hami_variables

    @cached_property
    def work(self) -> Work:
        options = read_options(self.settings)
        return Work(self.cluster, self.settings, options, lock_of_run(self.cluster, self.scratch), self._say_any)

    def _say_any(self, *lines: str) -> None:
        if lines:
            self.say(*lines)
