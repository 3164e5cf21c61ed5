"""Replaces the running release, ours or HAMi's, as planned. A step that fails is undone."""

from functools import partial

from ...runtime.hami.model.vocabulary import read_vocabulary
from ..plugin_utils.action import Result, diff_of
from ..plugin_utils.errors import SiteError
from ..plugin_utils.plan.values import effective
from ..plugin_utils.settings import plain
from ..plugin_utils.site import helm
from ..plugin_utils.site.sources import chart_file
from ..plugin_utils.upgrade.acting import UpgradeAction
from ..plugin_utils.upgrade.agents import unfinished_since
from ..plugin_utils.upgrade.hami_release import find_hami
from ..plugin_utils.upgrade.history import last_deployed
from ..plugin_utils.upgrade.move import Move, Pace
from ..plugin_utils.upgrade.plan import FROM_HAMI, Upgrade
from ..plugin_utils.upgrade.stored import WayBack, read_way_back, write_carried_values, write_way_back
from ..plugin_utils.upgrade.takeover import take_over


class ActionModule(UpgradeAction):
    def act(self) -> Result:
        arguments = plain(self.arguments)
        upgrade, release = Upgrade(**arguments["upgrade"]), arguments["release"]
        if upgrade.carried and not self.check_mode:
            write_carried_values(self.cluster, self.settings.namespace, upgrade.carried)
        if upgrade.route and not self.check_mode:
            digest, namespace = release["chart_digest"], self.settings.namespace
            installs = [partial(helm.install, self.settings, values, digest) for values in upgrade.stages]
            if upgrade.route == FROM_HAMI:
                words = read_vocabulary(effective(chart_file("values.yaml"), upgrade.stages[0]))
                take_over(self.work, self._way_back(upgrade), words, installs[0])
            else:
                good = unfinished_since(self.cluster, namespace) or last_deployed(self.cluster, namespace)
                Move(self.work, self.settings.of(Pace), upgrade.load).run(installs, undo_to=good, fallback=good)
        diff = diff_of("Helm values", release["installed_values"], release["values"])
        return {"changed": bool(upgrade.route or upgrade.carried), "diff": diff if upgrade.route else []}

    def _way_back(self, upgrade: Upgrade) -> WayBack:
        """Read here, and not with the plan, since it holds a private key that no task's result may show."""
        namespace = self.settings.namespace
        if upgrade.carried and (hami := find_hami(self.cluster)):  # A resumed run carries nothing anew.
            write_way_back(self.cluster, namespace, hami.way_back())
        if not (way_back := read_way_back(self.cluster, namespace)):
            raise SiteError("HAMi was removed while this run was being planned. Run hami.gpu.site.")
        return way_back
