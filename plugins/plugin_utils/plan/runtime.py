"""The changes to the nodes' container runtimes."""

from collections.abc import Mapping
from dataclasses import dataclass

from ....runtime.hami.model.objects import Object
from ...module_utils.editing import backup_path
from ...module_utils.goals import GOALS
from ..site.hosts import Host
from ..text import listed
from .containerd_files import Edit, combined
from .survey import Survey


@dataclass(frozen=True)
class RuntimeChange:
    """One restart. With no edits, the files are right and only the running daemon is behind them."""

    goals: list[str]
    edits: list[Edit]

    @property
    def goal(self) -> str:
        return self.goals[-1]


def plan_runtime(survey: Survey) -> dict[str, RuntimeChange]:
    """By host."""

    def needed(host: Host) -> list[Edit]:
        needs = survey.needs
        offered = ((needs.handler, host.edit), (needs.cdi, host.cdi_edit), (needs.nri, host.nri_edit))
        return [edit for is_needed, edit in offered if is_needed and edit]

    edits = {name: needed(host) for name, host in survey.hosts.items()}
    return {name: RuntimeChange([edit.goal for edit in own], combined(own)) for name, own in edits.items() if own}


def record_runtime(survey: Survey, changes: Mapping[str, RuntimeChange]) -> list[Object]:
    entries: list[Object] = []
    for host, change in changes.items():
        for edit in change.edits:
            backup = str(backup_path(edit.path, edit.sha256)) if edit.sha256 else None
            node = survey.node_of_host[host]
            entry = {"kind": "file", "node": node, "path": edit.path, "backup": backup, "added": edit.addition}
            entries.append(entry | ({"lines": list(edit.lines)} if edit.lines else {}))
    return entries


def describe_runtime(changes: Mapping[str, RuntimeChange]) -> list[str]:
    hosts: dict[str, list[str]] = {}
    for host, change in changes.items():
        hosts.setdefault(" and ".join(GOALS[goal].name for goal in change.goals), []).append(host)
    return [f"give containerd {goals} and restart it on {listed(names)}" for goals, names in hosts.items()]
