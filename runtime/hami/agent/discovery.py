"""Finding the cards through NVML. As a program, prints the UUIDs that a fresh NVML finds."""

import logging
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pynvml

from ..model.cards import Card
from ..model.node_config import NodeConfig
from ..model.vocabulary import MIB, WHOLE
from .driver import load_driver

log = logging.getLogger(__name__)

# What an older driver or a simpler card answers.
UNSUPPORTED = (pynvml.NVMLError_NotSupported, pynvml.NVMLError_FunctionNotFound)
_UNCHANGED = NodeConfig()

# Kept from discovery, since a look-up by UUID can fail when any one card is lost.
handles: dict[str, Any] = {}


def answering_cards(config: NodeConfig = _UNCHANGED) -> Iterator[tuple[int, str, Any]]:
    """Index, UUID and handle. A card that does not answer keeps no other from being found."""
    for index in range(pynvml.nvmlDeviceGetCount()):
        with suppress(pynvml.NVMLError):
            handle = pynvml.nvmlDeviceGetHandleByIndex(index)
            uuid = pynvml.nvmlDeviceGetUUID(handle)
            handles[uuid] = handle
            if index not in config.hidden_indexes and uuid not in config.hidden_uuids and not trouble_with(uuid):
                yield index, uuid, handle


def all_answer() -> bool:
    return bool(len(list(answering_cards())) == pynvml.nvmlDeviceGetCount())


def trouble_with(uuid: str) -> str:
    """NVML's word for why the card does not answer; empty when it does."""
    try:
        with suppress(*UNSUPPORTED):
            pynvml.nvmlDeviceGetMemoryInfo(handles[uuid])
    except pynvml.NVMLError as error:
        return str(error)
    return ""


def discover_cards(config: NodeConfig = _UNCHANGED) -> list[Card]:
    """The cards that can be shared: not those in MIG mode."""
    cards = []
    for index, uuid, handle in answering_cards(config):
        if is_partitioned(handle):
            continue
        memory_mib = config.preconfigured_memory_mib
        with suppress(*UNSUPPORTED):
            memory_mib = pynvml.nvmlDeviceGetMemoryInfo(handle).total // MIB or memory_mib
        if not memory_mib:
            log.warning(
                "card %d is not shared: NVML cannot tell its memory; set devicePlugin.preConfiguredDeviceMemory", index
            )
            continue
        name, numa = pynvml.nvmlDeviceGetName(handle), 0
        with suppress(pynvml.NVMLError):
            numa = _numa_node(handle)
        model = name if name.startswith("NVIDIA") else f"NVIDIA-{name}"
        offered = int(memory_mib * config.memory_scaling)
        cards.append(
            Card(uuid, index, model, offered, config.split_count, round(WHOLE * config.core_scaling), numa=numa)
        )
    return cards


def is_partitioned(handle: Any) -> bool:
    with suppress(*UNSUPPORTED):
        return bool(pynvml.nvmlDeviceGetMigMode(handle)[0])
    return False


def _numa_node(handle: Any) -> int:
    (mask,) = pynvml.nvmlDeviceGetMemoryAffinity(handle, 1, pynvml.NVML_AFFINITY_SCOPE_NODE)
    return max(0, int(mask & -mask).bit_length() - 1)


if __name__ == "__main__":
    load_driver(Path(sys.argv[1]))
    print(*(uuid for _, uuid, _ in answering_cards()))
