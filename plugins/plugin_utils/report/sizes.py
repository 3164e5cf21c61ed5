"""The sizes of pod that the report asks about."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ....runtime.hami.model.objects import Object
from ....runtime.hami.model.pods import Pod, read_pod
from ....runtime.hami.model.requests import Request
from ....runtime.hami.model.vocabulary import WHOLE, Vocabulary
from ..errors import SiteError
from ..room import Room
from ..text import counted
from .tables import SizeRow
from .units import size_text

Size = Mapping[str, Any]
"""A container's limits, and `gputype`."""

_MODEL = "gputype"
_HOST_RESOURCES = ("cpu", "memory")
_USUAL_MIB = (2048, 8192)
_MOST_COMMON = 3  # Of running pods, and again of waiting ones.


def size_rows(room: Room, pods: Sequence[Pod], asked: Sequence[Size]) -> Iterator[SizeRow]:
    """Without `asked`: the cluster's commonest requests, two usual slices and a whole card."""
    running, waiting = (
        Counter(_shapes(pod for pod in pods if bool(pod.node) is is_bound)) for is_bound in (True, False)
    )
    told = set()
    for size in asked or _default_sizes(running, waiting, room.words):
        try:
            item = sample_pod(size, room.words)
            fills = room.fill(item).values()
        except SiteError as error:
            raise SiteError(f"hami_report_sizes has {dict(size)}: {error}.") from error
        (shape,) = _shapes([read_pod(item, room.words)])
        if (name := _name(shape, size)) not in told:
            told.add(name)
            counts = [fill.pods for fill in fills if fill.pods]
            left = sum(fill.left_mib for fill in fills)
            yield SizeRow(name, running[shape], waiting[shape], sum(counts), len(counts), left)


def sample_pod(size: Size, words: Vocabulary) -> Object:
    """It tolerates the taints that administrators put on GPU nodes."""
    resources = (words.count, words.memory, words.memory_percentage, words.cores, *_HOST_RESOURCES)
    short = {name.rpartition("/")[2]: name for name in resources}
    if unknown := [key for key in size if key not in (*resources, *short, _MODEL)]:
        raise SiteError(f"{unknown[0]} is not one of {', '.join([*short, _MODEL])}")
    limits = {short.get(key, key): str(value) for key, value in size.items() if key != _MODEL}
    if len(limits) < len(size.keys() - {_MODEL}):
        raise SiteError("it names a resource twice")
    if negative := [name for name, amount in limits.items() if amount.startswith("-")]:
        raise SiteError(f"{negative[0]} is negative")
    if limits.keys() - _HOST_RESOURCES:
        limits.setdefault(words.count, str(words.default_count or 1))
    container = {"name": "sample", "resources": {"limits": limits, "requests": limits}}
    return {
        "metadata": {"annotations": {f"nvidia.com/use-{_MODEL}": str(size.get(_MODEL) or "")}},
        "spec": {"containers": [container], "tolerations": [{"operator": "Exists"}]},
    }


def memory_limit(mib: int, words: Vocabulary) -> Size:
    return {words.memory: -(-mib // words.memory_factor)}


def _default_sizes(running: Counter[Request], waiting: Counter[Request], words: Vocabulary) -> Iterator[Size]:
    common = [shape for shapes in (running, waiting) for shape, _ in shapes.most_common(_MOST_COMMON)]
    usual = [Request("", 1, mib, cores=words.default_cores) for mib in _USUAL_MIB]
    for shape in sorted(
        [*common, *usual, Request("", 1, cores=WHOLE)],
        key=lambda one: (one.count, not one.memory_mib, one.memory_mib, one.memory_percentage, one.cores),
    ):
        percentage = {words.memory_percentage: shape.memory_percentage}
        memory = memory_limit(shape.memory_mib, words) if shape.memory_mib else percentage
        yield {words.count: shape.count, **memory, words.cores: shape.cores}


def _shapes(pods: Iterable[Pod]) -> Iterator[Request]:
    """Of the pods with one GPU container, less what has no bearing on its size."""
    for pod in pods:
        if len(pod.requests) == 1:
            one = pod.requests[0]
            shape = Request("", one.count, one.memory_mib, cores=one.cores)
            yield shape if one.memory_mib else replace(shape, memory_percentage=one.memory_percentage)


def _name(shape: Request, size: Size) -> str:
    if shape.wants_whole_cards:
        parts = [counted(shape.count, "whole card")]
    else:
        memory = size_text(shape.memory_mib, exact=True) if shape.memory_mib else f"{shape.memory_percentage}% memory"
        parts = [memory, *([f"{shape.cores}% compute"] if shape.cores else [])]
        if shape.count > 1:
            parts[-1] += f" on each of {shape.count} cards"
    return ", ".join([*parts, *(f"{key} {size[key]}" for key in (_MODEL, *_HOST_RESOURCES) if size.get(key))])
