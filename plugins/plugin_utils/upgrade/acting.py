"""What the actions that change the release have in common."""

from functools import cached_property

from ..action import ControllerAction
from ..lock_keeper import lock_of_run
from .work import Work


class UpgradeAction(ControllerAction):
    @cached_property
    def work(self) -> Work:
        return Work(self.cluster, self.settings, self.say, lock_of_run(self.cluster, self.scratch).confirm)
