"""Real use, from the agents' metrics."""

from collections import defaultdict
from dataclasses import dataclass, field

from ....runtime.hami.model.vocabulary import MIB
from ..metrics import samples_of

_UNITS = {
    "hami_host_gpu_memory_used_bytes": ("used", MIB),
    "hami_host_gpu_utilization_ratio": ("busy", 1),
    "hami_host_gpu_unowned_memory_bytes": ("unowned", MIB),
    "hami_vgpu_memory_used_bytes": ("used", MIB),
    "hami_container_device_utilization_ratio": ("busy", 1),
    "hami_container_memory_over_limit_bytes": ("over", MIB),
    "hami_container_ungranted_memory_bytes": ("over", MIB),
}

Figures = dict[str, int]
"""By the names in `_UNITS`. One that the card cannot give is absent."""


@dataclass
class Answers:
    """By node: its agent's metrics, or why there are none."""

    metrics: dict[str, str] = field(default_factory=dict)
    silent: dict[str, str] = field(default_factory=dict)
    otherwise: str = "no agent is running there"

    def why_incomplete(self, node: str) -> str:
        return "its agent could not read every card" if node in self.metrics else self.silent.get(node, self.otherwise)


@dataclass
class CardUse:
    totals: Figures = field(default_factory=dict)
    pods: dict[tuple[str, str], Figures] = field(default_factory=dict)  # By namespace and name.

    def of(self, namespace: str, pod: str) -> Figures:
        """The agent names what no pod holds only once it has seen every process, so a pod it leaves out has none."""
        idle = {"used": 0, "over": 0, "busy": 0} if "unowned" in self.totals else {}
        return self.pods.get((namespace, pod), idle)


def read_use(metrics: str) -> dict[str, CardUse]:
    """By card UUID. A pod's containers are added up."""
    cards: defaultdict[str, CardUse] = defaultdict(CardUse)
    for name, labels, value in samples_of(metrics, _UNITS):
        (figure, unit), card = _UNITS[name], cards[labels["device_uuid"]]
        figures = card.pods.setdefault((labels["namespace"], labels["pod"]), {}) if "pod" in labels else card.totals
        figures[figure] = figures.get(figure, 0) + round(value / unit)
    return dict(cards)
