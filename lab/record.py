"""What is known of the running lab."""

import json
from typing import NamedTuple

from lab import cgroups
from lab.layout import HUB_PID, RECORD


class Record(NamedTuple):
    kubernetes_version: str
    sources: str  # a digest of the lab's and the simulator's files


def write(record: Record) -> None:
    draft = RECORD.with_suffix(".unfinished")
    draft.write_text(json.dumps(record._asdict()))
    draft.rename(RECORD)


def read() -> Record:
    return Record(**json.loads(RECORD.read_text()))


def running_hub() -> int | None:
    """Return the hub's PID if a start finished and the hub has lived since."""
    if not RECORD.exists():
        return None
    pid = int(HUB_PID.read_text())
    return pid if cgroups.holds(pid) else None
