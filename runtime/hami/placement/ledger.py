"""Who holds what: running totals per card and per namespace."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ..model.grants import Grant
from ..model.nodes import GpuNode
from ..model.pods import Pod
from .quotas import Quotas
from .table import CardTable
from .usage import IDLE, Usage, card_charges, total_charge


@dataclass(frozen=True, slots=True)
class Tenant:
    pod: Pod
    node: str
    grant: Grant
    charges: Mapping[str, Usage]
    total: Usage


class Ledger:
    def __init__(self) -> None:
        self.table = CardTable()
        self.quotas = Quotas()
        self.tenants: dict[str, Tenant] = {}
        self.priorities: Counter[int] = Counter()  # Of the tenants that hold a slice.
        self._by_node: dict[str, dict[str, Tenant]] = {}

    def set_node(self, node: GpuNode) -> None:
        self.table.set_node(node)
        for tenant in self.tenants_on(node.name):
            self.table.charge(node.name, tenant.charges, tenant.pod.host, 1)

    def remove_node(self, name: str) -> None:
        self.table.remove_node(name)

    def tenants_on(self, node: str) -> Iterable[Tenant]:
        return self._by_node.get(node, {}).values()

    def used(self, node: str, card_uuid: str) -> Usage:
        row = self.table.row_of(node)
        return Usage(*self.table.used[:, row, self.table.places_of[card_uuid][row]].tolist())

    def hold(self, pod: Pod, node: str, grant: Grant) -> None:
        """Replaces whatever the pod held."""
        tenant = Tenant(pod, node, grant, card_charges(pod, grant), total_charge(pod, grant))
        before = self.tenants.get(pod.uid)
        if before is None or _footprint(before) != _footprint(tenant):
            self.release(pod.uid)
            self._charge(tenant, 1)
        self.tenants[pod.uid] = self._by_node.setdefault(node, {})[pod.uid] = tenant

    def release(self, pod_uid: str) -> Tenant | None:
        tenant = self.tenants.pop(pod_uid, None)
        if tenant:
            self._charge(tenant, -1)
            del self._by_node[tenant.node][pod_uid]
            if not self._by_node[tenant.node]:
                del self._by_node[tenant.node]
        return tenant

    def _charge(self, tenant: Tenant, sign: int) -> None:
        self.table.charge(tenant.node, tenant.charges, tenant.pod.host, sign)
        if tenant.charges:
            self.quotas.charge(tenant.pod, tenant.total if sign > 0 else IDLE.minus(tenant.total))
            self.priorities[tenant.pod.priority] += sign
            if not self.priorities[tenant.pod.priority]:
                del self.priorities[tenant.pod.priority]


def _footprint(tenant: Tenant) -> object:
    return (tenant.node, tenant.charges, tenant.total, tenant.pod.host, tenant.pod.traits, tenant.pod.priority)
