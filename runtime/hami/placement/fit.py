"""Choosing a pod's cards on one node."""

from collections import Counter
from collections.abc import Mapping, Sequence

from ..model.cards import Card
from ..model.grants import Grant, Slice
from ..model.preferences import Preferences
from ..model.reasons import Reason
from ..model.requests import WHOLE, Request
from .usage import IDLE, Usage, capacity_of, usage_of


class DoesNotFit(Exception):
    """The message goes into the pod's events."""


def fit(
    requests: Sequence[Request],
    preferences: Preferences,
    cards: Sequence[Card],
    used: Mapping[str, Usage],
    card_policy: str,
) -> Grant:
    taken = {card.uuid: used.get(card.uuid, IDLE) for card in cards}
    grant = {}
    for request in requests:
        slices = grant[request.container] = _choose(request, preferences, cards, taken, card_policy)
        if not request.runs_alone:
            for part in slices:
                taken[part.uuid] = taken[part.uuid].plus(usage_of(part))
    return grant


def slice_for(request: Request, card: Card) -> Slice:
    return Slice(card.uuid, request.memory_on(card.memory_mib), request.cores)


def _choose(
    request: Request, preferences: Preferences, cards: Sequence[Card], taken: Mapping[str, Usage], card_policy: str
) -> tuple[Slice, ...]:
    if request.count > len(cards):
        raise DoesNotFit(Reason.TOO_FEW_CARDS)
    refusals: Counter[Reason] = Counter()
    usable = []
    for card in cards:
        if reason := _refusal(request, preferences, card, taken[card.uuid]):
            refusals[reason] += 1
        else:
            usable.append(card)
    if len(usable) < request.count:
        raise DoesNotFit(", ".join(f"{count}/{len(cards)} {reason}" for reason, count in sorted(refusals.items())))
    usable.sort(key=lambda card: taken[card.uuid].share_of(capacity_of(card)), reverse=card_policy == "binpack")
    return tuple(slice_for(request, card) for card in usable[: request.count])


def _refusal(request: Request, preferences: Preferences, card: Card, used: Usage) -> Reason | None:
    if not card.healthy:
        return Reason.UNHEALTHY
    if not preferences.allows_model(card.model):
        return Reason.WRONG_MODEL
    if not preferences.allows_uuid(card.uuid):
        return Reason.WRONG_UUID
    if used.slots >= card.slots:
        return Reason.NO_SLOT
    if not 0 < request.memory_on(card.memory_mib) <= card.memory_mib - used.memory_mib:
        return Reason.NO_MEMORY
    if used.cores + request.cores > card.cores:
        return Reason.NO_CORES
    if request.cores == card.cores == WHOLE and used.slots:
        return Reason.NOT_EXCLUSIVE
    if used.cores >= card.cores:
        return Reason.CORES_EXHAUSTED
    return None
