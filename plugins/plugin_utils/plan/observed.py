"""A site as it is: its hosts, its nodes and what already runs there."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from ....runtime.hami.model.nodes import read_node
from ....runtime.hami.model.objects import Object
from ....runtime.hami.model.vocabulary import Vocabulary, read_vocabulary
from ..gpu_operator.policy import PRESENT_LABEL, Operator, read_operator
from ..grouping import grouped
from ..objects import by_node, holds_gpus, labels_of, name_of
from ..settings import Settings
from ..site.helm import CHART_NAME
from ..site.hosts import Host
from ..site.snapshot import ClusterSnapshot
from .merging import merged, without_nulls
from .values import Values

# Set by NVIDIA's GPU Operator and by Node Feature Discovery.
_HARDWARE_LABELS = (PRESENT_LABEL, "feature.node.kubernetes.io/pci-10de.present")


@dataclass(frozen=True)
class Observed:
    settings: Settings
    cluster: ClusterSnapshot
    hosts: Mapping[str, Host]  # The gpu_nodes group, by inventory name.
    chart_defaults: Values

    @property
    def is_openshift(self) -> bool:
        return "security.openshift.io" in self.cluster.api_groups

    @cached_property
    def operator(self) -> Operator | None:
        if self.simulates or not self.cluster.policy:
            return None
        return read_operator(self.cluster.policy, has_cdi_class="nvidia-cdi" in self.cluster.runtime_classes)

    @property
    def operator_owns_driver(self) -> bool:
        return bool(self.operator and self.operator.owns_driver)

    def runtime_owner(self) -> str:
        """Who configures the nodes' container runtime, if not we."""
        if self.operator and self.operator.owns_toolkit:
            return "the GPU Operator"
        return "MachineConfig" if self.is_openshift else ""

    @cached_property
    def gpu_pods(self) -> Mapping[str, list[Object]]:
        """By node."""
        return by_node(pod for pod in self.cluster.workloads if holds_gpus(pod, self.words.count))

    def gpu_pods_on(self, node: str) -> list[str]:
        return [name_of(pod) for pod in self.gpu_pods.get(node, ())]

    @property
    def simulates(self) -> bool:
        return self.settings.simulates

    @cached_property
    def words(self) -> Vocabulary:
        return read_vocabulary(merged(self.chart_defaults, without_nulls(self.settings.values)))

    @cached_property
    def node_of_host(self) -> dict[str, str]:
        """By boot id, so inventory names are free, and a kubeconfig for another cluster matches nothing."""
        by_boot = grouped(self.cluster.nodes, lambda name: self.cluster.nodes[name]["status"]["nodeInfo"]["bootID"])
        found = {}
        for name, host in self.hosts.items():
            nodes = by_boot.get(host.boot_id, [])
            if len(nodes) > 1:  # Nodes in containers share one kernel.
                nodes = [node for node in nodes if node in (name, host.hostname)]
            if nodes:
                found[name] = nodes[0]
        return found

    def has_real_gpus(self, node: Object) -> bool:
        """As far as the cluster shows."""
        offers_cards = read_node(node, self.words).allocatable and not self._were_simulated
        return bool(offers_cards) or any(labels_of(node).get(label) == "true" for label in _HARDWARE_LABELS)

    @property
    def _were_simulated(self) -> bool:
        release = self.cluster.release
        return bool(release and (release.values.get("mockDevicePlugin") or {}).get("enabled"))

    @property
    def installed_plugin(self) -> Values:
        """The `devicePlugin` values of our release, unless it simulates."""
        release = self.cluster.release
        is_usable = release and release.chart == CHART_NAME and not self._were_simulated
        return dict(release.values.get("devicePlugin") or {}) if release and is_usable else {}
