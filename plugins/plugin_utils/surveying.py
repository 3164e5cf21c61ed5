"""What the actions that plan have in common."""

from functools import cached_property

from .action import ControllerAction
from .checks.finding import Finding, stop_on
from .checks.variables import check_host_variables
from .errors import SiteError
from .plan.survey import Survey
from .site.hosts import Host, read_host
from .site.snapshot import take_snapshot
from .site.sources import chart_file
from .upgrade.stored import with_carried_values


class SurveyingAction(ControllerAction):
    @cached_property
    def survey(self) -> Survey:
        hosts = self.hosts()
        snapshot = take_snapshot(self.cluster, self.settings.namespace)
        settings = with_carried_values(self.cluster, self.settings)
        return Survey(settings, snapshot, hosts, chart_file("values.yaml"), self.drains)

    @property
    def drains(self) -> bool:
        return bool(self.variables.get("__hami_drains"))

    def hosts(self) -> dict[str, Host]:
        hosts, findings = {}, list[Finding]()
        for name in self.variables["groups"].get("gpu_nodes", ()):
            variables = self.variables["hostvars"][name]
            if "snapshot" not in variables.get("__hami_node", {}):
                if self.drains:
                    continue  # A rollout skips and names the hosts that are down.
                raise SiteError(f"{name} was not looked at. Run the role hami.gpu.snapshot on all of gpu_nodes first.")
            hosts[name] = read_host(variables["__hami_node"]["snapshot"])
            findings += check_host_variables(name, self.our_variables_in(variables), self.hami_variables)
        stop_on(findings)
        return hosts
