"""How well a node's cards are connected, on HAMi's scale."""

import itertools
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import pynvml

from ..model.nodes import Links
from .discovery import handles

_PCIE_SCORES = {
    pynvml.NVML_TOPOLOGY_SYSTEM: 10,
    pynvml.NVML_TOPOLOGY_NODE: 20,
    pynvml.NVML_TOPOLOGY_HOSTBRIDGE: 30,
    pynvml.NVML_TOPOLOGY_MULTIPLE: 40,
    pynvml.NVML_TOPOLOGY_SINGLE: 50,
    pynvml.NVML_TOPOLOGY_INTERNAL: 60,
}
_NVLINK_SCORE = 100
_MOST_NVLINKS = 18
_SWITCH = "switch"


def measure_links(uuids: Sequence[str]) -> Links:
    ends = {uuid: _nvlink_ends(handles[uuid]) for uuid in uuids}
    links = {}
    for one, other in itertools.permutations(uuids, 2):
        # Cards on NVSwitches reach each other with all the links that both have.
        nvlinks = min(ends[one][_SWITCH], ends[other][_SWITCH])
        score = 0
        with suppress(pynvml.NVMLError):
            nvlinks += ends[one][pynvml.nvmlDeviceGetPciInfo(handles[other]).busId]
            score = _PCIE_SCORES.get(pynvml.nvmlDeviceGetTopologyCommonAncestor(handles[one], handles[other]), 0)
        links[one, other] = score + _NVLINK_SCORE * nvlinks
    return links


def _nvlink_ends(handle: Any) -> Counter[str]:
    ends: Counter[str] = Counter()
    for link in range(_MOST_NVLINKS):
        with suppress(pynvml.NVMLError):
            if pynvml.nvmlDeviceGetNvLinkState(handle, link):
                ends[_far_end(handle, link)] += 1
    return ends


def _far_end(handle: Any, link: int) -> str:
    with suppress(pynvml.NVMLError):
        if pynvml.nvmlDeviceGetNvLinkRemoteDeviceType(handle, link) == pynvml.NVML_NVLINK_DEVICE_TYPE_SWITCH:
            return _SWITCH
    return str(pynvml.nvmlDeviceGetNvLinkRemotePciInfo(handle, link).busId)
