"""What the containers hold that another device plugin started."""

import re
from collections.abc import Mapping

from .grants import HAMI_DEVICES_ANNOTATION, Grant, Slice
from .objects import Object
from .requests import containers_of, resources_of
from .vocabulary import Vocabulary

# Anchored at a separator, or a long annotation would take quadratic time.
_SLICE = re.compile(r"(?<![^,:;])([^,:;]+),NVIDIA,(\d{1,7}),(\d{1,3})(?!\d)")


def read_inherited(spec: Object, annotations: Mapping[str, str], words: Vocabulary) -> Grant:
    """For a pod with no grant: each container that asks for cards, with the slices that HAMi gave it, if any.

    Our agent starts no such pod. So HAMi's annotation, which any pod can copy, counts only beside a request.
    """
    # The other amounts are not read: HAMi clamps some that we refuse.
    names = [one["name"] for _, _, one in containers_of(spec) if resources_of(one).get(words.count, "0") != "0"]
    groups = [
        tuple(Slice(uuid, int(memory), int(cores)) for uuid, memory, cores in found)
        for text in annotations.get(HAMI_DEVICES_ANNOTATION, "").split(";")
        if (found := _SLICE.findall(text))
    ]
    # From the end, because older versions of HAMi leave out init containers.
    return dict.fromkeys(names, ()) | dict(zip(reversed(names), reversed(groups), strict=False))
