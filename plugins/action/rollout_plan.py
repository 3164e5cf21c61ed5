"""Plans one run of a rollout, and shows the plan."""

from dataclasses import asdict, replace

from ...runtime.hami.model.objects import Object
from ..plugin_utils.action import Result
from ..plugin_utils.checks.finding import stop_on
from ..plugin_utils.checks.preflight import check_site
from ..plugin_utils.cordon import cordoned_by
from ..plugin_utils.plan.runtime import describe_runtime, record_runtime
from ..plugin_utils.plan.site import plan_site
from ..plugin_utils.rollout import gpu_operator, npu_operator, scope
from ..plugin_utils.rollout.action import RolloutAction
from ..plugin_utils.rollout.inventory import Inventory, hosts_of, match_hosts
from ..plugin_utils.rollout.options import GPU_OPERATOR, NPU_OPERATOR, RUNTIME
from ..plugin_utils.rollout.outlook import Census
from ..plugin_utils.rollout.plan import Plan
from ..plugin_utils.rollout.planning import make_plan
from ..plugin_utils.rollout.state import OWNER
from ..plugin_utils.rollout.summary import describe_plan
from ..plugin_utils.site.sources import read_sources
from ..plugin_utils.surveying import SurveyingAction
from ..plugin_utils.text import listed
from ..plugin_utils.upgrade.other_plugin import wanted_nodes
from ..plugin_utils.upgrade.plugin_swap import nodes_to_swap


class ActionModule(RolloutAction, SurveyingAction):
    def act(self) -> Result:
        inventory = match_hosts(self.survey, *(hosts_of(name, self.variables) for name in ("gpu_nodes", "npu_nodes")))
        self._census, change = Census(self.work), self.work.options.change
        result: Result = {}
        if change == RUNTIME:
            plan, result["site_plan"] = self._plan_runtime(inventory)
        else:
            plan = self._plan(self._scope(inventory), inventory)
        self.say(*describe_plan(plan, self._census, with_pods=self.check_mode))
        if change == GPU_OPERATOR and (loose := gpu_operator.not_held(self.survey.cluster.nodes.values())):
            names = listed(node["metadata"]["name"] for node in loose)
            self.say(f"Holding the GPU Operator back from {names}, with the label {gpu_operator.HOLD_LABEL}.")
            result["changed"] = True
            if not self.check_mode:
                gpu_operator.hold(self.work, loose)
        plan.save(self.scratch)
        if self.check_mode:
            return {**result, "hosts": [], "changed": bool(plan.targets or result.get("changed"))}
        return {**result, "hosts": plan.waiting_hosts, "batch_size": plan.batch_size}

    def _plan(self, wanted: scope.Scope, inventory: Inventory, undo: tuple[Object, ...] = ()) -> Plan:
        return make_plan(wanted, inventory, self._census, self.arguments["window_end"], undo)

    def _scope(self, inventory: Inventory) -> scope.Scope:
        options, nodes = self.work.options, self.survey.cluster.nodes
        if options.change == GPU_OPERATOR:
            return scope.gpu_operator_scope(nodes)
        if options.change == NPU_OPERATOR:
            return scope.npu_operator_scope(nodes, inventory, self.cluster.get(npu_operator.POLICY), options)
        if options.swaps_plugins:
            due = nodes_to_swap(self.cluster, self.survey, options.change)
            return scope.Scope(options.change, list(wanted_nodes(self.survey)), due)
        return scope.tasks_scope(inventory, options)

    def _plan_runtime(self, inventory: Inventory) -> tuple[Plan, Result]:
        """Also the site's plan, of which only the runtime's part is recorded and carried out."""
        nodes = self.survey.cluster.nodes
        # What is wrong on a node that someone has taken out of service must not stop the others.
        others = {
            host
            for host, node in inventory.gpu.items()
            if node in nodes and cordoned_by(nodes[node]) not in ("", OWNER)
        }
        inventory = replace(inventory, unreachable={*inventory.unreachable, *others})
        hosts = {name: host for name, host in self.survey.hosts.items() if name not in inventory.unreachable}
        survey = replace(self.survey, hosts=hosts)
        stop_on(check_site(survey))
        site = plan_site(survey, read_sources(self.settings))
        entries = tuple(record_runtime(survey, site.runtime))
        plan = self._plan(scope.runtime_scope(nodes, inventory, site.runtime), inventory, entries)
        edits = {target.host: site.runtime[target.host] for target in plan.targets if target.host in site.runtime}
        if steps := describe_runtime(edits):
            self.say(f"Change: {'; '.join(steps)}.")
        record = [entry for target in plan.targets for entry in target.undo]
        namespace = [entry for entry in site.record if entry["kind"] == "namespace" and record]
        return plan, {**asdict(site), "record": [*namespace, *record]}
