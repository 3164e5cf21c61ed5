"""Which container an Allocate call is for, and whether its grant may be served.

The call names no pod. But the kubelet admits one pod at a time and allocates its containers in order, so among the
pods that it has taken on, exactly one has a GPU container that is not served yet.
"""

from collections.abc import Collection, Iterable, Sequence

from ..model.cards import Card
from ..model.pods import Pod
from ..model.requests import Request
from ..placement.fit import slice_for
from ..placement.ledger import Ledger
from ..placement.usage import capacity_of
from .kubelet import Served


class Refused(Exception):
    """No card is handed out. The kubelet shows the message in the pod's status or events."""


class Unsettled(Refused):
    """The API server may be behind the kubelet, so asking again soon can give another answer."""


def find_unserved(
    pods: Iterable[Pod], admitted: Collection[tuple[str, str]], served: Iterable[Served]
) -> tuple[Pod, Request]:
    done = {(entry.pod_uid, entry.container) for entry in served}
    waiting = []
    for pod in pods:
        if not pod.finished and (pod.namespace, pod.name) in admitted:
            # After losing its checkpoint, the kubelet does not ask again for a container that is running.
            unserved = [request for request in pod.requests if (pod.uid, request.container) not in done]
            waiting += [(pod, request) for request in unserved if request.container not in pod.running_containers][:1]
    if not waiting:
        raise Refused("no pod on this node is waiting for a GPU; the pod was deleted, or its request is invalid")
    if len(waiting) > 1:
        names = ", ".join(sorted(str(pod) for pod, _ in waiting))
        raise Unsettled(f"cannot tell which of {names} the kubelet is admitting; create the pod again")
    return waiting[0]


def check_grant(pod: Pod, request: Request, device_count: int, cards: Sequence[Card]) -> None:
    who = f"container {request.container} of {pod}"
    slices = pod.grant.get(request.container)
    if not slices:
        raise Refused(f"{who} has no grant, because another scheduler placed it; remove its schedulerName")
    if not device_count == request.count == len(slices) == len({part.uuid for part in slices}):
        raise Refused(f"{who} asks for {request.count} cards, holds {len(slices)} and the kubelet wants {device_count}")
    by_uuid = {card.uuid: card for card in cards}
    for part in slices:
        if part.uuid not in by_uuid:
            raise Refused(f"{who} was granted {part.uuid}, which this node does not have; create the pod again")
        if part != slice_for(request, by_uuid[part.uuid]):
            raise Refused(f"{who} was granted {part}, which is not what its limits ask for; create the pod again")


def check_room(pod: Pod, pods: Iterable[Pod], served: Iterable[Served], cards: Sequence[Card]) -> None:
    tenants = {entry.pod_uid for entry in served} | {pod.uid}
    ledger = Ledger()
    for tenant in pods:
        if tenant.uid in tenants and not tenant.finished:
            ledger.hold(tenant, tenant.grant)
    granted = {part.uuid for slices in pod.grant.values() for part in slices}
    for card in cards:
        if card.uuid in granted and ledger.used(card.uuid).exceeds(capacity_of(card)):
            raise Refused(f"{pod} would overcommit {card.uuid} with {ledger.used(card.uuid)}; create the pod again")
