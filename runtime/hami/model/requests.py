"""What a pod's containers ask for, with HAMi's defaults."""

from collections.abc import Iterator
from dataclasses import dataclass

from .cards import Card
from .escapes import Escape, read_escape
from .grants import Slice
from .objects import Object
from .quantity import parse_quantity
from .vocabulary import MIB, STANDARD, WHOLE, Vocabulary

# Where the webhook keeps an init container's amounts that an old kubelet must not see. No one can change it later.
MOVED_LIMITS = "HAMI_GPU_LIMITS"


class InvalidRequest(ValueError):
    """The pod cannot be served as written. The message says what to write instead."""


@dataclass(frozen=True, slots=True)
class Request:
    """One container's request. Memory and cores are per card."""

    container: str
    count: int
    memory_mib: int = 0
    memory_percentage: int = WHOLE
    cores: int = 0
    priority: int = 1
    escape: Escape | None = None
    reaches_plugin: bool = True  # The kubelet calls it only for a container that has the count in its limits.
    names_only_count: bool = False  # As pods do that were written for NVIDIA's plugin.

    def memory_on(self, card_mib: int) -> int:
        return self.memory_mib or card_mib * self.memory_percentage // WHOLE

    def slice_of(self, card: Card) -> Slice:
        return Slice(card.uuid, self.memory_on(card.memory_mib), self.cores)

    @property
    def wants_whole_cards(self) -> bool:
        return not self.memory_mib and self.memory_percentage == WHOLE and self.cores == WHOLE


def containers_of(spec: Object) -> Iterator[tuple[str, int, Object]]:
    """Each container with its list and position, in the order in which the kubelet allocates."""
    for group in ("initContainers", "containers"):
        for position, container in enumerate(spec.get(group) or ()):
            yield group, position, container


def runs_alone(group: str, container: Object) -> bool:
    """An init container ends before the next container starts, unless it is a sidecar."""
    return group == "initContainers" and container.get("restartPolicy") != "Always"


def resources_of(container: Object) -> dict[str, str]:
    resources = container.get("resources") or {}
    written = {**(resources.get("requests") or {}), **(resources.get("limits") or {})}
    for entry in (container.get("env") or ()) if written else ():
        if entry["name"] == MOVED_LIMITS:
            written = dict(pair.partition("=")[::2] for pair in entry.get("value", "").split(",")) | written
    return written


def amounts_of(container: Object, words: Vocabulary) -> dict[str, int]:
    written = resources_of(container).items()
    return {name: _amount(container["name"], name, text, words) for name, text in written if name in words.largest}


def read_requests(spec: Object, words: Vocabulary = STANDARD) -> tuple[Request, ...]:
    requests = (_read_request(container, words) for _, _, container in containers_of(spec))
    return tuple(request for request in requests if request)


def _read_request(container: Object, words: Vocabulary) -> Request | None:
    amounts = amounts_of(container, words)
    memory, percentage = amounts.get(words.memory, 0), amounts.get(words.memory_percentage, 0)
    count = amounts.get(words.count, words.default_count if memory or percentage or amounts.get(words.cores) else 0)
    if not count:
        if words.count not in amounts and (memory or percentage or amounts.get(words.cores)):
            raise InvalidRequest(
                f"container {container['name']} does not say how many cards it needs; add {words.count}"
            )
        return None
    if not memory and not percentage:
        memory = words.default_memory
    percentage = percentage or WHOLE
    return Request(
        container=container["name"],
        count=count,
        memory_mib=memory * words.memory_factor,
        memory_percentage=percentage,
        cores=amounts.get(words.cores, WHOLE if not memory and percentage == WHOLE else words.default_cores),
        priority=amounts.get(words.priority, 1),
        escape=read_escape(container),
        reaches_plugin=words.count in (container["resources"].get("limits") or {}),
        names_only_count=amounts.keys() == {words.count},
    )


def _amount(container: str, resource: str, text: str, words: Vocabulary) -> int:
    found = f"container {container} asks for {resource}: {text}"
    try:
        value = parse_quantity(text)
    except ValueError as error:
        raise InvalidRequest(f"{found}, which is not a number") from error
    largest = words.largest[resource]
    if 0 <= value <= largest and value == int(value):
        return int(value)
    if resource == words.memory and MIB <= value <= largest * MIB:
        unit = "MiB" if words.memory_factor == 1 else f"{words.memory_factor} MiB"
        raise InvalidRequest(
            f"{found}, but the unit is already {unit}; write {-(-int(value) // (MIB * words.memory_factor))}"
        )
    if largest == WHOLE and value > WHOLE:
        raise InvalidRequest(
            f"{found}, but that is a percentage of each card; write 100, and more cards in {words.count}"
        )
    if largest == WHOLE and 0 < value < 1:
        raise InvalidRequest(f"{found}, but that is a percentage; write {max(1, round(value * WHOLE))}")
    raise InvalidRequest(f"{found}; write a whole number from 0 to {largest}")
