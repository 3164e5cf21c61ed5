"""Tells what an upgrade left as it was."""

from ..plugin_utils.action import Result
from ..plugin_utils.upgrade.acting import UpgradeAction
from ..plugin_utils.upgrade.shims import describe_other_shims, pods_on_other_shims
from ..plugin_utils.upgrade.wording import describe_left


class ActionModule(UpgradeAction):
    def act(self) -> Result:
        pods = [] if self.check_mode else pods_on_other_shims(self.work)
        self.say(*([] if self.check_mode else describe_other_shims(pods)), *describe_left(self.arguments["left"]))
        return {"other_shims": pods}
