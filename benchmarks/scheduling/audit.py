"""Checking, from the API's pods alone, that a fast run was also a right one."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from hami.model.objects import Object, annotations_of
from hami.model.quantity import parse_quantity
from lab.errors import LabError

from .objects import CARD_CORES, CARD_MIB, CARD_SLOTS, CARDS, CORES, COUNT, MEMORY, card_uuid

DEVICES = "hami.io/vgpu-devices-allocated"
CAPACITY = Counter(slots=CARD_SLOTS, memory=CARD_MIB, cores=CARD_CORES)


def check_grants(pods: Iterable[Object]) -> None:
    """Each bound pod has what it asked for on its own node, and no card gave more than it has."""
    used: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for pod in pods:
        if not (node := pod["spec"].get("nodeName")):
            continue
        limits = pod["spec"]["containers"][0]["resources"]["limits"]
        count, memory, cores = (int(parse_quantity(limits.get(name, 0))) for name in (COUNT, MEMORY, CORES))
        granted = annotations_of(pod).get(DEVICES, "")
        slices = granted.rstrip(":;").split(":")
        possible = {f"{card_uuid(node, index)},NVIDIA,{memory},{cores}" for index in range(CARDS)}
        if not len(slices) == len(possible.intersection(slices)) == count:
            raise LabError(f"pod {pod['metadata']['name']} on {node} asked for {limits} and was granted {granted!r}")
        for part in slices:
            used[f"{part.partition(',')[0]} on {node}"].update(slots=1, memory=memory, cores=cores)
    for card, total in used.items():
        if not total <= CAPACITY:
            raise LabError(f"card {card} is overcommitted: {dict(total)} of {dict(CAPACITY)}")
