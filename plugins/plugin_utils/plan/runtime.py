"""The changes to the nodes' container runtimes."""

from collections.abc import Mapping

from ....runtime.hami.model.objects import Object
from ...module_utils.editing import backup_path
from ...module_utils.goals import GOALS
from ..site.hosts import Host
from ..text import listed
from .containerd_files import Edit
from .survey import Survey

RuntimeChange = Edit


def plan_runtime(survey: Survey) -> dict[str, RuntimeChange]:
    """By host."""

    def needed(host: Host) -> Edit | None:
        if survey.needs.nri:
            return host.nri_edit
        return host.cdi_edit if survey.needs.cdi else host.edit if survey.needs.handler else None

    edits = {name: needed(host) for name, host in survey.hosts.items()}
    return {name: edit for name, edit in edits.items() if edit}


def record_runtime(survey: Survey, changes: Mapping[str, RuntimeChange]) -> list[Object]:
    entries: list[Object] = []
    for host, edit in changes.items():
        if edit.addition or edit.lines:
            backup = str(backup_path(edit.path, edit.sha256)) if edit.sha256 else None
            node = survey.node_of_host[host]
            entry = {"kind": "file", "node": node, "path": edit.path, "backup": backup, "added": edit.addition}
            entries.append(entry | ({"lines": list(edit.lines)} if edit.lines else {}))
    return entries


def describe_runtime(changes: Mapping[str, RuntimeChange]) -> list[str]:
    hosts = {goal.name: [host for host, edit in changes.items() if edit.goal == key] for key, goal in GOALS.items()}
    return [f"give containerd {goal} and restart it on {listed(names)}" for goal, names in hosts.items() if names]
