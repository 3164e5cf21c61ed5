"""The resource names and defaults that a site has chosen."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

WHOLE = 100
MIB = 1 << 20
MIG_PREFIX = "nvidia.com/mig-"


@dataclass(frozen=True)
class Vocabulary:
    count: str = "nvidia.com/gpu"
    memory: str = "nvidia.com/gpumem"
    memory_percentage: str = "nvidia.com/gpumem-percentage"
    cores: str = "nvidia.com/gpucores"
    priority: str = "nvidia.com/priority"
    default_count: int = 1
    default_memory: int = 0
    default_cores: int = 0
    memory_factor: int = 1  # MiB per unit of `memory`.

    @cached_property
    def largest(self) -> Mapping[str, int]:
        """By resource. Memory stops below 1Mi, so that `512Mi`, meant as bytes, cannot pass for a number of MiB."""
        return {
            self.count: 1024,
            self.memory: MIB - 1,
            self.memory_percentage: WHOLE,
            self.cores: WHOLE,
            self.priority: 255,
        }


def read_vocabulary(values: Mapping[str, Any]) -> Vocabulary:
    """From the chart's values."""
    nvidia = values["devices"]["nvidia"]
    return Vocabulary(
        count=values["resourceName"],
        memory=values["resourceMem"],
        memory_percentage=values["resourceMemPercentage"],
        cores=values["resourceCores"],
        priority=values["resourcePriority"],
        default_count=nvidia["defaultGPUNum"],
        default_memory=nvidia["defaultMemory"],
        default_cores=nvidia["defaultCores"],
        memory_factor=nvidia["memoryFactor"],
    )


STANDARD = Vocabulary()
