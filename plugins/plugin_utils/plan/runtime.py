"""The changes to the nodes' container runtimes."""

from collections.abc import Mapping
from dataclasses import dataclass

from ....runtime.hami.model.objects import Object
from ...module_utils import toolkit
from ...module_utils.editing import backup_path
from ...module_utils.goals import CDI, DEFAULT, GOALS, HANDLER, NRI
from ...module_utils.toolkit_settings import RUNTIMES
from ..site.hosts import Host
from ..text import listed
from .packages import Packages, plan_packages
from .runtime_wishes import RuntimeWishes
from .survey import Survey
from .toml_edits import Edit, combined


@dataclass(frozen=True)
class RuntimeChange:
    """At most one restart, which is due if there are goals. With no edits, only the running daemon is behind."""

    runtime: str
    goals: list[str]
    edits: list[Edit]
    is_server: bool = False
    packages: Packages | None = None
    low_level: str = ""


def wanted_goals(survey: Survey) -> list[str]:
    needs = survey.needs
    is_default = needs.handler and survey.settings.of(RuntimeWishes).runtime_default
    wanted = {HANDLER: needs.handler, DEFAULT: is_default, CDI: needs.cdi, NRI: needs.nri}
    return [goal for goal, is_wanted in wanted.items() if is_wanted]


def plan_runtime(survey: Survey) -> dict[str, RuntimeChange]:
    """By host."""
    wishes, wanted = survey.settings.of(RuntimeWishes), wanted_goals(survey)

    def change_of(host: Host) -> RuntimeChange:
        goals = [goal for goal in wanted if goal in host.edits]
        installs = HANDLER in wanted and wishes.installs_on(host)
        return RuntimeChange(
            host.runtime.distribution or host.runtime.name,
            goals,
            combined(edit for goal in goals for edit in host.edits[goal]),
            host.runtime.is_server,
            plan_packages(host.packaging, wishes.toolkit_repository) if installs and host.packaging else None,
            host.runtime.low_level if HANDLER in goals or DEFAULT in goals else "",
        )

    changes = {name: change_of(host) for name, host in survey.hosts.items() if not survey.runtime_owner()}
    return {name: change for name, change in changes.items() if change.goals or change.packages}


def record_runtime(survey: Survey, changes: Mapping[str, RuntimeChange]) -> list[Object]:
    entries: list[Object] = []
    for host, change in changes.items():
        node = survey.node_of_host[host]
        if packages := change.packages:
            entries.append(
                {
                    "kind": "packages",
                    "node": node,
                    "manager": packages.manager,
                    "names": packages.names,
                    "files": list(packages.files.values()),
                }
            )
        if change.low_level:
            entries.append(
                {
                    "kind": "toolkit",
                    "node": node,
                    "path": str(toolkit.CONFIG),
                    "key": RUNTIMES,
                    "first": change.low_level,
                }
            )
        for edit in change.edits:
            backup = str(backup_path(edit.path, edit.sha256)) if edit.sha256 else None
            entry = {"kind": "file", "node": node, "path": edit.path, "backup": backup, "added": edit.addition}
            entries.append(entry | ({"lines": list(edit.lines)} if edit.lines else {}))
    return entries


def describe_runtime(changes: Mapping[str, RuntimeChange]) -> list[str]:
    hosts: dict[str, list[str]] = {}
    for host, change in changes.items():
        if change.packages:
            hosts.setdefault("install the NVIDIA Container Toolkit", []).append(host)
        if change.goals:
            goals = " and ".join(GOALS[goal] for goal in change.goals)
            hosts.setdefault(f"give {change.runtime} {goals} and restart it", []).append(host)
    return [f"{step} on {listed(names)}" for step, names in hosts.items()]
