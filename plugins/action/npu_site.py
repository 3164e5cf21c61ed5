"""Checks the Ascend nodes, and with `label` also sets the placement labels that discovery cannot."""

from dataclasses import dataclass

from ..plugin_utils.action import Result, diff_of
from ..plugin_utils.checks.finding import stop_on
from ..plugin_utils.errors import SiteError
from ..plugin_utils.npu.nodes import RUNTIME_CLASS
from ..plugin_utils.npu.site import DISCOVERY_SELECTOR, NpuSite, check_npus, plan_labels, warnings
from ..plugin_utils.objects import label_entry, labels_of
from ..plugin_utils.plan.site import namespace_metadata
from ..plugin_utils.rollout.inventory import hosts_of, match_hosts
from ..plugin_utils.site.record import append_to_record
from ..plugin_utils.surveying import SurveyingAction
from ..plugin_utils.text import listed


@dataclass(frozen=True)
class Options:
    npu_namespace: str


class ActionModule(SurveyingAction):
    def act(self) -> Result:
        site = self._look()
        if not self.arguments.get("label"):
            stop_on(check_npus(site))
            how = "the ascend handler and RuntimeClass" if site.runtime_class else "CDI"
            self.say(f"Ascend nodes: {listed(site.hosts)} give pods their NPUs through {how}.", *warnings(site))
            return {"is_alone": not (self.survey.gpu_nodes or self.survey.hosts or self.survey.simulates)}
        labels = plan_labels(site)
        if labels and not self.check_mode:
            self._record(site, labels)
            for node, added in labels.items():
                self.cluster.patch(f"/api/v1/nodes/{node}", {"metadata": {"labels": added}})
        return {"changed": bool(labels), "diff": diff_of("node labels", {}, labels)}

    def _look(self) -> NpuSite:
        hosts, namespace = hosts_of("npu_nodes", self.variables), self.settings.of(Options).npu_namespace
        inventory = match_hosts(self.survey, {}, hosts)
        if inventory.unreachable:
            raise SiteError(f"The kubelet of {listed(inventory.unreachable)} is down. Start it, or leave npu_nodes.")
        hostvars = self.variables["hostvars"]
        return NpuSite(
            hosts={inventory.npu[name]: host for name, host in hosts.items() if host},
            with_cdi_spec=frozenset(
                node for name, node in inventory.npu.items() if hostvars[name]["__hami_cdi"]["matched"]
            ),
            nodes=self.survey.cluster.nodes,
            runtime_class=self.cluster.get(RUNTIME_CLASS),
            discovery_pods=self.cluster.items(
                f"/api/v1/namespaces/{namespace}/pods", label_selector=DISCOVERY_SELECTOR
            ),
            namespace=namespace,
        )

    def _record(self, site: NpuSite, labels: dict[str, dict[str, str]]) -> None:
        namespace = self.settings.namespace
        entries = [
            label_entry(node, key, labels_of(site.nodes[node]).get(key), value)
            for node, added in labels.items()
            for key, value in added.items()
        ]
        if self.survey.cluster.namespace is None:
            self.cluster.create("/api/v1/namespaces", {"metadata": namespace_metadata(self.survey)})
            entries.insert(0, {"kind": "namespace", "name": namespace})
        append_to_record(self.cluster, namespace, entries)
