"""MIG instances that already exist. They are offered whole, under `nvidia.com/mig-<profile>`, with no shim."""

from contextlib import suppress
from dataclasses import dataclass

import pynvml

from ..model.node_config import NodeConfig
from ..model.vocabulary import MIG_PREFIX
from .discovery import answering_cards, is_partitioned


@dataclass(frozen=True)
class Instance:
    uuid: str
    card_uuid: str
    resource: str


def discover_instances(config: NodeConfig) -> list[Instance]:
    instances = []
    for _, card_uuid, card in answering_cards(config):
        for index in range(pynvml.nvmlDeviceGetMaxMigDeviceCount(card) if is_partitioned(card) else 0):
            with suppress(pynvml.NVMLError_NotFound):
                handle = pynvml.nvmlDeviceGetMigDeviceHandleByIndex(card, index)
                # A resource name cannot hold the + of a profile such as 1g.10gb+me.
                profile = pynvml.nvmlDeviceGetName(handle).rpartition("MIG ")[2].replace("+", ".")
                instances.append(Instance(pynvml.nvmlDeviceGetUUID(handle), card_uuid, MIG_PREFIX + profile))
    return instances
