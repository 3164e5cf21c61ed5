"""Tells what an upgrade left as it was."""

from ..plugin_utils.action import Result
from ..plugin_utils.upgrade.acting import UpgradeAction
from ..plugin_utils.upgrade.shims import find_other_shims
from ..plugin_utils.upgrade.wording import describe_left


class ActionModule(UpgradeAction):
    def act(self) -> Result:
        self.say(*describe_left(self.arguments["left"]))
        if self.check_mode:
            return {}
        shims = find_other_shims(self.work)
        self.say(*shims.describe())
        return {"other_shims": shims.pods}
