"""Preflight and the plan of an upgrade or a migration. Changes nothing, but takes the maintenance lock."""

from dataclasses import asdict, replace

from ..plugin_utils.action import Result
from ..plugin_utils.checks.finding import stop_on
from ..plugin_utils.errors import SiteError
from ..plugin_utils.lock_keeper import hold_lock, lock_of_run
from ..plugin_utils.plan.site import hosts_with_work, plan_site
from ..plugin_utils.plan.wording import describe_plan
from ..plugin_utils.site import helm, sources
from ..plugin_utils.site.image import check_tools
from ..plugin_utils.surveying import SurveyingAction
from ..plugin_utils.upgrade.agents import unfinished_since
from ..plugin_utils.upgrade.hami_checks import check_hami, hamis_cards
from ..plugin_utils.upgrade.hami_release import find_hami
from ..plugin_utils.upgrade.move import Pace
from ..plugin_utils.upgrade.other_plugin import other_plugins_nodes
from ..plugin_utils.upgrade.plan import (
    FROM_HAMI,
    STAGED,
    Upgrade,
    carried_from_other_plugin,
    carrying,
    check_upgrade,
    leaving,
    stages_of,
    without_hami,
)
from ..plugin_utils.upgrade.stored import read_way_back
from ..plugin_utils.upgrade.wording import describe_split, describe_upgrade


class ActionModule(SurveyingAction):
    def act(self) -> Result:
        helm.check_values(self.settings.values, self.settings.simulates)
        if not self.check_mode:
            hold_lock(lock_of_run(self.cluster, self.scratch), self.settings, self.say)
        survey, namespace = self.survey, self.settings.namespace
        way_back = read_way_back(self.cluster, namespace)
        is_resumed = bool(way_back and not way_back.is_finished)
        hami = None if is_resumed else find_hami(self.cluster)
        from_hami = is_resumed or hami is not None
        if from_hami:
            survey = carrying(without_hami(survey), hami.split.carried if hami else {})
        if hami and survey.cluster.release:
            raise SiteError(f"Both HAMi and our release are installed. Uninstall {hami.namespace}/{hami.name}.")
        others = other_plugins_nodes(survey)
        left = [name for name in others if not (from_hami and hamis_cards(survey.cluster.nodes[name]))]
        if not (from_hami or survey.cluster.release or left):
            raise SiteError(f"There is nothing to upgrade in {namespace}. Run hami.gpu.site, or set hami_namespace.")
        carried = hami.split.carried if hami else {} if from_hami else carried_from_other_plugin(survey, left)
        survey = carrying(survey, carried)
        findings = check_upgrade(survey, self.settings.of(Pace), left, from_hami=from_hami)
        stop_on([*(check_hami(hami, survey) if hami else ()), *findings])
        if hami:
            helm.check_values(survey.settings.values, survey.simulates)

        plan = leaving(plan_site(survey, sources.read_sources(self.settings)), survey, left)
        check_tools(self.settings, plan.images)
        upgrade = Upgrade(left=left, carried=carried)
        if from_hami:
            upgrade = replace(upgrade, route=FROM_HAMI, stages=[plan.release.values])
        elif survey.cluster.release and (plan.release.reason or unfinished_since(self.cluster, namespace)):
            load = {node: len(pods) for node, pods in survey.gpu_pods.items()}
            upgrade = replace(upgrade, route=STAGED, stages=stages_of(plan.release), load=load)
        if upgrade.route:
            plan = replace(plan, release=replace(plan.release, reason=""))
        steps = [*describe_plan(plan, namespace), *describe_upgrade(upgrade, plan)]
        self.say(*(["Plan:", *(f"- {step}" for step in steps)] if steps else ["Plan: nothing to change."]))
        if hami:
            self.say(*describe_split(hami.split))
        return {
            "plan": {**asdict(plan), "steps": steps, "hosts": hosts_with_work(survey, plan)},
            "upgrade": asdict(upgrade),
        }
