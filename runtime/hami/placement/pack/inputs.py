"""What the policy is told about a pod and about the nodes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.integer]
Floats = NDArray[np.floating]
Flags = NDArray[np.bool_]


class Slice(NamedTuple):
    """What a pod asks of each of its cards."""

    memory_mib: int
    memory_fraction: float
    cores: int
    models: frozenset[int] | None


@dataclass(frozen=True, slots=True)
class Shape:
    """One pod's needs. Card memory and cores are per card."""

    cpu_milli: int
    memory_mib: int
    count: int  # 0 for a pod with no GPU.
    card_memory_mib: int  # 0 to use the fraction.
    card_memory_fraction: float
    cores: int
    models: frozenset[int] | None  # None accepts any model.

    @property
    def slice(self) -> Slice:
        return Slice(self.card_memory_mib, self.card_memory_fraction, self.cores, self.models)


@dataclass(slots=True)
class Nodes:
    """Every GPU node, one to a row. Card columns are padded with cards of no capacity."""

    free_cpu_milli: Integers
    free_memory_mib: Integers
    card_memory_mib: Integers
    card_cores: Integers
    free_card_memory_mib: Integers
    free_card_cores: Integers
    free_card_slots: Integers
    card_model: Integers
    revision: Integers  # Changes with anything else in its row, and never comes back.
