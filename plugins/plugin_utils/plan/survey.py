"""The choices that checks and plans share: which nodes serve GPUs, and in what way."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ....runtime.hami.model.objects import Object
from ..gpu_operator.policy import DRIVER_LABEL, PRESENT_LABEL
from ..objects import is_ready, is_selected, labels_of, repelling_taints
from ..site.hosts import Toolkit
from .delivery import side_loads
from .injection import Injection, installed_injection, plan_injection
from .merging import merged
from .observed import Observed
from .operator_injection import plan_operator_injection
from .runtime_wishes import RuntimeWishes
from .values import effective

GPU_LABEL = "gpu"


@dataclass(frozen=True)
class Needs:
    """What every GPU node's container runtime must have."""

    handler: bool
    cdi: bool
    nri: bool


@dataclass(frozen=True)
class Survey(Observed):
    drains: bool = False  # Each node is emptied before it is changed.

    @cached_property
    def plugin_values(self) -> dict[str, Any]:
        plugin = effective(self.chart_defaults, self.settings.values).get("devicePlugin", {})
        if self.simulates and (selector := self.simulator_values.get("nodeSelector")):
            plugin["nvidiaNodeSelector"] = selector
        return {"nvidiaNodeSelector": {}, "tolerations": [], **plugin}

    @cached_property
    def simulator_values(self) -> dict[str, Any]:
        cards = {"cards": self.settings.simulate_cards} if self.settings.simulate_cards else {}
        values = merged({"mockDevicePlugin": cards}, self.settings.values)
        return dict(effective(self.chart_defaults, values).get("mockDevicePlugin", {}))

    @cached_property
    def selector(self) -> Mapping[str, str]:
        return dict(self.plugin_values["nvidiaNodeSelector"])

    @cached_property
    def gpu_nodes(self) -> dict[str, Object]:
        """The nodes that the user named, and the working nodes that the agent's selector picks besides."""
        named = {*self.node_of_host.values(), *self.settings.simulate_nodes}
        nodes = sorted(self.cluster.nodes.items())
        chosen = {
            name: node for name, node in nodes if name in named or (is_selected(node, self.selector) and is_ready(node))
        }
        if self.simulates and not (chosen or self.hosts or named):
            return {name: node for name, node in nodes if self._suits_simulation(node)}
        if self.operator and not (chosen or self.hosts) and GPU_LABEL in self.selector:
            wanted = {**self.users_selector, PRESENT_LABEL: "true"}
            free = ((name, node) for name, node in nodes if GPU_LABEL not in labels_of(node))
            return {name: node for name, node in free if is_selected(node, wanted) and is_ready(node)}
        return chosen

    @property
    def users_selector(self) -> dict[str, str]:
        return {key: value for key, value in self.selector.items() if key != GPU_LABEL}

    def _suits_simulation(self, node: Object) -> bool:
        return (
            is_ready(node)
            and is_selected(node, self.users_selector)
            and GPU_LABEL not in labels_of(node)
            and node["status"]["nodeInfo"]["operatingSystem"] == "linux"
            and not node["spec"].get("unschedulable")
            and not repelling_taints(node, self.plugin_values["tolerations"])
            and not self.has_real_gpus(node)
        )

    @cached_property
    def toolkits(self) -> dict[str, Toolkit]:
        """Those that are ours to configure."""
        if self.simulates or self.runtime_owner():
            return {}
        wishes = self.settings.of(RuntimeWishes)
        return {name: wishes.toolkit_of(host, host.toolkit) for name, host in self.hosts.items() if host.toolkit}

    @cached_property
    def injection(self) -> Injection:
        given = self.settings.values.get("devicePlugin") or {}
        chosen = given.get("deviceListStrategy", "")
        if self.simulates:
            derived = Injection()
        elif self.hosts and not self.runtime_owner():
            derived = plan_injection(self.toolkits, chosen)
        elif self.operator and (self.operator.owns_toolkit or not self.installed_plugin):
            derived = plan_operator_injection(self.operator, self.gpu_nodes, self.cluster.runtime_classes, chosen)
        else:
            derived = installed_injection(self.installed_plugin, chosen)
        return replace(derived, runtime_class=given.get("runtimeClassName", derived.runtime_class) or "")

    @cached_property
    def driver_roots(self) -> dict[str, str]:
        """By node. The Operator leaves a driver that it finds on the host, and labels the node so."""
        on_host = {self.node_of_host.get(name) for name, host in self.hosts.items() if host.driver_version}
        on_host |= {
            name for name, node in self.gpu_nodes.items() if labels_of(node).get(DRIVER_LABEL) == "pre-installed"
        }
        in_container = self.operator.driver_root if self.operator and self.operator.owns_driver else "/"
        return {name: "/" if name in on_host else in_container for name in self.gpu_nodes}

    @cached_property
    def needs(self) -> Needs:
        """CDI needs no handler, but manifests that name the nvidia RuntimeClass do."""
        is_ours = not self.simulates and not self.runtime_owner()
        return Needs(handler=is_ours, cdi=is_ours and self.injection.uses_cdi, nri=self.simulates)

    @property
    def side_loads(self) -> bool:
        return side_loads(self.settings)
