"""Preflight and the plan. Changes nothing."""

from dataclasses import asdict

from ..plugin_utils.action import ControllerAction, Result
from ..plugin_utils.checks.cluster import check_cluster
from ..plugin_utils.checks.finding import Finding, stop_on
from ..plugin_utils.checks.hosts import check_hosts
from ..plugin_utils.checks.injection import check_injection
from ..plugin_utils.checks.nodes import check_nodes
from ..plugin_utils.checks.simulation import check_simulation
from ..plugin_utils.checks.variables import check_host_variables
from ..plugin_utils.errors import SiteError
from ..plugin_utils.plan.site import plan_site
from ..plugin_utils.plan.survey import Survey
from ..plugin_utils.plan.wording import describe_plan
from ..plugin_utils.settings import ours
from ..plugin_utils.site import helm, sources
from ..plugin_utils.site.hosts import Host, read_host
from ..plugin_utils.site.programs import run
from ..plugin_utils.site.snapshot import take_snapshot


class ActionModule(ControllerAction):
    def act(self) -> Result:
        hosts = self._hosts()
        helm.check_values(self.settings.values, self.settings.simulates)
        snapshot = take_snapshot(self.cluster, self.settings.namespace)
        survey = Survey(self.settings, snapshot, hosts, sources.chart_file("values.yaml"))
        stop_on(
            [
                *check_cluster(survey),
                *check_hosts(survey),
                *check_nodes(survey),
                *check_simulation(survey),
                *check_injection(survey),
            ]
        )
        plan = plan_site(survey, sources.read_sources())
        if any(image.push or image.load_onto for image in plan.images.values()):
            run("buildah", "--version")
        steps = describe_plan(plan, self.settings.namespace)
        self.say(*(["Plan:", *(f"- {step}" for step in steps)] if steps else ["Plan: nothing to change."]))
        return {"plan": {**asdict(plan), "steps": steps}}

    def _hosts(self) -> dict[str, Host]:
        hosts, findings = {}, list[Finding]()
        for name in self.variables["groups"].get("gpu_nodes", ()):
            variables = self.variables["hostvars"][name]
            if "snapshot" not in variables.get("__hami_node", {}):
                raise SiteError(f"{name} was not looked at. Run the role hami.gpu.snapshot on all of gpu_nodes first.")
            hosts[name] = read_host(variables["__hami_node"]["snapshot"])
            own = {variable: variables[variable] for variable in ours(variables)}
            findings += check_host_variables(name, own, self.hami_variables)
        stop_on(findings)
        return hosts
