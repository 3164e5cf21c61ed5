"""Which container an Allocate call is for, and whether its grant may be served.

The call names no pod. But the kubelet admits one pod at a time and allocates its containers in order, so among the
pods that it has taken on, exactly one has a GPU container that is not served yet.
"""

from collections.abc import Collection, Iterable, Sequence

from ..model.cards import Card
from ..model.escapes import Escape
from ..model.grants import Slice
from ..model.pods import Pod
from ..model.requests import Request
from ..placement.usage import IDLE, Usage, capacity_of, card_charges
from .kubelet import Admitted, Served


class Refused(Exception):
    """No card is handed out. The kubelet shows the message in the pod's status or events."""


class Unsettled(Refused):
    """The API server may be behind the kubelet, so asking again soon can give another answer."""


def find_unserved(pods: Iterable[Pod], admitted: Admitted, served: Collection[Served]) -> tuple[Pod, Request]:
    done = {(entry.pod_uid, entry.container) for entry in served}
    waiting = []
    for pod in pods:
        if not pod.finished and (pod.namespace, pod.name) in admitted.names:
            # After losing its checkpoint, the kubelet does not ask again for a container that is running.
            unserved = [
                request
                for request in pod.requests
                if request.reaches_plugin and (pod.uid, request.container) not in done
            ]
            waiting += [(pod, request) for request in unserved if request.container not in pod.running_containers][:1]
    waiting = [(pod, request) for pod, request in waiting if admitted.includes(pod, served)]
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
        if not by_uuid[part.uuid].healthy:
            raise Refused(f"{who} was granted {part.uuid}, which has since failed; create the pod again")
        if part != request.slice_of(by_uuid[part.uuid]):
            raise Refused(f"{who} was granted {part}, which is not what its limits ask for; create the pod again")


def allowed_escape(pod: Pod, request: Request, cards: Sequence[Card]) -> Escape | None:
    """Anyone may do without the shim on cards that nobody else can be given."""
    whole = {Slice(card.uuid, card.memory_mib, card.cores) for card in cards}
    is_alone = request.escape is Escape.NO_SHIM and whole.issuperset(pod.grant[request.container])
    return request.escape if pod.trusted or is_alone else None


def check_room(pod: Pod, pods: Iterable[Pod], served: Iterable[Served], cards: Sequence[Card]) -> None:
    tenants = {entry.pod_uid for entry in served} | {pod.uid}
    used: dict[str, Usage] = {}
    for tenant in pods:
        if tenant.uid in tenants and not tenant.finished:
            for uuid, usage in card_charges(tenant, tenant.slices).items():
                used[uuid] = used.get(uuid, IDLE).plus(usage)
    granted = {part.uuid for slices in pod.grant.values() for part in slices}
    for card in cards:
        if card.uuid in granted and used.get(card.uuid, IDLE).exceeds(capacity_of(card)):
            raise Refused(f"{pod} would overcommit {card.uuid} with {used[card.uuid]}; create the pod again")
