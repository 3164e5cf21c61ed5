"""Warnings for a pod that is valid but will not do what its author meant."""

import difflib
from collections.abc import Iterable, Iterator

from ..model.escapes import TRUSTED_LABEL, Escape
from ..model.grants import WRITTEN_ANNOTATIONS
from ..model.objects import Object, annotations_of
from ..model.pods import Pod
from ..model.preferences import KEYS
from ..model.requests import containers_of, resources_of
from ..model.vocabulary import MIG_PREFIX, Vocabulary
from .waiting import WAKE_ANNOTATION

IGNORE_LABEL = "hami.io/webhook"
_OUR_PREFIXES = ("nvidia.com/", "hami.io/")
# The shim charges about 530 MiB for a context on the largest cards.
_SMALLEST_USEFUL_MIB = 600


def advise(item: Object, pod: Pod, words: Vocabulary, *, is_trusted: bool) -> Iterator[str]:
    yield from pod.preferences.warnings
    for key in _unknown(annotations_of(item), (*KEYS, *WRITTEN_ANNOTATIONS, WAKE_ANNOTATION)):
        if key in words.largest:
            yield f"annotation {key} does nothing; it belongs in a container's resources.limits"
        else:
            yield f"annotation {key} is unknown and does nothing{_suggestion(key, KEYS)}"
    for key in pod.labels:
        if key in KEYS:
            yield f"label {key} does nothing; make it an annotation"
    for _, _, container in containers_of(item["spec"]):
        for name in _unknown(resources_of(container), words.largest):
            if not name.startswith(MIG_PREFIX):
                yield f"container {container['name']}: {name} is unknown{_suggestion(name, words.largest)}"
    unless = f"unless the namespace has the label {TRUSTED_LABEL}=true"
    if pod.labels.get(IGNORE_LABEL) == "ignore":
        yield f"label {IGNORE_LABEL}=ignore does nothing {unless}"
    for request in pod.requests:
        if 0 < request.memory_mib < _SMALLEST_USEFUL_MIB:
            yield f"container {request.container}: {request.memory_mib} MiB may not hold a CUDA context; ask for 1024"
        if request.escape and not is_trusted and not (request.escape is Escape.NO_SHIM and request.wants_whole_cards):
            yield f"container {request.container}: {request.escape} raises no limit {unless}"


def _unknown(keys: Iterable[str], known: Iterable[str]) -> list[str]:
    return [key for key in keys if key.startswith(_OUR_PREFIXES) and key not in known]


def _suggestion(key: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(key, list(known), n=1, cutoff=0.8)
    return f"; did you mean {close[0]}?" if close else ""
