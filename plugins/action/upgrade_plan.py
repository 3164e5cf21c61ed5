"""Preflight and the plan of an upgrade or a migration. Changes nothing, but takes the maintenance lock."""

from dataclasses import asdict, replace

from ..plugin_utils.action import Result
from ..plugin_utils.checks.finding import stop_on
from ..plugin_utils.lock_keeper import hold_lock, lock_of_run
from ..plugin_utils.plan.site import hosts_with_work, plan_site
from ..plugin_utils.plan.wording import describe_plan
from ..plugin_utils.site import helm, sources
from ..plugin_utils.site.image import check_tools
from ..plugin_utils.surveying import SurveyingAction
from ..plugin_utils.upgrade.hami_checks import check_hami
from ..plugin_utils.upgrade.move import Pace
from ..plugin_utils.upgrade.origin import find_origin
from ..plugin_utils.upgrade.plan import check_upgrade, leaving
from ..plugin_utils.upgrade.wording import describe_split, describe_upgrade


class ActionModule(SurveyingAction):
    def act(self) -> Result:
        helm.check_values(self.settings.values, self.settings.simulates)
        if not self.check_mode:
            hold_lock(lock_of_run(self.cluster, self.scratch), self.settings, self.say)
        origin = find_origin(self.cluster, self.survey)
        survey, hami, namespace = origin.survey, origin.hami, self.settings.namespace
        findings = check_upgrade(survey, self.settings.of(Pace), origin.left, from_hami=origin.is_hami)
        stop_on([*(check_hami(hami, survey) if hami else ()), *findings])
        if hami:
            helm.check_values(survey.settings.values, survey.simulates)

        plan = leaving(plan_site(survey, sources.read_sources(self.settings)), survey, origin.left)
        check_tools(self.settings, plan.images)
        upgrade = origin.route(self.cluster, plan.release)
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
