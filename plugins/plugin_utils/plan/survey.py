"""Everything that checks and plans are made from."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ....runtime.hami.model.objects import Object
from ....runtime.hami.model.vocabulary import Vocabulary, read_vocabulary
from ..objects import is_ready, is_selected
from ..settings import Settings
from ..site.hosts import Host
from ..site.snapshot import ClusterSnapshot
from .merging import merged, without_nulls
from .values import HANDLER, Values, effective

GPU_LABEL = "gpu"


@dataclass(frozen=True)
class Survey:
    settings: Settings
    cluster: ClusterSnapshot
    hosts: Mapping[str, Host]  # The gpu_nodes group, by inventory name.
    chart_defaults: Values

    @cached_property
    def plugin_values(self) -> dict[str, Any]:
        plugin = effective(self.chart_defaults, self.settings.values).get("devicePlugin", {})
        return {"nvidiaNodeSelector": {}, "tolerations": [], **plugin}

    @cached_property
    def words(self) -> Vocabulary:
        return read_vocabulary(merged(self.chart_defaults, without_nulls(self.settings.values)))

    @cached_property
    def selector(self) -> Mapping[str, str]:
        return dict(self.plugin_values["nvidiaNodeSelector"])

    @cached_property
    def node_of_host(self) -> dict[str, str]:
        """By boot id, so inventory names are free, and a kubeconfig for another cluster matches nothing."""
        by_boot: dict[str, list[str]] = {}
        for name, node in self.cluster.nodes.items():
            by_boot.setdefault(node["status"]["nodeInfo"]["bootID"], []).append(name)
        found = {}
        for name, host in self.hosts.items():
            nodes = by_boot.get(host.boot_id, [])
            if len(nodes) > 1:  # Nodes in containers share one kernel.
                nodes = [node for node in nodes if node in (name, host.hostname)]
            if nodes:
                found[name] = nodes[0]
        return found

    @cached_property
    def gpu_nodes(self) -> dict[str, Object]:
        """The inventory's nodes, and the working nodes that the agent's selector picks besides."""
        inventoried = set(self.node_of_host.values())
        return {
            name: node
            for name, node in sorted(self.cluster.nodes.items())
            if name in inventoried or (is_selected(node, self.selector) and is_ready(node))
        }

    @property
    def runtime_class_name(self) -> str:
        return (self.settings.values.get("devicePlugin") or {}).get("runtimeClassName", HANDLER) or ""

    @property
    def side_loads(self) -> bool:
        return not self.settings.image and not self.settings.image_registry
