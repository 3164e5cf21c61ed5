"""Keeping the ledger true to the cluster."""

from ..kube.client import Client
from ..kube.mirror import Mirror
from ..model.cards import GpuNode, read_node
from ..model.pods import Pod, read_pod
from ..placement.ledger import Ledger
from .waiting import WaitingPods


class Cluster:
    def __init__(self, client: Client, ledger: Ledger, scheduler_name: str) -> None:
        self.ledger = ledger
        self.waiting = WaitingPods(client, ledger)
        # A finished pod leaves the selection; a terminating one keeps its share until its containers have stopped.
        ours = f"spec.schedulerName={scheduler_name},status.phase!=Succeeded,status.phase!=Failed"
        self.pods = Mirror(client, "/api/v1/pods", ours, read_pod, self._pod_changed, self._pod_ended)
        self.nodes = Mirror(client, "/api/v1/nodes", "", read_node, self._node_changed, self._node_removed)

    async def loaded(self) -> None:
        await self.pods.loaded.wait()
        await self.nodes.loaded.wait()

    def has_seen_bound(self, pod_uid: str) -> bool:
        pod = self.pods.items.get(pod_uid)
        return bool(pod and pod.node)

    def release(self, pod: Pod, node: str) -> None:
        self.ledger.release(pod.uid)
        self.waiting.room_may_have_grown(node)

    def _pod_changed(self, pod: Pod) -> None:
        if pod.node:
            self.waiting.discard(pod)
            self.ledger.hold(pod, pod.grant)

    def _pod_ended(self, pod: Pod) -> None:
        self.waiting.discard(pod)
        self.release(pod, pod.node)

    def _node_changed(self, node: GpuNode) -> None:
        self.ledger.set_node(node)
        self.waiting.room_may_have_grown(node.name)

    def _node_removed(self, node: GpuNode) -> None:
        self.ledger.remove_node(node.name)
