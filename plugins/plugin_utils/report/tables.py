"""The report's data: flat tables, so that the page, the JSON and the CSV files say the same.

Memory is in MiB and compute in percent of one card. None means "not measured".
"""

from collections.abc import Iterable
from dataclasses import dataclass

from ..doctor.diagnosis import Problem

FORMAT = "hami.gpu report"
FORMAT_VERSION = 1
NOT_MEASURED = "not measured"


@dataclass(frozen=True, slots=True)
class NodeRow:
    node: str
    state: str  # Why it takes no pods; empty when it does.
    cards: int
    unshared_gpus: int  # Whole cards and MIG instances that are not handed out in slices.
    memory_mib: int
    granted_mib: int
    used_mib: int | None
    stranded_mib: int
    not_measured_because: str


@dataclass(frozen=True, slots=True)
class CardRow:
    node: str
    index: int
    uuid: str
    model: str
    healthy: bool
    memory_mib: int
    granted_mib: int
    used_mib: int | None  # By pods and by anything else.
    outside_pods_mib: int | None
    cores: int
    granted_cores: int
    busy_percent: int | None
    slots: int
    granted_slots: int
    stranded_mib: int
    stranded_cores: int
    stranded_because: str

    @property
    def free_mib(self) -> int:
        return max(0, self.memory_mib - self.granted_mib)


@dataclass(frozen=True, slots=True)
class SliceRow:
    """One pod on one card."""

    node: str
    uuid: str  # Empty for a GPU pod that holds no slice of a registered card.
    namespace: str
    pod: str
    granted_mib: int
    used_mib: int | None
    over_mib: int | None
    granted_cores: int
    busy_percent: int | None

    @property
    def unused_mib(self) -> int | None:
        return None if self.used_mib is None else max(0, self.granted_mib - self.used_mib)

    @property
    def taken_mib(self) -> int:
        return max(self.granted_mib, self.used_mib or 0)


@dataclass(frozen=True, slots=True)
class NamespaceRow:
    namespace: str
    pods: int
    waiting_pods: int
    granted_mib: int
    measured_mib: int  # The part of the grants that the next three figures are about.
    used_mib: int | None
    unused_mib: int | None
    idle_pods: int | None
    granted_cores: int
    busy_percent: int | None


@dataclass(frozen=True, slots=True)
class SizeRow:
    size: str
    running_pods: int
    waiting_pods: int
    more_fit: int
    on_nodes: int
    left_over_mib: int


@dataclass(frozen=True, slots=True)
class StrandedRow:
    because: str
    cards: int
    memory_mib: int
    cores: int


@dataclass(frozen=True, slots=True)
class Totals:
    nodes: int
    cards: int
    pods: int
    waiting_pods: int
    unmeasured_nodes: int
    memory_mib: int
    granted_mib: int
    measured_mib: int
    used_mib: int | None  # By pods.
    free_mib: int  # Less what is stranded.
    stranded_mib: int


@dataclass(frozen=True)
class Report:
    source: str
    kubernetes: str
    taken_at: str
    not_seen: list[str]
    totals: Totals
    findings: list[Problem]
    sizes: list[SizeRow]
    stranded: list[StrandedRow]
    namespaces: list[NamespaceRow]
    nodes: list[NodeRow]
    cards: list[CardRow]
    slices: list[SliceRow]


def total(figures: Iterable[int | None]) -> int | None:
    """Of those that were measured."""
    measured = [figure for figure in figures if figure is not None]
    return sum(measured) if measured else None
