"""One run of a rollout. Its tasks are separate processes, which share it through Ansible's scratch folder."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from ....runtime.hami.model.objects import Object

SKIPPED, BLOCKED = "skipped", "blocked"
_FILE = "rollout.json"


@dataclass(frozen=True)
class Target:
    node: str
    host: str  # In the inventory.
    is_npu: bool = False
    has_driver: bool = True  # NVIDIA's, on the host.
    undo: list[Object] = field(default_factory=list)
    must_reboot: bool = False


@dataclass
class Plan:
    name: str
    run: str
    window_end: float | None
    batch_size: int
    targets: list[Target] = field(default_factory=list)  # In their order.
    done: list[str] = field(default_factory=list)  # Before this run.
    passed_over: dict[str, tuple[str, str]] = field(default_factory=dict)  # SKIPPED or BLOCKED, and why.
    tried: list[str] = field(default_factory=list)
    watched: list[str] = field(default_factory=list)  # The nodes whose states the gate must read.
    is_large: bool = False  # Too large a cluster to read whole before each batch.
    stopped: str = ""  # Why no further node starts.

    @property
    def batches(self) -> list[list[str]]:
        names = [target.node for target in self.targets]
        rest = (names[start : start + self.batch_size] for start in range(1, len(names), self.batch_size))
        return [names[:1], *rest] if names else []

    @property
    def waiting_hosts(self) -> list[str]:
        tried = set(self.tried)
        return [] if self.stopped else [target.host for target in self.targets if target.node not in tried]

    def save(self, scratch: Path) -> None:
        (scratch / _FILE).write_text(json.dumps(self, default=vars))


def load_plan(scratch: Path) -> Plan:
    stored = json.loads((scratch / _FILE).read_text())
    return Plan(**{**stored, "targets": [Target(**target) for target in stored["targets"]]})
