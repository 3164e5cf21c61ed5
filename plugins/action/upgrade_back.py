"""Goes back to the previous version, or to HAMi after a migration."""

from collections import Counter
from functools import partial

from ...runtime.hami.model.vocabulary import read_vocabulary
from ..plugin_utils.action import Result
from ..plugin_utils.checks.finding import stop_on
from ..plugin_utils.errors import SiteError
from ..plugin_utils.lock_keeper import hold_lock, lock_of_run
from ..plugin_utils.objects import holds_gpus, is_selected
from ..plugin_utils.plan.values import agent_selector, effective
from ..plugin_utils.site import helm
from ..plugin_utils.site.snapshot import ready_nodes, unfinished_pods
from ..plugin_utils.site.sources import chart_file
from ..plugin_utils.upgrade import history
from ..plugin_utils.upgrade.acting import UpgradeAction
from ..plugin_utils.upgrade.agents import unfinished_since
from ..plugin_utils.upgrade.move import Move, Pace
from ..plugin_utils.upgrade.plan import check_pace
from ..plugin_utils.upgrade.shims import find_other_shims
from ..plugin_utils.upgrade.stored import WayBack, read_way_back, with_carried_values
from ..plugin_utils.upgrade.takeover import give_back


class ActionModule(UpgradeAction):
    def act(self) -> Result:
        cluster, namespace = self.cluster, self.settings.namespace
        if not self.check_mode:
            hold_lock(lock_of_run(cluster, self.scratch), self.settings, self.say)
        revisions, way_back = (
            history.own_revisions(helm.read_history(cluster, namespace)),
            read_way_back(cluster, namespace),
        )
        number = self.settings.of(history.Wish).rollback_revision or unfinished_since(cluster, namespace)
        if way_back and not way_back.is_finished:
            return self._to_hami(way_back)
        if not revisions:
            raise SiteError(f"Our release is not installed in {namespace}. Set hami_namespace.")
        if number:
            return self._to(history.revision_numbered(revisions, number), revisions[-1])
        if history.has_gone_back(revisions):
            self.say(
                f"Already went back, to {history.image_of(revisions[-1])}. To go further, set hami_rollback_revision."
            )
            return {}
        if previous := history.previous_version(revisions):
            return self._to(previous, revisions[-1])
        if way_back:
            return self._to_hami(way_back)
        raise SiteError(f"Helm knows no version before {history.image_of(revisions[-1])}. Nothing was changed.")

    def _to(self, target: helm.Release, newest: helm.Release) -> Result:
        pace, values, namespace = self.settings.of(Pace), self.work.installed_values(), self.settings.namespace
        nodes = [name for name, node in ready_nodes(self.cluster).items() if is_selected(node, agent_selector(values))]
        stop_on(check_pace(pace, nodes))
        if history.is_same_release(target, newest) and not unfinished_since(self.cluster, namespace):
            self.say(f"Revision {target.revision} is what runs.")
            return {}
        self.say(
            f"Going back from {history.image_of(newest)} to {history.image_of(target)}, revision {target.revision}."
        )
        if not self.check_mode:
            pods = (pod for pod in unfinished_pods(self.cluster) if holds_gpus(pod, values["resourceName"]))
            move = Move(self.work, pace, Counter(pod["spec"].get("nodeName") for pod in pods))
            change = partial(helm.manage, self.settings, "rollback", helm.RELEASE, str(target.revision))
            # What an unfinished run had installed was never proven, so it is nothing to return to.
            undo_to = unfinished_since(self.cluster, namespace) or history.last_deployed(self.cluster, namespace)
            move.run([change], undo_to=undo_to, fallback=target.revision)
            shims = find_other_shims(self.work)
            self.say(f"Revision {target.revision} serves again.", *shims.describe())
            return {"changed": True, "other_shims": shims.pods}
        return {"changed": True}

    def _to_hami(self, way_back: WayBack) -> Result:
        self.say(f"Going back to HAMi: release {way_back.namespace}/{way_back.name}, revision {way_back.revision}.")
        if not self.check_mode:
            values = effective(chart_file("values.yaml"), with_carried_values(self.cluster, self.settings).values)
            give_back(self.work, way_back, read_vocabulary(values))
        return {"changed": True}
