"""Changes the GPU Operator's ClusterPolicy and its labels."""

from collections.abc import Mapping, Sequence

from ...runtime.hami.model.objects import Object
from ..plugin_utils.action import ControllerAction, Result, diff_of
from ..plugin_utils.errors import SiteError
from ..plugin_utils.gpu_operator import switch
from ..plugin_utils.gpu_operator.policy import PLUGIN_LABEL, Operator, read_operator
from ..plugin_utils.objects import labels_of
from ..plugin_utils.site.snapshot import by_name, read_policy
from ..plugin_utils.text import listed

_OPTIONS = {"device_plugin": {"type": "bool"}, "nodes": {"type": "list", "elements": "str"}, "cdi": {"type": "bool"}}
_Changes = dict[str, bool]  # Each setting that changes, with its new value.


class ActionModule(ControllerAction):
    def act(self) -> Result:
        _, wanted = self.validate_argument_spec(
            _OPTIONS, required_one_of=[("device_plugin", "cdi")], required_by={"nodes": "device_plugin"}
        )
        if not (policy := read_policy(self.cluster)):
            raise SiteError(f"The cluster at {self.cluster.host} has no ClusterPolicy. Install the GPU Operator first.")
        has_cdi_class = bool(self.cluster.get("/apis/node.k8s.io/v1/runtimeclasses/nvidia-cdi"))
        operator = read_operator(policy, has_cdi_class=has_cdi_class)
        nodes = by_name(self.cluster.items("/api/v1/nodes"))
        if unknown := sorted(set(wanted["nodes"] or ()) - nodes.keys()):
            raise SiteError(f"The cluster has no node {listed(unknown)}. Use the names that `kubectl get nodes` shows.")
        if wanted["cdi"] is False and operator.nri:
            raise SiteError(f"ClusterPolicy {operator.name} has cdi.nriPluginEnabled, which needs CDI. Turn that off.")
        changes: _Changes = {}
        if wanted["device_plugin"] is not None:
            changes |= self._set_plugin(operator, nodes, wanted["nodes"], wanted["device_plugin"])
        if wanted["cdi"] is not None:
            changes |= self._set_cdi(operator, nodes, wanted["cdi"])
        before = {setting: not value for setting, value in changes.items()}
        return {"changed": bool(changes), "diff": diff_of(f"ClusterPolicy {operator.name}", before, changes)}

    def _set_plugin(
        self, operator: Operator, nodes: Mapping[str, Object], chosen: Sequence[str] | None, enabled: bool
    ) -> _Changes:
        if chosen is None:
            due, changes = None, {"devicePlugin.enabled": enabled} if operator.has_plugin != enabled else {}
        elif enabled and not operator.has_plugin:
            raise SiteError(f"ClusterPolicy {operator.name} has the plugin off for every node. Leave `nodes` out.")
        else:
            due = [name for name in chosen if (labels_of(nodes[name]).get(PLUGIN_LABEL) != "false") != enabled]
            changes = {f"{name}: {PLUGIN_LABEL}": enabled for name in due}
        if self.check_mode:
            if changes:
                (switch.refuse_beside_our_agent if enabled else switch.refuse_under_tenants)(self.cluster, due)
        elif enabled:
            if changes:
                switch.start_plugin(self.cluster, operator, due)
        else:
            if changes:
                switch.stop_plugin(self.cluster, operator, due, self.settings.timeout)
            # Also where an earlier run was cut short.
            switch.wait_until_plugin_is_gone(self.cluster, chosen, self.settings.timeout)
        return changes

    def _set_cdi(self, operator: Operator, nodes: Mapping[str, Object], enabled: bool) -> _Changes:
        if operator.cdi != enabled:
            if not self.check_mode:
                switch.set_cdi(self.cluster, operator, nodes, enabled=enabled, timeout=self.settings.timeout)
            return {"cdi.enabled": enabled}
        paused = switch.paused_validators(nodes)
        if not self.check_mode:
            switch.resume_validators(self.cluster, paused)
        return {f"{name}: validator": True for name in paused}
