"""Running totals per card, and the decisions that read them."""

from functools import reduce

from ..model.cards import GpuNode
from ..model.grants import Grant
from ..model.pods import Pod
from ..model.reasons import Reason
from .fit import DoesNotFit, fit
from .usage import IDLE, Usage, capacity_of, charges


class Ledger:
    def __init__(self, node_policy: str = "binpack", card_policy: str = "spread") -> None:
        self._node_policy = node_policy
        self._card_policy = card_policy
        self._nodes: dict[str, GpuNode] = {}
        self._used: dict[str, Usage] = {}
        self._charges: dict[str, dict[str, Usage]] = {}

    def set_node(self, node: GpuNode) -> None:
        self._nodes[node.name] = node

    def remove_node(self, name: str) -> None:
        self._nodes.pop(name, None)

    def used(self, card_uuid: str) -> Usage:
        return self._used.get(card_uuid, IDLE)

    def holds(self, pod_uid: str) -> bool:
        return pod_uid in self._charges

    def hold(self, pod: Pod, grant: Grant) -> None:
        self.release(pod.uid)
        charged = self._charges[pod.uid] = charges(pod.requests, grant)
        for uuid, usage in charged.items():
            self._used[uuid] = self.used(uuid).plus(usage)

    def release(self, pod_uid: str) -> None:
        for uuid, usage in self._charges.pop(pod_uid, {}).items():
            self._used[uuid] = self._used[uuid].minus(usage)
            if self._used[uuid] == IDLE:
                del self._used[uuid]

    def place(self, pod: Pod, node_name: str) -> Grant:
        """The grant that the pod would get there now; empty when the cards are not ours to give."""
        if pod.problem:
            raise DoesNotFit(pod.problem)
        if not pod.requests:
            return {}
        node = self._nodes.get(node_name)
        if node and node.cards:
            policy = pod.preferences.card_policy or self._card_policy
            return fit(pod.requests, pod.preferences, node.cards, self._used, policy)
        if node and node.has_other_plugin and _any_plugin_can_serve(pod):
            return {}
        raise DoesNotFit(Reason.UNREGISTERED)

    def preference(self, pod: Pod, node_name: str) -> float:
        """Higher is better. Only the order among one pod's nodes means anything."""
        node = self._nodes.get(node_name)
        cards = node.cards if node else ()
        used = reduce(Usage.plus, (self.used(card.uuid) for card in cards), IDLE)
        load = used.share_of(reduce(Usage.plus, map(capacity_of, cards), IDLE))
        return load if (pod.preferences.node_policy or self._node_policy) == "binpack" else -load


def _any_plugin_can_serve(pod: Pod) -> bool:
    wishes = pod.preferences
    names_cards = wishes.models or wishes.not_models or wishes.uuids or wishes.not_uuids
    return not names_cards and all(request.wants_whole_cards for request in pod.requests)
