"""Preflight and the plan. Changes nothing."""

from dataclasses import asdict

from ..plugin_utils.action import Result
from ..plugin_utils.checks.finding import stop_on
from ..plugin_utils.checks.preflight import check_site
from ..plugin_utils.plan.site import hosts_with_work, plan_site
from ..plugin_utils.plan.wording import describe_plan
from ..plugin_utils.site import helm, sources
from ..plugin_utils.site.image import check_tools
from ..plugin_utils.surveying import SurveyingAction
from ..plugin_utils.upgrade.guard import check_no_upgrade_is_due


class ActionModule(SurveyingAction):
    def act(self) -> Result:
        helm.check_values(self.settings.values, self.settings.simulates)
        stop_on(check_site(self.survey))
        plan = plan_site(self.survey, sources.read_sources(self.settings))
        stop_on(check_no_upgrade_is_due(self.cluster, self.survey, plan.release))
        check_tools(self.settings, plan.images)
        steps = describe_plan(plan, self.settings.namespace)
        self.say(*(["Plan:", *(f"- {step}" for step in steps)] if steps else ["Plan: nothing to change."]))
        return {"plan": {**asdict(plan), "steps": steps, "hosts": hosts_with_work(self.survey, plan)}}
