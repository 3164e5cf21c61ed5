"""What a pod's containers ask for, with HAMi's defaults."""

from collections.abc import Iterator
from dataclasses import dataclass

from .objects import Object
from .quantity import parse_quantity

COUNT = "nvidia.com/gpu"
MEMORY = "nvidia.com/gpumem"
MEMORY_PERCENTAGE = "nvidia.com/gpumem-percentage"
CORES = "nvidia.com/gpucores"
PRIORITY = "nvidia.com/priority"

WHOLE = 100
MIB = 1 << 20

# Memory stops below 1Mi so that `1Gi` or `512Mi`, meant as bytes, cannot pass for a number of MiB.
_LARGEST = {COUNT: 1024, MEMORY: MIB - 1, MEMORY_PERCENTAGE: WHOLE, CORES: WHOLE, PRIORITY: 255}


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
    runs_alone: bool = False  # An init container that ends before the next container starts.

    def memory_on(self, card_mib: int) -> int:
        return self.memory_mib or card_mib * self.memory_percentage // WHOLE

    @property
    def wants_whole_cards(self) -> bool:
        return not self.memory_mib and self.memory_percentage == WHOLE and self.cores == WHOLE


def containers_of(spec: Object) -> Iterator[tuple[str, int, Object]]:
    """Each container with its list and position, in the order in which the kubelet allocates."""
    for group in ("initContainers", "containers"):
        for position, container in enumerate(spec.get(group) or ()):
            yield group, position, container


def amounts_of(container: Object) -> dict[str, int]:
    resources = container.get("resources") or {}
    written = {**(resources.get("requests") or {}), **(resources.get("limits") or {})}
    return {name: _amount(container["name"], name, text) for name, text in written.items() if name in _LARGEST}


def read_requests(spec: Object) -> tuple[Request, ...]:
    requests = (_read_request(group, container) for group, _, container in containers_of(spec))
    return tuple(request for request in requests if request.count)


def _read_request(group: str, container: Object) -> Request:
    amounts = amounts_of(container)
    memory = amounts.get(MEMORY, 0)
    percentage = amounts.get(MEMORY_PERCENTAGE) or WHOLE
    implied_count = int(any(amounts.get(name) for name in (MEMORY, MEMORY_PERCENTAGE, CORES)))
    return Request(
        container=container["name"],
        count=amounts.get(COUNT, implied_count),
        memory_mib=memory,
        memory_percentage=percentage,
        cores=amounts.get(CORES, WHOLE if not memory and percentage == WHOLE else 0),
        priority=amounts.get(PRIORITY, 1),
        runs_alone=group == "initContainers" and container.get("restartPolicy") != "Always",
    )


def _amount(container: str, resource: str, text: str) -> int:
    found = f"container {container} asks for {resource}: {text}"
    try:
        value = parse_quantity(text)
    except ValueError as error:
        raise InvalidRequest(f"{found}, which is not a number") from error
    if 0 <= value <= _LARGEST[resource] and value == int(value):
        return int(value)
    if resource == MEMORY and MIB <= value <= _LARGEST[MEMORY] * MIB:
        raise InvalidRequest(f"{found}, but the unit is already MiB; write {int(value / MIB)}")
    raise InvalidRequest(f"{found}; write a whole number from 0 to {_LARGEST[resource]}")
