"""The last part of a removal: the cluster's own objects, and the record."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from ....runtime.hami.model.objects import Object
from ..cordon import cordoned_by
from ..gpu_operator.switch import paused_validators, resume_validators
from ..rollout.state import OWNER
from ..settings import Settings
from ..site.cluster import Cluster
from ..site.policy import restore_policy
from ..site.record import NAME, drop_from_record, read_record, record_path, without
from ..site.snapshot import by_name
from ..text import listed
from ..upgrade.plugin_fence import remove_fences
from ..waiting import wait_while
from . import kinds
from .kinds import by_node, of_kind, on_nodes
from .namespace import other_residents, remove_our_objects
from .nodes import Restoration, restoration_of, withdraw_resources
from .plan import Choices


def restorations(nodes: dict[str, Object], entries: Sequence[Object], held: Collection[str]) -> dict[str, Restoration]:
    own = by_node(on_nodes(entries, nodes))
    return {name: restoration_of(node, own.get(name, ())) for name, node in nodes.items() if name not in held}


@dataclass
class Finish:
    """Each entry leaves the record once it is undone, so that a later run never undoes it under a newer owner."""

    cluster: Cluster
    settings: Settings
    held: Collection[str]
    say: Callable[[str], None]
    kept: list[str] = field(default_factory=list)
    left: list[str] = field(default_factory=list)

    def run(self, cleaned: Collection[str]) -> bool:
        """Takes the nodes that were restored over SSH. Returns whether anything changed."""
        recorded, version = read_record(self.cluster, self.settings.namespace)
        nodes = by_name(self.cluster.items("/api/v1/nodes"))
        gone = {entry["node"] for entry in recorded if "node" in entry} - nodes.keys()
        if unseen := by_node(on_nodes(of_kind(recorded, *kinds.ON_NODES), gone)):
            self.left.append(f"{listed(unseen)}: no longer in the cluster, so nothing was undone there")
        entries = self._drop(recorded, on_nodes(of_kind(recorded, *kinds.ON_NODES), cleaned) + on_nodes(recorded, gone))
        entries = self._drop(entries, self._restore(nodes, entries))
        entries = self._drop(entries, self._withdraw_resources(entries))
        remove_our_objects(self.cluster, self.settings.namespace)
        if self._must_return(entries):
            return entries != recorded
        self._remove_record(owns_namespace=bool(of_kind(entries, "namespace")))
        return bool(version)

    def _drop(self, entries: list[Object], done: list[Object]) -> list[Object]:
        drop_from_record(self.cluster, self.settings.namespace, done)
        return without(entries, done)

    def _restore(self, nodes: dict[str, Object], entries: list[Object]) -> list[Object]:
        """Both labels and the policy can start NVIDIA's plugin, which must not meet our agent or its pods."""
        free = restorations(nodes, entries, self.held)
        for name, change in free.items():
            if change.labels or change.annotations:
                metadata = {"labels": change.labels, "annotations": change.annotations}
                self.cluster.patch(f"/api/v1/nodes/{name}", {"metadata": metadata})
            self.kept += [f"{name}: {what}" for what in change.kept]
        if cordoned := [name for name, node in nodes.items() if cordoned_by(node) == OWNER]:
            self.left.append(f"{listed(cordoned)}: cordoned by a rollout that did not finish; check and uncordon")
        resume_validators(self.cluster, paused_validators(nodes))
        if not self.held:
            remove_fences(self.cluster)
        policies = [] if self.held else of_kind(entries, "policy")
        names = {entry["name"] for entry in policies}
        names -= {entry["name"] for entry in reversed(policies) if restore_policy(self.cluster, entry)}
        self.kept += [f"ClusterPolicy {name}: its device plugin is no longer off" for name in sorted(names)]
        return on_nodes(of_kind(entries, "label"), free) + policies

    def _withdraw_resources(self, entries: list[Object]) -> list[Object]:
        due = [entry for entry in of_kind(entries, kinds.RESOURCES) if entry["node"] not in self.held]
        pending = withdraw_resources(self.cluster, due, self.settings.of(Choices).uninstall_wait, self.say)
        if pending:
            self.left.append(
                f"{listed(pending)}: the Node's status lists {due[0]['names'][0]}, with none allocatable; the kubelet "
                "sets its capacity to 0 within five minutes, and it then does no harm"
            )
        return without(due, on_nodes(due, pending))

    def _must_return(self, entries: list[Object]) -> bool:
        """Says what is left. The agent's idle files alone are not worth keeping the record for."""
        unreached = [entry for entry in of_kind(entries, *kinds.ON_NODES) if entry["node"] not in self.held]
        again = f"run hami.gpu.uninstall again; ConfigMap {self.settings.namespace}/{NAME} stays until then"
        if agents := of_kind(unreached, kinds.AGENT):
            self.left.append(f"{listed(by_node(agents))}: the agent's idle files in {agents[0]['lib_path']}")
        if needing_ssh := by_node(without(unreached, agents)):
            self.left.append(
                f"{listed(needing_ssh)}: our changes to the runtime, or our images. List them in gpu_nodes and {again}"
            )
        if self.held:
            self.left.append(
                f"{listed(self.held)}: everything, as GPU pods or our agent still run. Once they stop, {again}"
            )
        return bool(needing_ssh or self.held)

    def _remove_record(self, owns_namespace: bool) -> None:
        name = self.settings.namespace
        if owns_namespace and (residents := other_residents(self.cluster, name)):
            self.kept.append(f"namespace {name}, which also holds {listed(residents)}")
        elif owns_namespace:
            self.cluster.delete(path := f"/api/v1/namespaces/{name}")
            if wait_while(lambda: self.cluster.get(path), self.settings.timeout):
                self.left.append(f"namespace {name} is still terminating; see `kubectl describe namespace {name}`")
            return
        self.cluster.delete(record_path(name))
